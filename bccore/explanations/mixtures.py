"""The risks of rows that take some columns from a patient and the rest from someone else.

They are what `Pipeline.risk_of_prepared` gives those rows, by a shorter way where there is one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bccore.arrays import Bools, Floats, Ints, in_blocks
from bccore.models.hazards import Hazards
from bccore.models.learners.base import Scorer, Screened
from bccore.models.learners.linear import Linear
from bccore.models.pipeline import Pipeline
from bccore.models.terms import effects_by_column


@dataclass(frozen=True)
class Numbering:
    """Which players are in the coalition of each number. A player is known by its place."""

    has: Callable[[np.ndarray, np.ndarray], Bools]  # (places, numbers)
    totals: Callable[[Floats], Floats]  # from a value for each place, the sum in each coalition


def _subset_totals(values: Floats) -> Floats:
    totals = np.zeros_like(values[:, :1])
    for place in range(values.shape[1]):
        totals = np.hstack([totals, totals + values[:, place, None]])
    return totals


FIRST_FEW = Numbering(np.less, lambda values: np.hstack([0 * values[:, :1], values.cumsum(axis=1)]))
BY_BITS = Numbering(lambda place, number: (number >> place) & 1 > 0, _subset_totals)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Each gives two rows: one with the coalition's columns from the patient, one with the rest."""

    sides: Floats  # (2, games, prepared columns): the other person, and the patient
    places: Ints  # (games, prepared columns)
    numbering: Numbering
    game: Ints  # of each mixture
    number: Ints

    def risks(self, pipeline: Pipeline) -> Floats:
        """(2, mixtures)"""
        scores: dict[Scorer, Floats] = {
            each: self._from_sums(each)
            for each in pipeline.scorers
            if isinstance(each, Linear | Hazards)
        }
        if others := [each for each in pipeline.scorers if each not in scores]:
            scores |= zip(others, self._from_rows(others), strict=True)
        members = np.column_stack([scores[each].ravel() for each in pipeline.scorers])
        return pipeline.calibration.risk(members).reshape(2, -1)

    def _from_sums(self, scorer: Linear | Hazards) -> Floats:
        """A regression adds up its columns' effects, so no row need be made."""
        games, width = self.places.shape
        effects = effects_by_column(self.sides.reshape(-1, width), scorer.splines, scorer.weights)
        other, patient = effects.reshape(2, games, *effects.shape[1:])
        by_place = np.zeros((games, self.places.max() + 1, effects.shape[2]))
        np.add.at(by_place, (np.arange(games)[:, None], self.places), patient - other)
        moved = self.numbering.totals(by_place[:, :-1])[self.game, self.number]
        sums = [other.sum(axis=1)[self.game] + moved, patient.sum(axis=1)[self.game] - moved]
        return scorer.score_sums(np.vstack(sums))

    def _from_rows(self, scorers: list[Scorer]) -> Floats:
        """(scorers, 2, mixtures). Mixtures that agree in all that these read are scored once."""
        read = np.arange(self.places.shape[1])
        screened = [each for each in scorers if isinstance(each, Screened)]
        if len(screened) == len(scorers):
            read = np.unique(np.concatenate([each.columns for each in screened]))
            scorers = [Screened(read.searchsorted(each.columns), each.scorer) for each in screened]
        sides, places = self.sides[:, :, read], self.places[:, read].astype(np.int16)

        def scores(some: Ints) -> Floats:
            game, number = self.game[some], self.number[some].astype(np.int16)
            members = self.numbering.has(places.take(game, axis=0), number[:, None])
            new = np.append(True, (members[1:] != members[:-1]).any(axis=1) | (np.diff(game) > 0))
            z = sides.take(game[new], axis=1)
            # Swapping the members' bits is exact, and faster than the branches of np.where.
            bits = z.view(np.int64)
            bits ^= (bits[0] ^ bits[1]) * members[new]
            found = [each.score(z.reshape(-1, len(read))).reshape(2, -1) for each in scorers]
            return np.array(found).T[new.cumsum() - 1]

        return in_blocks(scores, np.arange(len(self.game)), max(len(read), 10)).T
