"""Firth's (1993) penalised likelihood, whose maximum is finite where the data separate.

Near separation it is far from quadratic, so intervals and tests come from its profile (Heinze and
Schemper 2001 for Cox, and 2002 for logistic regression).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtrc

from bccore.analyses.likelihoods import Cox, Logistic
from bccore.arrays import Bools, Floats
from bccore.evaluation.influence import Z

_MOST_STEPS = 30


@dataclass(frozen=True, eq=False)
class Firth:
    """The penalised likelihood at one set of coefficients."""

    model: Logistic | Cox
    coefficients: Floats
    value: float
    gradient: Floats
    information: Floats
    covariance: Floats

    @classmethod
    def at(cls, model: Logistic | Cox, coefficients: Floats) -> "Firth":
        with np.errstate(all="ignore"):  # a line search may try absurd coefficients
            value, derivatives = model.likelihood(coefficients)
            gradient, information = derivatives()
            sizes, axes = np.linalg.eigh(np.nan_to_num(information, posinf=0, neginf=0))
            sizes = sizes.clip(1e-12)
            covariance = (axes / sizes) @ axes.T
            gradient = np.nan_to_num(gradient + model.penalty_gradient(coefficients, covariance))
        value += float(np.log(sizes).sum()) / 2
        return cls(model, coefficients, value, gradient, (axes * sizes) @ axes.T, covariance)

    @classmethod
    def fit(cls, model: Logistic | Cox, start: Floats | None = None) -> "Firth":
        size = model.x.shape[1]
        point = cls.at(model, np.zeros(size) if start is None else start)
        for tolerance in (0.05, 1e-5):  # the second climb knows the curvature near the top
            point = point._climb(point.coefficients, np.ones(size, bool), tolerance)
        return point

    def p(self, term: int) -> float:
        """The penalised likelihood-ratio test that a coefficient is 0."""
        return float(chdtrc(1, 2 * max(self.value - self._held(term, 0.0).value, 0)))

    def reach(self, term: int, side: int) -> float:
        """How far the 95% limit lies below (side -1) or above (side 1) the estimate.

        Newton's method on the root of twice the drop in likelihood, kept within a bracket.
        """
        distance, short, long = Z * np.sqrt(self.covariance[term, term]), 0.0, np.inf
        point = self
        for _ in range(_MOST_STEPS):
            point = point._held(term, self.coefficients[term] + side * distance)
            root = np.sqrt(2 * max(self.value - point.value, 1e-12))
            short, long = (distance, long) if root < Z else (short, distance)
            distance += (Z - root) * root / max(-side * point.gradient[term], 1e-12)
            if abs(Z - root) < 0.02:
                break
            if not short < distance < min(long, 3 * short or long):
                distance = min((short + long) / 2, 3 * short or long)
        return float(distance)

    def _held(self, term: int, value: float) -> "Firth":
        """The maximum with one coefficient held at a value."""
        along = self.covariance[term] / self.covariance[term, term]
        start = self.coefficients + along * (value - self.coefficients[term])
        return self._climb(start, np.arange(len(start)) != term, 2e-3)

    def _climb(self, start: Floats, free: Bools, tolerance: float) -> "Firth":
        """BFGS, in coordinates in which the information here is the identity."""
        if not free.any():
            return Firth.at(self.model, start)
        sizes, axes = np.linalg.eigh(self.information[np.ix_(free, free)])
        basis = np.eye(len(start))[:, free] @ (axes / np.sqrt(sizes.clip(1e-12)))
        best: list[Firth] = []

        def loss(move: Floats) -> tuple[float, Floats]:
            point = Firth.at(self.model, start + basis @ move)
            best[:] = [max(*best, point, key=lambda each: each.value) if best else point]
            return -point.value, -point.gradient @ basis

        minimize(loss, np.zeros(free.sum()), jac=True, method="BFGS", tol=tolerance)
        return best[0]
