"""Survival curves by a column, or by cut-points of the chosen model's risk."""

import re

import streamlit as st

from bccore.analyses.curves import Curves, curves_by_column, curves_by_risk
from bccore.plots.analyses import curves_figure
from bccore.server.workspace import Workspace
from bccore.ui.analyses.common import offered, show_result
from bccore.ui.kept import kept
from bccore.ui.shell import go_to
from bccore.ui.widgets import chart
from bccore.workflows.analysing import Study
from bccore.workflows.options import find_option
from bccore.workflows.suggestions import first_grouping
from bccore.workflows.values import converted

_RISK = ""  # no column has this name


def show(workspace: Workspace, study: Study) -> None:
    data = study.data
    if data.observed.time is None:
        st.info("Curves need a follow-up time. If the table has one, choose it on the Data page.")
        if st.button("Go to the Data page"):
            go_to("data")
        return
    run = workspace.run
    comparison = run.comparison if run and not run.job.running and not workspace.stale else None
    titles = offered(study)
    if comparison:
        name = workspace.chosen_name(comparison)
        titles = {_RISK: f"Predicted risk: {comparison.results[name].title}"} | titles
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = kept(
            workspace,
            st.selectbox,
            find_option("by").label,
            first_grouping(data),
            options=list(titles),
            format_func=titles.get,
            help="Once models are compared, their predicted risk is offered here too.",
            width=360,
        )
        cut: tuple[float, ...] = ()
        if by == _RISK or data.column(by).kind == "number":
            cut = _choose_cuts(workspace, f"{data.name} {by}", percent=by == _RISK)

    def compute() -> Curves:
        if comparison and by == _RISK:
            return curves_by_risk(comparison, name, [each / 100 for each in cut])
        return curves_by_column(data, by, cut)

    source = comparison.results[name] if comparison and by == _RISK else data
    result = workspace.remember(("curves", source, by, cut), compute)
    show_result(
        workspace,
        data,
        result,
        lambda: chart(curves_figure(result), "Survival curves", room="wide"),
    )


def _choose_cuts(workspace: Workspace, key: str, percent: bool) -> tuple[float, ...]:
    typed = kept(
        workspace,
        st.text_input,
        find_option("cut").label + " (%)" * percent,
        "",
        f"cuts {key}",
        placeholder="Such as 10, 30",
        help="A value at a cut-point goes in the group above. By default: near the quartiles.",
        width=220,
    )
    return converted("cut", re.findall(r"[^\s,;%]+", typed), find_option("cut").hint)
