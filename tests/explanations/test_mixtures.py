"""The short ways to a mixture's risk give what scoring its row would."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.data.observed import Observed
from bccore.explanations.mixtures import BY_BITS, FIRST_FEW, Mixtures
from bccore.models.calibration import Calibration
from bccore.models.hazards import fit_hazards
from bccore.models.learners.base import Screened
from bccore.models.learners.linear import fit_bayes, fit_logistic
from bccore.models.pipeline import Pipeline
from tests.models.test_learners import training

COLUMNS = 6


@pytest.fixture(scope="module")
def members():
    rows, rng = training(columns=COLUMNS), np.random.default_rng(0)
    time = rng.exponential(np.exp(-(rows.z[:, 0] ** 2) / 2))
    cause = rng.integers(3, size=len(time))
    hazards = fit_hazards(
        rows.z, rows.continuous, Observed(cause == 1, time, 0.5, competing=cause == 2)
    )
    assert min(hazards.coefficients.shape) > 1 and hazards.splines

    def screened(*columns):
        return Screened(np.array(columns), fit_bayes(replace(rows, z=rows.z[:, columns]), 0.1))

    return [
        fit_logistic(rows, 0.0, True),
        hazards,
        screened(1, 4),
        screened(4, 5),
        fit_bayes(rows, 0.1),
    ]


@given(st.sets(st.integers(0, 4), min_size=1), st.booleans(), st.integers(0, 99))
def test_a_mixture_has_the_risk_of_its_row(members, chosen, by_bits, seed):
    scorers, rng = tuple(members[at] for at in chosen), np.random.default_rng(seed)
    lines = np.tile([1.0, 0.0], (len(scorers), 1))
    pipeline = Pipeline(None, scorers, Calibration("soft", lines, 0.5, lines[0]))
    sides = rng.normal(size=(2, 3, COLUMNS))
    # Two columns share a place, as the indicators of one category do.
    places = rng.permuted(np.tile([0, 0, 1, 2, 3, 4], (3, 1)), axis=1)
    numbering, count = (BY_BITS, 16) if by_bits else (FIRST_FEW, 5)
    game, number = np.divmod(np.arange(3 * count), count)

    inside = numbering.has(places[game], number[:, None])
    other, patient = sides[:, game]
    rows = np.where(inside, patient, other), np.where(inside, other, patient)
    found = Mixtures(sides, places, numbering, game, number).risks(pipeline)
    assert found == pytest.approx(np.array([pipeline.risk_of_prepared(z) for z in rows]), abs=1e-12)
