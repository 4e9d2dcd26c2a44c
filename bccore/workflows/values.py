"""A value as a person typed or passed it, as the type that is declared, or else a plain error."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from bccore.errors import BccoreError, Use
from bccore.phrases import joined, listing

_WANTED = {
    "Model": "a model, from bccore.train or bccore.load",
    "Comparison": "a comparison, from bccore.compare",
    "DataFrame": "a pandas frame or a file's path",
    "Path": "a file's path",
    "Mapping": "a dictionary of names and values",
    "bool": "True or False",
    "int": "a whole number",
    "float": "a number",
    "str": "a name",
}


def kinds_of(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def converted(name: str, value: Any, hint: Any) -> Any:
    """Text may stand for a number, a number for a name, and one name for a tuple of them."""
    if type(value).__module__ == "numpy" or type(value).__name__.endswith("Index"):
        value = value.tolist()
    kinds = kinds_of(hint)
    containers = {get_origin(kind): get_args(kind) for kind in kinds}
    if Sequence in containers:
        several = value if isinstance(value, list | tuple | set | range) else [value]
        return tuple(converted(name, each, containers[Sequence][0]) for each in several)
    if Mapping in containers and isinstance(value, Mapping):
        keys, values = containers[Mapping]
        return {converted(name, k, keys): converted(name, v, values) for k, v in value.items()}
    if any(isinstance(value, kind) for kind in kinds if not get_origin(kind)):
        return value
    if isinstance(value, str | int | float) and Mapping not in containers:
        for kind in kinds:
            with suppress(ValueError, KeyError):
                return _read(value, kind, kinds)
    raise BccoreError(f"{_shown(value)} cannot be used here.", f"Give {_wanted(kinds)}.", Use(name))


def _read(value: str | float, kind: Any, kinds: tuple[Any, ...]) -> Any:
    text = str(value).strip().lower()
    if get_origin(kind) is Literal:
        return {choice: choice for choice in get_args(kind)}[text]
    if kind is bool:
        words = {"true": True, "false": False}
        return (words if int in kinds else words | {"1": True, "0": False})[text]
    if kind is int:
        return int(text.removesuffix(".0"))
    if kind is float:
        return float(text)
    if kind is str and Path not in kinds:
        from bccore.files.words import cell_text

        return cell_text(value)
    raise ValueError


def _shown(value: Any) -> str:
    """Alike whether it was typed or passed. Any other object could hold patients' values."""
    return (
        f"'{value}'" if isinstance(value, str | int | float | None) else f"A {type(value).__name__}"
    )


def _wanted(kinds: tuple[Any, ...]) -> str:
    names = {kind.__name__ for kind in kinds if kind is not NoneType}
    words = [text for name, text in _WANTED.items() if name in names]
    words = [_WANTED["float"]] if "float" in names else words[:1]
    words += [listing(get_args(kind), "or") for kind in kinds if get_origin(kind) is Literal]
    return joined(words, "or")
