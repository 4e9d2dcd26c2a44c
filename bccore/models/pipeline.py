"""From a patient's values to her risk."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, Ints, in_blocks
from bccore.models.calibration import Calibration
from bccore.models.learners.base import Scorer
from bccore.preparation.columns import Preparation


@dataclass(frozen=True, eq=False)
class Pipeline:
    preparation: Preparation
    scorers: tuple[Scorer, ...]  # one, or an ensemble's members
    calibration: Calibration

    def risk(self, x: Floats) -> Floats:
        """For rows encoded by the schema. With unknowns, the mean over their likely values."""
        risk = self._risk_as_given(x)
        for rows, risks in self.drawn_risks(x):
            risk[rows] = risks.mean(axis=0)
        return risk

    def drawn_risks(self, x: Floats) -> Iterator[tuple[Ints, Floats]]:
        """A few incomplete rows at a time, with their risks under each draw: (draws, rows)."""
        for rows, drawn in self.preparation.draws(x):
            yield rows, self._risk_as_given(drawn.reshape(-1, x.shape[1])).reshape(-1, len(rows))

    def risk_of_prepared(self, z: Floats) -> Floats:
        return self.calibration.risk(np.column_stack([each.score(z) for each in self.scorers]))

    def _risk_as_given(self, x: Floats) -> Floats:
        prepare = self.preparation.apply_by_column
        return in_blocks(lambda rows: self.risk_of_prepared(prepare(rows)), x, x.shape[1])
