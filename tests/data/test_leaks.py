import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.roles import Roles

LEAKS = {
    "recoded": lambda dead, r: np.where(dead, 7, 3),
    "recoded with slips": lambda dead, r: np.where(dead ^ (np.arange(len(dead)) < 3), "x", "y"),
    "split in three": lambda dead, r: np.where(dead, r.choice([1, 3], len(dead)), 2),
    "blurred": lambda dead, r: dead + r.normal(0, 0.1, len(dead)),
    "zero for the living": lambda dead, r: dead * r.integers(1, 2000, len(dead)),
    "only for events": lambda dead, r: np.where(dead, r.normal(size=len(dead)), np.nan),
    "for a few events": lambda dead, r: np.where(
        dead & (r.random(len(dead)) < 0.3), r.choice(["a", "b"], len(dead)), None
    ),
    "only for the living": lambda dead, r: np.where(dead, np.nan, r.normal(size=len(dead))),
    "serial by outcome": lambda dead, r: (
        5000 + np.argsort(np.argsort(dead + r.normal(0, 1, len(dead))))
    ),
}


def predictors(data):
    return [column.name for column in data.predictors]


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found_by_its_content(patients, kind):
    leak = LEAKS[kind]((patients["status"] == "dead").to_numpy(), np.random.default_rng(0))
    data = load_dataset(patients.assign(v9=leak))
    assert predictors(data) == ["age", "size", "marker", "grade"]
    assert any(f.column == "v9" and f.severity == "warning" for f in data.findings)


@pytest.mark.parametrize(
    "name",
    [
        "Survival (months)",
        "daysToDeath",
        "OS.time",
        "follow-up",
        "time",
        "cause of death",
        "DFS",
        "relapse site",
        "last_contact_days_to",
        "survivalmonths",
    ],
)
def test_a_leak_is_found_by_its_name(patients, name):
    frame = patients.assign(**{name: np.random.default_rng(0).integers(1, 99, 400)})
    assert name not in predictors(load_dataset(frame))


@pytest.mark.parametrize(
    "name",
    [
        "Recurrence score",
        "family history of cancer death",
        "Prothrombin time",
        "ER status",
        "symptom duration",
        "lipid",
        "Patient age",
        "years smoking",
        "survivin",
        "5-FU dose",
        "vital capacity",
        "living alone",
        "mitotic index",
    ],
)
def test_an_honest_name_is_kept(patients, name):
    frame = patients.assign(**{name: np.random.default_rng(0).integers(1, 99, 400)})
    assert name in predictors(load_dataset(frame))


def test_copies_of_the_follow_up_and_of_the_status_at_the_horizon_are_left_out(patients):
    months = np.random.default_rng(0).integers(1, 100, 400)
    by_then = (patients["status"] == "dead") & (months <= 50)
    frame = patients.assign(v1=months, v2=months * 30.4, v3=by_then.astype(int))
    assert predictors(load_dataset(frame, Roles(time="v1", horizon=50))) == list(patients)[:4]


@pytest.mark.parametrize(
    ("file", "outcome", "event", "suspects"),
    [
        ("seer.csv", "Status", "Dead", ["Survival Months"]),
        ("gbsg.csv", "status", "1", ["rfstime", "pid"]),
        ("rotterdam.csv", "death", "1", ["dtime", "rtime", "recur"]),
        ("rotterdam.csv", "recur", "1", ["dtime", "rtime", "death"]),
        ("nki.csv.gz", "eventdeath", "1", ["survival", "timerecurrence"]),
        (
            "metabric.csv.gz",
            "overall_survival",
            "0",
            ["overall_survival_months", "death_from_cancer"],
        ),
        ("metabric_clinical_patient.txt", "OS_STATUS", "1", ["OS_MONTHS", "VITAL_STATUS"]),
    ],
)
def test_a_finding_names_the_suspect_when_names_say_nothing(
    cohort_file, file, outcome, event, suspects
):
    frame = load_table(cohort_file(file)).frame
    names = {name: f"v{position}" for position, name in enumerate(frame)}
    data = load_dataset(frame.rename(columns=names), Roles(names[outcome], (event,)))
    assert {names[name] for name in suspects} <= {finding.column for finding in data.findings}


@given(st.integers(40, 569), st.integers(0, 1000))
def test_strong_honest_features_stay_in_any_sample(rows, seed):
    frame = load_table("wdbc").frame.sample(rows, random_state=seed)
    frame.columns = [*(f"v{position}" for position in range(30)), "diagnosis"]
    assert sum(c.role == "predictor" for c in inspect_table(load_table(frame)).columns) == 30


@given(st.integers(20, 60), st.integers(0, 1000))
def test_the_audit_selects_nothing_among_many_noise_columns(rows, seed):
    random = np.random.default_rng(seed)
    values = np.hstack([random.normal(size=(rows, 150)), random.integers(0, 3, (rows, 50))])
    frame = pd.DataFrame(values).add_prefix("g").assign(outcome=np.arange(rows) % 2)
    assert len(load_dataset(frame).predictors) == 200


def test_genes_are_not_taken_for_identifiers_or_endpoints():
    counts = np.random.default_rng(0).poisson(200, (60, 600))
    frame = pd.DataFrame(counts).add_prefix("G").rename(columns={"G1": "ID1", "G2": "OS9"})
    data = load_dataset(frame.assign(outcome=np.arange(60) % 2))
    assert (len(data.predictors), data.observed.groups) == (600, None)
