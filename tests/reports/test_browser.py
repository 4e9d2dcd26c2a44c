"""The Report page and the file itself, in Chromium."""

import pandas as pd
from playwright.sync_api import expect

from bccore.data.roles import Roles
from bccore.files.table import ReadOptions
from bccore.models.recipe import Recipe
from bccore.reports.document import Section, Table, render
from bccore.store.recipes import RecipeFile
from tests.browser import new_page, open_tab, press, settle, visit
from tests.reports.reading import MARKERS, Report, awkward_csv
from tests.server.ward import arrive, download_table_one, open_table, ward_table

PAGE_WIDTH, PAGE_HEIGHT = 688, 1001  # A4 less its margins, in pixels


def test_the_file_draws_offline_and_fits_a4(browser, awkward, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(awkward[1], encoding="utf-8")
    page, requests, faults = new_page(browser, offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": PAGE_WIDTH, "height": PAGE_HEIGHT})
    page.goto(path.as_uri())
    expect(page.locator(".cartesianlayer .subplot.xy")).to_have_count(
        len(Report(awkward[1]).figures)
    )
    sizes = page.locator("figure").evaluate_all(
        "all => all.map(f => [f.scrollWidth, f.offsetHeight])"
    )
    assert all(width <= PAGE_WIDTH and height <= PAGE_HEIGHT for width, height in sizes)
    assert (requests, faults) == ([path.as_uri()], [])
    page.context.close()


def test_a_long_table_is_cut_into_parts_that_fit_a_page(browser):
    levels = [f"a fairly long description of diagnosis code {number}" for number in range(90)]
    counts = {f"Outcome group (n = {number},000)": "1,234 (12.3%)" for number in range(4)}
    frame = pd.DataFrame({"Variable": ["code", *[""] * 89], "Value": levels, **counts})
    page = new_page(browser)
    page.set_content(render("", "", [Section("", [Table("Codes", frame)])]))
    heights = page.locator("figure").evaluate_all("all => all.map(f => f.offsetHeight)")
    assert PAGE_HEIGHT / 2 < max(heights) <= PAGE_HEIGHT
    assert page.locator("tbody tr").count() == 90
    page.context.close()


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path().read_bytes()


def report_of(page, recipe):
    """Upload the table and the recipe, and download the report and its recipe."""
    upload(page, "zqfile.csv", awkward_csv())
    expect(page.get_by_role("heading", name="zqfile")).to_be_visible()
    settle(page)
    visit(page, "Report")
    open_tab(page, "Run a saved recipe")
    expect(page.get_by_text("Recipe file", exact=True)).to_be_visible()
    expect(page.locator("input[type=file]")).to_have_count(1)
    upload(page, "recipe.json", recipe)
    expect(page.get_by_role("button", name="Estimate a patient's risk")).to_be_visible()
    visit(page, "Report")
    open_tab(page, "Write a report")
    press(page, "Build the report")
    preview = page.frame_locator("[data-testid=stMain] iframe")
    expect(preview.locator("#figure-1 .subplot.xy")).to_be_attached()
    html = download(page, "Download the report").decode()
    return Report(html), download(page, "Download the recipe")


def test_a_download_waits_for_a_slow_browser_while_others_work(page, browser, app_url):
    open_table(page, "Alder", ward_table())
    address, content = download_table_one(page)
    colleague = arrive(browser, app_url)
    for title in ("Transform", "Compare", "Report"):
        visit(colleague, title)
    colleague.context.close()
    assert page.request.get(address).body() == content


def test_the_report_downloads_more_often_than_a_browser_has_connections(page):
    recipe = RecipeFile(
        Recipe(models=("logistic",), repeats=1), Roles(outcome="outcome", event=("dead",))
    )
    # Collecting garbage would free a stuck connection, at a moment of the browser's choosing.
    page.evaluate(
        """() => {
            const ask = fetch, kept = window.kept = []
            window.fetch = (...given) => (kept.push(ask(...given)), kept.at(-1))
        }"""
    )
    report_of(page, recipe.to_json())
    assert len({download(page, "Download the report") for _ in range(7)}) == 1


def test_a_downloaded_recipe_gives_another_visitor_the_same_report(page, browser, app_url):
    choices = RecipeFile(
        Recipe(models=("logistic",), transform="log1p", folds=4, repeats=1, seed=5),
        Roles(outcome="outcome", event=("dead",), drop=("site",)),
        ReadOptions(kinds=(("smoker", "category"),)),
    )
    first, recipe = report_of(page, choices.to_json())
    kept = RecipeFile.from_json(recipe)
    assert (kept.recipe, kept.roles) == (choices.recipe, choices.roles)
    assert kept.reading.kinds == choices.reading.kinds
    assert "4-fold" in first.text
    assert not [marker for marker in MARKERS if marker in first.everything + recipe.decode()]

    other = arrive(browser, app_url)
    second, _ = report_of(other, recipe)
    other.context.close()
    assert (second.tables, second.figures) == (first.tables, first.figures)
