"""`bccore evaluate`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import EvaluateOptions

if TYPE_CHECKING:
    from bccore.evaluation.supplied import Evaluation


@click.command("evaluate")
@click.argument("source", metavar="FILE")
@click.option(
    "--risk", metavar="COL", multiple=True, required=True, help="Risks; repeat it to compare."
)
@takes(EvaluateOptions, required=["outcome"])
@json_option
def command(source: str, risk: tuple[str, ...], as_json: bool, options: dict[str, Any]) -> None:
    """Judge risks that were computed elsewhere against what happened."""
    evaluation = bccore.evaluate(source, risk, **options)
    output.say_findings(each for each in evaluation.findings if each.severity != "note")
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
