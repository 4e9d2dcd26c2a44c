"""Each column alone as a test: its AUC, a cut-off, and how such a cut-off does in new patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bccore.analyses.variables import find_columns
from bccore.arrays import Bools, Floats, Ints
from bccore.compute.progress import Progress, Steps
from bccore.data.columns import Column, as_category
from bccore.data.dataset import Dataset
from bccore.data.inspection import FEWEST_IN_A_CLASS
from bccore.data.observed import Observed
from bccore.data.splits import stratified
from bccore.errors import BccoreError, Use
from bccore.evaluation.censoring import Judged, judged
from bccore.evaluation.confusion import Confusion
from bccore.evaluation.discrimination import auc
from bccore.evaluation.influence import Estimate, Sampling, Undefined, or_undefined
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold
from bccore.files.words import counted
from bccore.models.recipe import Recipe

HELD_OUT = ("sensitivity", "specificity", "lr_pos", "lr_neg", "dor")


@dataclass(frozen=True, eq=False)
class Marker:
    """A value at the cut-off, or beyond it in the marker's direction, is positive."""

    column: Column
    rows: int
    direction: Literal["higher", "lower"]
    cutoff: float | str  # a category's is one of its levels
    levels: tuple[str, ...]  # those of a category that are positive
    positives: int  # the patients on each side of it
    negatives: int
    statistics: dict[str, Statistic]  # the AUC of all rows, and each of HELD_OUT

    def __getitem__(self, name: str) -> Statistic:
        return self.statistics[name]

    def to_json(self) -> dict[str, Any]:
        own = {"rows": self.rows, "cutoff": self.cutoff, "direction": self.direction}
        return own | {name: statistic.to_json() for name, statistic in self.statistics.items()}


@dataclass(frozen=True, eq=False)
class MarkerTable:
    data: Dataset
    recipe: Recipe
    markers: dict[str, Marker]  # the highest AUC first
    skipped: dict[str, str]  # a column, and why it is no marker

    def __repr__(self) -> str:
        return f"<{counted(len(self.markers), 'marker')} of {self.data.name}>"

    def to_json(self) -> dict[str, Any]:
        markers = {name: marker.to_json() for name, marker in self.markers.items()}
        return {"rows": len(self.data), "markers": markers, "skipped": self.skipped}


def marker_table(data: Dataset, recipe: Recipe, column: Sequence[str] = ()) -> Steps[MarkerTable]:
    """Of the recipe, only the folds, repeats, seed and threshold rule matter."""
    if not recipe.threshold.uses_data:
        hint = "Give youden, sensitivity=S or specificity=S."
        raise BccoreError("A marker's cut-off is not a risk.", hint, Use("threshold"))
    columns, recipe = find_columns(data, column, "column") or data.predictors, recipe.resolved(data)
    found, skipped = [], {}
    for done, each in enumerate(columns):
        yield Progress(done / len(columns), "Cross-validating the cut-offs")
        try:
            found.append(_marker(data, each, recipe))
        except Undefined as reason:
            skipped[each.name] = str(reason)
    if not found:
        name, why = next(iter(skipped.items()))
        raise BccoreError(f"No column can be a marker. '{name}': {why}", "", Use("column"))
    found.sort(key=lambda marker: -(marker["auc"].estimate or 0))
    markers = {marker.column.name: marker for marker in found}
    yield Progress(1, "Done", MarkerTable(data, recipe, markers, skipped))


def _marker(data: Dataset, column: Column, recipe: Recipe) -> Marker:
    series, levels = data.frame[column.name], []
    recorded = series.notna().to_numpy()
    if series.nunique() < 2:
        raise Undefined("It does not vary.")
    if column.kind == "category":
        series = as_category(series)
        series, levels = series.cat.codes, list(series.cat.categories)
        if len(levels) > 2 and not column.ordered:
            raise Undefined("Its categories have no order, so there is no cut-off.")
    values, observed = series.to_numpy(dtype=float)[recorded], data.observed.take(recorded)
    if observed.smaller_class < FEWEST_IN_A_CLASS:
        raise Undefined(f"Fewer than {FEWEST_IN_A_CLASS} patients of one outcome have a value.")
    some = _followed(values, observed)
    sign, cut, area = _choose(values, some, recipe.threshold)
    positive = sign * values >= cut
    if not positive.any():
        raise Undefined("No value gives the required specificity.")
    edge, outside = (sign * values)[positive].min(), (sign * values)[~positive]
    below = outside.max(initial=-np.inf)
    cutoff = sign * (edge if series[recorded].nunique() == 2 else _shortest(cut, below, edge)) + 0.0
    sampling, confusion = Sampling(some.observed), _held_out(values, observed, some, recipe)
    statistics = {"auc": sampling.wald(area, 0, 1)}
    statistics |= {name: _statistic(confusion, name) for name in HELD_OUT}
    patients = np.arange(len(values)) if observed.groups is None else observed.groups
    return Marker(
        column=column,
        rows=len(some.rows),
        direction="higher" if sign > 0 else "lower",
        cutoff=levels[int(sign * edge)] if levels else cutoff,
        levels=tuple(level for code, level in enumerate(levels) if sign * code >= edge),
        positives=len(np.unique(patients[positive])),
        negatives=len(np.unique(patients[~positive])),
        statistics=statistics,
    )


def _statistic(confusion: Confusion, name: str) -> Statistic:
    return or_undefined(lambda: confusion.statistic(name))


def _followed(values: Floats, observed: Observed) -> Judged:
    """With censoring weights that allow for follow-up to differ by the marker."""
    return judged(values[:, None], np.zeros(1, dtype=bool), observed)


def _choose(values: Floats, some: Judged, rule: ThresholdRule) -> tuple[int, float, Estimate]:
    """The sign that makes the marker rise with the event, and then its cut-off and AUC."""
    area = auc(Sampling(some.observed), values[some.rows])
    sign = 1 if area.value >= 0.5 else -1
    cut = choose_threshold(some.observed, sign * values[some.rows], rule)
    return sign, cut, Estimate(0.5 + sign * (area.value - 0.5), sign * area.influence)


def _held_out(values: Floats, observed: Observed, some: Judged, recipe: Recipe) -> Confusion:
    """Each row is called by a direction and a cut-off that were chosen without her fold."""

    def calls(fold: Ints, also_without_next: bool = False) -> Bools:
        positive = np.empty(len(values), dtype=bool)
        for index in np.unique(fold):
            held = fold == index
            train = ~held & ~(also_without_next & (fold == (index + 1) % recipe.folds))
            learned = _followed(values[train], observed.take(train))
            sign, cut, _ = _choose(values[train], learned, recipe.threshold)
            positive[held] = sign * values[held] >= cut
        return positive[some.rows]

    repeats = range(recipe.repeats or 1)
    folds = [stratified(observed, recipe.folds, [recipe.seed, repeat]) for repeat in repeats]
    positive, wavering = np.array([calls(fold) for fold in folds]), None
    if recipe.folds > 2:  # as in `Metrics.confusion`
        wavering = np.sqrt(recipe.folds - 2) * (calls(folds[0], True).astype(float) - positive[0])
    return Confusion(Sampling(some.observed), positive, wavering)


def _shortest(cut: float, below: float, edge: float) -> float:
    """The cut-off in three digits, or as many more as keep every patient on her side of it."""
    rounded = (float(f"{cut:.{digits}g}") for digits in range(3, 18))
    return next(each for each in rounded if below < each <= edge and (each < edge or cut == edge))
