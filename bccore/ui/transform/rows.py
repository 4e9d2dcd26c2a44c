"""SMOTE and augmentation."""

import streamlit as st

from bccore.data.dataset import Dataset
from bccore.plots.transform import density_figure
from bccore.preparation.recipe import RESAMPLINGS
from bccore.server.workspace import Workspace
from bccore.ui.recipe_controls import control
from bccore.ui.widgets import answer, caption, chart
from bccore.validation import preview

_AMOUNTS = {
    "noise": "The standard deviation of a random factor on each value.",
    "scaling": "The most by which a whole row is made larger or smaller.",
    "mixing": "How far a value may move to what its closest related column predicts.",
}


def show_resampling(workspace: Workspace, data: Dataset) -> None:
    recipe = workspace.recipe
    control(
        workspace,
        st.segmented_control,
        "resample",
        options=list(RESAMPLINGS),
        format_func=RESAMPLINGS.get,
        required=True,
        help="SMOTE and its variants add rows of the rarer outcome, and under-sampling drops rows "
        "of the commoner. Augmentation adds altered copies of all rows.",
    )
    if recipe.resample == "none":
        answer(
            f"Models learn from the real rows alone, with {data.observed.event_rate:.0%} events. "
            "That is usually best: a rare outcome calls for a lower threshold, not invented rows."
        )
        return
    if recipe.resample == "augment":
        with st.container(horizontal=True, gap="large"):
            control(workspace, st.slider, "copies", min_value=1, max_value=10)
            for field, tip in _AMOUNTS.items():
                most = max(0.5, getattr(recipe, field))
                control(workspace, st.slider, field, max_value=most, format="percent", help=tip)

    if recipe.resample == "undersample":
        answer(
            f"Rows of the commoner outcome are dropped at random, until about "
            f"{data.observed.smaller_class:,} of each are left. This happens inside each training "
            "fold; models are calibrated and judged on all rows."
        )
        return

    rows = workspace.remember(("resampled", data, recipe), lambda: preview.resampled(data, recipe))
    real = ~rows.synthetic
    answer(
        f"{real.sum():,} real rows gain {rows.synthetic.sum():,} synthetic ones, of which "
        f"{rows.labels[rows.synthetic].sum():,} have the event. This happens inside each training "
        "fold; models are calibrated and judged on real rows only."
    )
    if rows.columns and rows.synthetic.any():
        titles = [column.title for column in rows.columns]
        at = st.selectbox("Column", range(len(titles)), format_func=titles.__getitem__, width=260)
        chart(density_figure(rows, at), "Real and synthetic rows")
    if not rows.columns:
        caption("This table has no continuous predictor, so the synthetic rows are plain copies.")
    caption("Categories and codes are copied from a real row, so they stay valid.")
