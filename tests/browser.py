"""A dashboard on loopback, and the few gestures that browser tests are made of."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

from bccore.server.jobs import UNEXPECTED

PATIENCE_MS = 120_000
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update"]
# A busy server may not have begun the script yet, which looks the same as having finished it.
_NOTE_UNANSWERED = """window.WebSocket = class extends WebSocket {
    constructor(...given) {
        super(...given)
        this.addEventListener("message", () => window.unanswered = false)
    }
    send(message) { window.unanswered = true; super.send(message) }
}"""
expect.set_options(timeout=PATIENCE_MS)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(log, *options, env=None, cwd=None, command=(sys.executable, "-m", "bccore", "app")):
    """Yields the address of `bccore app`, whose output goes to the file `log`."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with log.open("w") as output:
        server = subprocess.Popen(
            [*command, *options, f"--server.port={port}", "--server.headless=true"],
            stdout=output,
            stderr=subprocess.STDOUT,
            env={**os.environ, **(env or {})},
            cwd=cwd,
        )
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(1200):
            assert server.poll() is None, log.read_text()
            try:
                direct.open(f"{url}/_stcore/health").close()
                break
            except OSError:
                time.sleep(0.05)
        yield url
    finally:
        server.kill()
        server.wait()


def serve_held(log, hold_file, env):
    """As `serve`, but runs stay unfinished for as long as `hold_file` exists."""
    command = (sys.executable, "-P", Path(__file__).with_name("held_app.py"), "app")
    return serve(log, env={**env, "HOLD_FILE": str(hold_file)}, command=command)


def new_page(browser, **options):
    """A new visitor, with no cookies, on a small laptop."""
    context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(_NOTE_UNANSWERED)
    return context.new_page()


def settle(page):
    """Wait until the script has finished, and check that it did not fail."""
    app = page.get_by_test_id("stApp")
    for _ in range(2):
        page.wait_for_function("() => !window.unanswered", polling=50)
        page.wait_for_timeout(250)
        expect(app).to_have_attribute("data-test-script-state", "notRunning")
    assert page.get_by_test_id("stException").count() == 0
    assert page.get_by_text(UNEXPECTED).count() == 0


def visit(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title, level=1)).to_be_visible()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def until_it_takes(gesture):
    """Repeats a gesture that a page in motion can miss, as a person would.

    It is given the milliseconds for which to wait for its effect.
    """
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while True:
        try:
            return gesture(3000)
        except BrowserTimeout:
            if time.monotonic() > deadline:
                raise


def pick(page, label, option):
    """Pick from a select box, without waiting for the answer."""
    menu = page.get_by_role("combobox", name=label).first

    def attempt(wait):
        # A menu shuts if anything around it scrolls, as an expander does while it unfolds.
        if menu.get_attribute("aria-expanded") != "true":
            menu.click()
        page.get_by_role("option", name=option).first.click(timeout=wait)

    until_it_takes(attempt)


def choose(page, label, option):
    pick(page, label, option)
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).first.click()
    settle(page)
