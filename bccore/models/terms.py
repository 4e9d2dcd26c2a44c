"""The terms of a logistic or Cox regression: the prepared columns, and how each may bend."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Bools, Floats, Ints, sample_rows
from bccore.evaluation.regression import Likelihood, Regression, maximise
from bccore.evaluation.splines import restricted_cubic
from bccore.models.shrinkage import Prior, fit_shrunk

KNOT_QUANTILES = np.array([0.05, 0.275, 0.5, 0.725, 0.95])  # Harrell's choice for five knots
WIGGLINESS = np.array([1.0, 4.0, 16.0])  # of a spline's terms, each shrunk in proportion
FIXED_BEND_PENALTY = 10.0  # beside a penalty that the user has set
MOST_SPLINES = 30
LEAST_ABOVE_PILE = 100  # so that five rows or more lie at or beyond the last knot
WIDE = 200  # columns; with more, most enter through their principal components
COMPONENTS = 150
STANDOUTS = 20
STANDS_OUT = 2.0  # standard errors beyond the largest that chance would give
# Before the data: the variance of the log-odds from all straight effects together, from one
# column's bend, and from all components together.
STRAIGHT_GUESS, BEND_GUESS, COMPONENTS_GUESS = 0.5, 0.005, 0.1


@dataclass(frozen=True, eq=False)
class Spline:
    """One column's restricted cubic spline, as terms uncorrelated with the straight line."""

    column: int
    knots: Floats
    mix: Floats

    def terms(self, z: Floats) -> Floats:
        return (self.mix.T @ restricted_cubic(z[:, self.column], self.knots).T).T


@dataclass(frozen=True, eq=False)
class Terms:
    """`matrix` has some of the columns, the splines' terms, and any principal components."""

    matrix: Floats
    own: Ints  # the columns that have a term of their own
    splines: tuple[Spline, ...]
    loadings: Floats  # (columns, components)
    prior: Prior
    penalties: Floats | None  # where the user has set them

    def fit(self, likelihood: Likelihood, intercept: bool) -> tuple[Regression, Floats]:
        """The fit and its penalties. With an `intercept`, the likelihood has one more term."""
        x = np.column_stack([self.matrix, np.ones(len(self.matrix))]) if intercept else self.matrix
        if self.penalties is None:
            return fit_shrunk(
                likelihood, x, self.prior.with_intercept() if intercept else self.prior
            )
        penalties = np.append(self.penalties, [0.0] * intercept)
        return maximise(likelihood, x, penalties), penalties

    def restored(self, coefficients: Floats) -> Floats:
        """As coefficients of `with_splines`; the rows of a matrix are taken alike."""
        rotated = len(coefficients) - self.loadings.shape[1]
        straight = self.loadings @ coefficients[rotated:]
        straight[self.own] += coefficients[: len(self.own)]
        return np.concatenate([straight, coefficients[len(self.own) : rotated]])


def choose_terms(z: Floats, continuous: Bools, labels: Floats, penalty: float, bend: bool) -> Terms:
    """A `penalty` of 0 is chosen from the data. `labels` only say which columns stand out."""
    own, loadings = np.arange(z.shape[1]), np.empty((z.shape[1], 0))
    bent = own[continuous]
    if len(bent) > MOST_SPLINES or z.shape[1] > WIDE:
        standouts = _standouts(z, labels)
        bent = standouts[continuous[standouts]]
        if penalty and z.shape[1] > len(z):
            # A ridge solution lies in the span of the rows, which is the smaller space here.
            own, loadings = own[:0], np.linalg.qr(z.T)[0]
        elif not penalty and z.shape[1] > WIDE:
            own, loadings = standouts, _components(z)
    splines = fit_splines(z, bent) if bend else ()
    bends = [WIGGLINESS[: spline.mix.shape[1]] for spline in splines]
    straight = z if len(own) == z.shape[1] else z[:, own]
    blocks = [*(each.terms(z) for each in splines), z @ loadings]
    count, rotated = len(own), loadings.shape[1]

    sizes = [1] * count + [len(each) for each in bends] + [rotated] * (rotated > 0)
    prior = Prior(
        relative=np.concatenate(
            [
                1 / straight.var(axis=0).clip(0.01),
                *(1 / each for each in bends),
                [1] * rotated,
            ]
        ),
        effect=np.repeat(np.arange(len(sizes)), sizes),
        family=np.array([0] * count + [1] * len(bends) + [2] * (rotated > 0), dtype=np.intp),
        guesses=np.array(
            [STRAIGHT_GUESS / max(count, 10), BEND_GUESS, COMPONENTS_GUESS / z.shape[1]]
        ),
    )
    fixed = [[penalty] * count, *(FIXED_BEND_PENALTY * each for each in bends), [penalty] * rotated]
    penalties = np.concatenate(fixed) if penalty else None
    return Terms(np.hstack([straight, *blocks]), own, splines, loadings, prior, penalties)


def strengths(z: Floats, labels: Floats) -> Floats:
    """Each column's correlation with the labels, without its sign, in standard errors."""
    variances = np.einsum("ij,ij->j", z, z) / len(z) - z.mean(axis=0) ** 2
    return np.abs((labels - labels.mean()) @ z) / np.sqrt(
        len(z) * variances.clip(1e-12) * labels.var()
    )


def fit_splines(z: Floats, columns: Ints) -> tuple[Spline, ...]:
    splines = []
    some = np.sort(z[:, columns][sample_rows(len(z), 20_000)], axis=0)
    for column, values in zip(columns, some.T, strict=True):
        rest = values[values.searchsorted(values[0], "right") :]
        places = values[(KNOT_QUANTILES * len(values)).astype(int)]
        # A pile of zeros gets one knot, and the others are spread over the values above it.
        if places[0] == places[1] and len(rest) >= LEAST_ABOVE_PILE:
            places[1:] = rest[(KNOT_QUANTILES[1:] * len(rest)).astype(int)]
        knots = places[np.diff(places, prepend=-np.inf) > 1e-3]
        if len(knots) >= 3:
            triangle = np.linalg.qr(restricted_cubic(values, knots), mode="r")
            mix = np.linalg.inv(triangle)[:, 2:] * np.sqrt(len(values))
            splines.append(Spline(int(column), knots, mix))
    return tuple(splines)


def with_splines(z: Floats, splines: tuple[Spline, ...]) -> Floats:
    if not splines:
        return z
    z = np.asfortranarray(z)  # so that each column, and each of its terms, is copied in one piece
    return np.hstack([z, *(spline.terms(z) for spline in splines)])


def effects_by_column(z: Floats, splines: tuple[Spline, ...], weights: Floats) -> Floats:
    """(rows, columns, sums): each column's share of `with_splines(z, splines) @ weights`."""
    end = z.shape[1]
    effects = z[:, :, None] * weights[:end]
    for spline in splines:
        start, end = end, end + spline.mix.shape[1]
        effects[:, spline.column] += spline.terms(z) @ weights[start:end]
    return effects


def _standouts(z: Floats, labels: Floats) -> Ints:
    strength = strengths(z, labels)
    strongest = np.argsort(-strength, kind="stable")[:STANDOUTS]
    return np.sort(strongest[strength[strongest] > np.sqrt(2 * np.log(z.shape[1])) + STANDS_OUT])


def _components(z: Floats) -> Floats:
    """The leading directions, by a randomised range finder (Halko et al. 2011)."""
    rows = z[sample_rows(len(z), 5_000)]
    if len(rows) > COMPONENTS:
        sketch = np.random.default_rng(0).standard_normal((len(rows), COMPONENTS))
        rows = np.linalg.qr(rows @ (rows.T @ sketch))[0].T @ rows
    values, vectors = np.linalg.eigh(rows @ rows.T)
    kept = values > 1e-8 * values[-1]
    return rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))
