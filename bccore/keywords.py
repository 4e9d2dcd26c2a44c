"""The Python interface's keyword arguments, as the objects that they stand for."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from bccore.errors import BccoreError
from bccore.store.recipes import RecipeFile, parse_rule, refuse_idle_options

_LISTS = ("event", "drop", "keep", "models", "members", "transform_columns")


def choices_from(
    keywords: Mapping[str, Any], parts: tuple[str, ...] = ("reading", "roles")
) -> RecipeFile:
    """Each keyword goes to the first of the file's `parts` that has a field of its name."""
    given = dict(keywords)
    saved = given.pop("recipe", None) if "recipe" in parts else None
    choices = RecipeFile.from_json(Path(saved).read_bytes()) if saved else RecipeFile()
    label_encode = given.pop("label_encode", None) if "recipe" in parts else None
    for name in _LISTS:
        if name in given:
            given[name] = as_names(given[name])
    for part in parts:
        current = getattr(choices, part)
        own = {item.name: given.pop(item.name) for item in fields(current) if item.name in given}
        if part == "recipe":
            own = _for_recipe(own, label_encode)
        choices = replace(choices, **{part: replace(current, **own)})
        refuse_idle_options(choices.recipe, own)
    if given:
        raise BccoreError(f"There is no option called {next(iter(given))!r} here.")
    return choices


def as_names(value: Any) -> tuple[str, ...]:
    """One name or label, or several."""
    several = isinstance(value, list | tuple | set)
    return tuple(str(item) for item in (value if several else [value]))


def _for_recipe(own: dict[str, Any], label_encode: bool | None) -> dict[str, Any]:
    if label_encode is not None:  # `encoding` is the file's
        own["encoding"] = "label" if label_encode else "one-hot"
    if own.get("transform_columns"):
        own.setdefault("transform_on", "chosen")
    if own.get("lam") == "mle":
        own["lam"] = None
    if isinstance(own.get("threshold"), int | float | str):
        own["threshold"] = parse_rule(str(own["threshold"]))
    if isinstance(own.get("settings"), Mapping):
        own["settings"] = tuple(
            (model, name, value)
            for model, values in own["settings"].items()
            for name, value in values.items()
        )
    return own
