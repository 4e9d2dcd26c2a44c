"""What a page needs before it can answer. Where that is missing, one button supplies it."""

from typing import Any

import streamlit as st

from bccore.cohorts.loading import inspect_table, load_table
from bccore.data.dataset import Dataset
from bccore.server.labels import table_name
from bccore.server.workspace import Workspace
from bccore.ui.shell import go_to, show_progress
from bccore.ui.widgets import bound, follow, plain, show_error
from bccore.validation.comparison import Comparison

EXAMPLE_COHORT = "wdbc"


def need_data(workspace: Workspace) -> Dataset:
    if workspace.data is not None:
        return workspace.data
    if workspace.inspection is not None:
        why = workspace.inspection.problem or "A question about it is waiting for your answer."
        st.info(plain(f"The table is not ready yet. {why}"))
        if st.button("Go to the Data page", type="primary"):
            go_to("data")
    else:
        st.info("No table is loaded yet. Choose one on the Data page, or start with an example.")
        st.button("Use the example cohort", type="primary", on_click=_example, args=(workspace,))
    st.stop()


def need_comparison(workspace: Workspace, origin: bool = True) -> Comparison:
    """The shown run, once it has ended, under a line that says which settings made it."""
    run = workspace.run
    if run is not None and run.job.running:
        st.info("The models are being trained. This page will fill in when they are done.")
        follow(run.job, lambda: show_progress(run))
        st.stop()
    if run is not None and run.comparison is not None:
        if origin:
            show_origin(workspace)
        return run.comparison
    if workspace.inspection is None:
        st.info("No models are trained yet. Choose a table on the Data page, or try an example.")
        label = "Compare models on the example cohort"
        st.button(label, type="primary", on_click=_example, args=(workspace, True))
        st.stop()
    data = need_data(workspace)
    if run is not None and run.job.error:
        show_error(run.job.error)
    st.info(plain(f"No models are trained on {data.name} yet."))
    st.button("Compare models", type="primary", on_click=workspace.start_run)
    st.stop()


def show_origin(workspace: Workspace) -> None:
    """Which data and settings made the shown run, and whether they have changed since."""
    run = workspace.run
    if run is None:
        return
    recipe = so_far.recipe if (so_far := run.job.result) else run.recipe
    table = table_name(run.table, workspace.runs)
    origin = plain(f"Run {run.number} on {table}: {run.data.outcome.title}. {recipe.summary}.")
    if run.cancelled and so_far:
        done = f"{len(so_far.results)} of {len(recipe.models)} models"
        origin = f":orange-badge[Cancelled after {done}] {origin}"
    st.caption(origin)
    if workspace.stale:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning("The data or the settings have changed since this run.")
            if workspace.data is not None:
                st.button("Train again", type="primary", on_click=workspace.start_run)


def choose_model(workspace: Workspace, comparison: Comparison) -> str:
    """A menu of the run's models, at first on the recommended one. All pages share the choice."""
    return bound(
        st.selectbox,
        "Model",
        "model",
        workspace.chosen_name(comparison),
        lambda name: setattr(workspace, "model_name", name),
        options=list(comparison.results),
        format_func=lambda name: comparison.results[name].title,
        width=260,
    )


def compare_button(workspace: Workspace, key: str = "compare") -> None:
    """Starts training with the current settings, and opens the leaderboard."""
    waits = "Answer the open question first." if workspace.waiting else None
    looks: dict[str, Any] = {"type": "primary", "icon": ":material/play_arrow:", "help": waits}
    if st.button("Compare models", key=key, disabled=workspace.waiting, **looks):
        workspace.start_run()
        go_to("compare")


def _example(workspace: Workspace, train: bool = False) -> None:
    table = load_table(EXAMPLE_COHORT)
    workspace.open_table(table, inspect_table(table))
    if train:
        workspace.start_run()
