"""The dashboard in Chromium, from a gesture to the last change on the screen."""

import shutil
import sys
import time
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.measuring import SHAPES, heading, line, write_table
from tests.browser import CHROMIUM_FLAGS, new_page, open_tab, press, serve, settle, visit

BARE = (sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py")))
QUIET = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
PATIENCE_MS = 1_800_000
DONE = "Estimate a patient's risk"

# Notes the first input event and the last change to the main area or to the script's state.
_WATCH = """() => {
  window.timing?.observer.disconnect();
  const app = document.querySelector('[data-testid=stApp]');
  const timing = window.timing = {began: null, ran: false, last: 0};
  for (const type of ['pointerdown', 'keydown', 'change'])
    addEventListener(type, () => timing.began ??= performance.now(), {once: true, capture: true});
  timing.observer = new MutationObserver(changes => {
    timing.ran ||= changes.some(change => change.target == app || change.attributeName == 'd');
    const main = document.querySelector('[data-testid=stMain]');
    if (changes.some(change => change.target == app || main.contains(change.target)))
      requestAnimationFrame(() => timing.last = performance.now());
  });
  timing.observer.observe(app, {subtree: true, childList: true, characterData: true,
    attributeFilter: ['data-test-script-state', 'd']});
}"""
# A very quick script can end before the browser has shown it as running.
_STILL = """() => timing.last && performance.now() - timing.last > (timing.ran ? 300 : 2000)
  && document.querySelector('[data-testid=stApp]').dataset.testScriptState == 'notRunning'
  && !document.querySelector('[data-testid=stMain] [data-testid=stProgress]')
  && !document.querySelector('[data-testid=stMain]').textContent.includes('Still sharpening')"""


def timed(page, gesture):
    page.evaluate(_WATCH)
    gesture()
    page.wait_for_function(_STILL, polling=100)
    return page.evaluate("(timing.last - timing.began) / 1000")


def typical(page, gesture, times=7):
    return float(np.median([timed(page, gesture) for _ in range(times)]))


def nudge(page, name):
    return lambda: page.get_by_role("slider", name=name).first.press("ArrowRight")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )


def arrive(browser, url):
    page = new_page(browser)
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    page.get_by_role("heading", level=1).wait_for()
    return page


def server():
    return next(
        child
        for child in psutil.Process().children()
        if "--server.headless=true" in child.cmdline()
    )


def peak_gibibytes():
    status = Path(f"/proc/{server().pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 2**20


def first_page(folder, options):
    heading("From starting the server to the first page", "bccore", "bare page", "ratio")
    starts = {
        "ours": ({}, lambda page: page.get_by_text("Your own table", exact=True)),
        "bare": ({"command": BARE}, lambda page: page.locator(".js-plotly-plot .bars")),
    }
    times = {name: [] for name in starts}
    with chromium() as browser:
        for name, (how, ready) in [*starts.items()] * 5:
            started = time.perf_counter()
            with serve(folder / "log.txt", *QUIET, **how) as url:
                page = arrive(browser, url)
                ready(page).wait_for()
                times[name].append(time.perf_counter() - started)
                page.context.close()
    ours, bare = (np.median(times[name]) for name in starts)
    line(f"{ours:.2f} s", f"{bare:.2f} s", f"{ours / bare:.1f}×")


def pages(folder, options, shapes=SHAPES):
    tables = {"WDBC": "Wisconsin", "SEER": "SEER"} if shapes is SHAPES else {}
    for name, (rows, columns) in shapes.items():
        tables[f"{name}, {rows:,} × {columns:,}"] = write_table(folder, rows, columns, options.seed)
    results = {}
    with chromium() as browser:
        bare = _bare_redraw(browser, folder)
        for table in tables.values():
            with serve(folder / "log.txt") as url:
                page = arrive(browser, url)
                for step, result in _walk(page, table, bare):
                    print(step, result, file=sys.stderr, flush=True)
                    results.setdefault(step, []).append(result)
                results.setdefault("server's peak memory", []).append(f"{peak_gibibytes():.1f} GiB")
                page.context.close()
    heading(f"In the browser; the bare page redraws in {bare:.2f} s", "step", *tables)
    for step, cells in results.items():
        line(step, *cells)


def _bare_redraw(browser, folder):
    with serve(folder / "log.txt", *QUIET, command=BARE) as url:
        page = arrive(browser, url)
        settle(page)
        seconds = typical(page, nudge(page, "Bars"))
        page.context.close()
    return seconds


def _field_changer(page):
    timed(page, page.get_by_role("button", name="Fill in an example").click)
    field = page.locator(".patient-form").get_by_role("textbox").first
    values = cycle([float(field.input_value()) + step for step in (1, 2)])

    def change():
        field.fill(str(next(values)))
        page.evaluate(_WATCH)
        field.press("Enter")

    return change


def _walk(page, table, bare):
    def ratio(gesture):
        seconds = typical(page, gesture)
        return f"{seconds:.2f} s, {seconds / bare:.1f}×"

    def click(role, name):
        return f"{timed(page, page.get_by_role(role, name=name).first.click):.1f} s"

    def slowest_tab():
        tabs = page.get_by_role("tab").all()[1:]
        return f"{max(timed(page, tab.click) for tab in tabs):.1f} s"

    settle(page)
    started = time.perf_counter()
    _open(page, table)
    yield "open the table", f"{time.perf_counter() - started:.1f} s"
    settle(page)
    yield "Data: slowest tab", slowest_tab()

    started = time.perf_counter()
    page.get_by_role("button", name="Compare models").first.click()
    _until(page, "Every figure is for patients", "[data-testid=stDataFrame] canvas")
    first = time.perf_counter() - started
    _until(page, DONE)
    whole = time.perf_counter() - started
    yield "compare", f"{whole:.1f} s"
    yield "first leaderboard row", f"{first:.1f} s, {first / whole:.0%}"
    settle(page)

    yield "open Evaluate", click("link", "Evaluate")
    yield "Evaluate: slowest tab", slowest_tab()
    open_tab(page, "What if I act on it?")
    yield "move the threshold", ratio(nudge(page, "Flag a patient"))

    yield "open Explain, until sharp", click("link", "Explain")
    open_tab(page, "One column")
    menu, turns = page.get_by_role("combobox", name="Column").first, iter(range(99))

    def plot_another():
        menu.click()
        option = page.get_by_role("option").nth(next(turns) % 3 + 1)
        option.wait_for()
        page.evaluate(_WATCH)
        option.click()

    yield "plot another feature", ratio(plot_another)

    yield "open Patient", click("link", "Patient")
    too_wide = page.get_by_text("too many for a form").count()
    yield "change a patient's field", "no form" if too_wide else ratio(_field_changer(page))

    yield "open Analyses", click("link", "Analyses")
    yield "Analyses: slowest tab", slowest_tab()

    visit(page, "Report")
    yield "build the report", click("button", "report")

    yield "open Transform", click("link", "Transform")
    timed(page, page.get_by_role("radio", name="Box–Cox").click)
    timed(page, page.get_by_text("Set λ myself").click)
    yield "move λ", ratio(nudge(page, "λ"))


def _until(page, text, selector="main"):
    """Playwright's own waits look only every half second, which would blur a short time."""
    shown = """([text, selector]) => document.querySelector(selector)
      && document.querySelector('main').textContent.includes(text)"""
    page.wait_for_function(shown, arg=[text, selector], polling=25)


def _open(page, table):
    if isinstance(table, Path):
        page.locator("input[type=file]").first.set_input_files(table)
        page.get_by_role("button", name="Accept", exact=True).click()
    else:
        page.get_by_role("button", name=table).first.click()
    page.get_by_role("button", name="Compare models", exact=True).first.wait_for()


def million_pages(folder, options):
    pages(folder, options, {"a million": (1_000_000, 30)})


def patient_field(folder, options):
    """One visitor changes a field, first alone and then while another trains on a long table."""
    heading("A patient's field", "bare page", "idle", "while models are fitted")
    with chromium() as browser:
        bare = _bare_redraw(browser, folder)
        with serve(folder / "log.txt") as url:
            page, trainer = arrive(browser, url), arrive(browser, url)
            _open(page, "SEER")
            press(page, "Compare models")
            press(page, DONE)
            change = _field_changer(page)
            idle = typical(page, change)
            _open(trainer, write_table(folder, *SHAPES["long"], options.seed))
            trainer.get_by_role("button", name="Compare models").first.click()
            trainer.get_by_role("button", name="Cancel").wait_for()
            busy = typical(page, change)
            assert trainer.get_by_role("button", name="Cancel").is_visible()
    line(f"{bare:.3f} s", *(f"{each:.2f} s, {each / bare:.1f}×" for each in (idle, busy)))


def five_users(folder, options):
    """Four visitors move λ in turn, first alone and then while a fifth trains on a long table."""
    heading("Five users", "idle", "while one trains", "ratio", "memory before, during, after")
    idle_minutes = {"BCCORE_IDLE_MINUTES": "0.5"}
    with chromium() as browser, serve(folder / "log.txt", env=idle_minutes) as url:
        visitors = [arrive(browser, url) for _ in range(4)]
        trainer = arrive(browser, url)
        _open(trainer, "Wisconsin")
        press(trainer, "Compare models")
        trainer.get_by_role("button", name=DONE).wait_for()  # so that every library is loaded
        before = server().memory_info().rss / 2**30
        for page in visitors:
            visit(page, "Transform")
            press(page, "Use the example cohort")
            timed(page, page.get_by_role("radio", name="Box–Cox").click)
            timed(page, page.get_by_text("Set λ myself").click)

        def responses():
            return np.median([timed(page, nudge(page, "λ")) for page in visitors * 3])

        idle = responses()
        trainer.context.close()
        trainer = arrive(browser, url)
        _open(trainer, write_table(folder, *SHAPES["long"], options.seed))
        trainer.get_by_role("button", name="Compare models").first.click()
        trainer.get_by_role("button", name="Cancel").wait_for()
        busy = responses()
        assert trainer.get_by_role("button", name="Cancel").is_visible()
        during = server().memory_info().rss / 2**30
        time.sleep(45)  # until every workspace has expired
        after = server().memory_info().rss / 2**30
    memory = f"{before:.2f}, {during:.2f}, {after:.2f} GiB"
    line(f"{idle:.2f} s", f"{busy:.2f} s", f"{busy / idle:.1f}×", memory)
