"""A model replays its steps on raw patients and on a second cohort, which is checked first."""

import io
import shlex
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import bccore
from bccore.cli.main import main
from bccore.cohorts.loading import load_table
from bccore.errors import BccoreError
from bccore.patients.reading import read_for
from bccore.patients.scoring import score_patients
from bccore.patients.what_if import example_patient, unknown_fields_behind, what_if
from bccore.store.models import load_model, save_model
from tests.data.test_steps import dated
from tests.tables import patients

QUICK = {"repeats": 1, "folds": 3}
MADE = ["load=age * log(nodes + 1)", "stages=merge(stage, 'early', ['I', 'II'])"]


def raw(rows=400, seed=0):
    return patients(rows, seed).drop(columns="months")


def by_hand(frame):
    frame = frame.assign(load=frame.age * np.log(frame.nodes + 1))
    return frame.assign(stages=frame.stage.replace(["I", "II"], "early"))


@cache
def shaped_model():
    """`nodes` is only a source, and `smoker` only defines the group."""
    steps = {"derive": MADE, "where": "smoker == 1", "drop": "nodes"}
    return load_model(save_model(bccore.train(raw(), "logistic", **steps, **QUICK)))


@cache
def plain_model():
    return bccore.train(raw().rename(columns={"marker": "size_mm"}), "logistic", **QUICK)


def test_risks_and_validation_equal_those_of_the_model_of_the_table_shaped_by_hand():
    model, new = shaped_model(), raw(200, seed=1)
    hand = bccore.train(by_hand(raw()).query("smoker == 1"), "logistic", drop="nodes", **QUICK)
    assert model.fields.schema.names == ["age", "marker", "stage", "site", "nodes", "smoker"]
    assert np.allclose(bccore.predict(model, new).risk, bccore.predict(hand, by_hand(new)).risk)
    ours, theirs = bccore.validate(model, new), bccore.validate(hand, by_hand(new[new.smoker == 1]))
    assert np.allclose(ours.risks, theirs.risks) and ours.metrics["auc"] == theirs.metrics["auc"]
    assert any(f"smoker == 1: {(new.smoker == 0).sum()}" in f.message for f in ours.findings)
    again = bccore.validate(model, raw())
    assert again.findings[0].code == "training-rows"
    assert again.metrics["auc"].estimate == pytest.approx(model.performance["auc"].estimate)


def test_a_patient_outside_the_group_is_flagged():
    model, new = shaped_model(), raw(3, seed=1).assign(smoker=[1, 0, None], nodes=[2, 2, -1])
    flags = bccore.predict(model, new)["flags"]
    assert "group" not in flags[0] and "outside the group" in flags[1]
    assert "not known whether" in flags[2] and "load cannot be worked out" in flags[2]
    without = raw(200, seed=1).drop(columns="smoker")
    assert bccore.predict(model, without)["flags"].str.contains("not known whether").all()
    with pytest.raises(BccoreError, match="confirm that all patients meet"):
        bccore.validate(model, without)
    assert len(bccore.validate(model, without, confirm="smoker").rows) == 200


def test_a_made_column_follows_its_sources_in_what_if_and_in_the_background():
    model = shaped_model()
    example = pd.DataFrame([example_patient(model)])
    scored, names = score_patients(model, read_for(model, example)), model.fields.schema.names
    assert not scored.warned[0]
    curve = what_if(model, scored.raw[0], names.index("nodes"))
    load = curve.scored.x[:, model.schema.names.index("load")]
    assert np.allclose(load, example.age[0] * np.log(curve.tried + 1))
    background = model.schema.decode(model.background)
    nodes = np.expm1(background.load / background.age)
    assert np.allclose(nodes, nodes.round())
    assert ((background.stage == "III") == (background.stages == "III")).all()


def test_what_is_worth_finding_out_is_a_raw_value():
    model = shaped_model()
    scored = score_patients(model, read_for(model, raw(1).assign(nodes=np.nan)))
    behind = unknown_fields_behind(scored, model.schema.names.index("load"))
    assert [field.name for field in behind] == ["nodes"]


def test_dates_are_asked_for_and_a_made_follow_up_is_made_again():
    made = ["age=years(`date of birth`, diagnosed)", "followed=months(diagnosed, `last seen`)"]
    frame = dated()
    model = bccore.train(frame[:200], "logistic", derive=made, time="followed", horizon=48, **QUICK)
    model = load_model(save_model(model))
    assert model.fields.schema.names[-2:] == ["date of birth", "diagnosed"]
    typed = frame[200:].to_csv(index=False, date_format="%d/%m/%Y").encode()
    scored = score_patients(model, read_for(model, typed))
    assert np.allclose(scored.x[:, -1], patients().age[200:], atol=0.01)
    assert len(bccore.validate(model, frame[200:]).rows) == 100


def test_a_saved_model_has_no_rare_name_of_a_source_and_scores_it_as_in_training():
    frame = raw()
    frame.loc[:2, "site"] = ["Tiny clinic", "Named clinic", "Named clinic"]
    made = "near=site in ['hospital 1', 'Named clinic']"
    content = save_model(bccore.train(frame, "logistic", derive=made, drop="site", **QUICK))
    assert b"Tiny" not in zipfile.ZipFile(io.BytesIO(content)).read("model.json")
    model = load_model(content)
    assert score_patients(model, read_for(model, frame[:2])).x[:, -1].tolist() == [0, 1]


@pytest.mark.parametrize(("first", "second"), [("rotterdam", "gbsg"), ("gbsg", "rotterdam")])
def test_cohorts_that_merely_differ_pass_untouched(first, second):
    validation = bccore.validate(bccore.train(first, "logistic", **QUICK), second)
    assert validation.metrics["auc"].lower > 0.6
    if second == "gbsg":
        german = load_table("gbsg").frame
        with pytest.raises(BccoreError, match=r"size = size \* 10"):
            bccore.validate(validation.model, german.assign(size=german["size"] / 10))


def second_cohort():
    return raw(200, seed=1).rename(columns={"marker": "size_mm"})


@pytest.mark.parametrize(
    ("column", "factor", "remedy"),
    [
        ("age", 0.1, "age = age * 10"),
        ("age", 12, "age = age / 12"),
        ("size_mm", 0.1, "size_mm = size_mm * 10"),
        ("size_mm", 1 / 2.54, "size_mm = size_mm * 2.54"),
        ("size_mm", 1000, "size_mm = size_mm / 1000"),
    ],
)
def test_another_unit_stops_a_validation_until_it_is_converted(column, factor, remedy):
    model, right = plain_model(), second_cohort()
    wrong = right.assign(**{column: right[column] * factor})
    with pytest.raises(BccoreError, match="another unit") as stopped:
        bccore.validate(model, wrong)
    assert stopped.value.remedy[0].value == remedy
    if factor < 1:
        assert bccore.validate(model, wrong, confirm="all").findings[-1].code == "confirmed"
    converted = bccore.validate(model, wrong, derive=remedy)
    assert np.allclose(converted.risks, bccore.validate(model, right).risks)


@pytest.mark.parametrize(
    ("flags", "cause", "name"),
    [
        ("--match size_mm=size_cm", "is in cm", "size_mm"),
        ("--match size_mm=nodes", "'nodes' is matched twice", "nodes"),
        ("--match stage=ward", "does not know", "stage"),
    ],
)
def test_the_command_stops_with_the_cause_until_it_is_confirmed(
    flags, cause, name, tmp_path, capsys
):
    frame = second_cohort().assign(size_cm=lambda f: f.size_mm, ward=["A", "B"] * 100)
    frame.to_csv(table := tmp_path / "second.csv", index=False)
    bccore.save(plain_model(), model := tmp_path / "model.bccore")
    arguments = ["validate", str(model), str(table), *shlex.split(flags)]
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert cause in (said := capsys.readouterr().err) and "--confirm" in said
    with pytest.raises(SystemExit, match="0"):
        main([*arguments, "--confirm", name])
    assert "You confirmed" in capsys.readouterr().out


def doubts_page(workspace, model, table):
    import streamlit as st

    from bccore.data.roles import Roles
    from bccore.ui.evaluate.second import _settle_doubts

    roles, confirmed = _settle_doubts(workspace, [model], table, Roles(), {})
    st.text(f"{roles.derive} {confirmed}")


def test_the_page_waits_for_a_conversion_or_a_confirmation():
    from bccore.server.workspace import Workspace

    table = load_table(second_cohort().assign(age=lambda f: f.age / 10))
    app = AppTest.from_function(doubts_page, args=(Workspace(), plain_model(), table)).run(
        timeout=60
    )
    assert "another unit" in app.warning[0].value and not app.text
    assert (
        app.selectbox[0].select("Multiply it by 10").run().text[0].value == "('age = age * 10',) ()"
    )
    assert app.selectbox[0].select("It is right as it is").run().text[0].value == "() ('age',)"
