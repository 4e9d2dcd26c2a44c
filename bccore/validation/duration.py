"""How long tuning will take, from fits timed on this machine."""

import os
from dataclasses import replace

import numpy as np

from bccore.arrays import sample_rows
from bccore.data.dataset import Dataset
from bccore.data.splits import Split
from bccore.models.recipe import Recipe
from bccore.models.training import TUNING_FOLDS, EncodedData, candidates
from bccore.validation.crossfit import Fitter, plan_folds

TIMED_ROWS = 3_000


def tuning_seconds(data: Dataset, recipe: Recipe, fitter: Fitter) -> float:
    """An untuned fit of each model on a sample, scaled up by rows, candidates and folds."""
    recipe = replace(recipe, tune=False).resolved(data)
    folds = plan_folds(data, recipe)
    splits = {split for fold in folds for split in (fold.outer, *fold.inner)}
    first = folds[0].outer
    train, scored = (
        rows[sample_rows(len(rows), TIMED_ROWS)] for rows in (first.train, first.scored)
    )
    learners = list(
        dict.fromkeys(
            n
            for model in recipe.models
            for n in recipe.learners_of(model, data.observed.time is not None)
        )
    )
    # The faster of two, since a model's first fit also pays for importing its library.
    twice = [Split(train, scored), Split(train, scored[::-1])]
    fastest: dict[str, float] = {}
    for name, _, fit in fitter.fit(EncodedData.of(data), recipe, learners, twice):
        if not isinstance(fit, str):
            fastest[name] = min(fit.seconds, fastest.get(name, np.inf))
    growth = np.sum([len(split.train) for split in splits]) / len(train)
    # A tuning fit has fewer rows, which saves time only where the rows are many.
    tuning_fits = TUNING_FOLDS - len(train) / TIMED_ROWS
    seconds = sum(
        each * (1 + len(candidates(name, recipe)) * tuning_fits) for name, each in fastest.items()
    )
    return float(seconds * growth / (os.cpu_count() or 1))


def duration_phrase(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} seconds"
    return (
        f"about {seconds / 60:.0f} minutes"
        if seconds < 7200
        else f"about {seconds / 3600:.0f} hours"
    )
