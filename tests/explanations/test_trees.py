"""shap's TreeExplainer on every model that has trees, and shap's own plots."""

import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bccore
from bccore.compute.progress import finish
from bccore.errors import BccoreError
from bccore.explanations import tree_wording, trees
from bccore.explanations.shapley import explain
from bccore.explanations.trees import explain_trees, tree_parts
from bccore.models.learners.base import soft_logit
from bccore.plots.explain_cohort import beeswarm
from bccore.plots.explain_pairs import pair_figure, pairs_figure
from bccore.store.models import load_model, save_model
from tests.tables import dataset, quick

WITH_TREES = ("random-forest", "adaboost", "xgboost", "catboost", "catboost-mlp")


@pytest.fixture(scope="module")
def trained(train):
    """Size matters at stage III alone, and nothing else interacts."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "noise": rng.normal(size=900).round(2),
            "stage": rng.choice(["I", "II", "III"], 900),
            "size": rng.uniform(5, 50, 900).round(1),
        }
    )
    risk = np.where((frame["stage"] == "III") & (frame["size"] > 25), 0.9, 0.1)
    data = dataset(frame.assign(outcome=np.where(rng.random(900) < risk, "dead", "alive")))
    members = ("logistic", "xgboost", "random-forest")
    models = train(data, quick(models=(*WITH_TREES, "logistic", "voting"), members=members))
    x = models["voting"].schema.encode(data.frame.head(60))
    x[0, 1:] = np.nan
    return models, x


def explained(model, x, name=None):
    return finish(explain_trees(model, tree_parts(model)[name or model.name], x))


@pytest.mark.parametrize("name", WITH_TREES)
def test_values_lead_to_the_models_risk_and_find_the_true_pair(trained, name, monkeypatch):
    models, x = trained
    model = load_model(save_model(models[name]))
    with monkeypatch.context() as patch:
        trees.library("shap")
        patch.setattr(tempfile, "mkdtemp", lambda *_, **__: pytest.fail("a temporary folder"))
        found = explained(model, x)
    total = found.base + found.contributions.sum(axis=1)
    if name == "random-forest":
        risk = model.pipeline.calibration.risk(soft_logit(total)[:, None])
    elif name == "catboost-mlp":
        inputs = np.column_stack([model.pipeline.preparation.apply(x), total])
        scores = model.pipeline.scorers[0].network.score(inputs)
        risk = model.pipeline.calibration.risk(scores[:, None])
    else:
        risk = expit(total)
    assert risk[1:] == pytest.approx(model.pipeline.risk(x[1:]), abs=1e-4)
    likeliest = model.pipeline.preparation.apply(x[:1])  # the first patient has unknown values
    assert risk[:1] == pytest.approx(model.pipeline.risk_of_prepared(likeliest), abs=1e-4)
    assert found.interactions.shape == (60, 3, 3)
    assert found.interactions.sum(axis=2) == pytest.approx(found.contributions, abs=1e-4)
    assert found.interactions == pytest.approx(found.interactions.swapaxes(1, 2), abs=1e-4)
    assert set(found.strongest_pairs(1)[0]) == {1, 2}
    large = (x[:, 1] == 2) & (x[:, 2] > 30)
    assert (found.interactions[large, 1, 2] > 0).all() and large.any()


def test_an_ensemble_offers_its_tree_members(trained):
    models, x = trained
    parts = tree_parts(models["voting"])
    assert list(parts) == ["xgboost", "random-forest"] and not tree_parts(models["logistic"])
    member, alone = explained(models["voting"], x, "xgboost"), explained(models["xgboost"], x)
    assert member.contributions == pytest.approx(alone.contributions, abs=1e-6)
    assert "only one part of Voting" in tree_wording.scale_note(models["voting"], parts["xgboost"])


def test_values_that_do_not_add_up_are_refused(trained, monkeypatch):
    models, x = trained
    monkeypatch.setattr(trees._Explainer, "values", lambda _, z: np.zeros(z.shape))
    with pytest.raises(BccoreError, match="do not add up"):
        explained(models["xgboost"], x)


def test_a_wide_model_gets_contributions_alone(trained, monkeypatch):
    models, x = trained
    monkeypatch.setattr(trees, "MOST_PAIRED_INPUTS", 3)
    found = explained(models["xgboost"], x)
    assert found.interactions is None and found.contributions.any()


@pytest.mark.parametrize(
    ("name", "unit", "factor"), [("xgboost", "log-odds", 1), ("random-forest", "points", 100)]
)
def test_plots_are_on_the_trees_scale(trained, name, unit, factor):
    models, x = trained
    found = explained(models[name], x[1:])
    swarm, pair = beeswarm(found), pair_figure(found, 1, 2)
    assert unit in swarm.layout.xaxis.title.text and unit in pair.layout.yaxis.title.text
    leading = found.contributions[:, found.ranking[0]]
    assert swarm.data[0].x == pytest.approx(factor * leading, rel=1e-5)
    assert pair.data[0].y == pytest.approx(2 * factor * found.interactions[:, 1, 2])
    assert pairs_figure(found).data[0].x[0] == pytest.approx(np.abs(pair.data[0].y).mean(), 1e-3)
    assert not replace(found, interactions=0 * found.interactions).strongest_pairs(3)


def test_python_gives_both_kinds_and_never_drops_a_row(trained):
    voting, frame = (
        trained[0]["voting"],
        pd.DataFrame({"size": [40, 9], "stage": "III", "noise": 0}),
    )
    table, found = bccore.explain(voting, frame), bccore.explanation(voting, frame)
    assert found.to_shap().values == pytest.approx(table[voting.schema.names].to_numpy())
    member = bccore.tree_explanation(voting, frame, "xgboost")
    alone = bccore.predict(trained[0]["xgboost"], frame).risk
    assert expit(member.risks) == pytest.approx(alone, abs=1e-4)
    assert member.interactions is None and len(repr(member)) < 80
    with pytest.raises(BccoreError, match="xgboost and random-forest"):
        bccore.tree_explanation(voting, frame)
    with pytest.raises(BccoreError, match="has no trees"):
        bccore.tree_explanation(trained[0]["logistic"], frame)
    with pytest.raises(BccoreError, match="position 1"):
        bccore.explanation(voting, frame.reindex([0, 7, 1]))


def test_shap_draws_both_kinds_of_explanation(trained):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    plots = trees.library("shap").plots
    models, x = trained
    for found in (explain(models["voting"], x), explained(models["catboost"], x)):
        converted = found.to_shap()
        assert converted.base_values + converted.values.sum(axis=1) == pytest.approx(found.risks)
        labels = plots.waterfall(converted[0], show=False).figure.axes[0].get_yticklabels()
        assert f"unknown = {found.schema.columns[1].title}" in [each.get_text() for each in labels]
        pyplot.close("all")
        assert len(plots.beeswarm(converted, show=False).get_yticklabels()) == 3
        pyplot.close("all")
