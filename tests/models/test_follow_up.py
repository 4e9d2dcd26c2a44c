"""Risks under staggered entry, competing deaths and hazards that cross, against a known truth."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bccore
from bccore.cohorts.loading import load_dataset
from bccore.data.observed import Observed
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.evaluation.censoring import judged
from bccore.evaluation.metrics import measure
from bccore.models.course import course
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData
from bccore.patients.scoring import score_rows
from bccore.store.models import load_model
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.effects import effects
from bccore.validation.final import train_model
from bccore.validation.leaderboard import notes, run_differences
from bccore.validation.over_time import over_time
from bccore.validation.timeline import second_timeline
from benchmarks.follow_up import HORIZON, artefact, lead_of_truth, simulate
from tests.models.test_leaks import assert_fold_is_sealed
from tests.store.test_format import FOLDER
from tests.tables import dataset, quick

MODELS = ("logistic", "cox", "xgboost")


@cache
def run(scenario, models=MODELS):
    cohort, fitter = simulate(scenario), Fitter()
    comparison = compare(cohort.data, Recipe(models=models), fitter)
    return cohort, comparison, train_model(comparison, "xgboost", fitter)


@pytest.mark.parametrize(
    ("scenario", "models"), [("null drug", ()), ("year", MODELS), ("competing", MODELS)]
)
def test_mean_risks_are_right_overall_and_in_recent_patients(scenario, models):
    cohort, comparison, _ = run(scenario, models)
    assert not comparison.failures
    for name, result in comparison.results.items():
        error = result.held_out[0] - cohort.truth()
        assert max(abs(error.mean()), abs(error[cohort.recent].mean())) < 0.03, name


def test_a_recent_drug_with_no_effect_has_none():
    _, comparison, _ = run("null drug", ())
    ratio = next(each.ratio for each in effects(comparison, "logistic") if each.column == "drug")
    assert 0.6 < ratio.lower < 1 < ratio.upper < 1.6


def test_cox_allows_for_other_deaths_in_the_old():
    cohort, comparison, model = run("competing", MODELS)
    old = cohort.frame["age"] > 80
    assert abs((comparison.results["cox"].held_out[0] - cohort.truth())[old].mean()) < 0.03
    others = course(model, model.schema.encode(cohort.frame), np.array([HORIZON])).competing[:, 0]
    assert others[old].mean() > 0.4 > 0.05 > others[cohort.frame["age"] < 55].mean()


@pytest.mark.parametrize("scenario", ["null drug", "year", "competing"])
def test_the_true_risks_outscore_the_artefact(scenario):
    assert min(lead_of_truth(simulate(scenario))) > 0


def test_patients_are_set_aside_by_their_predictors_and_still_get_a_risk():
    cohort, comparison, model = run("year", MODELS)
    late = (cohort.frame["year"] >= 2006).to_numpy()
    assert np.array_equal(comparison.design.rows, np.flatnonzero(~late))
    assert comparison.predictions()["xgboost"].notna().all()
    assert f"Going by year, {late.sum():,} of the 3,000" in notes(comparison)[0]
    scored = score_rows(model, model.schema.encode(cohort.frame))
    [flagged] = (rows for finding, rows in scored.flags if finding.code == "extrapolated")
    assert np.array_equal(flagged, np.flatnonzero(late))


def test_censoring_that_depends_on_nothing_has_one_curve():
    encoded, rng = EncodedData.of(dataset(timed=True)), np.random.default_rng(0)
    for _ in range(100):
        shuffled = rng.permutation(encoded.x)
        assert judged(shuffled, encoded.schema.categorical, encoded.observed).follow_up is None


def test_a_patients_repeated_rows_raise_no_false_alarm():
    rng, patient = np.random.default_rng(0), np.arange(1000) // 5
    onset, last, *columns = rng.exponential(10, (5, 200))[:, patient]
    observed = Observed(onset < last, np.minimum(onset, last), 5.0, groups=patient)
    assert judged(np.column_stack(columns), np.zeros(3, dtype=bool), observed).follow_up is None


def test_a_horizon_that_hardly_anyone_reaches_is_refused():
    frame = simulate("null drug", 1000).frame.drop(columns="drug")
    data = load_dataset(frame, Roles("outcome", ("dead",), "years", 10.4))
    with pytest.raises(BccoreError, match="earlier horizon"):
        compare(data, quick(models=("logistic",)))


def test_a_folds_own_follow_up_does_not_change_its_risks_when_censoring_has_strata():
    frame = simulate("year", 900).frame.rename(columns={"years": "months"})
    frame = frame.assign(months=12 * frame.months, site=[f"hospital {n % 5}" for n in range(900)])
    data, recipe = dataset(frame, timed=True, keep=("year",)), quick(split_by="site", models=MODELS)
    assert all(some.follow_up for some in compare(data, recipe).design.training)
    assert_fold_is_sealed(data, recipe)


def test_runs_with_and_without_the_year_are_judged_alike():
    cohort, with_year, _ = run("year", MODELS)
    fewer = replace(cohort, frame=cohort.frame.drop(columns=["year", "drug"])).data
    [cell] = run_differences(compare(fewer, Recipe(models=("cox",))), [with_year])
    assert abs(cell.difference.estimate) < 0.02


@pytest.mark.parametrize("scenario", ["competing", "crossing"])
def test_curves_are_near_the_truth(scenario):
    cohort, _, model = run(scenario, MODELS)
    times = HORIZON * np.array([0.4, 1, 2])
    curves = course(model, model.schema.encode(cohort.frame), times)
    for at, time in enumerate(times):
        assert np.abs(curves.risk[:, at] - cohort.truth(time)).mean() < 0.05


@given(st.lists(st.none() | st.floats(0, 120), min_size=4, max_size=4))
def test_a_curve_never_falls_and_passes_through_the_headline(values):
    model, x = run("competing", MODELS)[2], np.array([values], dtype=float)
    curve = course(model, x)
    assert (np.diff(curve.risk) >= 0).all() and curve.risk[0, 0] == 0
    assert (curve.lower <= curve.risk + 1e-12).all() and (curve.risk <= curve.upper + 1e-12).all()
    assert (curve.risk + curve.competing <= 1 + 1e-12).all()
    at_horizon = [
        each[0, curve.times == HORIZON] for each in (curve.risk, curve.lower, curve.upper)
    ]
    assert np.ravel(at_horizon) == pytest.approx(
        np.ravel([model.pipeline.risk(x), *model.interval(x)])
    )


def test_a_hazard_ratio_that_reverses_is_given_by_period():
    found = effects(run("crossing", MODELS)[1], "cox")
    early, *_, late = (each for each in found if each.column == "receptor")
    assert early.period == (0, 2) and early.ratio.upper < 0.6 and late.ratio.lower > 1
    assert [each.period for each in found if each.column == "nodes"] == [None]
    assert not any(each.period for each in effects(run("competing", MODELS)[1], "cox"))


def test_held_out_risks_are_judged_at_other_times():
    _, comparison, _ = run("competing", MODELS)
    found = over_time(comparison, "cox", [2, HORIZON, 8, 30])
    assert list(found) == [2, HORIZON, 8]
    own = comparison.results["cox"].metrics()
    assert found[HORIZON]["auc"].estimate == pytest.approx(own["auc"].estimate)
    assert all(0.9 < metrics["oe_ratio"].estimate < 1.1 for metrics in found.values())


def test_a_single_split_is_judged_only_where_its_own_rows_have_enough_events():
    comparison = bccore.compare("gbsg", models="cox", holdout=0.2)
    assert list(over_time(comparison, "cox", [200, 730])) == [730]


def test_a_second_cohort_is_judged_at_other_times_in_any_unit():
    model, frame = run("competing", MODELS)[2], simulate("competing", seed=5).frame
    in_months = frame.assign(years=12 * frame["years"]).rename(columns={"years": "months"})
    found = bccore.validate(model, frame), bccore.validate(model, in_months, time="months")
    years, months = (second_timeline(each, each.metrics) for each in found)
    assert years.times == pytest.approx(months.times) and len(years.times) > 5
    assert years.predicted == pytest.approx(months.predicted)
    assert years.predicted == pytest.approx([each.estimate for each in years.observed], abs=0.025)


def test_times_without_a_risk_are_refused_with_the_reason():
    model = run("competing", MODELS)[2]
    with pytest.raises(BccoreError, match="follow-up runs from 0 to 10"):
        course(model, model.background, np.array([15.0]))
    old = load_model(FOLDER / "format1" / "cox.bccore")
    with pytest.raises(BccoreError, match="saved in format 1"):
        course(old, old.background)


def test_hormone_therapy_does_not_look_harmful_in_rotterdam():
    data = load_dataset("rotterdam", Roles(horizon=3652.5))
    found = effects(compare(data, Recipe(models=("logistic",), folds=2)), "logistic")
    [ratio] = (each.ratio for each in found if "ormon" in each.column)
    assert ratio.estimate < 1


def test_a_second_cohort_and_a_file_of_risks_are_judged_by_stratum_too():
    cohort = simulate("null drug", seed=5)
    table = cohort.frame.assign(true=cohort.truth(), false=artefact(cohort))
    roles = {"outcome": "outcome", "event": "dead", "time": "years", "horizon": HORIZON}
    true, false = bccore.evaluate(table, ["true", "false"], **roles).risks.values()
    assert true["auc"].estimate > false["auc"].estimate
    assert true["brier"].estimate < false["brier"].estimate
    found = bccore.validate(run("year", MODELS)[2], simulate("year", seed=5).frame)
    assert (found.data.frame["year"].iloc[found.rows] < 2006).all()
    assert any("hardly anyone like them" in finding.message for finding in found.findings)
    assert found.metrics["oe_ratio"].lower < 1.05 and found.metrics["oe_ratio"].upper > 0.95


def test_with_the_date_of_entry_as_a_predictor_the_strata_find_where_follow_up_ends():
    rng = np.random.default_rng(0)
    entry, onset = rng.uniform(0, 10, 800), rng.exponential(10, 800)
    observed = Observed(onset < 10.5 - entry, np.minimum(onset, 10.5 - entry), HORIZON)
    some = judged(np.column_stack([entry, rng.normal(size=800)]), np.zeros(2, dtype=bool), observed)
    assert np.isin(np.flatnonzero(entry < 5.5), some.rows).all()
    assert entry[some.rows].max() < 6


@pytest.mark.parametrize(("rows", "hospitals"), [(3000, 24), (3000, 100), (300, 12), (300, 3)])
@pytest.mark.parametrize("as_category", [True, False])
def test_no_patient_is_judged_whose_hospital_closed_follow_up_early(rows, hospitals, as_category):
    rng = np.random.default_rng(0)
    hospital, event = rng.integers(0, hospitals, rows), rng.exponential(12, rows)
    early = hospital % 2 == 1
    last = np.where(early, rng.uniform(1, 4.5, rows), rng.uniform(4, 14, rows))
    observed = Observed(event < last, np.minimum(event, last), horizon=5.0)
    x = np.column_stack([hospital, rng.normal(size=rows)])
    categorical = np.array([as_category, False])
    np.testing.assert_array_equal(judged(x, categorical, observed).rows, np.flatnonzero(~early))
    assert judged(rng.permutation(x), categorical, observed).follow_up is None


@pytest.mark.parametrize("kind", ["at both ends", "where blank"])
def test_short_follow_up_that_has_no_trend_is_not_rewarded(kind):
    rng = np.random.default_rng(0)
    value, score = rng.normal(size=(2, 2000))
    short, onset = np.abs(value) > 1, rng.exponential(12 * np.exp(-0.6 * score))
    last = np.where(short, rng.uniform(1, 5.8, 2000), rng.uniform(4, 14, 2000))
    observed = Observed(onset < last, np.minimum(onset, last), horizon=5.0)
    x = np.column_stack([np.where(short & (kind == "where blank"), np.nan, value), score])
    some = judged(x, np.zeros(2, dtype=bool), observed)
    true, false = (
        measure(some.observed, 1 - np.exp(-5 / 12 * np.exp(each[some.rows])), 0.5)
        for each in (0.6 * score, 0.6 * score + 0.8 * short)
    )
    assert true["auc"].estimate > false["auc"].estimate
    assert true["brier"].estimate < false["brier"].estimate


@pytest.mark.parametrize("kind", ["the year matters in one", "as many losses, but later"])
def test_the_hospital_that_closed_follow_up_is_found_beside_one_that_loses_patients(kind):
    rng = np.random.default_rng(0)
    closes, year = rng.random(3000) < 0.5, rng.integers(0, 10, 3000)
    if kind == "the year matters in one":
        unfollowed = closes & (year >= 6)
        last = np.where(closes, 11 - year - rng.random(3000), rng.exponential(12, 3000))
    else:
        unfollowed, early = closes, np.where(rng.random(3000) < 0.6, rng.uniform(0, 1.5, 3000), 12)
        last = np.where(closes, rng.uniform(3.5, 4.9, 3000), early)
    onset = rng.exponential(12, 3000)
    observed = Observed(onset < last, np.minimum(onset, last), horizon=5.0)
    some = judged(np.column_stack([closes, year]) * 1.0, np.array([True, False]), observed)
    np.testing.assert_array_equal(some.rows, np.flatnonzero(~unfollowed))
    assert some.well_followed
