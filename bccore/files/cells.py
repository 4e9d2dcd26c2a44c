"""A table as its file holds it, before any cell is interpreted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bccore.arrays import Ints
from bccore.errors import Finding
from bccore.files.table import ReadOptions
from bccore.files.words import cell_text, tidy

Row = Sequence[str]
Recognise = Callable[[Row], int]  # how many of the expected column names a row holds

# Why a row is not used. Each completes "left out because".
MISALIGNED = "the row does not have one cell for each column"
MARGIN = "the row is a total, a note or a heading"


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns of text, float64 or timestamps, in which an empty cell is null."""

    header: Row  # as typed: a name may be empty or repeated
    columns: Sequence[pa.ChunkedArray]
    labels: Mapping[int, str] = field(default_factory=dict)  # by position
    levels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)  # code -> category
    ordered: frozenset[int] = frozenset()  # the file says that these levels run from low to high
    refused: Mapping[int, str] = field(default_factory=dict)  # row -> why it is no patient's
    skipped: tuple[str, ...] = ()  # the same, for each row that was taken out of the columns
    annotations: tuple[str, ...] = ()  # see `Table`
    findings: tuple[Finding, ...] = ()
    read_as: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def some_text(self, count: int) -> pa.ChunkedArray:
        """About so many cells, from the top of the columns that hold text."""
        columns = [column for column in self.columns if is_text(column)]
        rows = max(2, count // max(len(columns), 1))
        chunks = [chunk for column in columns for chunk in column.slice(0, rows).chunks]
        return pa.chunked_array([chunk.cast(pa.string()) for chunk in chunks], pa.string())


def unique_names(header: Row) -> list[str]:
    """Tidy names; "column 3" where there is none, and "age (2)" for a second "age"."""
    names = [tidy(name) or f"column {i}" for i, name in enumerate(header, 1)]
    taken = set(names)
    copies: dict[str, int] = {}
    for position, name in enumerate(names):
        if name in copies:
            while names[position] in taken:
                copies[name] += 1
                names[position] = f"{name} ({copies[name]})"
            taken.add(names[position])
        else:
            copies[name] = 1
    return names


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def text_column(values: Iterable[object]) -> pa.ChunkedArray:
    return pa.chunked_array([[cell_text(value) or None for value in values]], pa.string())


def distinct(column: pa.ChunkedArray) -> tuple[list[str], Ints]:
    """A column's distinct texts, and each row's position among them. Empty cells are ""."""
    encoded = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
    values = encoded.dictionary.to_pylist()
    texts = [value or "" for value in values] if is_text(column) else list(map(cell_text, values))
    return texts, np.asarray(encoded.indices)


def rows_matching(columns: Sequence[pa.ChunkedArray], texts: Row) -> Ints:
    """The rows that hold these texts. Most tables are settled by their first column."""
    rows = np.arange(len(columns[0]))
    for column, text in zip(columns, texts, strict=True):
        if not len(rows):
            break
        cells = column if len(rows) == len(column) else column.take(rows)
        if is_text(column):
            same = pc.equal(pc.utf8_trim_whitespace(cells), text.strip()).fill_null(not text)
        else:
            same = pc.and_(cells.is_null(), not text)
        rows = rows[same.to_numpy()]
    return rows
