"""Follow-up from dates or from two columns gives what the equivalent time column gives."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bccore
from bccore.cli.main import main
from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.follow_up import follow_up_times
from bccore.data.outcome import Outcome
from bccore.data.roles import Roles
from bccore.data.sample_size import largest_r2, riley_sample_size
from bccore.errors import BccoreError
from bccore.store.models import load_model

DATES = ("diagnosed", "date of death", "last seen")
DAYS = ("days_to_death", "days_to_last_followup")
FIVE_YEARS = {"horizon": 1826.25, "time_unit": "days"}


@pytest.fixture
def days():
    return np.random.default_rng(0).integers(30, 3600, 400)


@pytest.fixture
def tables(patients, days):
    """The same patients, by the columns that give their follow-up."""
    dead = patients["status"] == "dead"
    start = pd.Series(pd.date_range("2009-01-01", periods=400, freq="3D"))
    end = start + pd.to_timedelta(days, "D")
    seen = end.mask(dead, start)  # the dead were last seen long before they died
    forms = {
        ("days",): [days],
        DAYS: [pd.Series(days).where(dead), pd.Series(days).mask(dead)],
        DATES: [start, end.where(dead), seen],
        ("diagnosed", "last follow-up"): [start, end],
    }
    born = start - pd.to_timedelta(patients["age"] * 365, "D")
    return {
        names: patients.assign(dob=born, **dict(zip(names, values, strict=True)))
        for names, values in forms.items()
    }


def messages(data, code):
    return " ".join(each.message for each in data.findings if each.code == code)


def test_each_form_is_proposed_and_gives_the_same_times(tables, days):
    for times, frame in tables.items():
        table = load_table(frame.to_csv(index=False, date_format="%d/%m/%Y").encode())
        proposed = inspect_table(table)
        assert (proposed.likely_times[0], proposed.outcome.time) == (times, None)
        assert messages(proposed, "horizon-unset")
        data = inspect_table(table, Roles(time=times, **FIVE_YEARS)).dataset
        assert data.observed.time.tolist() == days.tolist()
        assert data.outcome.title == "status = dead within 5 years"
        assert [column.name for column in data.predictors] == ["age", "size", "marker", "grade"]
        assert {data.column(name).role for name in times} == {"time"}


def test_dates_count_in_years_and_their_ends_may_come_in_either_order(tables, days):
    data = load_dataset(tables[DATES], Roles(time=(DATES[0], DATES[2], DATES[1]), horizon=5))
    assert data.outcome.times == DATES
    assert data.observed.time == pytest.approx(days / 365.25)


def test_a_recipe_and_a_saved_model_carry_the_dates(tables, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        assert stopped.value.code == 0
        return capsys.readouterr().out

    first, second, recipe, model = (tmp_path / name for name in ("a.csv", "b.csv", "r", "m"))
    tables[DATES][:250].to_csv(first, index=False)
    tables[DATES][250:].to_csv(second, index=False)
    times = [word for name in DATES for word in ("--time", name)]
    run("compare", first, *times, "--horizon", 5, "--models", "cox", "--save-recipe", recipe)
    run("train", first, "--recipe", recipe, "--model", "cox", "--output", model)
    found = json.loads(run("validate", model, second, "--json"))

    plain = tables["days",]
    twin = bccore.train(plain[:250], model="cox", time="days", **FIVE_YEARS)
    expected = bccore.validate(twin, plain[250:]).metrics
    crossed = (
        bccore.validate(twin, second, time=list(DATES)).metrics,
        bccore.validate(load_model(model), tables[DAYS][250:], time=DAYS).metrics,
    )
    for name in ("auc", "brier", "harrell_c", "oe_ratio"):
        estimates = [found[name]["estimate"], *(each[name].estimate for each in crossed)]
        assert estimates == pytest.approx([expected[name].estimate] * 3, abs=1e-9)
    with pytest.raises(BccoreError, match="needs a follow-up time"):
        bccore.validate(load_model(model), tables[DATES][250:].drop(columns=DATES[1]))


def test_faulty_dates_are_left_out_and_counted(tables):
    frame = tables[DATES]
    alive, dead = (frame.index[frame["status"] == each] for each in ("alive", "dead"))
    frame.loc[alive[0], "diagnosed"] = frame.loc[alive[1:3], "last seen"] = pd.NaT
    frame.loc[dead[:3], "date of death"] = pd.Timestamp("1999-01-01")
    frame.loc[dead[3], "date of death"] = pd.NaT
    data = load_dataset(frame, Roles(time=DATES, horizon=5))
    assert data.left_out == (
        ("'diagnosed' is missing", 1),
        ("'date of death' and 'last seen' are missing", 2),
        ("'date of death' or 'last seen' is before 'diagnosed'", 3),
    )
    assert "put at 'last seen' instead: 1." in messages(data, "follow-up")


@given(st.lists(st.tuples(*[st.integers(0, 50)] * 2, st.booleans()), min_size=1, max_size=9))
def test_an_event_is_at_its_own_time_and_a_filler_never_counts(rows):
    own, last, event = map(np.array, zip(*rows, (1, 1, False), (2, 2, False), strict=True))
    frame = pd.DataFrame({"own": np.where(event, own, 9999), "last": last, "y": event * 1.0})
    times = follow_up_times(frame, Outcome("y", ("1",), "last", event_times=("own",)))
    assert times.tolist() == np.where(event, own, last).tolist()


def test_a_death_from_another_cause_is_followed_to_its_date(tables, days):
    frame = tables[DATES]
    frame.loc[frame.index[frame["status"] == "dead"][:20], "status"] = "died of other causes"
    data = load_dataset(frame, Roles(event=("dead",), time=DATES, **FIVE_YEARS))
    assert data.observed.time.tolist() == days.tolist()


@pytest.mark.parametrize("outcome", ["relapse", "DFS event"])
def test_a_death_without_recurrence_ends_the_follow_up(tables, days, outcome):
    frame = tables[DATES].rename(columns={"status": "v1"})
    dead, relapsed = frame["v1"] == "dead", np.arange(400) % 3 == 0
    frame["last seen"] = frame["last seen"].mask(dead)
    frame["relapsed on"] = (frame["diagnosed"] + pd.to_timedelta(days // 2, "D")).where(relapsed)
    frame[outcome] = (relapsed if outcome == "relapse" else relapsed | dead) * 1
    table, roles = load_table(frame), Roles(outcome, ("1",))
    times = inspect_table(table, roles).likely_times[0]
    assert times == ("diagnosed", "relapsed on", "date of death", "last seen")
    data = inspect_table(table, replace(roles, time=times, **FIVE_YEARS)).dataset
    assert data.observed.time.tolist() == np.where(relapsed, days // 2, days).tolist()
    assert data.column("v1").role == "excluded"  # dead or alive is another outcome


def test_a_time_that_most_events_lack_is_serious(tables, days):
    frame = tables[DAYS]
    frame.loc[:199, DAYS[1]] = days[:200]
    first = load_dataset(frame, Roles(time=DAYS[1], **FIVE_YEARS)).findings[0]
    assert first.severity == "serious" and "too low" in first.message


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (DATES[2], "needs a start and an end"),
        (DATES[:2], "No patient without the event"),
        ((DATES[2], DATES[0]), "start date first"),
        ((DATES[0], "age"), "do not make a follow-up time"),
        (("months", "years"), "different units"),
    ],
)
def test_columns_that_make_no_follow_up_are_refused(tables, days, time, message):
    with pytest.raises(BccoreError, match=message):
        load_dataset(tables[DATES].assign(months=days, years=days), Roles(time=time, horizon=5))


def test_the_proposal_is_the_time_to_the_outcomes_own_event(patients, days):
    dead = patients.pop("status") == "dead"
    frame = patients.assign(os_months=days / 30, dfs_months=days[::-1] / 30)
    for outcome, time in (("died", "os_months"), ("relapse", "dfs_months")):
        found = inspect_table(load_table(frame.assign(**{outcome: dead * 1})))
        assert found.likely_times[0] == (time,)
    frame = frame.assign(died=dead * 1, months_to_relapse=frame["dfs_months"].where(dead))
    assert inspect_table(load_table(frame)).likely_times[0] == ("os_months",)


def test_the_dates_of_a_diagnosis_are_no_follow_up(tables):
    frame = tables[DATES].drop(columns=list(DATES[1:]))
    frame = frame.assign(biopsy=frame["diagnosed"] + pd.Timedelta(days=9))
    frame["status"] = frame["status"].map({"dead": "malignant", "alive": "benign"})
    assert inspect_table(load_table(frame)).likely_times == ()


def test_a_model_of_death_is_not_silently_judged_on_recurrence(patients):
    model = bccore.train(patients, model="logistic")
    other = patients.assign(age=patients["age"] + 1)
    assert not bccore.validate(model, other).findings
    other["status"] = other["status"].map({"dead": "relapsed", "alive": "disease free"})
    assert bccore.validate(model, other).findings[0].code == "other-outcome"


def test_the_sample_size_allows_for_censoring_and_says_what_would_do(tables):
    frame = tables["days",]
    frame["noise"] = np.resize(list("abcdefg"), 400)
    data = load_dataset(frame, Roles(time="days", **FIVE_YEARS))
    message, rate = messages(data, "sample-size"), data.observed.event_rate
    worth = data.observed.labels.sum() / rate
    needs = [riley_sample_size(count, rate, 0.15 * largest_r2(rate)) for count in range(1, 12)]
    assert f"needs {needs[-1] * 400 / worth:,.0f} patients" in message
    assert f"at most {sum(need <= worth for need in needs)} parameters" in message


def test_a_last_visit_in_the_future_is_left_out_unless_all_dates_were_shifted(tables):
    frame, roles = tables[DATES], Roles(time=DATES, horizon=5)
    shifted = frame.assign(**{name: frame[name] + pd.DateOffset(years=70) for name in DATES})
    assert len(load_dataset(shifted, roles)) == 400
    frame.loc[frame.index[frame["status"] == "alive"][0], "last seen"] = pd.Timestamp("2092-03-01")
    ((why, count),) = load_dataset(frame, roles).left_out
    assert (why.endswith("is in the future"), count) == (True, 1)


def test_day_counts_are_proposed_whether_they_run_from_diagnosis_or_from_1900(patients, days):
    start = 39_000 + np.arange(400) * 7 % 1000
    for columns in (
        {"last_followup_date": days},
        {"diagnosis": start, "last contact": start + days},
    ):
        table = load_table(patients.assign(**columns))
        assert inspect_table(table, Roles("status")).likely_times[0] == tuple(columns)
        data = inspect_table(table, Roles("status", time=tuple(columns), **FIVE_YEARS)).dataset
        assert data.observed.time.tolist() == days.tolist()
