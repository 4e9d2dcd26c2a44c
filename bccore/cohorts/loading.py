"""From a cohort's name or a file to a `Dataset`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bccore.cohorts import COHORTS
from bccore.cohorts.recognition import describe
from bccore.cohorts.sources import read_cohort
from bccore.data.dataset import Dataset
from bccore.data.inspection import Inspection
from bccore.data.roles import Roles
from bccore.data.steps.join import has_columns, join, likely_keys
from bccore.data.steps.shaping import inspect_shaped
from bccore.errors import BccoreError, Use
from bccore.files.reading import Source, read_table
from bccore.files.table import ReadOptions, Table
from bccore.phrases import listing


@dataclass(frozen=True, eq=False)
class Other:
    """A table to join: a source of its own, or the name of one of the first table's sheets."""

    source: Source
    name: str = ""
    sheet: str | None = None
    on: tuple[str, str] | None = None  # the identifier in each table, where it is not evident


def load_table(
    source: Source,
    name: str = "",
    options: ReadOptions = ReadOptions(),
    others: Sequence[Other] = (),
    wanted: Iterable[str | None] = (),
) -> Table:
    """Read a cohort, a file, a file's bytes or a frame, and join the `others` to it.

    The workbook's other sheets supply the joins that `options` recall, and any `wanted` column.
    """
    table = _read(source, name, replace(options, joins=()))
    spare = [sheet for sheet in table.sheets if sheet != table.read_as.sheet]

    def read(other: Other) -> Table:
        if isinstance(other.source, str) and other.source in table.sheets:
            other = Other(source, name, other.source)
        if not isinstance(other.source, str | bytes | Path | pd.DataFrame):
            raise BccoreError("Only a sheet, a file or a frame can be joined.", "", Use("join"))
        reading = ReadOptions(sheet=other.sheet, kinds=options.kinds)
        return _read(other.source, other.name, reading)

    def sheets_with(columns: Sequence[str]) -> Iterator[Table]:
        for sheet in spare:
            with suppress(BccoreError):  # as a sheet of notes is
                if has_columns(found := read(Other(sheet)), columns):
                    yield found

    given = [(read(other), other.on) for other in others]
    for step in options.joins:
        needed = step.other_key, *step.columns
        if supplied := next((pair for pair in given if has_columns(pair[0], needed)), None):
            given = [pair for pair in given if pair is not supplied]
            table = join(table, supplied[0], supplied[1] or (step.key, step.other_key))
        elif not set(step.columns) <= table.kinds.keys():
            if len(found := list(sheets_with(needed))) != 1:
                problem = f"The recipe joins {listing(step.columns)} from a second table."
                raise BccoreError(problem, "Say which sheet or file that is.", Use("join"))
            table = join(table, found[0], (step.key, step.other_key))
    for other, on in given:
        table = join(table, other, on)
    for column in filter(None, wanted):
        if spare and not has_columns(table, [column]) and (found := list(sheets_with([column]))):
            if found[1:] or len(likely_keys(table, found[0])) != 1:
                sheets = [str(each.read_as.sheet) for each in found]
                raise BccoreError(
                    f"'{column}' is on another sheet: {listing(sheets)}.",
                    "Join it, and say which column identifies a patient in both.",
                    *(Use("join", sheets[0]), Use("join_on")),
                )
            table = join(table, found[0])
    return table


def _read(source: Source, name: str, options: ReadOptions) -> Table:
    if isinstance(source, str) and source.casefold() in COHORTS:
        return read_cohort(source.casefold(), options)
    if isinstance(source, str) and source.isalnum() and not Path(source).exists():
        raise BccoreError(
            f"There is no file or cohort called '{source}'.",
            f"The cohorts are {listing([*COHORTS])}.",
        )
    return read_table(source, name, options)


def inspect_table(table: Table, roles: Roles = Roles()) -> Inspection:
    """The table's outcome, audit and dataset, after its steps and any known cohort's preset."""
    return inspect_shaped(table, describe, roles)


def build_dataset(table: Table, roles: Roles = Roles()) -> Dataset:
    """Settle the outcome and audit the table; a BccoreError says why nothing can be predicted."""
    return inspect_table(table, roles).require_dataset()


def load_dataset(
    source: Source,
    roles: Roles = Roles(),
    options: ReadOptions = ReadOptions(),
) -> Dataset:
    return build_dataset(load_table(source, options=options), roles)
