"""A table with what is known of its columns, as a cohort's preset or the file itself gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bccore.data.columns import TREATMENT, Column
from bccore.errors import Finding
from bccore.files.names import squash

KNOWN_LATER = "It is only known after the day of a prediction."
NEEDS_GENE_TEST = "It comes from a gene test, and the default predictors are the clinical record."


@dataclass(frozen=True)
class Endpoint:
    """An outcome that a cohort offers. With a time, it is predicted at 5 years."""

    column: str
    event: tuple[str, ...]  # the ways in which files spell the event
    label: str
    time: str | None = None
    competing: tuple[
        str, ...
    ] = ()  # the column's values that are neither the event nor its absence
    case_control: bool = False


@dataclass(frozen=True, eq=False)
class Described:
    """A table with what is known of its columns before the outcome is chosen."""

    frame: pd.DataFrame
    columns: Mapping[str, Column]
    endpoints: tuple[Endpoint, ...] = ()  # in the table's own names and spelling
    population: str = ""
    findings: tuple[Finding, ...] = ()
    recognised: frozenset[str] = frozenset()  # the columns that are a known cohort's own

    def with_treatments(self, marked: Sequence[str], unmarked: Sequence[str]) -> "Described":
        if not (marked or unmarked):
            return self

        def among(name: str, names: Sequence[str]) -> bool:
            return name in names or (squash(name) != "" and squash(name) in map(squash, names))

        columns = dict(self.columns)
        for name, column in self.columns.items():
            if among(name, marked):
                columns[name] = replace(column, section=TREATMENT)
            elif column.is_treatment and among(name, unmarked):
                columns[name] = replace(column, section="Other")
        return replace(self, columns=columns)
