import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.evaluation.statistic import Statistic
from bccore.explanations.shapley import explain
from bccore.patients.scoring import one_patient, score_patients
from bccore.patients.what_if import what_if
from bccore.plots.patient import what_if_figure
from bccore.reports import patient_wording as wording
from bccore.reports.patient import patient_summary, risk_card
from tests.patients.clinic import PATIENT, ROLES, clinic, dataset, model_named, trained


def scored_by(model, **changes):
    return score_patients(model, one_patient(model.schema, PATIENT | changes))


@given(st.floats(0, 1) | st.sampled_from([0.00099, 0.0094, 0.0095, 0.125, 0.99, 0.995]))
def test_a_risk_is_never_shown_as_certain_and_matches_its_icons(risk):
    shown = wording.percent(risk)
    assert 0 < float(re.search(r"[\d.]+", shown)[0]) < 100
    if re.fullmatch(r"\d+%", shown):
        assert wording.frequency(risk).startswith(f"{shown[:-1]} of 100")
    else:
        assert wording.frequency(risk).startswith(("Fewer than 1 ", "More than 99 "))


def test_the_card_has_the_number_its_icons_and_its_cautions():
    scored = scored_by(model_named("logistic"), age=95, marker=None)
    card, people = risk_card(scored), round(100 * scored.risk[0])
    icons = re.search(r'class="people".*?</div>', card, re.S)[0]
    assert (icons.count("<i"), icons.count('class="event"')) == (100, people)
    for words in (f">{people}%<", "within 3 years", "age is outside", "1 field is"):
        assert words in card


def test_a_model_without_skill_says_so_beside_the_number():
    model = model_named("logistic")
    weak = replace(model, performance={**model.performance, "auc": Statistic(0.53, 0.47, 0.59)})
    assert wording.NO_SKILL in risk_card(scored_by(weak))
    assert wording.NO_SKILL not in risk_card(scored_by(model))


@pytest.mark.parametrize("column", [1, 2])
def test_users_text_stays_text(column):
    model, tag = model_named("logistic"), "<u>x</u>"
    columns = tuple(replace(each, label=tag, unit=tag) for each in model.schema.columns)
    model = replace(
        model,
        schema=replace(model.schema, columns=columns),
        outcome=replace(model.outcome, label=tag),
        origin=replace(model.origin, name=tag),
    )
    scored = scored_by(model, age=95)
    page = patient_summary(scored, explain(model, scored.x), {"svm": 0.2})
    assert "&lt;u&gt;x" in page
    assert not re.search(r"<u>|<script|src=|href=|url\(", page)
    assert "<u>" not in what_if_figure(what_if(model, scored.x[0], column)).layout.xaxis.title.text


def test_the_card_gives_the_years_that_follow_up_reaches_and_what_to_find_out():
    scored = scored_by(model_named("logistic"), size=None, stage=None, marker=None)
    card = risk_card(scored)
    rows = re.findall(r'<th scope="row">(.*?)</th><td>(.*?)</td>', card)
    at = scored.to_frame(at=[12, 36, 60]).filter(like="risk_at").iloc[0]
    assert rows == list(
        zip(["1 year", "3 years", "5 years"], map(wording.percent, at), strict=True)
    )
    assert rows[1][1] == wording.percent(scored.risk[0])
    assert re.search("Most worth finding out: (size|stage)", card)


def test_the_icons_show_competing_deaths_as_often_as_they_happen():
    rng, frame = np.random.default_rng(0), clinic(1500)
    other = rng.exponential(100, len(frame))
    frame["died"] = frame["died"].mask(other < frame["months"], "other")
    frame["months"] = np.minimum(other, frame["months"])
    model = trained(dataset(frame, replace(ROLES, competing=("other",))), "logistic")
    icons = re.search(r'class="people".*?</div>', risk_card(scored_by(model)), re.S)[0]
    # The patient's own hazard of the event is 1/120 a month, and that of other deaths 1/100.
    either = 100 * -np.expm1(-36 * (1 / 120 + 1 / 100))
    assert icons.count('class="competing"') == pytest.approx(either * 120 / 220, abs=5)
    assert icons.count('class="event"') == pytest.approx(either * 100 / 220, abs=5)
