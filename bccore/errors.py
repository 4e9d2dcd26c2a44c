"""The two shapes in which bccore tells a user that something is wrong."""

import os
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["serious", "warning", "note"]


@dataclass(frozen=True)
class Use:
    """An option that would help, by its Python keyword, and its value where that is known.

    Messages never spell an option. Each interface adds its own flag, keyword or control to the
    end of the last sentence; see `workflows.wording`.
    """

    option: str
    value: str | None = None


class BccoreError(Exception):
    """Bad input or an impossible request: the problem, a hint, and the options that would help."""

    def __init__(self, problem: str, hint: str = "", *remedy: Use) -> None:
        self.problem, self.hint, self.remedy = problem, hint, remedy
        super().__init__(self.message)

    @property
    def message(self) -> str:
        return f"{self.problem} {self.hint}".strip()

    def detached(self) -> "BccoreError":
        """A copy to keep. The error that was raised holds on to the tables in its traceback."""
        return BccoreError(self.problem, self.hint, *self.remedy)


@dataclass(frozen=True)
class Finding:
    """Something a careful analyst would want to know, as a plain-text sentence."""

    code: str
    severity: Severity
    column: str | None
    message: str
    remedy: tuple[Use, ...] = ()

    def __str__(self) -> str:
        return in_python(self)


def in_python(said: BccoreError | Finding) -> str:
    """The message, with its remedy as keywords."""

    def spell(name: str) -> str:
        values = [use.value for use in said.remedy if use.option == name and use.value is not None]
        return f"{name}={(values if values[1:] else values[0])!r}" if values else f"{name}="

    return ending_with(said.message, (spell(use.option) for use in said.remedy))


def ending_with(message: str, names: Iterable[str]) -> str:
    named = ", ".join(dict.fromkeys(names))
    return f"{message.removesuffix('.')} ({named})." if named else message


def file_error(error: OSError) -> BccoreError:
    return BccoreError(f"{error.filename or 'A file'} cannot be used: {error.strerror}.")


def describe_without_values(error: BaseException) -> str:
    """An error's type and where it arose. Its message is left out: it may quote a table's cells."""
    if os.environ.get("BCCORE_DEBUG"):
        return "".join(traceback.format_exception(error))
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
