"""The verbs that turn a trained model into something that others can use."""

from pathlib import Path
from typing import Any, Unpack, get_args

from bccore.cohorts.loading import Source
from bccore.equations.equation import Equation, equation_of
from bccore.errors import BccoreError, Use
from bccore.files.output import signed, write_output
from bccore.models.model import Model
from bccore.models.prevalence import with_prevalence
from bccore.store.models import save_model
from bccore.validation.external import Validation
from bccore.validation.updating import recalibrated
from bccore.workflows.calling import check_outputs, verb
from bccore.workflows.options import (
    EquationOptions,
    FigureFormat,
    RecalibrateOptions,
    ValidateOptions,
)
from bccore.workflows.scoring import validate


@verb
def equation(model: Model, **options: Unpack[EquationOptions]) -> Equation:
    """A logistic or Cox model's equation, after calibration. Print the result to read it.

    Parameters
    ----------
    model : what `train` or `load` returns
    **options

    Examples
    --------
    >>> equation = bccore.equation(bccore.train("gbsg", "logistic"), spreadsheet="risk.xlsx")
    >>> equation.printed()[-1]
    'risk = 1 / (1 + exp(−LP))'
    """
    workbook, picture = options.get("spreadsheet"), options.get("nomogram")
    check_outputs(None, options, spreadsheet=workbook, nomogram=picture)
    found, files = equation_of(with_prevalence(model, options.get("prevalence"))), {}
    if workbook:
        from bccore.equations.spreadsheet import spreadsheet

        files[workbook] = spreadsheet(found)
    if picture:
        files[picture] = _nomogram(found, Path(picture).suffix[1:].lower())
    for path, content in files.items():
        write_output(path, content)
    return found


def _nomogram(found: Equation, suffix: Any) -> bytes:
    from bccore.equations.nomogram import nomogram_of
    from bccore.plots.images import draw  # Plotly is slow to import
    from bccore.plots.nomogram import nomogram_figure

    if suffix not in get_args(FigureFormat):
        raise BccoreError("The name must end in .svg, .pdf, .png or .tiff.", "", Use("nomogram"))
    return signed(draw([nomogram_figure(nomogram_of(found))], suffix)[0])


@verb
def recalibrate(model: Model, data: Source, **options: Unpack[RecalibrateOptions]) -> Model:
    """The model with its risks adapted to another table, which is read as by `validate`.

    Parameters
    ----------
    model : what `train` or `load` returns
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> model = bccore.recalibrate(bccore.train("rotterdam", "logistic", drop="chemo"), "gbsg")
    >>> round(model.performance["oe_ratio"].estimate, 1)
    1.0
    """
    return validate_and_recalibrate(model, data, dict(options))[0]


def validate_and_recalibrate(
    model: Model, data: Source, options: dict[str, Any]
) -> tuple[Model, Validation]:
    check_outputs(data, options, output=options.get("output"))
    reading = {name: options[name] for name in options.keys() & ValidateOptions.__annotations__}
    validation = validate(model, data, **reading)
    updated = recalibrated(validation, options.get("slope", False))
    if "output" in options:
        write_output(options["output"], save_model(updated, options.get("accept_rows", False)))
    return updated, validation
