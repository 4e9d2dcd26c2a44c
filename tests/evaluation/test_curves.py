import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score

from bccore.data.columns import Column
from bccore.data.observed import Observed
from bccore.errors import BccoreError
from bccore.evaluation import curves
from bccore.evaluation.influence import Undefined
from bccore.evaluation.metrics import measure
from bccore.evaluation.populations import compare_populations, population_sentence
from bccore.evaluation.recalibration import (
    fit_recalibration,
    held_out_recalibration,
    held_out_thresholds,
)
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.subgroups import auc_heterogeneity, by_subgroup
from bccore.evaluation.survival import incidence_curve, observed_risk, risk_groups
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold
from bccore.evaluation.wording import subgroup_sentence
from bccore.plots.calibration import calibration_figure
from bccore.plots.discrimination import precision_recall_figure, risk_spread_figure, roc_figure
from bccore.plots.forest import ForestRow, forest_figure
from bccore.plots.survival import kaplan_meier_figure
from bccore.plots.thresholds import confusion_figure, decision_figure, dor_curve_figure


@pytest.mark.parametrize("digits", [1, 9])
def test_the_roc_curve_is_short_and_encloses_the_auc(simulate, digits):
    observed, risk = simulate(5000)
    risk = risk.round(digits)
    curve = curves.roc_curve(measure(observed, risk, 0.5))
    area = np.trapezoid(np.append(0, curve.sensitivity), np.append(0, 1 - curve.specificity))
    assert area == pytest.approx(curve.auc.estimate, abs=2e-4)
    assert len(curve.thresholds) < 500
    expected = average_precision_score(observed.labels, risk, sample_weight=observed.weights)
    assert curve.average_precision == pytest.approx(expected)


@pytest.mark.parametrize("censored", [True, False])
def test_the_decision_curve_is_the_net_benefit_at_each_threshold(simulate, censored):
    observed, risk = simulate(censored=censored)
    metrics = measure(observed, np.stack([risk.round(2), risk**2]), 0.5)
    curve = curves.decision_curve(metrics)
    expected = [metrics.at(t)["net_benefit"].estimate for t in curve.thresholds]
    np.testing.assert_allclose(curve.net_benefit, np.array(expected, dtype=float), atol=1e-12)


def test_the_calibration_curve_finds_a_bend(simulate):
    observed, risk = simulate(20_000)
    curve = curves.calibration_curve(measure(observed, np.sqrt(risk), 0.5))
    assert curve.observed == pytest.approx(curve.predicted**2, abs=0.03)
    assert (abs(curve.observed - curve.predicted**2) < curve.upper - curve.lower).all()
    assert (curve.upper - curve.lower).max() < 0.08


def test_kaplan_meier_agrees_with_scipy(simulate):
    observed, _ = simulate(200)
    curve = incidence_curve(observed)
    expected = stats.ecdf(stats.CensoredData.right_censored(observed.time, ~observed.event)).sf
    assert curve.risk == pytest.approx(1 - expected.evaluate(curve.times))
    at_horizon = np.searchsorted(curve.times, 5, side="right") - 1
    band = curve.risk[at_horizon], curve.lower[at_horizon], curve.upper[at_horizon]
    assert band == pytest.approx(tuple(observed_risk(observed).to_json().values()))


def test_risk_groups_keep_ties_together_and_count_those_at_risk():
    observed = Observed(np.ones(6, dtype=bool), np.arange(1.0, 7), 5.0)
    low, high = risk_groups(observed, np.array([0.9, 0.9, 0.9, 0.9, 0.9, 0.1]), 3)
    assert (low.rows, high.rows) == (1, 5)
    assert high.at_risk(np.array([0, 2, 2.5, 9])).tolist() == [5, 4, 3, 0]


@pytest.mark.parametrize("kind", ["sensitivity", "specificity"])
def test_a_required_rate_is_only_just_met(simulate, kind):
    observed, risk = simulate()
    threshold = choose_threshold(observed, risk, ThresholdRule(kind, 0.9))
    assert 0.9 <= measure(observed, risk, threshold)[kind].estimate < 0.92


def test_cost_and_bad_rules(simulate):
    assert choose_threshold(*simulate(), ThresholdRule("cost", 9)) == 0.1
    for kind, value in (("fixed", 50), ("cost", 0), ("sensitivity", None), ("fixed", np.nan)):
        with pytest.raises(BccoreError):
            ThresholdRule(kind, value)


def test_a_rows_outcome_sets_neither_its_threshold_nor_its_recalibration(simulate):
    observed, risk = simulate(60, censored=False)
    for learn in (
        lambda rows: held_out_thresholds(rows, risk, ThresholdRule("sensitivity", 0.8)),
        lambda rows: held_out_recalibration(rows, risk, with_slope=True).apply(risk),
    ):
        before, others_moved = learn(observed), False
        for row in range(15):
            after = learn(Observed(observed.event ^ (np.arange(60) == row)))
            assert after[row] == before[row]
            others_moved |= (after != before).any()
        assert others_moved


def test_recalibration_undoes_a_distortion(simulate):
    observed, risk = simulate(20_000)
    distorted = expit(2 * logit(risk) + 1)
    fitted = fit_recalibration(observed, distorted, with_slope=True)
    assert (fitted.intercept, fitted.slope) == pytest.approx((-0.5, 0.5), abs=0.05)
    restored = held_out_recalibration(observed, distorted, with_slope=True).apply(distorted)
    assert restored == pytest.approx(risk, abs=0.02)


def test_subgroups_mark_the_small_and_explain_the_undefined(simulate):
    observed, risk = simulate(600, censored=False)
    values = pd.Series("large", index=range(600))
    values[np.flatnonzero(~observed.event)[:30]] = "no events"
    values[np.flatnonzero(observed.event)[:2]] = None
    large, none, missing = by_subgroup(measure(observed, risk, 0.3), values)
    assert [large.too_small, none.too_small, missing.name] == [False, True, "Not recorded"]
    assert subgroup_sentence([large, none]).startswith(
        "Only one group is large enough to judge (large)"
    )
    assert none.metrics["auc"] == Statistic(None, reason="None of these patients had the event.")
    assert none.metrics["specificity"].estimate == np.mean(risk[values == "no events"] < 0.3)


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (np.arange(300) / 5 + 20.1, ["Under 35", "35 to under 50", "50 to under 65", "65 or more"]),
        (np.append(np.zeros(290), np.arange(1, 11)), ["Under 1", "1 or more"]),
        (np.arange(300) % 12 + 1990, ["Under 1992", "1992 to under 1995", "1995 to under 1998"]),
        (np.arange(300) % 2, ["0", "1"]),
    ],
)
def test_numbers_fall_into_round_bands(simulate, values, names):
    subgroups = by_subgroup(measure(*simulate(), 0.3), pd.Series(values))
    assert [subgroup.name for subgroup in subgroups][: len(names)] == names
    assert sum(subgroup.rows for subgroup in subgroups) == 300


@given(
    st.lists(
        st.tuples(st.booleans(), st.integers(0, 6), st.sampled_from([0, 0.1, 0.2, 0.5, 0.7, 1.0])),
        min_size=1,
    ),
    st.integers(1, 3),
)
@settings(max_examples=15)
def test_any_rows_give_a_figure_or_a_reason(rows, repeats):
    event, time, risk = map(np.array, zip(*rows, strict=True))
    observed = Observed(event, time * 1.0, 3.0)
    metrics = measure(observed, np.stack([np.roll(risk, shift) for shift in range(repeats)]), 0.5)
    for draw in (
        lambda: roc_figure({"a": curves.roc_curve(metrics)}),
        lambda: precision_recall_figure({"a": curves.roc_curve(metrics)}),
        lambda: risk_spread_figure(curves.risk_spread(metrics)),
        lambda: calibration_figure({"a": curves.calibration_curve(metrics)}),
        lambda: decision_figure({"a": curves.decision_curve(metrics)}),
        lambda: dor_curve_figure("a", curves.across_thresholds(metrics, "dor")),
        lambda: kaplan_meier_figure(risk_groups(observed, risk * 1.0, 3)),
        lambda: confusion_figure(metrics),
    ):
        with contextlib.suppress(Undefined):
            assert draw().data


def test_users_text_stays_text(simulate):
    curve, name = curves.roc_curve(measure(*simulate(), 0.5)), "<b>$x$</b>"
    forest = forest_figure([ForestRow(name, curve.auc, name)], name)
    for figure in (roc_figure({"score": curve}, {"score": name}), forest):
        assert "<b>" not in str(figure.to_dict())


def test_populations_put_the_largest_difference_first():
    first = pd.DataFrame({"age": [40.0, 50, 60], "size": [10.0, 20, 30]})
    first["grade"] = pd.Categorical(["1", "2", "2"])
    second = first.assign(size=first["size"] / 10)
    columns = [Column("age", "number"), Column("grade", "category"), Column("size", "number")]
    table = compare_populations(columns, {"a": first, "b": second})
    assert table.iloc[0].tolist() == ["size", "20 [15 to 25]", "2 [1.5 to 2.5]", 2.53]
    assert population_sentence(table).endswith("in: size.")


@pytest.mark.parametrize(("signal", "verdict"), [(1, "could explain"), (0, "wider than chance")])
def test_the_aucs_of_two_subgroups_are_compared_by_an_unpaired_z_test(signal, verdict):
    rng, second = np.random.default_rng(0), np.arange(600) >= 300
    labels = rng.random(600) < 0.4
    risk = expit(rng.normal(size=600) + labels * np.where(second, signal, 1))
    groups = by_subgroup(measure(Observed(labels), risk, 0.5), pd.Series(second.astype(int)))
    a, b = (group.metrics["auc"] for group in groups)
    errors = ((s.upper - s.estimate) / 1.959964 / s.estimate / (1 - s.estimate) for s in (a, b))
    z = (logit(a.estimate) - logit(b.estimate)) / np.hypot(*errors)
    assert auc_heterogeneity(groups) == pytest.approx(2 * stats.norm.sf(abs(z)), rel=1e-4)
    assert verdict in subgroup_sentence(groups)
