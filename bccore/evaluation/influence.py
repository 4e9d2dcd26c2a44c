"""Intervals from influence functions (the infinitesimal jackknife; Jaeckel 1972).

An estimate's error is close to a sum of one term for each row. The terms can be averaged over
repeats, subtracted between models and summed by patient, all in linear time.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.data.observed import Observed
from bccore.evaluation.statistic import Statistic

Z = 1.959963984540054  # the normal distribution's 97.5th percentile
NO_SPREAD = "These patients show no variation from which to estimate an interval."
_NOT_FOLLOWED = "None of these patients was followed to the horizon without the event."


class Undefined(Exception):
    """A statistic does not exist for these rows. The message says why."""


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    influence: Floats  # each row's share of the error; sums to zero
    other_variance: float = 0.0  # what the influence leaves out

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence)


def average(estimates: Iterable[Estimate]) -> Estimate:
    """The mean over repeats. They share their rows, so repeating hardly narrows an interval."""
    each = list(estimates)
    return Estimate(
        sum(one.value for one in each) / len(each),
        np.mean([one.influence for one in each], axis=0),
        sum(one.other_variance for one in each) / len(each),
    )


def or_undefined(compute: Callable[[], Statistic]) -> Statistic:
    try:
        return compute()
    except Undefined as reason:
        return Statistic(None, reason=str(reason))


@dataclass(frozen=True, eq=False)
class Sampling:
    """How the rows were observed: who was censored, and which rows share a patient."""

    observed: Observed

    @cached_property
    def censored(self) -> bool:
        return not self.observed.known.all()

    @cached_property
    def patients(self) -> Ints | None:
        """Each row's patient, or None when no patient has two rows."""
        if self.observed.groups is None:
            return None
        codes, patient = np.unique(self.observed.groups, return_inverse=True)
        return patient if len(codes) < len(patient) else None

    @property
    def simple(self) -> bool:
        """Independent and uncensored rows, for which the textbook formulas hold."""
        return not self.censored and self.patients is None

    @cached_property
    def time_ranks(self) -> Ints:
        assert self.observed.time is not None
        return np.unique(self.observed.time, return_inverse=True)[1]

    def through_weights(self, effect: Floats) -> Floats:
        """Each row's influence by way of the censoring curve, which is itself an estimate.

        `effect` is the statistic's derivative by the log of each row's censoring weight.
        """
        influence = np.zeros(len(effect))
        for curve in self.observed.censoring if self.censored else ():
            own, rank = effect[curve.rows], curve.moments.rank
            ended, lost = self.observed.ended[curve.rows], ~self.observed.known[curve.rows]
            # A censoring raises the weight of every later event, and of every row free of events.
            later = own.sum() - curve.moments.count(own * ended).cumsum()
            pull = later / np.maximum(curve.at_risk - curve.lost, 1)
            exposure = np.append(0.0, np.cumsum(pull * curve.lost / np.maximum(curve.at_risk, 1)))
            influence[curve.rows] = pull[rank] * lost - exposure[rank + ~ended]
        return influence

    def weighted(self, value: float, effect: Floats, other_variance: float = 0.0) -> Estimate:
        """A statistic of the weighted rows, from its derivative by the log of each weight."""
        return Estimate(float(value), effect + self.through_weights(effect), other_variance)

    def mean(self, values: Floats) -> Estimate:
        """The mean, with censoring weights, of a quantity that depends on the outcome."""
        share = self.observed.weights / self.observed.weights.sum()
        value = share @ values
        return self.weighted(value, share * (values - value))

    def by_patient(self, values: Floats) -> Floats:
        return values if self.patients is None else np.bincount(self.patients, values).astype(float)

    def sandwich(self, bread: Floats, scores: Floats) -> Floats:
        """The covariance of a regression's coefficients, from its inverse information and each
        row's weighted score. It allows for repeated patients and for estimated censoring weights.
        """
        effects = (self.weighted(0, each).influence for each in bread @ scores.T)
        totals = np.array([self.by_patient(each) for each in effects])
        return totals @ totals.T

    def _sum_of_squares(self, values: Floats) -> float:
        totals = self.by_patient(values)
        return float(totals @ totals)

    def error(self, estimate: Estimate) -> float:
        """The standard error; 0 when it is no more than rounding."""
        variance = self._sum_of_squares(estimate.influence) + estimate.other_variance
        return float(np.sqrt(variance)) if variance > 1e-26 else 0.0

    def wald(self, estimate: Estimate, low: float = -np.inf, high: float = np.inf) -> Statistic:
        """The estimate ± 1.96 standard errors, cut at the statistic's limits."""
        value, margin = min(max(estimate.value, low), high), Z * self.error(estimate)
        if not margin:
            return Statistic(value, reason=NO_SPREAD)
        return Statistic(value, max(value - margin, low), min(value + margin, high))

    def log_wald(self, estimate: Estimate, high: float = np.inf) -> Statistic:
        """A Wald interval on the log scale, for what cannot be negative."""
        value, margin = estimate.value, Z * self.error(estimate)
        if not margin or value <= 0:
            return Statistic(value, reason=NO_SPREAD)
        factor = float(np.exp(min(margin / value, 300)))
        return Statistic(value, value / factor, min(value * factor, high))

    def wilson(self, estimate: Estimate, denominator: Floats | None = None) -> Statistic:
        """Wilson's (1927) interval at the effective sample size p(1 - p) / variance.

        For independent, uncensored rows that size is the count itself. At 0 or 1 there is no
        variance, and Kish's (1965) effective size of the rows' weights in `denominator` stands in.
        """
        share, error = min(max(estimate.value, 0.0), 1.0), self.error(estimate)
        if error and 0 < share < 1:
            size = share * (1 - share) / error**2
        elif denominator is not None:
            size = float(denominator.sum() ** 2 / self._sum_of_squares(denominator))
        else:
            return Statistic(share, reason=NO_SPREAD)
        centre = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
        margin = Z * (share * (1 - share) / size + (Z / size) ** 2 / 4) ** 0.5 / (1 + Z**2 / size)
        lower = 0.0 if share == 0 else max(centre - margin, 0.0)
        return Statistic(share, lower, 1.0 if share == 1 else min(centre + margin, 1.0))

    @cached_property
    def reaches_horizon(self) -> bool:
        """False when everyone still free of the event was lost before the horizon."""
        return bool(self.observed.weights.sum() > len(self.observed) - 0.5)

    def need_follow_up(self) -> None:
        if not len(self.observed):
            raise Undefined("There are no patients.")
        if not self.reaches_horizon:
            raise Undefined(_NOT_FOLLOWED)

    def need_both_outcomes(self) -> None:
        if not self.observed.labels.any():
            raise Undefined("None of these patients had the event.")
        if self.observed.labels.all():
            raise Undefined("All of these patients had the event.")
        if not (self.observed.known & ~self.observed.labels).any():
            raise Undefined(_NOT_FOLLOWED)
