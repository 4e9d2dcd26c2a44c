"""The logistic and Cox likelihoods, with what Firth's correction and the sandwich need of them."""

import numpy as np
from scipy.special import expit

from bccore.arrays import Bools, Floats
from bccore.evaluation.regression import RiskSets, logistic_likelihood, partial_likelihood


class Logistic:
    """The intercept is added as the last term."""

    def __init__(self, x: Floats, event: Bools) -> None:
        self.x, self.event = np.column_stack([x, np.ones(len(x))]), event
        self.likelihood = logistic_likelihood(self.x, self.event)

    def scores(self, coefficients: Floats) -> Floats:
        """Each row's share of the gradient."""
        return self.x * (self.event - expit(self.x @ coefficients))[:, None]

    def penalty_gradient(self, coefficients: Floats, covariance: Floats) -> Floats:
        """Of half the log-determinant of the information, whose inverse is `covariance`."""
        risk = expit(self.x @ coefficients)
        leverage = risk * (1 - risk) * ((self.x @ covariance) * self.x).sum(axis=1)
        return (leverage * (0.5 - risk)) @ self.x


class Cox:
    """Over all follow-up. A competing event ends it, so hazards are cause-specific."""

    def __init__(self, x: Floats, sets: RiskSets) -> None:
        self.x, self._sets, self._sorted = x, sets, x[sets.order]
        self.likelihood = partial_likelihood(x, sets)

    def scores(self, coefficients: Floats) -> Floats:
        """The score residuals of Lin and Wei (1989)."""
        sets = self._sets
        hazard, jumps, means = self._moments(coefficients)
        exposed = self._sorted * sets.over_events(jumps) - sets.over_events(means * jumps)
        scores = -hazard * exposed
        scores[sets.events] += self._sorted[sets.events] - sets.mean_of_ties(means)
        return scores[np.argsort(sets.order)]

    def penalty_gradient(self, coefficients: Floats, covariance: Floats) -> Floats:
        """Half the sum, over risk sets, of third central moments contracted with `covariance`."""
        sets, x = self._sets, self._sorted
        hazard, jumps, means = self._moments(coefficients)
        leaning = x @ covariance
        squares = hazard * (leaning * x).sum(axis=1, keepdims=True)
        crossed = hazard * (leaning * sets.over_events(means * jumps)).sum(axis=1, keepdims=True)
        of_means = ((means @ covariance) * means).sum(axis=1, keepdims=True)
        by_row = squares * sets.over_events(jumps) - 2 * crossed
        by_event = 2 * of_means - sets.over_rows(squares) * jumps
        return (by_row[:, 0] @ x + by_event[:, 0] @ means) / 2

    def _moments(self, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        """As columns: each row's hazard; each event's baseline jump, and the mean row at risk."""
        linear = (self._sorted @ coefficients)[:, None]
        hazard = np.exp(np.maximum(linear - linear.max(), -600))
        jumps = 1 / self._sets.over_rows(hazard)
        return hazard, jumps, self._sets.over_rows(self._sorted * hazard) * jumps
