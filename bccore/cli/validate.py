"""`bccore validate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import ValidateOptions

if TYPE_CHECKING:
    from bccore.validation.external import Validation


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
        print_changes(validation, err=True)
        return
    click.echo(f"{model.title} on {validation.data.name}: {len(metrics.observed):,} rows, {event}.")
    print_changes(validation)
    click.echo()
    output.print_table(tables.by_statistic({model.title: metrics}, metrics.names))
    click.echo(f"\n{wording.auc_sentence(metrics, event)}\n{wording.calibration_sentence(metrics)}")


def print_changes(validation: "Validation", err: bool = False) -> None:
    """The rows, and the values in the columns that the model reads. Other columns play no part."""
    from bccore.data import told

    data, own = validation.data, validation.findings
    used = {None, data.outcome.column, *data.outcome.times, *validation.matched.values()}
    changes = [f for f in told.further_findings(data) if f.column in used and f not in own]
    click.echo(told.rows_sentence(data, scored=len(validation.rows)), err=err)
    output.print_findings([*own, *(f for f in changes if f.code != "sample-size")], err)
