"""Fitting a validated model on all rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bccore.data.splits import Split, plain_splits
from bccore.errors import BccoreError
from bccore.evaluation.calibration import line_covariance
from bccore.evaluation.influence import Sampling
from bccore.models.background import synthetic_background
from bccore.models.calibration import Calibration, fit_calibration
from bccore.models.catalogue import CATALOGUE
from bccore.models.model import Model, Origin, Pipeline, rows_digest
from bccore.models.profile import fit_profile
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Trainer
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fits, Fitter, held_out_scores, rule_of

LEAST_REPLICAS = 5


def train_model(comparison: Comparison, name: str, fitter: Fitter | None = None) -> Model:
    """Fit one of a comparison's models on all rows. Its own fitter has most of the fits already."""
    if name not in comparison.results:
        reason = comparison.failures.get(name, "It is not in this comparison.")
        raise BccoreError(f"{CATALOGUE[name].title} cannot be trained. {reason}")
    data, recipe, fitter = comparison.data, comparison.recipe, fitter or Fitter()
    encoded, rows = EncodedData.of(data), np.arange(len(data))
    splits = plain_splits(data.observed, rows, max(recipe.folds, LEAST_REPLICAS), recipe.seed)
    whole = Split(rows, rows[:0])

    # Calibration learns from fits that did not see the rows they score, selection included.
    members = _fit(fitter, encoded, recipe, name, splits if recipe.selects else (*splits, whole))
    scores = held_out_scores(members, splits, len(data))
    calibration = fit_calibration(rule_of(name, recipe), scores, data.observed)

    if recipe.selects and (selection := Trainer(encoded, whole, recipe).learned()[1]):
        kept = selection.kept
        key = f"{encoded.key} {kept.tolist()}"
        encoded = EncodedData(key, encoded.schema.take(kept), encoded.x[:, kept], data.observed)
        members = _fit(fitter, encoded, replace(recipe, select="none"), name, (*splits, whole))

    pipeline, *replicas = (_pipeline(members, split, calibration) for split in (whole, *splits))
    metrics, observed = comparison.results[name].metrics(), data.observed
    background = synthetic_background(
        encoded.x, encoded.schema.categorical, pipeline.risk, observed.event_rate, recipe.seed
    )
    line = line_covariance(Sampling(observed), calibration.risk(scores)).tolist()
    return Model(
        name,
        replace(recipe, models=(name,)),
        encoded.schema,
        data.outcome,
        Origin(
            *(data.name, data.population, len(data), int(observed.labels.sum())),
            *(observed.event_rate, rows_digest(encoded.x, observed)),
        ),
        pipeline,
        tuple(replicas),
        background,
        metrics.threshold,
        {metric: metrics[metric] for metric in metrics.names},
        fit_profile(encoded.x, encoded.schema, background, pipeline.risk),
        (line[1][1], 2 * line[0][1], line[0][0]),
    )


def _fit(
    fitter: Fitter, encoded: EncodedData, recipe: Recipe, name: str, splits: Sequence[Split]
) -> list[Fits]:
    fits: dict[str, Fits] = {learner: {} for learner in recipe.learners_of(name)}
    for learner, split, fit in fitter.fit(encoded, recipe, list(fits), splits):
        if isinstance(fit, str):
            raise BccoreError(f"{CATALOGUE[learner].title} cannot be trained. {fit}")
        fits[learner][split] = fit
    return list(fits.values())


def _pipeline(members: list[Fits], split: Split, calibration: Calibration) -> Pipeline:
    scorers = tuple(scorer for fits in members if (scorer := fits[split].scorer))
    return Pipeline(members[0][split].preparation, scorers, calibration)
