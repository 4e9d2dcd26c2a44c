"""What every base model is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.data.observed import Observed


class Scorer(Protocol):
    """A fitted model, as plain numbers or a booster. Higher scores mean higher risk.

    Scores are roughly linear in the log-odds, and a row's score depends on no other row.
    """

    def score(self, z: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Training:
    """Prepared rows whose label is known, followed by any synthetic ones."""

    z: Floats
    labels: Bools
    weights: Floats
    groups: Ints  # a synthetic row shares the group of the row that it was made from
    continuous: Bools
    real_z: Floats  # every real row, censored ones too
    observed: Observed  # of `real_z`
    cohort_rows: int  # of the whole table, so that all folds choose the same approximation
    seed: int

    @property
    def event_rate(self) -> float:
        return float(np.average(self.labels, weights=self.weights))


def in_blocks(score: Callable[[Floats], Floats], z: Floats, width: int) -> Floats:
    """Score a few rows at a time, where each needs `width` numbers of working memory."""
    step = max(16, 2**17 // max(width, 1))
    return np.concatenate([score(z[at : at + step]) for at in range(0, max(len(z), 1), step)])


def soft_logit(share: Floats, margin: float = 0.01) -> Floats:
    """The log-odds of a share of votes, which may be exactly 0 or 1."""
    return np.log((share + margin) / (1 - share + margin))
