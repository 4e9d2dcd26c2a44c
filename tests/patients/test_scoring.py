import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from bccore.cohorts.loading import load_dataset
from bccore.data.roles import Roles
from bccore.patients.reading import read_patients
from bccore.patients.scoring import one_patient, score_patients
from bccore.patients.short_forms import full_forms
from bccore.patients.what_if import example_patient, unknown_range, what_if
from tests.patients.clinic import PATIENT, clinic, dataset, model_named, score, trained


def form(model=None, **changes):
    model = model or model_named("logistic")
    return score_patients(model, one_patient(model.schema, PATIENT | changes))


def codes(scored, row=0):
    return [finding.code for finding in scored.findings(row)]


def test_an_ordinary_patient_has_the_models_own_risk_and_no_flag():
    scored = form()
    assert codes(scored) == []
    x = scored.model.schema.encode(pd.DataFrame([PATIENT]))
    assert scored.risk == scored.model.pipeline.risk(x)
    assert scored.interval[0] < scored.risk < scored.interval[1]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"age": -1}, "age cannot be below 0"),
        ({"age": 400}, "age cannot be above"),
        ({"marker": 1e9}, "marker is too far"),
        ({"marker": -1e300}, "marker is too far"),
        (dict.fromkeys(PATIENT), "Nothing that the model uses"),
        (dict.fromkeys(PATIENT) | {"site": "Nowhere"}, "Nothing that the model uses"),
    ],
)
def test_refusals(changes, words):
    scored = form(**changes)
    assert np.isnan([scored.risk, *scored.interval]).all()
    assert words in scored.findings(0)[0].message


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"age": 95}, ["out-of-range"]),
        ({"site": "Nowhere"}, ["unseen-category"]),
        ({"stage": "T1", "size": 70}, ["unseen-combination"]),
        ({"positive": 9, "examined": 8}, ["unseen-combination"]),
        ({"marker": None, "age": None}, ["many-unknown", "unknown"]),
        ({"positive": None}, ["many-unknown"]),  # one field, but the strongest
        ({"age": None}, ["unknown"]),
        ({"site": "-"}, ["unknown"]),
        ({"site": " nORTH."}, []),
    ],
)
def test_flags(changes, expected):
    scored = form(**changes)
    assert codes(scored) == expected
    assert 0 < scored.risk[0] < 1


def test_ordinary_new_patients_are_seldom_flagged():
    assert score(model_named("logistic"), clinic(2000, seed=5)).warned.mean() < 0.04


def test_a_code_for_missing_is_read_as_it_was_in_training():
    frame = clinic()
    frame.loc[:20, "age"] = 999
    model = trained(dataset(frame), "logistic")
    assert form(model, age=999).risk == form(model, age=None).risk


def test_a_cohorts_own_codes_and_bands_apply_to_new_patients():
    model = trained(load_dataset("rotterdam"), "logistic")
    raw = (
        b"AGE,meno,size,grade,nodes,pgr,er,hormon\n"
        b"60,1,35,3,2,10,10,0\n60,Postmenopausal,20-50,3,2,10,10,No\n60,1,-4,3,2,10,10,0\n"
    )
    scored = score_patients(model, read_patients(raw, model.schema.columns))
    assert scored.risk[0] == pytest.approx(scored.risk[1])
    assert [codes(scored, row)[:1] for row in range(3)] == [[], [], ["impossible"]]


cell = st.none() | st.floats(-50, 500).map(round) | st.sampled_from(["abc", "T1", "south", "1e400"])


@given(st.lists(st.fixed_dictionaries({}, optional=dict.fromkeys(PATIENT, cell)), max_size=4))
def test_a_row_is_scored_alike_alone_and_among_any_others(changes):
    model = model_named("stacking")
    frame = pd.DataFrame([PATIENT | change for change in [{}, *changes]], dtype=object)
    frame.insert(0, "id", "p")
    together = score(model, frame)
    assert ((together.risk > 0) & (together.risk < 1) | together.refused).all()
    for row in range(len(frame)):
        alone = score(model, frame.iloc[[row]])
        np.testing.assert_allclose(alone.risk, together.risk[row], rtol=0, atol=1e-9)
        assert set(alone.findings(0)) == set(together.findings(row))


def test_the_files_own_columns_come_back_untouched():
    frame = pd.DataFrame([PATIENT] * 2).assign(id=["007", "008"], Risk="high", flags="none")
    frame.loc[1, "age"] = -5
    result = score(model_named("logistic"), frame).to_frame()
    assert list(result)[-5:] == ["id", "Risk (in file)", "flags (in file)", "risk", "flags"]
    assert result["id"].tolist() == ["007", "008"]
    assert result["flags"].tolist() == ["", "Refused: age cannot be below 0."]
    again = pd.read_csv(io.StringIO(result.to_csv(index=False)))
    assert score(model_named("logistic"), again).to_frame().columns.is_unique


def test_the_interval_is_computed_only_when_asked_for():
    scored = form(replace(model_named("logistic"), uncertainty=None))
    assert scored.to_frame()["risk"].notna().all()
    with pytest.raises(AttributeError):
        scored.to_frame(interval=True)


def test_a_model_without_skill_is_no_surer_than_the_cohorts_rate():
    frame = clinic()
    frame["died"] = np.where(np.arange(len(frame)) % 4, "no", "yes")
    data = dataset(frame.drop(columns="months"), Roles(outcome="died", event=("yes",)))
    lower, upper = form(trained(data, "logistic")).interval
    assert logit(upper) - logit(lower) > 2 * 1.959 * np.sqrt(1 / 100 + 1 / 300)


def test_the_example_is_complete_unflagged_and_nobody():
    model = model_named("logistic")
    scored = form(model, **example_patient(model))
    assert codes(scored) == []
    real = model.schema.encode(dataset(clinic()).frame)
    assert not np.isclose(real, scored.x, rtol=0.01).all(axis=1).any()


@pytest.mark.parametrize("name", ["size", "stage"])
def test_a_what_if_curve_is_what_the_form_would_say(name):
    scored = form()
    curve = what_if(scored.model, scored.x[0], scored.model.schema.names.index(name))
    assert curve.scored.risk[curve.tried == curve.value] == pytest.approx(scored.risk)
    last = curve.scored.patients.values[name].iloc[-1]
    assert curve.scored.risk[-1] == pytest.approx(form(**{name: last}).risk[0])
    assert curve.scored.warned[-1]  # the largest tumours are not T2, and 30 is not T3


def test_a_strong_unknown_leaves_more_open_than_a_weak_one():
    strong, weak = (
        np.ptp(unknown_range(model_named("logistic"), form(**{name: None}).x[0]))
        for name in ("size", "marker")
    )
    assert strong > 2 * weak


@pytest.mark.parametrize("name", ["logistic", "random-forest", "knn", "stacking"])
def test_the_average_patient_has_the_cohorts_event_rate(name):
    model = model_named(name)
    risks = model.pipeline.risk(model.background)
    assert risks.mean() == pytest.approx(model.origin.event_rate, abs=1e-3)
    assert len(np.unique(model.background, axis=0)) == 50


@pytest.fixture
def seer(cohort_files):
    return trained(load_dataset("seer"), "logistic")


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (["Well; Grade I", "Poor; Grade III"], {"1": 0, "iii": 1, "G3": 1, "poor": 1, "2": None}),
        (["Negative", "Positive"], {"pos": 1, "NEG.": 0, "1": None, "()": None}),
        (["Negative", "Positive"], {"+": 1, "-": 0, "(+)": 1, "++": None}),
        (["+", "-"], {"Positive": 0, "neg": 1}),
        (["-", "+", "++"], {"pos": None}),
        (["Equivocal", "Negative", "Positive"], {"+": None}),
        (["T1", "T2"], {"1": None, "T": None}),
        (["Lump (left)", "Lump (right)"], {"lump": None, "right": 1, "Scar (left)": None}),
    ],
)
def test_a_short_form_is_read_only_if_it_fits_one_category(levels, expected):
    assert full_forms(expected, levels) == {k: at for k, at in expected.items() if at is not None}


def test_signs_give_the_risks_of_a_receptors_words(seer):
    patients = pd.DataFrame([example_patient(seer)] * 4)
    patients["Estrogen Status"] = ["Positive", "Negative", "+", "-"]
    scored = score_patients(seer, read_patients(patients, seer.schema.columns))
    assert scored.risk[0] < scored.risk[1]
    assert scored.risk[2:] == pytest.approx(scored.risk[:2])
    assert "short-form" in codes(scored, 3)


def test_kaggles_spelling_of_seer_gives_the_same_risks(seer, shared):
    files = (shared / "data" / "cohorts" / name for name in ("seer.csv", "seer_kaggle.csv"))
    ours, kaggle = (score_patients(seer, read_patients(f, seer.schema.columns)) for f in files)
    assert np.sort(kaggle.risk) == pytest.approx(np.sort(ours.risk), abs=1e-9)
    assert "Grade was read as 'Poorly differentiated; Grade III'." in kaggle.to_frame()["flags"][0]


def test_seers_examples_follow_its_staging_and_departures_are_flagged(seer):
    model, example = seer, example_patient(seer)
    for stage, nodes, odd in [("N1", 3, 0), ("N1", 5, 1), ("N2", 3, 1), ("N2", 4, 0), ("N3", 2, 1)]:
        changes = {"N Stage": stage, "Reginol Node Positive": nodes}
        values = dict.fromkeys(example) | changes
        assert codes(form(model, **values)).count("unseen-combination") == odd
    examples = model.schema.decode(model.profile.examples)
    stages = pd.cut(examples["Reginol Node Positive"], [0, 3, 9, 99], labels=["N1", "N2", "N3"])
    assert stages.tolist() == examples["N Stage"].tolist()
