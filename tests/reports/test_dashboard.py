"""The report against the dashboard's own pages, and against the command line."""

import json
from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

import bccore
from bccore.cli.main import main
from bccore.cohorts.loading import inspect_table, load_table
from bccore.data.roles import Roles
from bccore.data.table_one import table_one
from bccore.errors import BccoreError
from bccore.files.table import ReadOptions
from bccore.models.recipe import Recipe
from bccore.paths import APP_FOLDER
from bccore.server.workspace import Workspace
from bccore.store.project import Source
from bccore.store.recipes import RecipeFile
from bccore.ui.report.repeat import run_recipe
from tests.evaluation.views import open_view
from tests.reports.reading import Report

RECIPE = Recipe(models=("logistic", "cox", "naive-bayes"), transform="box-cox", seed=3)


def open_page(workspace, name, section=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bccore.ui.shell.open_page", lambda: workspace)
        app = AppTest.from_file(APP_FOLDER / f"pages/{name}.py", default_timeout=300)
        app = open_view(app, section) if section else app.run()
        if name == "report":
            next(b for b in app.button if b.label == "Build the report").click().run()
            workspace.jobs["report"][1].wait(300)
    assert not app.exception
    return app


def train(workspace, roles, recipe):
    table = workspace.table or load_table("gbsg")
    workspace.open_table(table, inspect_table(table, roles))
    workspace.recipe = recipe
    workspace.start_run()
    workspace.run.job.wait(300)


@pytest.fixture(scope="module")
def workspace():
    """The shown run is the second of two, and the settings have changed since."""
    workspace = Workspace()
    train(workspace, Roles(), RECIPE)
    train(workspace, Roles(drop=("er",)), RECIPE)
    workspace.open_table(workspace.table, inspect_table(workspace.table, Roles(drop=("pgr",))))
    workspace.recipe = replace(RECIPE, transform="log1p")
    return workspace


@pytest.fixture(scope="module")
def report(workspace):
    open_page(workspace, "report")
    return Report(workspace.jobs["report"][1].result.html)


def test_it_describes_the_shown_run(report):
    assert "The Box–Cox transform" in report.text
    assert "Left out by choice:  'er'." in report.text
    assert "1 other recipe was tried" in report.text


def test_the_leaderboard_is_the_compare_pages(workspace, report):
    shown = open_page(workspace, "compare").dataframe[0].value.to_dict("records")
    risks = report.records("Discrimination and calibration of each model")
    flags = report.records("Each model at its threshold")
    assert len(shown) == 4
    for on_screen, first, second in zip(shown, risks, flags, strict=True):
        printed = first | second
        assert printed["AUC"] == on_screen["AUC"]
        for column in ("Model", "Brier score", "Sensitivity", "Specificity", "Accuracy", "DOR"):
            assert printed[column].split(" (")[0] == on_screen[column]


@pytest.mark.parametrize(
    ("section", "caption", "first_column"),
    [
        ("All statistics", "All statistics", 0),
        ("Differences", "Logistic regression, minus each other model", 1),
        ("Subgroups", "By Age (years)", 0),
        ("Odds and hazard ratios", "Odds ratios", 0),
        ("Over time", "Performance over time", 0),
    ],
)
def test_the_tables_are_the_evaluate_pages(workspace, report, section, caption, first_column):
    shown = open_page(workspace, "evaluate", section).dataframe[0].value
    rows = shown.drop(columns="Note", errors="ignore").to_numpy()[:, first_column:].tolist()
    assert len(rows) > 1
    assert [row[first_column:] for row in report.tables[caption][1:]] == rows


@pytest.mark.parametrize(
    "section", ["ROC", "Calibration", "Confusion matrix", "Net benefit", "Over time"]
)
def test_the_sentences_are_the_evaluate_pages(workspace, report, section):
    sentence = open_page(workspace, "evaluate", section).info[0].value
    assert sentence.replace("\u2060", "").replace("\\", "") in report.text


def test_importance_is_the_explain_pages(workspace, report):
    open_page(workspace, "explain")
    job = workspace.jobs["explain"][1]
    job.wait(300)
    bars = report.figures["Importance of each predictor"]["data"][0]["x"]
    assert bars == pytest.approx(100 * job.latest.importance[job.latest.ranking])


def test_table_one_is_the_data_pages(workspace, report):
    shown = table_one(workspace.run.data).iloc[:, :-2]
    printed = [row[:-2] for row in report.tables["The patients, by outcome"]]
    assert printed == [list(shown.columns), *shown.to_numpy().tolist()]


def command(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["report", *map(str, arguments)])
    return stopped.value.code


def test_the_recipe_gives_the_same_report_on_the_command_line(workspace, report, tmp_path):
    recipe, output, saved = (tmp_path / name for name in ("in.json", "out.html", "out.json"))
    recipe.write_bytes(workspace.run.choices.to_json())
    options = "--recipe", recipe, "--recipes-tried", 1, "--save-recipe", saved
    assert command("gbsg", *options, "--output", output) == 0
    again = Report(output.read_text(encoding="utf-8"))
    assert (again.tables, again.figures) == (report.tables, report.figures)
    assert json.loads(saved.read_bytes()) == json.loads(recipe.read_bytes())


def test_python_takes_the_commands_options(tmp_path):
    path = tmp_path / "out.html"
    bccore.report("gbsg", path, models="logistic", subgroup="grade", recipes_tried=2)
    report = Report(path.read_text(encoding="utf-8"))
    assert [title for title in report.tables if title.startswith("By ")] == ["By Grade"]
    assert "2 other recipes were tried" in report.text


@pytest.mark.parametrize(
    "options", [("--model", "cox"), ("--subgroup", "diagnosis"), ("--subgroup", "nothing")]
)
def test_bad_options_are_refused_before_training(options, tmp_path, capsys):
    assert command("wdbc", "--output", tmp_path / "out.html", *options) == 2
    assert capsys.readouterr().err.startswith("Error: ")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "choices",
    [
        RecipeFile(roles=Roles(outcome="absent")),
        RecipeFile(Recipe(split_by="absent")),
        RecipeFile(Recipe(models=("cox",)), Roles(yes_no=True)),
        RecipeFile(reading=ReadOptions(separator="|")),
    ],
)
def test_a_recipe_that_does_not_fit_changes_nothing(workspace, choices):
    before = workspace.table, workspace.inspection, workspace.recipe, workspace.run
    with pytest.raises(BccoreError):
        run_recipe(workspace, Source("gbsg"), choices)
    assert (workspace.table, workspace.inspection, workspace.recipe, workspace.run) == before
