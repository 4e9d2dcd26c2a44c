"""What a recipe does to the whole table, for looking at. No model's result comes from here."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtri

from bccore.arrays import Bools, Floats, sample_rows
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.splits import Split
from bccore.evaluation.statistic import Statistic
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Trainer
from bccore.preparation.columns import CONTINUOUS_FROM_VALUES, fit_preparation
from bccore.preparation.power import (
    LAMBDA_LIMIT,
    LIKELIHOOD_ROWS,
    Likelihood,
    Transform,
    fit_power,
    skewness,
)
from bccore.preparation.schema import Schema
from bccore.validation.comparison import Comparison

MOST_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class Shapes:
    """The continuous predictors before and after, on at most LIKELIHOOD_ROWS rows."""

    columns: tuple[Column, ...]
    before: Floats
    after: Floats  # in standard deviations, as a model gets them
    lambdas: Floats  # NaN where a column is not transformed
    shifts: Floats

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Column": [column.title for column in self.columns],
                "λ": self.lambdas,
                "Added first": self.shifts,
                "Skewness before": skewness(self.before),
                "Skewness after": skewness(self.after),
            }
        )


@dataclass(frozen=True, eq=False)
class LambdaProfile:
    grid: Floats
    log_likelihood: Floats  # 0 at the peak
    best: Statistic
    cut: float  # the 95% interval is where the curve lies above this


@dataclass(frozen=True, eq=False)
class Resampled:
    columns: tuple[Column, ...]
    values: Floats  # of the continuous predictors, in their own units
    labels: Bools
    synthetic: Bools


def continuous_values(data: Dataset) -> tuple[tuple[Column, ...], Floats]:
    """The first MOST_COLUMNS continuous predictors, on a sample of a long table's rows."""
    numbers = [column for column in data.predictors if column.kind == "number"][:MOST_COLUMNS]
    frame = data.frame[[column.name for column in numbers]]
    x = frame.iloc[sample_rows(len(data), LIKELIHOOD_ROWS)].to_numpy(float)
    continuous = (np.diff(np.sort(x, axis=0), axis=0) > 0).sum(axis=0) + 1 >= CONTINUOUS_FROM_VALUES
    return tuple(c for c, kept in zip(numbers, continuous, strict=True) if kept), x[:, continuous]


def shapes(columns: tuple[Column, ...], x: Floats, recipe: Recipe) -> Shapes:
    preparation = fit_preparation(x, Schema(columns, ((),) * len(columns)), recipe, impute=False)
    lambdas, shifts = np.full((2, len(columns)), np.nan)
    lambdas[preparation.powered] = preparation.power.lambdas
    shifts[preparation.powered] = preparation.power.shift - (
        recipe.transform in ("log1p", "yeo-johnson")
    )
    after = np.where(np.isnan(x), np.nan, preparation.apply(x))
    return Shapes(columns, x, after, lambdas, np.where(shifts > 0, shifts, np.nan))


def lambda_profile(values: Floats, transform: Transform) -> LambdaProfile:
    """λ by maximum likelihood, with its profile-likelihood interval (Box and Cox 1964)."""
    x = values[~np.isnan(values), None]
    power = fit_power(x, transform, None)
    likelihood, best = Likelihood(power, x), float(power.lambdas[0])
    peak, cut = likelihood(power.lambdas)[0], -float(chdtri(1, 0.05)) / 2
    inside, outside = np.full(2, best), np.array([-1.0, 1.0]) * LAMBDA_LIMIT
    for _ in range(18):
        middle = (inside + outside) / 2
        above = likelihood(middle) - peak > cut
        inside, outside = np.where(above, middle, inside), np.where(above, outside, middle)
    grid = np.union1d(
        np.linspace(min(-2, inside[0]), max(2, inside[1]), 41), np.linspace(inside[0], inside[1], 9)
    )
    return LambdaProfile(grid, likelihood(grid) - peak, Statistic(best, *inside.tolist()), cut)


def resampled(data: Dataset, recipe: Recipe) -> Resampled:
    """Real and synthetic rows as a fit gets them, from at most LIKELIHOOD_ROWS real ones."""
    rows = sample_rows(len(data), LIKELIHOOD_ROWS)
    schema = Schema.of(data.frame, data.predictors[:MOST_COLUMNS])
    encoded = EncodedData(
        "", schema, schema.encode(data.frame.iloc[rows]), data.observed.take(rows)
    )
    rows = np.arange(len(rows))
    trainer = Trainer(encoded, Split(rows, rows[:0]), replace(recipe, select="none"))
    training, preparation = trainer.prepared()[0], trainer.learned()[0]

    # Synthetic rows exist only in prepared units. A grid of raw values gives the way back.
    shown = np.flatnonzero(preparation.continuous)
    sources = preparation.sources[shown]
    grid = np.full((603, len(schema.columns)), np.nan)
    for source in sources:
        inner = np.nanquantile(encoded.x[:, source], np.linspace(recipe.clip, 1 - recipe.clip, 601))
        reach = 0 if recipe.clip else inner[-1] - inner[0]
        grid[:, source] = [inner[0] - reach, *inner, inner[-1] + reach]
    images = preparation.apply_by_column(grid)
    values = np.empty((len(training.z), len(shown)))
    for position, (at, source) in enumerate(zip(shown, sources, strict=True)):
        values[:, position] = np.interp(training.z[:, at], images[:, at], grid[:, source])
    synthetic = np.arange(len(training.z)) >= len(training.real_z)
    return Resampled(
        tuple(schema.columns[at] for at in sources), values, training.labels == 1, synthetic
    )


def selection_table(data: Dataset, recipe: Recipe) -> pd.DataFrame:
    """Each predictor's score on all rows, best first."""
    rows = np.arange(len(data))
    _, selection = Trainer(EncodedData.of(data), Split(rows, rows[:0]), recipe).learned()
    assert selection is not None
    frame = pd.DataFrame(
        {
            "Column": [data.predictors[at].title for at in selection.columns],
            "Score": selection.scores,
            "Kept": np.isin(selection.columns, selection.kept),
        },
        index=[data.predictors[at].name for at in selection.columns],
    )
    return frame.sort_values("Score", ascending=False, kind="stable")


def selection_shares(comparison: Comparison) -> pd.Series:
    """The share of the folds in which each predictor was kept, by its name."""
    names = [column.name for column in comparison.data.predictors]
    kept = np.concatenate([selection.kept for selection in comparison.selections])
    return pd.Series(np.bincount(kept, minlength=len(names)) / len(comparison.selections), names)
