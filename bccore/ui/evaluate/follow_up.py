"""How the risks do at other times than the horizon."""

import streamlit as st

from bccore.plots.over_time import auc_over_time_figure, calibration_over_time_figure
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.scored import Scored
from bccore.ui.widgets import answer, caption, chart, say, table
from bccore.validation.comparison import Comparison
from bccore.validation.timeline import TIMELINE_METHOD, hazards_check


def show_over_time(workspace: Workspace, scored: Scored) -> None:
    assert scored.timeline is not None
    name = scored.name
    with st.spinner("Judging the risks at each time"):
        line = workspace.remember(("timeline", scored.focus), scored.timeline)
    answer(line.sentence())
    if len(line.times) > 1:
        left, right = st.columns(2, gap="medium")
        with left:
            chart(auc_over_time_figure(line, name), "AUC over time")
        with right:
            chart(calibration_over_time_figure(line, name), "Calibration over time")
        table(line.table(), "Performance over time")
        caption(TIMELINE_METHOD)
    if scored.comparison:
        show_hazards_check(workspace, scored.comparison)


def show_hazards_check(workspace: Workspace, comparison: Comparison) -> None:
    st.header("Does each column matter as much late as early?", anchor=False)
    with st.spinner("Checking proportional hazards"):
        check = workspace.remember(("hazards", comparison), lambda: hazards_check(comparison))
    for sentence in check.sentences():
        say(sentence)
    if check.ratios:
        table(check.table(), "Hazard ratios by period")
        caption("Hazard ratios with 95% intervals, with the other columns held fixed.")
