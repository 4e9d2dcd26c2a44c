"""Held-out risks, from which every table and curve is derived without another fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bccore.arrays import Floats, Ints
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold
from bccore.evaluation.wording import show
from bccore.models.catalogue import CATALOGUE
from bccore.models.hazards import Hazards
from bccore.models.recipe import Recipe
from bccore.models.training import Tuning
from bccore.preparation.columns import Preparation
from bccore.preparation.selection import Selection
from bccore.validation.plan import FoldPlan


@dataclass(frozen=True, eq=False)
class Result:
    """One model's part of a comparison."""

    name: str
    design: FoldPlan
    held_out: Floats  # (repeats, rows): the risk of each of `design.scored`
    inner_risks: tuple[Floats, ...]  # for each fold, held-out risks of its training rows
    rule: ThresholdRule
    tunings: tuple[Tuning, ...]  # for each fold, where the model was tuned
    seconds: float  # processor time of its fits
    note: str  # any approximation
    _measured: dict[ThresholdRule, Metrics] = field(default_factory=dict, repr=False)

    def __repr__(self) -> str:
        return f"<Result of {self.title}: AUC {show(self.metrics()['auc'], 'auc')}>"

    @property
    def title(self) -> str:
        return CATALOGUE[self.name].title

    @cached_property
    def risks(self) -> Floats:
        """(repeats, rows): those of the judged rows."""
        if len(self.design.rows) == len(self.design.scored):
            return self.held_out
        return self.held_out[:, np.searchsorted(self.design.scored, self.design.rows)]

    def judged_as(self, other: FoldPlan) -> "Result":
        """On the rows, and with the censoring weights, of another run of the same patients."""
        if np.array_equal(other.judged.observed.weights, self.design.judged.observed.weights):
            return self
        return replace(self, design=replace(self.design, judged=other.judged), _measured={})

    def thresholds(self, rule: ThresholdRule | None = None, rows: Ints | None = None) -> Floats:
        """Each row's threshold, chosen among the training rows of the fold that scored it."""
        pairs = zip(self.design.training, self.inner_risks, strict=True)
        rule = rule or self.rule
        chosen = [choose_threshold(some.observed, risks[some.rows], rule) for some, risks in pairs]
        return self.design.gather(chosen, rows)

    def metrics(self, rule: ThresholdRule | None = None) -> Metrics:
        """Under the recipe's threshold rule, or another."""
        rule = rule or self.rule
        metrics = self._measured.get(rule)
        if metrics is None:
            design, thresholds = self.design, self.thresholds(rule)
            refitted = design.refitted(self.held_out[0], self.inner_risks)
            metrics = measure(design.observed, self.risks, thresholds, refitted, design.fold_of)
            for stale in set(self._measured) - {self.rule}:
                self._measured.pop(stale, None)
            self._measured[rule] = metrics
        return metrics


@dataclass(frozen=True, eq=False)
class Comparison:
    """Models judged on the same folds. While a run goes on, it holds those finished so far."""

    data: Dataset
    recipe: Recipe  # with its automatic choices made
    design: FoldPlan
    results: Mapping[str, Result] = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)  # why a model could not be fitted
    selections: tuple[Selection, ...] = ()  # for each fold, as positions in `data.predictors`
    hazards: tuple[tuple[Preparation, Hazards], ...] = ()  # for each fold, with follow-up time

    def __repr__(self) -> str:
        models = ", ".join(self.results) or "no model"
        return f"<Comparison of {models} on {self.data.name}: {self.recipe.design_summary}>"

    @property
    def observed(self) -> Observed:
        """The outcomes that match the columns of each result's risks."""
        return self.design.observed

    @property
    def complete(self) -> bool:
        return len(self.results) + len(self.failures) == len(self.recipe.models)

    def under(self, rule: ThresholdRule) -> "Comparison":
        """What the same recipe gives with another threshold rule."""
        results = {n: replace(r, rule=rule, _measured={}) for n, r in self.results.items()}
        return replace(self, recipe=replace(self.recipe, threshold=rule), results=results)

    def predictions(self) -> pd.DataFrame:
        """A line for each row: its fold and risks, then all that the counts are made from.

        A count is the sum of `weight` over the rows with that `outcome` and flag, averaged over
        the repeats. Later repeats' columns end in _2 and so on. A row that was only trained on has
        no risk, and one that is not judged has no weight.
        """
        design, repeats = self.design, range(self.design.folds[-1].repeat + 1)
        folds = np.full((len(repeats), len(self.data)), "train", dtype=object)
        for each in design.folds:
            folds[each.repeat, each.outer.scored] = each.name
        thresholds = {name: r.thresholds(rows=design.scored) for name, r in self.results.items()}
        columns: dict[str, Any] = {}
        for repeat in repeats:
            end = f"_{repeat + 1}" if repeat else ""
            risks = {
                n: pd.Series(r.held_out[repeat], design.scored) for n, r in self.results.items()
            }
            columns[f"fold{end}"] = folds[repeat]
            columns |= {f"{name}{end}": risk for name, risk in risks.items()}
            columns |= {} if repeat else self._what_happened()
            for name, risk in risks.items():
                threshold = pd.Series(thresholds[name][repeat], design.scored)
                columns[f"{name}_threshold{end}"] = threshold
                columns[f"{name}_flag{end}"] = (risk >= threshold).astype("Int8")
        lines = pd.DataFrame(columns, index=pd.RangeIndex(len(self.data)))
        return lines if self.data.source_rows is None else lines.set_axis(self.data.source_rows)

    def _what_happened(self) -> dict[str, Any]:
        data, observed = self.data, self.data.observed
        rows = pd.RangeIndex(len(data)) if data.source_rows is None else data.source_rows
        columns: dict[str, Any] = {"row": rows.to_flat_index().to_numpy()}
        if identifier := next((c.name for c in data.columns if c.role == "id"), None):
            columns["id"] = data.frame[identifier]
        if observed.time is not None:
            columns |= {"time": observed.time, "status": observed.event + 2 * observed.competes}
        return columns | {
            "outcome": pd.Series(observed.labels, dtype="Int8").where(observed.known),
            "weight": pd.Series(self.observed.weights, self.design.rows),
        }
