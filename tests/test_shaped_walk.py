"""A whole study in Chromium, from choosing its patients to a raw patient's risk."""

import pandas as pd
from playwright.sync_api import expect

import bccore
from bccore.reports.patient_wording import percent
from tests.browser import choose, open_tab, press, settle, visit


def test_node_positive_patients_with_their_index_are_trained_validated_saved_and_used(
    page, tmp_path
):
    main = page.get_by_test_id("stMain")
    press(page, "Rotterdam")
    page.get_by_text("Shape the study").click()
    choose(page, "Keep patients whose", "nodes")
    page.get_by_role("spinbutton", name="Value").fill("0")
    press(page, "Keep these patients")
    expect(main).to_contain_text("1,436")
    open_tab(page, "Make a column")
    press(page, "Make the column")
    expect(main).to_contain_text("is in bands")

    visit(page, "Compare")
    page.get_by_text("Models and settings").click()
    settle(page)
    models = page.get_by_test_id("stButtonGroup").filter(has_text="Logistic regression")
    for title in models.get_by_role("button").all_inner_texts():
        if title != "Logistic regression":
            models.get_by_role("button", name=title, exact=True).click()
            settle(page)
    press(page, "Train with these settings")
    expect(main).to_contain_text("Logistic regression has an AUC of")

    visit(page, "Evaluate")
    page.get_by_text("A second cohort").first.click()
    expect(main).to_contain_text("on the 686 rows of GBSG")

    visit(page, "Patient")
    press(page, "Save this model")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the model").click()
    download.value.save_as(saved := tmp_path / "model.bccore")
    page.keyboard.press("Escape")
    press(page, "Open a saved model")
    page.locator("input[type=file]").set_input_files(saved)
    expect(main).to_contain_text("Close this model")

    form = page.locator(".patient-form")
    expect(form).not_to_contain_text("Nottingham")
    form.get_by_label("Tumour size").select_option("20-50")
    for label, value in {"Age": "55", "Grade": "3", "Positive nodes": "5"}.items():
        form.get_by_role("textbox", name=label).first.fill(value)
        page.keyboard.press("Enter")
        settle(page)
    known = {"age": 55, "size": 30, "grade": 3, "nodes": 5}
    patient = pd.DataFrame([dict.fromkeys(["meno", "pgr", "er", "hormon"]) | known])
    risk = bccore.predict(bccore.load(saved), patient).risk[0]
    expect(page.locator(".risk-card .risk")).to_contain_text(percent(risk))
    form.get_by_role("textbox", name="Positive nodes").fill("0")
    page.keyboard.press("Enter")
    expect(main).to_contain_text("outside the group")
