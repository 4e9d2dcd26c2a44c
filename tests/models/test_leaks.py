"""Nothing may be learned from a row that is later scored."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bccore.data.observed import Observed
from bccore.models.catalogue import CATALOGUE
from bccore.models.recipe import Recipe
from bccore.validation import folds
from bccore.validation.crossfit import compare
from bccore.validation.final import train_model
from tests.tables import dataset, patients, quick

RECIPES = {
    "plain": {},
    "smote and box-cox": {"resample": "smote", "transform": "box-cox", "clip": 0.02},
    "augmentation and anova": {"resample": "augment", "select": "anova", "features": 3},
    "mutual information": {"select": "mutual-info", "features": 3, "encoding": "label"},
    "svm-rfe": {"select": "svm-rfe", "features": 3, "transform": "yeo-johnson"},
}


def with_other_outcomes(data, rows):
    """The same table, but those rows have the opposite event and other follow-up times."""
    observed = data.observed
    event = np.where(rows, ~observed.event, observed.event)
    time = None if observed.time is None else np.where(rows, 121 - observed.time, observed.time)
    return replace(data, observed=replace(observed, event=event, time=time))


def assert_fold_is_sealed(data, recipe):
    held = (data.frame.site == "hospital 1").to_numpy()
    before, after = (compare(each, recipe) for each in (data, with_other_outcomes(data, held)))
    assert not before.failures and list(after.results) == list(before.recipe.models)
    for name, result in before.results.items():
        changed = after.results[name]
        assert np.array_equal(result.held_out[:, held], changed.held_out[:, held]), name
        assert np.array_equal(result.thresholds(rows=held), changed.thresholds(rows=held)), name
        assert not np.allclose(result.held_out[:, ~held], changed.held_out[:, ~held]), name


@pytest.mark.parametrize("choices", RECIPES.values(), ids=RECIPES)
def test_a_folds_own_outcomes_do_not_change_its_risks(choices):
    assert_fold_is_sealed(dataset(timed=True), quick(split_by="site", **choices))


@pytest.mark.parametrize("sites", [2, 12])
def test_nor_with_too_few_or_too_many_folds_to_share_fits(sites):
    recipe = quick(split_by="site", models=("logistic", "knn", "voting", "stacking"))
    assert_fold_is_sealed(dataset(patients(sites=sites)), recipe)


def test_nor_when_every_model_is_tuned():
    data = dataset(patients(200, sites=2), timed=True)
    assert_fold_is_sealed(data, quick(split_by="site", tune=True, resample="smote"))


def test_a_held_out_rows_risk_does_not_depend_on_its_neighbours_values():
    data = dataset()
    held = np.flatnonzero(data.frame.site == "hospital 1")
    frame = data.frame.copy()
    frame.loc[held[1:], ["age", "marker"]] *= 7
    recipe = quick(split_by="site", transform="box-cox", clip=0.05)
    before, after = compare(data, recipe), compare(replace(data, frame=frame), recipe)
    for name, result in before.results.items():
        assert after.results[name].risks[0, held[0]] == pytest.approx(result.risks[0, held[0]])


@pytest.mark.parametrize("resample", ["none", "smote"])
def test_shuffled_labels_give_no_skill(resample):
    frame = patients(1400)
    frame["outcome"] = np.random.default_rng(1).permutation(frame.outcome.tolist())
    comparison = compare(dataset(frame), Recipe(resample=resample))
    assert set(comparison.results) == set(CATALOGUE) - {"cox"}
    for name, result in comparison.results.items():
        assert 0.44 < result.metrics()["auc"].estimate < 0.56, name


def test_a_patients_rows_stay_in_one_fold_inner_folds_included():
    frame = patients(150).assign(patient=[f"P{number}" for number in range(150)])
    frame["outcome"] = np.random.default_rng(1).permutation(frame.outcome.tolist())
    visits = pd.concat([frame.assign(age=frame.age + shift / 10) for shift in range(4)])
    data = dataset(visits.reset_index(drop=True), patient_id="patient")
    comparison = compare(data, quick(models=("knn",), settings=(("knn", "neighbours", 3),)))
    for fold in comparison.design.folds:
        for part in (fold.outer, *fold.inner):
            trained = set(data.frame.patient[part.train])
            assert trained.isdisjoint(data.frame.patient[part.scored])
            assert trained.isdisjoint(data.frame.patient[fold.outer.scored])
    assert comparison.results["knn"].metrics()["auc"].estimate < 0.65


def test_selection_and_tuning_find_nothing_in_noise():
    """`benchmarks/noise.py` does this at full size, for every method."""
    aucs = []
    for seed in range(4):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 500))).add_prefix("g")
        frame["outcome"] = ["dead", "alive"] * 50
        recipe = quick(models=("logistic",), select="anova", tune=True, seed=seed)
        aucs.append(compare(dataset(frame), recipe).results["logistic"].metrics()["auc"].estimate)
    assert 0.4 < np.mean(aucs) < 0.6


@pytest.fixture
def long_tables(monkeypatch):
    for name, value in (
        ("LONG_ROWS", 500),
        ("LONG_EVENTS", 50),
        ("ENOUGH_ROWS", 400),
        ("ENOUGH_EVENTS", 50),
    ):
        monkeypatch.setattr(folds, name, value)


def test_a_long_table_is_fitted_calibrated_and_scored_on_different_patients(long_tables):
    frame = patients(1000).assign(patient=np.arange(1000) // 2)
    data = dataset(frame, timed=True, patient_id="patient")
    comparison = compare(data, quick(models=("cox", "average")))
    for fold in comparison.design.folds:
        sets = [
            set(data.frame.patient[rows])
            for rows in (fold.outer.train, fold.calibrating, fold.outer.scored)
        ]
        assert len(set.union(*sets)) == sum(map(len, sets))
        assert not fold.inner and len(fold.outer.train) == 400
    metrics = comparison.results["average"].metrics()
    assert metrics["auc"].lower > 0.55 and 0.9 < metrics["oe_ratio"].estimate < 1.1
    model = train_model(comparison, "average")
    risks = model.pipeline.risk(model.schema.encode(data.frame))
    assert risks.mean() == pytest.approx(data.observed.event_rate, abs=0.05)


def test_nor_do_a_long_tables_own_outcomes_change_its_risks(long_tables, monkeypatch):
    data, recipe = dataset(patients(1000), timed=True), quick(models=("average", "stacking"))
    before = compare(data, recipe)
    # Folds are dealt by outcome, so the second run is given those of the first.
    monkeypatch.setattr(folds, "cross_validation", lambda *_: before.design.folds)
    held = np.isin(np.arange(1000), before.design.folds[0].outer.scored)
    for name, after in compare(with_other_outcomes(data, held), recipe).results.items():
        result = before.results[name]
        assert np.array_equal(result.held_out[:, held], after.held_out[:, held])
        assert np.array_equal(result.thresholds(rows=held), after.thresholds(rows=held))
        assert not np.allclose(result.held_out[:, ~held], after.held_out[:, ~held])


@pytest.mark.parametrize(("count", "partners"), [(4, 2), (5, 2), (7, 4), (10, 6)])
def test_with_ample_rows_a_fold_is_calibrated_on_its_neighbours(monkeypatch, count, partners):
    monkeypatch.setattr(folds, "AMPLE_ROWS", 500)
    monkeypatch.setattr(folds, "AMPLE_EVENTS", 50)
    data = dataset(patients(1000), timed=True)
    recipe = replace(quick(models=("logistic", "naive-bayes")), folds=count)
    before = compare(data, recipe)
    plan = before.design.folds
    assert len({split for fold in plan for split in fold.inner}) == count * partners // 2
    for fold in plan:
        assert len(fold.calibrating) == pytest.approx(1000 * partners / count, abs=partners)
        assert set(fold.calibrating) <= set(fold.outer.train)
    refitted = before.results["logistic"].metrics().refitted
    assert refitted.parts == count - 1
    assert (refitted.risks != before.results["logistic"].risks[0]).all()

    monkeypatch.setattr(folds, "cross_validation", lambda *_: plan)
    held = np.isin(np.arange(1000), plan[0].outer.scored)
    after = compare(with_other_outcomes(data, held), recipe)
    for name, result in before.results.items():
        assert np.array_equal(result.held_out[:, held], after.results[name].held_out[:, held])


def test_many_rows_of_few_patients_are_not_ample():
    groups = np.arange(3000) // 30
    for fold in folds.cross_validation(Observed(groups % 3 == 0, groups=groups), 5, 1, 0):
        assert np.array_equal(fold.calibrating, fold.outer.train)
