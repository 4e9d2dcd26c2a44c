"""The two shapes in which bccore tells a user that something is wrong."""

import os
import traceback
from dataclasses import dataclass
from typing import Literal

Severity = Literal["serious", "warning", "note"]


class BccoreError(Exception):
    """Bad input or an impossible request: the problem, then a hint on what to do."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(f"{problem} {hint}".strip())
        self.problem = problem
        self.hint = hint


@dataclass(frozen=True)
class Finding:
    """Something a careful analyst would want to know, as a plain-text sentence."""

    code: str
    severity: Severity
    column: str | None
    message: str


def describe_without_values(error: BaseException) -> str:
    """An error's type and where it arose. Its message is left out: it may quote a table's cells."""
    if os.environ.get("BCCORE_DEBUG"):
        return "".join(traceback.format_exception(error))
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
