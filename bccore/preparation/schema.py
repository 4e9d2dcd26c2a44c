"""The columns that a model takes, and their conversion to one matrix of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, Ints
from bccore.data.columns import Column
from bccore.errors import BccoreError
from bccore.files.words import spelling_key

# Fewer rows than this teach nothing about a category, and its name could identify them.
LEAST_ROWS_OF_A_CATEGORY = 5


@dataclass(frozen=True)
class Schema:
    """In the matrix, a category is its position in `levels`, and anything unknown is NaN."""

    columns: tuple[Column, ...]
    levels: tuple[tuple[str, ...], ...]  # empty for a number

    @classmethod
    def of(cls, frame: pd.DataFrame, columns: Sequence[Column]) -> "Schema":
        return cls(
            tuple(columns),
            tuple(
                _levels(frame[c.name], c.ordered) if c.kind == "category" else () for c in columns
            ),
        )

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def categorical(self) -> Bools:
        return np.array([column.kind == "category" for column in self.columns], dtype=bool)

    def take(self, positions: Ints) -> "Schema":
        return Schema(
            tuple(self.columns[at] for at in positions), tuple(self.levels[at] for at in positions)
        )

    def encode(self, frame: pd.DataFrame) -> Floats:
        """For a dataset's own rows, which are recoded. New patients go through `scoring`."""
        names = np.array(self.names, dtype=object)
        absent = [name for name in names if name not in frame.columns]
        if absent:
            raise BccoreError(f"The model needs a column that is missing: {', '.join(absent)}.")
        categorical = self.categorical
        x = np.empty((len(frame), len(names)))
        x[:, ~categorical] = frame[names[~categorical]].to_numpy(np.float64, na_value=np.nan)
        for at in np.flatnonzero(categorical):
            levels = list(enumerate(self.levels[at]))
            loose = {spelling_key(level): code for code, level in levels}
            exact = {level: code for code, level in levels}
            codes, values = pd.factorize(frame[names[at]])
            known = [
                exact.get(value, loose.get(spelling_key(str(value)), np.nan)) for value in values
            ]
            x[:, at] = np.array([*known, np.nan])[codes]
        x[np.isinf(x)] = np.nan
        return x

    def decode(self, x: Floats) -> pd.DataFrame:
        """The raw values that a matrix stands for."""
        frame = pd.DataFrame(x, columns=self.names)
        for at in np.flatnonzero(self.categorical):
            codes = np.nan_to_num(x[:, at], nan=-1).astype(int)
            frame[self.columns[at].name] = pd.Categorical.from_codes(codes, self.levels[at])
        return frame


def _levels(values: pd.Series, ordered: bool) -> tuple[str, ...]:
    """The name of a rare stage or grade identifies nobody."""
    counts = values.value_counts(sort=False)
    return tuple(
        str(level) for level in counts.index[counts >= (1 if ordered else LEAST_ROWS_OF_A_CATEGORY)]
    )
