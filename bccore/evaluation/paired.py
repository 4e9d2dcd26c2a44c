"""Is one set of risks better than another, on the same patients?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import bdtr, ndtr

from bccore.evaluation.influence import Estimate, Undefined
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.statistic import Statistic

# Nadeau and Bengio's (2003) factor on the variance for five folds is 1 + 5/4.
_MOST_FROM_TRAINING = 5 / 4


@dataclass(frozen=True, eq=False)
class Paired:
    """Differences are a minus b, each computed when first asked for."""

    a: Metrics
    b: Metrics

    @property
    def auc_difference(self) -> Statistic:
        """By DeLong et al. (1988) for independent, uncensored rows; else by influence functions.

        Between cross-validated risks, the variance from training is added.
        """
        return self._auc_test[0]

    @property
    def p(self) -> float | None:
        """Two-sided, for the difference in AUC, and not adjusted for other comparisons."""
        return self._auc_test[1]

    @property
    def brier_difference(self) -> Statistic:
        return self._brier_test[0]

    @property
    def brier_p(self) -> float | None:
        return self._brier_test[1]

    @property
    def mcnemar_reason(self) -> str:
        """Why McNemar's test does not apply; empty when it does."""
        if not self.a.sampling.simple:
            return "McNemar's test holds only for independent rows without censoring."
        return ""

    @cached_property
    def mcnemar_p(self) -> float | None:
        """McNemar's (1947) exact test, on the rows that only one of the two classes correctly.

        Repeats are not new patients, so the median of their p-values is taken.
        """
        if self.mcnemar_reason:
            return None
        right_a, right_b = (m.confusion.positive == m.observed.labels for m in (self.a, self.b))
        only_a, only_b = (right_a & ~right_b).sum(axis=1), (right_b & ~right_a).sum(axis=1)
        tail = bdtr(np.minimum(only_a, only_b), only_a + only_b, 0.5)
        return float(np.median(np.minimum(2 * tail, 1.0)))

    def to_json(self) -> dict[str, object]:
        return {
            "auc_difference": self.auc_difference.to_json(),
            "p": self.p,
            "mcnemar_p": self.mcnemar_p,
            "brier_difference": self.brier_difference.to_json(),
        }

    @cached_property
    def _auc_test(self) -> tuple[Statistic, float | None]:
        return self._test("auc")

    @cached_property
    def _brier_test(self) -> tuple[Statistic, float | None]:
        return self._test("brier")

    def _test(self, name: str) -> tuple[Statistic, float | None]:
        try:
            a, b = self.a.estimate(name), self.b.estimate(name)
        except Undefined as reason:
            return Statistic(None, reason=str(reason)), None
        difference, sampling = self._with_training(name, a - b), self.a.sampling
        if error := sampling.error(difference):
            return sampling.wald(difference, -1, 1), float(2 * ndtr(-abs(difference.value) / error))
        if abs(difference.value) < 1e-12:
            return Statistic(0.0, 0.0, 0.0), 1.0
        return sampling.wald(difference), None

    def _with_training(self, name: str, difference: Estimate) -> Estimate:
        """Two models' noise can dwarf the variance of a small difference, hence the cap."""
        error = self.a.sampling.error
        noise = Estimate(0.0, self.a.training_noise(name) - self.b.training_noise(name))
        added = min(error(noise) ** 2, _MOST_FROM_TRAINING * error(difference) ** 2)
        return replace(difference, other_variance=added)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """P-values adjusted for their number by Holm's (1979) method. None stays None."""
    ranked = sorted((p, position) for position, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for done, (p, position) in enumerate(ranked):
        adjusted[position] = highest = min(max(highest, p * (len(ranked) - done)), 1.0)
    return adjusted
