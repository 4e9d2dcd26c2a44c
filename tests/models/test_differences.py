"""Cross-validated intervals allow for chance in training, and the recommendation for them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from bccore.evaluation.metrics import measure
from bccore.evaluation.paired import Paired, compare_risks
from bccore.evaluation.subgroups import by_subgroup
from bccore.validation.crossfit import compare
from bccore.validation.leaderboard import recommend
from tests.tables import dataset, patients, quick


def widening(**design):
    comparison = compare(dataset(), quick(models=("logistic", "naive-bayes"), **design))
    a, b = (result.metrics() for result in comparison.results.values())
    ours, fixed = Paired(a, b), compare_risks(comparison.observed, a.risks, b.risks)
    assert ours.auc_difference.estimate == fixed.auc_difference.estimate
    first, second = (p.auc_difference.upper - p.auc_difference.lower for p in (ours, fixed))
    return first / second


@pytest.mark.parametrize("design", [{}, {"repeats": 2}, {"folds": 2}, {"split_by": "site"}])
def test_cross_validation_widens_the_interval_by_at_most_half(design):
    assert 1.02 < widening(**design) < 1.5 + 1e-9


def test_a_single_split_keeps_delongs_interval():
    assert widening(holdout=0.3) == 1


def test_each_row_is_refitted_by_the_next_fold():
    result = compare(dataset(), quick(models=("logistic",))).results["logistic"]
    refitted, folds = result.metrics().refitted, result.design.folds
    rows = folds[0].outer.scored
    inner = result.inner_risks[1][np.searchsorted(folds[1].outer.train, rows)]
    assert np.array_equal(refitted.risks[rows], inner)
    assert refitted.parts == 4


def test_an_auc_allows_for_training_in_the_whole_table_and_in_a_subgroup():
    data = dataset(timed=True)
    whole = compare(data, quick(models=("xgboost",))).results["xgboost"].metrics()
    for metrics in (whole, by_subgroup(whole, data.frame.smoker)[0].metrics):
        fixed, fewer = (
            measure(metrics.observed, risks, 0.5)
            for risks in (metrics.risks, metrics.refitted.risks)
        )
        for name in ("auc", "harrell_c", "uno_c"):
            usual, other = (each.estimate(name).influence for each in (fixed, fewer))
            error = np.sqrt((usual**2).sum() + 3 * ((other - usual) ** 2).sum())
            assert metrics[name].lower == pytest.approx(fixed[name].estimate - 1.959964 * error)
            assert metrics[name].lower < fixed[name].lower


def test_statistics_at_a_threshold_allow_for_calls_that_change_with_the_training_rows():
    metrics = compare(dataset(), quick(models=("xgboost",))).results["xgboost"].metrics()
    fixed = measure(metrics.observed, metrics.risks, metrics.thresholds)
    changed = (metrics.risks >= metrics.thresholds) != (
        metrics.refitted.risks >= metrics.thresholds
    )
    events = metrics.observed.labels
    share, count = fixed["sensitivity"].estimate, events.sum()
    size = count / (1 + 3 * changed[0, events].mean() / (share * (1 - share)))
    centre = (share + 1.959964**2 / (2 * size)) / (1 + 1.959964**2 / size)
    ours = metrics["sensitivity"]
    assert size < count and (ours.lower + ours.upper) / 2 == pytest.approx(centre)
    for name in ("specificity", "ppv", "f1", "mcc", "dor", "brier"):
        assert metrics[name].estimate == fixed[name].estimate
        assert metrics[name].lower < fixed[name].lower < fixed[name].upper < metrics[name].upper


def scored_by(*signals, rows=100, shared=0.0):
    """A comparison of fixed risks, whose models follow the outcome by these amounts."""
    models = ("logistic", "naive-bayes", "knn")[: len(signals)]
    comparison = compare(dataset(patients(rows)), quick(models=models, holdout=0.5))
    labels = comparison.observed.labels
    common, *own = np.random.default_rng(0).normal(size=(len(models) + 1, 1, len(labels)))
    results = {
        name: replace(result, risks=expit(shared * common + each + signal * labels), _measured={})
        for (name, result), each, signal in zip(
            comparison.results.items(), own, signals, strict=True
        )
    }
    return replace(comparison, results=results), *(each.metrics() for each in results.values())


def test_a_model_that_may_be_guessing_is_not_recommended_over_one_that_is_not():
    comparison, simple, better = scored_by(0.75, 0.88)
    assert simple["auc"].lower < 0.5 < better["auc"].lower
    assert better["auc"].estimate - simple["auc"].estimate < 0.05
    assert recommend(comparison).model == "naive-bayes"
    assert "measurably better than chance and" in recommend(comparison).sentence


def test_a_large_gap_is_not_given_up_because_the_table_is_too_small_to_prove_it():
    comparison, simple, better = scored_by(0.9, 1.8)
    gap = Paired(better, simple)
    assert simple["auc"].lower > 0.5 and gap.p > 0.05 and gap.auc_difference.estimate > 0.08
    assert recommend(comparison).model == "naive-bayes"
    assert "Logistic regression is simpler, but trails" in recommend(comparison).sentence


def test_a_small_gap_is_given_up_even_where_it_exceeds_a_standard_error():
    comparison, simple, better = scored_by(1, 1.18, rows=6000)
    top = better["auc"]
    assert (top.upper - top.estimate) / 1.96 < top.estimate - simple["auc"].estimate < 0.02
    assert recommend(comparison).model == "logistic"


def test_a_small_gap_that_only_the_adjustment_excuses_is_pointed_out():
    comparison, simple, _, best = scored_by(10, 10.1, 10.3, rows=400, shared=10)
    assert 0.025 < Paired(best, simple).p < 0.05
    assert recommend(comparison).model == "logistic"
    assert "consider kNN too" in recommend(comparison).sentence


def test_a_model_is_not_recommended_when_a_simpler_one_as_good_is_measurably_worse():
    comparison, simple, _, best = scored_by(10, 10, 11, rows=400, shared=10)
    labels = comparison.observed.labels
    # The same risks among other patients of each outcome, so the same AUC.
    unlike, rng = simple.risks.copy(), np.random.default_rng(0)
    for rows in (labels, ~labels):
        unlike[0, rows] = rng.permutation(unlike[0, rows])
    middle = replace(comparison.results["naive-bayes"], risks=unlike, _measured={})
    assert Paired(best, simple).p < 0.01 < 0.1 < Paired(best, middle.metrics()).p
    assert 0 < best["auc"].estimate - middle.metrics()["auc"].estimate < 0.05
    found = recommend(replace(comparison, results={**comparison.results, "naive-bayes": middle}))
    assert found.model == "knn" and "Naive Bayes is passed over" in found.sentence
