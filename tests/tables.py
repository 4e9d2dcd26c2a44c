"""Generated tables with known risks."""

import numpy as np
import pandas as pd
from scipy.special import expit

from bccore.cohorts.loading import load_dataset
from bccore.data.roles import Roles
from bccore.models.recipe import Recipe

# Small models, where a test is about the procedure and not about accuracy.
SMALL = (
    *((name, "trees", 8) for name in ("random-forest", "adaboost", "xgboost", "catboost")),
    ("catboost-mlp", "trees", 4),
    ("mlp", "epochs", 3),
    ("catboost-mlp", "epochs", 3),
)


def quick(**choices):
    return Recipe(**{"settings": SMALL, "repeats": 1, **choices})


def patients(rows=300, seed=0, sites=5):
    """Mixed, skewed and partly missing columns, with a yes/no and a timed outcome."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows).round(1),
            "marker": rng.lognormal(0, 1, rows),
            "nodes": rng.poisson(3, rows).astype(float),
            "stage": rng.choice(["I", "II", "III"], rows),
            "smoker": rng.integers(2, size=rows).astype(float),
            "site": [f"hospital {number}" for number in rng.permutation(rows) % sites],
        }
    )
    odds = (frame.age - 60) / 12 + np.log(frame.marker) + (frame.stage == "III") - 1.2
    frame["outcome"] = np.where(rng.random(rows) < expit(odds), "dead", "alive")
    frame["months"] = rng.uniform(1, 120, rows).round(1)
    frame.loc[rng.random(rows) < 0.05, "marker"] = np.nan
    frame.loc[rng.random(rows) < 0.05, "stage"] = None
    return frame


def dataset(frame=None, timed=False, **roles):
    frame = patients() if frame is None else frame
    follow_up = {"time": "months", "horizon": 60} if timed else {}
    if not timed and "months" in frame:
        frame = frame.drop(columns="months")
    return load_dataset(frame, Roles(outcome="outcome", event=("dead",), **follow_up, **roles))
