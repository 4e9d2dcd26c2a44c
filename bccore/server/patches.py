"""Every change that bccore makes to Streamlit, Starlette and Python's log, with its proof.

They keep patients' data off the disk, the network and the log. They reach into private parts, which
an upgrade can move without an error, so each is tried out before the server takes a request.
"""

import asyncio
import io
import logging
import os
import socket
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest import mock

from bccore.errors import BccoreError, describe_without_values

if TYPE_CHECKING:
    from streamlit.runtime.media_file_manager import MediaFileManager

_CELL = "a stand-in for a patient's value"
_REINSTALL = 'Use start.py, or in bccore\'s folder run: pip install -c constraints.txt "."'


@dataclass(frozen=True)
class Patch:
    """Each imports what it touches, so that a part which has moved is a refusal, not a crash."""

    promise: str
    apply: Callable[[], None]
    holds: Callable[[], bool]
    remedy: str = _REINSTALL
    hides_errors: bool = False


def apply_patches() -> None:
    """Raises BccoreError unless every one of them takes hold."""
    for patch in PATCHES:
        if patch.hides_errors and os.environ.get("BCCORE_DEBUG"):
            continue
        held = False
        with suppress(Exception):  # what cannot be shown to hold does not
            patch.apply()
            held = patch.holds()
        if not held:
            raise BccoreError(
                f"The server was not started, because it cannot ensure that {patch.promise}.",
                patch.remedy,
            )


def _keep_uploads_in_memory() -> None:
    from starlette.formparsers import MultiPartParser

    MultiPartParser.spool_max_size = sys.maxsize  # a larger upload goes to a temporary file


def _uploads_stay_in_memory() -> bool:
    """Parse a small upload as Streamlit does, and see at what size its file would go to disk."""
    from starlette.requests import Request

    body = b'--x\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\n1\r\n--x--\r\n'
    scope = {"type": "http", "headers": [(b"content-type", b"multipart/form-data; boundary=x")]}

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    async def largest_in_memory() -> int:
        async with Request(scope, receive).form() as form:
            upload: Any = form["a"]
            return upload.file._max_size

    with ThreadPoolExecutor(1) as thread:  # this one may already run an event loop
        return thread.submit(asyncio.run, largest_in_memory()).result() == sys.maxsize


def _stop_address_lookups() -> None:
    """Streamlit asks an outside service for this machine's address when it meets a new origin."""
    from streamlit import net_util

    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def _no_address_is_looked_up() -> bool:
    """Show Streamlit a new origin, with sockets switched off so that a failure sends nothing."""
    from streamlit.web.server.server_util import is_url_from_allowed_origins

    network = mock.Mock(side_effect=OSError)
    with (
        mock.patch.object(socket.socket, "__init__", network),
        mock.patch.object(socket, "getaddrinfo", network),
    ):
        is_url_from_allowed_origins("http://origin.invalid")
    return not network.called


def _strip_errors() -> None:
    def make_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = logging.LogRecord(*arguments, **options)
        # Sign-in sees no table, and its errors are what an administrator needs to mend it.
        if record.exc_info and record.exc_info[1] and not str(record.name).endswith("auth_routes"):
            record.msg, record.args = describe_without_values(record.exc_info[1]), ()
            record.exc_info = None
        return record

    logging.setLogRecordFactory(make_record)


def _errors_quote_nothing() -> bool:
    """Have Streamlit report a page's error, and read what it says."""
    from streamlit import error_util

    said = io.StringIO()
    with (
        mock.patch.object(error_util._LOGGER, "handlers", [logging.StreamHandler(said)]),
        mock.patch.object(error_util._LOGGER, "isEnabledFor", return_value=True),
        redirect_stdout(said),
        redirect_stderr(said),
    ):
        error_util._log_uncaught_app_exception(ValueError(_CELL))
    return "ValueError" in said.getvalue() and _CELL not in said.getvalue()


def _strip_warnings() -> None:
    def place_only(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        line: str | None = None,
    ) -> str:
        return f"{filename}:{lineno}: {category.__name__}\n"

    warnings.formatwarning = place_only


def _warnings_quote_nothing() -> bool:
    said = io.StringIO()
    warnings.showwarning(UserWarning(_CELL), UserWarning, "nowhere", 1, file=said)
    return "UserWarning" in said.getvalue() and _CELL not in said.getvalue()


def _ignore_shared_secrets() -> None:
    """Every Streamlit app of an account reads this file, so its [auth] may be another app's."""
    from streamlit import config

    usual = config.get_config_files
    config.get_config_files = lambda file_name: [
        path for path in usual(file_name) if not _is_shared_secrets(path)
    ]


def _shared_secrets_are_ignored() -> bool:
    from streamlit import config

    named = config.is_manually_set("secrets.files")
    return named or not any(map(_is_shared_secrets, config.get_option("secrets.files")))


def _is_shared_secrets(path: str) -> bool:
    return Path(path).resolve() == (Path.home() / ".streamlit/secrets.toml").resolve()


def _take_over_downloads() -> None:
    """Streamlit would drop prepared downloads after anyone's every script run, polls included."""
    from streamlit.runtime.media_file_manager import MediaFileManager

    manager: Any = MediaFileManager
    if not hasattr(manager, "sweep_for_bccore"):
        manager.sweep_for_bccore = manager.remove_orphaned_files
    manager.remove_orphaned_files = lambda _: None


def drop_downloads(manager: "MediaFileManager", passes: int) -> None:
    """A prepared download is marked by one pass, and removed by the next."""
    for _ in range(passes):
        manager.sweep_for_bccore()  # type: ignore[attr-defined]


def _downloads_go_when_told() -> bool:
    from streamlit.runtime.media_file_manager import MediaFileManager
    from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

    storage, session = MemoryMediaFileStorage("/media"), "trial"
    manager = MediaFileManager(storage)
    with mock.patch("streamlit.runtime.media_file_manager._get_session_id", return_value=session):
        manager.add(_CELL.encode(), "text/csv", "button", is_for_static_download=True)
    manager.clear_session_refs(session)
    for _ in range(2):
        manager.remove_orphaned_files()
    waited = bool(storage._files_by_id)
    drop_downloads(manager, passes=2)
    return waited and not storage._files_by_id


PATCHES = (
    Patch("uploads stay off the disk", _keep_uploads_in_memory, _uploads_stay_in_memory),
    Patch("no outside service is contacted", _stop_address_lookups, _no_address_is_looked_up),
    Patch(
        "errors in the log quote no patient's value",
        _strip_errors,
        _errors_quote_nothing,
        remedy=f"Leave Streamlit's logger.enableRich off. If it is off: {_REINSTALL}",
        hides_errors=True,
    ),
    Patch(
        "warnings in the log quote no patient's value",
        _strip_warnings,
        _warnings_quote_nothing,
        hides_errors=True,
    ),
    Patch("other apps' secrets are ignored", _ignore_shared_secrets, _shared_secrets_are_ignored),
    Patch("downloads leave memory on time", _take_over_downloads, _downloads_go_when_told),
)
