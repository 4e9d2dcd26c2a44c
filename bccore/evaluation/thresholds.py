"""Rules that choose a threshold. Apply them to training rows, never to the rows to be scored."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bccore.arrays import Floats
from bccore.data.observed import Observed
from bccore.errors import BccoreError

RuleKind = Literal["youden", "sensitivity", "specificity", "cost", "fixed"]


@dataclass(frozen=True)
class ThresholdRule:
    """`value` is the sensitivity or specificity required, the number of false alarms that are as
    bad as one miss, or the fixed threshold. Youden's index takes none.
    """

    kind: RuleKind = "youden"
    value: float | None = None

    def __post_init__(self) -> None:
        if self.kind == "cost":
            if self.value is None or not 0 < self.value < np.inf:
                raise BccoreError("The cost of a miss must be a number above 0.")
        elif self.kind != "youden" and (self.value is None or not 0 <= self.value <= 1):
            what = "threshold" if self.kind == "fixed" else f"required {self.kind}"
            raise BccoreError(f"The {what} must be between 0 and 1.", "For 20%, give 0.2.")

    @property
    def uses_data(self) -> bool:
        return self.kind not in ("cost", "fixed")


def tally(observed: Observed, risk: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct risks from high to low, and the true and false positives at each."""
    known = observed.known
    levels, rank = np.unique(risk[known], return_inverse=True)
    weights, labels = observed.weights[known], observed.labels[known]
    true, false = (np.bincount(rank, weights * kind)[::-1].cumsum() for kind in (labels, ~labels))
    return levels[::-1], true, false


def choose_threshold(observed: Observed, risk: Floats, rule: ThresholdRule) -> float:
    """The threshold that a rule gives on these rows.

    Youden's (1950) maximises sensitivity + specificity, and lies midway between two risks. A
    required sensitivity takes the highest threshold that meets it, a specificity the lowest. A
    miss that costs c false alarms gives 1 / (1 + c) (Pauker and Kassirer 1975).
    """
    value = rule.value or 0.0
    if not rule.uses_data:
        return value if rule.kind == "fixed" else 1 / (1 + value)
    levels, true, false = tally(observed, risk)
    if not (true.any() and false.any()):
        return untuned_threshold(risk)
    sensitivity, specificity = true / true[-1], 1 - false / false[-1]
    if rule.kind == "sensitivity":
        return float(levels[np.argmax(sensitivity >= value - 1e-12)])
    if rule.kind == "specificity":
        enough = levels[specificity >= value - 1e-12]
        return float(enough[-1] if len(enough) else np.nextafter(levels[0], np.inf))
    # Of equally good thresholds, take the lowest: it misses the fewest events.
    index = sensitivity + specificity
    best = np.flatnonzero(index >= index.max() - 1e-12)[-1]
    if best == len(levels) - 1:
        return float(levels[best])
    middle = (levels[best] + levels[best + 1]) / 2
    return float(middle if middle > levels[best + 1] else levels[best])


def untuned_threshold(risk: Floats) -> float:
    """The mean risk, which uses no outcome. For calibrated risks, Youden's index peaks there."""
    return float(np.clip(risk.mean(), risk.min(), risk.max()))
