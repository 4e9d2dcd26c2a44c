"""Observed risk over time: cumulative incidence, overall and by predicted risk."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.data.observed import Observed
from bccore.data.product_limit import Moments, incidence, staying
from bccore.evaluation.influence import Sampling, Z, or_undefined
from bccore.evaluation.statistic import Statistic

_MOST_STEPS = 300
_GROUP_NAMES = {
    1: ["All"],
    2: ["Lower", "Higher"],
    3: ["Low", "Middle", "High"],
    4: ["Lowest", "Low", "High", "Highest"],
    5: ["Lowest", "Low", "Middle", "High", "Highest"],
}


@dataclass(frozen=True, eq=False)
class IncidenceCurve:
    """The share with the event, as steps over the whole follow-up, with a pointwise band."""

    times: Floats
    risk: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class RiskGroup:
    name: str
    observed: Observed
    lowest: float
    highest: float
    predicted: float  # the mean risk
    actual: Statistic

    @property
    def rows(self) -> int:
        return len(self.observed)

    def at_risk(self, times: Floats) -> Ints:
        return at_risk(self.observed, times)


def at_risk(observed: Observed, times: Floats) -> Ints:
    """How many are still followed and free of the event at each time."""
    assert observed.time is not None
    return len(observed) - np.searchsorted(np.sort(observed.time), times)


def incidence_curve(observed: Observed) -> IncidenceCurve:
    """Aalen and Johansen's estimate, with a log-log band from the delta method (Marubini and
    Valsecchi 1995). Where nothing competes, these are Kaplan-Meier's and Greenwood's.

    A long curve is thinned for drawing; the steps that remain are exact.
    """
    assert observed.time is not None
    moments = Moments.of(observed.time)
    events, others = moments.count(observed.event), moments.count(observed.competes)
    at_risk, either = moments.at_risk, events + others
    risk, before = incidence(events, others, at_risk), staying(either, at_risk)[:-1]
    # Each time adds a quadratic in the rise since then, so three running sums give them all.
    square = either / (at_risk * np.maximum(at_risk - either, 1))
    cross = before * events / at_risk**2
    own = before * cross * (at_risk - events) / at_risk
    variance = (
        risk**2 * square.cumsum()
        - 2 * risk * (square * risk + cross).cumsum()
        + (square * risk**2 + 2 * cross * risk + own).cumsum()
    )
    steps = np.flatnonzero(events)
    steps = np.append(steps[:: 1 + len(steps) // _MOST_STEPS], len(risk) - 1)
    risk = np.where(risk[steps] > 1 - 1e-12, 1.0, risk[steps])
    lower, upper = _log_log(risk, np.sqrt(variance[steps].clip(0)))
    return IncidenceCurve(*(np.append(0.0, v) for v in (moments.times[steps], risk, lower, upper)))


def observed_risk(observed: Observed) -> Statistic:
    """The share with the event by the horizon. Without censoring it has Wilson's interval; with
    it, it is the cumulative incidence with a log-log interval, as in R's `survfit`.
    """
    sampling = Sampling(observed)

    def compute() -> Statistic:
        sampling.need_follow_up()
        rate = sampling.mean(observed.labels.astype(float))
        if not sampling.censored or not 0 < rate.value < 1 - 1e-12:
            return sampling.wilson(rate, observed.weights)
        # For independent rows the influence gives exactly Greenwood's variance.
        lower, upper = _log_log(np.array([rate.value]), np.array([sampling.error(rate)]))
        return Statistic(rate.value, float(lower[0]), float(upper[0]))

    return or_undefined(compute)


def risk_groups(observed: Observed, risk: Floats, count: int) -> list[RiskGroup]:
    """Up to `count` groups of about equal size, from low risk to high. Ties stay together."""
    cuts = np.quantile(risk, np.arange(1, count) / count, method="inverted_cdf")
    # A cut at the highest risk would leave nobody above it.
    below_top = risk[risk < risk.max()].max(initial=-np.inf)
    group = np.searchsorted(np.minimum(cuts, below_top), risk)
    groups = []
    codes = np.flatnonzero(np.bincount(group))
    names = _GROUP_NAMES.get(len(codes)) or [f"Group {n + 1}" for n in range(len(codes))]
    for code, name in zip(codes, names, strict=True):
        rows = np.flatnonzero(group == code)
        part, own = observed.take(rows), risk[rows]
        summary = float(own.min()), float(own.max()), float(own.mean())
        groups.append(RiskGroup(name, part, *summary, observed_risk(part)))
    return groups


def _log_log(risk: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Limits on the scale of log(-log(1 - risk)) (Kalbfleisch and Prentice 1980)."""
    free, inside = 1 - risk, (risk > 0) & (risk < 1)
    safe = np.where(inside, free, 0.5)
    power = np.exp(Z * error * inside / (safe * np.log(safe)))
    return 1 - free**power, 1 - free ** (1 / power)
