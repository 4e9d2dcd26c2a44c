"""Honest columns that resemble a fault are left alone, and their faulty twins are not."""

import numpy as np
import pandas as pd
import pytest

from bccore.cohorts.loading import load_dataset, load_table


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("original_glcm_Id", np.linspace(0.3, 0.7, 390).round(5)),
        ("phone calls a week", np.arange(30.0)),
        ("cost to date", np.arange(3000.0, 9000, 50)),
        ("fear of recurrence", np.arange(17.0, 90)),
        ("de novo or recurrent", ["de novo", "recurrent"]),
        ("positive nodes", np.repeat([0, 1, 2, 3, 4, 9], [50, 25, 12, 7, 4, 2])),
        ("change in T stage", [-1, 0, 1, 2, 3]),
    ],
)
def test_an_honest_column_is_used_as_it_is(patients, name, values):
    patients[name] = np.random.default_rng(2).permutation(np.resize(values, 400))
    data = load_dataset(patients)
    assert data.column(name).role == "predictor"
    assert data.frame[name].tolist() == patients[name].tolist()
    assert data.observed.groups is None


@pytest.mark.parametrize(
    "counts",
    [{1: 60, 2: 20, 3: 8, 4: 4, 5: 2, 9: 6}, {1: 20, 2: 45, 3: 33, 9: 2}, {0: 90, 1: 8, 9: 2}],
)
def test_a_nine_that_no_tail_explains_is_missing(patients, counts):
    patients["x"] = np.tile(np.repeat(list(counts), list(counts.values())), 4)
    assert load_dataset(patients).frame["x"].isna().sum() == 4 * counts[9]


def test_the_response_to_treatment_is_known_later(patients):
    patients["Best overall response"] = np.resize(["CR", "PR", "SD", "PD"], 400)
    assert load_dataset(patients).column("Best overall response").role == "excluded"


@pytest.mark.parametrize(("rows", "role"), [(2000, "excluded"), (200, "predictor")])
@pytest.mark.parametrize("labels", [(1, 0), ("yes", "no")])
def test_a_flag_that_only_events_have_is_a_leak_in_a_large_table(rows, role, labels):
    random = np.random.default_rng(3)
    cancer = random.random(rows) < 0.2
    flag = np.where(cancer & (random.random(rows) < 0.75), *labels)
    frame = pd.DataFrame({"x": random.normal(size=rows), "invasive": flag, "cancer": cancer * 1})
    assert load_dataset(frame).column("invasive").role == role


@pytest.mark.parametrize(
    ("name", "last"), [("follow-up months", 24), ("months_followed", 24), ("follow-up", np.nan)]
)
def test_years_among_months_are_never_taken_for_months(name, last):
    frame = pd.DataFrame({name: [*map(str, range(20, 60)), "2 years"], "x": "a"})
    assert load_table(frame).frame[name].iloc[-1] == pytest.approx(last, nan_ok=True)


@pytest.mark.parametrize(
    ("outcome", "honest", "later"),
    [
        ("malignant", "menopausal stage", "AJCC stage"),
        ("pCR", "residual enhancement on MRI", "residual tumour"),
    ],
)
def test_only_what_follows_the_outcome_is_left_out(patients, outcome, honest, later):
    patients[outcome] = (patients.pop("status") == "dead") * 1
    patients[honest], patients[later] = np.resize([*"ab"], 400), np.resize([*"abc"], 400)
    data = load_dataset(patients)
    assert (data.column(honest).role, data.column(later).role) == ("predictor", "excluded")


def test_seconds_are_a_unit_and_decades_are_not():
    frame = load_table(b"peak (s),age\n83 s,50s\n101.5 s,60s\n90 s,50s\n").frame
    assert frame.to_dict("list") == {"peak (s)": [83, 101.5, 90], "age": ["50s", "60s", "50s"]}


def test_one_remark_however_common_leaves_a_measurement_a_number():
    cells = [*map(str, range(0, 75, 5)), *["not performed"] * 40]
    frame = load_table(pd.DataFrame({"tils": cells, "flag": ["0", "1", "#", "1", "#"] * 11})).frame
    assert frame.sum().to_dict() == {"tils": 525, "flag": 22}


def test_a_code_for_unknown_does_not_hide_which_is_the_event(patients):
    patients["pCR"] = np.where(patients.index < 5, 999, patients.pop("status") == "dead")
    data = load_dataset(patients)
    assert (data.outcome.event, len(data)) == (("1",), 395)


def test_a_labelled_tally_is_no_patient_but_one_with_few_values_is(patients):
    text = patients.assign(x=1, y=2).to_csv(index=False)
    assert len(load_table(f"{text}Deaths,,,,120,,\n".encode()).frame) == 400
    assert len(load_table(f"{text}61,,,,dead,,\n".encode()).frame) == 401


def test_a_cell_may_carry_its_name_but_a_band_keeps_its_sign():
    frame = load_table(b"age,size\nage=54,size>=20\nAge:61,size<20\nage=47,size<20\n").frame
    assert frame.iloc[0].tolist() == [54, "size>=20"]
