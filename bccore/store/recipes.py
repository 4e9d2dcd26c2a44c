"""All choices behind a result, as a JSON file that gives the same numbers again."""

from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import msgspec

from bccore.data.dataset import Dataset
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.files.table import ReadOptions
from bccore.models.recipe import Recipe

FORMAT = 2


@dataclass(frozen=True)
class Resolved:
    """What the roles came to on the table that the recipe was run on."""

    outcome: str
    event: tuple[str, ...]
    horizon: float | None
    predictors: tuple[str, ...]


@dataclass(frozen=True)
class RecipeFile:
    recipe: Recipe = field(default_factory=Recipe)
    roles: Roles = field(default_factory=Roles)
    reading: ReadOptions = field(default_factory=ReadOptions)
    resolved: Resolved | None = None
    bccore_recipe: int = FORMAT

    def resolved_on(self, data: Dataset) -> "RecipeFile":
        names = tuple(c.name for c in data.predictors if c.name != self.recipe.split_by)
        outcome = data.outcome
        resolved = Resolved(outcome.column, outcome.event, outcome.horizon, names)
        return replace(self, resolved=resolved, bccore_recipe=FORMAT)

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


def _refuse_unknown_keys(given: dict[str, Any], parsed: Any) -> None:
    """A misspelt key would otherwise be ignored, and the result silently differ."""
    known = [item.name for item in fields(parsed)]
    for key, value in given.items():
        if key not in known:
            raise BccoreError(
                f"The recipe has an unknown key, {key!r}.", f"Use one of {', '.join(known)}."
            )
        inner = getattr(parsed, key)
        for part, built in zip(value, inner, strict=True) if key == "joins" else [(value, inner)]:
            if is_dataclass(built):
                _refuse_unknown_keys(part, built)
