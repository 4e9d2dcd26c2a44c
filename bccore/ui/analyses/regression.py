"""The regression table and its forest plot."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from bccore.analyses.variables import MOST_LEVELS_OF_A_NUMBER, MOST_TERMS
from bccore.data.columns import as_category
from bccore.data.dataset import Dataset
from bccore.plots.analyses import ratio_figure
from bccore.server.workspace import Workspace
from bccore.ui.analyses.common import choose_columns, computed, show_result
from bccore.ui.kept import kept
from bccore.ui.widgets import caption, chart, plain
from bccore.validation.effects import usual_reference
from bccore.workflows.analysing import Study

_TOOLTIPS = {
    "Contrast": "The two patients who are compared. Above 1, the first has the higher risk.",
    "Crude p": "For the column alone.",
    "p": "For the adjusted ratio.",
    "Overall p": "For all of the column's levels together, adjusted.",
    "Complete cases": "The adjusted ratio in the rows that have every value.",
}


def show(workspace: Workspace, study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = "regression"
        column = choose_columns(workspace, study, "column", key, [], placeholder="All predictors")
        adjust = choose_columns(workspace, study, "adjust", key, [], placeholder="One another")
        names = [*(column or [each.name for each in study.data.predictors]), *adjust]
        data = workspace.remember(("with", study.data, *names), lambda: study.including(names))
        with st.popover("Reference levels and steps"):
            contrasts = _contrasts(workspace, data, list(dict.fromkeys(names))[:MOST_TERMS])
    options: dict[str, Any] = {"column": column, "adjust": adjust, **contrasts}
    result = computed(workspace, study, key, repr(options), lambda: study.regress(**options))
    if result:
        show_result(
            workspace,
            study.data,
            result,
            below=lambda: chart(
                ratio_figure(result), "Forest plot of the adjusted ratios", room="wide"
            ),
            tooltips=_TOOLTIPS,
        )


def _contrasts(workspace: Workspace, data: Dataset, names: Sequence[str]) -> dict[str, Any]:
    caption("Choose the level to compare with, or the change in a number that its ratio is for.")
    reference, step = dict[str, Any](), dict[str, Any]()
    for column in map(data.column, names):
        label, key = plain(column.title_with_unit), f"contrast {data.name} {column.name}"
        values, is_number = data.frame[column.name], column.kind == "number"
        if is_number and values.nunique() > MOST_LEVELS_OF_A_NUMBER:
            box = {"placeholder": "A round step", "format": "%g", "min_value": 0.0, "value": None}
            step[column.name] = kept(workspace, st.number_input, label, None, f"step {key}", **box)
            continue
        levels = list(as_category(values).cat.categories)
        reference[column.name] = kept(
            workspace,
            st.selectbox,
            label,
            "" if is_number else usual_reference(data, column),
            key,
            options=["", *levels] if is_number else levels,
            format_func=lambda level: f"Against {level}" if level else "As a straight line",
        )
    given = {"reference": reference, "step": step}
    return {option: {n: v for n, v in values.items() if v} for option, values in given.items()}
