"""What one browser tab is working on. No other tab sees it."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st
from cachetools import LRUCache
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from bccore.files.table import ReadOptions
from bccore.server.workspace import Workspace

KEPT_DESKS = 30


@dataclass(frozen=True)
class Entry:
    """A form's whole content at one moment. Its token goes with whatever is derived from it."""

    texts: Mapping[str, str] = field(default_factory=dict)  # as typed, by column name
    example: bool = False  # made up, however much it has been edited since
    token: str = field(default_factory=lambda: f"server-{secrets.token_hex(8)}")
    summary: str = ""  # names a request for the summary to print
    resumed: bool = False  # after a reload; whatever has been typed since takes its place

    @property
    def is_empty(self) -> bool:
        return not any(text.strip() for text in self.texts.values())


@dataclass(eq=False)
class Desk:
    name: str = field(default_factory=lambda: secrets.token_hex(16))
    entry: Entry = field(default_factory=Entry)
    file: tuple[bytes, str] | None = None  # of patients, with its name
    file_result: Any = None
    reading: ReadOptions = field(default_factory=ReadOptions)  # of that file
    sheets: tuple[str, ...] = ()
    uploads: int = 0
    was_cleared: bool = False  # so no earlier patient comes back to it
    earlier: str = ""  # the desk that this tab had before a reload
    session: str = ""  # Streamlit's, which ends when its tab is reloaded or closed

    def remove_file(self) -> None:
        self.file = self.file_result = None
        self.reading, self.sheets = ReadOptions(), ()
        self.uploads += 1

    def read_as(self, **changes: Any) -> None:
        self.reading, self.file_result = replace(self.reading, **changes), None

    def clear(self) -> None:
        self.entry, self.was_cleared = Entry(), True
        self.remove_file()


def desks(workspace: Workspace) -> LRUCache:
    """In the workspace, so that they outlast a reload and go when it is cleared."""
    return workspace.state.setdefault("patient desks", LRUCache(KEPT_DESKS))


def own_desk(workspace: Workspace, page: str = "patient") -> Desk:
    key = f"{page} desk"
    desk = desks(workspace).get(st.session_state.get(key)) or Desk()
    context = get_script_run_ctx()
    desk.session = context.session_id if context else ""
    desks(workspace)[desk.name], st.session_state[key] = desk, desk.name
    return desk


def resume(workspace: Workspace, desk: Desk, name: str) -> None:
    """A reloaded tab takes its patient back. A duplicated one gets a copy."""
    earlier: Desk | None = desks(workspace).get(name)
    desk.earlier = name
    if earlier is None or earlier is desk:
        return
    if desk.entry.is_empty and not desk.was_cleared:
        desk.entry = Entry(earlier.entry.texts, earlier.entry.example, resumed=True)
    if not runtime.get_instance().is_active_session(earlier.session):
        del desks(workspace)[name]
