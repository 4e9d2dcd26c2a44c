"""Options that several commands share, and the objects that they stand for.

A command takes them as `**options` and hands that mapping to the functions here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from bccore.errors import BccoreError

if TYPE_CHECKING:
    from bccore.data.dataset import Dataset
    from bccore.store.recipes import RecipeFile
    from bccore.validation.crossfit import Fitter

T = TypeVar("T")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, default=None, help=help)


def _choice(name: str, choices: str, help: str) -> Decorator:
    return click.option(name, type=click.Choice(choices.split(), case_sensitive=False), help=help)


def comma_list(_: object, __: object, text: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

read_options = _together(
    click.option("--sheet", help="The workbook's sheet."),
    click.option("--encoding", help="The text encoding, such as cp1250."),
    click.option("--separator", help="The character between cells."),
    click.option("--decimal", help="The decimal mark: . or ,"),
    click.option("--header-row", type=int, help="The line with the names; 0 for none."),
)

time_option = click.option(
    "--time",
    metavar="COL",
    multiple=True,
    help="The follow-up time. Repeat it for the times to the event and to the last contact, or "
    "for a start date and then the end dates.",
)

role_options = _together(
    click.option("--outcome", metavar="COL", help="The column to predict."),
    click.option("--event", metavar="LABEL", multiple=True, help="A value that is the event."),
    time_option,
    click.option("--horizon", type=float, help="Predict the event by this time, in its unit."),
    _choice(
        "--time-unit", "days weeks months years", "The follow-up time's unit. For dates: years."
    ),
    _flag("--yes-no", help="Predict the plain status of a cohort that has a horizon."),
    click.option("--patient-id", metavar="COL", help="Rows that share this stay in one fold."),
    click.option("--drop", metavar="COL", multiple=True, help="Leave this column out."),
    click.option(
        "--keep", metavar="COL", multiple=True, help="Use this column, despite the audit."
    ),
)

worker_options = _together(
    click.option("--jobs", type=click.IntRange(min=1), help="Fits at once. Default: all cores."),
    click.option("--spark", metavar="URL", help="Send the rows to this Spark cluster to fit."),
)

recipe_options = _together(
    click.option("--recipe", type=Path, metavar="FILE.json", help="Start from a saved recipe."),
    click.option("--models", metavar="A,B", callback=comma_list, help="Default: all that apply."),
    click.option("--members", metavar="A,B", callback=comma_list, help="Of voting and stacking."),
    click.option("--set", "changes", metavar="MODEL.SETTING=VALUE", multiple=True),
    _choice("--transform", "none box-cox yeo-johnson log1p", "For continuous columns."),
    click.option("--lambda", "lambda_text", metavar="mle|NUMBER", help="Default: mle."),
    click.option("--transform-column", "transform_columns", metavar="COL", multiple=True),
    _flag("--transform-all", help="Transform codes and label-encoded categories too."),
    _flag("--label-encode", help="Give a category one column of codes, not indicators."),
    click.option("--clip", type=float, help="The share of each tail to pull in, such as 0.01."),
    _choice("--resample", "none smote augment", "Add synthetic training rows."),
    _choice("--select", "none anova mutual-info svm-rfe", "Select columns in each fold."),
    click.option("--features", type=int, metavar="K", help="How many to select. Default: 10."),
    _flag("--tune", help="Tune each model inside each fold."),
    _choice("--search", "quick papers", "The grids that --tune searches."),
    click.option("--folds", type=int, metavar="K", help="Default: 5."),
    click.option("--repeats", type=int, help="Default: 5 under 300 rows, otherwise 1."),
    click.option("--holdout", type=float, help="One split, with this share of rows for testing."),
    click.option("--split-by", metavar="COL", help="Hold out one value of this column at a time."),
    click.option("--threshold", "rule", metavar="RULE", help="youden, 0.2, sensitivity=0.9, ..."),
    click.option("--seed", type=int, help="Default: 0."),
    worker_options,
)


def given(base: T, options: Mapping[str, Any]) -> T:
    """A dataclass, such as Roles, with the options of the same names laid over it."""
    names = {field.name for field in fields(base)}  # type: ignore[arg-type]
    chosen = {k: v for k, v in options.items() if k in names and v is not None and v != ()}
    return replace(base, **chosen)  # type: ignore[type-var]


def analysis(source: str, options: Mapping[str, Any]) -> tuple[Dataset, RecipeFile]:
    """The dataset, and all choices: those of a recipe file, under those of the command line."""
    from bccore.store.recipes import RecipeFile, refuse_idle_options

    saved = RecipeFile.from_json(options["recipe"].read_bytes()) if options["recipe"] else None
    saved = saved or RecipeFile()
    reading, roles = given(saved.reading, options), given(saved.roles, options)
    # --encoding is the file's; the recipe's encoding of categories has its own flag.
    parsed = {**options, **_parsed(options, saved)}
    recipe = given(saved.recipe, parsed)
    if (options["lambda_text"] or "").lower() == "mle":
        recipe = replace(recipe, lam=None)
    typed = {**parsed, "lam": options["lambda_text"]}
    refuse_idle_options(recipe, [name for name, value in typed.items() if value])
    return RecipeFile(recipe, roles, reading).load(source)


def fitter(options: Mapping[str, Any]) -> Fitter:
    from bccore.compute.spark import choose_workers
    from bccore.validation.crossfit import Fitter

    return Fitter(choose_workers(options["jobs"], options["spark"]))


def _parsed(options: Mapping[str, Any], saved: RecipeFile) -> dict[str, Any]:
    """The recipe's fields that are not typed as they are stored."""
    from bccore.store.recipes import parse_rule

    parsed: dict[str, Any] = {"encoding": "label" if options["label_encode"] else None}
    if (text := options["lambda_text"]) and text.lower() != "mle":
        parsed["lam"] = _number(text, "--lambda takes mle or a number")
    if options["transform_all"] or options["transform_columns"]:
        parsed["transform_on"] = "all" if options["transform_all"] else "chosen"
    if options["rule"]:
        parsed["threshold"] = parse_rule(options["rule"])
    settings = {(model, name): value for model, name, value in saved.recipe.settings}
    for change in options["changes"]:
        target, _, text = change.partition("=")
        model, _, name = target.partition(".")
        number = {"true": True, "false": False}.get(text.lower())
        value = _number(text, "--set takes MODEL.SETTING=NUMBER") if number is None else number
        settings[model, name] = int(value) if text.isdigit() else value
    parsed["settings"] = tuple((*key, value) for key, value in settings.items())
    return parsed


def _number(text: str, usage: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise BccoreError(f"{usage}, not {text!r}.") from None
