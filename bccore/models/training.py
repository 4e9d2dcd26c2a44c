"""One set of training rows, prepared once and then fitted by any number of base models."""

import itertools
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.data.splits import Split, plain_splits
from bccore.errors import BccoreError
from bccore.models.calibration import fit_calibration
from bccore.models.catalogue import CATALOGUE, Grid, Value
from bccore.models.learners.base import Scorer, Training
from bccore.models.learners.linear import Linear
from bccore.models.recipe import Recipe
from bccore.preparation.columns import Preparation, fit_preparation
from bccore.preparation.resampling import augment, smote
from bccore.preparation.schema import Schema
from bccore.preparation.selection import Selection, select

TUNING_FOLDS = 3
KEPT_CELLS = 4_000_000  # larger prepared matrices are made again for each fit, to bound memory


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
    scores: Floats  # of the part's scored rows
    preparation: Preparation
    scorer: Scorer | None  # an inner fit is needed only for its scores
    selection: Selection | None
    tuning: Tuning | None
    seconds: float


class Trainer:
    """All that it learns comes from the part's training rows, censoring weights included."""

    def __init__(self, encoded: EncodedData, split: Split, recipe: Recipe) -> None:
        self.encoded, self.split, self.recipe = encoded, split, recipe
        self._learned: tuple[Preparation, Selection | None] | None = None
        self._prepared: tuple[Training, Floats] | None = None
        self._tuning_trainers: list[Trainer] = []

    def fit(self, learner: str, keep_scorer: bool = True) -> Fit:
        started = time.thread_time()
        tuned = self.recipe.tune and len(candidates(learner, self.recipe)) > 1
        tuning = self._tune(learner) if tuned else None
        rows, scored = self.prepared()
        scorer = self._fit(learner, rows, tuning.best if tuning else {})
        scores = scorer.score(scored)
        if not np.isfinite(scores).all():
            raise BccoreError("Its scores were not finite.", "Try milder settings.")
        preparation, selection = self.learned()
        seconds = time.thread_time() - started
        return Fit(scores, preparation, scorer if keep_scorer else None, selection, tuning, seconds)

    def learned(self) -> tuple[Preparation, Selection | None]:
        if self._learned is None:
            self._learned = self._learn(self._x()[self.split.train])
        return self._learned

    def prepared(self) -> tuple[Training, Floats]:
        """The training rows, and the prepared rows to score."""
        if self._prepared is not None:
            return self._prepared
        x = self._x()
        if self._learned is None:
            self._learned = self._learn(x[self.split.train])
        preparation = self._learned[0]
        rows = self._training(x[self.split.train], preparation)
        prepared = rows, preparation.apply(x[self.split.scored])
        if rows.z.size <= KEPT_CELLS:
            self._prepared = prepared
        return prepared

    def _x(self) -> Floats:
        return self.encoded.derive(self.split.train) if self.encoded.derive else self.encoded.x

    def _learn(self, x: Floats) -> tuple[Preparation, Selection | None]:
        schema, recipe = self.encoded.schema, self.recipe
        preparation = fit_preparation(x, schema, recipe)
        if not recipe.selects or not len(preparation.sources):
            return preparation, None
        observed = self.encoded.observed.take(self.split.train)
        known = observed.known
        selection = select(
            recipe.select,
            preparation.apply(x[known]),
            observed.labels[known],
            observed.weights[known],
            preparation.sources,
            recipe.features,
        )
        return fit_preparation(x, schema, recipe, selection.kept), selection

    def _training(self, x: Floats, preparation: Preparation) -> Training:
        observed = self.encoded.observed.take(self.split.train)
        real_z, continuous = preparation.apply(x), preparation.continuous
        origin = np.flatnonzero(observed.known)
        z = real_z if observed.known.all() else real_z[origin]
        if self.recipe.resample != "none":
            rng = np.random.default_rng(self.recipe.seed)
            if self.recipe.resample == "smote":
                labels, weights = observed.labels[origin], observed.weights[origin]
                made, parents = smote(z, labels, weights, continuous, rng)
            else:
                raw, parents = augment(x[origin], preparation.sources[continuous], self.recipe, rng)
                made = preparation.apply(raw)
            z, origin = np.vstack([z, made]), np.append(origin, origin[parents])
        return Training(
            z=z,
            labels=observed.labels[origin],
            weights=observed.weights[origin],
            groups=origin if observed.groups is None else observed.groups[origin],
            continuous=continuous,
            real_z=real_z,
            observed=observed,
            cohort_rows=len(self.encoded.observed),
            seed=self.recipe.seed,
        )

    def _fit(self, learner: str, rows: Training, candidate: Mapping[str, Value]) -> Scorer:
        fit = CATALOGUE[learner].fit
        assert fit is not None
        if not rows.z.shape[1]:  # no predictor varies, so everyone gets the event rate
            return Linear(np.empty(0), 0.0)
        return fit(rows, **{**self.recipe.settings_of(learner), **candidate})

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
        observed = self.encoded.observed.take(train)
        risks = np.array([fit_calibration("single", each, observed).risk(each) for each in scores])
        likelihood = np.log(np.where(observed.labels, risks, 1 - risks))
        return Tuning(options, -likelihood @ observed.weights / len(train))


def candidates(learner: str, recipe: Recipe) -> tuple[Mapping[str, Value], ...]:
    """The settings that tuning tries. One that the user has set stays as set."""
    entry = CATALOGUE[learner]
    grid: Grid = (recipe.search == "papers" and entry.papers_grid) or entry.grid
    fixed = {name: (value,) for owner, name, value in recipe.settings if owner == learner}
    grid = {name: fixed.get(name, values) for name, values in grid.items()}
    return tuple(dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values()))
