"""What axe finds on each page in both themes and in the downloads; and the path by keyboard.

Every rule runs on every element, Streamlit's included. In a download, any finding fails. On a
page, only serious and critical ones do: the role of Streamlit's upload box is a lesser one. axe
cannot judge text inside a plot, or the cells of a table, which are drawn on a canvas.
"""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.gene_selection import generate
from tests.browser import new_page, open_tab, press, settle, visit

# Streamlit underlines tabs with a pseudo-element, for which axe would skip their contrast.
OPTIONS = {
    "resultTypes": ["violations"],
    "iframes": False,  # the report's preview; the file itself is scanned
    "checks": {"color-contrast": {"options": {"ignorePseudo": True}}},
}
STILL = "() => document.getAnimations().every(each => each.playState !== 'running')"
LAST_BUTTON = "Estimate a patient's risk"


def findings(page, impacts=("serious", "critical")):
    return [
        f"{page.title()}: {rule['id']}: {node['html'][:200]} {node['failureSummary']}"
        for rule in Axe().run(page, options=OPTIONS).response["violations"]
        for node in rule["nodes"]
        if node["impact"] in impacts
    ]


def in_both_themes(page, result):
    """Scans once the page shows `result`, and nothing on it is still fading in."""
    found = []
    page.mouse.move(0, 0)
    expect(result.first).to_be_visible()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", theme)
        settle(page)
        page.wait_for_function(STILL)
        found += findings(page)
    return found


def in_download(page, label, path):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    started.value.save_as(path)
    reader = new_page(page.context.browser)
    reader.goto(path.as_uri())
    found = findings(reader, ("minor", "moderate", "serious", "critical"))
    reader.context.close()
    return found


def test_axe_finds_nothing_serious(page, tmp_path):
    def button(name):
        return page.get_by_role("button", name=name)

    plot, table = page.locator(".js-plotly-plot"), page.get_by_test_id("stDataFrame")
    found = in_both_themes(page, button("GBSG"))
    generate(200, 30, effect=1.0)[0].to_csv(tmp_path / "genes.csv", index=False)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "genes.csv")
    press(page, "Compare models")
    expect(button(LAST_BUTTON)).to_be_visible()
    for title in ("Data", "Analyses", "Transform", "Compare", "Explain", "Learn", "Evaluate"):
        visit(page, title)
        found += in_both_themes(page, table if title == "Compare" else plot)
    open_tab(page, "What if I act on it?")
    found += in_both_themes(page, page.get_by_text("False alarms"))
    visit(page, "Genes")
    press(page, "Run the gene test")
    found += in_both_themes(page, plot)
    for title, action, download in (
        ("Patient", "Fill in an example", "Summary to print"),
        ("Report", "Build the report", "Download the report"),
    ):
        visit(page, title)
        press(page, action)
        found += in_both_themes(page, button(download))
        found += in_download(page, download, tmp_path / f"{title}.html")
    assert found == []


def tab_to(page, target):
    expect(target).to_be_visible()
    settle(page)
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("target => target === document.activeElement"):
            return
    raise AssertionError(f"Tab does not reach {target}")


def test_the_keyboard_alone_leads_from_a_cohort_to_a_risk_and_a_report(page):
    for role, name in (
        ("button", "GBSG"),
        ("button", "Compare models"),
        ("button", LAST_BUTTON),
        ("button", "Fill in an example"),
        ("link", "Report"),
        ("button", "Build the report"),
    ):
        tab_to(page, page.get_by_role(role, name=name).first)
        page.keyboard.press("Enter")
        if name == "Fill in an example":
            expect(page.locator(".risk-card .risk")).to_contain_text("%")
    tab_to(page, page.get_by_role("button", name="Download the report"))
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    assert started.value.suggested_filename == "bccore-report.html"
