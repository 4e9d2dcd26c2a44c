"""The folds of each design of validation."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Ints, sample_rows
from bccore.data.observed import Observed
from bccore.data.splits import Split, plain_splits, stratified
from bccore.errors import BccoreError

SHARED_FOLDS = range(4, 11)  # with fewer, inner fits would be too small; with more, too many
INNER_FOLDS = 4
MOST_SPLIT_VALUES = 100
LEAST_ROWS_OF_A_CLASS = 2
# From this many patients, with this many of the rarer outcome, half of them can calibrate.
AMPLE_ROWS, AMPLE_EVENTS = 2_500, 250
# A table is long from this many rows, with this many of the rarer outcome.
LONG_ROWS, LONG_EVENTS = 20_000, 1_000
# No fit takes more rows than it needs to have both of these.
ENOUGH_ROWS, ENOUGH_EVENTS = 100_000, 10_000


@dataclass(frozen=True, eq=False)
class Fold:
    """The inner splits score training rows, and learn from no held-out one."""

    repeat: int
    name: str
    outer: Split
    inner: tuple[Split, ...]  # none where the outer split has spare rows

    @cached_property
    def calibrating(self) -> Ints:
        """The rows whose held-out scores give this fold's calibration and threshold."""
        if self.outer.spare is not None:
            return self.outer.spare
        train, scored = self.outer.train, np.concatenate([split.scored for split in self.inner])
        return train[np.isin(train, scored, kind="table")]


def cross_validation(observed: Observed, count: int, repeats: int, seed: int) -> tuple[Fold, ...]:
    folds: list[Fold] = []
    for repeat in range(repeats):
        fold = stratified(observed, count, [seed, repeat])
        names = [str(index + 1) for index in range(fold.max() + 1)]
        if is_long(observed) and count in SHARED_FOLDS:
            folds += _ring(observed, fold, names, repeat, seed)
        else:
            folds += _folds(observed, fold, names, repeat, seed, _is_ample(observed))
    return tuple(folds)


def is_long(observed: Observed) -> bool:
    return len(observed) > LONG_ROWS and observed.smaller_class >= LONG_EVENTS


def _is_ample(observed: Observed) -> bool:
    if observed.groups is not None:
        observed = observed.take(np.unique(observed.groups, return_index=True)[1])
    return len(observed) >= AMPLE_ROWS and observed.smaller_class >= AMPLE_EVENTS


def enough_of(observed: Observed, rows: Ints, seed: int) -> Ints:
    """All of these rows, or a random sample where a fit would gain nothing from more."""
    wanted = ENOUGH_EVENTS * len(rows) / max(observed.take(rows).smaller_class, 1)
    return rows[sample_rows(len(rows), round(max(ENOUGH_ROWS, wanted)), seed)]


def hold_out(observed: Observed, share: float, seed: int) -> tuple[Fold, ...]:
    # Dealing into one pile for each row ranks them; every 1/share-th is held out.
    rank = stratified(observed, len(observed), [seed, 0])
    held = np.floor((rank + 1) * share) > np.floor(rank * share)
    if len(np.unique(observed.labels[held & observed.known])) < 2:
        raise BccoreError("The held-out rows would not have both outcomes.", "Hold out more rows.")
    return _folds(observed, np.where(held, 0, -1), ["test"], 0, seed)


def leave_one_out(observed: Observed, values: pd.Series, seed: int) -> tuple[Fold, ...]:
    """One fold for each value of a column, such as the hospital."""
    fold, names = pd.factorize(values, sort=True)
    if (fold < 0).any():
        raise BccoreError(
            f"{values.name} is missing in {(fold < 0).sum():,} rows, so it cannot set the folds.",
            "Fill those in, or split by another column.",
        )
    if not 2 <= len(names) <= MOST_SPLIT_VALUES:
        raise BccoreError(
            f"{values.name} has {len(names):,} different values.",
            f"A column to split by needs between 2 and {MOST_SPLIT_VALUES}.",
        )
    return _folds(observed, fold, [str(name).removesuffix(".0") for name in names], 0, seed)


def _folds(
    observed: Observed, fold: Ints, names: list[str], repeat: int, seed: int, ample: bool = False
) -> tuple[Fold, ...]:
    """The fit that leaves out folds i and j is an inner fit of both, which halves the work.

    With `ample` rows, a fold is paired only with the nearer half of the others, round a circle.
    """
    indices = range(len(names))
    pairs = list(combinations(indices, 2)) if len(names) in SHARED_FOLDS else []
    if ample:
        reach = math.ceil((len(names) - 1) / 4)
        pairs = [(i, j) for i, j in pairs if min(j - i, len(names) - (j - i)) <= reach]
    shared = {pair: _without(observed, np.isin(fold, pair)) for pair in pairs}
    folds = []
    for index, name in enumerate(names):
        outer = _without(observed, fold == index)
        inner = tuple(split for pair, split in shared.items() if index in pair)
        if _has_both_classes(observed, outer) and not (
            inner and all(_has_both_classes(observed, split) for split in inner)
        ):
            inner = plain_splits(observed, outer.train, INNER_FOLDS, seed)
        if not all(_has_both_classes(observed, split) for split in (outer, *inner)):
            raise BccoreError(
                f"With fold {name} held out, too few patients of one outcome are left to train on.",
                "Use ordinary cross-validation, an earlier horizon, or a table with more events.",
            )
        folds.append(Fold(repeat, name, outer, inner))
    return tuple(folds)


def _ring(
    observed: Observed, fold: Ints, names: list[str], repeat: int, seed: int
) -> tuple[Fold, ...]:
    """For a long table, one fit a fold. It leaves out the next fold too, to be calibrated on."""
    folds = []
    for index, name in enumerate(names):
        own, following = fold == index, fold == (index + 1) % len(names)
        train, spare = (
            enough_of(observed, np.flatnonzero(rows), seed)
            for rows in (~(own | following), following)
        )
        folds.append(Fold(repeat, name, Split(train, np.flatnonzero(own), spare), ()))
    return tuple(folds)


def _without(observed: Observed, held: Bools) -> Split:
    """A patient with a row among those held out has none among the training rows."""
    barred = held if observed.groups is None else np.isin(observed.groups, observed.groups[held])
    return Split(np.flatnonzero(~barred), np.flatnonzero(held))


def _has_both_classes(observed: Observed, split: Split) -> bool:
    training = observed.take(split.train)
    events = int(training.labels.sum())
    return min(events, int(training.known.sum()) - events) >= LEAST_ROWS_OF_A_CLASS
