"""What every base model is given, and what it returns."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.data.observed import Observed
from bccore.models.hazards import Hazards


class Scorer(Protocol):
    """A fitted model, as plain numbers or a booster. Higher scores mean higher risk.

    Scores are roughly linear in the log-odds, and a row's score depends on no other row.
    """

    def score(self, z: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Screened:
    """A model of some of a wide table's columns."""

    columns: Ints
    scorer: Scorer

    def score(self, z: Floats) -> Floats:
        return self.scorer.score(z[:, self.columns])


@dataclass(frozen=True, eq=False)
class Training:
    """Prepared rows, followed by any synthetic ones."""

    z: Floats
    labels: Floats  # 0 or 1; for a censored row, her chance of the event by the horizon
    groups: Ints  # a synthetic row shares the group of the real row behind it
    continuous: Bools
    real_z: Floats  # the real rows, whatever was resampled
    observed: Observed  # of `real_z`
    hazards: Hazards | None  # which completed the labels, where there is follow-up
    cohort_rows: int  # of the whole table, so that all folds choose the same approximation
    seed: int

    @property
    def event_rate(self) -> float:
        return float(self.labels.mean())


def soft_logit(share: Floats, margin: float = 0.01) -> Floats:
    """The log-odds of a share of votes, which may be exactly 0 or 1."""
    return np.log((share + margin) / (1 - share + margin))
