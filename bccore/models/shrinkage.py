"""Regression whose ridge penalties come from the data, by marginal likelihood.

Effects are taken to be draws from a distribution with heavy tails, whose width is estimated. Many
weak effects are then shrunk hard, while one that stands out is left nearly alone.
"""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.evaluation.regression import Likelihood, Regression, maximise

ROUNDS = 3  # of a fit, and then penalties from its quadratic approximation
UPDATES = 4  # of the penalties in each round
TAIL_FREEDOM = 4.0  # of the t distribution
GUESS_WEIGHT = 3.0  # in effects
RARE_SHARE = 0.15
# A rare factor is shrunk the most, yet can be the strongest. So as its effect goes from about
# 2.5 to 3 standard errors, its prior's variance grows fourfold.
CLEAR_EFFECTS = (6.0, 10.0), (1.0, 4.0)


@dataclass(frozen=True, eq=False)
class Prior:
    """A term's variance is its `relative` one times its effect's. Effects come in families."""

    relative: Floats  # for each term; infinite for one that is not shrunk
    effect: Ints  # for each term: a spline's terms are one effect
    family: Ints  # for each effect
    guesses: Floats  # for each family, a likely variance

    def with_intercept(self) -> "Prior":
        return Prior(
            np.append(self.relative, np.inf), np.append(self.effect, 0), self.family, self.guesses
        )


def fit_shrunk(likelihood: Likelihood, x: Floats, prior: Prior) -> tuple[Regression, Floats]:
    """The fit and its penalties, by MacKay's (1992) fixed-point updates."""
    typical, start = prior.guesses, None
    variances = typical[prior.family]
    rare = prior.relative > 1 / (RARE_SHARE * (1 - RARE_SHARE))
    among = 2 * np.log(max(np.isfinite(prior.relative[rare]).sum(), 1))  # one of many needs more
    penalties = 1 / (prior.relative * variances[prior.effect])
    for _ in range(ROUNDS):
        fit = maximise(likelihood, x, penalties, start, tolerance=1e-2)
        information = fit.information - np.diag(penalties)
        pull = fit.information @ fit.coefficients
        for _ in range(UPDATES):
            covariance = np.linalg.inv(information + np.diag(penalties + 1e-9))
            start = covariance @ pull
            # How much of each effect the data decide, and how large they make it.
            share: Floats = (penalties > 0) - penalties * covariance.diagonal()
            decided = np.bincount(prior.effect, share)
            size = np.bincount(prior.effect, start**2 / prior.relative)
            own = size * typical[prior.family] / variances
            total, count = (np.bincount(prior.family, v, len(typical)) for v in (own, decided))
            typical = (GUESS_WEIGHT * prior.guesses + total) / (GUESS_WEIGHT + count)
            variances = (TAIL_FREEDOM * typical[prior.family] + size) / (TAIL_FREEDOM + decided)
            # The square of each term's unshrunk estimate, in standard errors.
            evidence = start**2 / (covariance.diagonal() * share).clip(1e-12)
            clear = np.interp(evidence - among, *CLEAR_EFFECTS) ** rare
            penalties = 1 / (prior.relative * variances[prior.effect] * clear)
    return maximise(likelihood, x, penalties, start, tolerance=1e-6), penalties
