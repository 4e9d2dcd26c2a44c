import json

import numpy as np
import pytest

from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.roles import Roles
from bccore.data.summaries import outcome_sentence
from bccore.errors import BccoreError


def recoded(patients, name, event, other):
    values = np.where(patients["status"] == "dead", event, other)
    return inspect_table(load_table(patients.drop(columns="status").assign(**{name: values})))


@pytest.fixture
def followed(patients):
    return patients.assign(fu_months=np.random.default_rng(0).integers(1, 100, len(patients)))


@pytest.mark.parametrize(
    ("name", "event", "other"),
    [
        ("Vital status", "Deceased", "Living"),
        ("v7", "Malignant", "Benign"),
        ("v7", "M", "B"),
        ("Class", "recurrence-events", "no-recurrence-events"),
        ("classification", "ckd", "notckd"),
        ("diagnosis", "malignant", "non-malignant"),
        ("outcome", "Non-survivor", "Survivor"),
        ("OS", "1:DECEASED", "0:LIVING"),
        ("outcome", "Recurred", "Disease free"),
        ("died", "Yes", "No"),
        ("DEATH_EVENT", "1", "0"),
        ("os_event", "1", "0"),
        ("target", "1", "0"),
    ],
)
def test_an_evident_outcome_is_chosen(patients, name, event, other):
    outcome = recoded(patients, name, event, other).outcome
    assert (outcome.column, outcome.event) == (name, (event,))


@pytest.mark.parametrize(
    ("name", "event", "other"),
    [
        ("class", "4", "2"),
        ("status", "2", "1"),
        ("survival", "0", "1"),
        ("Survived5y", "0", "1"),
        ("censored", "0", "1"),
        ("event_free_survival", "0", "1"),
        ("v7", "1", "0"),
    ],
)
def test_an_ambiguous_outcome_is_asked_about(patients, name, event, other):
    inspection = recoded(patients, name, event, other)
    assert inspection.outcome is None
    assert (inspection.question.column, set(inspection.question.choices)) == (name, {event, other})
    with pytest.raises(BccoreError, match="Choose the event"):
        inspection.require_dataset()


def test_two_likely_outcomes_are_asked_about(patients):
    frame = patients.assign(recurrence=np.resize(["Recurred", "Disease free"], len(patients)))
    assert set(inspect_table(load_table(frame)).question.choices[:2]) == {"status", "recurrence"}


def test_the_user_picks_the_events_among_several_classes(patients):
    frame = patients.assign(status=np.resize(["alive", "dead of cancer", "dead of other"], 400))
    assert len(inspect_table(load_table(frame)).question.choices) == 3
    data = load_dataset(frame, Roles(event=("DEAD OF CANCER", "dead of other")))
    assert data.observed.event.sum() == 266


def test_rows_without_an_outcome_are_left_out_and_counted(patients):
    patients.loc[:9, "status"] = None
    data = load_dataset(patients)
    assert data.left_out == (("'status' is missing", 10),)
    assert list(data.source_rows) == list(range(10, 400))
    events = (patients["status"] == "dead").sum()
    assert f"Predicting status = dead: {events} of 390" in outcome_sentence(
        data.outcome, data.observed
    )


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        (Roles(outcome="staus"), "Did you mean 'status'"),
        (Roles(event=("gone",)), "'alive' and 'dead'"),
        (Roles(event=("alive", "dead")), "single class"),
        (Roles(outcome="marker"), "different values"),
        (Roles(outcome="status", keep=("status",)), "cannot be both"),
        (Roles(keep=("age",), drop=("Age",)), "cannot be both"),
        (Roles(drop=("age", "size", "marker", "grade")), "No column is left"),
        (Roles(horizon=60), "needs a follow-up time"),
        (Roles(time="fu_months"), "needs a horizon"),
        (Roles(time="grade", horizon=1), "not a number"),
        (Roles(time="fu_months", horizon=120), "beyond the follow-up"),
        (Roles(time="fu_months", horizon=float("nan")), "above 0"),
        (Roles(time="fu_months", horizon=1), "too few events.*later horizon"),
    ],
)
def test_roles_that_cannot_work_are_refused_with_the_cause(followed, roles, message):
    with pytest.raises(BccoreError, match=message):
        load_dataset(followed, roles)


@pytest.mark.parametrize(
    ("events", "message"), [(0, "single class"), (3, "too few events: 3 with")]
)
def test_a_table_with_too_few_events_is_described_but_not_modelled(patients, events, message):
    frame = patients.assign(status=["dead"] * events + ["alive"] * (400 - events))
    inspection = inspect_table(load_table(frame))
    assert inspection.dataset is None
    assert message in inspection.findings[0].message


def test_a_likely_follow_up_is_left_out_and_asked_about(followed):
    inspection = inspect_table(load_table(followed))
    assert inspection.likely_times == (("fu_months",),)
    assert inspection.dataset.column("fu_months").role == "excluded"
    assert "horizon-unset" in {finding.code for finding in inspection.findings}


def test_a_confirmed_follow_up_sets_the_horizon(followed):
    followed = followed.astype({"fu_months": float})
    followed.loc[:1, "fu_months"] = [np.nan, -4]
    data = load_dataset(followed, Roles(time="FU months", horizon=60))
    assert data.outcome.title == "status = dead within 5 years"
    assert [count for _, count in data.left_out] == [1, 1]
    assert np.array_equal(data.observed.time, followed["fu_months"][2:])


def test_files_as_saved_give_their_events(shared):
    folder = shared / "data" / "as-saved"
    found, expected = {}, {}
    for file, facts in json.loads((folder / "expected.json").read_text()).items():
        name = facts["outcome"]
        roles = Roles(
            name if isinstance(name, str) else f"column {name + 1}", (facts["event_label"],)
        )
        data = load_dataset(folder / file, roles)
        found[file] = len(data), data.observed.event.sum()
        expected[file] = facts["rows"] - facts["outcome_missing"], facts["events"]
    assert found == expected


def test_a_code_for_missing_in_the_outcome_does_not_count_as_no_event(patients):
    data = load_dataset(patients.assign(status=np.resize([0, 1, 0, 99], 400)), Roles(event=("1",)))
    assert (len(data), data.observed.event.sum()) == (300, 100)


def test_an_outcome_of_yes_or_blank_is_read_and_said(patients):
    dead = patients.pop("status") == "dead"
    data = load_dataset(patients.assign(recurrence=np.where(dead, "Yes", None)))
    assert data.observed.event.tolist() == dead.tolist()
    assert "event-ticked" in [each.code for each in data.findings]


def test_a_forms_own_status_is_never_the_outcome(patients):
    done = np.resize([0, 2, 2], 400)
    fields = {
        "outcome_complete": done,
        "follow_up_complete": np.where(done, "Complete", "Incomplete"),
        "Record status": np.where(done, "locked", "open"),
    }
    assert load_dataset(patients.assign(**fields)).outcome.column == "status"
    asked = inspect_table(load_table(patients.drop(columns="status").assign(**fields))).question
    assert asked.column is None


def test_a_doubt_among_worded_outcomes_does_not_count_as_no_event(patients):
    status = np.resize(["Recurred", "Disease free", "Disease free", "?recurred", "MSK"], 400)
    data = load_dataset(patients.assign(status=status), Roles("status", ("Recurred",)))
    assert (len(data), data.observed.event.sum()) == (240, 80)
