"""Every modelling choice that affects a result."""

from dataclasses import dataclass, fields, replace
from typing import Literal, get_args, get_origin, get_type_hints

from bccore.data.dataset import Dataset
from bccore.errors import BccoreError, Use
from bccore.evaluation.thresholds import ThresholdRule
from bccore.models.catalogue import CATALOGUE, ENSEMBLES, LEARNERS, Value, check_setting
from bccore.models.terms import WIDE
from bccore.preparation.power import LAMBDA_LIMIT, TRANSFORMS
from bccore.preparation.recipe import RESAMPLINGS, SELECTIONS, PreparationRecipe

REPEAT_BELOW_ROWS = 300
SMALL_TABLE_REPEATS = 5
MOST_PREDICTORS = 2_000  # of a wide table, for the regressions
SCREENED_COLUMNS = 50  # and for the other models

_SHAPES = {"auto": "Automatic transform", "none": "No transform"}
_RANGES = {
    "lam": (-LAMBDA_LIMIT, LAMBDA_LIMIT),
    "clip": (0, 0.25),
    "noise": (0, 1),
    "scaling": (0, 1),
    "mixing": (0, 1),
    "copies": (1, 10),
    "features": (1, 100_000),
    "folds": (2, 20),
    "repeats": (1, 100),
    "holdout": (0.05, 0.95),
    "seed": (0, 2**31 - 1),
}


@dataclass(frozen=True)
class Recipe(PreparationRecipe):
    """The same recipe and data give the same numbers, whatever the number of workers."""

    models: tuple[str, ...] = ()  # empty: all that apply
    members: tuple[str, ...] = ("random-forest", "xgboost")  # of voting and stacking
    settings: tuple[tuple[str, str, Value], ...] = ()  # (model, setting, value)
    tune: bool = False
    search: Literal["quick", "papers"] = "quick"

    folds: int = 5
    repeats: int | None = None  # None: repeated on small tables, otherwise once
    holdout: float | None = None  # a single split, with this share of the rows for testing
    split_by: str | None = None
    threshold: ThresholdRule = ThresholdRule()

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise BccoreError(
                    f"There is no {name} called {getattr(self, name)!r}.",
                    f"Choose from {', '.join(choices)}.",
                    Use(name),
                )
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                shown = "λ" if name == "lam" else name.capitalize()
                raise BccoreError(
                    f"{shown} must be between {low} and {high}, not {value}.", "", Use(name)
                )
        for names, known in ((self.models, CATALOGUE), (self.members, LEARNERS)):
            for name in names:
                if name not in known:
                    raise BccoreError(
                        f"There is no model called {name!r} here.",
                        f"Choose from {', '.join(known)}.",
                    )
        for setting in self.settings:
            check_setting(*setting)
        if len(set(self.members)) < 2:
            raise BccoreError(
                "Voting and stacking need at least two different members.", "", Use("members")
            )
        if self.holdout is not None and self.split_by is not None:
            raise BccoreError(
                "Choose a single hold-out split or a column to split by, not both.",
                "",
                Use("holdout"),
                Use("split_by"),
            )

    def settings_of(self, model: str) -> dict[str, Value]:
        chosen = {name: value for owner, name, value in self.settings if owner == model}
        defaults = {item.name: item.default for item in CATALOGUE[model].settings}
        if "splines" in defaults and self.transform != "auto":
            defaults["splines"] = False  # a shape that the user chose is the one fitted
        return defaults | chosen

    def learners_of(self, model: str, timed: bool = False) -> tuple[str, ...]:
        """The base models that must be fitted for this one, with follow-up time or without."""
        if model == "average":
            # Boosting overfits columns that were picked from thousands.
            trees = ("random-forest",) if self.narrows else ("xgboost", "catboost")
            return "cox" if timed else "logistic", *trees
        return tuple(dict.fromkeys(self.members)) if model in ENSEMBLES else (model,)

    def resolved(self, data: Dataset) -> "Recipe":
        """This recipe with every automatic choice made, and checked against the data."""
        timed = data.observed.time is not None
        asked = self.models or [name for name in CATALOGUE if timed or name != "cox"]
        if not timed and any("cox" in self.learners_of(name) for name in asked):
            raise BccoreError(
                "The Cox model needs a follow-up time.",
                "Give a time column and a horizon, or leave that model out.",
                Use("time"),
                Use("horizon"),
                Use("models"),
            )
        names = {column.name for column in data.predictors}
        for name in self.transform_columns if self.transform_on == "chosen" else ():
            if name not in names:
                raise BccoreError(f"{name} cannot be transformed: it is not a predictor.")
            if data.column(name).kind == "category" and self.encoding != "label":
                raise BccoreError(
                    f"{name} cannot be transformed: it is a category.",
                    "Choose a column of numbers.",
                    Use("transform_column"),
                )
        repeats = self.repeats or (SMALL_TABLE_REPEATS if len(data) < REPEAT_BELOW_ROWS else 1)
        recipe = replace(
            self,
            models=tuple(name for name in CATALOGUE if name in asked),
            repeats=repeats if self.split_by is None and self.holdout is None else 1,
        )
        return recipe.for_width(len(names))

    def for_width(self, predictors: int) -> "Recipe":
        """With automatic selection settled. It stays "auto" where only `narrows` applies."""
        if self.select != "auto" or WIDE < predictors <= MOST_PREDICTORS:
            return self
        if predictors <= WIDE:
            return replace(self, select="none")
        return replace(self, select="anova", features=MOST_PREDICTORS)

    @property
    def narrows(self) -> bool:
        """Whether models other than the regressions get only a wide table's strongest columns."""
        return self.select == "auto" or (self.selects and self.features >= MOST_PREDICTORS)

    def fit_key(self, learner: str) -> tuple[object, ...]:
        """Equal for two recipes when they fit this base model alike on the same rows."""
        shared = (
            getattr(self, item.name) for item in fields(self) if item.name not in _NOT_FITTING
        )
        return (learner, *self.settings_of(learner).values(), *shared)

    @property
    def preparation_summary(self) -> str:
        """What is done to the rows, in a few words."""
        words = [_SHAPES.get(self.transform) or TRANSFORMS[self.transform]]
        if self.transform in ("box-cox", "yeo-johnson"):
            words[0] += " (λ by likelihood)" if self.lam is None else f" (λ = {self.lam:g})"
        if self.transform != "none" and self.transform_on != "continuous":
            chosen = ", ".join(self.transform_columns) or "no column"
            words[0] += f" on {'all columns' if self.transform_on == 'all' else chosen}"
        optional = {
            f"{self.clip * 100:g}% of each tail clipped": self.clip > 0,
            "label encoding": self.encoding == "label",
            f"up to {self.features} columns by {SELECTIONS[self.select]}": self.selects,
            RESAMPLINGS[self.resample]: self.resample not in ("none", "augment"),
            f"rows augmented ×{self.copies + 1}": self.resample == "augment",
            "tuned": self.tune,
        }
        words += [text for text, applies in optional.items() if applies]
        words += [
            f"{CATALOGUE[model].title} {name.replace('_', ' ')} = {value}"
            for model, name, value in self.settings
        ]
        if self.members != Recipe.members:
            words.append("ensembles of " + " + ".join(CATALOGUE[m].title for m in self.members))
        return ", ".join(words)

    @property
    def design_summary(self) -> str:
        """How performance is estimated, in a few words."""
        if self.split_by is not None:
            return f"one value of {self.split_by} held out at a time"
        if self.holdout is not None:
            return f"a single split with {self.holdout:.0%} of the rows held out"
        repeated = f", repeated {self.repeats} times" if (self.repeats or 1) > 1 else ""
        return f"{self.folds}-fold cross-validation{repeated}"

    @property
    def summary(self) -> str:
        return f"{self.preparation_summary}; {self.design_summary}; seed {self.seed}"


_CHOICES = {
    name: get_args(hint)
    for name, hint in get_type_hints(Recipe).items()
    if get_origin(hint) is Literal
}
_NOT_FITTING = {
    *("models", "members", "settings", "threshold"),
    *("folds", "repeats", "holdout", "split_by"),
}
