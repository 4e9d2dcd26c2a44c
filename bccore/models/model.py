"""A model fitted on all rows, ready for new patients."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats
from bccore.data.observed import Observed
from bccore.data.outcome import Outcome
from bccore.data.steps.plan import NO_STEPS, Steps
from bccore.evaluation.censoring import FollowUp
from bccore.evaluation.statistic import Statistic
from bccore.models.catalogue import CATALOGUE
from bccore.models.fields import Fields
from bccore.models.hazards import Hazards
from bccore.models.pipeline import Pipeline
from bccore.models.profile import Profile
from bccore.models.recipe import Recipe
from bccore.models.uncertainty import Uncertainty
from bccore.preparation.schema import Schema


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
    uncertainty: Uncertainty
    background: Floats  # synthetic rows, encoded by the schema
    threshold: float  # the mean of the folds', so that `performance` describes it
    performance: Mapping[str, Statistic]  # on held-out rows, by the recipe's design
    profile: Profile
    hazards: Hazards | None  # which give a risk its course over time
    follow_up: FollowUp | None  # where it depends on the predictors
    steps: Steps = NO_STEPS  # that shaped the training table
    raw_fields: Fields | None = None  # see `fields`

    def __repr__(self) -> str:
        return f"<Model: {self.title} for {self.outcome.title}, from {self.origin.rows:,} rows>"

    @property
    def fields(self) -> Fields:
        """What a patient is asked for: the model's own columns, unless it has steps."""
        return self.raw_fields or Fields(
            self.schema, self.profile, len(self.schema.columns), NO_STEPS
        )

    @property
    def title(self) -> str:
        return CATALOGUE[self.name].title

    @property
    def keeps_rows(self) -> bool:
        return keeps_rows(self.name, self.recipe)

    def interval(self, x: Floats, risk: Floats | None = None) -> tuple[Floats, Floats]:
        """95% limits for each encoded row. They say nothing of patients from elsewhere."""
        risk = self.pipeline.risk(x) if risk is None else risk
        return self.uncertainty.interval(self.pipeline, x, risk)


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
