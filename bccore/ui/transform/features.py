"""Feature selection."""

import streamlit as st

from bccore.data.dataset import Dataset
from bccore.models.recipe import MOST_PREDICTORS, SCREENED_COLUMNS, Recipe
from bccore.models.terms import WIDE
from bccore.plots.transform import ranking_figure
from bccore.preparation.recipe import SELECTIONS
from bccore.server.workspace import Workspace
from bccore.ui.recipe_controls import control
from bccore.ui.widgets import answer, caption, chart, table
from bccore.validation import preview

_SCORES = {
    "anova": "F statistic",
    "mutual-info": "Mutual information (nats)",
    "svm-rfe": "Columns dropped before this one",
}
_SHOWN = 200


def show_selection(workspace: Workspace, data: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        control(
            workspace,
            st.segmented_control,
            "select",
            options=list(SELECTIONS),
            format_func=SELECTIONS.get,
            required=True,
            help=f"Automatic keeps up to {MOST_PREDICTORS:,} columns for the regressions. Of over "
            f"{WIDE}, the other models get the strongest {SCREENED_COLUMNS}.",
        )
        if workspace.recipe.selects:
            control(workspace, st.number_input, "features", min_value=1, width=160)
    recipe: Recipe = workspace.recipe.resolved(data)
    if not recipe.selects:
        answer(f"All {len(data.predictors):,} predictors are used.")
        return

    with st.spinner("Scoring the columns"):
        scores = workspace.remember(
            ("selection", data, recipe), lambda: preview.selection_table(data, recipe)
        )
    answer(
        f"{scores['Kept'].sum():,} of {len(data.predictors):,} predictors are kept. These scores "
        "use all rows; in training, each fold makes its own choice."
    )
    comparison = workspace.comparison
    if comparison and comparison.selections and not workspace.stale:
        scores = scores.assign(**{"Folds that kept it": preview.selection_shares(comparison)})
    else:
        caption("After you compare models, this also shows how often each column was chosen.")
    left, right = st.columns(2, gap="large")
    with left:
        ranking = scores.set_index("Column")
        chart(ranking_figure(ranking["Score"], _SCORES[recipe.select], ranking["Kept"]), "Scores")
    with right:
        formats = {
            "Score": st.column_config.NumberColumn(format="%.3g", help=_SCORES[recipe.select]),
            "Folds that kept it": st.column_config.ProgressColumn(format="percent", max_value=1),
        }
        table(scores.head(_SHOWN), "Selected columns", formats, download=lambda: scores)
