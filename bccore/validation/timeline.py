"""What the page and the report say of a run over follow-up: performance, and changing effects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import pandas as pd

from bccore.data.outcome import PER_YEAR
from bccore.errors import BccoreError
from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.survival import observed_risk
from bccore.evaluation.wording import excludes_one, show, show_rate, show_risk
from bccore.phrases import joined
from bccore.validation.comparison import Comparison
from bccore.validation.effects import Effect, effects
from bccore.validation.external import Validation
from bccore.validation.over_time import over_time, second_over_time

HORIZONS = (0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0)  # the times, as multiples of the horizon
TIMELINE_METHOD = (
    "Each risk is carried to other times along the Cox model's curve for that patient. "
    "Intervals are 95%. Only patients with a fair chance of being followed to a time are judged "
    "at it, so the rows can differ between times."
)


@dataclass(frozen=True, eq=False)
class Timeline:
    unit: str  # of `times` and `horizon`; empty where it is not known
    horizon: float
    times: tuple[float, ...]
    metrics: tuple[Metrics, ...]

    @property
    def title(self) -> str:
        return f"Follow-up ({self.unit})" if self.unit else "Follow-up"

    @property
    def predicted(self) -> list[float]:
        return [float(each.risks.mean()) for each in self.metrics]

    @property
    def observed(self) -> list[Statistic]:
        return [observed_risk(each.observed) for each in self.metrics]

    def table(self) -> pd.DataFrame:
        def column(name: str) -> dict[str, list[str]]:
            return {METRICS[name].label: [show(each[name], name) for each in self.metrics]}

        return pd.DataFrame(
            {
                self.title: [_number(time) for time in self.times],
                "Rows": [f"{len(each.observed):,}" for each in self.metrics],
                **column("auc"),
                "Mean risk": list(map(show_risk, self.predicted)),
                "Observed rate": list(map(show_rate, self.observed)),
                **column("oe_ratio"),
                **column("calibration_slope"),
            }
        )

    def sentence(self) -> str:
        if len(self.times) < 2:
            return "There are too few events, or too little follow-up, to judge other times."
        first, last = (
            f"{show(self.metrics[at]['auc'], 'auc')} at {self._when(self.times[at])}"
            for at in (0, -1)
        )
        early, late = (len(self.metrics[at].observed) for at in (0, -1))
        if early != late:
            last += f", though the first is for {early:,} patients and the last for {late:,}"
        sides: dict[str, list[str]] = {}
        for time, each in zip(self.times, self.metrics, strict=True):
            ratio = each["oe_ratio"]
            if excludes_one(ratio):
                side = "too low" if (ratio.estimate or 0) > 1 else "too high"
                sides.setdefault(side, []).append(self._when(time))
        off = ", and ".join(f"{side} at {joined(times)}" for side, times in sides.items())
        if 2 * sum(map(len, sides.values())) < len(self.times):
            off = off and f"{off}, though among several times that can happen by chance"
        fit = (
            f"The mean risk is {off}."
            if off
            else "At no time does the mean risk differ measurably from the observed rate."
        )
        return f"The AUC goes from {first} to {last}. {fit}"

    def _when(self, time: float) -> str:
        unit = self.unit.removesuffix("s") if _number(time) == "1" else self.unit
        return f"{_number(time)} {unit}" if unit else f"time {_number(time)}"


def timeline(comparison: Comparison, name: str) -> Timeline:
    metrics, unit = comparison.results[name].metrics(), comparison.data.outcome.time_unit
    return _timeline(metrics, unit, partial(over_time, comparison, name))


def second_timeline(validation: Validation, metrics: Metrics) -> Timeline:
    """`metrics` are the validation's own, or those of its risks after recalibration."""
    judge = partial(second_over_time, validation, metrics.risks[0])
    return _timeline(metrics, validation.data.outcome.time_unit, judge)


def _timeline(
    at_horizon: Metrics, unit: str, judge: Callable[[list[float]], dict[float, Metrics]]
) -> Timeline:
    """A horizon of a year or more reads in years."""
    horizon, scale = at_horizon.observed.horizon, 1.0
    assert horizon is not None
    if horizon >= PER_YEAR.get(unit, float("inf")):
        unit, scale = "years", PER_YEAR[unit]
    found = judge([horizon * each for each in HORIZONS])
    if horizon in found:  # as every other view gives it, with any allowance for training
        found[horizon] = at_horizon
    times = tuple(time / scale for time in found)
    return Timeline(unit, horizon / scale, times, tuple(found.values()))


@dataclass(frozen=True, eq=False)
class HazardsCheck:
    """Whether hazards are proportional: whether each hazard ratio holds throughout follow-up."""

    columns: tuple[str, ...] = ()  # the titles of those for which they are not
    ratios: Sequence[Effect] = ()  # of those columns, by period
    obstacle: str = ""  # why there was no check

    def sentences(self) -> Iterator[str]:
        if self.obstacle:
            yield f"Proportional hazards were not checked. {self.obstacle}"
            return
        if not self.columns:
            yield (
                "No column's effect changes measurably during follow-up, so there is no evidence "
                "against proportional hazards. With few events, a change can go unseen."
            )
            return
        yield (
            f"For {joined(self.columns)}, the effect changes during follow-up: hazards are not "
            "proportional, and one hazard ratio would mislead. The Cox model and the risks over "
            "time allow for this, with a ratio for each period."
        )
        for subject, each in groupby(self.ratios, _subject):
            clear = [effect for effect in each if excludes_one(effect.ratio)]
            if len({_side(effect) for effect in clear}) == 2:
                course = joined(f"{_side(effect)} in {_period(effect)}" for effect in clear)
                yield f"{subject}: the effect reverses. The rate of the event is {course}."

    def table(self) -> pd.DataFrame:
        """A hazard ratio for each period."""
        return pd.DataFrame(
            {"Comparison": subject}
            | {_period(effect).capitalize(): show(effect.ratio, "lr_pos") for effect in each}
            for subject, each in groupby(self.ratios, _subject)
        )


def hazards_check(comparison: Comparison) -> HazardsCheck:
    """From the Cox model of all rows, whichever models were compared."""
    try:
        changing = [effect for effect in effects(comparison, "cox") if effect.period]
    except BccoreError as error:
        return HazardsCheck(obstacle=error.problem)
    if not changing and all(len(hazards.spans) == 1 for _, hazards in comparison.hazards):
        return HazardsCheck(obstacle="There are too few events to compare early with late.")
    return HazardsCheck(tuple(dict.fromkeys(effect.column for effect in changing)), changing)


def _subject(effect: Effect) -> str:
    return f"{effect.column}, {effect.contrast.rpartition(', ')[0]}"


def _side(effect: Effect) -> str:
    return "higher" if (effect.ratio.estimate or 0) > 1 else "lower"


def _period(effect: Effect) -> str:
    return effect.contrast.rpartition(", ")[2]


def _number(time: float) -> str:
    return f"{float(f'{time:.3g}'):g}"
