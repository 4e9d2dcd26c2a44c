"""The default model bends, shrinks and infers as the data say."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from bccore.cohorts.loading import load_dataset
from bccore.data.observed import Observed
from bccore.models.calibration import fit_calibration
from bccore.models.recipe import Recipe
from bccore.patients.what_if import worth_finding_out
from bccore.validation.crossfit import compare
from bccore.validation.effects import effects
from bccore.validation.final import train_model
from bccore.validation.recommendation import recommend
from tests.patients.clinic import trained
from tests.tables import dataset, patients, quick


def with_outcome(frame, odds, rng):
    return dataset(
        frame.assign(outcome=np.where(rng.random(len(frame)) < expit(odds), "dead", "ok"))
    )


def test_rotterdams_risks_follow_the_node_count():
    data = load_dataset("rotterdam")
    comparison = compare(data, Recipe(models=("logistic", "cox", "average")))
    assert recommend(comparison).model == "average"
    for name, result in comparison.results.items():
        for low, high in ((0, 0), (1, 3), (4, 9), (15, 99)):
            rows = data.frame["nodes"].between(low, high).to_numpy()
            observed = data.observed.take(rows).event_rate
            assert result.held_out[0, rows].mean() == pytest.approx(
                observed, abs=0.04 if name == "average" else 0.07
            ), name


def test_a_rare_strong_factor_is_not_crushed():
    ratios = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("x")
        frame["carrier"] = (rng.random(300) < 0.06) * 1
        data = with_outcome(frame, np.log(6) * frame.carrier + 0.6 * frame.x0 - 1, rng)
        comparison = compare(data, Recipe(models=("logistic",), holdout=0.2))
        ratios.append(effects(comparison, "logistic")[-1].ratio)
    assert 4.3 < np.median([ratio.estimate for ratio in ratios]) < 8
    assert sum(ratio.lower < 6 < ratio.upper for ratio in ratios) >= 17


def test_a_rare_top_stage_is_no_safer_than_the_one_below():
    stages, rng = ["I", "II", "III", "IV"], np.random.default_rng(0)
    codes = np.repeat(np.arange(4), [150, 100, 46, 4])
    frame = pd.DataFrame({"stage": np.take(stages, codes), "age": rng.normal(60, 9, 300)})
    data = with_outcome(frame, np.take([-2.5, -1.5, 0.2, 9], codes), rng)
    data = replace(data, columns=tuple(replace(c, ordered=c.name == "stage") for c in data.columns))
    for name in ("logistic", "average"):
        model = trained(data, name)
        risks = model.pipeline.risk(model.schema.encode(pd.DataFrame({"stage": stages, "age": 60})))
        assert risks[0] < risks[1] < 0.4 < risks[2] <= risks[3]


@pytest.mark.parametrize("transform", ["auto", "none"])
def test_one_absurd_cell_does_not_flatten_its_column(transform):
    data, recipe = dataset(), Recipe(models=("logistic", "xgboost"), transform=transform)
    slipped = replace(
        data, frame=data.frame.assign(age=data.frame.age.mask(data.frame.index == 3, 1e12))
    )
    clean, dirty = (compare(each, recipe).results for each in (data, slipped))
    for name in clean:
        assert dirty[name].metrics()["auc"].estimate > clean[name].metrics()["auc"].estimate - 0.02


def test_a_wide_table_of_many_weak_genes_beats_screening():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=160)
    frame = pd.DataFrame(rng.normal(size=(160, 900)) + 0.12 * signal[:, None]).add_prefix("g")
    data, recipe = with_outcome(frame, 2 * signal, rng), quick(models=("logistic",))
    everything, screened = (
        compare(data, each).results["logistic"].metrics()["brier"].estimate
        for each in (recipe, replace(recipe, select="anova", features=50))
    )
    assert everything < screened - 0.01


@pytest.mark.parametrize(
    ("truth", "least", "most"),
    [
        (lambda a, b: 2 * a - 2 * b, 0.65, 1),
        (lambda a, b: 4.0 * ((a > 0.3) != (b > 0)) - 2, 0, 0.2),
    ],
    ids=["straight", "interacting"],
)
def test_the_average_leans_to_the_part_that_predicts_better(truth, least, most):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(800, 4)), columns=list("abcd"))
    data = with_outcome(frame, truth(frame.a, frame.b), rng)
    model = train_model(compare(data, Recipe(models=("average",))), "average")
    assert least < model.pipeline.calibration.regression_share < most


def test_repeating_a_patients_row_does_not_move_the_averages_weight():
    rng = np.random.default_rng(0)
    scores, rows = rng.normal(size=(60, 2)), np.arange(60).repeat(20)
    event = rng.random(60) < expit(scores[:, 0])
    once = fit_calibration("average", scores, Observed(event))
    often = fit_calibration("average", scores[rows], Observed(event[rows], groups=rows))
    assert often.regression_share == pytest.approx(once.regression_share)


@pytest.fixture(scope="module")
def tumours():
    """Nodes go with size and are blank more often in large tumours."""
    rng = np.random.default_rng(0)
    shared, own = rng.normal(size=(2, 2000))
    frame = pd.DataFrame(
        {"size": np.exp(3.1 + 0.5 * shared).round(), "age": rng.normal(60, 9, 2000)}
    )
    nodes = rng.poisson(np.exp(0.6 + 0.9 * shared + 0.5 * own))
    odds = -2.3 + 1.1 * np.log1p(nodes)
    frame["nodes"] = np.where(rng.random(2000) < expit(shared - 1.8), np.nan, nodes)
    return (
        trained(with_outcome(frame, odds, rng), "average"),
        frame.assign(nodes=nodes),
        expit(odds),
    )


def test_unknown_nodes_are_inferred_from_the_size(tumours):
    model, frame, truth = tumours
    large = (frame["size"] > 45).to_numpy()
    x = model.schema.encode(frame[large].assign(nodes=np.nan))
    assert model.pipeline.risk(x).mean() == pytest.approx(truth[large].mean(), abs=0.05)
    lower, upper = model.interval(x)
    assert 0.88 < np.mean((lower < truth[large]) & (truth[large] < upper)) < 1


def test_the_unknown_that_matters_is_named(tumours):
    model = tumours[0]
    assert model.schema.names[worth_finding_out(model, np.array([50, np.nan, np.nan]))] == "nodes"
    assert worth_finding_out(model, np.array([50.0, 60, 3])) is None


@given(
    st.lists(
        st.lists(st.none() | st.integers(1, 80), min_size=3, max_size=3), min_size=1, max_size=6
    )
)
def test_a_risk_with_unknowns_depends_on_no_other_row(tumours, rows):
    risk, x = tumours[0].pipeline.risk, np.array(rows, dtype=float)
    assert risk(x) == pytest.approx([risk(row[None])[0] for row in x], abs=1e-9)


def test_a_patients_range_hardly_moves_with_the_seed():
    data = dataset(patients(600), timed=True)
    widths = []
    for seed in range(3):
        model = trained(data, "cox", seed=seed)
        lower, upper = model.interval(model.schema.encode(data.frame.head(40)))
        widths.append(upper - lower)
    assert (np.max(widths, axis=0) / np.min(widths, axis=0)).max() < 1.2


@pytest.mark.parametrize("kind", ["none or some", "steep", "levelling off"])
def test_nodes_are_inferred_well_where_most_patients_have_none(kind):
    rng = np.random.default_rng(0)
    shared, age = rng.normal(size=(2, 3000))
    some = rng.random(3000) < expit(2.5 * shared - 0.6)
    nodes = {
        "none or some": some * rng.poisson(1 + np.exp(1 + shared / 2)),
        "steep": rng.poisson(np.exp(1.1 * shared - 0.3)),
        "levelling off": some * (1 + rng.negative_binomial(2, 0.4, 3000)),
    }[kind]
    frame = pd.DataFrame({"size": np.exp(3 + shared / 2).round(), "nodes": nodes, "age": age})
    model = trained(with_outcome(frame, 1.3 * np.log1p(nodes) - 1.8, rng), "logistic")
    for group in (frame[frame["size"] > 45], frame[frame["size"] < 13]):
        known, unknown = (
            model.pipeline.risk(model.schema.encode(each)).mean()
            for each in (group, group.assign(nodes=np.nan, age=np.nan))
        )
        assert unknown == pytest.approx(known, abs=0.035)


def test_models_learn_from_the_mean_of_what_is_drawn_for_a_patient():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=1500)
    frame = pd.DataFrame({"size": np.exp(shared), "nodes": rng.poisson(np.exp(shared))})
    frame["stage"] = np.take(["a", "b", "c"], np.digitize(shared + rng.normal(size=1500), [0, 1]))
    model = trained(with_outcome(frame, shared, rng), "logistic")
    preparation, x = model.pipeline.preparation, model.schema.encode(frame.head(60))
    x[rng.random(x.shape) < 0.4] = np.nan
    drawn = preparation.imputation.draws(x, 400)
    means = np.mean([preparation.apply_by_column(each) for each in drawn], axis=0)
    np.testing.assert_allclose(preparation.apply(x), means, atol=0.07)
