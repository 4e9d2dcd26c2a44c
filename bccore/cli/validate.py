"""`bccore validate`"""

from pathlib import Path
from typing import Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import ValidateOptions


@click.command("validate")
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("source", metavar="DATA")
@takes(ValidateOptions)
@json_option
def command(model_file: Path, source: str, as_json: bool, options: dict[str, Any]) -> None:
    """Judge a saved model, unchanged, on another cohort or file."""
    from bccore.evaluation import tables, wording

    model = bccore.load(model_file)
    validation = bccore.validate(model, source, **options)
    metrics, event = validation.metrics, validation.data.outcome.title
    if as_json:
        findings = output.findings_json(validation.findings)
        output.print_json(
            {**metrics.to_json(), "rows": len(metrics.observed), "findings": findings}
        )
        return
    click.echo(f"{model.title} on {validation.data.name}: {len(metrics.observed):,} rows, {event}.")
    output.print_findings(validation.findings)
    click.echo()
    output.print_table(tables.by_statistic({model.title: metrics}, metrics.names))
    click.echo(f"\n{wording.auc_sentence(metrics, event)}\n{wording.calibration_sentence(metrics)}")
