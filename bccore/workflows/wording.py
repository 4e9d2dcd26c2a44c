"""An error or a finding in its reader's terms: a flag, a keyword, or a control on the page."""

from collections.abc import Iterable

from bccore.errors import BccoreError, Finding, Use
from bccore.phrases import joined
from bccore.workflows.options import find_option


def flag_of(name: str) -> str:
    return find_option(name).flag or f"--{name.replace('_', '-')}"


def on_command_line(said: BccoreError | Finding) -> str:
    def spell(use: Use) -> str:
        return flag_of(use.option) + ("" if use.value is None else f" {use.value!r}")

    return _ending_with(said.message, map(spell, said.remedy))


def in_python(said: BccoreError | Finding) -> str:
    def spell(name: str) -> str:
        values = [use.value for use in said.remedy if use.option == name and use.value is not None]
        return f"{name}={(values if values[1:] else values[0])!r}" if values else f"{name}="

    return _ending_with(said.message, (spell(use.option) for use in said.remedy))


def on_page(said: BccoreError | Finding) -> str:
    labels = (find_option(use.option).label for use in said.remedy)
    controls = joined(f"“{label}”" for label in dict.fromkeys(labels) if label)
    return _ending_with(said.message, [f"see {controls}"] if controls else [])


def _ending_with(message: str, names: Iterable[str]) -> str:
    named = ", ".join(dict.fromkeys(names))
    return f"{message.removesuffix('.')} ({named})." if named else message
