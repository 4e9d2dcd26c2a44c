"""A second table's columns beside the first's, row by row on an identifier."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Ints
from bccore.data.audit.verdict import Handled
from bccore.data.columns import as_category
from bccore.data.roles import find_column
from bccore.errors import BccoreError, Use
from bccore.files.limits import check_shape
from bccore.files.names import squash
from bccore.files.table import Join, Table
from bccore.files.words import counted
from bccore.phrases import listing

_MOST_TRIED = 12  # of each table's first columns, for a key under two names
_LEAST_SHARED = 0.5
_SECOND = " (joined)"


def take_rows(table: Table, rows: Ints, skipped: Iterable[tuple[str, int]] = ()) -> Table:
    return replace(
        table,
        frame=rows_of(table.frame, rows),
        source_rows=table.source_rows[rows],
        counters={},
        unreadable={name: lost[rows] for name, lost in table.unreadable.items()},
        skipped=(*table.skipped, *((why, count) for why, count in skipped if count)),
    )


def rows_of(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Without the categories that only other rows had."""
    taken = frame.iloc[rows].reset_index(drop=True)
    for name in taken.select_dtypes("category"):
        taken[name] = taken[name].cat.remove_unused_categories()
    return taken


def has_columns(table: Table, names: Iterable[str]) -> bool:
    there = set(map(squash, [*table.kinds, *table.counters]))
    return all({squash(name), squash(name.removesuffix(_SECOND))} & there for name in names)


def likely_keys(table: Table, other: Table) -> list[tuple[str, str]]:
    """Pairs of columns that could be the identifier: of one name, or else with the same codes."""
    table, other = table.including(table.counters), other.including(other.counters)
    by_name = {squash(name): name for name in other.kinds}
    alike = [(name, by_name[squash(name)]) for name in table.kinds if squash(name) in by_name]
    # Numbers under two names may agree by chance, and GSM123 does not.
    ours, theirs = (
        [name for name, kind in each.kinds.items() if kind in ("text", "category")][:_MOST_TRIED]
        for each in (table, other)
    )

    def fits(key: str, other_key: str, least: float) -> bool:
        first, second = _keys(table.frame[key]).dropna(), _keys(other.frame[other_key]).dropna()
        shared = second.drop_duplicates().isin(first).sum()
        varied = second.nunique() > len(other.frame) / 2
        return varied and shared > least * min(first.nunique(), len(second))

    return [pair for pair in alike[:_MOST_TRIED] if fits(*pair, 0)] or [
        (key, name) for key in ours for name in theirs if fits(key, name, _LEAST_SHARED)
    ]


def join(table: Table, other: Table, on: tuple[str, str] | None = None) -> Table:
    """The rows that both have. Several rows of the first table may share one of the second."""
    if on is None:
        if len(keys := likely_keys(table, other)) != 1:
            guess = f" It could be {listing([key for key, _ in keys], 'or')}." if keys else ""
            raise BccoreError(
                f"It is not clear which column identifies a patient in both tables.{guess}",
                "Say which.",
                Use("join_on"),
            )
        on = keys[0]
    table, other = table.including([on[0]]), other.including([on[1]])
    key = find_column(on[0], list(table.kinds), "first table")
    other_key = find_column(on[1], list(other.kinds), "second table")
    ours, theirs = _keys(table.frame[key]), _keys(other.frame[other_key]).dropna()
    if repeats := int(theirs.duplicated().sum()):
        raise BccoreError(
            f"In the second table, '{other_key}' repeats in {counted(repeats, 'row')}, so it is "
            "not clear which row belongs to a patient.",
            "Keep one row for each patient there, or open that table first and join this one.",
        )
    partner = np.append(theirs.index, -1)[pd.Index(theirs).get_indexer(ours)]
    matched: Bools = partner >= 0
    if not matched.any():
        raise BccoreError(
            f"No value of '{key}' is in the second table's '{other_key}'.", "", Use("join_on")
        )
    why = f"their '{key}' is not in the joined table"
    unused = len(other.frame) - len(np.unique(partner[matched]))
    first = take_rows(table, np.flatnonzero(matched), [(why, int((~matched).sum()))])
    second = take_rows(other, partner[matched])
    names = _new_names(first, second, other_key)
    check_shape(len(first.frame), len(first.kinds) + len(names))
    message = (
        f"Joined {counted(len(names), 'column')} on '{key}': {counted(len(first.frame), 'row')} "
        f"matched. Left out without a match: {(~matched).sum():,} of the first table and "
        f"{unused:,} of the second."
    )
    said = Handled("join", "warning" if unused or not matched.all() else "note", None, message)
    merged: dict[str, Any] = {
        part: {
            **getattr(first, part),
            **{names[name]: each for name, each in getattr(second, part).items() if name in names},
        }
        for part in ("kinds", "labels", "unreadable", "units")
    }
    added = second.frame[list(names)].set_axis(list(names.values()), axis=1)
    step = Join(key, other_key, tuple(names.values()))
    annotations: tuple[str, ...] = ()
    if first.annotations or second.annotations:  # one is a series matrix, and the other clinical
        annotations = (*(first.annotations or first.kinds), *(second.annotations or step.columns))
    return replace(
        first,
        frame=pd.concat([first.frame, added], axis=1),
        findings=(*first.findings, *second.findings, said),
        read_as=replace(first.read_as, joins=(*first.read_as.joins, step)),
        annotations=tuple(name for name in dict.fromkeys(annotations) if name in merged["kinds"]),
        **merged,
    )


def _keys(values: pd.Series) -> pd.Series:
    """Equal for 7, 7.0 and 007, and whatever the letter case."""
    keys = as_category(values).astype("str").str.strip().str.casefold()
    return keys.str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _new_names(first: Table, second: Table, key: str) -> dict[str, str]:
    """A column that both tables have comes once if they agree, and else under a second name."""
    names = {}
    for name in second.kinds:
        if name == key or (
            name in first.kinds and _keys(first.frame[name]).equals(_keys(second.frame[name]))
        ):
            continue
        names[name] = name
        while names[name] in first.kinds or (names[name] != name and names[name] in second.kinds):
            names[name] += _SECOND
    return names
