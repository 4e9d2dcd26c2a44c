"""Held-out risks, from which every table and curve is derived without another fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bccore.arrays import Floats, Ints
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.evaluation.metrics import Metrics, Refitted, measure
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold
from bccore.evaluation.wording import show
from bccore.models.catalogue import CATALOGUE
from bccore.models.recipe import Recipe
from bccore.models.training import Tuning
from bccore.preparation.selection import Selection
from bccore.validation.folds import Fold


@dataclass(frozen=True, eq=False)
class FoldPlan:
    """The folds of one run, with the outcomes that its models are judged against."""

    folds: tuple[Fold, ...]
    all_observed: Observed

    @cached_property
    def rows(self) -> Ints:
        """The rows that get a held-out risk: all of them, except with a single split."""
        return np.sort(np.concatenate([f.outer.scored for f in self.folds if f.repeat == 0]))

    @cached_property
    def observed(self) -> Observed:
        return self.all_observed.take(self.rows)

    @cached_property
    def training(self) -> tuple[Observed, ...]:
        return tuple(self.all_observed.take(fold.outer.train) for fold in self.folds)

    def gather(self, by_fold: Sequence[Floats | float]) -> Floats:
        """Values for each fold's held-out rows, as a (repeats, rows) array."""
        values = np.empty((self.folds[-1].repeat + 1, len(self.all_observed)))
        for fold, value in zip(self.folds, by_fold, strict=True):
            values[fold.repeat, fold.outer.scored] = value
        return values[:, self.rows]

    def refitted(self, risks: Floats, inner_risks: Sequence[Floats]) -> Refitted | None:
        """Each row's risk from an inner fit of the next fold. A single split has no such fit."""
        folds = [fold for fold in self.folds if fold.repeat == 0]
        if len(folds) == 1:
            return None
        again = risks[0].copy()
        for before, fold, inner in zip([folds[-1], *folds], folds, inner_risks, strict=False):
            wanted = np.isin(fold.outer.train, before.outer.scored, kind="table")
            again[fold.outer.train[wanted]] = inner[wanted]
        return Refitted(again, len(folds[0].inner))


@dataclass(frozen=True, eq=False)
class Result:
    """One model's part of a comparison."""

    name: str
    design: FoldPlan
    risks: Floats  # (repeats, rows)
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

    def thresholds(self, rule: ThresholdRule | None = None) -> Floats:
        """Each row's threshold, chosen among the training rows of the fold that scored it."""
        pairs = zip(self.design.training, self.inner_risks, strict=True)
        return self.design.gather([choose_threshold(*pair, rule or self.rule) for pair in pairs])

    def metrics(self, rule: ThresholdRule | None = None) -> Metrics:
        """Under the recipe's threshold rule, or another."""
        rule = rule or self.rule
        metrics = self._measured.get(rule)
        if metrics is None:
            refitted = self.design.refitted(self.risks, self.inner_risks)
            metrics = measure(self.design.observed, self.risks, self.thresholds(rule), refitted)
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
        """A line for each row, from the first repeat. Rows that were only trained on are blank."""
        fold = np.full(len(self.data), "train", dtype=object)
        for each in self.design.folds:
            if each.repeat == 0:
                fold[each.outer.scored] = each.name
        risks = {name: result.risks[0] for name, result in self.results.items()}
        lines = pd.DataFrame({"fold": fold}).join(pd.DataFrame(risks, index=self.design.rows))
        return lines if self.data.source_rows is None else lines.set_axis(self.data.source_rows)
