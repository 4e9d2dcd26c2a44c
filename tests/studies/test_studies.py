import json
import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif

from bccore.cli import reproduce
from bccore.compute.workers import Threads
from bccore.errors import BccoreError
from bccore.models.training import EncodedData
from bccore.studies import (
    augmentation,
    box_cox,
    catboost_mlp,
    experiments,
    protocols,
    published,
    wording,
)
from bccore.studies.experiments import load_cohort, over_splits, run_experiments
from bccore.studies.registry import STUDIES, load_study
from bccore.studies.study import Row

PAPERS = {
    "box-cox": published.BOX_COX,
    "augmentation": published.AUGMENTATION,
    "catboost-mlp": published.CATBOOST_MLP,
}


def seer_figures(scenario, models):
    experiment = box_cox.experiment("seer", scenario, 1, models)
    return experiment.protocol(load_cohort("seer"), experiment.recipe, 0)


def test_box_cox_figures_are_those_of_the_papers_tables(shared):
    text = (shared / "papers/box-cox.txt").read_text(encoding="utf-8")
    printed = [
        [float(figure) for figure in line.split("\t")[-4:]]
        for line in text.splitlines()
        if re.search(r"(\t\d+\.?\d*){4}$", line) and "." in line
    ]
    lambdas = ["untransformed", "box-cox-mle", "box-cox-0.5", "box-cox-1"]
    order = [("gamma", s, m) for m in box_cox.SINGLE_MODELS for s in lambdas]
    order += [("seer", s, m) for m in box_cox.MODELS for s in lambdas]
    for table in (("seer", "log1p"), ("seer", "smote"), ("coimbra", "box-cox-mle")):
        order += [(*table, model) for model in box_cox.MODELS]
    expected = {
        (*key, metric): figure / 100
        for key, figures in zip(order, printed, strict=True)
        for metric, figure in zip(published.BOX_COX_METRICS, figures, strict=True)
        if figure <= 100
    }
    assert {key: cited[0] for key, cited in published.BOX_COX.items()} == pytest.approx(expected)


@pytest.mark.parametrize("name", ["augmentation", "catboost-mlp"])
def test_other_cited_figures_are_in_the_text(shared, name):
    text = (shared / f"papers/{name}.txt").read_text(encoding="utf-8")
    printed = [
        float(figure) / (100 if percent else 1)
        for figure, percent in re.findall(r"(\d+\.\d+)(%?)", text)
    ]
    for key, (figure, _) in PAPERS[name].items():
        assert np.isclose(printed, figure, rtol=0, atol=1e-9).any(), key


@pytest.mark.parametrize("study", [box_cox, augmentation])
def test_every_cited_figure_has_a_row_before_anything_is_fitted(study):
    rows = next(study.STUDY.run(Threads(1))).result.rows
    assert sum(row.published is not None for row in rows) == len(PAPERS[name_of(study)])
    assert wording.headline_row(study.STUDY, rows).published is not None
    assert all(row.reproduced is None and row.honest.estimate is None for row in rows)


def name_of(module):
    return next(name for name, path in STUDIES.items() if path == module.__name__)


@pytest.mark.parametrize("name", STUDIES)
def test_every_study_explains_itself(name):
    study = load_study(name)
    assert study.gaps and study.left_open
    assert all(wording.label(study, part) != part for part in study.headline)


def test_the_untransformed_forest_is_the_papers(cohort_files):
    figures = seer_figures("untransformed", box_cox.SINGLE_MODELS)
    assert round(100 * figures["random-forest", "accuracy"], 2) == 90.43
    accuracies = [100 * figures[model, "accuracy"] for model in box_cox.SINGLE_MODELS]
    assert accuracies == pytest.approx([87.83, 88.20, 90.43, 88.82], abs=1)
    # True precision is about 89.8: only the swap comes near the published figure.
    assert 100 * figures["random-forest", "weighted_precision"] == pytest.approx(92.41, abs=0.3)


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("smote", [80.99, 84.22, 86.09, 85.22, 86.34]),
        ("log1p", [87.95, 87.08]),
        ("box-cox-1", [87.83, 88.20, 90.43, 88.82, 90.06, 90.68]),
    ],
)
def test_seer_scenarios_match_independent_scripts(cohort_files, scenario, expected):
    models = box_cox.MODELS[: len(expected)]
    figures = seer_figures(scenario, models)
    assert [100 * figures[model, "accuracy"] for model in models] == pytest.approx(expected, abs=1)


def test_the_papers_precision_follows_from_its_matrix_only_when_swapped():
    truth = np.repeat([False, False, True, True], [652, 20, 57, 76])
    called = np.repeat([False, True, False, True], [652, 20, 57, 76])
    cited = published.BOX_COX["seer", "box-cox-mle", "stacking", "weighted_precision"][0]
    assert round(experiments.judge(called, truth, 0.5)["weighted_precision"].estimate, 4) == cited
    assert round(experiments.judge(truth, called, 0.5)["weighted_precision"].estimate, 4) == 0.8985


def test_honest_seer_has_the_papers_outcome_and_no_follow_up(cohort_files):
    data = load_cohort("seer").data
    assert data.observed.labels.sum() == 616
    assert "Survival Months" not in [column.name for column in data.predictors]


def test_augmentation_splits_have_the_papers_counts():
    cohort, recipe = load_cohort("wdbc"), augmentation.RECIPES["augmented"]
    encoded = EncodedData.of(cohort.data)
    trainer = protocols.augmentation_trainer(encoded, recipe, 3)
    assert np.bincount(encoded.observed.labels[trainer.split.scored]).tolist() == [121, 67]
    assert len(trainer.prepared()[0].z) == 1524
    assert sorted([*trainer.split.train, *trainer.split.scored]) == list(range(569))


def test_an_augmentation_split_gives_every_cell():
    experiment = augmentation.EXPERIMENTS[0]
    figures = experiment.protocol(load_cohort("wdbc"), experiment.recipe, 0)
    assert {("wdbc", "original", *key) for key in figures} == set(experiment.cells)
    for model in experiment.recipe.models:
        assert 0.9 < figures[model, "accuracy"] <= 1
        assert figures[model, "fdr"] == pytest.approx(1 - figures[model, "ppv"])


def test_a_dataset_that_cannot_be_had_is_reported_and_the_rest_runs(monkeypatch):
    def offline(name):
        if name == "seer":
            raise BccoreError("SEER could not be downloaded.")
        return load_cohort(name)

    monkeypatch.setattr(experiments, "load_cohort", offline)
    both = [box_cox.experiment(name, "box-cox-1", 2, ("logistic",)) for name in ("seer", "gamma")]
    steps = list(run_experiments(both, published.BOX_COX, box_cox.HEADLINE, Threads(1)))
    shares, last = [step.share for step in steps], steps[-1].result
    assert shares == sorted(shares) and shares[-1] == 1
    assert "SEER could not be downloaded" in last.skipped[0]
    for row in last.rows:
        computed = (row.reproduced, row.spread, row.honest.estimate)
        assert [each is not None for each in computed] == [row.dataset == "gamma"] * 3


def test_anova_keeps_as_many_features_as_are_significant():
    data = load_cohort("wdbc").data
    _, p = f_classif(EncodedData.of(data).x, data.observed.labels)
    assert (p < 0.05).sum() == catboost_mlp.KEPT_FEATURES


@pytest.fixture
def few_splits(monkeypatch):
    shortened = [replace(each, splits=3) for each in catboost_mlp.EXPERIMENTS]
    monkeypatch.setattr(catboost_mlp, "EXPERIMENTS", shortened)


def test_the_command_prints_the_three_columns_as_json(few_splits):
    run = CliRunner().invoke(reproduce.command, ["catboost-mlp", "--json"], catch_exceptions=False)
    rows = {(r["scenario"], r["model"], r["metric"]): r for r in json.loads(run.stdout)["results"]}
    headline = rows["anova", "catboost-mlp", "accuracy"]
    assert (headline["dataset"], headline["published"], headline["splits"]) == ("wdbc", 0.993, 3)
    assert headline["spread"]["lower"] <= headline["reproduced"] <= headline["spread"]["upper"]
    assert 0.9 < headline["honest"]["lower"] < headline["honest"]["upper"] < 0.993
    assert sum(row["published"] is not None for row in rows.values()) == len(PAPERS["catboost-mlp"])

    before = rows["all-features", "catboost-mlp", "accuracy"]
    gain = rows["gain-from-anova", "catboost-mlp", "accuracy_gain"]
    assert gain["reproduced"] == pytest.approx(headline["reproduced"] - before["reproduced"])
    difference = headline["honest"]["estimate"] - before["honest"]["estimate"]
    assert gain["honest"]["estimate"] == pytest.approx(difference)


@given(st.lists(st.none() | st.floats(0.01, 1), min_size=1), st.sampled_from(["accuracy", "dor"]))
def test_a_summary_of_splits_ignores_undefined_ones(values, metric):
    row = over_splits(Row("wdbc", "", "svm", metric, None, None), values)
    defined = [value for value in values if value is not None]
    assert (row.reproduced is None) == (not defined)
    assert (row.spread is None) == (len(defined) < 2)
    for figure in (row.reproduced, *(row.spread or ())) if defined else ():
        assert min(defined) - 1e-9 <= figure <= max(defined) + 1e-9
