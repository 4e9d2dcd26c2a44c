"""The marker table."""

from dataclasses import replace

import streamlit as st

from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.thresholds import ThresholdRule
from bccore.plots.analyses import marker_figure
from bccore.server.workspace import Workspace
from bccore.ui.analyses.common import choose_columns, computed, show_result
from bccore.ui.evaluate.controls import RULES
from bccore.ui.kept import kept
from bccore.ui.widgets import chart
from bccore.workflows.analysing import Study

_TOOLTIPS = {"LR+": METRICS["lr_pos"].tooltip, "LR−": METRICS["lr_neg"].tooltip}


def show(workspace: Workspace, study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = "markers"
        column = choose_columns(workspace, study, "column", key, [], placeholder="All predictors")
        rule = _choose_rule(workspace)
    study = replace(study, recipe=replace(study.recipe, threshold=rule))
    result = computed(workspace, study, key, column, lambda: study.markers(column=column))
    if result:
        show_result(
            workspace,
            study.data,
            result,
            below=lambda: chart(marker_figure(result), "AUC of each marker", room="wide"),
            tooltips=_TOOLTIPS,
        )


def _choose_rule(workspace: Workspace) -> ThresholdRule:
    menu = {
        "options": ["youden", "sensitivity", "specificity"],
        "format_func": RULES.get,
        "width": 240,
    }
    kind = kept(workspace, st.selectbox, "Cut-off", "youden", "marker rule", **menu)
    if kind == "youden":
        return ThresholdRule()
    box = {"min_value": 1.0, "max_value": 100.0, "step": 1.0, "format": "%g", "width": 160}
    percent = kept(workspace, st.number_input, "At least (%)", 90.0, "marker share", **box)
    return ThresholdRule(kind, percent / 100)
