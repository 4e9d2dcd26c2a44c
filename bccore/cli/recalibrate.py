"""`bccore recalibrate`"""

from pathlib import Path
from typing import Any

import click

import bccore
from bccore.cli.options import takes
from bccore.cli.validate import print_changes
from bccore.workflows.options import RecalibrateOptions


@click.command("recalibrate")
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("source", metavar="DATA")
@takes(RecalibrateOptions, required=["output"])
def command(model_file: Path, source: str, options: dict[str, Any]) -> None:
    """Adapt a saved model's risks to another cohort or file, and save it as a new model."""
    from bccore.files.output import check_output
    from bccore.reports.patient_wording import origin_sentence
    from bccore.workflows.publishing import validate_and_recalibrate

    check_output(options["output"], model_file)
    model, validation = validate_and_recalibrate(bccore.load(model_file), source, options)
    click.echo(f"The recalibrated model is saved in {options['output']}.\n{origin_sentence(model)}")
    print_changes(validation)
