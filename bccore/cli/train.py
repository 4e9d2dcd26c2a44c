"""`bccore train`"""

from typing import Any

import click

from bccore.cli import output
from bccore.cli.options import takes
from bccore.workflows.options import TrainOptions


@click.command("train")
@click.argument("source", metavar="DATA")
@click.option("--model", "name", required=True, metavar="NAME", help="Such as logistic.")
@takes(TrainOptions, required=["output"])
def command(source: str, name: str, options: dict[str, Any]) -> None:
    """Validate one model, fit it on all rows and save it. DATA is a cohort's name or a file."""
    from bccore.reports.patient_wording import origin_sentence, validation_sentence
    from bccore.workflows.training import train_with_comparison

    model, comparison = train_with_comparison(source, name, options)
    data, path = comparison.data, options["output"]
    click.echo(f"{model.title}, for the risk of {model.outcome.title}, is saved in {path}.")
    click.echo(f"{origin_sentence(model)}\n{validation_sentence(model)}")
    output.print_changes(data)
