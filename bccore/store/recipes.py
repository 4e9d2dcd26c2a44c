"""All choices behind a result, as a JSON file that gives the same numbers again."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import msgspec

from bccore.cohorts.loading import Source, build_dataset, load_table
from bccore.data.dataset import Dataset
from bccore.data.roles import Roles, find_column
from bccore.errors import BccoreError
from bccore.evaluation.thresholds import ThresholdRule
from bccore.files.table import ReadOptions
from bccore.models.recipe import Recipe

FORMAT = 1


@dataclass(frozen=True)
class RecipeFile:
    recipe: Recipe = field(default_factory=Recipe)
    roles: Roles = field(default_factory=Roles)
    reading: ReadOptions = field(default_factory=ReadOptions)
    bccore_recipe: int = FORMAT

    def load(self, source: Source) -> tuple[Dataset, "RecipeFile"]:
        """The dataset under these choices, and the choices in its own spelling of the columns."""
        table = load_table(source, options=self.reading).including([self.recipe.split_by])
        data = build_dataset(table, self.roles)
        names, recipe = list(data.frame.columns), self.recipe
        recipe = replace(
            recipe,
            split_by=recipe.split_by and find_column(recipe.split_by, names),
            transform_columns=tuple(find_column(name, names) for name in recipe.transform_columns),
        )
        return data, replace(self, recipe=recipe)

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @classmethod
    def from_json(cls, content: bytes) -> "RecipeFile":
        try:
            given = msgspec.json.decode(content.decode("utf-8-sig"), type=dict[str, Any])
            if "bccore_recipe" not in given:
                raise BccoreError("This is not a bccore recipe: it has no bccore_recipe key.")
            if (number := msgspec.convert(given["bccore_recipe"], int)) > FORMAT:
                raise BccoreError(
                    f"This recipe has format {number}, and this bccore reads format {FORMAT}.",
                    "Upgrade bccore.",
                )
            parsed = msgspec.convert(given, cls)
        except UnicodeDecodeError:
            raise BccoreError(
                "The recipe cannot be read: it is not a text file in UTF-8."
            ) from None
        except msgspec.DecodeError as error:
            raise BccoreError(f"The recipe cannot be read: {error}.") from None
        _refuse_unknown_keys(given, parsed)
        return parsed


def parse_rule(text: str) -> ThresholdRule:
    """A threshold rule as people type it."""
    text = text.strip().lower()
    if text == "youden":
        return ThresholdRule()
    kind, _, value = text.rpartition("=")
    if kind != "youden":
        with suppress(ValueError):
            return msgspec.convert({"kind": kind or "fixed", "value": float(value)}, ThresholdRule)
    raise BccoreError(
        f"The threshold cannot be {text!r}.",
        "Give youden, a risk such as 0.2, sensitivity=S, specificity=S or cost=C.",
    )


def refuse_idle_options(recipe: Recipe, given: Collection[str]) -> None:
    """`given` names the fields that the user set. One without effect would look as if applied."""
    needs = {
        "lam": (
            "--lambda",
            "--transform box-cox or yeo-johnson",
            recipe.lam is None or recipe.transform in ("box-cox", "yeo-johnson"),
        ),
        "transform_on": (
            "Choosing the columns to transform",
            "--transform",
            recipe.transform != "none",
        ),
        "features": ("--features", "--select, to say how they are chosen", recipe.select != "auto"),
        "search": ("--search", "--tune", recipe.tune),
    }
    for name, (option, other, met) in needs.items():
        if name in given and not met:
            raise BccoreError(f"{option} needs {other}.")


def _refuse_unknown_keys(given: dict[str, Any], parsed: Any) -> None:
    """A misspelt key would otherwise be ignored, and the result silently differ."""
    known = [item.name for item in fields(parsed)]
    for key, value in given.items():
        if key not in known:
            raise BccoreError(
                f"The recipe has an unknown key, {key!r}.", f"Use one of {', '.join(known)}."
            )
        if is_dataclass(getattr(parsed, key)):
            _refuse_unknown_keys(value, getattr(parsed, key))
