"""Competing events, from the table to `Observed`, and events that mean survival."""

import numpy as np
import pandas as pd
import pytest

import bccore
from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.meanings import means_death, means_survival
from bccore.data.roles import Roles
from bccore.data.summaries import outcome_sentence
from bccore.data.table_one import table_one
from bccore.errors import BccoreError, Use
from bccore.reports.small_cells import safe_table_one

TIMED = {"time": "months", "horizon": 60}
CAUSE = np.resize([0, 1, 2, 0, 1], 400)
MONTHS = np.random.default_rng(2).integers(1, 150, 400)


def coded(patients, *labels):
    return patients.assign(status=np.array(labels)[CAUSE], months=MONTHS)


def assert_causes(data):
    assert data.observed.event.tolist() == (CAUSE == 1).tolist()
    assert data.observed.competes.tolist() == (CAUSE == 2).tolist()
    assert {column.name for column in data.predictors} == {"age", "size", "marker", "grade"}


def test_deaths_from_other_causes_compete_by_default(patients):
    frame = coded(patients, "Living", "Died of Disease", "Died of Other Causes")
    data = load_dataset(frame, Roles(event=("Died of Disease",), **TIMED))
    assert_causes(data)
    others = ((CAUSE == 2) & (MONTHS <= 60)).sum()
    assert f"For {others} others, death from another cause" in outcome_sentence(
        data.outcome, data.observed
    )
    assert f"Competing event (n = {others})" in table_one(data)
    plain = load_dataset(frame, Roles(event=("Died of Disease",), competing=("none",), **TIMED))
    assert plain.observed.competing is None and plain.fingerprint != data.fingerprint
    assert plain.observed.event_rate > data.observed.event_rate


def test_codes_are_asked_about_and_a_word_among_them_is_kept(patients):
    frame = coded(patients, "0", "1", "2")
    asked = inspect_table(load_table(frame), Roles("status", ("1",), **TIMED))
    assert asked.dataset is None and asked.question.choices == ("2",)
    assert asked.problem.remedy == (Use("competing"),)
    assert_causes(load_dataset(frame, Roles("status", competing=("2",), **TIMED)))
    for word, said in (("died", ()), ("mastectomy", ("mastectomy",))):
        roles = Roles("status", ("yes",), competing=said, **TIMED)
        assert_causes(load_dataset(coded(patients, "no", "yes", word), roles))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("died", ["no", "yes"]),
        ("death", [0, 1]),
        ("state", ["alive", "dead"]),
        ("cause of death", [None, "cardiac"]),
    ],
)
def test_a_column_of_deaths_competes_with_a_recurrence(patients, name, values):
    died = (CAUSE == 2) | (np.arange(400) % 5 == 1)  # some die after their recurrence
    frame = coded(patients, "no", "yes", "no").rename(columns={"status": "recurrence"})
    data = load_dataset(
        frame.assign(**{name: np.array(values)[died * 1]}), Roles("recurrence", **TIMED)
    )
    assert_causes(data)
    assert data.outcome.competing_label == "death without a recurrence"


def test_a_survival_column_of_codes_is_asked_about(patients):
    frame = coded(patients, 0, 1, 0).rename(columns={"status": "relapse"})
    frame["overall survival"] = (CAUSE != 2) * 1
    with pytest.raises(BccoreError, match="'overall survival=0' and 'overall survival=1'"):
        load_dataset(frame, Roles("relapse", **TIMED))
    assert_causes(load_dataset(frame, Roles("relapse", competing=("overall survival=0",), **TIMED)))


@pytest.mark.parametrize("named", [("died",), ()])
def test_a_date_of_death_competes_at_its_own_time(patients, named):
    start = pd.Series(pd.date_range("2005-01-01", periods=400, freq="3D"))
    end = start + pd.to_timedelta(MONTHS * 30, "D")
    frame = patients.drop(columns="status").assign(
        diagnosed=start,
        relapsed=end.where(CAUSE == 1),
        died=end.where(CAUSE == 2),
        seen=end.where(CAUSE == 0, start),
    )
    data = load_dataset(frame, Roles("relapsed", (), ("diagnosed", "relapsed", *named, "seen"), 5))
    assert_causes(data)
    assert data.observed.time == pytest.approx(MONTHS * 30 / 365.25)


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"competing": "dead", **TIMED}, "both the event and a competing event"),
        ({"competing": "alive", **TIMED}, "nothing has happened yet"),
        ({"competing": "gone", **TIMED}, "neither a value of 'status' nor a column"),
        ({"competing": "age", **TIMED}, "age=VALUE"),
        ({"competing": ["none", "other"], **TIMED}, "Either nothing competes"),
        ({"competing": "other"}, "need a follow-up time"),
    ],
)
def test_what_cannot_compete_is_refused(patients, options, refusal):
    with pytest.raises(BccoreError, match=refusal):
        bccore.inspect(coded(patients, "alive", "dead", "other"), event="dead", **options)


def test_rotterdams_deaths_compete_with_recurrence_alone():
    data, either = load_dataset("rotterdam", Roles("recur")), load_dataset("rotterdam")
    assert (data.observed.competes.sum(), either.observed.competing) == (195, None)
    assert data.observed.time.tolist() == either.observed.time.tolist()
    both = load_dataset("rotterdam", Roles("recur", time=("rtime", "dtime"), horizon=1826.25))
    assert both.observed.time.tolist() == data.observed.time.tolist()
    assert load_dataset("rotterdam", Roles("death")).observed.competing is None


def test_metabrics_oldest_women_have_the_observed_risk(shared):
    file = shared / "data" / "cohorts" / "metabric_clinical.tsv"
    data = load_dataset(file, Roles("Patient's Vital Status", ("Died of Disease",), horizon=120))
    oldest = data.observed.take((data.frame["Age at Diagnosis"] >= 80).to_numpy())
    assert oldest.event_rate == pytest.approx(0.29, abs=0.005)
    assert load_dataset(file, Roles("Relapse Free Status")).observed.competes.sum() > 400


def test_a_second_cohort_finds_its_own_competing_events(patients):
    frame = coded(patients, "0", "1", "2")
    model = bccore.train(frame[:200], "logistic", outcome="status", competing=2, **TIMED)
    second = frame[200:]
    worded = second.replace({"status": {"0": "alive", "1": "cancer", "2": "died of other causes"}})
    for found in (bccore.validate(model, second), bccore.validate(model, worded, event="cancer")):
        assert found.metrics.observed.competes.sum() == 40
    without = bccore.validate(model, second.replace({"status": {"2": "0"}}))
    assert "competing-events" in [each.code for each in without.findings]


def test_a_few_competing_events_are_not_shown_in_a_report(patients):
    frame = patients.assign(months=np.where(patients["status"] == "dead", 10, 90))
    frame.loc[:1, ["status", "months"]] = "died of other causes", 5
    data = load_dataset(frame, Roles(event=("dead",), **TIMED))
    headings = safe_table_one(data, data.predictors).columns.str.split(r" \(").str[0]
    assert headings[2:-2].tolist() == ["All", "Event", "No event or competing"]


def test_wording_tells_death_from_survival():
    survival = [
        "Alive",
        "0:LIVING",
        "disease-free",
        "censored",
        "0:Not Recurred",
        "NED",
        "not dead",
    ]
    death = ["Died of Other Causes", "non-cancer death", "dead, disease-free", "DOC"]
    neither = ["alive with recurrence", "relapse", "remission", "not disease-free", "not alive"]
    every = [*survival, *death, *neither]
    assert list(filter(means_survival, every)) == survival
    assert list(filter(means_death, [*every, "Alive or dead of other cause"])) == death


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("status", ("Alive", "Dead")),
        ("status", ("censored", "event")),
        ("died", ("0", "1")),
        ("alive", ("yes", "no")),
    ],
)
def test_survival_is_no_event_by_a_horizon(patients, name, labels):
    frame = coded(patients, *labels, labels[0]).rename(columns={"status": name})
    with pytest.raises(BccoreError, match="cannot be the event by a horizon"):
        load_dataset(frame, Roles(name, labels[:1], **TIMED))
    assert load_dataset(frame, Roles(name, labels[:1])).observed.event.sum() == 240


def test_a_cohorts_code_for_no_event_is_refused_with_a_horizon():
    with pytest.raises(BccoreError, match="cannot be the event by a horizon"):
        load_dataset("gbsg", Roles("status", ("0",), "rfstime", 1826))
    with pytest.raises(BccoreError, match="cannot be the event by a horizon"):
        load_dataset("gbsg", Roles("status", ("0",)))  # the cohort's own horizon
    assert load_dataset("gbsg", Roles("status", ("0",), yes_no=True)).observed.time is None
