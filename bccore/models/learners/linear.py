"""Logistic regression, the Cox model and naive Bayes."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, Ints, sample_rows
from bccore.evaluation import regression
from bccore.models.learners.base import Training, in_blocks

KNOT_QUANTILES = (0.05, 0.275, 0.5, 0.725, 0.95)  # Harrell's choice for five knots
BEND_PENALTIES = np.array([10.0, 40.0, 160.0])  # the wigglier a term, the more it is shrunk
MOST_SPLINES = 100


@dataclass(frozen=True, eq=False)
class Spline:
    """One column's restricted cubic spline, as terms uncorrelated with the straight line."""

    column: int
    knots: Floats
    mix: Floats

    def terms(self, z: Floats) -> Floats:
        return _restricted_cubic(z[:, self.column], self.knots) @ self.mix


@dataclass(frozen=True, eq=False)
class Linear:
    coefficients: Floats  # the prepared columns, then each spline's terms
    intercept: float
    splines: tuple[Spline, ...] = ()

    def score(self, z: Floats) -> Floats:
        return with_splines(z, self.splines) @ self.coefficients + self.intercept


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
    bends = fit_splines(rows.real_z, np.flatnonzero(rows.continuous)) if splines else ()
    design, penalties, back = _design(rows.z, bends, penalty)
    fit = regression.fit_logistic(
        np.column_stack([design, np.ones(len(design))]),
        rows.labels.astype(float),
        rows.weights,
        np.append(penalties, 0.0),
    )
    return Linear(_restored(fit.coefficients[:-1], back), float(fit.coefficients[-1]), bends)


def fit_cox(rows: Training, penalty: float, splines: bool) -> Linear:
    """Fitted on the real rows' whole follow-up: synthetic rows have no time."""
    assert rows.observed.time is not None
    bends = fit_splines(rows.real_z, np.flatnonzero(rows.continuous)) if splines else ()
    design, penalties, back = _design(rows.real_z, bends, penalty)
    fit = regression.fit_cox(design, rows.observed.time, rows.observed.event, penalty=penalties)
    return Linear(_restored(fit.coefficients, back), 0.0, bends)


def fit_bayes(rows: Training, smoothing: float) -> Bayes:
    """Gaussian naive Bayes; `smoothing` is added to each variance of the scaled columns."""
    shares = np.stack([rows.weights * ~rows.labels, rows.weights * rows.labels])
    shares /= shares.sum(axis=1, keepdims=True)
    means = shares @ rows.z
    return Bayes(means, np.maximum(shares @ rows.z**2 - means**2, 0) + smoothing)


def fit_splines(z: Floats, columns: Ints) -> tuple[Spline, ...]:
    splines = []
    for column in columns[:MOST_SPLINES]:
        values = z[sample_rows(len(z), 20_000), column]
        knots = np.unique(np.quantile(values, KNOT_QUANTILES))
        if len(knots) >= 3:
            triangle = np.linalg.qr(_restricted_cubic(values, knots), mode="r")
            mix = np.linalg.pinv(triangle)[:, 2:] * np.sqrt(len(values))
            splines.append(Spline(int(column), knots, mix))
    return tuple(splines)


def with_splines(z: Floats, splines: tuple[Spline, ...]) -> Floats:
    return np.hstack([z, *(spline.terms(z) for spline in splines)]) if splines else z


def spline_penalties(splines: tuple[Spline, ...]) -> Floats:
    return np.concatenate([[], *(BEND_PENALTIES[: spline.mix.shape[1]] for spline in splines)])


def _design(
    z: Floats, splines: tuple[Spline, ...], penalty: float
) -> tuple[Floats, Floats, Floats | None]:
    """The columns to fit, their ridge penalties, and the way back if they were rotated."""
    design = with_splines(z, splines)
    penalties = np.append(np.full(z.shape[1], penalty), spline_penalties(splines))
    if design.shape[1] <= len(design):
        return design, penalties, None
    # A ridge solution lies in the span of the rows, which is the smaller space here.
    root = np.sqrt(penalties)
    basis, triangle = np.linalg.qr((design / root).T)
    return triangle.T, np.ones(len(design)), basis / root[:, None]


def _restored(coefficients: Floats, back: Floats | None) -> Floats:
    return coefficients if back is None else back @ coefficients


def _restricted_cubic(values: Floats, knots: Floats) -> Floats:
    """A constant, the value, and cubic terms that are straight beyond the outer knots."""
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(values)), values, slopes[:, :-1] - slopes[:, -1:]])
