"""From options to a recipe file's choices, and from those to a table and a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from bccore.cohorts.loading import Other, Source, build_dataset, load_table
from bccore.data.dataset import Dataset
from bccore.data.roles import Roles, find_column
from bccore.errors import BccoreError, Use
from bccore.files.names import squash
from bccore.files.table import Table
from bccore.phrases import listing
from bccore.store.recipes import RecipeFile, Resolved
from bccore.workflows.option import options_of
from bccore.workflows.recipe_options import PARTS
from bccore.workflows.values import converted

T = TypeVar("T")

_READ_AS = {"sheet": "sheet", "separator": "separator", "header_row": "header row"}


def choices_from(options: Mapping[str, Any]) -> RecipeFile:
    """The options, laid over the saved recipe that they name or else over the defaults."""
    path = options.get("recipe")
    saved = RecipeFile.from_json(Path(path).expanduser().read_bytes()) if path else RecipeFile()
    parts = {name: revised(getattr(saved, name), group, options) for name, group in PARTS.items()}
    # An option on the outcome or the columns asks for others than the recipe resolved.
    resolved = saved.resolved if parts["roles"] == saved.roles else None
    return replace(saved, resolved=resolved, **parts)


def revised(part: T, group: type, options: Mapping[str, Any]) -> T:
    """One part of a recipe file, with those of the options that are in its group.

    None takes an option back to its default. One that would have no effect is refused.
    """
    fields: dict[str, Any] = {}
    given: dict[str, Any] = {}
    for name, option in options_of(group).items():
        if name not in options:
            continue
        if options[name] is None:
            fields[name] = getattr(type(part), name)
            continue
        value = given[name] = converted(name, options[name], option.hint)
        fields |= option.store(value, part) if option.store else {name: value}
    result = replace(part, **fields)  # type: ignore[type-var]
    for name, value in given.items():
        need = options_of(group)[name].needs
        if need and not need.met(result, value):  # type: ignore[arg-type]
            raise BccoreError(need.problem, "", Use(name), *map(Use, need.others))
    return result


def read(
    data: Source, options: Mapping[str, Any], wanted: Sequence[str | None] = ()
) -> tuple[Table, RecipeFile]:
    """The table, and all the choices that the options make."""
    choices = choices_from(options)
    if "join_on" in options and not options.get("join"):
        raise BccoreError("An identifier to join on needs a table to join.", "", Use("join"))
    key, _, other_key = options.get("join_on", "").partition("=")
    on = (key, other_key or key) if key else None
    others = [Other(each, on=on) for each in options.get("join", ())]
    wanted = *wanted, choices.roles.outcome, *choices.roles.times
    table = load_table(data, options=choices.reading, others=others, wanted=wanted)
    choices = replace(choices, reading=replace(choices.reading, joins=table.read_as.joins))
    for name, what in _READ_AS.items():
        if name in options and getattr(table.read_as, name) is None:
            raise BccoreError(f"{table.name} has no {what} to choose.", "Leave it out.", Use(name))
    return table, choices


def load(data: Source, options: Mapping[str, Any]) -> tuple[Dataset, RecipeFile]:
    """The dataset, and all the choices that the options make."""
    return dataset_of(*read(data, options), options)


def dataset_of(
    table: Table, choices: RecipeFile, options: Mapping[str, Any]
) -> tuple[Dataset, RecipeFile]:
    dataset, choices = apply_choices(table, choices)
    if options.get("time_unit") and dataset.outcome.time is None:
        problem = "A unit of time has no effect without a follow-up time."
        raise BccoreError(problem, "", Use("time_unit"), Use("time"))
    return dataset, choices


def apply_choices(table: Table, choices: RecipeFile) -> tuple[Dataset, RecipeFile]:
    """The dataset under these choices, and the choices in its own spelling of the columns."""
    recipe = choices.recipe
    table = table.including([recipe.split_by])
    data = build_dataset(table, choices.roles)
    if choices.resolved:
        _refuse_misfit(data, choices.resolved, choices.roles)
        wanted = {*map(squash, choices.resolved.predictors), squash(recipe.split_by or "")}
        if extra := [c.name for c in data.predictors if squash(c.name) not in wanted]:
            roles = replace(choices.roles, drop=(*choices.roles.drop, *extra))
            data, choices = build_dataset(table, roles), replace(choices, roles=roles)
    names = list(data.frame.columns)
    recipe = replace(
        recipe,
        split_by=recipe.split_by and find_column(recipe.split_by, names),
        transform_columns=tuple(find_column(name, names) for name in recipe.transform_columns),
    )
    return data, replace(choices, recipe=recipe).resolved_on(data)


def _refuse_misfit(data: Dataset, resolved: Resolved, roles: Roles) -> None:
    """The table must give the recipe's outcome, and every one of its predictors."""
    outcome, columns = data.outcome, {squash(column.name): column for column in data.columns}
    used = {squash(column.name) for column in data.predictors}
    named = resolved.outcome, *resolved.predictors
    if absent := [name for name in named if squash(name) not in columns]:
        why = f"it lacks {listing(absent, most=6)}."
    elif (
        squash(outcome.column) != squash(resolved.outcome)
        or outcome.horizon != resolved.horizon
        or not (roles.event or {*map(squash, outcome.event)} == {*map(squash, resolved.event)})
    ):
        by = "" if resolved.horizon is None else f" by {resolved.horizon:g}"
        theirs = f"{resolved.outcome} = {' or '.join(resolved.event)}{by}"
        why = f"the recipe predicts {theirs}, and this table gives {outcome.title}."
    elif unused := [columns[squash(n)] for n in resolved.predictors if squash(n) not in used]:
        why = f"'{unused[0].name}' is no predictor here. {unused[0].reason}"
    else:
        return
    raise BccoreError(
        f"The recipe does not fit {data.name}: {why}".strip(),
        "Use the table that it was made on, or one with the same columns.",
    )
