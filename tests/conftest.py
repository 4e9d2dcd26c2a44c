import os
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real cohorts and papers, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("../shared, with the real cohorts and the papers, is absent")
    return SHARED


@pytest.fixture
def cohort_files(shared, monkeypatch):
    """Lets the downloadable cohorts load without a network."""
    folder = shared / "data" / "cohorts"
    monkeypatch.setenv("BCCORE_DATA_DIR", str(folder))
    return folder


@pytest.fixture
def cohort_file(request):
    """Finds a cohort's file by name. Only one that is not bundled needs ../shared."""

    def find(name):
        bundled = files("bccore.cohorts") / name
        return bundled if bundled.is_file() else request.getfixturevalue("cohort_files") / name

    return find


@pytest.fixture(scope="session")
def browser():
    """Chromium, from the PATH or from the CHROMIUM variable."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    from tests.browser import CHROMIUM_FLAGS

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def hold_file(tmp_path_factory):
    return tmp_path_factory.mktemp("hold") / "hold"


@pytest.fixture
def release_training(hold_file):
    """Runs in the dashboard stop after their first model, until the test calls this."""
    hold_file.touch()
    yield hold_file.unlink
    hold_file.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def app_url(browser, hold_file, tmp_path_factory):
    """One dashboard for all browser tests; each of them is a separate visitor."""
    from tests.browser import serve_held

    env = {"BCCORE_DATA_DIR": str(SHARED / "data" / "cohorts")}
    with serve_held(tmp_path_factory.mktemp("server") / "log.txt", hold_file, env) as url:
        yield url


@pytest.fixture
def page(browser, app_url):
    from tests.browser import new_page, settle

    page = new_page(browser)
    page.goto(app_url)
    settle(page)
    yield page
    page.context.close()
