"""One pass over the columns, whose summaries spare the checks from reading them again."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, Ints
from bccore.data.columns import Column
from bccore.files import names

FEW_VALUES = 20  # a number with no more values than this may be a code
_CELLS_AT_ONCE = 4_000_000


@dataclass(slots=True)
class Profile:
    column: Column
    filled: int
    distinct: int
    # Numbers only.
    whole: bool = False
    low: float = math.nan
    p5: float = math.nan
    median: float = math.nan
    p95: float = math.nan
    high: float = math.nan
    # Against the outcome, among the filled rows.
    filled_events: int = 0
    auc: float = 0.5  # below 0.5 where events have the lower values
    auc_of_levels: float = 0.5  # with each value ranked by its event rate; few values only
    only_events: int = 0  # rows in the largest level that holds nothing but events
    only_others: int = 0  # and in the largest that holds no event
    text: str = field(init=False)  # the name as words

    def __post_init__(self) -> None:
        self.text = names.words(self.column.name)

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_measurement(self) -> bool:
        return self.column.kind == "number" and self.distinct > FEW_VALUES

    @property
    def strength(self) -> float:
        """How well the column alone tells events from other rows, from 0.5 to 1."""
        return max(self.auc, 1 - self.auc, self.auc_of_levels)


def profile_columns(
    frame: pd.DataFrame, columns: Sequence[Column], event: Bools | None
) -> list[Profile]:
    found: dict[str, Profile] = {}
    numbers = [column for column in columns if column.kind == "number"]
    for block, values in number_blocks(frame, numbers):
        found |= {profile.name: profile for profile in _numbers(block, values, event)}
    for column in columns:
        if column.kind != "number":
            codes, labels = pd.factorize(frame[column.name])
            filled = codes >= 0
            found[column.name] = profile = Profile(column, int(filled.sum()), len(labels))
            if event is not None:
                profile.filled_events = int(np.count_nonzero(event & filled))
                if column.kind == "category":
                    _compare_levels(profile, codes[filled], event[filled])
    return [found[column.name] for column in columns]


def number_blocks(
    frame: pd.DataFrame, columns: Sequence[Column]
) -> Iterator[tuple[Sequence[Column], Floats]]:
    """The columns a few at a time, with their values as one row of an array for each."""
    step = max(1, _CELLS_AT_ONCE // max(len(frame), 1))
    for start in range(0, len(columns), step):
        block = columns[start : start + step]
        values = frame[[column.name for column in block]].to_numpy(dtype=float)
        yield block, np.ascontiguousarray(values.T)


def _numbers(columns: Sequence[Column], values: Floats, event: Bools | None) -> Iterator[Profile]:
    ordered = np.sort(values, axis=1)  # blanks go last
    filled = np.count_nonzero(~np.isnan(ordered), axis=1)
    distinct = np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) + (filled > 0)
    whole = np.count_nonzero(ordered == np.rint(ordered), axis=1) == filled
    positions = np.rint(np.outer(np.maximum(filled - 1, 0), [0, 0.05, 0.5, 0.95, 1]))
    quantiles = np.take_along_axis(ordered, positions.astype(int), axis=1).tolist()
    of_events = None if event is None else np.sort(values[:, event], axis=1)
    for row, column in enumerate(columns):
        profile = Profile(
            column, int(filled[row]), int(distinct[row]), bool(whole[row]), *quantiles[row]
        )
        if event is not None and of_events is not None:
            profile.filled_events = int(of_events[row].searchsorted(np.nan))
            profile.auc = _auc(ordered[row, : filled[row]], of_events[row, : profile.filled_events])
            if profile.distinct <= FEW_VALUES:
                codes = pd.factorize(values[row])[0]
                _compare_levels(profile, codes[codes >= 0], event[codes >= 0])
        yield profile


def _auc(everyone: Floats, events: Floats) -> float:
    """The Mann-Whitney statistic from two sorted arrays, of which the first holds the second."""
    pairs = len(events) * (len(everyone) - len(events))
    if not pairs:
        return 0.5
    below = (
        everyone.searchsorted(events, "left").sum() + everyone.searchsorted(events, "right").sum()
    )
    return float((below - len(events) ** 2) / 2 / pairs)


def _compare_levels(profile: Profile, codes: Ints, event: Bools) -> None:
    rows, events = np.bincount(codes), np.bincount(codes, event)
    if not 0 < profile.filled_events < profile.filled:
        return
    profile.only_events = int(rows[events == rows].max(initial=0))
    profile.only_others = int(rows[events == 0].max(initial=0))
    order = np.argsort(events / rows)
    events, others = events[order], (rows - events)[order]
    profile.auc_of_levels = float(
        events @ (others.cumsum() - others / 2) / events.sum() / others.sum()
    )
