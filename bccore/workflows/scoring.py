"""The verbs that use a trained model."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from bccore.cohorts.loading import Source
from bccore.errors import BccoreError, Finding, Use
from bccore.explanations import shapley
from bccore.files.output import check_output, write_output
from bccore.models.model import Model
from bccore.models.prevalence import with_prevalence
from bccore.patients.reading import read_for
from bccore.patients.scoring import Scored, score_patients
from bccore.store.models import load_model, save_model
from bccore.validation import external
from bccore.workflows.calling import verb
from bccore.workflows.choices import choices_from, read
from bccore.workflows.options import ExplainOptions, PredictOptions, SaveOptions, ValidateOptions


@verb
def save(model: Model, path: str | Path, **options: Unpack[SaveOptions]) -> None:
    """Write a model to a file, which holds no patient's row unless that is accepted.

    Parameters
    ----------
    model : what `train` or `load` returns
    path : path
    **options

    Examples
    --------
    >>> bccore.save(bccore.train("gbsg", "logistic"), "model.bccore")
    """
    write_output(check_output(path), save_model(model, options.get("accept_rows", False)))


@verb
def load(path: str | Path) -> Model:
    """Open a saved model. No code in the file is run.

    Parameters
    ----------
    path : path

    Examples
    --------
    >>> _ = bccore.train("gbsg", "logistic", output="model.bccore")
    >>> bccore.load("model.bccore").name
    'logistic'
    """
    return load_model(path)


@verb
def predict(model: Model, patients: Source, **options: Unpack[PredictOptions]) -> pd.DataFrame:
    """The patients, with `risk` and `flags` added. A row that is refused has no risk.

    Parameters
    ----------
    model : what `train` or `load` returns
    patients : frame or path
    **options

    Examples
    --------
    >>> patients = pd.DataFrame({"age": [52, -4], "size": [25, 25], "nodes": [4, 4]})
    >>> model = bccore.train("gbsg", "logistic", drop=["meno", "grade", "pgr", "er", "hormon"])
    >>> bccore.predict(model, patients).risk.notna().tolist()
    [True, False]
    """
    found = _score_and_warn(model, patients, options)
    scored = found.to_frame(options.get("interval", False), options.get("at", ()))
    if not isinstance(patients, pd.DataFrame):
        return scored
    # The caller's own columns keep their types and index; one that is named like ours is renamed.
    added = scored.iloc[:, found.patients.original.shape[1] :].set_axis(patients.index)
    own = patients.rename(columns={name: f"{name} (in file)" for name in added})
    return pd.concat([own, added], axis=1)


@verb
def explain(model: Model, patients: Source, **options: Unpack[ExplainOptions]) -> pd.DataFrame:
    """Each column's SHAP value, then `base` and `risk`. The values and base add up to the risk.

    Parameters
    ----------
    model : what `train` or `load` returns
    patients : frame or path
    **options

    Examples
    --------
    >>> patients = pd.DataFrame({"age": [52], "size": [25], "nodes": [4]})
    >>> model = bccore.train("gbsg", "logistic", drop=["meno", "grade", "pgr", "er", "hormon"])
    >>> list(bccore.explain(model, patients))
    ['age', 'size', 'nodes', 'base', 'risk']
    """
    tolerance, scored = tolerance_of(options), _score_and_warn(model, patients, options)
    found = shapley.explain(scored.model, scored.x[~scored.refused], tolerance, options.get("jobs"))
    index = patients.index if isinstance(patients, pd.DataFrame) else pd.RangeIndex(len(scored))
    names = [f"{n} (in file)" if n in ("base", "risk") else n for n in model.schema.names]
    parts = (
        pd.DataFrame(found.contributions, columns=names),
        pd.DataFrame({"base": found.base, "risk": found.risks}),
    )
    frame = pd.concat(parts, axis=1).set_axis((~scored.refused).nonzero()[0])
    return frame.reindex(range(len(scored))).set_axis(index)


@verb
def validate(model: Model, data: Source, **options: Unpack[ValidateOptions]) -> external.Validation:
    """Judge a model, unchanged, on another table. See the result's `metrics` and `findings`.

    Parameters
    ----------
    model : what `train` or `load` returns
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> model = bccore.train("rotterdam", "logistic", drop="chemo")
    >>> bccore.validate(model, "gbsg").metrics["auc"].lower > 0.6
    True
    """
    table, choices = read(data, options, model.steps.joined)
    matches, confirmed = options.get("match"), options.get("confirm", ())
    return external.validate(model, table, choices.roles, matches, confirmed=confirmed)


def score(
    model: Model, patients: Source, options: Mapping[str, Any]
) -> tuple[Scored, tuple[Finding, ...]]:
    """The patients' risks, and what was found in reading their file."""
    model = with_prevalence(model, options.get("prevalence"))
    found = read_for(model, patients, options=choices_from(options).reading)
    return score_patients(model, found).require_any(), tuple(found.findings)


def _score_and_warn(model: Model, patients: Source, options: Mapping[str, Any]) -> Scored:
    """A frame has no place for what concerns the whole file, such as a sheet that was not read."""
    scored, findings = score(model, patients, options)
    for finding in findings:
        if finding.severity != "note" or finding.code == "sheet":
            warnings.warn(finding.message, stacklevel=4)
    return scored


def tolerance_of(options: Mapping[str, Any]) -> float:
    tolerance = options.get("tolerance", shapley.TOLERANCE)
    if not 0 <= tolerance <= 1:
        raise BccoreError("The tolerance must be between 0 and 1.", "", Use("tolerance"))
    return tolerance
