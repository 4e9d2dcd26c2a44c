"""`bccore inspect`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import TableOptions

if TYPE_CHECKING:
    from bccore.data.inspection import Inspection

_MOST_COLUMNS_PRINTED = 60


@click.command("inspect")
@click.argument("source", metavar="DATA")
@takes(TableOptions)
@click.option("--table-one", is_flag=True, help="Print only Table 1, as CSV.")
@json_option
def command(source: str, table_one: bool, as_json: bool, options: dict[str, Any]) -> None:
    """Show a table's columns, outcome and audit. DATA is a cohort's name or a file."""
    from bccore.cohorts.loading import inspect_table
    from bccore.data import summaries
    from bccore.data import table_one as first_table
    from bccore.files import export
    from bccore.workflows.choices import read

    if table_one and as_json:
        raise click.UsageError("Choose --table-one or --json.")
    table, choices = read(source, options)
    inspection = inspect_table(table, choices.roles)
    if table_one:
        click.echo(export.to_csv(first_table.table_one(inspection.require_dataset())), nl=False)
        return
    if as_json:
        output.print_json(_as_json(inspection) | {"read_as": asdict(table.read_as)})
        return
    click.echo(
        f"{table.name}: {len(inspection.frame):,} rows, {len(inspection.columns):,} columns."
    )
    if inspection.outcome is not None and inspection.observed is not None:
        click.echo(summaries.outcome_sentence(inspection.outcome, inspection.observed))
    click.echo()
    columns = summaries.column_table(inspection)[["Column", "Kind", "Role", "Missing"]]
    output.print_table(columns.head(_MOST_COLUMNS_PRINTED))
    if len(columns) > _MOST_COLUMNS_PRINTED:
        click.echo(f"and {len(columns) - _MOST_COLUMNS_PRINTED:,} more, which --json lists.")
    click.echo()
    output.print_findings(inspection.findings)


def _as_json(inspection: "Inspection") -> dict[str, Any]:
    outcome, observed, missing = inspection.outcome, inspection.observed, inspection.missing
    chosen = None
    if outcome is not None and observed is not None:
        chosen = {
            "column": outcome.column,
            "event": outcome.event[0] if len(outcome.event) == 1 else list(outcome.event),
            "events": int(observed.event.sum()),
            "title": outcome.title,
            "time": outcome.time,
            "start": outcome.start,
            "event_times": outcome.event_times,
            "horizon": outcome.horizon,
            "events_by_horizon": int(observed.labels.sum()) if outcome.time else None,
            "competing": outcome.competing,
            "competing_column": outcome.competing_column,
            "competing_events": int(observed.competes.sum()),
        }
    return {
        "rows": len(inspection.frame),
        "rows_used": None if observed is None else len(observed),
        "columns": [
            {
                "name": column.name,
                "kind": column.kind,
                "role": column.role,
                "missing": missing[column.name],
                "label": column.label,
                "unit": column.unit,
                "reason": column.reason,
            }
            for column in inspection.columns
        ],
        "outcome": chosen,
        "question": inspection.question and asdict(inspection.question),
        "findings": output.findings_json(inspection.findings),
    }
