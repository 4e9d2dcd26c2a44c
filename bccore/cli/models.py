"""The commands that use a saved model."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import (
    EquationOptions,
    PredictOptions,
    RecalibrateOptions,
    ValidateOptions,
)

if TYPE_CHECKING:
    from bccore.models.model import Model
    from bccore.validation.external import Validation


@click.command
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("patient_file", metavar="PATIENTS", type=Path)
@takes(PredictOptions)
def predict(model_file: Path, patient_file: Path, options: dict[str, Any]) -> None:
    """Write the patients as CSV, in their order, with a risk and flags for each.

    A row with an impossible value, or with nothing in it, gets no risk; the others are scored.
    """
    from bccore.files.export import to_csv
    from bccore.reports.patient_wording import file_sentence
    from bccore.workflows.scoring import score

    model = bccore.load(model_file)
    scored, findings = score(model, patient_file, options)
    frame = scored.to_frame(options.get("interval", False), options.get("at", ()))
    click.echo(to_csv(frame), nl=False)
    output.say_findings(findings)
    output.say_progress(f"Risk of {model.outcome.title}. {file_sentence(scored)}")


@click.command
@click.argument("model_file", metavar="MODEL", type=Path)
@takes(EquationOptions)
def equation(model_file: Path, options: dict[str, Any]) -> None:
    """Print a saved regression's equation, and write its spreadsheet or nomogram."""
    from bccore.equations import wording

    model = _load_unless_output(model_file, options.get("spreadsheet"), options.get("nomogram"))
    found = bccore.equation(model, **options)
    click.echo(f"{wording.purpose(found)}\n")
    output.print_table(wording.inputs_table(found))
    notes = textwrap.fill(f"{wording.notation(found)} {wording.NEEDS_EVERY_VALUE}", 100)
    click.echo(f"\n{found}\n\n{notes}")


@click.command
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("source", metavar="DATA")
@takes(RecalibrateOptions, required=["output"])
def recalibrate(model_file: Path, source: str, options: dict[str, Any]) -> None:
    """Adapt a saved model's risks to another cohort or file, and save it as a new model."""
    from bccore.reports.patient_wording import origin_sentence
    from bccore.workflows.publishing import validate_and_recalibrate

    before = _load_unless_output(model_file, options["output"])
    model, validation = validate_and_recalibrate(before, source, options)
    click.echo(f"The recalibrated model is saved in {options['output']}.\n{origin_sentence(model)}")
    _print_changes(validation)


@click.command
@click.argument("model_file", metavar="MODEL", type=Path)
@click.argument("source", metavar="DATA")
@takes(ValidateOptions)
@json_option
def validate(model_file: Path, source: str, as_json: bool, options: dict[str, Any]) -> None:
    """Judge a saved model, unchanged, on another cohort or file."""
    from bccore.evaluation import tables, wording

    model = bccore.load(model_file)
    validation = bccore.validate(model, source, **options)
    metrics, event = validation.metrics, validation.data.outcome.title
    if as_json:
        findings = output.findings_json(validation.findings)
        output.print_json(
            {**metrics.to_json(), "rows": len(metrics.observed), "findings": findings}
        )
        _print_changes(validation, err=True)
        return
    click.echo(f"{model.title} on {validation.data.name}: {len(metrics.observed):,} rows, {event}.")
    _print_changes(validation)
    click.echo()
    output.print_table(tables.by_statistic({model.title: metrics}, metrics.names))
    click.echo(f"\n{wording.auc_sentence(metrics, event)}\n{wording.calibration_sentence(metrics)}")


def _load_unless_output(model_file: Path, *outputs: str | None) -> "Model":
    """A verb is given the model and not its file, so it cannot know to spare that file."""
    from bccore.files.output import check_output

    for path in filter(None, outputs):
        check_output(path, model_file)
    return bccore.load(model_file)


def _print_changes(validation: "Validation", err: bool = False) -> None:
    """The rows, and the values in the columns that the model reads. Other columns play no part."""
    from bccore.data import told

    data, own = validation.data, validation.findings
    used = {None, data.outcome.column, *data.outcome.times, *validation.matched.values()}
    changes = [f for f in told.further_findings(data) if f.column in used and f not in own]
    click.echo(told.rows_sentence(data, scored=len(validation.rows)), err=err)
    output.print_findings([*own, *(f for f in changes if f.code != "sample-size")], err)
