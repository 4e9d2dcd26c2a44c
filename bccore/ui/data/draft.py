"""The table on the Data page. Until it can be modelled it is a draft, and replaces nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from bccore.cohorts import COHORTS
from bccore.cohorts.loading import inspect_table, load_table
from bccore.data.inspection import Inspection
from bccore.data.review import FOLLOW_UP, open_questions
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.files.table import Kind, ReadOptions, Table
from bccore.server.workspace import Workspace
from bccore.store.project import Source, TableKey
from bccore.ui.widgets import show_error

_DRAFT, _OPENED = "data.draft", "data.opened"


@dataclass(frozen=True, eq=False)
class Shown:
    source: Source | None
    table: Table
    inspection: Inspection
    accepted: frozenset[tuple[str, str]] = frozenset()  # the questions that have been answered

    @property
    def unanswered(self) -> frozenset[tuple[str, str]]:
        asked = open_questions(self.inspection) - self.accepted
        return asked & {FOLLOW_UP} if self.cohort or not self.source else asked

    @property
    def needs_a_look(self) -> bool:
        return self.inspection.dataset is not None and bool(self.unanswered - {FOLLOW_UP})

    @property
    def title(self) -> str:
        return self.inspection.name + TableKey.of(self.table, None).of_sheet

    @property
    def cohort(self) -> str | None:
        content = self.source.content if self.source else None
        return content if isinstance(content, str) else None

    @property
    def tabs_key(self) -> str:
        return "file" if self.inspection.dataset is None or self.needs_a_look else "data"

    @property
    def version(self) -> int:
        """For widget keys, so that a form starts afresh when the table or its roles change."""
        return hash((self.table, self.inspection.roles))


def shown_table(workspace: Workspace) -> Shown | None:
    return workspace.state.get(_DRAFT) or opened_table(workspace)


def opened_table(workspace: Workspace) -> Shown | None:
    """The one that the other pages use."""
    table, inspection = workspace.table, workspace.inspection
    if table is None or inspection is None:
        return None
    opened = workspace.state.get(_OPENED)
    if opened is not None and opened.table is table:
        return replace(opened, inspection=inspection)
    # Another page opened it.
    cohorts = (Source(name) for name, cohort in COHORTS.items() if cohort.title == table.name)
    return Shown(next(cohorts, None), table, inspection)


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
    before = shown_table(workspace) if roles is not None else None
    # Another sheet, or a table that is joined, brings columns that nobody has looked at.
    seen = before.accepted if before and table.kinds.keys() <= before.table.kinds.keys() else ()
    show_table(workspace, Shown(source, table, inspection, frozenset(seen) - {FOLLOW_UP}))


def accept(
    workspace: Workspace, shown: Shown, roles: Roles | None = None, follow_up: bool = False
) -> None:
    """Settle what is shown, but no doubt that new `roles` raise. A recipe settles `follow_up`."""
    asked = open_questions(shown.inspection) | shown.accepted
    if roles is not None and roles != shown.inspection.roles:
        shown = replace(shown, inspection=inspect_table(shown.table, roles))
    show_table(workspace, replace(shown, accepted=asked if follow_up else asked - {FOLLOW_UP}))


def change_roles(workspace: Workspace, shown: Shown, roles: Roles) -> None:
    shown = replace(shown, accepted=shown.accepted - {FOLLOW_UP})
    attempt(
        lambda: show_table(workspace, replace(shown, inspection=inspect_table(shown.table, roles)))
    )


def change_kinds(
    workspace: Workspace, shown: Shown, changed: Mapping[str, Kind], roles: Roles
) -> None:
    kinds = {**dict(shown.table.read_as.kinds), **changed}
    change_reading(workspace, shown, roles, kinds=tuple(kinds.items()))


def change_reading(workspace: Workspace, shown: Shown, roles: Roles, **options: Any) -> None:
    if source := shown.source:
        reading = replace(shown.table.read_as, **options)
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


def show_table(workspace: Workspace, shown: Shown) -> None:
    if shown.inspection.dataset is None and workspace.data is not None:
        workspace.state[_DRAFT] = shown
        return
    discard_draft(workspace)
    workspace.state[_OPENED] = shown
    workspace.open_table(shown.table, shown.inspection, bool(shown.unanswered), shown.source)
