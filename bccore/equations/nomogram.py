"""An equation with one score, as scales of points that are added up and read off as a risk."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from bccore.arrays import Floats, round_step
from bccore.equations.equation import PREDICTOR, RISK, Equation, Input
from bccore.equations.wording import NO_NOMOGRAM
from bccore.errors import BccoreError, Use

MOST_SCALES = 15
HOW_TO_READ = (
    "From each of a patient's values, read straight up to Points. Add the points, find the sum on "
    "Total points, and read straight down to her risk. A scale that turns back is drawn in parts. "
    "For a value beyond a scale, use the equation."
)
_RISKS = np.array([1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99]) / 100
_TICKS = 8


@dataclass(frozen=True, eq=False)
class Scale:
    title: str
    labels: list[str]
    points: Floats
    continuous: bool


@dataclass(frozen=True, eq=False)
class Nomogram:
    scales: list[Scale]  # the longest runs from 0 to 100 points
    risk: Scale  # in total points
    most: float  # total points


def nomogram_of(equation: Equation, hidden: Container[tuple[str, str]] = ()) -> Nomogram:
    """`hidden` has the (symbol, category) pairs that are not to be named."""
    if not equation.has_one_score:
        raise BccoreError(NO_NOMOGRAM, "", Use("model", "logistic"))
    if not 0 < len(equation.inputs) <= MOST_SCALES:
        raise BccoreError(
            f"A nomogram has room for 1 to {MOST_SCALES} predictors, and this model has "
            f"{len(equation.inputs)}.",
            "Select fewer, or use the spreadsheet.",
            Use("select"),
        )
    base = np.nan_to_num(equation.model.profile.typical_low)[None]
    start, found = equation.values(base)[PREDICTOR][0], []
    for each in equation.inputs:
        values, labels = _ticks(equation, each, hidden)
        x = base.repeat(len(values), axis=0)
        x[:, each.at] = values
        found.append((each, labels, equation.values(x)[PREDICTOR] - start))
    per_point = max(np.ptp(added) for _, _, added in found) / 100 or 1.0
    scales = [
        Scale(
            each.column.title_with_unit, labels, (added - added.min()) / per_point, not each.levels
        )
        for each, labels, added in found
    ]
    most = max(sum(scale.points.max() for scale in scales), 1.0)
    totals = np.linspace(0, most, 400)
    scores = start + sum(added.min() for _, _, added in found) + per_point * totals
    risks = equation.values(base.repeat(len(totals), axis=0), {PREDICTOR: scores})[RISK]
    marks = _RISKS[(risks[0] <= _RISKS) & (risks[-1] >= _RISKS)]
    if len(marks) < 4:
        marks = _round_values(risks[0], risks[-1])
        marks = marks[(marks >= risks[0]) & (marks <= risks[-1])]
    places = np.interp(logit(marks), logit(risks.clip(1e-12, 1 - 1e-12)), totals)
    return Nomogram(scales, Scale("Risk", [f"{100 * m:.4g}%" for m in marks], places, True), most)


def _ticks(
    equation: Equation, each: Input, hidden: Container[tuple[str, str]]
) -> tuple[Floats, list[str]]:
    """Round values that cover the middle 90% of patients, and stay within the range of all."""
    if each.levels:
        shown = [level for level in each.levels if (each.symbol, level) not in hidden]
        return np.array(list(map(each.levels.index, shown)), dtype=float), shown
    profile, at = equation.model.profile, each.at
    low, high = profile.typical_low[at], profile.typical_high[at]
    if low == high:
        low, high = profile.low[at], profile.high[at]
    values = _round_values(low, high, least_step=float(profile.whole[at]))
    # A logarithm moves most within the first step.
    if values[0] == 0 and any(symbol == f"t_{each.symbol}" for symbol, _ in equation.lines):
        small = values[1] * np.array([0.1, 0.2, 0.5])
        values = np.union1d(values, small[small % 1 == 0] if profile.whole[at] else small)
    inside = values[(values >= profile.low[at]) & (values <= profile.high[at])]
    values = inside if len(inside) > 1 else values
    return values, [f"{value:.10g}" for value in values]


def _round_values(low: float, high: float, least_step: float = 0.0) -> Floats:
    step = round_step(max((high - low) / _TICKS, least_step, 1e-12))
    return np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step + 0.0
