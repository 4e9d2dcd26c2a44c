import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bccore
from bccore.analyses.markers import marker_table
from bccore.analyses.rank_tests import gray, log_rank
from bccore.analyses.summary import summarise
from bccore.compute.progress import finish
from bccore.data.observed import Observed
from bccore.models.recipe import Recipe
from benchmarks.follow_up import simulate
from tests.tables import patients


def test_noise_gains_nothing_from_choosing_its_direction_and_cutoff():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 60))).add_prefix("m")
    markers = bccore.markers(frame.assign(outcome=np.arange(80) % 2), repeats=1).markers.values()
    youden = [m["sensitivity"].estimate + m["specificity"].estimate - 1 for m in markers]
    assert abs(np.mean(youden)) < 0.05  # on the rows that chose them, it is about 0.18


def test_a_marker_turned_over_has_the_same_figures_the_other_way():
    frame = patients().assign(marker=lambda frame: frame.age + 5 * (frame.outcome == "dead"))
    up, down = (
        bccore.markers(frame.assign(marker=sign * frame.marker), column="marker").markers["marker"]
        for sign in (1, -1)
    )
    assert (up.direction, down.direction, up.cutoff) == ("higher", "lower", -down.cutoff)
    for name in ("auc", "sensitivity", "dor"):
        assert up[name].to_json() == pytest.approx(down[name].to_json())


def test_the_stated_cutoff_gives_the_required_sensitivity():
    frame = patients().dropna()
    marker = bccore.markers(frame, column="age", threshold="sensitivity=0.9").markers["age"]
    ages = frame.age[frame.outcome == "dead"]
    assert (ages >= marker.cutoff).mean() >= 0.9 > (ages > marker.cutoff).mean()


def test_censoring_that_goes_with_the_marker_does_not_make_it_look_prognostic():
    random = np.random.default_rng(0)
    marker, until = random.normal(size=3000), random.exponential(10, 3000)
    lost = random.exponential(np.where(marker > 0, 4, 40))
    frame = pd.DataFrame({"marker": marker, "died": until <= lost, "years": np.fmin(until, lost)})
    found = bccore.markers(frame, outcome="died", time="years", horizon=5).markers["marker"]
    assert found["auc"].estimate < 0.53  # without the lost patients, it is 0.57


@given(st.integers(0, 10**6))
def test_rank_tests_depend_on_neither_the_groups_order_nor_the_unit_of_time(seed):
    random = np.random.default_rng(seed)
    cause, time = random.integers(0, 3, 60), random.integers(1, 15, 60) * 1.0
    groups = np.split(np.arange(60), [10, 35])
    one, other = (Observed(cause == 1, t, 5.0, competing=cause == 2) for t in (time, time**2))
    for test in (log_rank, gray):
        assert test(one, groups).p == pytest.approx(test(other, groups[::-1]).p)


def test_risk_groups_are_cut_from_the_held_out_risks():
    risks = bccore.compare("gbsg", models="cox").predictions()["cox"]
    curves = bccore.survival("gbsg", model="cox", cut=[0.4, 0.6])
    assert list(curves.groups) == ["Under 40", "40 to under 60", "60 or more"]
    assert curves.rows["60 or more"].tolist() == np.flatnonzero(risks >= 0.6).tolist()


def test_a_year_is_judged_where_it_was_followed_and_a_yes_no_number_is_cut_at_its_value():
    table = finish(marker_table(simulate("year", 900).data, Recipe(repeats=1)))
    assert table.markers["receptor"].cutoff == 0 and table.markers["year"].rows < 900
    assert any(note.startswith("For year, ") for note in summarise(table).notes)
