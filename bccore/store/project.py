"""A day's work as plain values: what a project file holds, and a workspace is restored from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bccore.cohorts.loading import Other
from bccore.data.dataset import Dataset
from bccore.data.inspection import Inspection
from bccore.files.table import Table
from bccore.models.recipe import Recipe
from bccore.store.recipes import RecipeFile
from bccore.validation.comparison import Comparison
from bccore.validation.sweep import Differences

if TYPE_CHECKING:
    from bccore.analyses.summary import Analysis
    from bccore.validation.external import SecondCohort


@dataclass(frozen=True, eq=False)
class Source:
    """A cohort's name or an upload's bytes, kept so that it can be read in another way."""

    content: str | bytes
    name: str = ""
    others: tuple[Other, ...] = ()  # the tables that are joined to it

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest() if isinstance(self.content, bytes) else ""


@dataclass(frozen=True, eq=False)
class Upload:
    """A table beside the main one. Its file is kept only if another sheet could be chosen."""

    workbook: Source | None
    table: Table


@dataclass(frozen=True)
class TableKey:
    """Equal for one sheet of one file, however it is read. Another file may have the same name."""

    name: str
    sheet: str | None = None
    digest: str = ""

    @classmethod
    def of(cls, table: Table, source: Source | None) -> "TableKey":
        sheet = table.read_as.sheet if table.sheets[1:] else None
        return cls(table.name, sheet, source.digest if source else "")

    @property
    def of_sheet(self) -> str:
        """What follows the file's name."""
        return f", sheet {self.sheet}" if self.sheet else ""


@dataclass(frozen=True)
class Tried:
    """A recipe that was run on a table, with the fingerprint of the data as it then was."""

    table: TableKey
    fingerprint: str
    recipe: Recipe


@dataclass(frozen=True, eq=False)
class SavedRun:
    number: int
    table: TableKey
    data: Dataset
    choices: RecipeFile
    comparison: Comparison


@dataclass(frozen=True, eq=False)
class SavedSweep:
    fingerprint: str  # of its dataset
    reference: Recipe
    differences: Differences
    finished: bool


@dataclass(frozen=True, eq=False)
class ForReport:
    """What the user has added to the report of any run on this dataset."""

    data: Dataset
    analyses: tuple["Analysis", ...]
    second: "SecondCohort | None"


@dataclass(frozen=True, eq=False)
class Project:
    source: Source | None
    table: Table
    inspection: Inspection
    accepted: frozenset[tuple[str, str]]  # the Data page's questions that have been answered
    recipe: Recipe
    runs: tuple[SavedRun, ...]
    shown: int | None  # the number of the run that the pages show
    model_name: str | None
    tried: tuple[Tried, ...]
    # What pages have kept, under their own keys: other tables, and the values of controls.
    uploads: Mapping[str, Upload]
    settings: Mapping[str, Any]
    for_reports: tuple[ForReport, ...] = ()
    sweep: SavedSweep | None = None
