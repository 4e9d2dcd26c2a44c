"""A table with what is known of its columns, as a cohort's preset or the file itself gives it."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from bccore.data.columns import Column
from bccore.errors import Finding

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


@dataclass(frozen=True, eq=False)
class Described:
    """A table with what is known of its columns before the outcome is chosen."""

    frame: pd.DataFrame
    columns: Mapping[str, Column]
    endpoints: tuple[Endpoint, ...] = ()  # in the table's own names and spelling
    population: str = ""
    findings: tuple[Finding, ...] = ()
    recognised: frozenset[str] = frozenset()  # the columns that are a known cohort's own
