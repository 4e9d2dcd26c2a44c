"""Each base model against an independent implementation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from bccore.compute.progress import finish
from bccore.data.observed import Observed
from bccore.models.learners import kernels, linear, networks, trees
from bccore.models.learners.base import Training, soft_logit
from bccore.models.recipe import Recipe
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.diagnostics import epoch_table, forest_view, learning_curve, tuning_table
from bccore.validation.effects import effects
from bccore.validation.final import train_model
from bccore.validation.sweep import sweep, sweep_recipes
from tests.tables import dataset, patients, quick


def training(rows=300, columns=4, cohort_rows=300, seed=0, signal=1.0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, columns))
    labels = rng.random(rows) < expit(signal * (z[:, 0] + z[:, 1] ** 2 - 1))
    continuous = np.ones(columns, dtype=bool)
    return Training(
        z, labels * 1.0, np.arange(rows), continuous, z, Observed(labels), None, cohort_rows, 0
    )


@pytest.mark.parametrize("columns", [4, 500])
def test_logistic(columns):
    rows = training(columns=columns)
    reference = LogisticRegression(C=0.5, tol=1e-10, max_iter=5000).fit(rows.z, rows.labels)
    scores = linear.fit_logistic(rows, 2.0, False).score(rows.z)
    assert scores == pytest.approx(reference.decision_function(rows.z), abs=1e-3)


def test_splines_find_a_bend_that_a_line_cannot():
    rows, new = training(1000), training(2000, seed=1)
    straight, bent = (
        roc_auc_score(new.labels, linear.fit_logistic(rows, 2.0, splines).score(new.z))
        for splines in (False, True)
    )
    assert bent > straight + 0.08


def test_naive_bayes():
    rows = training()
    joint = GaussianNB(priors=[0.5, 0.5]).fit(rows.z, rows.labels).predict_joint_log_proba(rows.z)
    scores = linear.fit_bayes(rows, 1e-9).score(rows.z)
    assert np.sinh(scores) == pytest.approx(joint[:, 1] - joint[:, 0], abs=1e-5)


def test_knn():
    rows, new = training(), training(seed=1)
    shares = KNeighborsClassifier(9).fit(rows.z, rows.labels).predict_proba(new.z)[:, 1]
    assert kernels.fit_knn(rows, 9).score(new.z) == pytest.approx(soft_logit(shares, 0.5 / 9))


def test_svm_and_its_approximation():
    rows, new = training(800), training(2000, seed=1)
    reference = SVC(gamma=0.1, class_weight="balanced").fit(rows.z, rows.labels)
    exact = kernels.fit_svm(rows, 1.0, 0.1).score(new.z)
    assert exact == pytest.approx(reference.decision_function(new.z), abs=1e-2)
    near = kernels.fit_svm(training(800, cohort_rows=10**5), 1.0, 0.1).score(new.z)
    assert roc_auc_score(new.labels, near) > roc_auc_score(new.labels, exact) - 0.01


def test_gentle_adaboost_is_friedmans_algorithm(monkeypatch):
    rows = training()
    rows.z[:] = rows.z.round(1).clip(-2, 2)  # few enough values for every split to be tried
    monkeypatch.setattr(trees, "BOOSTED_SHARE", 1.0)
    signs, expected = np.where(rows.labels, 1, -1), np.zeros(300)
    for _ in range(4):
        stump = DecisionTreeRegressor(max_depth=1).fit(rows.z, signs, np.exp(-signs * expected))
        expected += stump.predict(rows.z)
    assert trees.fit_adaboost(rows, 4, 1, 1.0).score(rows.z) == pytest.approx(
        2 * expected, abs=1e-3
    )


def test_the_mlp_is_as_good_as_scikit_learns():
    rows, new = training(1000), training(3000, seed=1)
    reference = MLPClassifier(
        (16,), alpha=1.25, batch_size=250, learning_rate_init=0.02, random_state=0
    )
    for _ in range(15):
        reference.partial_fit(rows.z, rows.labels, classes=[0, 1])
    ours = expit(networks.fit_mlp(rows, 16, 5.0, 15).score(new.z))
    assert log_loss(new.labels, ours) < log_loss(new.labels, reference.predict_proba(new.z)) + 0.01


def test_the_mlp_never_sees_catboosts_memory_of_the_labels(monkeypatch):
    seen = []
    monkeypatch.setattr(networks, "mlp_epochs", lambda rows, *_: seen.append(rows.z[:, -1]) or [])
    rows = training(600, columns=20, signal=0)
    list(networks.boosted_mlp_epochs(rows, 60, 4, 1.0, 1))
    assert roc_auc_score(rows.labels, seen[0]) < 0.6


def test_odds_ratios_are_in_the_users_units():
    frame = patients(2000).dropna()[["age", "stage", "outcome"]].reset_index(drop=True)
    recipe = Recipe(
        models=("logistic",), transform="none", settings=(("logistic", "penalty", 1e-4),)
    )
    comparison = compare(dataset(frame), recipe)
    found = effects(comparison, "logistic")
    slope = train_model(comparison, "logistic").pipeline.calibration.line[0]
    usual = "I"
    design = pd.get_dummies(frame.stage).drop(columns=usual).assign(age=frame.age / 10, one=1)
    x = design.to_numpy(float)
    fit = LogisticRegression(C=1e9, tol=1e-10, fit_intercept=False, max_iter=5000)
    risk = fit.fit(x, frame.outcome == "dead").predict_proba(x)[:, 1]
    errors = np.sqrt(np.diag(np.linalg.inv(x.T * risk * (1 - risk) @ x)))
    for name, beta, error in list(zip(design, fit.coef_[0], errors, strict=True))[:-1]:
        contrast = "per 10" if name == "age" else f"{name} against {usual}"
        ratio = next(effect.ratio for effect in found if effect.contrast == contrast)
        expected = np.exp([slope * beta, beta + 1.96 * error])
        assert [ratio.estimate, ratio.upper] == pytest.approx(expected, rel=1e-3)


def test_views_inside_the_models():
    fitter = Fitter()
    recipe = Recipe(models=("logistic", "random-forest", "mlp"))
    comparison = compare(dataset(patients(600)), recipe, fitter)
    epochs = epoch_table(comparison, "mlp")
    assert epochs["Training loss"].iloc[-1] < epochs["Training loss"].iloc[0]
    view = forest_view(comparison, fitter)
    assert set(view.importance.index[:2]) == {"age", "marker"}
    side = LogisticRegression().fit(view.places, view.labels).decision_function(view.places)
    assert roc_auc_score(view.labels, side) > 0.65
    *_, points = learning_curve(comparison, "logistic", fitter)
    assert points[-1].rows == 480 and points[0].auc.estimate < points[-1].auc.estimate


def test_tuning_shrinks_a_model_of_many_weak_columns():
    rows = training(300, columns=60, signal=0.7)
    frame = pd.DataFrame(rows.z).add_prefix("g").assign(outcome=np.where(rows.labels, "dead", "ok"))
    table = tuning_table(
        compare(dataset(frame), quick(models=("logistic",), tune=True)).results["logistic"]
    )
    assert table["Folds that chose it"].sum() == 5
    losses = table.set_index("penalty")["Log loss"]
    assert max(losses[0], losses[100]) < losses[0.1]


def test_hard_voting_has_one_risk_for_each_count_of_votes():
    members = ("logistic", "knn", "naive-bayes")
    recipe = quick(models=("voting",), members=members, settings=(("voting", "hard", True),))
    predictions = compare(dataset(patients().dropna()), recipe).predictions()
    assert predictions.groupby("fold").voting.nunique().between(2, 4).all()


def test_a_sweep_pairs_each_recipe_with_the_plain_one():
    recipes = sweep_recipes(
        quick(models=("logistic",)), ["box-cox", "log1p"], [None, 1.0], ["smote"]
    )
    result = finish(sweep(dataset(), recipes, Fitter()))
    assert len(result.labels) == len(result.cells) == 7
    unchanged = result.cells[result.labels.index("Box–Cox (λ = 1)")]
    assert unchanged.difference.estimate == pytest.approx(0, abs=1e-9)
    assert unchanged not in result.real
