"""A model's risks at other times than the horizon, judged as those at the horizon are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bccore.arrays import Bools, Floats
from bccore.data.inspection import FEWEST_IN_A_CLASS
from bccore.data.observed import Observed
from bccore.evaluation.censoring import Judged, judged
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.thresholds import untuned_threshold
from bccore.models.course import require_hazards, risk_over_time
from bccore.models.training import EncodedData
from bccore.validation.comparison import Comparison
from bccore.validation.external import Validation

_LIMITS = 1e-9, 1 - 1e-9  # of a risk


def over_time(comparison: Comparison, name: str, times: Sequence[float]) -> dict[float, Metrics]:
    """For those of the times at which enough patients can be judged. Nothing is fitted again."""
    encoded, plan = EncodedData.of(comparison.data), comparison.design
    reach = min(hazards.times[-1] for _, hazards in comparison.hazards)
    times = [time for time in times if 0 < time <= reach]
    curves = []
    for fold, (preparation, hazards) in zip(plan.folds, comparison.hazards, strict=True):
        rows = fold.outer.scored
        risk = comparison.results[name].held_out[fold.repeat, np.searchsorted(plan.scored, rows)]
        curves.append(
            risk_over_time(hazards, preparation.apply(encoded.x[rows]), risk, np.array(times))
        )
    found = {}
    for at, some in _judged(encoded.x, encoded.schema.categorical, encoded.observed, times):
        then = replace(plan, judged=some)
        if then.observed.smaller_class < FEWEST_IN_A_CLASS:  # a single split scores only some rows
            continue
        risks = then.gather([curve[:, at] for curve in curves]).clip(*_LIMITS)
        found[times[at]] = measure(
            then.observed, risks, untuned_threshold(risks), folds=then.fold_of
        )
    return found


def second_over_time(
    validation: Validation, risk: Floats, times: Sequence[float]
) -> dict[float, Metrics]:
    """The same in a second cohort, for these risks at the horizon and times in its own unit."""
    model, observed = validation.model, validation.metrics.observed
    hazards = require_hazards(model)
    assert observed.horizon is not None
    to_models_unit = hazards.horizon / observed.horizon
    times = [time for time in times if 0 < time * to_models_unit <= hazards.times[-1]]
    z = model.pipeline.preparation.apply(validation.x)
    curves = risk_over_time(hazards, z, risk, np.array(times) * to_models_unit).clip(*_LIMITS)
    found = {}
    for at, some in _judged(validation.x, model.schema.categorical, observed, times):
        risks = curves[some.rows, at]
        found[times[at]] = measure(some.observed, risks, untuned_threshold(risks))
    return found


def _judged(
    x: Floats, categorical: Bools, observed: Observed, times: Sequence[float]
) -> Iterator[tuple[int, Judged]]:
    """The position of each time at which enough patients can be judged, and who they are."""
    for at, time in enumerate(times):
        some = judged(x, categorical, observed.at(time), FEWEST_IN_A_CLASS)
        if some.well_followed and some.observed.smaller_class >= FEWEST_IN_A_CLASS:
            yield at, some
