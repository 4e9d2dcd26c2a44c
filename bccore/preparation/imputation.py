"""Unknown values, inferred from a patient's known ones and never from her outcome.

The columns are modelled together as normal variables (a Gaussian copula): a number by the normal
score of its rank, and a category by its indicators. See Sisk et al. (2023) for why.
Each number also keeps its `Departures` from that form.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from bccore.arrays import Bools, Floats, Ints, sample_rows, stands_alone
from bccore.preparation.departures import Departures, fit_departures
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY

MOST_VARIABLES = 120
MOST_LEVELS = 12
LEARNED_ROWS = 5_000
EM_STEPS = 5
LEAST_TIED = 5  # of a number's kept quantiles
ROWS_AT_ONCE = 2_500
_SCORES = np.linspace(-2.6, 2.6, 53)  # at which a number's quantiles are kept


@dataclass(frozen=True, eq=False)
class Margin:
    """One column's own distribution."""

    column: int
    values: Floats  # a number's quantiles, or the values that have indicators
    indicated: bool
    departures: Departures | None = None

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
        distinct, counts = np.unique(self.values, return_counts=True)
        shared = distinct[(counts >= LEAST_TIED) & (not self.indicated)]
        rows = np.flatnonzero(np.isin(x[:, self.column], shared))
        edges = np.concatenate([[-8], (_SCORES[1:] + _SCORES[:-1]) / 2, [8]])
        ends = [np.searchsorted(self.values, x[rows, self.column], s) for s in ("left", "right")]
        return rows, edges[np.array(ends)]

    def score(self, index: Floats, error: Floats, spread: float) -> Floats:
        """A number's normal score, from the one predicted for it and a standard normal error."""
        shift = self.departures.shift(index, error) if self.departures else 0
        return index + spread * (error + shift)

    @cached_property
    def _scores(self) -> tuple[Floats, Floats]:
        """Tied quantiles share their mean score."""
        distinct, tie = np.unique(self.values, return_inverse=True)
        mass = np.gradient(ndtr(_SCORES))
        return distinct, np.bincount(tie, mass * _SCORES) / np.bincount(tie, mass)


@dataclass(frozen=True, eq=False)
class _Gaps:
    """Rows that lack equally many variables. Those that lack the same ones share the algebra."""

    rows: Ints
    pattern: Ints  # each row's
    unknown: Ints  # (patterns, variables)

    @classmethod
    def of(cls, variables: Floats) -> list["_Gaps"]:
        missing = np.isnan(variables)
        packed = np.ascontiguousarray(np.packbits(missing, axis=1))
        keys, counts, found = packed.view(f"V{packed.shape[1]}")[:, 0], missing.sum(axis=1), []
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            _, first, pattern = np.unique(keys[rows], return_index=True, return_inverse=True)
            found.append(cls(rows, pattern, np.nonzero(missing[rows[first]])[1].reshape(-1, count)))
        return found

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        return self.rows[:, None], self.unknown[self.pattern]

    @property
    def block(self) -> tuple[Ints, Ints]:
        return self.unknown[:, :, None], self.unknown[:, None, :]

    def times(self, matrices: np.ndarray, vectors: Floats) -> Floats:
        """Each row's vector by its pattern's matrix."""
        return np.einsum("rij,rj->ri", matrices[self.pattern], vectors)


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
        shares, normal = _even_shares(count, len(self.mean))
        noise, errors = np.zeros((2, *variables.shape, count))
        for gaps, covariance in self._complete(variables, _Gaps.of(variables)):
            own = np.linalg.cholesky(covariance) @ normal.T[gaps.unknown]
            noise[gaps.cells] = own[gaps.pattern]
            errors[gaps.cells] = (self.precision[gaps.block] @ own)[gaps.pattern]
        for margin, at, rows in self._unknown(x):
            if margin.indicated:
                passed = shares[:, at, None, None] > self._chances(variables[rows], at, margin)
                drawn = margin.values[passed.sum(axis=2)]
            else:
                spread = self._spreads[at]
                error = spread * errors[rows, at].T
                index = variables[rows, at] + noise[rows, at].T - spread * error
                drawn = np.interp(margin.score(index, error, spread), _SCORES, margin.values)
            filled[:, rows, margin.column] = drawn
        return filled

    def prepared(self, x: Floats, prepare: Callable[[Floats], Floats], sources: Ints) -> Floats:
        """`prepare(x)`, with a conditional mean wherever that comes from an unknown value.

        Each of its columns depends on the one of `x` that `sources` names.
        """
        z, incomplete = prepare(x), np.flatnonzero(self.incomplete(x))
        for start in range(0, len(incomplete), ROWS_AT_ONCE):
            some = incomplete[start : start + ROWS_AT_ONCE]
            for rows, column, means in self._means(x[some], prepare, sources):
                z[some[rows], column] = means
        return z

    def _means(
        self, x: Floats, prepare: Callable[[Floats], Floats], sources: Ints
    ) -> Iterator[tuple[Ints, int, Floats]]:
        variables, listed = self._variables(x), np.zeros((len(_SCORES), x.shape[1]))
        for margin in self.margins:
            listed[:, margin.column] = np.resize(margin.values, len(_SCORES))
        variances, prepared = np.zeros(variables.shape), prepare(listed)
        for gaps, covariance in self._complete(variables, _Gaps.of(variables)):
            variances[gaps.cells] = covariance.diagonal(axis1=1, axis2=2)[gaps.pattern]
        errors, doubts = (_even_shares(count, 1)[1] for count in (25, 4))
        for margin, at, rows in self._unknown(x):
            own, spread = np.flatnonzero(sources == margin.column).tolist(), self._spreads[at]
            if margin.indicated:
                chances = np.diff(self._chances(variables[rows], at, margin), prepend=0)
                yield from ((rows, each, chances @ prepared[: margin.width, each]) for each in own)
                continue
            # The mean at each index, and then over the indices that her other unknowns leave open.
            scores = margin.score(_SCORES, errors, spread)
            doubt = np.sqrt((variances[rows, at] - spread**2).clip(0))
            for each in own:
                by_index = np.interp(scores, _SCORES, prepared[:, each]).mean(axis=0)
                likely = np.interp(variables[rows, at] + doubts * doubt, _SCORES, by_index)
                yield rows, each, likely.mean(axis=0)

    @cached_property
    def _starts(self) -> list[int]:
        """Each margin's first variable."""
        return np.cumsum([0, *(margin.width for margin in self.margins[:-1])]).tolist()

    @cached_property
    def _spreads(self) -> Floats:
        """Each variable's standard deviation, given all the others."""
        return self.precision.diagonal() ** -0.5

    def _unknown(self, x: Floats) -> Iterator[tuple[Margin, int, Ints]]:
        for margin, at in zip(self.margins, self._starts, strict=True):
            if len(rows := np.flatnonzero(np.isnan(x[:, margin.column]))):
                yield margin, at, rows

    def _variables(self, x: Floats) -> Floats:
        return np.hstack([margin.variables(x) for margin in self.margins])

    def _chances(self, variables: Floats, at: int, margin: Margin) -> Floats:
        """Of a category's levels, cumulated."""
        chances = (variables[:, at : at + margin.width].clip(0) + 1e-9).cumsum(axis=1)
        return chances / chances[:, -1:]

    def _ends(self, variables: Floats, at: int, bounds: Floats) -> tuple[Floats, Floats]:
        """One variable's index, and the errors that would put it at two bounds."""
        spread = self._spreads[at]
        index = variables[:, at] - (variables - self.mean) @ self.precision[at] * spread**2
        return index, ((bounds - index) / spread).clip([[-7], [-5]], [[5], [7]])

    def _within(self, variables: Floats, at: int, bounds: Floats) -> tuple[Floats, Floats]:
        """One variable's mean and variance, given the others and that it lies between two bounds.

        Giving tied rows one score would weaken every correlation (Zhao and Udell 2020).
        """
        (index, ends), spread = self._ends(variables, at, bounds), self._spreads[at]
        densities = np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi) / np.diff(ndtr(ends), axis=0)
        shift = densities[0] - densities[1]
        variance = 1 + ends[0] * densities[0] - ends[1] * densities[1] - shift**2
        return (index + shift * spread).clip(*bounds), variance.clip(0) * spread**2

    def _complete(self, variables: Floats, gaps: list[_Gaps]) -> list[tuple[_Gaps, np.ndarray]]:
        """Puts conditional means in the gaps, and gives each pattern's covariance."""
        pull = np.where(np.isnan(variables), 0, variables - self.mean) @ self.precision
        found = [(each, np.linalg.inv(self.precision[each.block])) for each in gaps]
        for each, covariance in found:
            shift = each.times(covariance, pull[each.cells])
            variables[each.cells] = self.mean[each.cells[1]] - shift
        return found

    def _with_departures(
        self, known: Floats, gaps: list[_Gaps], ties: dict[int, tuple[Ints, Floats]]
    ) -> "Imputation":
        """A gap, and the place of a tied value within its range, are each drawn once."""
        variables, random = known.copy(), np.random.default_rng(0)
        for each, covariance in self._complete(variables, gaps):
            normal = random.standard_normal(each.cells[1].shape)
            variables[each.cells] += each.times(np.linalg.cholesky(covariance), normal)
        errors = (variables - self.mean) @ self.precision * self._spreads
        indices = variables - errors * self._spreads
        for at, (rows, bounds) in ties.items():
            shares = ndtr(self._ends(variables[rows], at, bounds)[1])
            errors[rows, at] = ndtri(random.uniform(*shares))
        # With many variables, the errors of the rows that were learned from are too small.
        trust, margins = max(1 - 2 * len(self.mean) / len(known), 0), list(self.margins)
        for place, at in enumerate(self._starts):
            if not margins[place].indicated:
                seen = ~np.isnan(known[:, at])
                found = fit_departures(indices[seen, at], errors[seen, at], trust)
                margins[place] = replace(margins[place], departures=found)
        return replace(self, margins=tuple(margins))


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
    tied = ((at, margin.ties(x)) for at, margin in zip(model._starts, margins, strict=True))
    ties = {at: each for at, each in tied if len(each[0])}
    latent, gaps = known.copy(), _Gaps.of(known)
    for _ in range(EM_STEPS):
        variables, spread = latent.copy(), np.zeros((len(mean), len(mean)))
        for each, covariance in model._complete(variables, gaps):
            np.add.at(spread, each.block, covariance * np.bincount(each.pattern)[:, None, None])
        for at, (rows, bounds) in ties.items():
            variables[rows, at], unexplained = model._within(variables[rows], at, bounds)
            latent[rows, at] = variables[rows, at]
            spread[at, at] += unexplained.sum()
        covariance = np.cov(variables.T, bias=True) + spread / len(x)
        covariance += shrinkage * (np.diag(variance) - covariance)
        precision = np.asarray(np.linalg.inv(covariance), float)
        model = replace(model, mean=variables.mean(axis=0), precision=precision)
    alone = stands_alone(np.where(np.isnan(known), variables, known))
    if alone.any():
        return fit_imputation(x[~alone], categorical, columns)
    return model._with_departures(known, gaps, ties)


def _margin(values: Floats, column: int, categorical: bool) -> Margin | None:
    known = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(known, return_counts=True)
    if len(known) - counts.max(initial=0) < LEAST_ROWS_OF_A_CATEGORY:
        return None
    if categorical or len(distinct) == 2:
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        common = distinct[commonest[counts[commonest] >= LEAST_ROWS_OF_A_CATEGORY]]
        return Margin(column, common, indicated=True) if len(common) > 1 else None
    return Margin(column, known[(ndtr(_SCORES) * len(known)).astype(int)], indicated=False)


@cache
def _even_shares(count: int, width: int) -> tuple[Floats, Floats]:
    """A fixed Latin hypercube: each column has the middles of `count` equal slices of 0 to 1.

    Then the same as normal scores, with a standard deviation of 1.
    """
    middles = np.tile((np.arange(count)[:, None] + 0.5) / count, width)
    normal = ndtri(shares := np.random.default_rng(0).permuted(middles, axis=0))
    return shares, normal / max(float(normal[:, 0].std()), 1e-9)
