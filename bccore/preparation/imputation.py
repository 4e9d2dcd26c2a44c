"""Unknown values, inferred from a patient's known ones and never from her outcome.

The columns are modelled together as normal variables (a Gaussian copula): a number by the normal
score of its rank, and a category by its indicators. See Sisk et al. (2023) for why.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from bccore.arrays import Bools, Floats, Ints, sample_rows, stands_alone
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY

MOST_VARIABLES = 120
MOST_LEVELS = 12
LEARNED_ROWS = 5_000
EM_STEPS = 5
LEAST_TIED = 5  # of a number's kept quantiles
_SHARES = ndtr(np.linspace(-2.6, 2.6, 53))  # at which a number's quantiles are kept


@dataclass(frozen=True, eq=False)
class Margin:
    """One column's own distribution."""

    column: int
    values: Floats  # a number's quantiles, or the values that have indicators
    indicated: bool

    @property
    def width(self) -> int:
        return len(self.values) if self.indicated else 1

    def variables(self, x: Floats) -> Floats:
        """NaN where the value is unknown, or has no indicator."""
        if self.indicated:
            equal = x[:, self.column, None] == self.values
            return np.where(equal.any(axis=1, keepdims=True), equal, np.nan)
        return np.interp(x[:, self.column], *self._scores)[:, None]

    def ties(self, x: Floats) -> tuple[Ints, Floats]:
        """The rows with a number that many share, such as no nodes, and its range of scores."""
        first, after = (
            np.searchsorted(self.values, x[:, self.column], s) for s in ("left", "right")
        )
        rows = np.flatnonzero((after - first >= LEAST_TIED) & (not self.indicated))
        scores = ndtri(_SHARES)
        edges = np.concatenate([[-8], (scores[1:] + scores[:-1]) / 2, [8]])
        return rows, edges[[first[rows], after[rows]]]

    def draw(self, expected: Floats, noise: Floats, shares: Floats) -> Floats:
        """(draws, rows), from the variables' means, their correlated noise, and even shares."""
        if not self.indicated:
            return np.interp(expected[:, 0] + noise[:, :, 0], ndtri(_SHARES), self.values)
        chances = (expected.clip(0) + 1e-9).cumsum(axis=1)
        return self.values[(shares[:, None, None] * chances[:, -1:] > chances).sum(axis=2)]

    @cached_property
    def _scores(self) -> tuple[Floats, Floats]:
        """Tied quantiles share their mean score."""
        distinct, tie = np.unique(self.values, return_inverse=True)
        mass = np.gradient(_SHARES)
        return distinct, np.bincount(tie, mass * ndtri(_SHARES)) / np.bincount(tie, mass)


@dataclass(frozen=True, eq=False)
class Imputation:
    margins: tuple[Margin, ...]
    mean: Floats
    precision: Floats

    def incomplete(self, x: Floats) -> Bools:
        """The rows with an unknown value that can be inferred."""
        return np.isnan(x[:, [margin.column for margin in self.margins]]).sum(axis=1) > 0

    def draws(self, x: Floats, count: int) -> Floats:
        """(count, rows, columns): likely values, spread evenly, that depend on no other row."""
        variables, filled = self._variables(x), np.tile(x, (count, 1, 1))
        shares = _even_shares(count, len(self.mean))
        normal = ndtri(shares) / max(float(ndtri(shares[:, 0]).std()), 1e-9)
        noise = np.zeros((count, *variables.shape))
        for rows, unknown, covariance in self._complete(variables):
            root = np.linalg.cholesky(covariance)
            noise[:, rows[:, None], unknown] = np.einsum("rij,drj->dri", root, normal[:, unknown])
        start = 0
        for margin in self.margins:
            own, start = slice(start, start + margin.width), start + margin.width
            if len(rows := np.flatnonzero(np.isnan(x[:, margin.column]))):
                drawn = margin.draw(variables[rows, own], noise[:, rows, own], shares[:, own.start])
                filled[:, rows, margin.column] = drawn
        return filled

    def _variables(self, x: Floats) -> Floats:
        return np.hstack([margin.variables(x) for margin in self.margins])

    def _within(self, variables: Floats, at: int, bounds: Floats) -> tuple[Floats, Floats]:
        """One variable's mean and variance, given the others and that it lies between two bounds.

        Giving tied rows one score would weaken every correlation (Zhao and Udell 2020).
        """
        own = self.precision[at, at]
        centre = variables[:, at] - (variables - self.mean) @ self.precision[at] / own
        ends = ((bounds - centre) * np.sqrt(own)).clip([[-7], [-5]], [[5], [7]])
        densities = np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi) / np.diff(ndtr(ends), axis=0)
        shift = densities[0] - densities[1]
        variance = 1 + ends[0] * densities[0] - ends[1] * densities[1] - shift**2
        return (centre + shift / np.sqrt(own)).clip(*bounds), variance.clip(0) / own

    def _complete(self, variables: Floats) -> list[tuple[Ints, Ints, Floats]]:
        """Puts conditional means in place of NaN. Gives rows, their unknowns and its covariance."""
        missing = np.isnan(variables)
        pull = np.where(missing, 0, variables - self.mean) @ self.precision
        counts, found = missing.sum(axis=1), list[tuple[Ints, Ints, Floats]]()
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            unknown = np.nonzero(missing[rows])[1].reshape(-1, count)
            covariance = np.linalg.inv(self.precision[unknown[:, :, None], unknown[:, None, :]])
            shift = np.einsum("rij,rj->ri", covariance, pull[rows[:, None], unknown])
            variables[rows[:, None], unknown] = self.mean[unknown] - shift
            found.append((rows, unknown, np.asarray(covariance, float)))
        return found


def fit_imputation(x: Floats, categorical: Bools, columns: Ints) -> Imputation | None:
    """By the EM algorithm, with correlations shrunk a little. None if there is nothing to relate.

    Their covariance must give no row away, so there are at most half as many variables as rows,
    and it is learned without any row that stands alone.
    Categories and columns with gaps come first; any that are left over get their median.
    """
    x, margins = x[sample_rows(len(x), LEARNED_ROWS)], []
    room = min(MOST_VARIABLES, len(x) // 2)
    plain = ~categorical[columns] & ~np.isnan(x[:, columns]).any(axis=0)
    for column in columns[np.argsort(plain, kind="stable")][:MOST_VARIABLES]:
        margin = _margin(x[:, column], int(column), bool(categorical[column]))
        if margin and margin.width <= room:
            margins.append(margin)
            room -= margin.width
    if len(margins) < 2:
        return None
    model = Imputation(tuple(margins), np.empty(0), np.empty(0))
    known = model._variables(x)
    mean, variance = np.nanmean(known, axis=0), np.nanvar(known, axis=0) + 1e-9
    model = replace(model, mean=mean, precision=np.diag(1 / variance))
    shrinkage = len(mean) / (len(mean) + 2 * len(x))
    starts = np.cumsum([0, *(margin.width for margin in margins)])
    ties = {int(at): margin.ties(x) for at, margin in zip(starts, margins, strict=False)}
    latent = known.copy()
    for _ in range(EM_STEPS):
        variables, spread = latent.copy(), np.zeros(len(mean) ** 2)
        for _, unknown, covariance in model._complete(variables):
            cells = unknown[:, :, None] * len(mean) + unknown[:, None, :]
            spread += np.bincount(cells.ravel(), covariance.ravel(), len(spread))
        for at, (rows, bounds) in ties.items():
            if len(rows):
                variables[rows, at], unexplained = model._within(variables[rows], at, bounds)
                latent[rows, at] = variables[rows, at]
                spread[at * (len(mean) + 1)] += unexplained.sum()
        covariance = np.cov(variables.T, bias=True) + spread.reshape(len(mean), -1) / len(x)
        covariance += shrinkage * (np.diag(variance) - covariance)
        precision = np.asarray(np.linalg.inv(covariance), float)
        model = replace(model, mean=variables.mean(axis=0), precision=precision)
    alone = stands_alone(np.where(np.isnan(known), variables, known))
    return fit_imputation(x[~alone], categorical, columns) if alone.any() else model


def _margin(values: Floats, column: int, categorical: bool) -> Margin | None:
    known = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(known, return_counts=True)
    if len(known) - counts.max(initial=0) < LEAST_ROWS_OF_A_CATEGORY:
        return None
    if categorical or len(distinct) == 2:
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        common = distinct[commonest[counts[commonest] >= LEAST_ROWS_OF_A_CATEGORY]]
        return Margin(column, common, indicated=True) if len(common) > 1 else None
    return Margin(column, known[(_SHARES * len(known)).astype(int)], indicated=False)


@cache
def _even_shares(count: int, width: int) -> Floats:
    """A fixed Latin hypercube: each column has the middles of `count` equal slices of 0 to 1."""
    middles = np.tile((np.arange(count)[:, None] + 0.5) / count, width)
    return np.random.default_rng(0).permuted(middles, axis=0)
