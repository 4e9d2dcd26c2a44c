"""Results go to standard output, and progress to standard error."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

from bccore.compute.progress import Progress, Steps, finish
from bccore.errors import BccoreError, Finding
from bccore.files.output import check_output as check_output

if TYPE_CHECKING:
    import pandas as pd

    from bccore.data.dataset import Dataset
    from bccore.models.recipe import Recipe
    from bccore.validation.comparison import Comparison
    from bccore.validation.crossfit import Fitter

T = TypeVar("T")


def print_json(result: Mapping[str, Any]) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_table(frame: pd.DataFrame) -> None:
    """Columns of text, aligned on the left."""
    lines = [list(map(str, frame.columns)), *frame.astype(object).fillna("").astype(str).to_numpy()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        click.echo(f"{finding.severity.capitalize()}: {finding.message}")


def say_progress(text: str) -> None:
    click.echo(text, err=True)


def aloud(steps: Steps[T]) -> T:
    """Run to the end, with a line for each new thing that is being done."""
    said = {"Done"}

    def watch(step: Progress[T]) -> None:
        if step.doing not in said:
            said.add(step.doing)
            say_progress(f"[{step.share:4.0%}] {step.doing}")

    return finish(steps, watch)


def compare_aloud(data: Dataset, recipe: Recipe, fitter: Fitter) -> Comparison:
    """Run a comparison, with a line for each model as it finishes."""
    from bccore.validation.crossfit import cross_fit

    comparison = aloud(cross_fit(data, recipe, fitter))
    if not comparison.results:
        raise BccoreError("No model could be fitted.", next(iter(comparison.failures.values())))
    return comparison
