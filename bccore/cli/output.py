"""Results go to standard output, and progress to standard error."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from bccore.compute.progress import Progress
from bccore.errors import Finding
from bccore.workflows.wording import on_command_line

if TYPE_CHECKING:
    import pandas as pd

    from bccore.data.dataset import Dataset


def print_json(result: Mapping[str, Any]) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_table(frame: pd.DataFrame) -> None:
    """Columns of text, aligned on the left."""
    lines = [list(map(str, frame.columns)), *frame.astype(object).fillna("").astype(str).to_numpy()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def print_findings(findings: Iterable[Finding], err: bool = False) -> None:
    for finding in findings:
        click.echo(f"{finding.severity.capitalize()}: {on_command_line(finding)}", err=err)


def print_changes(data: Dataset, err: bool = False) -> None:
    """Whatever was done to the table. Beside JSON, it goes to standard error."""
    from bccore.data import told

    click.echo("\n".join(["", told.rows_sentence(data), *told.column_sentences(data)]), err=err)
    print_findings(told.further_findings(data), err)


def findings_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [asdict(finding) | {"message": on_command_line(finding)} for finding in findings]


def say_progress(text: str) -> None:
    click.echo(text, err=True)


def say_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        say_progress(on_command_line(finding))


def progress_lines() -> Callable[[Progress[Any]], None]:
    """Says each new thing that is being done."""
    said = {"Done"}

    def watch(step: Progress[Any]) -> None:
        if step.doing not in said:
            said.add(step.doing)
            say_progress(f"[{step.share:4.0%}] {step.doing}")

    return watch
