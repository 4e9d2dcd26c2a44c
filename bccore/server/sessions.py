"""Whose workspace is whose. It belongs to one browser and, with sign-in, to one person in it."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from bccore.server.workspace import Workspace

BROWSER_HEADER = "x-bccore-browser"  # the gateway's word on which browser a script draws for


@dataclass(eq=False)
class Visit:
    browser: str
    workspace: Workspace = field(default_factory=Workspace)
    used: float = field(default_factory=time.monotonic)
    sessions: dict[str, float] = field(default_factory=dict)  # Streamlit's, and when last seen
    cleared: bool = False

    @property
    def is_empty(self) -> bool:
        return self.workspace.table is None and not self.workspace.state

    def clear(self) -> None:
        """The workspace goes now, and the tabs that show it at the server's next sweep."""
        self.workspace.close()
        self.workspace, self.cleared = Workspace(), True


class Visits:
    def __init__(self) -> None:
        self._visits: dict[tuple[str, str], Visit] = {}
        self._lock = threading.Lock()

    def open(self, browser: str, user: str, session: str) -> Visit:
        with self._lock:
            if (browser, user) not in self._visits:
                self._visits[browser, user] = Visit(browser)
            visit = self._visits[browser, user]
            visit.sessions[session] = time.monotonic()
            return visit

    def all(self) -> list[Visit]:
        with self._lock:
            return list(self._visits.values())

    def of(self, browser: str) -> list[Visit]:
        return [visit for visit in self.all() if visit.browser == browser]

    def keep_in_use(self, is_open: Callable[[str], bool], woken: bool = False) -> None:
        """An open tab or running work counts as use. So does waking: tabs have yet to reconnect."""
        for visit in self.all():
            if woken or visit.workspace.busy or any(map(is_open, list(visit.sessions))):
                visit.used = time.monotonic()

    def take_ended(self, idle_seconds: float) -> list[Visit]:
        """Give up the visits that are cleared or idle, and stop their work."""
        oldest = time.monotonic() - idle_seconds
        with self._lock:
            keys = [key for key, v in self._visits.items() if v.cleared or v.used < oldest]
            ended = [self._visits.pop(key) for key in keys]
        for visit in ended:
            visit.workspace.close()
        return ended


@st.cache_resource(show_spinner=False)
def visits() -> Visits:
    return Visits()


def current_visit() -> Visit:
    context = get_script_run_ctx()
    assert context is not None
    # Without the cookie a workspace is still private, but lasts only as long as its tab.
    browser = st.context.headers.get(BROWSER_HEADER) or st.session_state.setdefault(
        "token", secrets.token_hex(32)
    )
    user = str(st.user.get("sub") or st.user.get("email") or "")
    return visits().open(browser, user, context.session_id)


def current_workspace() -> Workspace:
    return current_visit().workspace
