from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.cohorts.loading import load_dataset
from bccore.compute.workers import Threads
from bccore.data.observed import Observed
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.models.catalogue import CATALOGUE, LEARNERS
from bccore.models.recipe import Recipe
from bccore.validation import folds
from bccore.validation.crossfit import Fitter, compare, cross_fit
from bccore.validation.final import train_model
from bccore.validation.leaderboard import BASELINE, leaderboard, run_differences
from bccore.validation.recommendation import recommend
from tests.tables import dataset, patients, quick


class Counting(Threads):
    """Workers that count the fits they are given."""

    def __init__(self):
        object.__setattr__(self, "counts", [])

    def run(self, tasks):
        self.counts.append(len(tasks))
        return super().run(tasks)


@pytest.fixture(scope="module")
def everything():
    fitter = Fitter()
    return compare(dataset(patients(900), timed=True), Recipe(), fitter), fitter


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue_contract(everything, name):
    comparison, fitter = everything
    result, frame = comparison.results[name], comparison.data.frame
    assert ((result.risks > 0) & (result.risks < 1)).all()
    assert result.metrics()["auc"].lower > 0.5
    assert 0.9 < result.metrics()["oe_ratio"].estimate < 1.1
    assert bool(CATALOGUE[name].grid) == (name in LEARNERS)

    model = train_model(comparison, name, fitter)
    risk, encode = model.pipeline.risk, model.schema.encode
    together = risk(encode(frame))
    alone = [risk(encode(frame.iloc[[row]]))[0] for row in range(5)]
    assert alone == pytest.approx(together[:5], abs=1e-9)
    strange = frame.iloc[:2].assign(marker=[-5.0, 1e30], stage=["never seen", None], age=np.nan)
    assert np.isfinite(risk(encode(strange))).all()


def test_the_number_of_workers_changes_nothing():
    data, recipe = dataset(timed=True), quick(resample="smote", transform="box-cox")
    one, three = (compare(data, recipe, Fitter(Threads(jobs))) for jobs in (1, 3))
    assert list(one.results) == list(CATALOGUE)
    pd.testing.assert_frame_equal(one.predictions(), three.predictions(), check_exact=True)


def test_fits_are_shared_and_only_a_changed_model_is_refitted():
    data, workers = dataset(), Counting()
    fitter, recipe = Fitter(workers), quick(models=("logistic", "voting", "stacking"))
    compare(data, recipe, fitter)
    compare(data, replace(recipe, models=("xgboost", "stacking")), fitter)
    changed = replace(recipe, settings=(*recipe.settings, ("logistic", "penalty", 50.0)))
    comparison = compare(data, changed, fitter)
    train_model(comparison, "logistic", fitter)
    assert workers.counts == [45, 0, 15, 0]


def test_a_failing_model_sinks_only_itself_and_quotes_no_value(monkeypatch):
    def broken(rows, **settings):
        raise ValueError("could not convert 'Jane'")

    monkeypatch.setitem(CATALOGUE, "xgboost", replace(CATALOGUE["xgboost"], fit=broken))
    comparison = compare(dataset(), quick(models=("logistic", "xgboost", "catboost", "stacking")))
    assert list(comparison.results) == ["logistic", "catboost"]
    assert set(comparison.failures) == {"xgboost", "stacking"} and comparison.complete
    assert "Jane" not in str(comparison.failures)


def test_models_appear_one_by_one():
    steps = cross_fit(dataset(), quick(models=("logistic", "knn")))
    assert [len(step.result.results) for step in steps] == [0] * 15 + [1] * 15 + [2]


def test_small_tables_are_repeated_and_metrics_averaged():
    comparison = compare(dataset(patients(120)), Recipe(models=("logistic",)))
    assert comparison.results["logistic"].risks.shape == (5, 120)
    assert "repeated 5 times" in comparison.recipe.summary


def test_a_single_split_scores_only_its_test_rows():
    predictions = compare(dataset(), quick(models=("logistic",), holdout=0.2)).predictions()
    assert predictions.fold.value_counts().to_dict() == {"train": 240, "test": 60}
    assert predictions.logistic.notna().equals(predictions.fold == "test")


@given(st.integers(60, 200), st.integers(2, 12), st.integers(0, 99), st.booleans())
def test_folds_cover_every_row_once_and_are_stratified(rows, count, seed, grouped):
    event = np.arange(rows) % 3 == 0
    observed = Observed(event, groups=np.arange(rows) // 2 if grouped else None)
    plan = folds.cross_validation(observed, count, 1, seed)
    assert sorted(np.concatenate([fold.outer.scored for fold in plan])) == list(range(rows))
    assert np.ptp([event[fold.outer.scored].sum() for fold in plan]) <= 1
    for fold in plan:
        scored = np.concatenate([part.scored for part in fold.inner])
        assert sorted(scored[np.isin(scored, fold.outer.train)]) == list(fold.outer.train)
        assert all(set(part.train) <= set(fold.outer.train) for part in fold.inner)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"models": ("cox",)}, "follow-up time"),
        ({"split_by": "stage"}, "missing in"),
        ({"split_by": "age"}, "different values"),
        ({"split_by": "nowhere"}, "no column"),
    ],
)
def test_an_impossible_design_is_refused(choices, message):
    with pytest.raises(BccoreError, match=message):
        compare(dataset(), quick(**choices))


def test_the_simplest_adequate_model_is_recommended():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"])
    recipe = Recipe(models=("logistic", "svm", "xgboost"))
    for rule, expected in ((frame.a + frame.b, "logistic"), (frame.a * frame.b, "svm")):
        sick = rule + rng.normal(0, 0.7, 600) > 0
        comparison = compare(dataset(frame.assign(outcome=np.where(sick, "dead", "alive"))), recipe)
        assert recommend(comparison).model == expected
    assert leaderboard(comparison).Model.tolist()[-2:] == ["Logistic regression", BASELINE]
    noise = compare(dataset(frame.assign(outcome=["dead", "alive"] * 300)), recipe)
    assert "No model is measurably better than chance" in recommend(noise).sentence


def test_box_cox_helps_a_linear_model_and_leaves_trees_alone():
    data, recipe = (
        dataset(patients(3000).dropna()),
        Recipe(models=("logistic", "xgboost"), transform="none"),
    )
    plain, transformed = compare(data, recipe), compare(data, replace(recipe, transform="box-cox"))
    logistic, trees = run_differences(plain, [transformed])
    assert logistic.difference.lower > 0 and logistic.p < 0.05
    assert trees.difference.estimate == pytest.approx(0, abs=1e-4)


def test_mean_risk_is_right_under_heavy_censoring():
    rng, rows = np.random.default_rng(0), 3000
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    hazard = 0.008 * np.exp(0.7 * frame.a - 0.4 * frame.b)
    death, lost = rng.exponential(1 / hazard), rng.exponential(80, rows)
    frame["months"] = np.minimum(death, lost)
    frame["outcome"] = np.where(death <= lost, "dead", "alive")
    data = dataset(frame, timed=True)
    assert 0.38 < 1 - data.observed.known.mean() < 0.45
    truth = (1 - np.exp(-60 * hazard)).mean()
    for name, result in compare(data, quick()).results.items():
        assert result.risks.mean() == pytest.approx(truth, abs=0.02), name


def test_wdbc_is_nearly_separable():
    comparison = compare(load_dataset("wdbc"), Recipe(models=("logistic", "svm")))
    assert max(r.metrics()["auc"].estimate for r in comparison.results.values()) >= 0.99


@pytest.mark.parametrize("resample", ["none", "smote"])
def test_seer_is_modest_and_calibrated(cohort_files, resample):
    comparison = compare(load_dataset("seer"), Recipe(resample=resample))
    metrics = {name: result.metrics() for name, result in comparison.results.items()}
    assert list(metrics) == list(CATALOGUE)
    assert 0.73 <= max(each["auc"].estimate for each in metrics.values()) <= 0.78
    for name, each in metrics.items():
        assert 0.8 <= each["calibration_slope"].estimate <= 1.25, name
        assert 0.9 <= each["oe_ratio"].estimate <= 1.1, name
        assert each["sensitivity"].estimate > 0.4, name


def test_keeping_follow_up_time_is_the_leak_that_the_default_avoids(cohort_files):
    data = load_dataset("seer", Roles(keep=("Survival Months",)))
    comparison = compare(data, Recipe(models=("logistic",)))
    assert comparison.results["logistic"].metrics()["auc"].estimate > 0.84
