"""The whole path in Chromium: from a table to a leaderboard, and on to one patient's risk."""

import re
import sys

import pytest
from playwright.sync_api import expect

from tests.browser import new_page, open_tab, press, serve, settle, visit

MARKUP = [
    *("**x**", "$a$", "<b>x</b>", "age<50", "a_b_c", "_a_", ":smile:", ":red[x]", "www.x.org"),
    *("[a](b)", "![a](b)", "a <= b", "a -> b", "a -- b", "# x", "1. x", "- x", "`x`", "~x~"),
    *("a@x.org", "http://x.org", "&lt;", "a\\b", ":material/home:", "size [mm]", "=1+1"),
]


def main(page):
    return page.get_by_test_id("stMain")


def recommended_auc(page):
    sentence = main(page).get_by_text(re.compile("^Use .* AUC"))
    return float(re.search(r"\d\.\d{3}", sentence.inner_text())[0])


def walk_to_a_risk(page, prevalence=""):
    visit(page, "Transform")
    main(page).get_by_role("radio", name="Box–Cox").click()
    expect(main(page)).to_contain_text("goes from")
    visit(page, "Evaluate")
    expect(main(page)).to_contain_text("The AUC is")
    expect(main(page)).to_contain_text("settings have changed since this run")
    open_tab(page, "What if I act on it?")
    expect(main(page)).to_contain_text("1,000")
    visit(page, "Explain")
    expect(main(page).locator(".js-plotly-plot").first).to_be_visible()
    visit(page, "Patient")
    press(page, "Fill in an example")
    if prevalence:
        expect(main(page)).to_contain_text("No risk can be given without the prevalence")
        page.get_by_label("Prevalence").fill(prevalence)
        press(page, "Adjust the risks")
    expect(page.locator(".risk-card .risk")).to_contain_text("%")
    expect(main(page).locator(".js-plotly-plot").first).to_be_visible()


def test_wdbc_trains_on_through_a_change_of_page(page, release_training):
    press(page, "WDBC")
    page.get_by_role("button", name="Compare models").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    visit(page, "Transform")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Training: 1 of")
    release_training()
    visit(page, "Compare")
    assert recommended_auc(page) >= 0.99
    expect(main(page)).not_to_contain_text("cancelled")
    walk_to_a_risk(page)


def test_seer_is_cancelled_and_finished(page, shared, release_training):
    press(page, "SEER")
    page.get_by_role("button", name="Compare models").click()
    page.get_by_role("button", name="Cancel").click()
    expect(main(page)).to_contain_text("cancelled")
    release_training()
    page.get_by_role("button", name="Finish it").click()
    expect(main(page)).not_to_contain_text("cancelled")
    assert 0.72 <= recommended_auc(page) <= 0.78
    walk_to_a_risk(page)


def test_an_uploaded_coimbra(page, cohort_files):
    page.locator("input[type=file]").first.set_input_files(cohort_files / "coimbra.csv")
    page.get_by_role("button", name="Compare models").click()
    assert 0.72 <= recommended_auc(page) <= 0.90
    walk_to_a_risk(page, prevalence="1")


@pytest.fixture
def markup_url(tmp_path):
    script = tmp_path / "markup.py"
    script.write_text(
        "import streamlit as st\nfrom bccore.ui.widgets import plain\n"
        f"for text in {MARKUP!r}:\n"
        "    st.markdown(plain(text))\n    st.info(plain(f'Of {text}: so'))\n"
        "    st.checkbox(plain(text))\n"
    )
    command = (sys.executable, "-m", "streamlit", "run", str(script))
    options = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
    with serve(tmp_path / "log.txt", *options, command=command, cwd=tmp_path) as url:
        yield url


def test_plain_text_stays_as_typed(browser, markup_url):
    page = new_page(browser)
    page.goto(markup_url)
    blocks = main(page).get_by_test_id("stMarkdownContainer")
    expect(blocks).to_have_count(3 * len(MARKUP))
    settle(page)
    shown = [text.replace("\u2060", "") for text in blocks.all_inner_texts()]
    assert shown == [each for text in MARKUP for each in (text, f"Of {text}: so", text)]
    assert blocks.locator("a, img, strong, em, code, li, del, .katex").count() == 0
    page.context.close()
