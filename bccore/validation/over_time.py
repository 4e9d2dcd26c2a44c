"""A model's held-out risks at other times than the horizon, judged as those at the horizon are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bccore.data.inspection import FEWEST_IN_A_CLASS
from bccore.evaluation.censoring import judged
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.thresholds import untuned_threshold
from bccore.models.course import risk_over_time
from bccore.models.training import EncodedData
from bccore.validation.comparison import Comparison


def over_time(comparison: Comparison, name: str, times: Sequence[float]) -> dict[float, Metrics]:
    """For those of the times at which enough patients can be judged. Nothing is fitted again."""
    encoded, plan = EncodedData.of(comparison.data), comparison.design
    reach = min(hazards.times[-1] for _, hazards in comparison.hazards)
    times, held_out = (
        [time for time in times if 0 < time <= reach],
        comparison.results[name].held_out,
    )
    curves = []
    for fold, (preparation, hazards) in zip(plan.folds, comparison.hazards, strict=True):
        rows = fold.outer.scored
        risk = held_out[fold.repeat, np.searchsorted(plan.scored, rows)]
        curves.append(
            risk_over_time(hazards, preparation.apply(encoded.x[rows]), risk, np.array(times))
        )
    found = {}
    for at, time in enumerate(times):
        observed = encoded.observed.at(time)
        some = judged(encoded.x, encoded.schema.categorical, observed, FEWEST_IN_A_CLASS)
        then = replace(plan, judged=some)
        if some.well_followed and then.observed.smaller_class >= FEWEST_IN_A_CLASS:
            risks = then.gather([curve[:, at] for curve in curves]).clip(1e-9, 1 - 1e-9)
            found[time] = measure(
                then.observed, risks, untuned_threshold(risks), folds=then.fold_of
            )
    return found
