"""One model's learning curve, tuning, epochs or forest."""

import streamlit as st

from bccore.models.catalogue import CATALOGUE, ENSEMBLES
from bccore.phrases import joined
from bccore.plots import training
from bccore.plots.transform import ranking_figure
from bccore.server.workspace import Workspace
from bccore.ui.needs import choose_model
from bccore.ui.widgets import answer, caption, chart, follow, table
from bccore.validation import diagnostics
from bccore.validation.comparison import Comparison


def show_inside(workspace: Workspace, comparison: Comparison) -> None:
    name = choose_model(workspace, comparison)
    if name in ENSEMBLES:
        members = joined(
            CATALOGUE[member].title
            for member in comparison.recipe.learners_of(name, comparison.observed.time is not None)
        )
        answer(
            f"{CATALOGUE[name].description} Its members are {members}: choose one to look inside."
        )
        return
    caption(
        f"{CATALOGUE[name].description} The MLPs and the random forest have views of their own."
    )
    if comparison.results[name].tunings:
        _tuning(comparison, name)
    if name in diagnostics.EPOCH_MODELS:
        _epochs(workspace, comparison, name)
    if name == "random-forest":
        _forest(workspace, comparison)
    _learning_curve(workspace, comparison, name)


def _learning_curve(workspace: Workspace, comparison: Comparison, name: str) -> None:
    st.header("Would more patients help?", anchor=False)
    job = workspace.job(
        "learning curve",
        comparison.results[name],
        lambda: diagnostics.learning_curve(comparison, name, workspace.fitter),
    )

    def draw() -> None:
        if job.running:
            st.progress(len(job.latest or ()) / len(diagnostics.TENTHS), "Fitting on fewer rows")
        elif job.latest:
            answer(diagnostics.learning_sentence(job.latest))
        if job.latest:
            chart(training.learning_figure(job.latest, name), "Learning curve")

    job.wait(0.3)
    follow(job, draw)


def _tuning(comparison: Comparison, name: str) -> None:
    st.header("Tuning", anchor=False)
    tried = diagnostics.tuning_table(comparison.results[name])
    left, right = st.columns([3, 2], gap="large")
    with left:
        chart(training.tuning_figure(tried, name), "Tuning")
    with right:
        labels = {setting.name: setting.label for setting in CATALOGUE[name].settings}
        formats = {"Log loss": st.column_config.NumberColumn(format="%.4f")}
        table(tried.sort_values("Log loss").rename(columns=labels), "Tuning", formats, most_rows=8)
    caption("Each fold chose its settings from its own training rows. The loss is their average.")


def _epochs(workspace: Workspace, comparison: Comparison, name: str) -> None:
    st.header("Loss and accuracy by epoch", anchor=False)
    with st.spinner("Training the network once more"):
        epochs = workspace.remember(
            ("epochs", comparison.results[name]), lambda: diagnostics.epoch_table(comparison, name)
        )
    for column, measure in zip(st.columns(2), ("loss", "accuracy"), strict=True):
        with column:
            chart(training.epoch_figure(epochs, measure, name), f"{measure.capitalize()} by epoch")
    caption(
        "The first fold, before calibration, with accuracy at a threshold of 50%. A validation "
        "loss that rises while the training loss falls means overfitting."
    )


def _forest(workspace: Workspace, comparison: Comparison) -> None:
    with st.spinner("Reading the trees"):
        view = workspace.remember(
            ("forest", comparison.results["random-forest"]),
            lambda: diagnostics.forest_view(comparison, workspace.fitter),
        )
    left, right = st.columns(2, gap="large")
    with left:
        st.header("Importance", anchor=False)
        figure = ranking_figure(view.importance, "Share of the fall in Gini impurity", most=15)
        chart(figure.update_xaxes(tickformat=".0%"), "Forest importance")
        caption("This measure favours columns with many values. The Explain page's does not.")
    with right:
        st.header("Proximity", anchor=False)
        chart(training.proximity_figure(view, comparison.data.outcome.title), "Proximity map")
        caption(
            f"{len(view.labels)} held-out patients. Two lie close when they often share a leaf."
        )
