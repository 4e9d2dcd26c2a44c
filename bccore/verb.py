"""How a call of `bccore.NAME` reaches the function in `bccore.api`."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def find_verb(name: str) -> Callable[..., Any]:
    """Imported on first use, so that `bccore --help` loads no library."""
    api, arguments = map(importlib.import_module, ("bccore.api", "bccore.arguments"))
    return arguments.checked(getattr(api, name))


def file_problem(error: OSError) -> str:
    return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
