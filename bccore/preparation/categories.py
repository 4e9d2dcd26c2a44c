"""A column of categories as 0/1 columns."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY

MOST_CATEGORIES = 30


@dataclass(frozen=True, eq=False)
class Indicators:
    """One for each category. A rare or unseen category gets the training rows' average of each."""

    column: int
    codes: Ints  # the categories that have an indicator
    shares: Floats

    @property
    def width(self) -> int:
        return len(self.codes) if len(self.codes) > 2 else max(len(self.codes) - 1, 0)

    def apply(self, x: Floats) -> Floats:
        other = self.codes[-1] + 1
        by_code = np.tile(self.shares, (other + 1, 1))
        by_code[self.codes] = np.eye(len(self.codes))
        return by_code[:, -self.width :].take(np.fmin(x[:, self.column], other).astype(int), axis=0)


@dataclass(frozen=True, eq=False)
class Rungs:
    """For ordered categories: one for each step up, which says "at least this far".

    Shrinking then draws neighbours together, and a rare category goes with the one beside it.
    """

    column: int
    codes: Ints  # the category at which each step is reached
    shares: Floats

    @property
    def width(self) -> int:
        return len(self.codes)

    def apply(self, x: Floats) -> Floats:
        values = x[:, self.column, None]
        return np.where(np.isnan(values), self.shares, values >= self.codes)


def fit_category(x: Floats, column: int, ordered: bool) -> Indicators | Rungs:
    values = x[:, column]
    counts = np.bincount(values[~np.isnan(values)].astype(int))
    commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    codes = np.sort(commonest[counts[commonest] >= LEAST_ROWS_OF_A_CATEGORY])
    if not ordered:
        return Indicators(column, codes, counts[codes] / max(counts[codes].sum(), 1))
    return Rungs(column, codes[1:], counts[::-1].cumsum()[::-1][codes[1:]] / max(counts.sum(), 1))
