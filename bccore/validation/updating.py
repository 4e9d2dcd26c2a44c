"""A model whose risks are recalibrated to the second cohort on which it was validated."""

from dataclasses import replace

import numpy as np

from bccore.errors import BccoreError, Use
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.recalibration import (
    FOLDS,
    Recalibration,
    fit_recalibration,
    held_out_recalibration,
)
from bccore.models.model import Model, rows_digest
from bccore.models.pipeline import Pipeline
from bccore.validation.external import Validation


def recalibrated_metrics(validation: Validation, with_slope: bool) -> Metrics:
    """Each row's risk is recalibrated by the other folds."""
    model, observed = validation.model, validation.metrics.observed
    update = held_out_recalibration(observed, validation.risks, with_slope)
    return measure(observed, update.apply(validation.risks), _threshold(model, update))


def recalibrated(validation: Validation, with_slope: bool) -> Model:
    """Its intervals keep the first cohort's uncertainty, and add none for this step."""
    model, observed = validation.model, validation.metrics.observed
    if any(finding.code == "training-rows" for finding in validation.findings):
        raise BccoreError("A model cannot be recalibrated to its own training patients.")
    update = fit_recalibration(observed, validation.risks, with_slope)
    slope, metrics = float(update.slope), recalibrated_metrics(validation, with_slope)
    if slope <= 0:
        hint = "Check the outcome's coding, or recalibrate the intercept alone."
        raise BccoreError("In this cohort, the model's risks run backwards.", hint, Use("slope"))
    said = (
        f"Its {'intercept and slope were' if with_slope else 'intercept was'} then recalibrated to "
        f"{len(observed):,} other patients, with {observed.labels.sum():,} events. Its performance "
        f"is that in those patients, with this step cross-validated in {FOLDS} folds."
    )
    sampled, uncertainty = validation.data.outcome.case_control, model.uncertainty
    square, straight, constant = uncertainty.by_risk
    shift = float(update.intercept)
    return replace(
        model,
        pipeline=_moved(model.pipeline, update),
        uncertainty=replace(
            uncertainty,
            root=None if uncertainty.root is None else slope * uncertainty.root,
            # slope² times the old quadratic, written in the new log-odds.
            by_risk=(
                square,
                slope * straight - 2 * square * shift,
                slope**2 * constant - slope * straight * shift + square * shift**2,
            ),
            replicas=tuple(_moved(each, update) for each in uncertainty.replicas),
        ),
        threshold=float(_threshold(model, update)),
        performance={name: metrics[name] for name in metrics.names},
        outcome=replace(model.outcome, case_control=sampled),
        origin=replace(
            model.origin,
            population=f"{model.origin.population} {said}".strip(),
            event_rate=observed.event_rate,
            fingerprint=f"{model.origin.fingerprint} {rows_digest(validation.x, observed)}",
        ),
    )


def _threshold(model: Model, update: Recalibration) -> float | np.ndarray:
    """One that was learned moves with the risks, and flags the same patients."""
    return update.apply(model.threshold) if model.recipe.threshold.uses_data else model.threshold


def _moved(pipeline: Pipeline, update: Recalibration) -> Pipeline:
    line = update.slope * pipeline.calibration.last_line
    line[-1] += update.intercept
    return replace(pipeline, calibration=replace(pipeline.calibration, last_line=line))
