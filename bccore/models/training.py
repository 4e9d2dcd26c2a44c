"""One set of training rows, prepared once and then fitted by any number of base models."""

import itertools
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bccore.arrays import Floats, Ints, as_classes
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.data.splits import Split, plain_splits
from bccore.errors import BccoreError
from bccore.evaluation.censoring import judged
from bccore.models.calibration import fit_calibration
from bccore.models.catalogue import CATALOGUE, Grid, Value
from bccore.models.hazards import Hazards, fit_hazards
from bccore.models.learners.base import Scorer, Screened, Training
from bccore.models.learners.linear import Linear
from bccore.models.recipe import SCREENED_COLUMNS, Recipe
from bccore.models.terms import WIDE, strengths
from bccore.preparation.columns import DRAWS, Preparation, fit_preparation
from bccore.preparation.resampling import augment, oversample, undersample
from bccore.preparation.schema import Schema
from bccore.preparation.selection import Selection, select

TUNING_FOLDS = 3
DRAWN_ROWS = 10_000
FEWEST_DRAWS = 4
KEPT_CELLS = 8_000_000  # larger prepared matrices are made again for each fit, to bound memory


@dataclass(frozen=True, eq=False)
class EncodedData:
    """What models learn from.

    `derive` is for predictors that are themselves learned, such as predicted genes: given the
    training rows, it returns every row's predictors in place of `x`.
    """

    key: str
    schema: Schema
    x: Floats
    observed: Observed
    derive: Callable[[Ints], Floats] | None = None

    @classmethod
    def of(cls, data: Dataset) -> "EncodedData":
        schema = Schema.of(data.frame, data.predictors)
        return cls(data.fingerprint, schema, schema.encode(data.frame), data.observed)

    @cached_property
    def has_unknowns(self) -> bool:
        return bool(np.isnan(self.x).any())


@dataclass(frozen=True, eq=False)
class Tuning:
    """Each candidate's log loss, after calibration, in cross-validation of the training rows."""

    candidates: tuple[Mapping[str, Value], ...]
    losses: Floats

    @property
    def best(self) -> Mapping[str, Value]:
        return self.candidates[int(self.losses.argmin())]


@dataclass(frozen=True, eq=False)
class Fit:
    scores: Floats  # of the split's scored rows, with unknown values at their means
    spare_scores: Floats
    preparation: Preparation
    selection: Selection | None
    tuning: Tuning | None
    seconds: float
    # An inner fit is needed only for its scores, and has none of the rest.
    scorer: Scorer | None = None
    hazards: Hazards | None = None
    drawn: tuple[tuple[Ints, Floats], ...] = ()  # incomplete scored rows, and their scores by draw


class Trainer:
    """Prepares one split's training rows once, and fits any base model on them.

    It sees the outcomes of those rows alone, which is where the rule against leaks is kept.
    """

    def __init__(self, encoded: EncodedData, split: Split, recipe: Recipe) -> None:
        self.encoded, self.split, self.recipe = encoded, split, recipe
        self.observed = encoded.observed.take(split.train)
        self._learned: tuple[Preparation, Selection | None] | None = None
        self._completed: tuple[Hazards | None, Floats] | None = None
        self._prepared: tuple[Training, Floats] | None = None
        self._draws: list[tuple[Ints, Floats]] | None = None
        self._tuning_trainers: list[Trainer] = []

    def fit(self, learner: str, outer: bool = True) -> Fit:
        started = time.thread_time()
        tuned = self.recipe.tune and len(candidates(learner, self.recipe)) > 1
        tuning = self._tune(learner) if tuned else None
        rows, scored = self.prepared()
        scorer = self._fit(learner, rows, tuning.best if tuning else {})
        scores = scorer.score(scored)
        if not np.isfinite(scores).all():
            raise BccoreError("Its scores were not finite.", "Try milder settings.")
        own, spare = np.split(scores, [len(self.split.scored)])
        fit = Fit(own, spare, *self.learned(), tuning, seconds=0)
        if outer:
            drawn = tuple((at, scorer.score(z).reshape(-1, len(at))) for at, z in self._drawn())
            fit = replace(fit, scorer=scorer, hazards=rows.hazards, drawn=drawn)
        return replace(fit, seconds=time.thread_time() - started)

    def learned(self) -> tuple[Preparation, Selection | None]:
        if self._learned is None:
            self._learned = self._learn(self._x())
        return self._learned

    def prepared(self) -> tuple[Training, Floats]:
        """The training rows, and the prepared rows to score, followed by any spare ones."""
        if self._prepared is not None:
            return self._prepared
        x = self._x()
        if self._learned is None:
            self._learned = self._learn(x)
        preparation = self._learned[0]
        rows = self._training(x[self.split.train], preparation)
        scored, spare = self.split.scored, self.split.spare
        prepared = rows, preparation.apply(x[scored if spare is None else np.append(scored, spare)])
        if rows.z.size <= KEPT_CELLS:
            self._prepared = prepared
        return prepared

    def _x(self) -> Floats:
        return self.encoded.derive(self.split.train) if self.encoded.derive else self.encoded.x

    def _learn(self, every: Floats) -> tuple[Preparation, Selection | None]:
        schema, recipe, x = self.encoded.schema, self.recipe, every[self.split.train]
        # A fit that scores no row is for new patients, of whom anything may be unknown.
        impute = not len(self.split.scored) or self.encoded.has_unknowns
        preparation = fit_preparation(x, schema, recipe, impute=impute and not recipe.selects)
        if not recipe.selects or not len(preparation.sources):
            return preparation, None
        rows, labels, weights = as_classes(self.observed.completed)
        z = preparation.apply(x)[rows]
        selection = select(recipe.select, z, labels, weights, preparation.sources, recipe.features)
        return fit_preparation(x, schema, recipe, selection.kept, impute), selection

    def _training(self, x: Floats, preparation: Preparation) -> Training:
        observed, real_z = self.observed, preparation.apply(x)
        if self._completed is None:
            self._completed = None, observed.labels.astype(float)
            if observed.time is not None:
                cox = fit_hazards(real_z, preparation.continuous, observed)
                self._completed = cox, cox.complete(real_z, observed)
        hazards, labels = self._completed
        z, origin = self._resampled(x, real_z, preparation)
        return Training(
            z=z,
            labels=labels[origin],
            groups=origin if observed.groups is None else observed.groups[origin],
            continuous=preparation.continuous,
            real_z=real_z,
            observed=observed,
            hazards=hazards,
            cohort_rows=len(self.encoded.observed),
            seed=self.recipe.seed,
        )

    def _resampled(self, x: Floats, z: Floats, preparation: Preparation) -> tuple[Floats, Ints]:
        """The rows to learn from, and the real row behind each. Resampling skips censored rows."""
        recipe, everyone = self.recipe, np.arange(len(z))
        if recipe.resample == "none" or not z.shape[1]:
            return z, everyone
        known, continuous = np.flatnonzero(self.observed.known), preparation.continuous
        labels = self.observed.labels[known]
        if recipe.resample == "undersample":
            kept = np.union1d(
                known[undersample(labels, recipe.seed)], everyone[~self.observed.known]
            )
            return z[kept], kept
        if recipe.resample == "augment":
            rng = np.random.default_rng(recipe.seed)
            raw, parents = augment(x, preparation.sources[continuous], recipe, rng)
            return np.vstack([z, preparation.apply(raw)]), np.append(everyone, parents)
        made, parents = oversample(z[known], labels, continuous, preparation.sources, recipe)
        return np.vstack([z, made]), np.append(everyone, known[parents])

    def _drawn(self) -> list[tuple[Ints, Floats]]:
        """The incomplete rows to score, prepared under each draw. Many rows get few, or none."""
        preparation = self.learned()[0]
        if self._draws is None and preparation.imputation is not None:
            x = self._x()
            incomplete = int(preparation.imputation.incomplete(x[self.split.train]).sum())
            count = min(DRAWN_ROWS // max(incomplete, 1), DRAWS)
            if count < FEWEST_DRAWS:
                return []
            self._draws = [
                (rows, preparation.apply_by_column(drawn.reshape(-1, x.shape[1])))
                for rows, drawn in preparation.draws(x[self.split.scored], count)
            ]
        return self._draws or []

    def _fit(self, learner: str, rows: Training, candidate: Mapping[str, Value]) -> Scorer:
        entry, settings = CATALOGUE[learner], {**self.recipe.settings_of(learner), **candidate}
        assert entry.fit is not None
        if not rows.z.shape[1]:  # no predictor varies, so everyone gets the event rate
            return Linear(np.empty(0), 0.0)
        if entry.is_regression or not self.recipe.narrows or rows.z.shape[1] <= WIDE:
            return entry.fit(rows, **settings)
        strongest = np.argsort(-strengths(rows.real_z, self.observed.completed), kind="stable")
        kept = np.sort(strongest[:SCREENED_COLUMNS])
        narrow = replace(rows, z=rows.z[:, kept], continuous=rows.continuous[kept])
        return Screened(kept, entry.fit(narrow, **settings))

    def _tune(self, learner: str) -> Tuning:
        train, recipe = self.split.train, replace(self.recipe, tune=False)
        if not self._tuning_trainers:
            splits = plain_splits(self.encoded.observed, train, TUNING_FOLDS, recipe.seed)
            self._tuning_trainers = [Trainer(self.encoded, split, recipe) for split in splits]
        options = candidates(learner, recipe)
        scores = np.empty((len(options), len(train), 1))
        for trainer in self._tuning_trainers:
            rows, scored = trainer.prepared()
            at = np.searchsorted(train, trainer.split.scored)
            for index, candidate in enumerate(options):
                scores[index, at, 0] = self._fit(learner, rows, candidate).score(scored)
        some = judged(self._x()[train], self.encoded.schema.categorical, self.observed)
        scores, observed = scores[:, some.rows], some.observed
        risks = np.array([fit_calibration("single", each, observed).risk(each) for each in scores])
        likelihood = np.log(np.where(observed.labels, risks, 1 - risks))
        return Tuning(options, -likelihood @ observed.weights / len(observed))


def candidates(learner: str, recipe: Recipe) -> tuple[Mapping[str, Value], ...]:
    """The settings that tuning tries. One that the user has set stays as set."""
    entry = CATALOGUE[learner]
    grid: Grid = (recipe.search == "papers" and entry.papers_grid) or entry.grid
    fixed = {name: (value,) for owner, name, value in recipe.settings if owner == learner}
    grid = {name: fixed.get(name, values) for name, values in grid.items()}
    return tuple(dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values()))
