"""Cross-validated intervals allow for chance in training."""

import numpy as np
import pytest

from bccore.evaluation.metrics import measure
from bccore.evaluation.paired import Paired
from bccore.evaluation.subgroups import by_subgroup
from bccore.validation.crossfit import compare
from tests.tables import dataset, quick


def widening(**design):
    comparison = compare(dataset(), quick(models=("logistic", "naive-bayes"), **design))
    a, b = (result.metrics() for result in comparison.results.values())
    ours = Paired(a, b)
    fixed = Paired(*(measure(m.observed, m.risks, 0.5, folds=m.folds) for m in (a, b)))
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
            measure(metrics.observed, risks, 0.5, folds=metrics.folds)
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


def test_folds_with_other_levels_of_risk_do_not_lower_the_auc():
    metrics = (
        compare(dataset(timed=True), quick(models=("logistic",))).results["logistic"].metrics()
    )
    moved = measure(metrics.observed, metrics.risks / (1 + metrics.folds), 0.5, folds=metrics.folds)
    for name in ("auc", "harrell_c", "uno_c"):
        assert moved[name].estimate == pytest.approx(metrics[name].estimate)
        assert (
            measure(moved.observed, moved.risks, 0.5)[name].estimate < moved[name].estimate - 0.01
        )


def test_the_auc_is_that_of_pairs_within_a_fold():
    metrics = compare(dataset(), quick(models=("knn",))).results["knn"].metrics()
    labels, risk, fold = metrics.observed.labels, metrics.risks[0], metrics.folds[0]
    pairs = labels[:, None] & ~labels & (fold[:, None] == fold)
    expected = (np.sign(risk[:, None] - risk)[pairs].mean() + 1) / 2
    assert metrics["auc"].estimate == pytest.approx(expected)
