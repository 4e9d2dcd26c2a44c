"""The commands that fit models to a table."""

from dataclasses import asdict
from typing import Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import CompareOptions, ReportOptions, TrainOptions


@click.command
@click.argument("source", metavar="DATA")
@takes(CompareOptions)
@json_option
def compare(source: str, as_json: bool, options: dict[str, Any]) -> None:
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


@click.command
@click.argument("source", metavar="DATA")
@click.option("--model", "name", required=True, metavar="NAME", help="Such as logistic.")
@takes(TrainOptions, required=["output"])
def train(source: str, name: str, options: dict[str, Any]) -> None:
    """Validate one model, fit it on all rows and save it. DATA is a cohort's name or a file."""
    from bccore.reports.patient_wording import origin_sentence, validation_sentence
    from bccore.workflows.training import train_with_comparison

    model, comparison = train_with_comparison(source, name, options)
    data, path = comparison.data, options["output"]
    click.echo(f"{model.title}, for the risk of {model.outcome.title}, is saved in {path}.")
    click.echo(f"{origin_sentence(model)}\n{validation_sentence(model)}")
    output.print_changes(data)


@click.command
@click.argument("source", metavar="DATA")
@click.option("--output", "path", required=True, metavar="FILE", help="FILE.html or FILE.docx.")
@takes(ReportOptions)
def report(source: str, path: str, options: dict[str, Any]) -> None:
    """Compare models and write one report. DATA is a cohort's name or a file."""
    from bccore.workflows.training import write_report

    data = write_report(source, path, options)
    advice = " Open it in a browser, and print it there for a PDF."
    click.echo(f"The report is in {path}.{'' if path.lower().endswith('.docx') else advice}")
    output.print_changes(data)
