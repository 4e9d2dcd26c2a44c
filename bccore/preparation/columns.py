"""From raw values to what an estimator takes: clip, transform, impute, scale and encode."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.preparation.power import Power, fit_power
from bccore.preparation.recipe import PreparationRecipe
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY, Schema

CONTINUOUS_FROM_VALUES = 7  # a column with fewer different values is a code, such as a grade
MOST_CATEGORIES = 30
LARGEST_Z = 30.0  # a typing error must not overflow an estimator


@dataclass(frozen=True, eq=False)
class Indicators:
    """One category column as 0/1 columns.

    An unknown, rare or unseen category gets the training rows' average of each.
    """

    column: int
    codes: Ints  # the categories that have an indicator
    shares: Floats

    @property
    def width(self) -> int:
        return 1 if len(self.codes) == 2 else len(self.codes)

    def apply(self, x: Floats) -> Floats:
        other = self.codes[-1] + 1
        by_code = np.tile(self.shares, (other + 1, 1))
        by_code[self.codes] = np.eye(len(self.codes))
        return by_code[:, -self.width :].take(np.fmin(x[:, self.column], other).astype(int), axis=0)


@dataclass(frozen=True, eq=False)
class Preparation:
    """Learned from training rows. Each output column depends on one input column alone."""

    numbers: Ints  # the input columns that are treated as numbers
    low: Floats
    high: Floats
    powered: Ints  # positions in `numbers`
    power: Power
    median: Floats
    centre: Floats
    scale: Floats
    distinct: Ints  # different training values of each number; 0 for a label-encoded category
    categories: tuple[Indicators, ...]

    def apply(self, x: Floats) -> Floats:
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
        if np.isfinite(self.low).any():
            np.clip(numbers, self.low, self.high, out=numbers)
        if len(self.powered):
            with np.errstate(over="ignore"):
                numbers[:, self.powered] = self.power.apply(numbers[:, self.powered])
        return numbers


def fit_preparation(
    x: Floats, schema: Schema, recipe: PreparationRecipe, columns: Ints | None = None
) -> Preparation:
    """Learn from training rows, for all columns or some. Constant columns are left out."""
    columns = np.arange(x.shape[1]) if columns is None else columns
    categorical = schema.categorical
    encoded = categorical[columns] & (recipe.encoding == "one-hot")
    categories = [_indicators(x, column) for column in columns[encoded]]

    ordered = np.sort(x.T[columns[~encoded]], axis=1)
    distinct = 1 + (np.diff(ordered, axis=1) > 0).sum(axis=1)
    varies = distinct > 1
    numbers, ordered = columns[~encoded][varies], ordered[varies]
    distinct = np.where(categorical[numbers], 0, distinct[varies])
    continuous = distinct >= CONTINUOUS_FROM_VALUES

    last = (~np.isnan(ordered)).sum(axis=1) - 1
    low, median, high = (
        ordered[np.arange(len(numbers)), np.rint(share * last).astype(int)]
        for share in (recipe.clip, 0.5, 1 - recipe.clip)
    )
    clipped = continuous & (recipe.clip > 0) & (low < high)
    low, high = np.where(clipped, low, -np.inf), np.where(clipped, high, np.inf)

    transformed = {
        "continuous": continuous,
        "all": np.ones(len(numbers), dtype=bool),
        "chosen": np.array([schema.columns[at].name in recipe.transform_columns for at in numbers]),
    }[recipe.transform_on]
    powered = np.flatnonzero(transformed.astype(bool) & (recipe.transform != "none"))
    values = np.clip(x[:, numbers[powered]], low[powered], high[powered])
    power = fit_power(values, recipe.transform, recipe.lam)

    unscaled = Preparation(
        *(numbers, low, high, powered, power, median),
        centre=np.zeros(len(numbers)),
        scale=np.ones(len(numbers)),
        distinct=distinct,
        categories=tuple(category for category in categories if len(category.codes) > 1),
    )
    values = unscaled._unscaled(x)
    # A yes/no number is scaled like an indicator, so that a rare one does not dominate distances.
    scale = np.where(distinct == 2, np.ptp(values, axis=0), values.std(axis=0))
    return replace(unscaled, centre=values.mean(axis=0), scale=np.where(scale > 0, scale, 1.0))


def _indicators(x: Floats, column: int) -> Indicators:
    values = x[:, column]
    counts = np.bincount(values[~np.isnan(values)].astype(int))
    commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    codes = np.sort(commonest[counts[commonest] >= LEAST_ROWS_OF_A_CATEGORY])
    return Indicators(int(column), codes, counts[codes] / max(counts[codes].sum(), 1))
