"""Risks, split among the columns that they were computed from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.compute.libraries import library
from bccore.preparation.schema import Schema

if TYPE_CHECKING:
    import shap


@dataclass(frozen=True)
class Scale:
    """What contributions add up to, and how they are shown."""

    total: str
    unit: str
    short_unit: str
    factor: int  # from a stored value to a shown one
    decimals: int

    @property
    def least(self) -> float:
        """Less than this is shown as zero."""
        return 0.5 / 10**self.decimals / self.factor

    def signed(self, value: float) -> str:
        if abs(value) < self.least:
            return f"{0:.{self.decimals}f}"
        return f"{self.factor * value:+.{self.decimals}f}".replace("-", "−")

    def size(self, value: float) -> str:
        digits = np.format_float_positional(self.factor * value, 2, unique=False, fractional=False)
        return f"{digits.rstrip('.')} {self.unit}"


RISK = Scale("the risk", "percentage points", "points", factor=100, decimals=1)
TREES_SHARE = Scale("the trees' share", "percentage points", "points", factor=100, decimals=1)
LOG_ODDS = Scale("the trees' output", "log-odds", "log-odds", factor=1, decimals=2)


@dataclass(frozen=True, eq=False)
class Explanation:
    """For each row, `base` plus its contributions is its risk: 0 to 1, or as `scale` says."""

    schema: Schema
    x: Floats  # the rows, encoded by the schema
    base: float  # the background patients' average risk
    risks: Floats
    contributions: Floats  # rows x columns
    errors: Floats  # each contribution's standard error, on the cautious side; 0 if it is exact
    scale: Scale = RISK

    def __repr__(self) -> str:
        rows, columns = self.x.shape
        return f"<Explanation of {self.scale.total}: {rows:,} patients x {columns:,} columns>"

    def __len__(self) -> int:
        return len(self.x)

    @property
    def importance(self) -> Floats:
        """Each column's mean absolute contribution (Lundberg et al. 2020)."""
        return np.abs(self.contributions).mean(axis=0)

    @property
    def ranking(self) -> Ints:
        """The columns that move anyone's risk, the most important first."""
        return strongest_first(self.importance)

    @property
    def relative_error(self) -> float:
        """The expected sum of absolute sampling errors, as a share of that of the contributions."""
        size = np.abs(self.contributions).sum()
        return float(np.sqrt(2 / np.pi) * self.errors.sum() / size) if size else 0.0

    def reasons(self, row: int) -> Ints:
        """The columns that move one row's risk, the strongest first."""
        return strongest_first(self.contributions[row])

    def to_shap(self) -> "shap.Explanation":
        """The same figures for `shap.plots`, with the columns' titles and the values as entered."""
        texts = [[value_text(self.schema, *cell) for cell in enumerate(row)] for row in self.x]
        return library("shap").Explanation(
            values=self.contributions.copy(),
            base_values=np.full(len(self), self.base),
            data=self.x.copy(),
            display_data=np.array(texts, dtype=object).reshape(self.x.shape),
            feature_names=[column.title for column in self.schema.columns],
        )


def value_text(schema: Schema, column: int, value: float) -> str:
    """An encoded value as it was entered, with its unit."""
    if np.isnan(value):
        return "unknown"
    if levels := schema.levels[column]:
        return levels[int(value)]
    number = f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{number} {schema.columns[column].unit}".rstrip()


def strongest_first(effects: Floats) -> Ints:
    """The positions of the effects that are not zero."""
    return np.argsort(-np.abs(effects), kind="stable")[: np.count_nonzero(effects)]
