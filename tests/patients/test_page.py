import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from bccore.cohorts.loading import inspect_table, load_table
from bccore.models.recipe import Recipe
from bccore.patients.scoring import as_typed, one_patient, score_patients
from bccore.reports.patient_wording import percent
from bccore.server.workspace import Workspace
from bccore.store.models import load_model, save_model
from bccore.ui.patient.desk import Desk, Entry
from bccore.ui.patient.form import entry_for
from bccore.ui.widgets import POLL_SECONDS
from tests.browser import choose, new_page, open_tab, press, settle, visit
from tests.patients.clinic import PATIENT, model_named

ENTERED = {"radius_worst": "17", "texture_worst": "30"}


def enter(page, label, text):
    field = page.get_by_role("textbox", name=label)
    field.fill(text)
    field.press("Enter")
    settle(page)


def enter_patient(page):
    enter(page, "Radius, worst", ENTERED["radius_worst"])
    enter(page, "Texture, worst", ENTERED["texture_worst"])


def download(page, name, path):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    started.value.save_as(path)
    return path


def test_values_for_another_table_do_not_reach_the_form():
    model = model_named("logistic")
    assert entry_for(Desk(entry=Entry({"age": "50", "bmi": "22"})), model).is_empty
    own = Entry(as_typed(model.schema, PATIENT))
    assert entry_for(Desk(entry=own), model) is own


def test_a_patient_sent_from_another_page_meets_the_model_that_was_trained_here():
    def script():
        import streamlit as st

        from bccore.ui.patient.source import need_model, open_model, send_patient

        workspace = st.session_state["workspace"]
        if saved := st.session_state.pop("saved", None):
            open_model(workspace, saved, "cox.bccore")
        if patient := st.session_state.pop("patient", None):
            send_patient(workspace, workspace.model(workspace.comparison, "logistic"), patient)
        st.session_state["shown"] = need_model(workspace)[0].name

    workspace, table = Workspace(recipe=Recipe(models=("logistic",))), load_table("gamma")
    workspace.open_table(table, inspect_table(table))
    workspace.start_run()
    workspace.run.job.wait(120)
    app = AppTest.from_function(script, default_timeout=120)
    app.session_state["workspace"] = workspace
    app.session_state["saved"] = save_model(model_named("cox"))
    assert app.run().session_state["shown"] == "cox"
    app.session_state["patient"] = {"marker_1": 1.0, "marker_2": 2.0}
    assert app.run().session_state["shown"] == "logistic"
    assert app.button[-1].click().run().session_state["shown"] == "cox"


def test_a_consultation_then_the_same_model_in_a_new_session(page, browser, app_url, tmp_path):
    visit(page, "Patient")
    press(page, "Compare models on the example cohort")
    expect(page.get_by_text("No risk is shown until")).to_be_visible()
    card, risk = page.locator(".st-key-patient-risk"), page.locator(".risk-card .risk")

    choose(page, "Model", "kNN")
    press(page, "Save this model")
    expect(page.get_by_role("button", name="Download the model")).to_be_disabled()
    page.get_by_text("Save it with those rows").click()
    expect(page.get_by_role("button", name="Download the model")).to_be_enabled()
    page.keyboard.press("Escape")
    choose(page, "Model", "Logistic regression")

    press(page, "Fill in an example")
    expect(card).to_contain_text("made-up example")
    open_tab(page, "Other models")
    expect(page.get_by_text("other models give this patient")).to_be_visible()
    enter(page, "Symmetry, mean", "")
    expect(card).to_contain_text("1 field is unknown")
    enter(page, "Texture, mean", "70")
    expect(card).to_contain_text("Texture, mean is outside the range")
    summary = new_page(browser)
    summary.set_content(download(page, "Summary to print", tmp_path / "s.html").read_text("utf-8"))
    expect(summary.locator(".risk")).to_have_text(risk.inner_text())
    assert len(re.findall(rb"/Type /Page\b", summary.pdf(format="Letter"))) == 1
    summary.context.close()
    enter(page, "Texture, mean", "-3")
    expect(card).to_contain_text("cannot be below 0")
    expect(risk).to_have_count(0)

    press(page, "Next patient")
    enter_patient(page)
    press(page, "Save this model")
    saved = download(page, "Download the model", tmp_path / "model.bccore")
    model = load_model(saved)
    values = {name: float(text) for name, text in ENTERED.items()}
    expected = score_patients(model, one_patient(model.schema, values)).risk[0]
    page.reload()
    expect(risk).to_have_text(percent(expected))
    expect(card).to_contain_text("Much of what the model relies on is unknown")

    later = new_page(browser, viewport={"width": 820, "height": 1180})
    later.goto(f"{app_url}/patient")
    later.locator("input[type=file]").set_input_files(tmp_path / "s.html")
    expect(later.get_by_text("not a bccore model file")).to_be_visible()
    later.locator("input[type=file]").set_input_files(saved)
    expect(later.get_by_text("No risk is shown until")).to_be_visible()
    enter_patient(later)
    expect(later.locator(".risk-card .risk")).to_have_text(percent(expected))

    open_tab(later, "A file of patients")
    table = pd.read_csv(download(later, "Empty table to fill in", tmp_path / "patients.csv"))
    table.loc[0, ["Radius, worst", "Texture, worst"]] = list(values.values())
    table.to_csv(tmp_path / "patients.csv", index=False)
    later.locator("input[type=file]").last.set_input_files(tmp_path / "patients.csv")
    back = download(later, "Download as Excel", tmp_path / "risks.xlsx")
    assert load_table(back).frame["risk"][0] == pytest.approx(expected, abs=1e-6)
    press(later, "Close this model")
    later.locator("input[type=file]").set_input_files(saved)
    open_tab(later, "A file of patients")
    expect(later.get_by_role("button", name="Empty table")).to_be_visible()
    expect(later.get_by_text("Patients with a risk")).to_have_count(0)
    later.context.close()


# The page's timers, which the test can silence.
TIMERS = """{
    const start = setInterval, stop = clearInterval
    window.timers = new Map()
    window.setInterval = (tick, ms) => {
        const id = start(() => window.silenced || tick(), ms)
        timers.set(id, Math.round(ms))
        return id
    }
    window.clearInterval = id => { timers.delete(id); stop(id) }
}"""


def test_polling_ends_when_a_field_is_the_first_to_find_the_other_models_ready(
    browser, app_url, request
):
    page = new_page(browser)
    page.add_init_script(TIMERS)
    polling = f"[...timers.values()].includes({1000 * POLL_SECONDS})"
    page.goto(f"{app_url}/patient")
    press(page, "Compare models on the example cohort")
    choose(page, "Model", "Logistic regression")
    release_training = request.getfixturevalue("release_training")
    press(page, "Fill in an example")
    open_tab(page, "Other models")
    expect(page.get_by_text("being fitted on all rows")).to_be_visible()
    page.wait_for_function(polling)
    page.evaluate("window.silenced = true")
    release_training()
    for step in range(10, 300):
        enter(page, "Texture, worst", str(20 + step / 100))
        if page.get_by_text("other models give this patient").is_visible():
            break
    page.wait_for_function(f"!{polling}", timeout=20_000)
    page.context.close()
