"""`bccore train`"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from bccore.cli import options as shared
from bccore.cli import output
from bccore.errors import BccoreError


@click.command("train")
@click.argument("source", metavar="DATA")
@click.option("--model", "name", required=True, metavar="NAME", help="Such as logistic.")
@click.option("--output", "path", required=True, type=Path, metavar="FILE", help="The model file.")
@click.option("--accept-rows", is_flag=True, help="Save kNN or an SVM, with its patients' rows.")
@shared.role_options
@shared.read_options
@shared.recipe_options
def command(source: str, name: str, path: Path, accept_rows: bool, **options: Any) -> None:
    """Validate one model, fit it on all rows and save it. DATA is a cohort's name or a file."""
    from bccore.models.model import keeps_rows
    from bccore.reports.patient_wording import origin_sentence, validation_sentence
    from bccore.store.models import rows_warning, save_model
    from bccore.validation.final import train_model

    path = output.check_output(path, source, options["recipe"])
    name = name.lower()
    data, choices = shared.analysis(source, options)
    recipe = replace(choices.recipe, models=(name,))
    if keeps_rows(name, recipe) and not accept_rows:
        raise BccoreError(
            rows_warning(name), "Choose another model, or add --accept-rows to save it with them."
        )
    fitter = shared.fitter(options)
    model = train_model(output.compare_aloud(data, recipe, fitter), name, fitter)
    path.write_bytes(save_model(model, accept_rows))

    click.echo(f"{model.title}, for the risk of {model.outcome.title}, is saved in {path}.")
    click.echo(f"{origin_sentence(model)}\n{validation_sentence(model)}")
    output.print_findings(finding for finding in data.findings if finding.severity != "note")
