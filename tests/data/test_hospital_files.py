"""Tables as hospitals and public archives keep them."""

import numpy as np
import pandas as pd
import pytest

from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.audit.remedies import remedies
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.evaluation.supplied import read_supplied
from bccore.models.recipe import Recipe
from bccore.store.recipes import RecipeFile
from bccore.validation.crossfit import plan_folds
from bccore.workflows.choices import apply_choices


@pytest.fixture
def random():
    return np.random.default_rng(0)


def predictors(data):
    return [column.name for column in data.predictors]


def test_a_row_counter_serves_once_it_is_named(patients):
    frame = patients.assign(id=np.arange(1, 401))
    assert "id" not in load_dataset(frame).frame
    assert load_dataset(frame, Roles(patient_id="ID")).column("id").role == "id"
    assert predictors(load_dataset(frame, Roles(drop=("id",)))) == list(patients)[:4]
    kept = load_dataset(frame, Roles(keep=("id",)))
    assert "id" in predictors(kept)
    assert {"overruled", "row-number"} & {each.code for each in kept.findings} == {"overruled"}
    timed = load_dataset(frame, Roles(time="id", horizon=200))
    assert timed.observed.time.tolist() == frame["id"].tolist()


def test_a_row_counter_that_cannot_serve_is_refused_for_what_it_holds(patients):
    frame = patients.assign(id=np.arange(1, 401))
    with pytest.raises(BccoreError, match="400 different values"):
        load_dataset(frame, Roles(outcome="id"))
    with pytest.raises(BccoreError, match="400"):
        read_supplied(load_table(frame), Roles(outcome="status"), ["id"])
    data, choices = apply_choices(load_table(frame), RecipeFile(Recipe(split_by="id")))
    with pytest.raises(BccoreError, match="400 different values"):
        plan_folds(data, choices.recipe)


@pytest.mark.parametrize(
    ("encoding", "outcome", "event", "other", "time"),
    [
        ("cp1252", "Status", "verstorben", "lebt", "Überlebenszeit (Monate)"),
        ("cp1252", "Fallecido", "Sí", "No", "Supervivencia (meses)"),
        ("cp1252", "Décès", "oui", "non", "Suivi (mois)"),
        ("cp1252", "Óbito", "Sim", "Não", "Tempo de seguimento"),
        ("cp1252", "Overleden", "ja", "nee", "Overleving (maanden)"),
        ("utf-8", "Zgon", "tak", "nie", "Czas obserwacji"),
        ("utf-8", "Исход", "умерла", "жива", "Время наблюдения"),
        ("utf-8", "生存状态", "死亡", "存活", "随访时间(月)"),
        ("cp1254", "Durum", "Ölü", "Sağ", "Takip süresi (ay)"),
        ("cp1254", "Nüks", "Var", "Yok", "Genel sağkalım"),
    ],
)
def test_exports_in_other_languages(patients, random, encoding, outcome, event, other, time):
    dead = patients.pop("status") == "dead"
    frame = patients.assign(
        **{outcome: np.where(dead, event, other), time: random.uniform(1, 99, 400).round(1)}
    )
    content = frame.to_csv(index=False, sep=";", decimal=",").encode(encoding)
    found = inspect_table(load_table(content))
    assert (found.outcome.event_name, found.likely_times) == (f"{outcome} = {event}", ((time,),))
    assert predictors(found.dataset) == list(patients)


def test_one_accent_is_not_taken_for_cyrillic():
    content = "age;café;x\n" + "".join(f"{30 + i};{'ab'[i % 2]};{i * 7},5\n" for i in range(30))
    assert list(load_table(content.encode("cp1252")).frame) == ["age", "café", "x"]


def test_honest_names_that_look_like_leaks(patients, random):
    honest = ["time since menopause", "survivin", "prior recurrence", "past recurrence", "FU dose"]
    honest += ["PREDICT 5y survival", "relapses before enrolment", "death receptor 5"]
    frame = patients.assign(**{name: random.poisson(9, 400) for name in honest})
    assert predictors(load_dataset(frame))[4:] == honest


def test_zeros_that_stand_for_missing(patients, random):
    def zeroed():
        return random.normal(80, 12, 400).round() * (np.arange(400) >= 30)

    frame = patients.assign(
        BloodPressure=zeroed(), x=zeroed(), nodes=random.zipf(1.6, 400).clip(max=50) - 1
    )
    data = load_dataset(frame)
    assert data.frame[["BloodPressure", "x", "nodes"]].isna().sum().tolist() == [30, 0, 0]
    coded = [each.column for each in data.findings if each.code == "missing-code"]
    assert coded == ["BloodPressure", "x"]


def test_a_number_that_only_events_have_is_left_out_though_zeros_fill_it(patients, random):
    days = random.integers(1, 900, 400) * (random.random(400) < 0.6)
    frame = patients.assign(v1=days * (patients["status"] == "dead"), v2=days)
    assert predictors(load_dataset(frame))[4:] == ["v2"]


def test_smote_is_undone_though_its_whole_numbers_were_rounded(patients, random):
    real = patients.drop(columns="grade")
    dead = real[real["status"] == "dead"].drop(columns="status")
    count = len(real) - 2 * len(dead)
    first, second = (dead.iloc[rows].to_numpy() for rows in pairs(random, len(dead), count))
    made = pd.DataFrame(first + random.random((count, 1)) * (second - first), columns=list(dead))
    made = made.round({"age": 0, "size": 0}).assign(status="dead")
    assert load_dataset(pd.concat([real, made])).source_rows.tolist() == list(range(400))
    # Without the balance, the extra decimals may be another laboratory's.
    assert len(load_dataset(pd.concat([real, made.head(40)]))) == 440


def pairs(random, rows, count):
    first = random.integers(rows, size=count)
    return first, (first + 1) % rows


def test_an_assumed_event_is_reversed_in_one_click(patients):
    table = load_table(patients.assign(status=(patients["status"] == "dead") * 1))
    found = inspect_table(table)
    (remedy,) = remedies(next(f for f in found.findings if f.code == "event-assumed"), found)
    assert inspect_table(table, remedy.roles).outcome.title == "status = 0"


def test_a_date_of_death_serves_where_no_column_gives_the_status(patients, random):
    dead = patients.pop("status") == "dead"
    start = pd.Series(pd.date_range("2010-01-01", periods=400))
    days = random.integers(30, 3600, 400)
    end = start + pd.to_timedelta(days, "D")
    frame = patients.assign(surgery=start, last_known_alive=end.mask(dead), died=end.where(dead))
    (times,) = inspect_table(load_table(frame)).likely_times
    data = load_dataset(frame, Roles(time=times, horizon=5))
    assert (data.outcome.title, predictors(data)) == ("death within 5 years", list(patients))
    assert data.observed.event.tolist() == dead.tolist()
    assert data.observed.time == pytest.approx(days / 365.25)


def test_a_longitudinal_export_is_refused_for_what_it_is(patients, random):
    def event(name, frame):
        head = pd.DataFrame({"record_id": np.arange(400) + 7, "redcap_event_name": name})
        return head.join(frame).assign(
            weight=random.normal(70, 9, 400), form_complete=np.resize([0, 2], 400)
        )

    def export(*events):
        return pd.concat(events).sort_values("record_id", kind="stable")

    baseline = event("baseline", patients.drop(columns="status"))
    with pytest.raises(BccoreError, match=r"lack 'age'.*REDCap.*'record_id'"):
        load_dataset(export(baseline, event("end", patients["status"])))
    visit = event("visit", patients["marker"].rename("later marker"))
    data = load_dataset(export(event("baseline", patients), visit))
    assert predictors(data) == [*list(patients)[:4], "weight"]


def test_an_age_that_holds_the_follow_up_time_is_left_out(patients, random):
    months = random.integers(1, 150, 400)
    frame = patients.assign(fu_months=months, v1=patients["age"] + months // 12, v2=months / 12)
    assert predictors(load_dataset(frame)) == list(patients)[:4]


def test_what_follows_a_diagnosis_is_honest_in_a_prognosis(patients, random):
    frame = patients.assign(stage=random.integers(1, 4, 400), chemo=random.integers(0, 2, 400))
    assert predictors(load_dataset(frame))[4:] == ["stage", "chemo"]
    frame["status"] = frame["status"].map({"dead": "malignant", "alive": "benign"})
    assert predictors(load_dataset(frame))[4:] == []


def test_a_registrys_codes(patients, random):
    frame = patients.assign(
        her2=random.choice([0, 1, 9], 400),
        score=random.integers(0, 10, 400),
        morphology=random.choice([8500, 8520, 8480], 400),
    )
    found = inspect_table(table := load_table(frame))
    missing = found.dataset.frame[["her2", "score"]].isna().sum().tolist()
    assert missing == [(frame["her2"] == 9).sum(), 0]
    (remedy,) = remedies(next(f for f in found.findings if f.column == "morphology"), found)
    data = inspect_table(table, remedy.roles).dataset
    assert list(data.frame["morphology"].cat.categories) == ["8480", "8500", "8520"]
    assert data.column("morphology").kind == "category"
