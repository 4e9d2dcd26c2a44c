"""Logistic regression, the Cox model and naive Bayes."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, in_blocks
from bccore.evaluation.regression import logistic_likelihood
from bccore.models.hazards import Hazards, fit_hazards
from bccore.models.learners.base import Training
from bccore.models.terms import Spline, choose_terms, with_splines


@dataclass(frozen=True, eq=False)
class Linear:
    coefficients: Floats  # the prepared columns, then each spline's terms
    intercept: float
    splines: tuple[Spline, ...] = ()

    def score(self, z: Floats) -> Floats:
        return self.score_sums(with_splines(z, self.splines) @ self.weights)

    @property
    def weights(self) -> Floats:
        return self.coefficients[:, None]

    def score_sums(self, sums: Floats) -> Floats:
        return sums[:, 0] + self.intercept


@dataclass(frozen=True, eq=False)
class Bayes:
    means: Floats  # a row for each outcome
    variances: Floats

    def score(self, z: Floats) -> Floats:
        precision = 1 / self.variances
        quadratic = (precision[0] - precision[1]) / 2
        linear = self.means[1] * precision[1] - self.means[0] * precision[0]
        constant = (self.means**2 * precision + np.log(self.variances)).sum(axis=1) / 2
        odds = in_blocks(lambda rows: rows**2 @ quadratic + rows @ linear, z, z.shape[1])
        # Counting correlated columns as independent makes these log-odds far too extreme.
        return np.arcsinh(odds + constant[0] - constant[1])


def fit_logistic(rows: Training, penalty: float, splines: bool) -> Linear:
    terms = choose_terms(rows.z, rows.continuous, rows.labels, penalty, splines)
    design = np.column_stack([terms.matrix, np.ones(len(rows.z))])
    fitted = terms.fit(logistic_likelihood(design, rows.labels), intercept=True)[0].coefficients
    return Linear(terms.restored(fitted[:-1]), float(fitted[-1]), terms.splines)


def fit_cox(rows: Training, penalty: float, splines: bool) -> Hazards:
    """Fitted on the real rows' whole follow-up: synthetic rows have no time."""
    if rows.hazards and splines and not penalty:
        return rows.hazards
    return fit_hazards(rows.real_z, rows.continuous, rows.observed, penalty, splines)


def fit_bayes(rows: Training, smoothing: float) -> Bayes:
    """Gaussian naive Bayes; `smoothing` is added to each variance of the scaled columns."""
    shares = np.stack([1 - rows.labels, rows.labels])
    shares /= shares.sum(axis=1, keepdims=True)
    means = shares @ rows.z
    return Bayes(means, np.maximum(shares @ rows.z**2 - means**2, 0) + smoothing)
