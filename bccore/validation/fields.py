"""The fields of a model that was trained on a shaped table."""

import ast
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Floats
from bccore.data.columns import Column
from bccore.data.steps.formula import parse
from bccore.data.steps.plan import Shaping, Steps
from bccore.data.steps.terms import Term
from bccore.files.words import spelling_key
from bccore.models.background import synthetic_background
from bccore.models.fields import Fields
from bccore.models.profile import fit_profile
from bccore.patients.encoding import POOLED, without_rare_names
from bccore.patients.shaped import model_rows, replay
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY, Schema

DAYS_OF_A_DATE = 30  # a date is known to the model no better, so that none is a patient's own


def fit_fields(
    shaping: Shaping,
    schema: Schema,
    x: Floats,
    risk: Callable[[Floats], Floats],
    event_rate: float,
    seed: int,
) -> tuple[Fields, Floats]:
    """With the model's background, in which each made column follows from its sources."""
    sources = {column.name: column for column in shaping.sources}
    steps = shaping.steps.needed_for(schema.names, sources)
    made = steps.made
    feeding = steps.sources([made[name] for name in schema.names if name in made], sources)
    counted = [name for name in dict.fromkeys([*schema.names, *feeding]) if name not in made]
    used = {*feeding, *steps.sources(map(parse, steps.where), sources)} - made.keys()
    names = [*counted, *(name for name in sources if name in used and name not in counted)]

    positions = {name: at for at, name in enumerate(schema.names)}
    parts = [
        _source(shaping, sources[name], steps)
        if name in used
        else (
            schema.columns[positions[name]],
            schema.levels[positions[name]],
            x[:, positions[name]],
        )
        for name in names
    ]
    columns, levels, values = zip(*parts, strict=True)
    asked, raw = Schema(columns, levels), np.column_stack(values)

    def rows(raw: Floats) -> Floats:
        return model_rows(schema, asked, raw, replay(steps, asked, raw))

    def risk_of_raw(raw: Floats) -> Floats:
        return risk(rows(raw))

    background = synthetic_background(raw, asked.categorical, risk_of_raw, event_rate, seed)
    profile = fit_profile(raw, asked, background, risk_of_raw)
    return Fields(asked, profile, len(counted), steps), rows(background)


def _source(
    shaping: Shaping, column: Column, steps: Steps
) -> tuple[Column, tuple[str, ...], Floats]:
    term = Term(column, shaping.values[column.name])
    column = replace(column, role="predictor", reason="")
    if column.kind == "number":
        return column, (), term.numbers
    if column.kind == "date":
        return column, (), (term.days // DAYS_OF_A_DATE + 0.5) * DAYS_OF_A_DATE
    rare = _rare(column, shaping.counts[column.name], steps)
    levels = [label for label in shaping.counts[column.name].index if label not in rare]
    levels = list(dict.fromkeys(levels + [POOLED] * bool(rare)))
    pooled = without_rare_names(replace(column, codes=tuple((label, POOLED) for label in rare)))
    column = replace(column, codes=(*column.codes, *pooled.codes))
    codes = {
        label: float(levels.index(POOLED if label in rare else label))
        for label in term.labels.cat.categories
    }
    return column, tuple(levels), term.by_label(codes)


def _rare(column: Column, counts: pd.Series, steps: Steps) -> list[str]:
    """The categories whose names could identify someone, and that no formula needs."""
    trees = (formula.tree for formula in (*steps.made.values(), *map(parse, steps.where)))
    constants = (n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant))
    named = {spelling_key(str(constant)) for constant in constants}
    every = Term(column, pd.Series(pd.Categorical(counts.index, counts.index)))
    worded = np.isnan(every.numbers) & np.isnan(every.measured)
    few = counts.index[worded & (counts < LEAST_ROWS_OF_A_CATEGORY)]
    return [label for label in few if spelling_key(label) not in named]
