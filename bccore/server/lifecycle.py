"""The server's life: its checks on starting, and the removal of what visitors leave behind."""

import asyncio
import gc
import sys
import time
import webbrowser
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager

import pyarrow
import streamlit as st
from starlette.middleware import Middleware
from streamlit import runtime
from streamlit.web.server.server_util import get_display_address, get_url
from threadpoolctl import threadpool_limits

from bccore.errors import BccoreError
from bccore.server.deployment import check_reach, deployment, is_open_access
from bccore.server.gateway import Gateway, Tab, base_path
from bccore.server.patches import apply_patches, drop_downloads
from bccore.server.sessions import Visit, visits

SWEEP_SECONDS = 0.5
ASLEEP_SECONDS = 60  # a sweep that comes this late follows the machine's sleep
# How long Streamlit's side of a lost tab waits for it to reconnect. The workspace outlasts it.
RECONNECT_SECONDS = 600
# Cancelled fits end in their own time, and hold their rows until then.
COLLECT_AFTER_SECONDS = (1, 5, 30, 300)
# A prepared download waits at least this long for its browser, and at most twice as long.
DOWNLOAD_SECONDS = 60


class Server:
    def __init__(self) -> None:
        """Ends the process, before any request is answered, unless the settings are safe."""
        # Arrow's own allocator keeps what finished threads have freed, such as a cleared table.
        pyarrow.set_memory_pool(pyarrow.system_memory_pool())
        threadpool_limits(1)  # the cores are shared out among fits and users, not within one sum
        try:
            apply_patches()
            check_reach(
                st.get_option("server.address"),
                st.get_option("server.allowedHosts"),
                deployment().sign_in,
                is_open_access(),
            )
        except BccoreError as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2)
        self._visits, self._idle_seconds = visits(), 60 * deployment().idle_minutes
        self._personal = deployment().personal
        self._tabs: set[Tab] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._collections: list[float] = []
        self.gateway = Middleware(Gateway, self._tabs, self._visits)

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        url = get_url(get_display_address(st.get_option("server.address") or "localhost"))
        print(f"bccore is running at {url}. Press Ctrl+C to stop it.", flush=True)
        if not st.get_option("server.headless"):
            self._start(asyncio.to_thread(webbrowser.open, url))
        self._start(self._sweep())
        self._start(_expire_downloads())
        yield

    async def _sweep(self) -> None:
        while True:
            began = time.monotonic()
            await asyncio.sleep(SWEEP_SECONDS)
            if self._personal:
                asleep = time.monotonic() - began > ASLEEP_SECONDS
                self._visits.keep_in_use(runtime.get_instance().is_active_session, asleep)
            self._end_visits()
            self._close_lost_sessions()
            now = time.monotonic()
            if any(due <= now for due in self._collections):
                self._collections = [due for due in self._collections if due > now]
                await asyncio.to_thread(_return_memory)

    def _end_visits(self) -> None:
        for visit in self._visits.take_ended(self._idle_seconds):
            self._close_tabs(visit)
            if visit.cleared or not visit.is_empty:
                drop_downloads(runtime.get_instance().media_file_mgr, passes=2)
                self._collections += [time.monotonic() + wait for wait in COLLECT_AFTER_SECONDS]

    def _close_lost_sessions(self) -> None:
        for visit in self._visits.all():
            for session, seen in visit.sessions.copy().items():
                if runtime.get_instance().is_active_session(session):
                    visit.sessions[session] = time.monotonic()
                elif time.monotonic() - seen > RECONNECT_SECONDS:
                    runtime.get_instance().close_session(session)
                    del visit.sessions[session]

    def _close_tabs(self, visit: Visit) -> None:
        """A session holds its uploads, widget values, fragments and downloads."""
        for session in list(visit.sessions):
            runtime.get_instance().close_session(session)
        url = f"{base_path()}?cleared={'asked' if visit.cleared else 'idle'}"
        for tab in self._tabs:
            if tab.browser == visit.browser:
                self._start(tab.load(url))

    def _start(self, work: Coroutine) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)  # the event loop keeps only weak references
        task.add_done_callback(self._tasks.discard)


async def _expire_downloads() -> None:
    while True:
        await asyncio.sleep(DOWNLOAD_SECONDS)
        drop_downloads(runtime.get_instance().media_file_mgr, passes=1)


def _return_memory() -> None:
    """Free what nothing refers to, and have the system's allocator hand it back."""
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
