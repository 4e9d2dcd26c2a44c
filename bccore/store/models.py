"""One file for a model: a zip of JSON, plain arrays and the boosters' own formats."""

import io
import zipfile
from dataclasses import replace
from importlib.metadata import version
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
from bccore.store.codec import LaterRelease, Reader, Writer, checksum
from bccore.store.migrations import FORMAT, migrated

EXTENSION = "bccore"
MANIFEST, TREE = "bccore-model.json", "model.json"
MAX_BYTES = 1_000_000_000  # after unpacking
MAX_TREE_BYTES = 100_000_000
TOLERANCE = 1e-6
UNNAMED = "a private table"

_AGAIN = "Copy it again from where it was saved, or train and save the model again."


def rows_warning(name: str) -> str:
    return (
        f"{CATALOGUE[name].title} is made of training patients' rows, and anyone who has the "
        "file can read them."
    )


def save_model(model: Model, accept_rows: bool = False) -> bytes:
    """The file's bytes. It holds patients' rows only if the model does and `accept_rows` is set."""
    if model.keeps_rows and not accept_rows:
        raise BccoreError(
            rows_warning(model.name), "Choose another model, or accept that.", Use("accept_rows")
        )
    writer = Writer()
    tree = {
        "model": writer.write(_anonymous(model)),
        "check": writer.write(_check_risks(model), stored.FloatArray),
    }
    parts = {TREE: msgspec.json.encode(tree), **writer.parts}
    _check_size(sum(map(len, parts.values())), len(parts[TREE]))
    manifest = {"format": FORMAT, "written_by": version("bccore"), "sha256": checksum(parts[TREE])}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {MANIFEST: msgspec.json.encode(manifest), **parts}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load_model(source: Path | str | bytes) -> Model:
    """Open a saved model. It gives the risks that it gave when it was saved, or it is refused."""
    with (
        io.BytesIO(source)
        if isinstance(source, bytes)
        else Path(source).expanduser().open("rb") as file
    ):
        try:
            number, parts = _unpack(file)
            tree, reader = msgspec.json.decode(parts[TREE]), Reader(parts)
            model = _built(migrated(tree["model"], number), reader)
            with np.errstate(all="ignore"):
                risks, expected = _check_risks(model), reader.read(tree["check"], stored.FloatArray)
                same = np.allclose(risks, expected, rtol=0, atol=TOLERANCE)
        except (BccoreError, ImportError, MemoryError):
            raise
        except Exception:  # each library has its own errors for bytes that it cannot read
            raise BccoreError("This model file is damaged.", _AGAIN) from None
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


def _check_size(size: int, tree_size: int) -> None:
    if size > MAX_BYTES or tree_size > MAX_TREE_BYTES:
        raise BccoreError(
            f"This model is larger than a model file may be: {MAX_BYTES / 1e6:,g} MB once "
            f"unpacked, of which {MAX_TREE_BYTES / 1e6:,g} MB may describe it.",
            "Use fewer columns or fewer trees.",
        )


def _unpack(file: io.BufferedIOBase) -> tuple[int, dict[str, bytes]]:
    """The format's number, and the members."""
    foreign = BccoreError(
        "This is not a bccore model file.",
        "Choose a file saved on the Patient page or by bccore train.",
    )
    # A file of ours that was cut short still starts with the manifest's name.
    if MANIFEST.encode() not in file.read(100) and not zipfile.is_zipfile(file):
        raise foreign
    with zipfile.ZipFile(file) as archive:
        members = {member.filename: member for member in archive.infolist()}
        if MANIFEST not in members:
            raise foreign
        sizes = {name: member.file_size for name, member in members.items()}
        _check_size(sum(sizes.values()), sizes[MANIFEST] + sizes.get(TREE, 0))

        def read(name: str) -> bytes:
            if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(name)  # the other methods unpack without a limit
            with archive.open(name) as part:
                return part.read(sizes[name])

        manifest = msgspec.json.decode(read(MANIFEST))
        if (number := msgspec.convert(manifest["format"], int)) > FORMAT:
            raise BccoreError(
                f"This model file has format {number}, and this bccore reads format {FORMAT}.",
                "Upgrade bccore to open it.",
            )
        parts = {name: read(name) for name in members if name != MANIFEST}
    for name, content in parts.items():
        if checksum(content) != (manifest["sha256"] if name == TREE else name.partition(".")[0]):
            raise ValueError(name)
    return number, parts


def _built(tree: Any, reader: Reader) -> Model:
    try:
        model = reader.read(tree, stored.Model)
    except LaterRelease:
        raise BccoreError(
            "This model file holds something that this bccore does not know.",
            "It may come from a later release: upgrade bccore to open it.",
        ) from None
    # What the check of its risks does not reach is tried here, and not first on a patient.
    half_unknown = np.where(
        np.arange(len(model.fields.schema.columns)) % 2, np.nan, model.fields.profile.examples
    )
    scored = score_rows(model, np.vstack([model.fields.profile.examples, half_unknown]))
    course(model, scored.x) if model.hazards else model.interval(scored.x)
    profile, width = model.profile, len(model.schema.columns)
    by_column = (profile.low, profile.high, profile.typical_low, profile.typical_high)
    if (
        model.name not in CATALOGUE
        or not {"auc", "oe_ratio", "sensitivity", "specificity"} <= model.performance.keys()
        or {each.shape for each in (*by_column, profile.whole, profile.weights)} != {(width,)}
    ):
        raise ValueError(model.name)
    return model
