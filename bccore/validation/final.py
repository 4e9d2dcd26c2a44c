"""Fitting a validated model on all rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bccore.compute.libraries import one_blas_thread
from bccore.data.splits import Split, plain_splits
from bccore.data.steps.plan import NO_STEPS
from bccore.errors import BccoreError
from bccore.evaluation.censoring import judged
from bccore.models.background import synthetic_background
from bccore.models.catalogue import CATALOGUE
from bccore.models.learners.base import Training
from bccore.models.model import Model, Origin, rows_digest
from bccore.models.pipeline import Pipeline
from bccore.models.profile import fit_profile
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Trainer
from bccore.models.uncertainty import fit_uncertainty
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fits, Fitter, calibrate, held_out_scores
from bccore.validation.fields import fit_fields
from bccore.validation.folds import cross_validation, enough_of, is_long

LEAST_FOLDS = 5


def train_model(comparison: Comparison, name: str, fitter: Fitter | None = None) -> Model:
    """Fit one of a comparison's models on all rows. Its own fitter has most of the fits already."""
    if name not in comparison.results:
        reason = comparison.failures.get(name, "It is not in this comparison.")
        raise BccoreError(f"{CATALOGUE[name].title} cannot be trained. {reason}")
    data, recipe = comparison.data, comparison.recipe
    encoded, pipeline, rows = fit_pipeline(EncodedData.of(data), recipe, name, fitter or Fitter())
    x, schema, observed = encoded.x, encoded.schema, data.observed
    labels = rows.hazards.complete(rows.real_z, rows.observed) if rows.hazards else observed.labels
    steps, fields, rate = data.shaping.steps if data.shaping else NO_STEPS, None, labels.mean()
    if data.shaping and (steps.where or steps.made.keys() & set(schema.names)):
        fields, background = fit_fields(data.shaping, schema, x, pipeline.risk, rate, recipe.seed)
    else:
        background = synthetic_background(x, schema.categorical, pipeline.risk, rate, recipe.seed)
    metrics = comparison.results[name].metrics()
    return Model(
        name=name,
        recipe=replace(recipe, models=(name,)),
        schema=schema,
        outcome=data.outcome,
        origin=Origin(
            name=data.name,
            population=data.population,
            rows=len(data),
            events=int(observed.labels.sum()),
            event_rate=float(labels.mean()),
            fingerprint=rows_digest(x, observed),
        ),
        pipeline=pipeline,
        uncertainty=fit_uncertainty(pipeline, rows),
        background=background,
        threshold=metrics.threshold,
        performance={metric: metrics[metric] for metric in metrics.names},
        profile=fit_profile(x, schema, background, pipeline.risk),
        hazards=rows.hazards,
        follow_up=judged(x, schema.categorical, observed).follow_up,
        steps=steps,
        raw_fields=fields,
    )


def fit_pipeline(
    encoded: EncodedData, recipe: Recipe, name: str, fitter: Fitter
) -> tuple[EncodedData, Pipeline, Training]:
    """On all rows. With it come the columns that it kept, and the rows as it learned from them."""
    everyone = np.arange(len(encoded.x))
    count, observed = max(recipe.folds, LEAST_FOLDS), encoded.observed
    splits = plain_splits(observed, everyone, count, recipe.seed)
    if is_long(observed):
        splits = tuple(fold.outer for fold in cross_validation(observed, count, 1, recipe.seed))
    whole = Split(enough_of(observed, everyone, recipe.seed), everyone[:0])

    # Calibration learns from fits that did not see the rows they score, selection included.
    scores = held_out_scores(_fit(fitter, encoded, recipe, name, splits), splits, len(everyone))
    some = judged(encoded.x, encoded.schema.categorical, encoded.observed)
    calibration = calibrate(name, recipe, scores, some)

    trainer = Trainer(encoded, whole, recipe)
    if recipe.selects and (selection := trainer.learned()[1]):
        kept, recipe = selection.kept, replace(recipe, select="auto" if recipe.narrows else "none")
        key = f"{encoded.key} {kept.tolist()}"
        encoded = EncodedData(key, encoded.schema.take(kept), encoded.x[:, kept], encoded.observed)
        trainer = Trainer(encoded, whole, recipe)
    learners = recipe.learners_of(name, encoded.observed.time is not None)
    with one_blas_thread:
        scorers = tuple(scorer for each in learners if (scorer := trainer.fit(each).scorer))
        return encoded, Pipeline(trainer.learned()[0], scorers, calibration), trainer.prepared()[0]


def _fit(
    fitter: Fitter, encoded: EncodedData, recipe: Recipe, name: str, splits: Sequence[Split]
) -> list[Fits]:
    fits: dict[str, Fits] = {
        learner: {} for learner in recipe.learners_of(name, encoded.observed.time is not None)
    }
    for learner, split, fit in fitter.fit(encoded, recipe, list(fits), splits):
        if isinstance(fit, str):
            raise BccoreError(f"{CATALOGUE[learner].title} cannot be trained. {fit}")
        fits[learner][split] = fit
    return list(fits.values())
