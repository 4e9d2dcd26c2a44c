"""Explanations of a table's own patients, for one model or for several."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Floats, Ints
from bccore.data.dataset import Dataset
from bccore.explanations.explanation import Explanation
from bccore.explanations.shapley import explain, sharpen
from bccore.models.model import Model

MOST_PATIENTS = 600
FEWEST_PATIENTS = 60
MOST_CELLS = 6_000  # patients x columns
TOLERANCE = 0.05  # less than the width of a plotted point
COMPARED_PATIENTS = 100
COMPARED_TOLERANCE = 0.15  # errors shrink again in the average over patients


@dataclass(frozen=True, eq=False)
class Importances:
    """Mean absolute contributions: a row for each column, most important first, and a column for
    each model's title. It is 0 where a model does not use a column."""

    table: pd.DataFrame
    titles: dict[str, str]  # of the rows, which are indexed by column name
    patients: int


def sampled_rows(data: Dataset, model: Model) -> Ints:
    """The rows that are explained, in a random order, so that any first few are a fair sample."""
    drawn = np.random.default_rng(0).choice(len(data), min(len(data), MOST_PATIENTS), replace=False)
    return drawn[: max(FEWEST_PATIENTS, MOST_CELLS // len(model.schema.columns))]


def explain_cohort(data: Dataset, model: Model) -> Explanation:
    """The explanation of `sampled_rows`, in their order."""
    return explain(model, sampled_values(data, model), TOLERANCE)


def sharpen_cohort(data: Dataset, model: Model) -> Iterator[Explanation]:
    """The steps towards `explain_cohort` that are worth redrawing a plot for."""
    x = sampled_values(data, model)
    steps = sharpen(model, x, TOLERANCE)
    shown = latest = next(steps)
    yield shown
    for latest in steps:
        grown = len(latest) >= min(3 * len(shown), len(x)) > len(shown)
        if grown or latest.relative_error < 0.7 * shown.relative_error:
            shown = latest
        yield shown  # repeated, so that whoever is waiting can stop the work at any step
    yield latest


def compare_importances(data: Dataset, models: Iterable[Model]) -> Iterator[Importances]:
    """The table so far, after each model."""
    found: dict[str, pd.Series] = {}
    titles: dict[str, str] = {}
    for model in models:
        x = sampled_values(data, model)[:COMPARED_PATIENTS]
        importance = explain(model, x, COMPARED_TOLERANCE).importance
        found[model.title] = pd.Series(importance, model.schema.names)
        titles = titles | {column.name: column.title for column in model.schema.columns}
        table = pd.DataFrame(found).fillna(0.0)
        order = np.argsort(-table.mean(axis=1).to_numpy(), kind="stable")
        yield Importances(table.iloc[order], titles, len(x))


def patient_values(data: Dataset, row: int) -> dict[str, float | str | None]:
    """One row's predictors, as the Patient page's form takes them."""
    values = data.frame.iloc[row][[column.name for column in data.predictors]]
    raw = values.to_dict() | (data.shaping.row(row) if data.shaping else {})
    return {
        name: None if pd.isna(value) else value if isinstance(value, str) else float(value)
        for name, value in raw.items()
    }


def sampled_values(data: Dataset, model: Model) -> Floats:
    return model.schema.encode(data.frame.iloc[sampled_rows(data, model)])
