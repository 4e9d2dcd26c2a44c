"""Every statistic of one set of risks, each computed when it is first asked for."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.data.observed import Observed
from bccore.errors import BccoreError
from bccore.evaluation import calibration, discrimination
from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.confusion import FN, FP, TN, TP, Confusion, net_benefit
from bccore.evaluation.influence import Estimate, Sampling, average, or_undefined
from bccore.evaluation.statistic import Statistic

__all__ = ["METRICS", "Metrics", "Refitted", "measure"]

_CONCORDANCES = {
    "auc": discrimination.auc,
    "harrell_c": discrimination.harrell_c,
    "uno_c": discrimination.uno_c,
}
_ESTIMATORS = {
    "brier": calibration.brier,
    "log_loss": calibration.log_loss,
    "calibration_slope": calibration.calibration_slope,
    "calibration_in_the_large": calibration.calibration_in_the_large,
    "oe_ratio": calibration.oe_ratio,
}


@dataclass(frozen=True, eq=False)
class Refitted:
    """The first repeat's cross-validated risks again, from fits that lacked one of `parts` equal
    parts of their training rows.
    """

    risks: Floats
    parts: int


@dataclass(frozen=True, eq=False)
class Metrics:
    """`metrics[name]` is a Statistic for each name in METRICS, averaged over the repeats.

    The counts are whole numbers unless censoring or repeats make them estimates.
    """

    sampling: Sampling
    risks: Floats  # (repeats, rows)
    thresholds: float | Floats
    refitted: Refitted | None = None
    folds: Ints | None = None  # like `risks`: which fit of cross-validation gave each
    _threshold_free: dict[str, Statistic] = field(default_factory=dict, repr=False)
    _aucs: dict[int | None, Estimate] = field(default_factory=dict, repr=False)
    _at_threshold: dict[str, Statistic] = field(default_factory=dict, init=False, repr=False)

    def __repr__(self) -> str:
        auc = self["auc"].estimate
        shown = "undefined" if auc is None else f"{auc:.3f}"
        return f"<Metrics of {len(self.observed):,} rows: AUC {shown}>"

    @property
    def observed(self) -> Observed:
        return self.sampling.observed

    @cached_property
    def threshold(self) -> float:
        """The mean, where each fold chose its own."""
        chosen = np.asarray(self.thresholds)
        return float(np.clip(chosen.mean(), chosen.min(), chosen.max()))

    @cached_property
    def confusion(self) -> Confusion:
        positive = self.risks >= self.thresholds
        if self.refitted is None:
            return Confusion(self.sampling, positive)
        again = self.refitted.risks >= np.broadcast_to(self.thresholds, self.risks.shape)[0]
        wavering = np.sqrt(self.refitted.parts - 1) * (again.astype(float) - positive[0])
        return Confusion(self.sampling, positive, wavering)

    @property
    def tp(self) -> float:
        return self._count(TP)

    @property
    def fn(self) -> float:
        return self._count(FN)

    @property
    def fp(self) -> float:
        return self._count(FP)

    @property
    def tn(self) -> float:
        return self._count(TN)

    @property
    def names(self) -> list[str]:
        """The metrics that apply to this outcome."""
        timed = self.observed.time is not None
        return [name for name, metric in METRICS.items() if timed or not metric.needs_time]

    def at(self, threshold: float | Floats) -> "Metrics":
        """The same risks at another threshold, sharing what does not depend on it."""
        return replace(self, thresholds=threshold)

    def take(self, rows: Ints | Bools) -> "Metrics":
        """Some of the rows, with their thresholds. They learn their own censoring weights."""
        chosen = self.thresholds
        if np.ndim(chosen):
            chosen = np.broadcast_to(chosen, self.risks.shape)[:, rows]
        refitted = self.refitted and replace(self.refitted, risks=self.refitted.risks[rows])
        folds = None if self.folds is None else self.folds[:, rows]
        sampling = Sampling(self.observed.take(rows))
        return Metrics(sampling, self.risks[:, rows], chosen, refitted, folds)

    def __getitem__(self, name: str) -> Statistic:
        known = self._at_threshold if METRICS[name].at_threshold else self._threshold_free
        if name not in known:
            known[name] = or_undefined(lambda: self._compute(name))
        return known[name]

    def estimate(self, name: str) -> Estimate:
        """A threshold-free metric with each row's influence on it. May raise Undefined."""
        return average(self._estimate(name, repeat) for repeat in range(len(self.risks)))

    def training_noise(self, name: str) -> Floats:
        """How far each row's influence moves with the training rows; 0 for risks that are fixed.

        In cross-validation each patient helps to score the others, so their errors covary (Bengio
        and Grandvalet 2004). We take the covariances to sum to this noise's variance. As in any
        grouped jackknife, leaving out one part in k moves a fit by 1/(k - 1) of its variance.
        """
        return self._noise(name, self._estimate(name, 0))

    def to_json(self) -> dict[str, object]:
        """The statistics, and under `notes` the reason for whatever is null or corrected."""
        counts = {"tp": self.tp, "fn": self.fn, "fp": self.fp, "tn": self.tn}
        statistics = {name: self[name].to_json() for name in self.names}
        notes = {name: self[name].reason for name in self.names if self[name].reason}
        return {"threshold": self.threshold, **counts, **statistics, "notes": notes}

    def _estimate(self, name: str, repeat: int | None) -> Estimate:
        """Of one repeat's risks, or of the refitted ones. Every paired test needs the AUC's."""
        if name == "auc" and repeat in self._aucs:
            return self._aucs[repeat]
        risk = self.refitted.risks if repeat is None and self.refitted else self.risks[repeat or 0]
        if name in _ESTIMATORS:
            return _ESTIMATORS[name](self.sampling, risk)
        folds = None if self.folds is None else self.folds[repeat or 0]
        estimate = _CONCORDANCES[name](self.sampling, risk, folds)
        if name == "auc":
            self._aucs[repeat] = estimate
        return estimate

    def _noise(self, name: str, first: Estimate) -> Floats:
        if self.refitted is None:
            return np.zeros(len(self.observed))
        return np.sqrt(self.refitted.parts - 1) * (self._estimate(name, None) - first).influence

    def _count(self, cell: int) -> float:
        count = float(self.confusion.cells[:, cell].mean())
        return int(count) if count.is_integer() else count

    def _compute(self, name: str) -> Statistic:
        sampling = self.sampling
        if name == "net_benefit":
            each = (net_benefit(sampling, row, self.threshold) for row in self.confusion.positive)
            return sampling.wald(average(each), high=1.0)
        if METRICS[name].at_threshold:
            return self.confusion.statistic(name)
        repeats = [self._estimate(name, repeat) for repeat in range(len(self.risks))]
        estimate = average(repeats)
        if name in (*_CONCORDANCES, "brier", "log_loss"):
            training = sampling.error(Estimate(0.0, self._noise(name, repeats[0]))) ** 2
            estimate = replace(estimate, other_variance=training)
        if name in _CONCORDANCES:
            return sampling.wald(estimate, 0.0, 1.0)
        if name in ("brier", "log_loss", "oe_ratio"):
            return sampling.log_wald(estimate, 1.0 if name == "brier" else np.inf)
        return sampling.wald(estimate)


def measure(
    observed: Observed,
    risks: Floats,
    threshold: float | Floats,
    refitted: Refitted | None = None,
    folds: Ints | None = None,
) -> Metrics:
    """Judge risks of shape (rows,) or (repeats, rows), at one threshold or at one for each risk."""
    if not np.isfinite(risks).all():
        raise BccoreError("Some risks are missing or infinite.", "Give a risk for every row.")
    risks = np.atleast_2d(np.asarray(risks, dtype=float))
    return Metrics(Sampling(observed), risks, threshold, refitted, folds)
