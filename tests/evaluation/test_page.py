"""The Evaluate page, run without a browser."""

import json

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from streamlit.testing.v1 import AppTest

from bccore.cohorts.loading import inspect_table, load_table
from bccore.evaluation.thresholds import ThresholdRule
from bccore.models.recipe import Recipe
from bccore.paths import APP_FOLDER
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.second import last_second_cohort
from bccore.ui.evaluate.sections import QUESTIONS
from bccore.validation.crossfit import compare
from bccore.validation.final import train_model
from tests.evaluation.views import open_view
from tests.reference import inputs


@pytest.fixture(scope="module")
def trained():
    workspace = Workspace(recipe=Recipe(models=("logistic", "cox")))
    table = load_table("rotterdam")
    workspace.open_table(table, inspect_table(table))
    workspace.start_run()
    workspace.run.job.wait(300)
    workspace.model_name = "logistic"
    return workspace


@pytest.fixture
def page(trained, monkeypatch):
    trained.state.clear()
    monkeypatch.setattr("bccore.ui.shell.open_page", lambda: trained)
    return checked(AppTest.from_file(APP_FOLDER / "pages/evaluate.py", default_timeout=300))


def checked(app, section=None):
    app = open_view(app, section) if section else app.run()
    assert not app.exception
    return app


def draw_every_view(app):
    """Returns those that are offered."""
    drawn = []
    for question in [tab.label for tab in app.tabs]:
        checked(app, first := next(iter(QUESTIONS[question])))
        for view in next((e.options for e in app.button_group if e.label == "View"), [first]):
            assert checked(app, view).info or app.dataframe
            assert [tab.label for tab in app.tabs if tab.children] == [question]
            drawn.append(view)
    return drawn


def choose(app, kind, label, value, section=None):
    next(widget for widget in getattr(app, kind) if label in widget.label).set_value(value)
    return checked(app, section)


def source(app, name):
    return choose(app, "button_group", "What to evaluate", name)


def upload(app, frame):
    file = ("other.csv", frame.to_csv(index=False).encode(), "text/csv")
    app.file_uploader[0].set_value(file)
    return checked(app)


def tile(app, label):
    return float(next(each for each in app.metric if each.label == label).value.rstrip("%"))


def auc(app):
    return float(app.info[0].value.split("The AUC is ")[1][:5])


@pytest.mark.parametrize("name", ["Held-out patients", "A second cohort"])
def test_every_section_draws(page, name):
    drawn = draw_every_view(source(page, name))
    own = name == "Held-out patients"
    views = {title: view for views in QUESTIONS.values() for title, view in views.items()}
    assert drawn == [title for title, view in views.items() if own or not view.needs_run]


def test_other_models_are_drawn_on_request_and_always_compared(page):
    def curves():
        return len(json.loads(page.get("plotly_chart")[0].proto.spec)["data"]) - 1

    assert curves() == 1
    assert "Cox" in checked(page, "Differences").info[0].value
    choose(page, "toggle", "Show all models", True, "ROC")
    assert curves() == 2


def test_a_required_sensitivity_is_taken_as_typed_or_refused(page):
    tab = "Confusion matrix"
    choose(checked(page, tab), "selectbox", "Choose the threshold", "sensitivity", tab)
    for typed, kept in ((97.5, 97.5), (99.5, 99.5), (150.0, 99.5)):
        choose(page, "number_input", "At least this", typed, tab)
        assert any(f"a sensitivity of {kept}%" in each.value for each in page.caption)
    assert "between 0 and 100%" in page.toast[0].value


def test_rules_and_the_slider_move_the_confusion_matrix(page):
    tab = "Confusion matrix"
    choose(checked(page, tab), "selectbox", "Choose the threshold", "sensitivity", tab)
    assert tile(page, "Sensitivity") == pytest.approx(90, abs=1.5)
    choose(page, "selectbox", "Choose the threshold", "cost", tab)
    assert page.slider[0].value == 16.7
    choose(page, "slider", "Flag a patient", 0.0, tab)
    assert (tile(page, "Sensitivity"), tile(page, "Specificity")) == (100, 0)


def test_rotterdam_is_validated_and_recalibrated_on_gbsg(page):
    assert auc(source(page, "A second cohort")) >= 0.70
    frozen = tile(checked(page, "Calibration"), "Calibration intercept")
    choose(page, "selectbox", "Recalibration", "Intercept", "Calibration")
    assert abs(tile(page, "Calibration intercept")) < 0.03 < 0.1 < frozen


def test_an_upload_with_other_names_and_units_gives_the_same_auc(page):
    expected = auc(source(page, "A second cohort"))
    frame = load_table("gbsg").frame.rename(columns={"nodes": "lk", "status": "endpoint"})
    frame["months"] = frame.pop("rfstime") * 12 / 365.25
    frame["size"] = pd.cut(frame["size"], [0, 20, 50, 999], labels=["<=20", "20-50", ">50"])
    for name in ("meno", "hormon"):
        labels = ("Premenopausal", "Postmenopausal") if name == "meno" else ("No", "Yes")
        frame[name] = frame[name].map(dict(enumerate(labels)))
    upload(choose(page, "selectbox", "Second cohort", "Upload a table"), frame)
    choose(page, "selectbox", "Positive nodes", "lk")
    choose(page, "selectbox", "Outcome", "endpoint")
    assert auc(choose(page, "selectbox", "up time", "months")) == expected


def test_a_score_in_points_is_judged_beside_the_model(page, trained):
    choose(source(page, "An existing score"), "selectbox", "Column with the score", "nodes")
    observed, nodes = trained.comparison.observed, trained.data.frame["nodes"]
    assert auc(page) == round(
        roc_auc_score(observed.labels, nodes, sample_weight=observed.weights), 3
    )
    assert draw_every_view(page) == ["ROC", "Differences"]
    assert "worse than Logistic regression" in checked(page, "Differences").info[0].value


def test_a_file_of_risks_gives_the_auc_of_r(page):
    upload(source(page, "A file of risks"), inputs("binary"))
    assert auc(page) == 0.752
    assert "0.026 (0.009 to 0.044)" in checked(page, "Differences").info[0].value
    draw_every_view(page)


def test_one_click_gives_the_rule_to_the_run_and_its_model(page, trained, monkeypatch):
    tab, rule = "Confusion matrix", ThresholdRule("sensitivity", 0.9)
    choose(checked(page, tab), "selectbox", "Choose the threshold", "sensitivity", tab)
    with monkeypatch.context() as patch:
        patch.setattr("bccore.models.training.Trainer.fit", None)
        next(each for each in page.button if "everywhere" in each.label).click()
        checked(page, tab)
    assert not page.button
    assert (trained.run.recipe.threshold, len(trained.runs), trained.stale) == (rule, 1, False)
    model = trained.model(trained.comparison, "logistic")
    afresh = train_model(compare(trained.data, trained.recipe, trained.fitter), "logistic")
    assert (model.threshold, model.performance) == (afresh.threshold, afresh.performance)
    assert model.performance["sensitivity"].estimate == pytest.approx(0.9, abs=0.015)
    trained.adopt_rule(ThresholdRule())


def test_a_second_cohort_is_divided_by_its_own_columns_and_can_be_removed(page, trained):
    frame = load_table("gbsg").frame
    frame["centre"] = ["North", "South"] * 343
    upload(
        choose(source(page, "A second cohort"), "selectbox", "Second cohort", "Upload a table"),
        frame,
    )
    choose(checked(page, "Subgroups"), "selectbox", "Divide the patients", "centre", "Subgroups")
    assert page.dataframe[0].value.iloc[:, 0].tolist() == ["North", "South"]
    assert last_second_cohort(trained, trained.data).table.name == "other.csv"
    page.file_uploader[0].set_value(None).run()
    assert last_second_cohort(trained, trained.data) is None
