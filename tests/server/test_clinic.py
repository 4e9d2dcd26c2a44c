import sys

import pytest
from playwright.sync_api import expect

from bccore.cli.main import main as bccore
from bccore.cohorts.loading import build_dataset, load_table
from bccore.data.roles import Roles
from bccore.paths import APP_FOLDER
from bccore.store.models import save_model
from bccore.ui.shell import DISCLAIMER, PAGES
from tests.browser import open_tab, press, serve, settle
from tests.patients.clinic import trained
from tests.server.ward import arrive, clear, load, main, upload, ward_table


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    data = build_dataset(load_table(ward_table(), "ward.csv"), Roles())
    path = tmp_path_factory.mktemp("clinic") / "ward.bccore"
    path.write_bytes(save_model(trained(data, "logistic")))
    return path


def test_a_clinic_has_one_page_and_one_model(browser, model_file, tmp_path):
    with serve(tmp_path / "log.txt", "--model", str(model_file)) as url:
        page = arrive(browser, url)
        for name in PAGES:
            load(page, f"{url}/{name}")
            expect(page.get_by_role("heading", level=1)).to_have_text("Patient")
        load(page, f"{url}/patient")
        assert page.get_by_role("dialog").count() == 0
        expect(page.get_by_text(DISCLAIMER)).to_be_visible()
        assert page.get_by_test_id("stSidebarNavLink").count() == 0
        press(page, "Fill in an example")
        expect(page.locator(".risk-card .risk")).to_contain_text("%")
        settle(page)  # so that what is absent is not merely yet to be drawn
        assert page.locator("input[type=file]").count() == 0
        assert page.get_by_role("button", name="saved model").count() == 0
        assert page.get_by_role("button", name="Save this model").count() == 0

        open_tab(page, "A file of patients")
        upload(page, "Cedar", ward_table(20, seed=1))
        expect(page.get_by_role("button", name="Download as CSV")).to_be_visible()
        clear(page)
        expect(main(page)).to_contain_text("No risk is shown until")
        page.context.close()


def test_streamlit_run_takes_the_model_from_the_environment(browser, model_file, tmp_path):
    command = (sys.executable, "-m", "streamlit", "run", str(APP_FOLDER / "app.py"))
    env = {"BCCORE_MODEL": str(model_file)}
    with serve(tmp_path / "log.txt", env=env, command=command, cwd=tmp_path) as url:
        page = arrive(browser, url)
        expect(main(page)).to_contain_text("No risk is shown until")
        page.context.close()


@pytest.mark.parametrize("content", [None, b"", b"age,size\n50,20\n", b"PK\x03\x04 cut short"])
def test_a_bad_model_is_refused_before_the_server_starts(content, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_, **__: pytest.fail("It started"))
    if content is not None:
        (tmp_path / "bad.bccore").write_bytes(content)
    with pytest.raises(SystemExit) as ended:
        bccore(["app", "--model", str(tmp_path / "bad.bccore")])
    message = capsys.readouterr().err
    assert ended.value.code == 2
    assert message.startswith("Error: ") and message.count("\n") == 1
