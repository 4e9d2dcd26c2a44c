"""What some options need if they are to have an effect, and how some are stored."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bccore.errors import BccoreError, Use

if TYPE_CHECKING:
    from bccore.models.recipe import Recipe


@dataclass(frozen=True)
class Need:
    """An option that had no effect would look as if it were applied."""

    met: Callable[[Recipe, Any], object]  # by the recipe with all options, for this one's value
    problem: str
    others: tuple[str, ...]  # the options that could meet it


def in_run(recipe: Recipe, model: str) -> bool:
    return not recipe.models or any(
        model in (m, *recipe.learners_of(m), *recipe.learners_of(m, True)) for m in recipe.models
    )


FOLDS = Need(
    lambda recipe, _: recipe.holdout is None and recipe.split_by is None,
    "Folds and repeats have no effect with a single split, or with a column to split by.",
    ("holdout", "split_by"),
)
ENSEMBLE = Need(
    lambda recipe, _: in_run(recipe, "voting") or in_run(recipe, "stacking"),
    "Members have no effect without voting or stacking.",
    ("models",),
)
MODEL_IN_RUN = Need(
    lambda recipe, settings: all(
        in_run(recipe, model) for model, *_ in recipe.settings if model in settings
    ),
    "A setting has no effect on a model that is not in the run.",
    ("models",),
)
TUNING = Need(lambda recipe, _: recipe.tune, "A search has no effect without tuning.", ("tune",))
POWER = Need(
    lambda recipe, lam: lam == "mle" or recipe.transform in ("box-cox", "yeo-johnson"),
    "λ has no effect without the box-cox or yeo-johnson transform.",
    ("transform",),
)
TRANSFORM = Need(
    lambda recipe, every: not every or recipe.transform not in ("auto", "none"),
    "Transforming all columns has no effect without a transform.",
    ("transform",),
)
CHOSEN_COLUMNS = Need(
    lambda recipe, names: (
        not names or (recipe.transform not in ("auto", "none") and recipe.transform_on == "chosen")
    ),
    "Chosen columns have no effect without a transform, or when all columns are transformed.",
    ("transform", "transform_all"),
)
AUGMENT = Need(
    lambda recipe, _: recipe.resample == "augment",
    "Copies, noise, scaling and mixing have no effect unless the rows are augmented.",
    ("resample",),
)
SELECTION = Need(
    lambda recipe, _: recipe.select != "auto",
    "A number of columns has no effect without a way to select them.",
    ("select",),
)


def store_settings(given: Mapping[str, Mapping[str, Any]], recipe: Recipe) -> dict[str, Any]:
    """Over the recipe's own, one by one. None takes one back to its default."""
    values: dict[tuple[str, str], Any] = {(m, name): value for m, name, value in recipe.settings}
    values |= {(m, name): value for m, named in given.items() for name, value in named.items()}
    return {"settings": tuple(sorted((*key, v) for key, v in values.items() if v is not None))}


def store_transform_columns(columns: tuple[str, ...], _: Recipe) -> dict[str, Any]:
    return {"transform_columns": columns, "transform_on": "chosen" if columns else "continuous"}


def store_transform_all(every: bool, recipe: Recipe) -> dict[str, Any]:
    if every:
        return {"transform_on": "all"}
    return {"transform_on": "continuous"} if recipe.transform_on == "all" else {}


def store_threshold(typed: float | str, _: Recipe) -> dict[str, Any]:
    import msgspec

    from bccore.evaluation.thresholds import ThresholdRule

    text = str(typed).strip().lower()
    if text == "youden":
        return {"threshold": ThresholdRule()}
    kind, _equals, value = text.rpartition("=")
    if kind != "youden":
        with suppress(ValueError):
            rule = {"kind": kind or "fixed", "value": float(value)}
            return {"threshold": msgspec.convert(rule, ThresholdRule)}
    raise BccoreError(
        f"The threshold cannot be {text!r}.",
        "Give youden, a risk such as 0.2, sensitivity=S, specificity=S or cost=C.",
        Use("threshold"),
    )
