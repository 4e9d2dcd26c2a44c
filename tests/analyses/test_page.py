import pytest
from streamlit.testing.v1 import AppTest

import bccore
from bccore.analyses.summary import summarise
from bccore.cohorts.loading import inspect_table, load_table
from bccore.models.recipe import Recipe
from bccore.paths import APP_FOLDER
from bccore.server.workspace import Workspace
from bccore.ui.analyses.common import for_report


@pytest.fixture
def workspace(monkeypatch):
    workspace, table = Workspace(), load_table("gbsg")
    workspace.open_table(table, inspect_table(table))
    monkeypatch.setattr("bccore.ui.shell.open_page", lambda: workspace)
    monkeypatch.setattr("bccore.ui.analyses.common._PATIENCE", 120)
    return workspace


def opened(tab, **widgets):
    """The tab, after each widget of these labels is set in turn."""
    app = AppTest.from_file(APP_FOLDER / "pages/analyses.py", default_timeout=120)
    for label, value in [*widgets.items(), (None, None)]:
        app.session_state["analyses sections"] = tab
        assert not app.run().exception
        for each in (*app.multiselect, *app.selectbox, *app.text_input, *app.checkbox):
            if label and each.label.startswith(label):
                each.set_value(value)
    return app


@pytest.mark.parametrize(
    ("tab", "widgets", "verb", "keywords"),
    [
        ("Regression table", {"Grade": "2"}, "regress", {"reference": {"grade": 2}}),
        ("Does a column add anything?", {"Add": ["pgr"]}, "added_value", {"add": "pgr"}),
        ("Single markers", {"Cut-off": "sensitivity"}, "markers", {"threshold": "sensitivity=0.9"}),
        (
            "Survival curves",
            {"Groups by": "nodes", "Cut-points": "4, 10"},
            "survival",
            {"by": "nodes", "cut": [4, 10]},
        ),
    ],
)
def test_a_tab_shows_what_its_verb_gives(workspace, tab, widgets, verb, keywords):
    app, expected = opened(tab, **widgets, Include=True), getattr(bccore, verb)("gbsg", **keywords)
    assert app.dataframe[0].value.equals(summarise(expected).frame)
    assert [r.to_json() for r in for_report(workspace, workspace.data).values()] == [
        expected.to_json()
    ]


def test_a_trained_models_risk_is_cut_in_percent(workspace):
    workspace.recipe = Recipe(models=("cox",))
    workspace.start_run()
    workspace.run.job.wait(120)
    app = opened("Survival curves", **{"Groups by": "", "Cut-points": "40% 60%"})
    assert app.dataframe[0].value.Group.tolist() == ["Under 40", "40 to under 60", "60 or more"]
