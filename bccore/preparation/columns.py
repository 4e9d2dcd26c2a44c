"""From raw values to what an estimator takes: clip, transform, impute, scale and encode."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.preparation.categories import Indicators, Rungs, fit_category
from bccore.preparation.imputation import Imputation, fit_imputation
from bccore.preparation.power import Power, fit_power, is_skewed
from bccore.preparation.recipe import PreparationRecipe
from bccore.preparation.schema import Schema

CONTINUOUS_FROM_VALUES = 7  # a column with fewer different values is a code, such as a grade
WILD_RANGES = 100
DRAWS = 25  # of a patient's unknown values, over which her risk is averaged
DRAWN_CELLS = 500_000  # at once
LARGEST_Z = 30.0  # a typing error must not overflow an estimator


@dataclass(frozen=True, eq=False)
class Preparation:
    """Learned from training rows. For a complete row, each output column depends on one input."""

    numbers: Ints  # the input columns that are treated as numbers
    low: Floats
    high: Floats
    powered: Ints  # positions in `numbers`
    power: Power
    median: Floats
    centre: Floats
    scale: Floats
    distinct: Ints  # different training values of each number; 0 for a label-encoded category
    categories: tuple[Indicators | Rungs, ...]
    imputation: Imputation | None = None

    def apply(self, x: Floats) -> Floats:
        """With an unknown value at its mean, given the row's known ones."""
        if self.imputation is None:
            return self.apply_by_column(x)
        return self.imputation.prepared(x, self.apply_by_column, self.sources)

    def draws(self, x: Floats, count: int = DRAWS) -> Iterator[tuple[Ints, Floats]]:
        """A few of the incomplete rows at a time, with their `Imputation.draws`."""
        if self.imputation is not None:
            rows = np.flatnonzero(self.imputation.incomplete(x))
            width = max(x.shape[1], len(self.imputation.mean))
            step = max(1, DRAWN_CELLS // (count * width))
            for some in (rows[at : at + step] for at in range(0, len(rows), step)):
                yield some, self.imputation.draws(x[some], count)

    def apply_by_column(self, x: Floats) -> Floats:
        """With an unknown number at its median, and an unknown category at the average."""
        z = np.empty((len(x), len(self.sources)))
        numbers = self._unscaled(x)
        numbers -= self.centre
        numbers /= self.scale
        start = len(self.numbers)
        np.clip(numbers, -LARGEST_Z, LARGEST_Z, out=z[:, :start])
        for category in self.categories:
            z[:, start : start + category.width] = category.apply(x)
            start += category.width
        return z

    @cached_property
    def sources(self) -> Ints:
        """The input column behind each output column."""
        blocks = [np.full(category.width, category.column) for category in self.categories]
        return np.concatenate([self.numbers, *blocks])

    @cached_property
    def continuous(self) -> Bools:
        """The output columns in which a value between two others means something."""
        mask = np.zeros(len(self.sources), dtype=bool)
        mask[: len(self.numbers)] = self.distinct >= CONTINUOUS_FROM_VALUES
        return mask

    def _unscaled(self, x: Floats) -> Floats:
        numbers = x.take(self.numbers, axis=1)
        np.copyto(numbers, self.median, where=np.isnan(numbers))
        if np.isfinite(self.low).any() or np.isfinite(self.high).any():
            np.clip(numbers, self.low, self.high, out=numbers)
        if len(self.powered):
            with np.errstate(over="ignore"):
                numbers[:, self.powered] = self.power.apply(numbers[:, self.powered])
        return numbers


def fit_preparation(
    x: Floats,
    schema: Schema,
    recipe: PreparationRecipe,
    columns: Ints | None = None,
    impute: bool = True,
) -> Preparation:
    """Learn from training rows, for all columns or some. Constant columns are left out.

    Where no row will ever have an unknown value, `impute=False` saves learning to infer one.
    """
    columns = np.arange(x.shape[1]) if columns is None else columns
    categorical = schema.categorical
    encoded = categorical[columns] & (recipe.encoding == "one-hot")
    categories = [
        fit_category(x, at, schema.columns[at].ordered) for at in columns[encoded].tolist()
    ]

    ordered = np.sort(x.T[columns[~encoded]], axis=1)
    distinct = 1 + (np.diff(ordered, axis=1) > 0).sum(axis=1)
    varies = distinct > 1
    numbers, ordered = columns[~encoded][varies], ordered[varies]
    distinct = np.where(categorical[numbers], 0, distinct[varies])
    continuous = distinct >= CONTINUOUS_FROM_VALUES
    last = (~np.isnan(ordered)).sum(axis=1) - 1

    def quantile(share: float) -> Floats:
        return ordered[np.arange(len(numbers)), np.rint(share * last).astype(int)]

    low, high = _tame_range(quantile)
    tails = quantile(recipe.clip), quantile(1 - recipe.clip)
    clipped = continuous & (recipe.clip > 0) & (tails[0] < tails[1])
    low, high = (
        np.where(clipped, tails[0].clip(low), low),
        np.where(clipped, tails[1].clip(None, high), high),
    )

    transformed = {
        "continuous": continuous,
        "all": np.ones(len(numbers), dtype=bool),
        "chosen": np.array([schema.columns[at].name in recipe.transform_columns for at in numbers]),
    }[recipe.transform_on]
    powered = np.flatnonzero(transformed.astype(bool) & (recipe.transform != "none"))
    values = np.clip(x[:, numbers[powered]], low[powered], high[powered])
    if recipe.transform == "auto":
        skewed = is_skewed(values)
        powered, values = powered[skewed], values[:, skewed]

    unscaled = Preparation(
        numbers=numbers,
        low=low,
        high=high,
        powered=powered,
        power=fit_power(values, recipe.transform, recipe.lam),
        median=quantile(0.5),
        centre=np.zeros(len(numbers)),
        scale=np.ones(len(numbers)),
        distinct=distinct,
        categories=tuple(category for category in categories if category.width),
        imputation=fit_imputation(x, categorical, columns) if impute else None,
    )
    values = unscaled._unscaled(x)
    # A yes/no number is scaled like an indicator, so that a rare one does not dominate distances.
    scale = np.where(distinct == 2, np.ptp(values, axis=0), values.std(axis=0))
    return replace(unscaled, centre=values.mean(axis=0), scale=np.where(scale > 0, scale, 1.0))


def _tame_range(quantile: Callable[[float], Floats]) -> tuple[Floats, Floats]:
    """Beyond this, a value is a slip such as 1e12, beside which all others would look alike."""
    low, high = quantile(0.02), quantile(0.98)
    reach = np.where(high > low, WILD_RANGES * (high - low), np.inf)
    wild_low, wild_high = quantile(0) < low - reach, quantile(1) > high + reach
    edge = np.minimum(reach, high - low)
    return np.where(wild_low, low - edge, -np.inf), np.where(wild_high, high + edge, np.inf)
