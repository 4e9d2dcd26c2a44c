import io
import sys
import time

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from bccore.ui.shell import DISCLAIMER, SIDEBAR_PX
from tests.browser import PATIENCE_MS, new_page, serve, serve_held, settle, visit
from tests.server.ward import (
    arrive,
    clear,
    download,
    download_table_one,
    finish_training,
    load,
    main,
    open_table,
    sidebar,
    start_training,
    ward_table,
)


def leaderboard(page):
    _, content = download(page, page.get_by_role("button", name="Download CSV").first)
    return pd.read_csv(io.BytesIO(content))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_two_browsers_are_apart_and_a_refresh_in_training_loses_nothing(
    browser, app_url, release_training
):
    first, second = arrive(browser, app_url), arrive(browser, app_url)
    open_table(first, "Alder", ward_table(300))
    open_table(second, "Birch", ward_table(200, seed=1))
    visit(first, "Transform")
    first.get_by_role("radio", name="Yeo").click()
    expect(main(first).get_by_text("The next run will use")).to_contain_text("Yeo")
    start_training(first)
    first.reload()
    expect(first.get_by_role("button", name="Cancel")).to_be_visible()

    load(second, first.url)
    expect(main(second)).to_contain_text("No models are trained")
    expect(sidebar(second)).to_contain_text("Birch")
    assert "Alder" not in second.content()

    release_training()
    finish_training(first)
    expect(main(first).get_by_text("Run 1 on Alder")).to_contain_text("Yeo")
    assert "Birch" not in first.content()
    board = leaderboard(first)
    assert len(board) > 10
    first.reload()
    finish_training(first)
    pd.testing.assert_frame_equal(leaderboard(first), board)
    assert "Alder" not in load(second, first.url).content()
    for page in (first, second):
        clear(page)
        page.context.close()


def test_a_download_opens_only_in_the_browser_that_asked_for_it(page, browser):
    open_table(page, "Alder", ward_table())
    stranger = arrive(browser, page.url)
    address, content = download_table_one(page)
    assert stranger.request.get(address).status == 404
    assert page.request.get(address).body() == content
    clear(page)
    assert page.request.get(address).status == 404
    stranger.context.close()


def test_a_dropped_connection_resumes_unless_the_data_was_cleared_meanwhile(browser, app_url):
    page, lines = new_page(browser), []
    # The page keeps its sockets where the test can close them.
    page.add_init_script(
        """window.WebSocket = class extends WebSocket {
            constructor(...given) { super(...given); window.line = this }
        }"""
    )
    page.on("websocket", lambda line: lines.append(line))
    open_table(load(page, app_url), "Alder", ward_table())
    with page.expect_websocket():
        page.evaluate("window.unreloaded = true; line.close()")
    expect(page.get_by_test_id("stApp")).to_have_attribute(
        "data-test-connection-state", "CONNECTED"
    )
    assert b"North" in download_table_one(page)[1]
    assert page.evaluate("window.unreloaded") and len(lines) == 2

    page.route("**/_stcore/health", lambda route: route.abort())
    page.evaluate("line.close()")
    clear(load(page.context.new_page(), app_url))
    assert "Alder" in page.content()
    page.unroute("**/_stcore/health")
    expect(page.locator("body")).not_to_contain_text("Alder")
    page.context.close()


def test_the_sidebar_is_narrow_and_the_disclaimer_shows_without_it(page, browser, app_url):
    assert sidebar(page).bounding_box()["width"] == SIDEBAR_PX
    tablet = arrive(browser, f"{app_url}/patient", viewport={"width": 768, "height": 1024})
    expect(sidebar(tablet)).to_have_attribute("data-collapsed", "true")
    expect(tablet.get_by_text(DISCLAIMER)).to_be_in_viewport(ratio=1)
    tablet.context.close()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take memory back in their time")
def test_clearing_empties_every_tab_and_returns_the_memory(browser, tmp_path):
    table = ward_table(5000, note_length=20_000)
    with serve(tmp_path / "log.txt") as url:
        port = f"--server.port={url.rpartition(':')[2]}"
        (server,) = (child for child in psutil.Process().children() if port in child.cmdline())
        page = arrive(browser, url)
        open_table(page, "Birch", ward_table())  # so that the libraries are already loaded
        clear(page)
        before = server.memory_info().rss
        (tmp_path / "Alder.csv").write_bytes(table)
        page.locator("input[type=file]").set_input_files(tmp_path / "Alder.csv")
        page.get_by_role("button", name="Accept").first.click()
        expect(sidebar(page)).to_contain_text("Alder")
        load(page, url)  # which leaves a disconnected session behind, holding the upload
        tab = load(page.context.new_page(), url)
        assert server.memory_info().rss - before > 1.5 * len(table)
        clear(tab)
        expect(main(page)).to_contain_text("removed from the server")
        # The allocator keeps some tens of megabytes; any one copy of the table is more.
        eventually(lambda: server.memory_info().rss - before < 0.8 * len(table))
        page.context.close()


def test_polling_for_progress_does_not_keep_an_idle_workspace(browser, tmp_path):
    (tmp_path / "hold").touch()
    with serve_held(tmp_path / "log.txt", tmp_path / "hold", {"BCCORE_IDLE_MINUTES": "0.3"}) as url:
        page = arrive(browser, url)
        open_table(page, "Alder", ward_table())
        start_training(page)
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        expect(main(page)).to_contain_text("After 0.3 minutes without use")
        settle(page)
        assert "Alder" not in page.content()
        page.context.close()
