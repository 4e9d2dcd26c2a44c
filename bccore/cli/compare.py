"""`bccore compare`"""

from dataclasses import asdict
from typing import Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import CompareOptions


@click.command("compare")
@click.argument("source", metavar="DATA")
@takes(CompareOptions)
@json_option
def command(source: str, as_json: bool, options: dict[str, Any]) -> None:
    """Compare models by cross-validation. DATA is a cohort's name or a file."""
    from bccore.validation.leaderboard import notes

    comparison = bccore.compare(source, **options)
    data, recommendation = comparison.data, bccore.recommend(comparison)
    if as_json:
        output.print_json(
            {
                "rows": len(data),
                "predictors": [column.name for column in data.predictors],
                "outcome": data.outcome.title,
                "findings": output.findings_json(data.findings),
                "recommended": recommendation.model,
                "models": {
                    n: result.metrics().to_json() for n, result in comparison.results.items()
                },
                "failures": dict(comparison.failures),
                "notes": notes(comparison),
                "recipe": asdict(comparison.recipe),
            }
        )
        output.print_changes(data, err=True)
        return
    click.echo(f"{data.name}: {len(data):,} rows, {len(data.predictors):,} predictors.")
    click.echo(f"Predicting {data.outcome.title}. {comparison.recipe.summary}.\n")
    output.print_table(bccore.leaderboard(comparison))
    click.echo("\n".join(["", recommendation.sentence, *notes(comparison)]))
    output.print_changes(data)
