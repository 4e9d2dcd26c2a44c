"""Dealing rows into folds, with a patient's rows kept together."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bccore.arrays import Ints
from bccore.data.observed import Observed


@dataclass(frozen=True, eq=False)
class Split:
    """The rows that one fit learns from, and those that it scores."""

    train: Ints
    scored: Ints
    spare: Ints | None = None  # neither learned from nor scored, but there to calibrate on

    @cached_property
    def key(self) -> bytes:
        sets = self.train, self.scored, *(() if self.spare is None else [self.spare])
        return hashlib.sha256(b"|".join(rows.tobytes() for rows in sets)).digest()


def deal(strata: Ints, groups: Ints | None, count: int, seed: int | list[int]) -> Ints:
    """Each row's fold: groups are shuffled, sorted by stratum and dealt out like cards."""
    owner = np.arange(len(strata)) if groups is None else np.unique(groups, return_inverse=True)[1]
    highest = np.zeros(owner.max() + 1, dtype=int)
    np.maximum.at(highest, owner, strata)
    shuffled = np.random.default_rng(seed).permutation(len(highest))
    fold = np.empty(len(highest), dtype=int)
    fold[shuffled[np.argsort(highest[shuffled], kind="stable")]] = np.arange(len(fold)) % count
    return fold[owner]


def plain_splits(observed: Observed, rows: Ints, count: int, seed: int) -> tuple[Split, ...]:
    """Stratified cross-validation within some rows."""
    fold = stratified(observed.take(rows), count, [seed, 0])
    return tuple(Split(rows[fold != index], rows[fold == index]) for index in np.unique(fold))


def stratified(observed: Observed, count: int, seed: list[int]) -> Ints:
    return deal(observed.known.astype(int) + observed.labels, observed.groups, count, seed)
