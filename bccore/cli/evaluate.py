"""`bccore evaluate`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from bccore.cli import options as shared
from bccore.cli import output

if TYPE_CHECKING:
    from bccore.evaluation.supplied import Evaluation


@click.command("evaluate")
@click.argument("source", metavar="FILE")
@click.option("--outcome", metavar="COL", required=True, help="Whether the event happened.")
@click.option("--event", metavar="LABEL", multiple=True, help="A value that is the event.")
@shared.time_option
@click.option("--horizon", type=float, help="The time that the risks refer to, in its unit.")
@click.option("--patient-id", metavar="COL", help="Rows that share this are one patient's.")
@click.option(
    "--risk", metavar="COL", multiple=True, required=True, help="Risks; repeat it to compare."
)
@click.option("--percent", is_flag=True, help="The risks run from 0 to 100.")
@click.option("--threshold", type=float, help="From 0 to 1. Default: each column's mean risk.")
@shared.read_options
@shared.json_option
def command(
    source: str,
    risk: tuple[str, ...],
    percent: bool,
    threshold: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Judge risks that were computed elsewhere against what happened."""
    from bccore.cohorts.loading import load_table
    from bccore.data.roles import Roles
    from bccore.evaluation.supplied import evaluate_table
    from bccore.files.table import ReadOptions

    roles = shared.given(Roles(), options)
    table = load_table(source, options=shared.given(ReadOptions(), options))
    evaluation = evaluate_table(table, roles, risk, threshold, percent)
    used = {None, evaluation.supplied.outcome.column, *roles.times, *evaluation.risks}
    for finding in table.findings:
        if finding.column in used and finding.severity != "note":
            output.say_progress(finding.message)
    for why, count in evaluation.supplied.left_out:
        output.say_progress(f"Rows left out because {why}: {count:,}.")
    if as_json:
        output.print_json(evaluation.to_json())
    else:
        _describe(evaluation)


def _describe(evaluation: Evaluation) -> None:
    from bccore.evaluation import tables, wording

    event, observed = evaluation.supplied.outcome.title, evaluation.supplied.observed
    names = next(iter(evaluation.risks.values())).names
    click.echo(f"{len(observed):,} rows, {observed.labels.sum():,} with {event}.\n")
    output.print_table(tables.by_statistic(evaluation.risks, names))
    for column, metrics in evaluation.risks.items():
        sentences = (
            wording.auc_sentence(metrics, event),
            wording.calibration_sentence(metrics),
            wording.thousand_sentence(metrics, event),
            *tables.reasons(metrics, names),
        )
        click.echo("\n  ".join([f"\n{column}", *sentences]))
    if evaluation.comparisons:
        click.echo()
        pairs = {f"{a} minus {b}": pair for (a, b), pair in evaluation.comparisons.items()}
        output.print_table(tables.paired_table(pairs))
