import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from bccore.paths import APP_FOLDER
from bccore.server.workspace import Workspace
from bccore.ui import shell


@pytest.fixture
def workspace(monkeypatch):
    workspace = Workspace()
    monkeypatch.setattr(shell, "open_page", lambda: workspace)
    return workspace


@pytest.fixture
def page(workspace):
    return AppTest.from_file(APP_FOLDER / "pages/data.py", default_timeout=60).run()


def click(page, label):
    next(button for button in page.button if button.label.strip("*") == label).click().run()


def upload(page, content, name="own.csv"):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    page.file_uploader[0].set_value((name, content, "text/csv")).run()


def errors(page):
    return " ".join(error.value for error in page.error)


def test_one_click_opens_a_cohort_and_every_tab_draws(page, workspace):
    click(page, "GBSG")
    assert "recurrence or death within 5 years" in page.info[0].value
    assert "Compare models" in [button.label for button in page.button]
    for position, title in enumerate([tab.label for tab in page.tabs]):
        page.session_state["data sections"] = title
        page.run()
        assert page.tabs[position].children
        assert not page.exception


@pytest.mark.parametrize(
    ("events", "cause"), [(None, "empty"), (0, "single class"), (3, "too few")]
)
def test_a_failed_upload_names_the_cause_and_loses_nothing(
    page, workspace, patients, events, cause
):
    click(page, "GBSG")
    before = workspace.data
    upload(
        page,
        b""
        if events is None
        else patients.assign(status=np.where(patients.index < events, "dead", "alive")),
    )
    assert cause in errors(page)
    assert workspace.data is before


def test_the_event_and_then_the_follow_up_are_confirmed(page, workspace, patients):
    months = np.random.default_rng(0).integers(1, 120, 400)
    upload(page, patients.assign(status=np.resize([2, 4, 2], 400), followup=months))
    assert workspace.data is None
    page.pills[0].set_value("4").run()
    click(page, "Confirm")
    assert workspace.inspection.outcome.title == "status = 4"
    assert all(button.disabled for button in page.button if button.label.startswith("Accept"))
    click(page, "Confirm")
    click(page, "Accept")
    assert workspace.data.outcome.title == "status = 4 within 5 years"


def test_dates_are_proposed_and_dropped_with_their_outcome(page, workspace, patients):
    start = pd.Series(pd.date_range("2010-01-01", periods=400))
    days = np.random.default_rng(0).integers(30, 3600, 400)
    end, dead = start + pd.to_timedelta(days, "D"), patients["status"] == "dead"
    dates = {"surgery": start, "died on": end.where(dead), "last seen": end.mask(dead)}
    upload(page, patients.assign(**dates, smoker=np.resize(["yes", "no"], 400)))
    click(page, "Confirm")
    click(page, "Accept")
    assert workspace.data.outcome.title == "status = dead within 5 years"
    assert workspace.data.observed.time == pytest.approx(days / 365.25)

    panel = f"change outcome {hash((workspace.table, workspace.inspection.roles))}"
    page.session_state[panel] = True
    page.run().selectbox[0].set_value("smoker")
    page.session_state[panel] = True
    page.run()
    page.session_state[panel] = True
    click(page, "Apply")
    assert workspace.data is None  # another outcome calls for another look
    click(page, "Accept")
    assert workspace.data.outcome.title == "smoker = yes"


def test_nothing_is_trained_before_an_upload_is_accepted(page, workspace, patients):
    noise = np.random.default_rng(0).normal(size=400)
    upload(page, patients.assign(v1=(patients["status"] == "dead") * 1.6 + noise))
    workspace.start_run()
    assert (workspace.data, workspace.runs) == (None, [])
    for name in ("compare", "transform", "genes", "explain"):
        other = AppTest.from_file(APP_FOLDER / f"pages/{name}.py", default_timeout=60).run()
        assert [button.label for button in other.button] == ["Go to the Data page"]
    (doubted,) = page.checkbox
    doubted.uncheck().run()
    click(page, "Accept")
    assert [column.name for column in workspace.data.predictors] == [*patients.columns[:4]]


def test_a_column_is_read_again_in_one_click(page, workspace, patients):
    upload(page, patients.assign(v1=np.random.default_rng(0).integers(400, 1000, 400) * 3 + 40_000))
    click(page, "Accept")
    click(page, "Read as dates")
    assert workspace.data.column("v1").kind == "date"


def test_a_remedy_takes_one_click(page, workspace, patients):
    upload(page, patients.assign(v1=(patients["status"] == "dead") * 1))
    click(page, "Accept")
    assert len(workspace.data.predictors) == 4
    click(page, "Use it anyway")
    assert (len(workspace.data.predictors), workspace.data.findings[0].severity) == (5, "serious")


def test_a_file_that_is_no_saved_model_loses_nothing(page, workspace):
    click(page, "GBSG")
    before = workspace.data
    box = next(box for box in page.file_uploader if box.label == "Open a saved model")
    box.set_value(("notes.txt", b"no model", "text/plain")).run()
    assert "model" in errors(page)
    assert workspace.data is before


def test_an_outcome_near_either_end_is_offered_first_with_its_evident_event(page, workspace):
    flags = np.random.default_rng(0).integers(0, 2, (200, 5))
    upload(page, pd.DataFrame(flags, columns=["pcos", "acne", "smoker", "hirsute", "runner"]))
    assert page.selectbox[0].options[:2] == ["runner", "pcos"]
    page.selectbox[0].set_value("pcos").run()
    click(page, "Confirm")
    click(page, "Accept")
    assert workspace.data.outcome.title == "pcos = 1"


def test_competing_codes_are_asked_about_with_the_follow_up(page, workspace, patients):
    months = np.random.default_rng(0).integers(1, 150, 400)
    upload(page, patients.assign(status=np.resize([0, 1, 2], 400), **{"survival months": months}))
    page.button_group[-1].set_value(["1"]).run()
    click(page, "Confirm")
    assert next(button for button in page.button if button.label == "Confirm").disabled
    next(each for each in page.multiselect if each.label == "Competing events").select("2").run()
    click(page, "Confirm")
    click(page, "Accept")
    assert workspace.data.observed.competes.sum() == 133
