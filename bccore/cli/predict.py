"""`bccore predict`"""

from pathlib import Path
from typing import Any

import click

from bccore.cli import output
from bccore.cli.options import takes
from bccore.workflows.options import PredictOptions
from bccore.workflows.wording import on_command_line


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("patient_file", metavar="PATIENTS", type=Path)
@takes(PredictOptions)
def command(model_file: Path, patient_file: Path, options: dict[str, Any]) -> None:
    """Write the patients as CSV, in their order, with a risk and flags for each.

    A row with an impossible value, or with nothing in it, gets no risk; the others are scored.
    """
    from bccore.files.export import to_csv
    from bccore.reports.patient_wording import file_sentence
    from bccore.workflows.scoring import load, score

    model = load(model_file)
    scored, findings = score(model, patient_file, options)
    click.echo(
        to_csv(scored.to_frame(options.get("interval", False), options.get("at", ()))), nl=False
    )
    for finding in findings:
        output.say_progress(on_command_line(finding))
    output.say_progress(f"Risk of {model.outcome.title}. {file_sentence(scored)}")
