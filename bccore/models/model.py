"""A model fitted on all rows, ready for new patients."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from bccore.arrays import Bools, Floats
from bccore.data.observed import Observed
from bccore.data.outcome import Outcome
from bccore.evaluation.influence import Z
from bccore.evaluation.statistic import Statistic
from bccore.models.calibration import Calibration
from bccore.models.catalogue import CATALOGUE
from bccore.models.learners.base import Scorer, in_blocks
from bccore.models.profile import Profile
from bccore.models.recipe import Recipe
from bccore.preparation.columns import Preparation
from bccore.preparation.schema import Schema


@dataclass(frozen=True, eq=False)
class Pipeline:
    preparation: Preparation
    scorers: tuple[Scorer, ...]  # one, or an ensemble's members
    calibration: Calibration

    def risk(self, x: Floats) -> Floats:
        """For rows encoded by the schema."""
        prepare = self.preparation.apply
        return in_blocks(lambda rows: self.risk_of_prepared(prepare(rows)), x, x.shape[1])

    def risk_of_prepared(self, z: Floats) -> Floats:
        return self.calibration.risk(np.column_stack([each.score(z) for each in self.scorers]))


@dataclass(frozen=True)
class Origin:
    """Whom a model was built on."""

    name: str
    population: str
    rows: int
    events: int
    event_rate: float
    fingerprint: str  # see `rows_digest`


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    recipe: Recipe
    schema: Schema
    outcome: Outcome
    origin: Origin
    pipeline: Pipeline
    replicas: tuple[Pipeline, ...]  # each fitted without one fold of the rows
    background: Floats  # synthetic rows, encoded by the schema
    threshold: float  # the mean of the folds', so that `performance` describes it
    performance: Mapping[str, Statistic]  # on held-out rows, by the recipe's design
    profile: Profile
    # What the calibration adds to the variance of a log-odds: a quadratic in it, square first.
    calibration_variance: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def __repr__(self) -> str:
        return f"<Model: {self.title} for {self.outcome.title}, from {self.origin.rows:,} rows>"

    @property
    def title(self) -> str:
        return CATALOGUE[self.name].title

    @property
    def keeps_rows(self) -> bool:
        return keeps_rows(self.name, self.recipe)

    def interval(self, x: Floats) -> tuple[Floats, Floats]:
        """How far each encoded row's risk could move with another sample of training patients.

        A 95% interval on the log-odds scale, with two margins added in quadrature: that of a
        delete-a-group jackknife (Kott 2001), and that of the calibration, which the replicas
        share. It says nothing of whether the model's form is right, or of patients from elsewhere.
        """
        centre = logit(self.pipeline.risk(x))
        moves = logit([replica.risk(x) for replica in self.replicas]) - centre
        freedom = len(self.replicas) - 1
        jackknife = freedom * (moves**2).mean(axis=0)
        calibration = np.polyval(self.calibration_variance, centre).clip(0)
        reach = np.sqrt(stdtrit(freedom, 0.975) ** 2 * jackknife + Z**2 * calibration)
        return expit(centre - reach), expit(centre + reach)


def keeps_rows(name: str, recipe: Recipe) -> bool:
    """Whether this model, or a member of it, is made of training patients' rows."""
    return any(CATALOGUE[learner].keeps_rows for learner in recipe.learners_of(name))


def row_hashes(x: Floats, **more: Bools) -> pd.Series:
    """Equal for rows whose values agree to seven digits or so."""
    rows = pd.DataFrame(x.astype(np.float32)).assign(**more)
    return pd.util.hash_pandas_object(rows, index=False)


def rows_digest(x: Floats, observed: Observed) -> str:
    """Tells whether a table holds exactly the training rows, in any order, and nothing of them."""
    return f"{row_hashes(x, label=observed.labels).to_numpy().sum():x}"
