import warnings
from dataclasses import dataclass, replace
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.datasets import load_breast_cancer

from bccore.errors import BccoreError
from bccore.explanations import shapley
from bccore.explanations.lime import lime
from bccore.explanations.orders import balanced_orders
from bccore.explanations.shapley import explain, sharpen
from bccore.models.catalogue import CATALOGUE
from bccore.models.recipe import Recipe
from tests.tables import dataset, quick


def enumerated(model, row):
    """Shapley's formula, as written, on raw rows."""
    width = len(row)
    members = (np.arange(2**width)[:, None] >> np.arange(width)) & 1
    mixed = np.where(members[:, None], row, model.background).reshape(-1, width)
    worth = model.pipeline.risk(mixed).reshape(2**width, -1).mean(axis=1)
    return [
        sum(
            (worth[code | 1 << at] - worth[code]) / (width * comb(width - 1, code.bit_count()))
            for code in range(2**width)
            if not code >> at & 1
        )
        for at in range(width)
    ]


def relative_errors(found, truth):
    return np.abs(found - truth).sum(axis=1) / np.abs(truth).sum(axis=1)


@pytest.fixture(scope="module")
def ten(train):
    """Every model, at its default settings, on ten of WDBC's columns."""
    wdbc, rng = load_breast_cancer(), np.random.default_rng(0)
    frame = pd.DataFrame(wdbc.data[::2, :10], columns=wdbc.feature_names[:10])
    frame["outcome"] = np.where(wdbc.target[::2], "alive", "dead")
    frame["months"] = np.where(wdbc.target[::2], 90, 20) + rng.uniform(-15, 45, len(frame))
    data = dataset(frame, timed=True)
    models = train(data, Recipe(repeats=1))
    x = models["logistic"].schema.encode(data.frame)
    assert x.shape[1] == 10
    return models, x[np.argsort(models["logistic"].pipeline.risk(x))[[5, 150, 190, -5]]]


@dataclass(frozen=True, eq=False)
class Formula:
    score: object


@pytest.fixture(scope="module")
def wide(train):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 150))).add_prefix("g")
    frame["outcome"] = np.where(rng.random(200) < expit(frame.g0 + frame.g1), "dead", "alive")
    data = dataset(frame)
    models = train(data, quick(models=("logistic", "xgboost"), select="none"))
    return models, models["logistic"].schema.encode(data.frame)


def with_formula(model, score):
    line = replace(model.pipeline.calibration, member_lines=np.array([[1.0, 0.0]]))
    return replace(
        model, pipeline=replace(model.pipeline, scorers=(Formula(score),), calibration=line)
    )


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_model_adds_up_and_is_near_enumeration(ten, name):
    models, x = ten
    model = models[name]
    found = explain(model, x)
    assert found.risks == pytest.approx(model.pipeline.risk(x), abs=1e-12)
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(found.risks, abs=1e-9)
    truth = np.array([enumerated(model, row) for row in x])
    assert relative_errors(found.contributions, truth).max() < 0.05
    assert np.mean(np.abs(found.contributions - truth) <= 2 * found.errors + 1e-9) >= 0.85


def test_few_columns_match_shaps_exact_explainer(mixed):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import shap
    data, model = mixed
    x = model.schema.encode(data.frame)
    x = x[~np.isnan(x).any(axis=1)][:6]
    theirs = shap.ExactExplainer(model.pipeline.risk, model.background)(x, silent=True)
    found = explain(model, x)
    assert found.contributions == pytest.approx(theirs.values, abs=1e-9)
    assert found.base == pytest.approx(theirs.base_values[0])
    assert found.relative_error == 0


def test_with_unknown_values_each_draw_is_explained_and_they_add_up_to_the_risk(mixed):
    data, model = mixed
    x = model.schema.encode(data.frame)
    x = x[np.isnan(x).any(axis=1)][:2]
    found = explain(model, x)
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(model.pipeline.risk(x))
    [(_, drawn)] = model.pipeline.preparation.draws(x)
    each = explain(model, drawn[:, 0]).contributions
    assert found.contributions[0] == pytest.approx(each.mean(axis=0), abs=0.01)


def test_no_tolerance_ends_in_enumeration(ten):
    models, x = ten
    found = explain(models["svm"], x[:1], tolerance=0)
    assert found.contributions[0] == pytest.approx(enumerated(models["svm"], x[0]), abs=1e-10)
    assert not found.errors.any()


def test_a_patient_is_explained_alike_alone_among_others_and_on_any_cores(ten):
    models, x = ten
    many = x[np.arange(130) % 4] * np.linspace(0.9, 1.1, 130)[:, None]
    together = explain(models["mlp"], many, jobs=2).contributions
    assert np.array_equal(together, explain(models["mlp"], many, jobs=1).contributions)
    for row in (0, 61, 129):
        alone = explain(models["mlp"], many[row : row + 1]).contributions[0]
        assert alone == pytest.approx(together[row], abs=1e-10)


def test_steps_add_up_grow_sharpen_and_end_as_explain(ten):
    models, x = ten
    many = x[np.arange(70) % 4]
    steps = list(sharpen(models["logistic"], many))
    for step in steps:
        assert step.base + step.contributions.sum(axis=1) == pytest.approx(step.risks, abs=1e-9)
    assert len(steps[0]) < len(steps[-1]) == 70
    assert steps[-1].relative_error <= shapley.TOLERANCE < steps[1].relative_error
    assert np.array_equal(steps[-1].contributions, explain(models["logistic"], many).contributions)


@given(st.lists(st.none() | st.floats(0, 1e4) | st.integers(0, 49), min_size=10, max_size=10))
def test_any_values_add_up(ten, values):
    model = ten[0]["logistic"]
    row = [model.background[v, at] if isinstance(v, int) else v for at, v in enumerate(values)]
    found = explain(model, np.array([row], dtype=float))
    assert found.base + found.contributions.sum() == pytest.approx(found.risks[0], abs=1e-9)
    assert np.isfinite(found.errors).all()


def test_no_rows_and_a_background_row(ten):
    model = ten[0]["stacking"]
    assert explain(model, np.empty((0, 10))).contributions.shape == (0, 10)
    found = explain(model, model.background[:1])
    assert found.base + found.contributions.sum() == pytest.approx(found.risks[0], abs=1e-9)


def test_columns_that_no_tree_splits_on_get_exactly_nothing(wide):
    models, x = wide
    split_on = [int(name[1:]) for name in models["xgboost"].pipeline.scorers[0].booster.get_score()]
    found = explain(models["xgboost"], x[:1], tolerance=0.1)
    assert 0 < len(found.ranking) <= len(split_on) < 100
    assert not np.delete(found.contributions, split_on, axis=1).any()
    assert not np.delete(found.errors, split_on, axis=1).any()


def test_a_wide_model_of_four_columns_matches_their_enumeration(wide):
    models, x = wide
    model = with_formula(models["logistic"], lambda z: z[:, 0] * z[:, 1] * z[:, 2] + z[:, 3])
    whole = replace(
        model.pipeline.preparation,
        imputation=None,
        **{
            name: getattr(model.pipeline.preparation, name)[:4]
            for name in ("numbers", "low", "high", "median", "centre", "scale", "distinct")
        },
    )
    narrow = replace(
        model,
        pipeline=replace(model.pipeline, preparation=whole),
        background=model.background[:, :4],
    )
    found = explain(model, x[:6])
    truth = np.array([enumerated(narrow, row[:4]) for row in x[:6]])
    misses = np.abs(found.contributions[:, :4] - truth)
    assert misses.sum() < 0.05 * np.abs(truth).sum()
    assert (misses < 3 * found.errors[:, :4]).all()
    assert not found.contributions[:, 4:].any()


def test_orders_that_agree_by_luck_do_not_hide_the_error(ten):
    model = with_formula(ten[0]["logistic"], lambda z: z[:, 0] * z[:, 1] * z[:, 4] + z[:, 8])
    x = np.random.default_rng(0).permuted(model.background, axis=0)[:20]
    truth = np.array([enumerated(model, row) for row in x])
    assert relative_errors(explain(model, x).contributions, truth).max() < 0.05


def test_a_model_that_ignores_everything(wide):
    models, x = wide
    model = with_formula(models["logistic"], lambda z: np.zeros(len(z)))
    found = explain(model, x[:1])
    assert not found.contributions.any() and found.relative_error == 0
    assert lime(model, x[0]).r2 == 0


def test_too_many_columns_are_refused(wide, monkeypatch):
    monkeypatch.setattr(shapley, "MOST_COLUMNS", 149)
    with pytest.raises(BccoreError, match="150 columns"):
        explain(wide[0]["logistic"], wide[1])


@given(st.integers(2, 70), st.integers(1, 12))
def test_orders_are_permutations_and_longer_sequences_extend_shorter(columns, count):
    orders = balanced_orders(columns, count)
    assert (np.sort(orders, axis=1) == np.arange(columns)).all()
    assert np.array_equal(orders, balanced_orders(columns, 16)[:count])


def test_three_orders_put_each_of_three_columns_in_the_middle():
    assert sorted((balanced_orders(3, 3) == 1).argmax(axis=1)) == [0, 1, 2]


def test_lime_recovers_a_step_and_owns_up_to_a_poor_fit(wide):
    models, x = wide
    model = models["logistic"]
    z = model.pipeline.preparation.apply(model.background)
    top = np.quantile(z[:, 7], 0.75)
    patient = x[x[:, 7].argmax()]
    fit = lime(with_formula(model, lambda z: 2.0 * (z[:, 7] > top)), patient)
    assert fit.ranking[0] == 7 and fit.r2 > 0.99
    assert fit.weights[7] == pytest.approx(expit(2) - 0.5, abs=0.005)
    assert lime(with_formula(model, lambda z: np.sin(40 * z.sum(axis=1))), patient).r2 < 0.05
