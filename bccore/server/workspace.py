"""One user's data, settings and results. It lives in the server's memory and nowhere else."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from cachetools import LRUCache

from bccore.cohorts.recognition import describe
from bccore.compute.progress import Progress
from bccore.compute.spark import Spark
from bccore.data.choice import outcome_candidates
from bccore.data.dataset import Dataset
from bccore.data.described import Described
from bccore.data.inspection import Inspection
from bccore.evaluation.thresholds import ThresholdRule
from bccore.files.table import Table
from bccore.models.model import Model
from bccore.models.recipe import Recipe
from bccore.server.jobs import Job
from bccore.server.labels import run_label
from bccore.server.runs import Run, Sweep
from bccore.store.project import Source, TableKey, Tried
from bccore.store.recipes import RecipeFile
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter, cross_fit
from bccore.validation.final import train_model
from bccore.validation.recommendation import Recommendation, recommend
from bccore.validation.sweep import sweep

T = TypeVar("T")

KEPT_RUNS = 12
KEPT_RESULTS = 64


def _fitter() -> Fitter:
    """Whoever starts the server decides where rows may be sent, not its visitors."""
    url = os.environ.get("BCCORE_SPARK")
    return Fitter(Spark(url)) if url else Fitter()


@dataclass(eq=False)
class Workspace:
    table: Table | None = None
    table_key: TableKey | None = None
    inspection: Inspection | None = None
    waiting: bool = False  # for an answer on the Data page; until then there is no data to train on
    recipe: Recipe = field(default_factory=Recipe)
    runs: list[Run] = field(default_factory=list)
    run: Run | None = None  # the one that the pages show
    model_name: str | None = None  # the user's choice among its models
    sweep: Sweep | None = None  # the last one
    tried: set[Tried] = field(default_factory=set)
    state: dict[str, Any] = field(default_factory=dict)  # what pages keep through a refresh
    jobs: dict[str, tuple[Hashable, Job[Any]]] = field(default_factory=dict)
    fitter: Fitter = field(default_factory=_fitter)
    _results: LRUCache = field(default_factory=lambda: LRUCache(KEPT_RESULTS))
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def data(self) -> Dataset | None:
        return self.inspection.dataset if self.inspection and not self.waiting else None

    @property
    def comparison(self) -> Comparison | None:
        return self.run.comparison if self.run else None

    @property
    def stale(self) -> bool:
        """Whether the data or the settings have changed since the shown run was started."""
        if self.run is None:
            return False
        same_data = self.data is not None and self.data.fingerprint == self.run.data.fingerprint
        return not same_data or self.recipe != self.run.recipe

    @property
    def busy(self) -> bool:
        return any(job.running for job in self._all_jobs())

    def label(self, run: Run) -> str:
        return run_label(run, self.runs)

    def open_table(
        self,
        table: Table,
        inspection: Inspection,
        waiting: bool = False,
        source: Source | None = None,
    ) -> None:
        """Take a table, or new roles for it. Settings that cannot apply to it are reset."""
        before = self.inspection.dataset if self.inspection else None
        key = TableKey.of(table, source)
        if self.table_key not in (None, key):
            # Another table's results stay among the runs, but must not pass for this one's.
            self.run = next((run for run in reversed(self.runs) if run.table == key), None)
            self.recipe = self.run.recipe if self.run else Recipe()
            self.model_name, before = None, self.run.data if self.run else None
        self.table_key = key
        self.table, self.inspection, self.waiting = table, inspection, waiting
        recipe = self.recipe
        predictors = {
            column.name
            for column in inspection.columns
            if column.role == "predictor"
            and (column.kind != "category" or recipe.encoding == "label")
        }
        kept = tuple(name for name in recipe.transform_columns if name in predictors)
        if kept != recipe.transform_columns:
            scope = recipe.transform_on if kept else Recipe.transform_on
            recipe = replace(recipe, transform_columns=kept, transform_on=scope)
        if recipe.split_by not in inspection.frame.columns:
            recipe = replace(recipe, split_by=None)
        if data := inspection.dataset:
            if data.observed.time is None:
                members = tuple(name for name in recipe.members if name != "cox")
                recipe = replace(
                    recipe,
                    models=tuple(name for name in recipe.models if name != "cox"),
                    members=members if len(set(members)) > 1 else Recipe.members,
                )
            if before and before.outcome != data.outcome and recipe.threshold.kind == "fixed":
                recipe = replace(recipe, threshold=Recipe.threshold)
        self.recipe = recipe

    def adopt_rule(self, rule: ThresholdRule) -> None:
        """Make a threshold rule the shown run's and the next one's. Nothing is fitted again."""
        old = self.run
        if old is None or (comparison := old.job.result) is None or old.job.running:
            return
        old.job.latest = Progress(1, "Done", comparison.under(rule))
        choices = replace(old.choices, recipe=replace(old.recipe, threshold=rule))
        self.run = replace(old, choices=choices)
        self.runs[self.runs.index(old)] = self.run
        self.recipe = replace(self.recipe, threshold=rule)

    def start_run(self) -> None:
        """Compare models on the current data and recipe, unless that is already done or running."""
        data, recipe, key = self.data, self.recipe, self.table_key
        if data is None or key is None or self.table is None or self.inspection is None:
            return
        number = max((run.number for run in self.runs), default=0) + 1
        for run in list(self.runs):
            if (run.table, run.data.fingerprint, run.recipe) == (key, data.fingerprint, recipe):
                if not run.job.cancelled and not run.job.error:
                    self.run = run
                    return
                self.runs.remove(run)
                number = run.number
        for run in self.runs:
            run.job.cancel()
        choices = RecipeFile(recipe, self.inspection.roles, self.table.read_as).resolved_on(data)
        self.run = Run(number, key, data, choices, Job(cross_fit(data, recipe, self.fitter)))
        self.runs = [*(run for run in self.runs if run.comparison), self.run][-KEPT_RUNS:]
        self.note_tried([recipe])

    def start_sweep(self, data: Dataset, recipes: Sequence[Recipe]) -> None:
        job = self.job("sweep", object(), lambda: sweep(data, recipes, self.fitter))
        self.sweep = Sweep(data.fingerprint, recipes[0], job)
        self.note_tried(recipes)

    def note_tried(self, recipes: Iterable[Recipe]) -> None:
        """A report says how many were run on its table."""
        if self.table_key and (data := self.data):
            self.tried.update(Tried(self.table_key, data.fingerprint, each) for each in recipes)

    def others_tried(self, run: Run) -> int:
        return sum(each.table == run.table for each in self.tried) - 1

    def chosen_name(self, comparison: Comparison) -> str:
        """The model that the user chose, or else the recommended one."""
        if self.model_name and self.model_name in comparison.results:
            return self.model_name
        recommendation = self.recommendation(comparison)
        assert recommendation is not None
        return recommendation.shown

    def recommendation(self, comparison: Comparison) -> Recommendation | None:
        return self.remember(("recommend", comparison), lambda: recommend(comparison))

    def described(self, table: Table) -> Described:
        return self.remember(("described", table), lambda: describe(table))

    def outcomes(self, table: Table) -> list[str]:
        """The columns that could be its outcome."""
        described = self.described(table)
        return self.remember(("outcomes", table), lambda: [*outcome_candidates(described)])

    def model(self, comparison: Comparison, name: str) -> Model:
        """One of a comparison's models, fitted on all rows."""
        key = ("model", comparison.results[name])
        return self.remember(key, lambda: train_model(comparison, name, self.fitter))

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once. Datasets, comparisons, results and models can be part of a key."""
        with self._lock:
            if key in self._results:
                return self._results[key]
        result = compute()
        with self._lock:
            self._results[key] = result
        return result

    def job(self, slot: str, key: Hashable, start: Callable[[], Iterator[T]]) -> Job[T]:
        """The background job for `key`. A slot holds one job: a new key cancels the last."""
        held = self.jobs.get(slot)
        if held is None or held[0] != key:
            if held:
                held[1].cancel()
            self.jobs[slot] = key, Job(start())
        return self.jobs[slot][1]

    def close(self) -> None:
        """Stop all background work."""
        for job in self._all_jobs():
            job.cancel()

    def _all_jobs(self) -> list[Job[Any]]:
        return [*(run.job for run in self.runs), *(job for _, job in list(self.jobs.values()))]
