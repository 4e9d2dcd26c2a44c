"""A generated clinic, and quick models of it, for the tests of scoring and of saved models."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from bccore.cohorts.loading import build_dataset, load_table
from bccore.data.roles import Roles
from bccore.models.catalogue import CATALOGUE
from bccore.models.recipe import Recipe
from bccore.patients.reading import read_for
from bccore.patients.scoring import score_patients
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.final import train_model

FILE_NAME = "ward 7 of Dr Private.csv"
RARE_SITE = "Only Mrs Rare"
ROLES = Roles(outcome="died", event=("yes",), time="months", horizon=36, time_unit="months")
POOLING = replace(ROLES, apply=(("rare-categories", "site"),))
QUICK = tuple(
    (model, setting.name, {"trees": 4, "epochs": 2, "depth": 2}[setting.name])
    for model, entry in CATALOGUE.items()
    for setting in entry.settings
    if setting.name in ("trees", "epochs", "depth")
)
PATIENT = {
    "age": 55.0,
    "size": 30.0,
    "stage": "T2",
    "examined": 12.0,
    "positive": 3.0,
    "marker": 0.5,
    "site": "North",
}


def clinic(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    size, examined = rng.gamma(3, 10, rows) + 2, rng.integers(1, 25, rows)
    frame = pd.DataFrame(
        {
            "age": rng.integers(30, 80, rows),
            "size": size,
            "stage": np.select([size <= 20, size <= 40], ["T1", "T2"], "T3"),
            "examined": examined,
            "positive": rng.binomial(examined, 0.5),
            "marker": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "site": rng.choice(["North", "South", "East"], rows, p=[0.5, 0.45, 0.05]),
        }
    )
    frame.loc[0, "site"] = RARE_SITE
    death = rng.exponential(400 / np.exp(0.03 * size + 0.1 * frame["positive"]))
    lost = rng.uniform(20, 120, rows)
    return frame.assign(
        months=np.minimum(death, lost).round(1), died=np.where(death < lost, "yes", "no")
    )


def dataset(frame, roles=POOLING):
    return build_dataset(load_table(frame.to_csv(index=False).encode(), FILE_NAME), roles)


@cache
def _compared():
    fitter = Fitter()
    return compare(dataset(clinic()), Recipe(settings=QUICK, transform="box-cox"), fitter), fitter


@cache
def model_named(name):
    comparison, fitter = _compared()
    return train_model(comparison, name, fitter)


def trained(data, name, **choices):
    fitter = Fitter()
    return train_model(compare(data, Recipe(models=(name,), **choices), fitter), name, fitter)


def score(model, frame):
    """By way of a CSV file."""
    content = frame.to_csv(index=False).encode()
    return score_patients(model, read_for(model, content))
