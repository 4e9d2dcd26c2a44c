"""Cross-fitting: each base model is fitted once for each split, and all results share them."""

import os
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np
from cachetools import LRUCache

from bccore.arrays import Floats
from bccore.compute.progress import Progress, Steps, finish
from bccore.compute.workers import Threads, Workers
from bccore.data.dataset import Dataset
from bccore.data.splits import Split
from bccore.errors import BccoreError
from bccore.evaluation.censoring import Judged
from bccore.models.calibration import Calibration, Rule, fit_calibration
from bccore.models.catalogue import CATALOGUE, LEARNERS
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Fit, Trainer
from bccore.validation import folds
from bccore.validation.comparison import Comparison, Result
from bccore.validation.plan import FoldPlan

CACHE_BYTES = 1_000_000_000
CELLS_AT_ONCE = 60_000_000
Fits = dict[Split, Fit]
_RULES: dict[str, Rule] = {"average": "average", "voting": "soft", "stacking": "stack"}


@dataclass(eq=False)
class Fitter:
    """Runs fits and remembers them in memory, so that an unchanged model is not fitted again."""

    workers: Workers = field(default_factory=Threads)
    _kept: LRUCache = field(default_factory=lambda: LRUCache(CACHE_BYTES, _size), repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def fit(
        self,
        encoded: EncodedData,
        recipe: Recipe,
        learners: Sequence[str],
        outer: Sequence[Split],
        inner: Sequence[Split] = (),
    ) -> Generator[tuple[str, Split, Fit | str]]:
        """Each learner's fit on each split, or the reason why it failed."""
        trainers = {split: Trainer(encoded, split, recipe) for split in (*outer, *inner)}
        keys = {
            (name, split): (encoded.key, recipe.fit_key(name), split.key, split in outer)
            for name, split in _in_turn(learners, list(trainers))
        }
        with self._lock:
            known = {job: self._kept.get(key) for job, key in keys.items()}
        tasks = [
            partial(_attempt, trainers[split], name, split in outer)
            for (name, split), fit in known.items()
            if fit is None
        ]
        workers = self.at_most(max(2, CELLS_AT_ONCE // max(encoded.x.size, 1)))
        with closing(workers.run(tasks)) as fresh:
            for job, key in keys.items():
                fit = known[job] or next(fresh)
                if isinstance(fit, Fit):
                    with self._lock:
                        self._kept[key] = fit
                yield *job, fit

    def at_most(self, most: int) -> Workers:
        """Each task holds copies of its rows, so by default a very large table gets fewer cores."""
        crowded = self.workers == Threads() and most < (os.cpu_count() or 1)
        return Threads(most) if crowded else self.workers


def cross_fit(
    data: Dataset, recipe: Recipe, fitter: Fitter | None = None, encoded: EncodedData | None = None
) -> Steps[Comparison]:
    """Yields after every fit. To cancel, stop iterating."""
    data = without_split_column(data, recipe)
    recipe = recipe.resolved(data)
    encoded = encoded or EncodedData.of(data)
    predictors = EncodedData.of(data) if encoded.derive else encoded
    design = FoldPlan.of(plan_folds(data, recipe), predictors, pooled=recipe.split_by is not None)
    outer = [fold.outer for fold in design.folds]
    inner = list(dict.fromkeys(split for fold in design.folds for split in fold.inner))
    needs = {
        name: recipe.learners_of(name, data.observed.time is not None) for name in recipe.models
    }
    learners = [name for name in LEARNERS if any(name in each for each in needs.values())]

    comparison = Comparison(data, recipe, design)
    left = dict.fromkeys(learners, len(outer) + len(inner))
    total = sum(left.values())
    fits: dict[str, Fits] = {name: {} for name in learners}
    failed: dict[str, str] = {}

    def progress(done: int) -> Progress[Comparison]:
        fitting = next((name for name in learners if left[name]), learners[-1])
        return Progress(done / total, f"Fitting: {CATALOGUE[fitting].title}", comparison)

    yield progress(0)
    with closing((fitter or Fitter()).fit(encoded, recipe, learners, outer, inner)) as stream:
        for done, (learner, split, fit) in enumerate(stream, 1):
            if isinstance(fit, Fit):
                fits[learner][split] = fit
            else:
                failed.setdefault(learner, fit)
            left[learner] -= 1
            for name, members in needs.items():
                if learner in members and not any(left[member] for member in members):
                    comparison = _with_model(comparison, name, fits, failed)
            yield progress(done)


def compare(
    data: Dataset, recipe: Recipe, fitter: Fitter | None = None, encoded: EncodedData | None = None
) -> Comparison:
    """Run to the end."""
    return finish(cross_fit(data, recipe, fitter, encoded))


def without_split_column(data: Dataset, recipe: Recipe) -> Dataset:
    """A held-out hospital or year is new to the model, so that column cannot be a predictor."""
    if recipe.split_by is None:
        return data
    if recipe.split_by not in data.frame.columns:
        raise BccoreError(f"There is no column called {recipe.split_by} to split by.")
    column = data.column(recipe.split_by)
    if column.role != "predictor":
        return data
    if len(data.predictors) == 1:
        raise BccoreError(f"{column.name} is the only predictor, so it cannot set the folds.")
    excluded = replace(column, role="excluded", reason="It sets the folds.")
    return replace(data, columns=tuple(excluded if c is column else c for c in data.columns))


def calibrate(model: str, recipe: Recipe, scores: Floats, some: Judged) -> Calibration:
    """From held-out scores, with a column for each member, of the rows that can be judged."""
    rule: Rule = "hard" if recipe.settings_of(model).get("hard") else _RULES.get(model, "single")
    # Synthetic rows, selected columns and settings by hand can each put a model's risks far out.
    learners = recipe.learners_of(model, some.observed.time is not None)
    trusted = (
        CATALOGUE[model].gives_risks
        and recipe.resample == "none"
        and (recipe.narrows or not recipe.selects)
        and all(owner not in learners or name == "splines" for owner, name, _ in recipe.settings)
    )
    return fit_calibration(rule, scores[some.rows], some.observed, trusted)


def held_out_scores(members: Sequence[Fits], splits: Sequence[Split], rows: int) -> Floats:
    """A column for each member, filled in where one of the parts scored the row."""
    scores = np.full((rows, len(members)), np.nan)
    for column, fits in enumerate(members):
        for split in splits:
            scores[split.scored, column] = fits[split].scores
    return scores


def plan_folds(data: Dataset, recipe: Recipe) -> tuple[folds.Fold, ...]:
    if recipe.split_by is not None:
        return folds.leave_one_out(data.observed, data.frame[recipe.split_by], recipe.seed)
    if recipe.holdout is not None:
        return folds.hold_out(data.observed, recipe.holdout, recipe.seed)
    return folds.cross_validation(data.observed, recipe.folds, recipe.repeats or 1, recipe.seed)


def _in_turn(learners: Sequence[str], splits: Sequence[Split]) -> list[tuple[str, Split]]:
    """Model by model, but fits that would queue for one another are spread among slow others."""
    quick = [name for name in learners if name == learners[0] or CATALOGUE[name].is_quick]
    rest = [name for name in learners if name not in quick]
    places = dict.fromkeys(product(quick, splits), -1.0)
    for queueing in (False, True):
        names = [name for name in rest if CATALOGUE[name].one_at_a_time == queueing]
        fits = list(product(names, splits))
        places |= {fit: at / len(fits) for at, fit in enumerate(fits)}
    return sorted(places, key=places.__getitem__)


def _with_model(
    comparison: Comparison, name: str, fits: dict[str, Fits], failed: dict[str, str]
) -> Comparison:
    recipe, design = comparison.recipe, comparison.design
    learners = recipe.learners_of(name, comparison.observed.time is not None)
    for learner in learners:
        if learner in failed:
            member = "" if learner == name else f"Its member {CATALOGUE[learner].title} failed. "
            failures = {**comparison.failures, name: member + failed[learner]}
            return replace(comparison, failures=failures)

    members = [fits[learner] for learner in learners]
    risks, inner_risks = [], []
    for fold, training in zip(design.folds, design.training, strict=True):
        if fold.inner:
            inner = held_out_scores(members, fold.inner, len(comparison.data))[fold.calibrating]
        else:
            inner = np.column_stack([member[fold.outer].spare_scores for member in members])
        calibration = calibrate(name, recipe, inner, training)
        inner_risks.append(calibration.risk(inner))
        risks.append(_risks(calibration, [member[fold.outer] for member in members]))

    outer = [members[0][fold.outer] for fold in design.folds]
    limit, note = CATALOGUE[name].approximation or (np.inf, "")
    result = Result(
        name,
        design,
        design.gather(risks, design.scored),
        tuple(inner_risks),
        recipe.threshold,
        tunings=tuple(fit.tuning for fit in outer if fit.tuning and name in LEARNERS),
        seconds=sum(fit.seconds for member in members for fit in member.values()),
        note=note if len(comparison.data) > limit else "",
    )
    results = {**comparison.results, name: result}
    return replace(
        comparison,
        results={each: results[each] for each in recipe.models if each in results},
        selections=tuple(fit.selection for fit in outer if fit.selection),
        hazards=tuple((fit.preparation, fit.hazards) for fit in outer if fit.hazards),
    )


def _risks(calibration: Calibration, members: Sequence[Fit]) -> Floats:
    """As a `Pipeline` gives them: an incomplete row's is the mean over the draws."""
    risks = calibration.risk(np.column_stack([fit.scores for fit in members]))
    for blocks in zip(*(fit.drawn for fit in members), strict=True):
        rows, scores = blocks[0][0], np.column_stack([each.ravel() for _, each in blocks])
        risks[rows] = calibration.risk(scores).reshape(-1, len(rows)).mean(axis=0)
    return risks


def _attempt(trainer: Trainer, learner: str, outer: bool) -> Fit | str:
    try:
        return trainer.fit(learner, outer)
    except BccoreError as error:
        return str(error)
    except Exception as error:  # a library's message may quote patients' values
        return f"It could not be fitted to these rows ({type(error).__name__})."


def _size(fit: Fit) -> int:
    """Roughly, in bytes."""
    selection = 16 * len(fit.selection.columns) if fit.selection else 0
    scorer = 0 if fit.scorer is None else 1_000_000
    drawn = sum(scores.nbytes for _, scores in fit.drawn)
    return fit.scores.nbytes + fit.spare_scores.nbytes + drawn + selection + scorer + 10_000
