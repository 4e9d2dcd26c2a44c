"""Runs side by side, and the sweep."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bccore.data.dataset import Dataset
from bccore.evaluation.wording import show
from bccore.models.catalogue import CATALOGUE
from bccore.plots.training import differences_figure
from bccore.preparation.power import TRANSFORMS
from bccore.preparation.recipe import RESAMPLINGS
from bccore.server.labels import table_name
from bccore.server.runs import Run, Sweep
from bccore.server.workspace import Workspace
from bccore.ui.recipe_controls import change
from bccore.ui.widgets import answer, bound, caption, chart, follow, progress_bar, say, table
from bccore.validation.leaderboard import can_pair, run_differences
from bccore.validation.sweep import Differences, sweep_recipes

_LAMBDAS = {"mle": "By likelihood", "0": "0", "0.5": "0.5", "1": "1"}
_LEGEND = (
    "Each cell is a paired difference in AUC on the same patients. A star marks more than noise: "
    "p under 0.05 after Holm's adjustment for all the cells."
)


def show_runs(workspace: Workspace) -> None:
    runs = {run: run.comparison for run in workspace.runs if run.comparison}
    if len(runs) < 2:
        answer("Change the transform, λ or another setting and train again, to see if it helped.")
        if workspace.recipe.transform in ("auto", "none") and workspace.data is not None:
            st.button(
                "Train again with Box–Cox", type="primary", on_click=_box_cox, args=(workspace,)
            )
        return

    by_number = {run.number: run for run in runs}
    shown = workspace.run if workspace.run in runs else list(runs)[-1]
    alike = [run for run in runs if can_pair(runs[run], runs[shown])]
    options: dict[str, Any] = {
        "options": list(by_number),
        "format_func": lambda number: workspace.label(by_number[number]),
    }
    with st.container(horizontal=True):
        bound(
            *(st.selectbox, "Run shown on every page", "shown run", shown.number),
            lambda number: setattr(workspace, "run", by_number[number]),
            **options,
        )
        first = list(runs).index(alike[0])
        reference = by_number[st.selectbox("Measure the others against", index=first, **options)]

    others = [run for run in runs if run is not reference and can_pair(runs[reference], runs[run])]
    comparisons = [runs[run] for run in others]
    if others:
        cells = workspace.remember(
            ("differences", runs[reference], *comparisons),
            lambda: tuple(run_differences(runs[reference], comparisons)),
        )
        labels = tuple(map(workspace.label, others))
        _show_differences(Differences(labels, cells), reference.name.lower(), "Runs")
    else:
        answer("No other run scored the same patients on the same outcome, so none can be paired.")
    table(_side_by_side(list(runs)), "AUC by run")
    for run, comparison in runs.items():
        origin = f"{table_name(run.table, workspace.runs)}: {run.data.outcome.title}"
        size = f"{len(run.data):,} rows and {len(comparison.data.predictors):,} predictors"
        caption(f"{run.name} on {origin}, from {size}. {comparison.recipe.summary}.")


def show_sweep(workspace: Workspace, data: Dataset) -> None:
    say(
        "Does any transform, λ or resampling beat the plain table? Try them all, on the same "
        "folds. The plain table has no transform and straight regressions, as in a textbook. "
        "Automatic, the default, logs skewed columns, and it alone lets the regressions bend."
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        transforms = _pills("Transforms", TRANSFORMS, ["auto", "box-cox", "log1p"])
        lambdas = _pills("λ", _LAMBDAS, ["mle", "0.5"])
        resamplings = _pills("Also with", RESAMPLINGS, ["smote"])
        values = [None if text == "mle" else float(text) for text in lambdas]
        recipes = tuple(sweep_recipes(workspace.recipe, transforms, values, resamplings))
        if st.button(f"Run {len(recipes)} recipes", type="primary", disabled=len(recipes) < 2):
            workspace.start_sweep(data, recipes)
    if (swept := workspace.sweep) and swept.fingerprint == data.fingerprint:
        follow(swept.job, partial(_draw_sweep, swept))


def _pills(label: str, titles: dict[str, str], default: list[str]) -> list[Any]:
    return st.pills(
        label,
        [name for name in titles if name != "none"],
        selection_mode="multi",
        default=default,
        format_func=titles.__getitem__,
        key=f"sweep {label}",
        persist_state="session",
    )


def _draw_sweep(swept: Sweep) -> None:
    job, differences = swept.job, swept.job.result
    progress_bar(job, cancel="sweep")
    if job.cancelled:
        st.warning("This sweep was cancelled. Only the recipes that had finished are shown.")
    if differences and differences.cells:
        _show_differences(differences, "the plain table", "Sweep")
        caption(f"The reference: {swept.reference.summary}.")


def _show_differences(differences: Differences, reference: str, name: str) -> None:
    answer(differences.sentence(reference))
    if differences.cells:
        chart(differences_figure(differences), f"{name}: differences in AUC", room="wide")
        caption(_LEGEND)
        with st.expander("Intervals and p-values"):
            table(differences.table(), f"{name}: differences")


def _side_by_side(runs: list[Run]) -> pd.DataFrame:
    columns = {
        run.name: {n: show(r.metrics()["auc"], "auc") for n, r in results.items()}
        for run in runs
        if (results := run.comparison.results if run.comparison else {})
    }
    frame = pd.DataFrame(columns).reindex(list(CATALOGUE)).dropna(how="all")
    return frame.rename(index=lambda name: CATALOGUE[name].title).reset_index(names="Model")


def _box_cox(workspace: Workspace) -> None:
    change(workspace, transform="box-cox")
    workspace.start_run()
