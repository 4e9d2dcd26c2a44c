"""One file for a model: a zip of JSON, plain arrays and the boosters' own formats."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from bccore.arrays import Floats
from bccore.cohorts import COHORTS
from bccore.errors import BccoreError, Use
from bccore.models.catalogue import CATALOGUE
from bccore.models.course import course
from bccore.models.model import Model
from bccore.patients.encoding import without_rare_names
from bccore.patients.scoring import score_rows
from bccore.preparation.schema import Schema
from bccore.store import schema as stored
from bccore.store.archive import Archive
from bccore.store.codec import Reader, Writer
from bccore.store.migrations import FORMAT, migrated

EXTENSION = "bccore"
TOLERANCE = 1e-6
UNNAMED = "a private table"

_AGAIN = "Copy it again from where it was saved, or train and save the model again."
ARCHIVE = Archive(
    "model",
    FORMAT,
    max_bytes=1_000_000_000,
    max_tree_bytes=100_000_000,
    if_foreign="Choose a file saved on the Patient page or by bccore train. "
    "A project opens under Open saved work.",
    if_damaged=_AGAIN,
    if_large="Use fewer columns or fewer trees.",
)


def rows_warning(name: str) -> str:
    return (
        f"{CATALOGUE[name].title} is made of training patients' rows, and anyone who has the "
        "file can read them."
    )


def rows_refusal(name: str) -> BccoreError:
    return BccoreError(
        rows_warning(name), "Choose another model, or accept that.", Use("accept_rows")
    )


def save_model(model: Model, accept_rows: bool = False) -> bytes:
    """The file's bytes. It holds patients' rows only if the model does and `accept_rows` is set."""
    if model.keeps_rows and not accept_rows:
        raise rows_refusal(model.name)
    writer = Writer()
    tree = {
        "model": writer.write(_anonymous(model)),
        "check": writer.write(_check_risks(model), stored.FloatArray),
    }
    return ARCHIVE.pack(tree, writer.parts)


def load_model(source: Path | str | bytes) -> Model:
    """Open a saved model. It gives the risks that it gave when it was saved, or it is refused."""
    file = io.BytesIO(source) if isinstance(source, bytes) else Path(source).expanduser().open("rb")
    with file, ARCHIVE.opening():
        number, parts = ARCHIVE.unpack(file)
        tree, reader = msgspec.json.decode(parts[ARCHIVE.tree]), Reader(parts)
        model = _built(migrated(tree["model"], number), reader)
        with np.errstate(all="ignore"):
            risks, expected = _check_risks(model), reader.read(tree["check"], stored.FloatArray)
            same = np.allclose(risks, expected, rtol=0, atol=TOLERANCE)
    if not same:
        raise BccoreError(
            "This model no longer gives the risks that it gave when it was saved.", _AGAIN
        )
    return model


def _anonymous(model: Model) -> Model:
    """Without the training file's name, or the names of rare categories."""
    public = any(model.origin.name == cohort.title for cohort in COHORTS.values())
    name = model.origin.name if public else UNNAMED
    fields = model.raw_fields
    return replace(
        model,
        origin=replace(model.origin, name=name),
        schema=_without_rare_names(model.schema),
        raw_fields=fields and replace(fields, schema=_without_rare_names(fields.schema)),
    )


def _without_rare_names(schema: Schema) -> Schema:
    return replace(schema, columns=tuple(map(without_rare_names, schema.columns)))


def _check_risks(model: Model) -> Floats:
    """The synthetic rows' risks, from every pipeline in the model."""
    pipelines = model.pipeline, *model.uncertainty.replicas
    return np.array([each.risk(model.background) for each in pipelines])


def _built(tree: Any, reader: Reader) -> Model:
    model = reader.read(tree, stored.Model)
    # What the check of its risks does not reach is tried here, and not first on a patient.
    half_unknown = np.where(
        np.arange(len(model.fields.schema.columns)) % 2, np.nan, model.fields.profile.examples
    )
    scored = score_rows(model, np.vstack([model.fields.profile.examples, half_unknown]))
    if model.hazards:
        course(model, scored.x)
    else:
        model.interval(scored.x)
    profile, width = model.profile, len(model.schema.columns)
    by_column = (profile.low, profile.high, profile.typical_low, profile.typical_high)
    if (
        model.name not in CATALOGUE
        or not {"auc", "oe_ratio", "sensitivity", "specificity"} <= model.performance.keys()
        or {each.shape for each in (*by_column, profile.whole, profile.weights)} != {(width,)}
    ):
        raise ValueError(model.name)
    return model
