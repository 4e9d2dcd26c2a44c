"""The Explain page and `bccore explain`."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from bccore.cli.main import main
from bccore.cohorts.loading import inspect_table, load_table
from bccore.data.roles import Roles
from bccore.explanations import cohort
from bccore.explanations.shapley import explain
from bccore.paths import APP_FOLDER
from bccore.patients.scoring import one_patient, score_patients
from bccore.server.workspace import Workspace
from bccore.store.models import save_model
from tests.browser import open_tab, settle, until_it_takes
from tests.tables import patients, quick


@pytest.fixture
def files(mixed, tmp_path):
    data, model = mixed
    frame = data.frame[model.schema.names].head(4).astype(object)
    frame.iloc[1] = None
    frame.loc[2, "age"] = None
    frame.assign(note="x").iloc[:, ::-1].to_csv(tmp_path / "patients.csv", index=False)
    (tmp_path / "model.bccore").write_bytes(save_model(model))
    return frame, [str(tmp_path / "model.bccore"), str(tmp_path / "patients.csv")]


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as left:
        main(["explain", *arguments])
    return left.value.code, capsys.readouterr()


def test_json_keeps_the_files_order_and_refuses_an_empty_row(mixed, files, capsys):
    model, (frame, paths) = mixed[1], files
    status, printed = run(capsys, *paths, "--json")
    result = json.loads(printed.out)
    assert status == 0 and result["patients"][1]["risk"] is None
    assert "Refused" in result["patients"][1]["flags"]
    found = explain(model, model.schema.encode(frame))
    for row in (0, 2, 3):
        entry = result["patients"][row]
        assert entry["risk"] == pytest.approx(found.risks[row], abs=1e-6)
        assert result["base"] + sum(entry["contributions"].values()) == pytest.approx(entry["risk"])
        expected = dict(zip(model.schema.names, found.contributions[row], strict=True))
        assert entry["contributions"] == pytest.approx(expected, abs=1e-6)


def test_text_and_a_missing_column(files, capsys):
    frame, paths = files
    status, printed = run(capsys, *paths)
    assert status == 0 and printed.out.count("This patient") == 3 and "unknown" in printed.out
    frame.drop(columns="nodes").to_csv(paths[1], index=False)
    status, printed = run(capsys, *paths)
    assert status == 2 and "nodes" in printed.err and not printed.out


def test_a_sampled_patient_opens_with_the_risk_that_was_explained(mixed, monkeypatch):
    data, model = mixed
    monkeypatch.setattr(cohort, "MOST_PATIENTS", 70)
    found, rows = cohort.explain_cohort(data, model), cohort.sampled_rows(data, model)
    assert len(set(rows)) == len(found) == 70
    *_, last = cohort.sharpen_cohort(data, model)
    assert np.array_equal(last.contributions, found.contributions)
    for at in (0, np.isnan(found.x).any(axis=1).argmax()):
        patient = one_patient(model.schema, cohort.patient_values(data, rows[at]))
        assert score_patients(model, patient).risk[0] == pytest.approx(found.risks[at])


def test_models_with_other_columns_are_compared_by_name(mixed, train):
    data, stacking = mixed
    narrow = train(data, quick(models=("logistic",), select="anova", features=2))["logistic"]
    *_, found = cohort.compare_importances(data, [narrow, stacking])
    assert set(found.table.index) == set(stacking.schema.names)
    assert set(found.table.index[found.table[narrow.title] > 0]) == set(narrow.schema.names)
    assert set(found.table.index[:2]) == {"age", "marker"}


@pytest.mark.parametrize(
    ("tab", "words"),
    [
        ("Importance", "relies most on"),
        ("Every patient", None),
        ("One column", "The contribution of"),
        ("Most and least important", None),
        ("Across models", "All 2 models"),
    ],
)
def test_each_tab_answers(workspace, monkeypatch, tab, words):
    monkeypatch.setattr("bccore.ui.shell.open_page", lambda: workspace)
    app = AppTest.from_file(APP_FOLDER / "pages/explain.py", default_timeout=300)
    for _ in range(2):
        app.session_state["explain sections"] = tab
        app.run()
        for _, job in workspace.jobs.values():
            job.wait(300)
    assert not app.exception and not app.error
    assert len(app.get("plotly_chart")) == 1
    assert words is None or words in app.info[0].value
    assert sum("not what causes" in caption.value for caption in app.caption) == 1


def test_the_trees_tab_offers_a_tree_model_and_draws_each_view(workspace, monkeypatch):
    monkeypatch.setattr("bccore.ui.shell.open_page", lambda: workspace)
    monkeypatch.setattr(workspace, "model_name", "logistic")
    app = AppTest.from_file(APP_FOLDER / "pages/explain.py", default_timeout=300)

    def redraw():
        app.session_state["explain sections"] = "Inside the trees"
        app.run()
        assert not app.exception and not app.error

    redraw()
    assert "has none" in app.info[0].value
    next(button for button in app.button if button.label == "Explain XGBoost").click()
    redraw()
    for view, words, charts in [
        ("Contributions", "rely most on", 1),
        ("Most important", "rely most on", 1),
        ("Interactions", "strongest interaction", 2),
    ]:
        workspace.state["kept Tree view"] = view
        redraw()
        for _, job in workspace.jobs.values():
            job.wait(300)
        redraw()
        assert words in app.info[0].value and len(app.get("plotly_chart")) == charts


@pytest.fixture(scope="module")
def workspace():
    workspace = Workspace(recipe=quick(models=("logistic", "xgboost")))
    table = load_table(patients().drop(columns="months"))
    workspace.open_table(table, inspect_table(table, Roles(outcome="outcome", event=("dead",))))
    workspace.start_run()
    workspace.run.job.wait(300)
    return workspace


def test_clicking_a_point_opens_that_patient(page, app_url):
    page.goto(f"{app_url}/explain")
    page.get_by_role("button", name="Compare models on the example cohort").click()
    expect(page.get_by_text("From a random 200 of 569 patients")).to_be_visible()
    expect(page.get_by_text("Still sharpening")).to_have_count(0)
    open_tab(page, "One column")
    point = page.locator(".scatterlayer .point").first

    def point_at(wait):
        page.mouse.move(0, 0)
        point.hover(force=True)
        return page.locator(".hovertext .line").first.text_content(timeout=wait)

    def open_patient(wait):
        if point.count():
            point.click(force=True, timeout=wait)
        page.get_by_role("heading", name="Patient", level=1).wait_for(timeout=wait)

    title, value = until_it_takes(point_at).split(": ")
    until_it_takes(open_patient)
    settle(page)
    entered = page.get_by_role("textbox", name=title).input_value()
    assert float(entered) == pytest.approx(float(value.replace(",", "")), rel=1e-3)
