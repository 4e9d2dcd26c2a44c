"""A risk's course over time.

Its shape is the Cox model's for that patient. One shift on the log(-log) scale makes it pass
through her headline risk, whichever model gave that, and keeps it from ever falling.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bccore.arrays import Floats, in_blocks
from bccore.errors import BccoreError, Use
from bccore.evaluation.influence import Z
from bccore.models.hazards import Hazards
from bccore.models.model import Model


@dataclass(frozen=True, eq=False)
class Course:
    """Each array has a row for each patient and a column for each time."""

    times: Floats
    risk: Floats
    competing: Floats  # the chance that a competing event has come first
    lower: Floats
    upper: Floats


def require_hazards(model: Model, times: Sequence[float] = ()) -> Hazards:
    """Refuse a model that has no course over time, and times that its follow-up did not reach."""
    if model.outcome.horizon is None:
        raise BccoreError(
            f"This model predicts {model.outcome.title} as yes or no, without follow-up time.",
            "For a risk at other times, train a model with follow-up.",
            Use("at"),
        )
    if model.hazards is None:
        raise BccoreError(
            "This model was saved in format 1, which holds the risk at its horizon alone.",
            "For a risk at other times, train and save it again.",
            Use("at"),
        )
    reach = float(model.hazards.times[-1])
    for time in times:
        if not 0 < time <= reach:
            raise BccoreError(
                f"There is no risk at {time:g}: the training patients' follow-up runs from 0 to "
                f"{reach:g} {model.outcome.time_unit}".rstrip()
                + ".",
                "Give a time within it, in the horizon's unit.",
                Use("at"),
            )
    return model.hazards


def risk_over_time(hazards: Hazards, z: Floats, risk: Floats, times: Floats) -> Floats:
    """(rows, times), for prepared rows with these risks at the horizon."""
    return _shifted(_shapes(hazards, z, times)[:, 0], risk)


def course(
    model: Model, x: Floats, times: Floats | None = None, at_horizon: Floats | None = None
) -> Course:
    """For encoded rows, at some times or over the whole follow-up.

    `at_horizon` has their risks, lower limits and upper limits, if those are known already.
    """
    hazards = require_hazards(model, () if times is None else times.tolist())
    times = hazards.times if times is None else times
    shapes = _shapes(hazards, model.pipeline.preparation.apply(x), times)
    if at_horizon is None:
        at_horizon = np.array([risk := model.pipeline.risk(x), *model.interval(x, risk)])
    own, headline = shapes[:, 0], at_horizon[0]
    risk = _shifted(own, headline)
    competing = shapes[:, 1:, :-1].sum(axis=1) / (1 - own[:, :-1]) * (1 - risk)

    # Away from the horizon, the baseline's own error adds to the band.
    events = np.interp(
        [*times, hazards.horizon], hazards.times, np.append(0, hazards.events.cumsum())
    )
    added = Z**2 * np.abs(1 / events[:-1].clip(0.5) - 1 / max(events[-1], 0.5))
    lower, upper = _log_hazard(at_horizon[1:]) - _log_hazard(headline)
    hazard = -np.log1p(-risk.clip(0, 1 - 1e-12))
    lower, upper = (
        -np.expm1(-hazard * np.exp(sign * np.sqrt(reach[:, None] ** 2 + added)))
        for sign, reach in ((-1, lower), (1, upper))
    )
    return Course(times, risk, competing.clip(0, 1 - risk), lower, upper)


def _shapes(hazards: Hazards, z: Floats, times: Floats) -> Floats:
    """(rows, causes, times): the Cox model's incidences, with those at the horizon last."""

    def of_block(rows: Floats) -> Floats:
        incidences = hazards.incidences(rows)
        each = [hazards.by(incidences, np.full(len(rows), t)) for t in (*times, hazards.horizon)]
        return np.array(each).T

    return in_blocks(of_block, z, len(hazards.times)).clip(0, expit(27))


def _shifted(shape: Floats, risk: Floats) -> Floats:
    hazard = -np.log1p(-shape)
    return -np.expm1(hazard[:, :-1] / hazard[:, -1:].clip(1e-300) * np.log1p(-risk[:, None]))


def _log_hazard(risk: Floats) -> Floats:
    return np.log(-np.log1p(-risk.clip(1e-12, 1 - 1e-12)))
