"""Where bccore may write."""

import os
import re
from pathlib import Path

from bccore.errors import BccoreError

# How a model, a recipe, a file of held-out risks and a report begin.
_OURS = re.compile(rb'(?s)PK.{28}bccore-model|\{\s*"(bccore_)?recipe"|fold,|<!doctype html>')


def check_output(path: str | Path, *inputs: object) -> Path:
    """Before the work starts: the file can be written, and nothing of the user's is lost by it."""
    path = Path(path).expanduser()
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise BccoreError(f"{path} cannot be written.", "Name a file in a folder that exists.")
    if not path.is_file():
        return path
    read = (Path(each).expanduser() for each in inputs if isinstance(each, str | Path))
    if any(each.exists() and path.samefile(each) for each in read):
        raise BccoreError(f"{path} is an input, and would be overwritten.", "Name another file.")
    with path.open("rb") as file:
        start = file.read(100)
    if start and not _OURS.match(start):
        raise BccoreError(
            f"{path} exists, and is not a file that bccore wrote.",
            "Name another file, or delete that one first.",
        )
    return path
