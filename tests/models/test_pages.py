"""The controls of the Transform and Compare pages, run without a browser."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import skew
from streamlit.testing.v1 import AppTest

from bccore.cohorts.loading import inspect_table, load_table
from bccore.data.roles import Roles
from bccore.evaluation.thresholds import ThresholdRule
from bccore.models.recipe import Recipe
from bccore.paths import APP_FOLDER
from bccore.server.workspace import Workspace
from tests.tables import patients


def open_cohort(workspace, name):
    table = load_table(name)
    workspace.open_table(table, inspect_table(table))


@pytest.fixture
def workspace(monkeypatch):
    workspace = Workspace(recipe=Recipe(models=("logistic", "cox")))
    open_cohort(workspace, "gbsg")
    monkeypatch.setattr("bccore.ui.shell.open_page", lambda: workspace)
    return workspace


class Page:
    def __init__(self, name, tab):
        self.app = AppTest.from_file(APP_FOLDER / f"pages/{name}.py", default_timeout=300)
        self.open = {f"{name} sections": tab, "settings": True, "more settings": True}
        self.run()

    def run(self):
        for key, value in self.open.items():
            self.app.session_state[key] = value
        assert not self.app.run().exception
        assert not self.app.error

    def set(self, kind, label, value=True):
        next(each for each in getattr(self.app, kind) if each.label == label).set_value(value)
        self.run()

    @property
    def answer(self):
        return self.app.info[0].value.replace("\u2060", "").replace("\\", "")


def test_the_transform_controls_reach_the_recipe_and_the_picture(workspace):
    page = Page("transform", "Transform and λ")
    page.set("button_group", "Transform", "box-cox")
    page.set("selectbox", "Column to look at", "nodes")
    page.set("toggle", "Set λ myself")
    page.set("slider", "λ", 1.0)
    assert "from 2.88 to 2.88" in page.answer
    page.set("slider", "λ", 0.0)
    assert f"from 2.88 to {skew(np.log(workspace.data.frame['nodes'])):.2f}" in page.answer
    page.set("radio", "Transform which columns", "chosen")
    page.set("multiselect", "Columns", ["age"])
    assert "has a skewness of 2.88" in page.answer
    assert "left as it is" in page.answer
    assert workspace.recipe.preparation_summary == "Box–Cox (λ = 0) on age"


def test_resampling_and_selection_are_previewed(workspace):
    page = Page("transform", "SMOTE and augmentation")
    page.set("button_group", "Synthetic training rows", "augment")
    page.set("slider", "Copies of each row", 1)
    assert "686 real rows gain 686 synthetic" in page.answer
    page = Page("transform", "Feature selection")
    page.set("button_group", "Keep the best columns by", "anova")
    page.set("number_input", "Columns to keep", 3)
    assert page.answer.startswith("3 of 8 predictors are kept")


def test_a_change_of_design_marks_the_run_until_it_is_trained_again(workspace):
    page = Page("compare", "Leaderboard")
    page.set("button", "Compare models")
    workspace.run.job.wait(300)
    page.set("selectbox", "Validation", "holdout")
    assert "have changed since this run" in page.app.warning[0].value
    page.set("button", "Train again")
    workspace.run.job.wait(300)
    page.run()
    assert not page.app.warning
    assert len(workspace.comparison.observed) == 137
    assert "none can be paired" in Page("compare", "Runs side by side").answer


def test_a_measurement_is_not_offered_to_split_by(workspace):
    table = load_table(patients(rows=80).drop(columns="months"))
    workspace.open_table(table, inspect_table(table))
    page = Page("compare", "Leaderboard")
    page.set("selectbox", "Validation", "split_by")
    assert workspace.recipe.split_by == "site"
    assert page.app.selectbox(key="recipe split_by").options == ["site", "smoker"]


def test_the_sweep_pairs_each_recipe_with_the_plain_table(workspace):
    page = Page("compare", "Sweep")
    page.set("button_group", "Also with", [])
    page.set("button", "Run 5 recipes")
    workspace.jobs["sweep"][1].wait(300)
    page.run()
    assert len(page.app.dataframe[0].value) == 4 * 2


def test_settings_that_cannot_apply_are_reset_and_a_new_table_resets_all(workspace):
    workspace.recipe = replace(
        workspace.recipe,
        members=("cox", "svm"),
        split_by="grade",
        threshold=ThresholdRule("fixed", 0.1),
    )
    workspace.open_table(workspace.table, inspect_table(workspace.table, Roles(yes_no=True)))
    assert workspace.recipe == Recipe(models=("logistic",), split_by="grade")
    open_cohort(workspace, "wdbc")
    assert workspace.recipe == Recipe()


def test_a_run_names_its_settings_before_its_first_step(workspace, monkeypatch):
    released = threading.Event()

    def held(*_):
        released.wait()
        yield from ()

    monkeypatch.setattr("bccore.server.workspace.cross_fit", held)
    workspace.start_run()
    captions = [caption.value for caption in Page("compare", "Leaderboard").app.caption]
    released.set()
    assert captions[0].startswith("Run 1 on GBSG")
