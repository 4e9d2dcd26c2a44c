"""Those members of a project file that are neither arrays nor objects of its schema."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from bccore.cohorts import COHORTS
from bccore.errors import BccoreError, Use
from bccore.store import project_schema as stored
from bccore.store.codec import MEMBERS, LaterRelease, MemberFormat
from bccore.store.recipes import RecipeFile
from bccore.store.schema import BoolArray, FloatArray, IntArray

Cells = stored.Numbers | stored.Categories | stored.Texts
_CODES = "<i4"


def write_frame(frame: pd.DataFrame) -> bytes:
    """Nothing in it is compressed or referred to, so its size bounds the frame's."""
    return msgspec.msgpack.encode((len(frame), [_cells(str(n), c) for n, c in frame.items()]))


def read_frame(content: bytes) -> pd.DataFrame:
    rows, columns = msgspec.msgpack.decode(content, type=tuple[int, list[Cells]])
    return pd.DataFrame({each.name: _values(each) for each in columns}, pd.RangeIndex(rows))


def _cells(name: str, column: pd.Series) -> Cells:
    dtype: Any = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy(_CODES).tobytes()
        return stored.Categories(name, list(dtype.categories), bool(dtype.ordered), codes)
    if dtype.kind == "O":
        return stored.Texts(name, column.to_numpy(object, na_value=None).tolist())
    return stored.Numbers(name, dtype.str, column.to_numpy().tobytes())


def _values(cells: Cells) -> Any:
    if isinstance(cells, stored.Categories):
        dtype = pd.CategoricalDtype(pd.Index(cells.labels, dtype="str"), cells.ordered)
        return pd.Categorical.from_codes(np.frombuffer(cells.codes, _CODES), dtype=dtype)
    if isinstance(cells, stored.Texts):
        return pd.array(cells.values, dtype="str")
    return np.frombuffer(cells.values, cells.dtype)


def _write_counts(counts: pd.Series) -> bytes:
    return write_frame(pd.DataFrame({"label": counts.index, "count": counts.to_numpy()}))


def _read_counts(content: bytes) -> pd.Series:
    return read_frame(content).set_index("label")["count"].rename_axis(None)


def _read_upload(content: bytes) -> str | bytes:
    """A file's bytes or a cohort's name. Other text would be read as a path on the server."""
    source = msgspec.msgpack.decode(content)
    if not isinstance(source, bytes) and source not in COHORTS:
        raise LaterRelease
    return source


def _write_problem(error: BccoreError) -> bytes:
    uses = [(use.option, use.value) for use in error.remedy]
    return msgspec.json.encode((error.problem, error.hint, uses))


def _read_problem(content: bytes) -> BccoreError:
    form = tuple[str, str, list[tuple[str, str | None]]]
    problem, hint, uses = msgspec.json.decode(content, type=form)
    return BccoreError(problem, hint, *(Use(*use) for use in uses))


def _in_recipe(
    wrap: Callable[[Any], RecipeFile], take: Callable[[RecipeFile], Any]
) -> MemberFormat:
    def read(content: bytes) -> Any:
        try:
            return take(RecipeFile.from_json(content))
        except BccoreError:  # its checksum was right, so it is as a release wrote it
            raise LaterRelease from None

    return MemberFormat("recipe.json", lambda value: wrap(value).to_json(), read)


_INTS = MEMBERS[IntArray]
PROJECT_MEMBERS: dict[object, MemberFormat] = {
    **{form: MEMBERS[form] for form in (FloatArray, IntArray, BoolArray)},
    stored.Frame: MemberFormat("frame.msgpack", write_frame, read_frame),
    stored.Counts: MemberFormat("frame.msgpack", _write_counts, _read_counts),
    stored.RowNumbers: MemberFormat("npy", _INTS.write, lambda part: pd.Index(_INTS.read(part))),
    stored.Content: MemberFormat("upload.msgpack", msgspec.msgpack.encode, _read_upload),
    stored.Problem: MemberFormat("problem.json", _write_problem, _read_problem),
    stored.Choices: _in_recipe(lambda choices: choices, lambda file: file),
    stored.Roles: _in_recipe(lambda roles: RecipeFile(roles=roles), lambda file: file.roles),
    stored.Reading: _in_recipe(lambda how: RecipeFile(reading=how), lambda file: file.reading),
}
