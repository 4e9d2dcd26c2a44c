"""Whether some columns add anything to others."""

from typing import Any

import streamlit as st

from bccore.server.workspace import Workspace
from bccore.ui.analyses.common import choose_columns, computed, show_result
from bccore.ui.kept import kept
from bccore.workflows.analysing import Study
from bccore.workflows.suggestions import first_addition


def show(workspace: Workspace, study: Study) -> None:
    key = f"added value {study.data.name}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        add = choose_columns(workspace, study, "add", key, [first_addition(study)])
        base = choose_columns(workspace, study, "base", key, [], placeholder="All other predictors")
        percent = kept(
            workspace,
            st.number_input,
            "Act at a risk of (%)",
            None,
            key,
            value=None,
            min_value=0.1,
            max_value=99.9,
            step=1.0,
            format="%g",
            placeholder="The event rate",
            help="Net benefit is for those who would treat a patient at this risk or more.",
            width=190,
        )
    if not add:
        st.info("Choose the column, or columns, whose added value you want to know.")
        return
    options: dict[str, Any] = {"add": add, "base": base, "threshold": percent and percent / 100}
    result = computed(
        workspace,
        study,
        "added value",
        repr(options),
        lambda: study.added_value(workspace.fitter, **options),
    )
    if result:
        show_result(workspace, study.data, result)
