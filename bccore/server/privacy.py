"""Keeps patients' data off the disk, the network and the log, and out of memory once cleared."""

import gc
import logging
import os
import sys
import warnings
from typing import Any

from bccore.errors import describe_without_values


def protect_server() -> None:
    import pyarrow
    from starlette.formparsers import MultiPartParser
    from streamlit import net_util

    # Arrow's own allocator keeps what finished threads have freed, such as a cleared table.
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    # An upload over this size would be spooled to a temporary file.
    MultiPartParser.spool_max_size = sys.maxsize
    # Streamlit opens connections to learn this machine's addresses when it meets a new origin.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    if not os.environ.get("BCCORE_DEBUG"):
        logging.setLogRecordFactory(_record_without_values)
        warnings.formatwarning = _warning_without_values


def return_memory() -> None:
    """Free what nothing refers to, and have the system's allocator hand it back."""
    import pyarrow

    gc.collect()
    pyarrow.default_memory_pool().release_unused()


def _record_without_values(*arguments: Any, **options: Any) -> logging.LogRecord:
    record = logging.LogRecord(*arguments, **options)
    # Sign-in sees no table, and its errors are what an administrator needs to mend it.
    if record.exc_info and record.exc_info[1] and not str(record.name).endswith("auth_routes"):
        record.msg, record.args = describe_without_values(record.exc_info[1]), ()
        record.exc_info = None
    return record


def _warning_without_values(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    line: str | None = None,
) -> str:
    return f"{filename}:{lineno}: {category.__name__}\n"
