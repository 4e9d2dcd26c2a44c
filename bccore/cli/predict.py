"""`bccore predict`"""

from pathlib import Path
from typing import Any

import click

from bccore.cli import options as shared
from bccore.cli import output


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("patient_file", metavar="PATIENTS", type=Path)
@click.option("--interval", is_flag=True, help="Add each risk's 95% interval.")
@shared.read_options
def command(model_file: Path, patient_file: Path, interval: bool, **options: Any) -> None:
    """Write the patients as CSV, in their order, with a risk and flags for each.

    A row with an impossible value, or with nothing in it, gets no risk; the others are scored.
    """
    from bccore.files.export import to_csv
    from bccore.files.table import ReadOptions
    from bccore.patients.reading import read_patients
    from bccore.patients.scoring import score_patients
    from bccore.reports.patient_wording import file_sentence
    from bccore.store.models import load_model

    model = load_model(model_file)
    reading = shared.given(ReadOptions(), options)
    patients = read_patients(patient_file, model.schema.columns, options=reading)
    scored = score_patients(model, patients).require_any()
    click.echo(to_csv(scored.to_frame(interval)), nl=False)
    for finding in patients.findings:
        output.say_progress(finding.message)
    output.say_progress(f"Risk of {model.outcome.title}. {file_sentence(scored)}")
