"""The form in Chromium, with no pause between gestures. WALK_STEPS makes the walk longer."""

import json
import os
import random
import re
from functools import cache

import pandas as pd
import pytest
from playwright.sync_api import expect

import bccore
from bccore.reports.patient_wording import percent
from tests.browser import choose, new_page, open_tab, pick, press, settle, visit

MODELS = ("Logistic regression", "Naive Bayes")
NUMBERS = {
    "Age": ["35", "52", "70", "61,5", "400"],
    "Grade": ["1", "3", "2.5"],
    "Positive nodes": ["1", "4", "20", "1-3", "<5"],
    "Progesterone receptor": ["0", "12,5", "300", "25 fmol/l"],
}
MENUS = {"Tumour size": ["<=20", "20-50", ">50"], "Hormone therapy": ["No", "Yes"]}
# In one instant: what the form holds, and the risk that can be seen with its model.
SCREEN = """() => {
    const risk = document.querySelector(".risk-card .risk")
    const seen = risk?.checkVisibility({ visibilityProperty: true })
    const fields = [...document.querySelectorAll(".patient-form :is(input, select)")]
    return JSON.stringify({
        values: Object.fromEntries(fields.map(field => [field.labels[0].textContent, field.value])),
        risk: seen ? risk.textContent : null,
        model: seen ? document.querySelector(".risk-card .model").textContent : null,
    })
}"""
EVERY_FRAME = f"""{{
    const watch = () => {{
        const now = ({SCREEN})()
        if (now !== window.last) window.saw(window.last = now)
        requestAnimationFrame(watch)
    }}
    watch()
}}"""


def fetch(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value


@pytest.fixture(scope="module")
def study(browser, app_url):
    """A browser that has trained on GBSG, and `predict` by the models that it downloaded."""
    page, models = new_page(browser), {}
    page.goto(app_url)
    press(page, "GBSG")
    press(page, "Compare models")
    expect(page.get_by_role("button", name="Estimate a patient's risk")).to_be_visible()
    visit(page, "Patient")
    for title in reversed(MODELS):
        choose(page, "Model", title)
        press(page, "Save this model")
        saved = fetch(page, "Download the model")
        assert saved.suggested_filename.startswith("recurrence-or-death-within-5-years-")
        models[title] = bccore.load(saved.path())
        page.keyboard.press("Escape")

    @cache
    def predicted(title, cells):
        try:
            return percent(bccore.predict(models[title], pd.DataFrame([dict(cells)])).risk[0])
        except bccore.BccoreError:
            return None

    yield page.context, lambda title, values: predicted(title, tuple(values.items()))
    page.context.close()


@pytest.fixture
def tab(study, app_url):
    opened = []

    def open_one():
        opened.append(page := study[0].new_page())
        page.goto(f"{app_url}/patient")
        expect(page.get_by_text("No risk is shown until")).to_be_visible()
        return page

    yield open_one
    for page in opened:
        page.close()


def field(page, label):
    return page.locator(".patient-form").get_by_label(label)


def screen(page):
    return json.loads(page.evaluate(SCREEN))


def answered(page, study):
    """The screen once it has settled, which must show the risk that `predict` gives."""
    expect(page.locator(".st-key-result-risk")).to_be_visible()
    settle(page)
    shown = screen(page)
    title = page.get_by_role("combobox", name="Model").input_value()
    assert shown["risk"] == study[1](title, shown["values"])
    return shown


def printed(page):
    summary = fetch(page, "Summary to print").path().read_text("utf-8")
    return [re.search(f'class="{part}">(.*?)<', summary)[1] for part in ("model", "risk")], summary


def test_a_consultation_in_a_hurry(tab, study):
    page = tab()
    card = page.locator(".st-key-patient-risk")
    field(page, "Positive nodes").fill("1")
    before = answered(page, study)["risk"]
    field(page, "Positive nodes").fill("20")
    (_, risk), summary = printed(page)
    assert before != risk == answered(page, study)["risk"]
    assert "Record number" in summary

    field(page, "Positive nodes").fill("1-3")
    field(page, "Progesterone").fill("12,5")
    field(page, "Oestrogen").fill("<5")
    summary = printed(page)[1]
    assert "12.5 fmol/l" in summary
    expect(card).to_contain_text(re.compile("Positive nodes: .1-3. is not a number"))
    expect(card).to_contain_text(re.compile("Oestrogen receptor: .<5. was read as 5"))

    page.get_by_role("button", name="Next patient").click()
    field(page, "Age").fill("40")
    assert set(answered(page, study)["values"].values()) == {"40", ""}

    page.get_by_role("button", name="Fill in an example").click()
    page.get_by_role("button", name="Keep it").click()
    expect(field(page, "Age")).to_have_value("40")
    page.get_by_role("button", name="Fill in an example").click()
    page.get_by_role("button", name="Replace it").click()
    field(page, "Age").fill("41")
    assert "a made-up example" in printed(page)[1]
    expect(card).to_contain_text("made-up example")
    open_tab(page, "What if")
    menu = page.get_by_role("combobox", name="Field to vary")
    menu.scroll_into_view_if_needed()
    settle(page)  # scrolling would close it
    menu.click()
    expect(page.get_by_role("option", name="Positive nodes")).to_be_visible()
    expect(page.get_by_role("option", name="Hormone therapy")).to_have_count(0)


def test_each_tab_keeps_its_own_patient_and_the_keyboard_follows_the_screen(tab, study):
    first, second = tab(), tab()
    field(first, "Age").fill("35")
    field(second, "Positive nodes").fill("20")
    answered(second, study)
    field(first, "Age").focus()
    places = []
    for keys in ("", "Post", "20", "3", "", "", "", "Y"):
        first.keyboard.type(keys)
        places.append(
            first.evaluate("(({y, x}) => [y, x])(document.activeElement.getBoundingClientRect())")
        )
        first.keyboard.press("Tab")
    assert places == sorted(places)
    field(first, "Menopause").click()
    first.keyboard.press("Escape")
    typed = ["35", "Postmenopausal", "20-50", "3", "", "", "", "Yes"]
    assert list(answered(first, study)["values"].values()) == typed
    for page, values in ((first, set(typed)), (second, {"20", ""})):
        page.reload()
        expect(page.locator(".risk-card .risk")).to_be_visible()
        assert set(answered(page, study)["values"].values()) == values


def test_a_file_returns_every_row_and_goes_with_the_next_patient(tab, tmp_path):
    page, path = tab(), tmp_path / "ward.csv"
    path.write_text(
        "name,age,meno,size,grade,nodes,pgr,er,hormon\n"
        "Ash,unknown,post,not done,unknown,not done,pending,pending,no\n"
        "Birch,50,1,25 mm,2,3,10,10,0\n"
        "Cedar,50,1,2,3,10,10,0\n"
        "Damson,60,1,30,3,1,0,0,1\n"
        "Elm\n"
    )
    open_tab(page, "A file of patients")
    page.locator("input[type=file]").last.set_input_files(path)
    back = pd.read_csv(fetch(page, "Download as CSV").path())
    assert back["name"].tolist() == ["Ash", "Birch", "Cedar", "Damson", "Elm"]
    assert back["risk"].isna().tolist()[1:] == [False, True, False, True]
    expect(page.get_by_text(re.compile(r"Row 3 \(Cedar\) has no risk"))).to_be_visible()
    expect(page.get_by_role("button", name="Remove this file")).to_be_visible()
    open_tab(page, "One patient")
    page.get_by_role("button", name="Next patient").click()
    open_tab(page, "A file of patients")
    expect(page.get_by_role("button", name="Empty table")).to_be_visible()
    expect(page.get_by_text("ward.csv")).to_have_count(0)


def test_nothing_overprints_or_is_cut_off_on_a_phone(tab):
    page = tab()
    page.set_viewport_size({"width": 360, "height": 740})
    field(page, "Age").fill("19")
    expect(page.locator(".risk-card")).to_contain_text("outside the range")
    settle(page)
    parts = ".patient-form :is(input, select), .risk-card, .patient-summary"
    boxes = [each.bounding_box() for each in page.locator(parts).all()]
    assert len(boxes) > 8 and all(0 <= box["x"] <= 360 - box["width"] for box in boxes)
    assert page.locator(".risk-card").evaluate("card => card.scrollWidth <= card.clientWidth")
    header = page.get_by_test_id("stHeader").bounding_box()
    assert page.locator(".risk-reminder").bounding_box()["y"] > header["y"] + header["height"]


def test_back_returns_to_the_section_of_explain_that_was_open(tab):
    page = tab()
    visit(page, "Explain")
    open_tab(page, "One column")
    visit(page, "Patient")
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("One column")


def test_a_random_walk_never_sees_a_risk_beside_other_values(tab, study):
    rng, frames, pages = random.Random(os.environ.get("WALK_SEED", "0")), [], [tab(), tab()]
    for page in pages:
        page.expose_function("saw", frames.append)
        page.add_init_script(EVERY_FRAME)
        page.evaluate(f"() => {EVERY_FRAME}")
    entered = {page: {} for page in pages}
    gestures = {"type": 8, "pick": 3, "erase": 2, "next": 1, "tab": 2, "reload": 1, "model": 1}
    gestures |= {"section": 1, "print": 3, "look": 2}
    steps, summaries = int(os.environ.get("WALK_STEPS", 30)), 0
    for gesture in [*rng.choices(list(gestures), list(gestures.values()), k=steps), "look"]:
        page = pages[0]
        if gesture in ("type", "erase"):
            label = rng.choice(list(NUMBERS))
            entered[page][label] = rng.choice(NUMBERS[label]) if gesture == "type" else ""
            field(page, label).fill(entered[page][label])
        elif gesture == "pick":
            label = rng.choice(list(MENUS))
            entered[page][label] = rng.choice(MENUS[label])
            field(page, label).select_option(entered[page][label])
        elif gesture == "next":
            page.get_by_role("button", name="Next patient").click()
            entered[page] = {}
        elif gesture == "tab":
            pages.reverse()
            pages[0].bring_to_front()
        elif gesture == "model":
            pick(page, "Model", rng.choice(MODELS))
        elif gesture == "section":
            page.get_by_role("tab", name="A file of patients").click()
            expect(page.get_by_role("button", name="Empty table")).to_be_visible()
            page.get_by_role("tab", name="One patient").click()
        elif gesture == "print":
            values = screen(page)["values"]
            if values and study[1](MODELS[0], values):
                (title, risk), _ = printed(page)
                assert risk == study[1](title, values)
                summaries += 1
        else:
            answered(page, study)
            if gesture == "reload":
                page.reload()
                settle(page)
            expected = sorted(filter(None, entered[page].values()))
            assert sorted(filter(None, answered(page, study)["values"].values())) == expected
    with_risk = [seen for seen in map(json.loads, frames) if seen["risk"]]
    print(f"{steps} steps, {len(with_risk)} screens with a risk, {summaries} summaries")
    assert with_risk and summaries
    assert not [
        seen for seen in with_risk if seen["risk"] != study[1](seen["model"], seen["values"])
    ]
