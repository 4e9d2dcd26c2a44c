"""Penalised logistic and Cox regression by damped Newton steps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from bccore.arrays import Bools, Floats, Ints

_MOST_STEPS = 60
_MOST_HALVINGS = 40

Derivatives = Callable[[], tuple[Floats, Floats]]  # the gradient and the information
# Coefficients -> the log-likelihood, and a function for its derivatives there.
Likelihood = Callable[[Floats], tuple[float, Derivatives]]


@dataclass(frozen=True, eq=False)
class Regression:
    """A fit. It has not `converged` when a coefficient runs to infinity, as under separation."""

    coefficients: Floats
    information: Floats  # includes the penalty
    converged: bool

    @cached_property
    def covariance(self) -> Floats:
        """The inverse information: model-based, treating weights as counts of rows."""
        return _solve(self.information, np.eye(len(self.coefficients)))


def fit_logistic(
    x: Floats,
    y: Floats | Bools,
    weights: Floats | None = None,
    penalty: float | Floats = 0.0,
    offset: Floats | None = None,
) -> Regression:
    """Maximise the weighted binomial log-likelihood minus b'Pb/2.

    `x` is the whole design, with any intercept column. `y` may be fractional. The penalty P is a
    number, a diagonal or a matrix.
    """
    return maximise(logistic_likelihood(x, y, weights, offset), x, penalty)


def logistic_likelihood(
    x: Floats, y: Floats | Bools, weights: Floats | None = None, offset: Floats | None = None
) -> Likelihood:
    weight = np.ones(len(x)) if weights is None else weights
    target = np.asarray(y, dtype=float)

    def likelihood(coefficients: Floats) -> tuple[float, Derivatives]:
        linear = x @ coefficients if offset is None else x @ coefficients + offset

        def derivatives() -> tuple[Floats, Floats]:
            risk = expit(linear)
            return (weight * (target - risk)) @ x, _gram(x, weight * risk * (1 - risk))

        softplus = np.maximum(linear, 0) + np.log1p(np.exp(-np.abs(linear)))
        return float(weight @ (target * linear - softplus)), derivatives

    return likelihood


def fit_cox(
    x: Floats,
    time: Floats,
    event: Bools,
    weights: Floats | None = None,
    penalty: float | Floats = 0.0,
) -> Regression:
    """Maximise Cox's partial log-likelihood minus b'Pb/2, with Efron's (1977) rule for ties.

    Tied events share their mean weight, as in R's `survival::coxph`. `x` has no intercept.
    """
    return maximise(cox_likelihood(x, time, event, weights), x - x.mean(axis=0), penalty)


def cox_likelihood(
    x: Floats,
    time: Floats,
    event: Bools,
    weights: Floats | None = None,
    offset: Floats | None = None,
) -> Likelihood:
    return partial_likelihood(x, RiskSets(time, event, weights), offset)


def partial_likelihood(x: Floats, sets: "RiskSets", offset: Floats | None = None) -> Likelihood:
    x, weight, events, share = x[sets.order], sets.weight, sets.events, sets.share
    x -= x.mean(axis=0)
    given = 0.0 if offset is None else offset[sets.order]

    def likelihood(coefficients: Floats) -> tuple[float, Derivatives]:
        linear = x @ coefficients + given
        linear = np.maximum(linear - linear.max(), -600)
        hazard = weight * np.exp(linear)
        total = sets.over_rows(hazard)

        def derivatives() -> tuple[Floats, Floats]:
            expected = hazard * sets.over_events(share / total)
            means = sets.over_rows(x * hazard[:, None]) / total[:, None]
            gradient = weight[events] @ x[events] - expected @ x
            return gradient, _gram(x, expected) - _gram(means, share)

        return float(weight[events] @ linear[events] - share @ np.log(total)), derivatives

    return likelihood


class RiskSets:
    """Who is at risk at each event. By Efron's rule, tied events leave a fraction at a time.

    Rows are taken in `order`, the latest first, so that a risk set is a prefix.
    """

    def __init__(self, time: Floats, event: Bools, weights: Floats | None = None) -> None:
        weight = np.ones(len(time)) if weights is None else weights
        order = np.flatnonzero(weight > 0)
        self.order = order[np.argsort(-time[order], kind="stable")]
        time, self.weight = time[self.order], weight[self.order]
        self.events = events = np.flatnonzero(event[self.order])
        _, self._first, self._tie, self._tied = np.unique(
            -time[events], return_index=True, return_inverse=True, return_counts=True
        )
        # Sums are taken between event times first, since a running sum of every row is slow.
        at_risk = np.searchsorted(-time, -time[events[self._first]], side="right")
        self._entering = _sums(np.arange(at_risk.max(initial=0)), np.append(0, at_risk), len(time))
        self._leaving = _sums(events, np.append(self._first, len(events)), len(time))
        self._events_outlived = len(events) - np.searchsorted(-time[events], -time)
        self._fraction = (np.arange(len(events)) - self._first[self._tie]) / self._tied[self._tie]
        self.share = self.mean_of_ties(self.weight[events])

    def over_rows(self, values: Floats) -> Floats:
        """For each event, the sum of a value of the rows at risk."""
        at_risk, leaving = (self._entering @ values).cumsum(axis=0), self._leaving @ values
        return at_risk[self._tie] - (leaving[self._tie].T * self._fraction).T

    def over_events(self, values: Floats) -> Floats:
        """For each row, the sum of a value of the events for which it was at risk."""
        none = np.zeros((1, *values.shape[1:]))
        sums = np.concatenate([none, values[::-1].cumsum(axis=0)])[self._events_outlived]
        sums[self.events] -= self._sum_of_ties((values.T * self._fraction).T)
        return sums

    def mean_of_ties(self, values: Floats) -> Floats:
        return (self._sum_of_ties(values).T / self._tied[self._tie]).T

    def _sum_of_ties(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._first)[self._tie]


def _sums(rows: Ints, ends: Ints, count: int) -> csr_array:
    """The matrix that adds up `rows`, of `count`, between each two `ends`."""
    return csr_array((np.ones(len(rows)), rows, ends), (len(ends) - 1, count))


def maximise(
    likelihood: Likelihood,
    x: Floats,
    penalty: float | Floats,
    start: Floats | None = None,
    tolerance: float = 1e-12,
) -> Regression:
    """Stops when a step would gain less than `tolerance` of the log-likelihood's size."""
    size = x.shape[1]
    matrix = np.asarray(penalty) if np.ndim(penalty) == 2 else np.diag(np.full(size, penalty))
    coefficients = np.zeros(size) if start is None else start
    value, derivatives = likelihood(coefficients)
    value -= float(coefficients @ matrix @ coefficients) / 2
    for _ in range(_MOST_STEPS):
        gradient, information = derivatives()
        gradient, information = gradient - matrix @ coefficients, information + matrix
        step = _solve(information, gradient)
        if gradient @ step < tolerance * (1 + abs(value)):
            # Under separation the gain vanishes while the steps stay long.
            settled = np.abs(x @ step).max(initial=0) < 0.05
            return Regression(coefficients + step, information, bool(settled))
        for _ in range(_MOST_HALVINGS):
            trial = coefficients + step
            trial_value, derivatives = likelihood(trial)
            trial_value -= float(trial @ matrix @ trial) / 2
            if trial_value >= value:
                break
            step /= 2
        else:
            break
        coefficients, value = trial, trial_value
    return Regression(coefficients, information, converged=False)


def _gram(x: Floats, weights: Floats) -> Floats:
    """x'Wx, in the symmetric form that BLAS works out in half the time."""
    scaled = x * np.sqrt(weights.clip(0))[:, None]
    return scaled.T @ scaled


def _solve(information: Floats, right: Floats) -> Floats:
    # The faint ridge lets constant and duplicated columns through.
    ridge = 1e-11 * np.abs(np.diag(information)) + 1e-14
    return np.asarray(np.linalg.solve(information + np.diag(ridge), right), dtype=float)
