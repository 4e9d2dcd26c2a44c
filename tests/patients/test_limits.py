"""A model says only what it can know: treatments, case-control tables, and odd measurements."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from streamlit.testing.v1 import AppTest

import bccore
from bccore.cli.main import main
from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.roles import Roles
from bccore.explanations import wording
from bccore.explanations.shapley import explain
from bccore.models.prevalence import with_prevalence
from bccore.patients.reading import read_for
from bccore.patients.scoring import one_patient, score_patients
from bccore.patients.template import allowed_values, empty_table
from bccore.patients.what_if import variable_fields
from bccore.reports.patient import patient_summary
from bccore.reports.patient_wording import percent
from bccore.server.workspace import Workspace
from bccore.ui.kept import kept_values
from bccore.ui.patient.desk import Entry, desks
from tests.patients.clinic import PATIENT, ROLES, clinic, dataset, score, trained

GERMAN = {
    "age": 52,
    "meno": 1,
    "size": 30,
    "grade": 2,
    "nodes": 4,
    "pgr": 20,
    "er": 80,
    "hormon": 1,
}


@cache
def german():
    return trained(load_dataset("gbsg"), "logistic")


def population(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    risk = expit(-4.5 + frame["a"] + frame["b"])
    return frame.assign(ill=np.where(rng.random(rows) < risk, "yes", "no")), risk


@cache
def case_control():
    sample = population(40_000, 0)[0].groupby("ill").head(600)
    return trained(dataset(sample, Roles("ill", ("yes",), case_control=True)), "logistic")


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"size": "999"}, "too large to be a measurement, and counts as unknown"),
        ({"size": "2.5"}, "not measured in cm"),
        ({"grade": "2.5"}, "Grade is not a whole number"),
        ({"nodes": "4.5"}, "Positive nodes is not a whole number"),
        ({"size": "25 mm"}, ""),
        ({"age": "52.5", "pgr": "12,5"}, ""),
    ],
)
def test_a_typed_value_gets_the_flags_and_the_risk_of_a_cell(change, flag):
    model, values = german(), GERMAN | change
    in_file = score(model, pd.DataFrame([values]))
    typed = score_patients(model, one_patient(model.schema, {k: str(v) for k, v in values.items()}))
    assert typed.risk[0] == in_file.risk[0]
    for scored in (typed, in_file):
        assert [flag in each.message for each in scored.findings(0)] == [True] * bool(flag)


def test_the_empty_table_has_units_and_is_read_back():
    model, table = german(), empty_table(german())
    assert {"Age (years)", "Tumour size (mm)"} <= set(table.columns)
    assert "Premenopausal; Postmenopausal" in allowed_values(model)["Allowed values"][1]
    table.loc[0] = ["A1", *GERMAN.values()]
    read = score_patients(model, read_for(model, table.to_csv(index=False).encode()))
    assert read.risk[0] == score(model, pd.DataFrame([GERMAN])).risk[0]


def test_a_treatment_keeps_its_contribution_but_is_no_reason():
    roles = replace(ROLES, treatment=("SIZE",), derive=("dose=size * 2 + marker",), drop=("stage",))
    model = trained(dataset(clinic(), roles), "logistic")
    scored = score_patients(model, one_patient(model.fields.schema, PATIENT | {"size": 90}))
    found = explain(model, scored.x)
    assert model.schema.names[found.reasons(0)[0]] in ("size", "dose")
    assert not any(name in wording.reasons_sentence(found) for name in ("size", "dose"))
    steps = wording.steps(found, 0, 8)
    assert steps[-1][0] == wording.TREATED
    assert found.base + sum(step for *_, step in steps) == pytest.approx(found.risks[0])
    assert "size" not in [model.fields.schema.names[at] for at in variable_fields(model)]
    summary = patient_summary(scored, found, {})
    assert "patients who had this treatment (size: 90)" in summary and "shown apart" in summary
    assert '<th scope="row">size' not in summary


def test_the_cohorts_mark_their_treatments_and_their_design(cohort_files):
    marked = [each.title for each in load_dataset("metabric").predictors if each.is_treatment]
    assert sorted(marked) == ["Chemotherapy", "Hormone therapy", "Radiotherapy", "Surgery"]
    assert load_dataset("coimbra").outcome.case_control
    assert not load_dataset("coimbra", Roles(case_control=False)).outcome.case_control


@pytest.mark.parametrize("unknown", [[], ["b"]])
def test_a_prevalence_gives_the_populations_true_risks(unknown):
    people, truth = population(4_000, 1)
    people[unknown] = np.nan
    found = bccore.predict(case_control(), people, prevalence=truth.mean(), interval=True)
    for rows in (people["a"] < 0, people["a"] > 1):
        assert found["risk"][rows].mean() == pytest.approx(truth[rows].mean(), rel=0.2)
    assert truth.between(found["risk_lower"], found["risk_upper"]).mean() > 0.88
    parts = bccore.explain(case_control(), people.head(3), prevalence=truth.mean())
    np.testing.assert_allclose(parts[["a", "b", "base"]].sum(axis=1), found["risk"][:3])
    assert parts["base"][0] == pytest.approx(truth.mean(), rel=0.4)


def test_no_risk_comes_without_a_prevalence(tmp_path, capsys):
    bccore.save(case_control(), saved := tmp_path / "model.bccore")
    (patients := tmp_path / "patients.csv").write_text("a,b\n1,1\n")
    with pytest.raises(SystemExit, match="2"):
        main(["predict", str(saved), str(patients)])
    printed = capsys.readouterr()
    assert printed.out == "" and "--prevalence" in printed.err
    for model, prevalence in ((case_control(), 5), (case_control(), np.nan), (german(), 0.1)):
        with pytest.raises(bccore.BccoreError, match="prevalence"):
            with_prevalence(model, prevalence)


def test_the_page_asks_for_the_prevalence():
    def script():
        import streamlit as st

        from bccore.ui.patient.page import patient_page

        patient_page(st.session_state["workspace"], st.session_state["model"])

    def cards():
        return "".join(each.proto.body for each in app.get("html"))

    app, workspace = AppTest.from_function(script, default_timeout=120), Workspace()
    app.session_state["workspace"], app.session_state["model"] = workspace, case_control()
    desks(workspace)[app.run().session_state["patient desk"]].entry = Entry({"a": "2", "b": "1"})
    assert any("times as common in people with" in each.value for each in app.run().markdown)
    assert "of 100 people" not in cards()
    app.text_input[0].set_value("2,5")
    app.button[0].click().run()
    risk = bccore.predict(
        case_control(), pd.DataFrame({"a": [2], "b": [1]}), prevalence=0.025
    ).risk[0]
    assert f"{round(100 * risk)} of 100 people" in cards() and "adjusted to, 2.5%" in cards()
    assert list(kept_values(workspace).values()) == [0.025]  # which a project holds


def file_page(content, name):
    def script(workspace, model):
        from bccore.ui.patient.file import file_section

        file_section(workspace, model)

    workspace = Workspace()
    app = AppTest.from_function(script, args=(workspace, german()), default_timeout=120)
    desks(workspace)[app.run().session_state["patient desk"]].file = content, name
    return app.run()


def test_each_sheet_of_patients_is_named_and_can_be_scored():
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for sheet, rows in (("Monday", [GERMAN] * 3), ("Tuesday", [GERMAN]), ("Notes", [{"a": 1}])):
            pd.DataFrame(rows).to_excel(writer, sheet_name=sheet, index=False)
    app = file_page(book.getvalue(), "week.xlsx")
    assert "sheet Monday" in app.info[0].value and "3 of 3" in app.info[0].value
    assert app.selectbox[0].select("Notes").run().error and not app.info
    assert "1 of 1" in app.selectbox[0].select("Tuesday").run().info[0].value


def test_the_page_offers_the_decimal_mark_that_it_asks_for():
    rows = pd.DataFrame([GERMAN | {"pgr": "1,234"}, GERMAN])
    app = file_page(rows.to_csv(index=False).encode(), "ward.csv")
    assert "decimal mark" in app.error[0].value
    for mark, pgr in ((".", 1234), (",", 1.234)):
        shown = app.selectbox[0].select(mark).run().dataframe[0].value
        risk = score(german(), pd.DataFrame([GERMAN | {"pgr": pgr}])).risk[0]
        assert shown["risk"][1] == percent(risk)


def test_a_typed_comma_with_two_readings_is_refused_whatever_the_other_fields_hold():
    with pytest.raises(bccore.BccoreError, match=r"Type 1234 or 1\.234"):
        one_patient(german().schema, {"age": "52.5", "pgr": "1,234"})


def test_the_data_page_marks_a_treatment_and_a_case_control_table():
    workspace, table = Workspace(), load_table("gamma")
    workspace.open_table(table, inspect_table(table))

    def script():
        import streamlit as st

        from bccore.ui.data.columns import columns_section
        from bccore.ui.data.draft import shown_table
        from bccore.ui.data.outcome import _form

        workspace = st.session_state["workspace"]
        columns_section(workspace, shown_table(workspace))
        _form(workspace, shown_table(workspace), "Apply", ask_time=False)

    def press(label):
        next(each for each in app.button if each.label == label).click().run()

    app = AppTest.from_function(script, default_timeout=120)
    app.session_state["workspace"] = workspace
    app.run().multiselect[0].select("marker_2").run()
    press("Treatment")
    app.checkbox[0].check().run()
    press("Apply")
    assert [each.is_treatment for each in workspace.data.predictors] == [False, True]
    assert workspace.data.outcome.case_control
    app.multiselect[0].select("marker_2").run()
    press("Not a treatment")
    assert not any(each.is_treatment for each in workspace.data.predictors)


def test_a_cohorts_treatment_can_be_unmarked_with_what_is_made_from_it():
    def marked(**said):
        data = load_dataset("rotterdam", Roles(derive=("dose = hormon == 'Yes'",), **said))
        return {each.name for each in data.columns if each.is_treatment}

    assert marked() - marked(not_treatment=("HORMON",)) == {"hormon", "dose"}
    assert marked() - marked(not_treatment=("dose",)) == {"dose"}
    with pytest.raises(bccore.BccoreError, match="both a treatment and not"):
        marked(treatment=("age",), not_treatment=("age",))
