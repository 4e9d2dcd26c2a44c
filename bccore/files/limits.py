"""How large a table may be."""

from bccore.errors import BccoreError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 65_000
MAX_CELLS = 250_000_000
MAX_BYTES = 1_000_000_000  # after unpacking

_HINT = "Keep only the rows and columns that you need."


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise BccoreError(
            f"The file holds more than {MAX_BYTES / 1e6:,g} MB once unpacked, which is the limit.",
            _HINT,
        )


def check_shape(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise BccoreError(
                f"The table has more than {limit:,} {noun}, which is the limit.", _HINT
            )
