"""One patient's risk over time, at the times that people ask about."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats
from bccore.data.outcome import PER_YEAR
from bccore.models.course import Course, course
from bccore.models.model import Model

YEARS = (1, 5, 10)
CURVE_POINTS = 40
LONGEST_CURVE = 2  # times the last milestone: few patients are left at the end of follow-up


@dataclass(frozen=True, eq=False)
class Outlook:
    course: Course  # of one row
    horizon: int  # a position in its times
    milestones: tuple[int, ...]  # likewise: the horizon, and the `YEARS` that follow-up reaches

    @property
    def competing(self) -> float:
        """The chance that a competing event comes first, by the horizon."""
        return float(self.course.competing[0, self.horizon])


def outlook(model: Model, row: Floats) -> Outlook | None:
    """For an encoded row. None where the model has a risk at one time only."""
    horizon = model.outcome.horizon
    if model.hazards is None or horizon is None or model.outcome.case_control:
        return None
    reach, year = model.hazards.times[-1], PER_YEAR.get(model.outcome.time_unit, np.inf)
    # 1,825 days is 5 years, and gets one line.
    years = [n * year for n in YEARS if n * year <= reach and abs(n * year / horizon - 1) > 0.005]
    marked = np.unique([min(horizon, reach), *years])
    end = min(reach, LONGEST_CURVE * horizon) if marked[-1] <= horizon else marked[-1]
    times = np.union1d(np.linspace(0, end, CURVE_POINTS + 1)[1:], marked)
    return Outlook(
        course(model, row[None], times),
        horizon=int(np.searchsorted(times, min(horizon, reach))),
        milestones=tuple(np.searchsorted(times, marked).tolist()),
    )
