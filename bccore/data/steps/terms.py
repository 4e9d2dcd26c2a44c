"""The values that a formula works on: a number, a category or a date for each row."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Floats
from bccore.data.columns import Column, as_category
from bccore.data.roles import find_label
from bccore.errors import BccoreError
from bccore.files.words import spelling_key
from bccore.phrases import listing

_BAND = re.compile(r"(?:(<=?|≤)|(>=?|≥)|([\d.]+) ?[-–] ?)? ?(\d+(?:\.\d+)?)")
# A band that is open at one end has no middle, and is taken at these multiples of its bound.
BELOW, ABOVE = 0.75, 1.2


@dataclass(frozen=True, eq=False)
class Term:
    """Yes and no are the numbers 1 and 0. What is unknown is missing.

    A `strict` term is of the table that the formula was written for, where a value that does not
    fit is a mistake. Among new patients it is merely unknown.
    """

    column: Column
    values: pd.Series
    strict: bool = False

    @classmethod
    def of(cls, values: Floats) -> "Term":
        finite = np.where(np.isfinite(values), values, np.nan)
        return cls(Column("", "number"), pd.Series(finite, dtype=float))

    @property
    def labels(self) -> pd.Series:
        return as_category(self.values)

    @property
    def numbers(self) -> Floats:
        """A category counts if its values are numbers, or stand for them: grade II, or Yes as 1."""
        if self.column.kind == "number":
            return self.values.to_numpy(float, na_value=np.nan)
        if self.column.kind == "date":
            raise BccoreError(
                f"'{self.column.name}' is a date.", "Use years(from, to), months or days."
            )
        coded = {shown: code for code, shown in self.column.codes if code.isdecimal()}
        found = {
            label: _number(coded.get(label, spelling_key(label)))
            for label in self.labels.cat.categories
        }
        if self.strict and (words := [label for label, n in found.items() if np.isnan(n)]):
            banded = all(_BAND.fullmatch(label) for label in words)
            raise BccoreError(
                f"'{self.column.name}' does not hold numbers, but {listing(words, most=4)}.",
                "For a number from each band, put it in middle( )."
                if banded
                else "Compare it with one of its values, in quotes.",
            )
        return self.by_label(found)

    @property
    def days(self) -> Floats:
        """Since 1970."""
        if self.column.kind != "date":
            raise BccoreError(f"'{self.column.name or 'That number'}' is not a date.")
        return ((self.values - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(float)

    @property
    def middles(self) -> dict[str, float]:
        """The number at which each band, such as 20-50, is taken."""
        found = {label: _middle(label) for label in self.labels.cat.categories}
        if self.strict and (others := [label for label, n in found.items() if np.isnan(n)]):
            raise BccoreError(
                f"'{self.column.name}' holds neither numbers nor bands such as 20-50, but "
                f"{listing(others, most=4)}."
            )
        return found

    @property
    def measured(self) -> Floats:
        """Numbers as they are, and bands at their middles."""
        return self.numbers if self.column.kind == "number" else self.by_label(self.middles)

    def by_label(self, numbers: dict[str, float]) -> Floats:
        """`numbers` has an entry for each of the labels, in their order."""
        return np.array([*numbers.values(), np.nan])[self.labels.cat.codes]

    def label_for(self, typed: str) -> str:
        """The category that is meant, whatever its spelling, or by its code."""
        labels = list(self.labels.cat.categories)
        typed = dict(self.column.codes).get(typed, typed)
        alike = [label for label in labels if spelling_key(label) == spelling_key(typed)]
        if typed in labels or alike or not self.strict:
            return typed if typed in labels or not alike else alike[0]
        # Refused with the column's values. A first letter would not find it in a new patient.
        meant = find_label(typed, labels, self.column.name)
        raise BccoreError(f"'{self.column.name}' has no value '{typed}'.", f"Write '{meant}'.")


def _number(text: str) -> float:
    try:
        return float({"no": "0", "yes": "1"}.get(text, text))
    except ValueError:
        return np.nan


def _middle(label: str) -> float:
    if not (band := _BAND.fullmatch(label.strip())):
        return np.nan
    bound = float(band[4])
    if band[3]:
        return (_number(band[3]) + bound) / 2
    return bound * (BELOW if band[1] else ABOVE if band[2] else 1)
