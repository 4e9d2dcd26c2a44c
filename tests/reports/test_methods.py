"""The generated text says what was done, and nothing that was not."""

from dataclasses import replace

import numpy as np
import pytest

from bccore.compute.progress import finish
from bccore.data.roles import Roles
from bccore.evaluation.thresholds import ThresholdRule
from bccore.models.recipe import Recipe
from bccore.reports.methods import methods, settings_table
from bccore.reports.study import StudyReport
from bccore.reports.tripod import checklist
from bccore.store.recipes import RecipeFile
from bccore.validation.crossfit import compare
from bccore.validation.recommendation import recommend
from tests.reports.reading import Report
from tests.tables import dataset, patients, quick

BOTH = ("logistic", "naive-bayes")


@pytest.fixture(scope="module")
def data():
    return dataset()


def described(data, name="logistic", **choices):
    comparison = compare(data, quick(**{"models": ("logistic",), **choices}))
    return " ".join(methods(comparison, name, recommend(comparison).shown).values())


@pytest.mark.parametrize(
    ("choices", "said", "unsaid"),
    [
        ({}, "5-fold cross-validation", "repeated"),
        ({}, "skewness over 1 were logged", "censor"),
        ({}, "restricted cubic splines", "straight"),
        ({"transform": "none"}, "as straight lines", "cubic"),
        ({"transform": "none"}, "No power or log transform", "logged"),
        ({"folds": 3, "repeats": 2}, "repeated 2 times", "5-fold"),
        ({}, "widened for the variation due to training", "standard error"),
        ({"holdout": 0.2}, "DeLong", "widened"),
        ({"models": BOTH}, "within one standard error", "no other model"),
        ({"holdout": 0.2}, "held out 60 of the 300 rows", "5-fold"),
        ({"holdout": 0.2, "models": BOTH}, "picked on the same held-out rows", "folds"),
        ({"split_by": "site"}, "Each of the 5 values of 'site'", "stratified"),
        ({"transform": "box-cox"}, "by maximum likelihood", "λ fixed"),
        ({"transform": "box-cox", "lam": 0.0}, "λ fixed at 0.", "maximum likelihood"),
        ({"transform": "yeo-johnson", "transform_on": "all"}, "all numeric predictors", "shifted"),
        ({"transform": "log1p", "lam": 2.0}, "log(x+1) transform", "λ"),
        ({"transform": "log1p", "transform_on": "chosen"}, "No power or log", "shifted"),
        (
            {"transform": "log1p", "transform_on": "chosen", "transform_columns": ("age",)},
            "applied to 'age'.",
            "'stage'",
        ),
        ({"clip": 0.025}, "2.5% of each tail", "SMOTE"),
        ({"encoding": "label"}, "integer codes", "indicator"),
        ({"resample": "smote"}, "SMOTE", "not rebalanced"),
        ({"resample": "augment", "copies": 1}, "Gaussian noise", "scaling of the row"),
        ({"resample": "augment"}, "most correlated", "SMOTE"),
        (
            {"select": "mutual-info", "features": 2},
            "best 2 were selected by mutual",
            "No predictor",
        ),
        ({"select": "anova", "features": 50}, "No predictor was dropped", "ANOVA"),
        ({"tune": True}, "3-fold cross-validation within", "not tuned"),
        ({"threshold": ThresholdRule("sensitivity", 0.9)}, "sensitivity of 90%", "Youden"),
        ({"threshold": ThresholdRule("fixed", 0.2)}, "fixed at 20.0%", "It was chosen"),
        ({"threshold": ThresholdRule("cost", 4)}, "4 false alarms", "It was chosen"),
        ({"models": BOTH}, "picked on the same folds", "The author chose"),
        (
            {
                "models": ("logistic", "voting"),
                "members": BOTH,
                "settings": (("voting", "hard", True),),
            },
            "yes/no votes of Logistic regression and Naive Bayes",
            "averaged the risks",
        ),
    ],
)
def test_each_choice_is_described(data, choices, said, unsaid):
    text = described(data, **choices)
    assert said in text
    assert unsaid not in text


def test_censoring_and_repeated_patients():
    frame = patients().assign(patient=np.arange(300) // 2)
    data = dataset(frame, timed=True, patient_id="patient")
    text = described(data, "cox", models=("logistic", "cox"), resample="smote")
    for phrase in ("Kaplan–Meier", "never divided", "censoring and related rows", "So did the fit"):
        assert phrase in text
    assert "DeLong" not in text


def test_another_model_than_the_recommended_is_owned_up_to(data):
    assert "The author chose to report Naive Bayes" in described(data, "naive-bayes", models=BOTH)


def test_settings_show_what_was_tuned_and_what_was_fixed(data):
    recipe = Recipe(
        models=BOTH, settings=(("naive-bayes", "smoothing", 0.5),), tune=True, repeats=1
    )
    logistic, bayes = settings_table(compare(data, recipe))["Settings"]
    assert logistic.startswith("Ridge penalty: tuned among 8 values from 0 to 1000")
    assert bayes == "Smoothing: 0.5"


def test_an_overruled_leak_is_in_the_summary_the_audit_and_the_limitations():
    frame = patients()
    frame["died"] = (frame["outcome"] == "dead").astype(float)
    roles = Roles(keep=("died",), drop=("nodes",))
    data = dataset(frame, keep=roles.keep, drop=roles.drop)
    comparison = compare(data, quick(models=("logistic",), split_by="site"))
    unfinished = replace(comparison, recipe=replace(comparison.recipe, models=BOTH))
    report = Report(
        finish(StudyReport(unfinished, RecipeFile(roles=roles), recipes_tried=3).steps()).html
    )
    assert "you overruled" in report.text.split("From the table to the analysis")[0]
    for phrase in (
        "whatever the audit found:  'died'",
        "Left out by choice:  'nodes'",
        "The audit doubted that 'died'",
        "3 other recipes were tried",
        "An unfinished run",
    ):
        assert phrase in report.text
    assert len(report.records("By site")) == 5


def test_the_checklist_has_every_item_and_follows_the_report():
    lettered = {3: 3, 5: 2, 6: 3, 8: 3, 9: 3, 12: 7, 18: 6, 20: 3, 23: 2, 27: 3}
    numbers = [f"{n}{c}" for n in range(1, 28) for c in "abcdefg"[: lettered.get(n, 0)] or [""]]
    plain = checklist(Recipe(), False, set()).set_index("Item")["Status"]
    assert list(plain.index) == numbers
    rich = checklist(Recipe(split_by="site", resample="smote"), True, {"site"}).set_index("Item")
    assert list(plain.index[plain != rich["Status"]]) == ["5a", "12d", "13", "23a", "23b"]
