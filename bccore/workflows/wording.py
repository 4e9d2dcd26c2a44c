"""An error or a finding in its reader's terms: a flag, or a control on the page."""

from bccore.errors import BccoreError, Finding, Use, ending_with
from bccore.phrases import joined
from bccore.workflows.options import find_option


def flag_of(name: str) -> str:
    return find_option(name).flag or f"--{name.replace('_', '-')}"


def on_command_line(said: BccoreError | Finding) -> str:
    def spell(use: Use) -> str:
        return flag_of(use.option) + ("" if use.value is None else f" {use.value!r}")

    return ending_with(said.message, map(spell, said.remedy))


def on_page(said: BccoreError | Finding) -> str:
    labels = (find_option(use.option).label for use in said.remedy)
    controls = joined(f"“{label}”" for label in dict.fromkeys(labels) if label)
    return ending_with(said.message, [f"see {controls}"] if controls else [])
