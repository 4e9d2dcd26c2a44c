"""A file after reading, before anyone has said what to predict."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from bccore.arrays import Bools
from bccore.errors import Finding
from bccore.files.names import squash

Kind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class Join:
    """Columns that came from a second table. It holds no row, and no name of a file or sheet."""

    key: str
    other_key: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class ReadOptions:
    """How a file is read. None means "work it out"."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None  # counted from 1; 0 when the file has no header
    kinds: tuple[tuple[str, Kind], ...] = ()  # columns whose kind the user has set
    joins: tuple[Join, ...] = ()
    as_cohort: bool = False  # the user's own patients are recorded as a known cohort's are


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns (see `Column`) with unique names, under a plain 0..n-1 index."""

    name: str
    frame: pd.DataFrame
    kinds: Mapping[str, Kind]
    source_rows: pd.Index  # each row's label in a frame, or its position among a file's rows
    labels: Mapping[str, str] = field(default_factory=dict)  # SPSS, Stata and SAS variable labels
    findings: tuple[Finding, ...] = ()
    read_as: ReadOptions = ReadOptions()  # what was chosen or worked out
    sheets: tuple[str, ...] = ()
    # Columns that only count the rows, and so are not in the frame, with their first values.
    counters: Mapping[str, float] = field(default_factory=dict)
    # Where a column has any: the rows whose cell was filled in, and is missing in the frame.
    unreadable: Mapping[str, Bools] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)  # where the cells give one, as 80% does
    skipped: tuple[tuple[str, int], ...] = ()  # why rows under the header are not here, how many
    ordered: frozenset[str] = frozenset()  # categories that the file declares to be in order
    annotations: tuple[str, ...] = ()  # in a GEO series matrix, the columns that are no genes

    @cached_property
    def fingerprint(self) -> str:
        """Equal for tables of the same cells, in this process and the next."""
        rows = pd.util.hash_pandas_object(self.frame).to_numpy()
        return hashlib.sha256(repr([*self.kinds]).encode() + rows.tobytes()).hexdigest()

    def including(self, names: Iterable[str | None]) -> "Table":
        """With those of its row counters that the user has named back in the frame."""
        wanted = {squash(name) for name in names if name and name not in self.kinds}
        back = {
            name: first + np.arange(len(self.frame))
            for name, first in self.counters.items()
            if squash(name) in wanted
        }
        if not back:
            return self
        return replace(
            self,
            frame=pd.concat([pd.DataFrame(back), self.frame], axis=1),
            kinds={**dict.fromkeys(back, "number"), **self.kinds},
            findings=tuple(each for each in self.findings if each.column not in back),
            counters={name: first for name, first in self.counters.items() if name not in back},
        )
