"""`bccore compare`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from bccore.cli import options as shared
from bccore.cli import output
from bccore.errors import BccoreError


@click.command("compare")
@click.argument("source", metavar="DATA")
@shared.role_options
@shared.read_options
@shared.recipe_options
@click.option("--predictions", type=Path, metavar="FILE.csv", help="Write the held-out risks.")
@click.option("--save-recipe", type=Path, metavar="FILE.json", help="Write all choices made.")
@shared.json_option
def command(
    source: str, predictions: Path | None, save_recipe: Path | None, as_json: bool, **options: Any
) -> None:
    """Compare models by cross-validation. DATA is a cohort's name or a file."""
    from bccore.files.export import to_csv
    from bccore.validation.leaderboard import leaderboard, notes, recommend

    predictions = predictions and output.check_output(predictions, source, options["recipe"])
    save_recipe = save_recipe and output.check_output(save_recipe, source)
    if predictions and save_recipe and predictions.resolve() == save_recipe.resolve():
        raise BccoreError("The predictions and the recipe need different files.")
    data, choices = shared.analysis(source, options)
    comparison = output.compare_aloud(data, choices.recipe, shared.fitter(options))
    data, recommendation = comparison.data, recommend(comparison)
    assert recommendation is not None
    if predictions:
        predictions.write_bytes(to_csv(comparison.predictions()))
    if save_recipe:
        save_recipe.write_bytes(choices.to_json())

    if as_json:
        output.print_json(
            {
                "rows": len(data),
                "predictors": [column.name for column in data.predictors],
                "outcome": data.outcome.title,
                "findings": [asdict(finding) for finding in data.findings],
                "recommended": recommendation.model,
                "models": {
                    n: result.metrics().to_json() for n, result in comparison.results.items()
                },
                "failures": dict(comparison.failures),
                "notes": notes(comparison),
                "recipe": asdict(comparison.recipe),
            }
        )
        return
    click.echo(f"{data.name}: {len(data):,} rows, {len(data.predictors):,} predictors.")
    click.echo(f"Predicting {data.outcome.title}. {comparison.recipe.summary}.\n")
    output.print_table(leaderboard(comparison))
    click.echo("\n".join(["", recommendation.sentence, *notes(comparison)]))
    output.print_findings(finding for finding in data.findings if finding.severity != "note")
