"""The folds of one run, and the rows and outcomes against which its models are judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.data.inspection import FEWEST_IN_A_CLASS
from bccore.data.observed import Observed
from bccore.errors import BccoreError, Use
from bccore.evaluation.censoring import LEAST_CHANCE, Judged, judged
from bccore.evaluation.metrics import Refitted
from bccore.models.training import EncodedData
from bccore.validation.folds import Fold


@dataclass(frozen=True, eq=False)
class FoldPlan:
    folds: tuple[Fold, ...]
    all_observed: Observed
    judged: Judged  # of all rows
    training: tuple[Judged, ...]  # of each fold's calibrating rows, from those rows alone
    pooled: bool = False  # patients are ranked across folds, as when each is a hospital

    @classmethod
    def of(cls, folds: tuple[Fold, ...], encoded: EncodedData, pooled: bool = False) -> "FoldPlan":
        x, categorical, observed = encoded.x, encoded.schema.categorical, encoded.observed
        some = judged(x, categorical, observed, FEWEST_IN_A_CLASS)
        if not some.well_followed:
            raise BccoreError(
                f"Too few patients had even a {LEAST_CHANCE:.0%} chance of being followed to the "
                "horizon, so no risk by then can be tested.",
                "Choose an earlier horizon.",
                Use("horizon"),
            )
        training = (
            judged(
                x[rows] if observed.time is not None else x[:0], categorical, observed.take(rows)
            )
            for rows in (fold.calibrating for fold in folds)
        )
        return cls(folds, observed, some, tuple(training), pooled)

    @cached_property
    def scored(self) -> Ints:
        """The rows that get a held-out risk: all of them, except with a single split."""
        return np.sort(np.concatenate([f.outer.scored for f in self.folds if f.repeat == 0]))

    @cached_property
    def rows(self) -> Ints:
        """Those of them on which the risks are judged."""
        return self.scored[np.isin(self.scored, self.judged.rows, kind="table")]

    @property
    def extrapolated(self) -> int:
        """The patients like whom too few were followed to the horizon for a risk to be tested."""
        return len(self.all_observed) - len(self.judged.rows)

    @cached_property
    def observed(self) -> Observed:
        return self.judged.observed.take(np.searchsorted(self.judged.rows, self.rows))

    @cached_property
    def fold_of(self) -> Ints | None:
        """(repeats, rows): which of its repeat's fits scored each judged row."""
        if self.pooled or len(self.folds) == 1:
            return None
        numbers = self.gather(range(len(self.folds))).astype(np.intp)
        return numbers - numbers.min(axis=1, keepdims=True)

    def gather(self, by_fold: Sequence[Floats | float], rows: Ints | None = None) -> Floats:
        """Values for each fold's held-out rows, as (repeats, rows). By default, the judged rows."""
        values = np.empty((self.folds[-1].repeat + 1, len(self.all_observed)))
        for fold, value in zip(self.folds, by_fold, strict=True):
            values[fold.repeat, fold.outer.scored] = value
        return values[:, self.rows if rows is None else rows]

    def refitted(self, first: Floats, inner_risks: Sequence[Floats]) -> Refitted | None:
        """Each row's risk from an inner fit of the next fold, where there is such a fit."""
        folds = [fold for fold in self.folds if fold.repeat == 0]
        if len(folds) == 1 or not folds[0].inner:
            return None
        again = first.copy()
        for before, fold, inner in zip([folds[-1], *folds], folds, inner_risks, strict=False):
            wanted = np.isin(fold.calibrating, before.outer.scored, kind="table")
            again[fold.calibrating[wanted]] = inner[wanted]
        parts = len(folds[0].inner) * len(folds[0].outer.train) / len(folds[0].calibrating)
        return Refitted(again[self.rows], round(parts))
