"""From a cohort's name or a file to a `Dataset`."""

from pathlib import Path

from bccore.cohorts import COHORTS
from bccore.cohorts.recognition import describe
from bccore.cohorts.sources import read_cohort
from bccore.data.dataset import Dataset
from bccore.data.inspection import Inspection, inspect_described
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.files.reading import Source, read_table
from bccore.files.table import ReadOptions, Table
from bccore.phrases import listing


def load_table(source: Source, name: str = "", options: ReadOptions = ReadOptions()) -> Table:
    """Read a cohort, a file, a file's bytes or a frame."""
    if isinstance(source, str) and source.casefold() in COHORTS:
        return read_cohort(source.casefold(), options)
    if isinstance(source, str) and source.isalnum() and not Path(source).exists():
        raise BccoreError(
            f"There is no file or cohort called '{source}'.",
            f"The cohorts are {listing([*COHORTS])}.",
        )
    return read_table(source, name, options)


def inspect_table(table: Table, roles: Roles = Roles()) -> Inspection:
    """The table's outcome, audit and dataset, with a known cohort's preset where one fits."""
    table = table.including(roles.named)
    return inspect_described(table, describe(table), roles)


def build_dataset(table: Table, roles: Roles = Roles()) -> Dataset:
    """Settle the outcome and audit the table; a BccoreError says why nothing can be predicted."""
    return inspect_table(table, roles).require_dataset()


def load_dataset(
    source: Source,
    roles: Roles = Roles(),
    options: ReadOptions = ReadOptions(),
) -> Dataset:
    return build_dataset(load_table(source, options=options), roles)
