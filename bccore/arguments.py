"""What a Python user passes, as the types that the verbs declare, or else a plain error."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
import pandas as pd

from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.evaluation.thresholds import ThresholdRule
from bccore.files.table import ReadOptions
from bccore.files.words import cell_text
from bccore.models.model import Model
from bccore.models.recipe import Recipe
from bccore.phrases import listing
from bccore.validation.comparison import Comparison
from bccore.verb import file_problem

# A later entry wins: `encoding` is the file's, and some are not given as they are stored.
_OPTIONS: dict[str, Any] = {
    **get_type_hints(Recipe),
    **get_type_hints(Roles),
    **get_type_hints(ReadOptions),
    "recipe": str | Path,
    "lam": float | Literal["mle"],
    "threshold": str | ThresholdRule,
    "settings": Mapping[str, Mapping[str, bool | int | float]],
    "label_encode": bool,
    "transform_all": bool,
}
_WANTED = {
    _OPTIONS["settings"]: '{"model": {"setting": value}}',
    Model: "a model, from bccore.train or bccore.load",
    Comparison: "a comparison, from bccore.compare",
    pd.DataFrame: "a pandas frame or a file's path",
    Path: "a file's path",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a name",
}


def checked(verb: Callable[..., Any]) -> Callable[..., Any]:
    """A keyword that is None is left at its default."""
    signature, hints = inspect.signature(verb), _OPTIONS | get_type_hints(verb)

    @wraps(verb)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind(*arguments, **keywords).arguments
        needed = {name for name, each in signature.parameters.items() if each.default is each.empty}
        given |= given.pop("options", {})
        if "transform_column" in given:
            given["transform_columns"] = given.pop("transform_column")
        typed = {
            name: _typed(name, value, hints[name]) if name in hints else value
            for name, value in given.items()
            if value is not None or name in needed
        }
        if typed.pop("transform_all", False):
            typed["transform_on"] = "all"
        try:
            return verb(**typed)
        except OSError as error:
            raise BccoreError(file_problem(error)) from None

    return call


def _typed(name: str, value: Any, hint: Any) -> Any:
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if any(isinstance(kind, type) and isinstance(value, kind) for kind in kinds):
        return value
    if {Path, Model, Comparison}.isdisjoint(kinds):
        for kind in kinds:
            with suppress(msgspec.ValidationError):
                return msgspec.convert(_plain(value, kind), kind, strict=False)
    wanted = next((text for kind, text in _WANTED.items() if kind in kinds), "")
    if get_origin(hint) is Literal:
        wanted = listing(get_args(hint), "or")
    shown = (
        repr(value) if isinstance(value, str | float | None) else f"of type {type(value).__name__}"
    )
    raise BccoreError(f"{name} cannot be {shown}.", wanted and f"Give {wanted}.")


def _plain(value: Any, kind: Any) -> Any:
    """Without NumPy's types. A name may be a number, and one name stands for a list."""
    origin, parts = get_origin(kind), get_args(kind)
    if isinstance(value, np.generic | np.ndarray | pd.Index):
        value = value.tolist()
    if origin is Mapping and isinstance(value, Mapping):
        return {_plain(key, parts[0]): _plain(each, parts[1]) for key, each in value.items()}
    if origin in (tuple, Sequence):
        several = isinstance(value, list | tuple | set | range)
        return [_plain(each, parts[0]) for each in (value if several else [value])]
    return cell_text(value) if kind is str and isinstance(value, int | float) else value
