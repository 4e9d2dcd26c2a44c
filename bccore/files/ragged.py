"""Rows with too many or too few cells, whose values may be under the wrong names."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bccore.arrays import Ints
from bccore.errors import BccoreError
from bccore.files.cells import Row
from bccore.files.layout import is_value
from bccore.files.words import counted, folded, is_missing, tidy

_LAST_COLUMNS = 60
_WHOLE_ROWS = 1000


def misaligned(columns: Sequence[pa.ChunkedArray], lengths: np.ndarray, header: Row) -> list[int]:
    """In a file of patients, each row of another length than the header's, but for padding."""
    named = max((i for i, name in enumerate(header, 1) if name.strip()), default=len(header))
    wrong = (lengths < named) | (lengths > len(header))
    if wrong.all() and len(set(lengths)) == 1 and lengths[0] > len(header):
        wrong = pc.coalesce(*columns[len(header) :]).is_valid().to_numpy()
    return list(map(int, np.flatnonzero(wrong)))


def slid_right(columns: Sequence[pa.ChunkedArray], width: int) -> list[int]:
    """Long rows that end with a value of the last column, not with a note in the margin."""
    if len(columns) <= width:
        return []
    ends = pc.utf8_trim_whitespace(pc.coalesce(*columns[: width - 1 : -1])).fill_null("")
    long = pc.not_equal(ends, "")
    rows = np.flatnonzero(long)
    if len(rows) > max(1, len(ends) / 4):
        raise BccoreError(
            f"The header names {counted(width, 'column')}, but {len(rows):,} rows have "
            f"more cells, starting at data row {rows[0] + 1:,}.",
            "Name every column, and put quotes around any cell that holds the separator.",
        )
    last = columns[width - 1].filter(pc.invert(long)).drop_null()
    usual = {tidy(text) for text in last.unique()[:1000].to_pylist()}
    numeric = sum(map(is_value, usual)) > len(usual) / 2
    # Beside free text or an empty column, a note cannot be told from a value.
    unknowable = not numeric and not 0 < len(usual) <= len(last) / 2
    return [
        row
        for row, end in zip(rows.tolist(), ends.filter(long).to_pylist(), strict=True)
        if unknowable or end in usual or (numeric and is_value(end))
    ]


def slid_left(columns: Sequence[pa.ChunkedArray], lengths: Ints, short: Ints) -> list[int]:
    """Short rows whose last cells belong further right, unlike those that end with blanks."""
    whole = np.flatnonzero(lengths >= len(columns))[:_WHOLE_ROWS]
    first = max(len(columns) - _LAST_COLUMNS, 0)
    suits = cache(lambda at: _suits(columns[at].take(whole)))
    rows = zip(*(column.take(short).to_pylist() for column in columns[first:]), strict=True)
    found = []
    for row, texts in zip(short.tolist(), rows, strict=True):
        gap = len(columns) - int(lengths[row])
        cells = [(at, text) for at, text in enumerate(texts, first) if text]
        odd = next((i for i, (at, text) in enumerate(cells) if not suits(at)(text)), None)
        if odd is not None and all(suits(at + gap)(text) for at, text in cells[odd:]):
            found.append(row)
    return found


def _suits(column: pa.ChunkedArray) -> Callable[[str], bool]:
    """Whether a cell is like a column's own: in its range, one of its categories, or any text."""
    texts = [text for text in map(tidy, column.drop_null().to_pylist()) if not is_missing(text)]
    seen = set(map(folded, texts))
    valued = sum(map(is_value, seen)) > len(seen) / 2
    numbers = pd.Series([_number(text) for text in seen], dtype=float)
    low, high = numbers.min(), numbers.max()
    slack = (high - low) / 4

    @cache
    def suits(text: str) -> bool:
        text = tidy(text)
        if not seen or is_missing(text) or folded(text) in seen:
            return True
        if valued:
            return is_value(text) and not (
                _number(text) < low - slack or _number(text) > high + slack
            )
        return len(seen) > len(texts) / 2 and not is_value(text)

    return suits


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
