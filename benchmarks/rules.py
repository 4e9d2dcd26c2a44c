"""Cohorts whose true risks are known, for the simulations that train the product's own models."""

import numpy as np
import pandas as pd
from scipy.special import expit

from bccore.cohorts.loading import load_dataset
from bccore.data.roles import Roles

HORIZON = 5.0


def _bend(x):
    return np.abs(x[:, 1]) - 0.8 + x[:, 2] * x[:, 3] / 2


# The number of predictors, and the log odds of death by the horizon.
RULES = {
    "linear": (7, lambda x: x[:, :4] @ [0.7, -0.6, 0.5, 0.3] - 1.2),
    "weak": (15, lambda x: x[:, :6] @ [0.4, 0.3, -0.3, 0.3, -0.2, 0.2] - 1.7),
    "bent": (7, lambda x: 0.9 * x[:, 0] + 0.6 * _bend(x) - 1.2),
    "curved": (7, lambda x: 0.6 * x[:, 0] + 1.8 * _bend(x) - 1.4),
}


def patients(rule, count, rng, censored=False):
    """A table with correlated predictors, and each row's true risk."""
    columns, log_odds = RULES[rule]
    x = np.sqrt(0.8) * rng.normal(size=(count, columns)) + np.sqrt(0.2) * rng.normal(
        size=(count, 1)
    )
    risk = expit(log_odds(x))
    onset = rng.exponential(HORIZON / -np.log1p(-risk))
    lost = rng.exponential(8.0, count) if censored else HORIZON
    frame = pd.DataFrame(x).add_prefix("marker ").assign(died=np.where(onset <= lost, "yes", "no"))
    return frame.assign(years=np.minimum(onset, lost)) if censored else frame, risk


def dataset(frame):
    follow_up = {"time": "years", "horizon": HORIZON} if "years" in frame else {}
    return load_dataset(frame, Roles(outcome="died", event=("yes",), **follow_up))
