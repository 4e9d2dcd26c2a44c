"""`bccore validate`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from bccore.cli import options as shared
from bccore.cli import output
from bccore.errors import BccoreError


@click.command("validate")
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("source", metavar="DATA")
@shared.role_options
@shared.read_options
@click.option("--match", metavar="NAME=COL", multiple=True, help="DATA's column for the model's.")
@shared.json_option
def command(
    model_file: Path, source: str, match: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Judge a saved model, unchanged, on another cohort or file."""
    from bccore.cohorts.loading import load_table
    from bccore.data.roles import Roles
    from bccore.evaluation import tables, wording
    from bccore.files.table import ReadOptions
    from bccore.store.models import load_model
    from bccore.validation.external import validate

    if any("=" not in pair for pair in match):
        raise BccoreError("--match takes the model's name for a column, then =, then the table's.")
    model = load_model(model_file)
    table = load_table(source, options=shared.given(ReadOptions(), options))
    columns = {ours: theirs for ours, _, theirs in (pair.partition("=") for pair in match)}
    validation = validate(model, table, shared.given(Roles(), options), columns)
    metrics, event = validation.metrics, validation.data.outcome.title
    if as_json:
        findings = [asdict(finding) for finding in validation.findings]
        output.print_json(
            {**metrics.to_json(), "rows": len(metrics.observed), "findings": findings}
        )
        return
    click.echo(f"{model.title} on {table.name}: {len(metrics.observed):,} rows, {event}.")
    output.print_findings(validation.findings)
    click.echo()
    output.print_table(tables.by_statistic({model.title: metrics}, metrics.names))
    click.echo(f"\n{wording.auc_sentence(metrics, event)}\n{wording.calibration_sentence(metrics)}")
