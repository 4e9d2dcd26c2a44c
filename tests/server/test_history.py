"""Back, a reload and a typed address lead where they would on any site."""

from playwright.sync_api import expect

from tests.browser import open_tab, press, settle, visit
from tests.server.ward import load


def test_back_and_a_reload_return_to_what_was_open(page, app_url):
    load(page, f"{app_url}/learn?lambda=0")
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text("0.00")
    for demo in ("The leak", "Before the split"):
        page.get_by_role("radio", name=demo).first.click()
        settle(page)
    visit(page, "Data")
    for demo in ("Before the split", "The leak"):
        page.go_back()
        expect(page.get_by_role("radio", name=demo).first).to_be_checked()
        settle(page)

    visit(page, "Data")
    press(page, "GBSG")
    visit(page, "Compare")
    open_tab(page, "Runs side by side")
    open_tab(page, "Sweep")
    for move, tab in ((page.reload, "Sweep"), (page.go_back, "Runs side by side")):
        move()
        expect(page.get_by_role("tab", selected=True)).to_have_text(tab)
        settle(page)
