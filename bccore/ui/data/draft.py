"""The table on the Data page. Until it can be modelled it is a draft, and replaces nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import streamlit as st

from bccore.cohorts import COHORTS
from bccore.cohorts.loading import Other, inspect_table, load_table
from bccore.data.inspection import Inspection
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.files.table import Kind, ReadOptions, Table
from bccore.server.workspace import Workspace
from bccore.ui.widgets import show_error

_DRAFT, _SOURCE = "data.draft", "data.source"


@dataclass(frozen=True, eq=False)
class Source:
    """A cohort's name or an upload's bytes, kept so that it can be read in another way."""

    content: str | bytes
    name: str = ""
    others: tuple[Other, ...] = ()  # the tables that are joined to it


@dataclass(frozen=True, eq=False)
class Shown:
    source: Source | None
    table: Table
    inspection: Inspection

    @property
    def cohort(self) -> str | None:
        content = self.source.content if self.source else None
        return content if isinstance(content, str) else None

    @property
    def tabs_key(self) -> str:
        return "file" if self.inspection.dataset is None else "data"

    @property
    def version(self) -> int:
        """For widget keys, so that a form starts afresh when the table or its roles change."""
        return hash((self.table, self.inspection.roles))


def shown_table(workspace: Workspace) -> Shown | None:
    if draft := workspace.state.get(_DRAFT):
        return draft
    table, inspection = workspace.table, workspace.inspection
    if table is None or inspection is None:
        return None
    read, source = workspace.state.get(_SOURCE, (None, None))
    if read is not table:  # another page opened it
        cohorts = (Source(name) for name, cohort in COHORTS.items() if cohort.title == table.name)
        source = next(cohorts, None)
    return Shown(source, table, inspection)


def is_draft(workspace: Workspace) -> bool:
    return _DRAFT in workspace.state


def discard_draft(workspace: Workspace) -> None:
    workspace.state.pop(_DRAFT, None)


def open_source(
    workspace: Workspace, source: Source, options: ReadOptions, roles: Roles | None = None
) -> None:
    """Read and audit. Earlier roles are kept for as long as they fit the table as now read."""
    table = load_table(source.content, source.name, options, source.others)
    try:
        inspection = inspect_table(table, roles or Roles())
    except BccoreError:
        if roles is None:
            raise
        inspection = inspect_table(table)
    _show(workspace, Shown(source, table, inspection))


def change_roles(workspace: Workspace, shown: Shown, roles: Roles) -> None:
    attempt(lambda: _show(workspace, replace(shown, inspection=inspect_table(shown.table, roles))))


def change_kinds(
    workspace: Workspace, shown: Shown, changed: Mapping[str, Kind], roles: Roles
) -> None:
    if source := shown.source:
        kinds = {**dict(shown.table.read_as.kinds), **changed}
        reading = replace(shown.table.read_as, kinds=tuple(kinds.items()))
        attempt(lambda: open_source(workspace, source, reading, roles), "Reading the table")


def attempt(change: Callable[[], object], doing: str = "Checking the table") -> None:
    """Make a change and redraw the page, or say why it cannot be made and leave all as it was."""
    try:
        with st.spinner(doing):
            change()
    except BccoreError as error:
        show_error(error)
    else:
        st.rerun()


def _show(workspace: Workspace, shown: Shown) -> None:
    if shown.inspection.dataset is None and workspace.data is not None:
        workspace.state[_DRAFT] = shown
        return
    discard_draft(workspace)
    workspace.state[_SOURCE] = shown.table, shown.source
    workspace.open_table(shown.table, shown.inspection)
