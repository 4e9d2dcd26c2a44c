"""Saving one's work, and going on with it in another browser on another server."""

from playwright.sync_api import expect

from bccore.store.project_file import load_project
from tests.browser import press, settle, visit
from tests.server.ward import arrive, download, main, sidebar
from tests.store.keep_project import FOLDER, risks


def upload(page, name, content):
    box = page.get_by_role("dialog").locator("input[type=file]")
    box.set_input_files({"name": name, "mimeType": "application/zip", "buffer": content})


def test_a_project_is_opened_saved_and_opened_elsewhere(page, browser, app_url):
    kept = (FOLDER / "format1-days_work.bccore-project").read_bytes()  # by another process
    press(page, "Open saved work")
    upload(page, "short", kept[:-99])
    expect(page.get_by_text("This project file is damaged")).to_be_visible()
    upload(page, "yesterday", kept)
    expect(main(page)).to_contain_text("Run 2 on clinic")
    settle(page)
    board = download(page, page.get_by_role("button", name="Download CSV").first)[1]
    press(page, "Save my work")
    expect(page.get_by_text("This file holds patients' data")).to_be_visible()
    _, saved = download(page, page.get_by_role("button", name="Download the project"))
    assert risks(load_project(saved)) == risks(load_project(kept))

    other = arrive(browser, app_url)
    press(other, "GBSG")
    press(other, "Open saved work")
    upload(other, "today", saved)
    expect(other.get_by_role("button", name="Replace them")).to_be_visible()
    expect(sidebar(other)).to_contain_text("GBSG")
    press(other, "Replace them")
    expect(main(other)).to_contain_text("Run 2 on clinic")
    assert download(other, other.get_by_role("button", name="Download CSV").first)[1] == board
    visit(other, "Evaluate")
    other.get_by_role("radio", name="A second cohort").click()
    expect(main(other)).to_contain_text("rows of elsewhere")
    other.context.close()
