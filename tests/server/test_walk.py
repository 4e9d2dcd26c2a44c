"""One upload through every page and download, watched for anything that leaves or lingers."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlparse

from playwright.sync_api import expect

from bccore.ui.shell import DISCLAIMER, PAGES
from tests.browser import new_page, open_tab, press, serve, settle, visit
from tests.server.ward import (
    MARKERS,
    download,
    finish_training,
    load,
    main,
    open_table,
    start_training,
    upload,
    ward_table,
)

LOOPBACK = {"127.0.0.1", "localhost", "::1"}


def markers_in(content):
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    content = content.lower()
    return {kind for kind, marker in MARKERS.items() if marker.lower().encode() in content}


ROOT = Path(__file__).parents[2]


class Watch:
    """A home, a temporary and a working folder for a process, and notes on what it does."""

    def __init__(self, root):
        self.root, self.work, self.log = root, root / "work", root / "log.txt"
        for name in ("home", "tmp", "work"):
            (root / name).mkdir()
        self.env = {
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "PYTHONPATH": os.pathsep.join(map(str, (Path(__file__).with_name("watched"), ROOT))),
            "PYTHONDONTWRITEBYTECODE": "1",
            "WATCH_NOTES": str(root / "notes.jsonl"),
            "BCCORE_DEBUG": "",
        }

    def noted(self, kind):
        notes = map(json.loads, (self.root / "notes.jsonl").read_text().splitlines())
        return {what for noted, what in notes if noted == kind}

    def marked_files(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path.name for path in files if markers_in(path.read_bytes())}


def watch_requests(page):
    hosts = set()

    def note(request):
        if not request.url.startswith(("data:", "blob:")):
            hosts.add(urlparse(request.url).hostname)

    page.context.on("request", note)
    page.on("websocket", note)
    return hosts


def look_through(page, title):
    """Open each tab of a page, and download each of its tables."""
    visit(page, title)
    expect(page.get_by_text(DISCLAIMER)).to_have_count(1)
    files = []
    for tab in main(page).get_by_role("tablist").first.get_by_role("tab").all() or [None]:
        if tab:
            tab.click()
            settle(page)
        expect(page.get_by_test_id("stProgress")).to_have_count(0)
        for button in page.get_by_role("button", name="Download CSV").all():
            files.append(download(page, button)[1])
    return files


def take(page, name):
    return download(page, page.get_by_role("button", name=name))[1]


def test_nothing_of_an_upload_leaves_the_machine_or_stays_on_it(browser, tmp_path):
    watch, table = Watch(tmp_path), ward_table(300, note_length=4000)
    assert len(table) > 2**20 and markers_in(table) == set(MARKERS)
    page = new_page(browser)
    requested = watch_requests(page)
    with serve(watch.log, env=watch.env, cwd=watch.work) as url:
        open_table(load(page, url), "Cedar", table)
        start_training(page)
        finish_training(page)
        tables = {title: look_through(page, title) for title, _ in PAGES.values()}
        assert {title for title in tables if tables[title]} >= {"Data", "Compare", "Evaluate"}

        open_tab(page, "Write a report")
        press(page, "Build the report")
        shared = {"report": take(page, "Download the report")}
        shared["recipe"] = take(page, "Download the recipe")
        visit(page, "Patient")
        open_tab(page, "One patient")
        press(page, "Fill in an example")
        shared["summary"] = take(page, "Summary to print")
        press(page, "Save this model")
        shared["model"] = take(page, "Download the model")
        page.keyboard.press("Escape")
        open_tab(page, "A file of patients")
        upload(page, "Damson", table)
        # The user's own rows, asked for by name, do hold the markers.
        assert markers_in(take(page, "Download as CSV")) == set(MARKERS)
        assert markers_in(take(page, "Download as Excel")) == set(MARKERS)
        page.set_content(shared["report"].decode())
    page.context.close()

    assert requested == {"127.0.0.1"}
    assert watch.noted("host") <= LOOPBACK
    # Importing shap has matplotlib list this machine's fonts, before it is given any row.
    fonts = {file for file in watch.noted("file") if "/matplotlib/fontlist-" in file}
    assert watch.noted("file") - fonts <= {"/dev/null"}
    assert watch.marked_files() == set()
    assert {name: found for name, file in shared.items() if (found := markers_in(file))} == {}


def run_watched(watch, program):
    with watch.log.open("w") as log:
        command = [sys.executable, "-c", program]
        subprocess.run(command, env=watch.env, cwd=watch.work, stdout=log, stderr=log, check=True)


CARELESS = f"""
import logging, socket, tempfile, warnings
from starlette.formparsers import MultiPartParser

with tempfile.SpooledTemporaryFile(MultiPartParser.spool_max_size) as upload:
    upload.write(bytes(2**21))
warnings.warn("Unknown category {MARKERS["category"]}")
cell = "{MARKERS["id"]}"  # not on the failing line, whose source a traceback may show
try:
    float(cell)
except ValueError as error:
    logging.getLogger("any library").exception("Cannot convert %s", error)
"""


def test_the_watch_catches_a_server_that_is_not_protected(tmp_path):
    watch = Watch(tmp_path)
    # An audit event alone: nothing is contacted.
    contact = "import sys; sys.audit('socket.connect', None, ('elsewhere.invalid', 443))"
    keep = f"open('kept.csv', 'w').write('{MARKERS['notes']}')"
    run_watched(watch, f"{CARELESS}\n{contact}\n{keep}")
    assert watch.noted("host") == {"elsewhere.invalid"}
    assert any(name.startswith(watch.env["TMPDIR"]) for name in watch.noted("file"))
    assert watch.marked_files() == {"log.txt", "kept.csv"}


def test_a_protected_server_spools_nothing_and_logs_no_values(tmp_path):
    watch = Watch(tmp_path)
    protect = (
        "from streamlit import config; config.set_option('logger.enableRich', False)\n"
        "from bccore.server.patches import apply_patches; apply_patches()"
    )
    run_watched(watch, f"{protect}\n{CARELESS}")
    assert watch.noted("file") == watch.marked_files() == set()
    assert "ValueError" in watch.log.read_text() and "UserWarning" in watch.log.read_text()


def test_the_watch_catches_a_request_from_a_page(browser):
    page = new_page(browser)
    requested = watch_requests(page)
    page.route("**/*", lambda route: route.abort())  # so that nothing is really sent
    page.set_content('<img src="http://elsewhere.invalid/pixel.png">')
    assert requested == {"elsewhere.invalid"}
    page.context.close()
