import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from bccore.data.observed import Observed
from bccore.errors import BccoreError
from bccore.evaluation.curves import decision_curve
from bccore.evaluation.influence import Z
from bccore.evaluation.metrics import METRICS, measure
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.wording import (
    auc_sentence,
    calibration_sentence,
    decision_sentence,
    per_thousand,
    show,
    thousand_sentence,
)

RISKS = st.sampled_from([0.0, 1e-9, 0.1, 0.3, 0.5, 0.5001, 0.9, 1.0])
ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 6), RISKS, st.integers(0, 8)), min_size=1)


def from_table(*cells):
    observed = Observed(np.repeat([True, True, False, False], cells))
    return measure(observed, np.repeat([0.9, 0.1, 0.9, 0.1], cells), 0.5)


def test_estimates_agree_with_scikit_learn(simulate):
    observed, risk = simulate()
    risk = risk.round(1).clip(0.05, 0.95)
    y, call, metrics = observed.labels, risk >= 0.3, measure(observed, risk, 0.3)
    weighted = {"sample_weight": observed.weights}
    by_class = {"average": "weighted", **weighted}
    expected = {
        "auc": sk.roc_auc_score(y, risk, **weighted),
        "brier": sk.brier_score_loss(y, risk, **weighted),
        "log_loss": sk.log_loss(y, risk, **weighted),
        "accuracy": sk.accuracy_score(y, call, **weighted),
        "balanced_accuracy": sk.balanced_accuracy_score(y, call, **weighted),
        "f1": sk.f1_score(y, call, **weighted),
        "mcc": sk.matthews_corrcoef(y, call, **weighted),
        "weighted_precision": sk.precision_score(y, call, **by_class),
        "weighted_recall": sk.recall_score(y, call, **by_class),
        "weighted_f1": sk.f1_score(y, call, **by_class),
    }
    assert {name: metrics[name].estimate for name in expected} == pytest.approx(expected)
    assert metrics.tp + metrics.fn + metrics.fp + metrics.tn == pytest.approx(len(risk))


@pytest.mark.parametrize(
    "name",
    [name for name, metric in METRICS.items() if not metric.at_threshold],
)
def test_influence_is_what_counting_a_row_again_does(simulate, name):
    """This includes the row's effect on everyone's censoring weights."""
    observed, risk = simulate(80)
    copies = 200
    many = np.tile(np.arange(80), copies)

    def value(rows):
        return measure(observed.take(rows), risk[rows], 0.3).estimate(name)

    base = value(many)
    kinds = observed.labels, ~observed.known, observed.known & ~observed.labels
    for row in np.concatenate([np.flatnonzero(kind)[:3] for kind in kinds]):
        change = value(np.append(many, row)).value - base.value
        assert change == pytest.approx(base.influence[row], rel=0.01, abs=2e-9)


@pytest.mark.parametrize("name", ["net_benefit", "sensitivity", "npv", "dor", "mcc", "f1"])
def test_censored_intervals_are_as_wide_as_the_jackknife_says(simulate, name):
    observed, risk = simulate(400)
    rows = [np.delete(np.arange(400), row) for row in range(400)]
    without = np.array([measure(observed.take(r), risk[r], 0.3)[name].estimate for r in rows])
    statistic = measure(observed, risk, 0.3)[name]
    scale = np.log if name == "dor" else np.asarray
    width = scale(statistic.upper) - scale(statistic.lower)
    assert width == pytest.approx(2 * Z * np.sqrt(399 * scale(without).var()), rel=0.04)


@pytest.mark.parametrize("name", METRICS)
def test_copies_of_a_patient_and_repeats_do_not_narrow_intervals(simulate, name):
    observed, risk = simulate()
    once = measure(observed, risk, 0.3)[name]
    rows = np.tile(np.arange(len(risk)), 3)
    copied = Observed(observed.event[rows], observed.time[rows], observed.horizon, groups=rows)
    for again in (measure(copied, risk[rows], 0.3), measure(observed, np.stack([risk] * 3), 0.3)):
        assert again[name].to_json() == pytest.approx(once.to_json(), abs=3e-4)


def test_repeats_average_metrics_and_not_risks(simulate):
    observed, risk = simulate(censored=False)
    noisy = np.clip(risk + np.random.default_rng(1).normal(0, 0.3, (4, len(risk))), 0.01, 0.99)
    thresholds = np.repeat([[0.2], [0.3], [0.4], [0.5]], len(risk), axis=1)
    together = measure(observed, noisy, thresholds)
    each = [measure(observed, *pair) for pair in zip(noisy, thresholds, strict=True)]
    for name in ("auc", "brier", "calibration_slope", "ppv", "mcc"):
        assert together[name].estimate == pytest.approx(np.mean([m[name].estimate for m in each]))
    assert together.tp == np.mean([m.tp for m in each])
    assert together.threshold == pytest.approx(0.35)


@given(ROWS)
def test_concordance_counts_every_pair(rows):
    event, time, risk, _ = map(np.array, zip(*rows, strict=True))
    first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    score = (risk[:, None] > risk) + (risk[:, None] == risk) / 2
    expected = pytest.approx(score[first].mean()) if first.any() else None
    assert measure(Observed(event, time * 1.0, 3.0), risk, 0.5)["harrell_c"].estimate == expected


@given(ROWS, st.booleans(), st.booleans(), RISKS)
def test_every_statistic_is_sound_or_says_why_not(rows, timed, grouped, threshold):
    event, time, risk, groups = map(np.array, zip(*rows, strict=True))
    follow_up = (time * 1.0, 3.0) if timed else (None, None)
    observed = Observed(event, *follow_up, groups if grouped else None)
    metrics = measure(observed, risk, threshold)
    json.dumps(metrics.to_json(), allow_nan=False)
    json.dumps(Paired(metrics, measure(observed, risk[::-1], 0.5)).to_json(), allow_nan=False)
    for name in METRICS:
        statistic = metrics[name]
        if statistic.lower is None:
            assert statistic.reason
        else:
            assert statistic.lower <= statistic.estimate <= statistic.upper
        assert "nan" not in show(statistic, name)
    for sentence in (auc_sentence, calibration_sentence, thousand_sentence):
        assert sentence(metrics).endswith(".")


def test_a_perfect_classifier():
    metrics = from_table(42, 0, 0, 72)
    assert [metrics[name].estimate for name in ("auc", "f1", "mcc", "lr_neg")] == [1, 1, 1, 0]
    assert metrics["sensitivity"].lower == pytest.approx(42 / (42 + Z**2))
    assert metrics["auc"].lower is None
    assert metrics["lr_pos"].estimate is None
    assert "separate" in metrics["calibration_slope"].reason
    assert "0.5 was added" in metrics["dor"].reason


def test_flagging_nobody_has_no_odds_ratio():
    metrics = from_table(0, 12, 0, 88)
    assert (metrics["auc"].estimate, metrics["accuracy"].estimate) == pytest.approx((0.5, 0.88))
    assert (metrics["net_benefit"].estimate, metrics["f1"].estimate) == (0, 0)
    for name in ("ppv", "fdr", "mcc", "dor", "lr_pos", "calibration_slope"):
        assert show(metrics[name], name) == "undefined"


def test_no_events():
    metrics = from_table(0, 0, 5, 15)
    assert metrics["auc"].reason == metrics["sensitivity"].reason != ""
    assert metrics["specificity"].estimate == 0.75


def test_certainty_counts_only_when_it_is_wrong(simulate):
    observed, risk = simulate(censored=False)
    slope = measure(observed, risk, 0.5)["calibration_slope"].estimate
    right, wrong = (
        measure(Observed(np.append(observed.event, event)), np.append(risk, 0.0), 0.5)
        for event in (False, True)
    )
    assert right["calibration_slope"].estimate == pytest.approx(slope)
    assert "exactly 0 or 1" in wrong["log_loss"].reason


def test_missing_risks_are_refused():
    with pytest.raises(BccoreError, match="missing"):
        measure(Observed(np.array([True, False])), np.array([0.2, np.nan]), 0.5)


def test_predictive_values_at_another_prevalence():
    metrics = from_table(81, 19, 24, 176)
    ppv, npv = metrics.confusion.predictive_values(0.01)
    assert ppv.estimate == pytest.approx(0.0081 / (0.0081 + 0.12 * 0.99))
    assert npv.estimate == pytest.approx(0.88 * 0.99 / (0.88 * 0.99 + 0.0019))
    assert ppv.lower < ppv.estimate < ppv.upper


def test_moving_the_threshold_keeps_only_what_does_not_depend_on_it(simulate):
    metrics = measure(*simulate(), 0.2)
    auc, sensitivity = metrics["auc"], metrics["sensitivity"]
    assert metrics.at(0.6)["auc"] is auc
    assert metrics.at(0.6)["sensitivity"].estimate < sensitivity.estimate


def test_pairs(simulate):
    observed, risk = simulate()
    same = Paired(measure(observed, risk, 0.3), measure(observed, risk / 2, 0.15))
    assert (same.auc_difference.upper, same.p, same.mcnemar_p) == (0, 1, None)
    shuffled = Paired(same.a, measure(observed, risk[::-1], 0.3))
    assert shuffled.p < 0.01
    assert shuffled.brier_difference.upper < 0 < shuffled.auc_difference.lower


def test_holm():
    assert holm([0.01, None, 0.04, 0.03, 0.9]) == pytest.approx([0.04, None, 0.09, 0.09, 0.9])


def test_net_benefit_is_claimed_only_for_risks_that_inform(simulate):
    observed, risk = simulate(5000)
    informed, flat = (
        decision_sentence(decision_curve(measure(observed, each, 0.5)))
        for each in (risk, np.full(5000, observed.event_rate))
    )
    assert "do better than treating everyone" in informed
    assert flat.startswith("At no threshold")


def test_sentences(simulate):
    assert per_thousand(from_table(1, 1, 1, 0)) == (333, 334, 333, 0)
    assert "finds 270 of them and misses 63" in thousand_sentence(from_table(81, 19, 24, 176))
    assert "worse than a coin toss" in auc_sentence(from_table(12, 28, 35, 25))
    observed, risk = simulate(5000)
    assert "about right" in calibration_sentence(measure(observed, risk, 0.5))
    assert "too low overall" in calibration_sentence(measure(observed, risk / 2, 0.5))
    assert "about right" not in calibration_sentence(measure(*simulate(30), 0.5))


def test_a_reversed_score_is_said_to_run_backwards(simulate):
    observed, risk = simulate(2000)
    backwards = measure(observed, 1 - risk, 0.5)
    for sentence in (auc_sentence(backwards), calibration_sentence(backwards)):
        assert "runs backwards" in sentence
        assert "too extreme" not in sentence


@given(st.integers(0, 299))
def test_a_count_at_the_stated_threshold_is_the_one_shown(simulate, row):
    observed, risk = simulate(300)
    metrics = measure(observed, risk, risk[row])
    stated = thousand_sentence(metrics).split("a risk of ")[1].split("%")[0]
    assert (risk >= float(stated) / 100).sum() == (risk >= risk[row]).sum()
    by_fold = metrics.at(np.resize([0.2, 0.4], (1, 300)))
    assert "own threshold, from 20.0% to 40.0%" in thousand_sentence(by_fold)
