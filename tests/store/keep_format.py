"""Writes the files that hold a format to its promise, and leaves those that exist alone.

For a new type, field or format, add an entry below and run: python -m tests.store.keep_format
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bccore.cohorts.loading import Other, build_dataset, load_dataset, load_table
from bccore.data.roles import Roles
from bccore.evaluation.thresholds import ThresholdRule
from bccore.models.catalogue import LEARNERS
from bccore.store.models import FORMAT, save_model
from tests.patients.clinic import QUICK, RARE_SITE, clinic, dataset, score, trained

DATES = Roles("died", ("yes",), ("diagnosed", "death date", "last seen"), horizon=3)


def dated_clinic(rows, seed=0):
    """Follow-up as three dates, and 999 for an age that is not known."""
    frame = clinic(rows, seed)
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(frame.index * 5, "D")
    end = start + pd.to_timedelta((frame.pop("months") * 30.4).round() + 1, "D")
    died = frame["died"] == "yes"
    frame.loc[frame.index % 20 == 7, "age"] = 999
    dates = {"diagnosed": start, "death date": end.where(died), "last seen": end.mask(died)}
    return frame.assign(**dates)


def shaped_clinic():
    """With a join, made columns, a condition and a count."""
    frame = clinic(150).assign(no=range(7, 457, 3), women=[1, 1, 2] * 50)
    other = Other(frame[["no", "examined"]])
    table = load_table(frame.drop(columns="examined"), others=[other])
    made = ("share = positive / examined", 'north = site == "North"')
    steps = {"derive": made, "where": ("size > 10",), "weight": "women", "drop": ("examined",)}
    return build_dataset(table, Roles("died", ("yes",), "months", 36, **steps))


def clinic_patients():
    patients = clinic(20, seed=1).iloc[:, :7].round(3)
    patients.loc[1:3, "site"] = [RARE_SITE, "Nowhere", None]
    patients.loc[4:5, ["size", "marker"]] = [[0, -9], [900, 80]]
    return patients


def recent_clinic(rows):
    """Follow-up that shortens with the year, and an effect that wanes."""
    frame = clinic(rows).assign(year=2010.0 + np.arange(rows) % 8)
    frame["months"] *= np.where(frame["site"] == "North", frame["months"] / 40, 1)
    closing = 12 * (2019 - frame["year"])
    died = frame["died"].where(frame["months"] < closing, "no")
    return frame.assign(died=died, months=np.minimum(frame["months"], closing))


def wide_table():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 210))).add_prefix("g").round(2)
    return frame.assign(died=np.where(frame["g1"] + frame["g2"] > 0, "yes", "no"))


def with_ordered_stage(data):
    columns = (replace(each, ordered=each.name == "stage") for each in data.columns)
    return replace(data, columns=tuple(columns))


def kept():
    """For each file: the training table, the model, the recipe, and patients to score."""
    small, patients = dataset(clinic(150)), clinic_patients()
    splines = (*QUICK, ("logistic", "splines", True))
    pair = {"members": ("logistic", "naive-bayes"), "encoding": "label", "clip": 0.01}
    chosen = {"transform": "log1p", "transform_on": "chosen", "transform_columns": ("size",)}
    hard = {"members": ("logistic", "naive-bayes"), "settings": (("voting", "hard", True),)}
    hard |= {"select": "anova", "features": 3}
    wdbc = load_dataset("wdbc")
    quartiles = wdbc.frame.quantile([0.25, 0.6, 0.75], numeric_only=True).round(3)
    everything = {"members": LEARNERS, "settings": splines, "transform": "box-cox"}
    german = pd.DataFrame({"age": 52, "meno": [0, 1, 1], "size": [20, 21, 51], "grade": [2, 3, 3]})
    wide = dataset(wide_table(), Roles("died", ("yes",)))
    return {
        "average": (
            with_ordered_stage(dataset(recent_clinic(400))),
            "average",
            {"settings": QUICK},
            patients.assign(year=2010 + patients.index % 8),
        ),
        "wide": (wide, "average", {"settings": QUICK, "repeats": 1}, wide_table().head(3)),
        "stacking": (small, "stacking", everything, patients),
        "voting": (small, "voting", pair | {"transform": "yeo-johnson"}, patients),
        "cox": (small, "cox", {"select": "anova", "features": 4}, patients),
        "dates": (
            dataset(dated_clinic(150), DATES),
            "logistic",
            chosen | {"threshold": ThresholdRule("fixed", 0)},
            patients.assign(age=patients["age"].mask(patients.index == 6, 999)),
        ),
        "competing": (
            load_dataset("rotterdam", Roles("recur", drop=("hormon", "er", "pgr"))),
            "cox",
            {},
            german.assign(nodes=[1, 4, 12]),
        ),
        "steps": (shaped_clinic(), "logistic", {}, patients),
        "case-control": (
            dataset(clinic(150), Roles("died", ("yes",), drop=("months",), case_control=True)),
            "logistic",
            {},
            patients,
        ),
        "hard-voting": (wdbc, "voting", hard, quartiles),
        "bands": (
            load_dataset("gbsg"),
            "logistic",
            {},
            german.assign(nodes=[1, 4, 12], pgr=[300, 20, 0], er=80, hormon=[1, 0, 0]),
        ),
    }


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format{FORMAT}")
    folder.mkdir(exist_ok=True)
    for stem, (data, name, choices, patients) in kept().items():
        if not (path := folder / f"{stem}.bccore").exists():
            model = trained(data, name, **choices)
            path.write_bytes(save_model(model, accept_rows=True))
            risks = patients.assign(risk=score(model, patients).risk)
            risks.to_csv(path.with_suffix(".csv"), index=False)
