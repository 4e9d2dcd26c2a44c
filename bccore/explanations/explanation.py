"""Risks, split among the columns that they were computed from."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.preparation.schema import Schema


@dataclass(frozen=True, eq=False)
class Explanation:
    """For each row, `base` plus its contributions is its risk. All are on the 0 to 1 scale."""

    schema: Schema
    x: Floats  # the rows, encoded by the schema
    base: float  # the background patients' average risk
    risks: Floats
    contributions: Floats  # rows x columns
    errors: Floats  # each contribution's standard error, on the cautious side; 0 if it is exact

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


def strongest_first(effects: Floats) -> Ints:
    """The positions of the effects that are not zero."""
    return np.argsort(-np.abs(effects), kind="stable")[: np.count_nonzero(effects)]
