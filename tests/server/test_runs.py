"""Results stay with the table, columns and settings that made them, and say which those were."""

import io
import json
import time
from dataclasses import replace

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import bccore
from bccore.cli.main import main
from bccore.cohorts.loading import load_table
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.files.table import ReadOptions
from bccore.models.recipe import Recipe
from bccore.server.deployment import deployment
from bccore.server.jobs import Job
from bccore.server.sessions import Visits
from bccore.server.workspace import Workspace
from bccore.store.project import Source
from bccore.store.project_file import load_project, save_project
from bccore.store.recipes import RecipeFile
from bccore.ui.data.draft import open_source
from bccore.ui.evaluate.second import last_second_cohort, note_second_cohort, second_key
from bccore.ui.project import project_of, workspace_of
from bccore.ui.report.repeat import run_recipe
from bccore.validation.external import SecondCohort
from bccore.workflows.choices import load
from tests.reports.test_dashboard import open_page
from tests.store.keep_project import QUICK, ROLES, clinic, csv, open_question, train

CLINIC = Source(csv(clinic()), "clinic.csv")
STATUS = Roles("died", ("yes",), drop=("months",), yes_no=True)


def test_labels_say_what_differs():
    workspace = Workspace()
    train(workspace, CLINIC)
    assert workspace.label(workspace.run) == "Run 1: clinic.csv"
    train(workspace, CLINIC, replace(ROLES, drop=("size",)))
    train(workspace, CLINIC, replace(ROLES, horizon=12))
    train(workspace, CLINIC, recipe=replace(QUICK, seed=7))
    assert [workspace.label(run) for run in workspace.runs] == [
        "Run 1: died = yes within 2 years; 3 predictors; seed 0",
        "Run 2: died = yes within 2 years; without size; seed 0",
        "Run 3: died = yes within 1 year; 3 predictors; seed 0",
        "Run 4: died = yes within 2 years; 3 predictors; seed 7",
    ]


def test_labels_name_the_roles_that_differ():
    workspace, roles = Workspace(), replace(STATUS, derive=("old = age > 60",))
    changes = {}, {"treatment": ("grade",)}, {"case_control": True}, {"derive": ("old = age > 70",)}
    for change in changes:
        train(workspace, CLINIC, replace(roles, **change))
    assert [workspace.label(run) for run in workspace.runs] == [
        "Run 1: old = age > 60",
        "Run 2: old = age > 60; grade as treatment",
        "Run 3: old = age > 60; case-control",
        "Run 4: old = age > 70",
    ]


def test_a_second_file_of_the_same_name_does_not_inherit_its_unit():
    def script(workspace, tables):
        from bccore.ui.evaluate.uploads import choose_roles

        choose_roles(workspace, tables[-1])

    def unit():
        return next(menu for menu in app.run().selectbox if menu.label.startswith("Unit of"))

    first, second = (
        load_table(csv(clinic(seed=seed).rename(columns={"months": "time"})), "export.csv")
        for seed in (0, 1)
    )
    app = AppTest.from_function(script, args=(Workspace(), tables := [first]), default_timeout=60)
    unit().select("months")
    assert unit().value == "months"
    tables.append(second)
    assert unit().value is None


def test_a_second_table_has_a_menu_of_its_sheets_also_after_a_save():
    def script(workspace):
        import streamlit as st

        from bccore.ui.evaluate.uploads import uploaded_table

        st.text(len(uploaded_table(workspace, "Others", "others").frame))

    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for sheet, rows in (("North", 30), ("South", 20)):
            clinic(rows).to_excel(writer, sheet_name=sheet, index=False)
    app = AppTest.from_function(script, args=(workspace := open_question(),), default_timeout=60)
    app.run().file_uploader[0].set_value(("a.xlsx", book.getvalue(), "application/zip")).run()
    assert (app.selectbox[0].value, app.text[0].value) == ("North", "30")
    assert app.selectbox[0].select("South").run().text[0].value == "20"
    again = workspace_of(load_project(save_project(project_of(workspace))))
    app = AppTest.from_function(script, args=(again,), default_timeout=60).run()
    assert (app.selectbox[0].value, app.text[0].value) == ("South", "20")
    assert app.selectbox[0].select("North").run().text[0].value == "30"


def test_each_table_keeps_its_second_cohort():
    workspace = Workspace()
    for seed in (0, 1):
        run = train(workspace, Source(csv(clinic(seed=seed)), "clinic.csv"))
        other = load_table(csv(clinic(seed=seed + 2)), f"other {seed}.csv")
        note_second_cohort(workspace, run.data, SecondCohort(other))
    again = workspace_of(load_project(save_project(project_of(workspace))))
    names = [last_second_cohort(again, run.data).table.name for run in again.runs]
    assert names == ["other 0.csv", "other 1.csv"]
    assert len({second_key(run.table) for run in again.runs}) == 2


def test_another_sheet_or_file_of_the_same_name_starts_afresh():
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for seed, sheet in enumerate(("North", "South")):
            clinic(seed=seed).to_excel(writer, sheet_name=sheet, index=False)
    workspace, source = Workspace(), Source(book.getvalue(), "clinic.xlsx")
    recipe, north = replace(QUICK, transform="box-cox", resample="smote"), ReadOptions("North")
    first = train(workspace, source, STATUS, recipe, north)
    namesake = Source(csv(clinic(seed=5)), source.name)
    for other, reading in ((source, ReadOptions("South")), (namesake, ReadOptions())):
        open_source(workspace, other, reading, STATUS)
        assert (workspace.run, workspace.recipe) == (None, Recipe())
    assert workspace.label(train(workspace, namesake, STATUS, recipe)).endswith("xlsx (file 2)")
    assert workspace.others_tried(workspace.run) == 0
    open_source(workspace, source, replace(north, kinds=(("age", "number"),)), STATUS)
    assert (workspace.run, workspace.recipe) == (first, recipe)


def test_a_cancelled_run_is_marked_on_every_page():
    workspace = Workspace()
    run = train(workspace, CLINIC)
    planned = replace(run.comparison, recipe=replace(QUICK, models=("logistic", "cox")))
    job = Job.ended(replace(run.job.latest, result=planned), cancelled=True)
    workspace.run = workspace.runs[0] = replace(run, job=job)
    for name in ("compare", "evaluate", "patient"):
        assert "Cancelled after 1 of 2 models" in open_page(workspace, name).caption[0].value


def test_the_last_model_cannot_be_switched_off():
    workspace = Workspace()
    train(workspace, CLINIC)
    app = open_page(workspace, "compare")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bccore.ui.shell.open_page", lambda: workspace)
        app.session_state["settings"] = True
        app.run().pills(key="models").set_value([])
        app.session_state["settings"] = True
        assert "at least one model" in app.run().toast[0].value
    assert workspace.recipe.models == ("logistic",)


@pytest.fixture
def recipe(tmp_path):
    path = tmp_path / "recipe.json"
    path.write_bytes(load("rotterdam", {"models": "logistic"})[1].to_json())
    return path


def test_a_recipe_is_refused_on_another_table_in_every_interface(recipe, capsys):
    resolved = json.loads(recipe.read_bytes())["resolved"]
    assert "nodes" in resolved["predictors"] and resolved["horizon"]
    with pytest.raises(BccoreError, match=r"does not fit .*WDBC.*: it lacks .*'age'"):
        bccore.compare("wdbc", recipe=recipe)
    with pytest.raises(SystemExit, match="2"):
        main(["compare", "wdbc", "--recipe", str(recipe)])
    assert "does not fit" in capsys.readouterr().err
    with pytest.raises(BccoreError, match="does not fit"):
        run_recipe(Workspace(), Source("wdbc"), RecipeFile.from_json(recipe.read_bytes()))
    assert "age" not in load("rotterdam", {"recipe": recipe, "drop": "age"})[1].resolved.predictors


def test_a_recipe_keeps_to_its_own_outcome_and_columns(tmp_path):
    path, frame = tmp_path / "recipe.json", clinic().drop(columns=["months", "seen"])
    data, choices = load(frame, {})
    path.write_bytes(choices.to_json())
    wider = frame.assign(weight=clinic(seed=1)["age"])
    assert load(wider, {"recipe": path})[0].fingerprint == data.fingerprint
    with pytest.raises(BccoreError, match="'age' is no predictor here"):
        load(frame.assign(age=60), {"recipe": path})
    path.write_bytes(replace(choices, resolved=replace(choices.resolved, event=("no",))).to_json())
    with pytest.raises(BccoreError, match="predicts died = no"):
        load(frame, {"recipe": path})


@pytest.mark.parametrize("name", [None, "BCCORE_IDLE_MINUTES", "BCCORE_OPEN_ACCESS"])
def test_only_a_machine_with_no_such_setting_is_one_persons(name, monkeypatch):
    if name:
        monkeypatch.setenv(name, "1")
    assert deployment.__wrapped__().personal == (name is None)


def test_an_open_tab_or_a_run_keeps_a_personal_workspace():
    visits = Visits()
    tab, run, left = (visits.open(name, "", name) for name in ("tab", "run", "left"))
    run.workspace.jobs["long"] = None, Job(None)
    for visit in (tab, run, left):
        visit.used = time.monotonic() - 100
    visits.keep_in_use(is_open={"tab"}.__contains__)
    assert visits.take_ended(idle_seconds=99) == [left]
    tab.used -= 100
    visits.keep_in_use(is_open=lambda _: False, woken=True)
    assert not visits.take_ended(idle_seconds=99)
