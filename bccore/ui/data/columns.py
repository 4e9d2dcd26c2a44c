"""Every column's kind and role, and the controls that change them."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from bccore.data.columns import Role
from bccore.data.summaries import column_table
from bccore.files.table import Kind
from bccore.server.workspace import Workspace
from bccore.ui.data.draft import Shown, change_kinds, change_roles
from bccore.ui.data.follow_up import MOST_OPTIONS
from bccore.ui.widgets import caption, table

_ACTIONS: dict[str, Role | None] = {
    "Use as predictor": "predictor",
    "Leave out": "excluded",
    "Patient identifier": "id",
    "Reset": None,
}


def columns_section(workspace: Workspace, shown: Shown) -> None:
    inspection = shown.inspection
    everything = workspace.remember(("columns", inspection), lambda: column_table(inspection))
    listed = everything
    if len(everything) > MOST_OPTIONS:
        wanted = st.text_input("Find columns by name", width=300)
        listed = everything[everything["Column"].str.contains(wanted, case=False, regex=False)]
        caption(f"Showing {min(len(listed), MOST_OPTIONS):,} of {len(everything):,} columns.")
        listed = listed.head(MOST_OPTIONS)
    _controls(workspace, shown, [*listed.loc[listed["Role"] != "Outcome", "Column"]])
    if not listed["Meaning"].any():
        listed = listed.drop(columns="Meaning")
    widths = {"Kind": 80, "Role": 110, "Missing": 70, "Why it is not a predictor": 520}
    config = {name: st.column_config.Column(width=width) for name, width in widths.items()}
    table(listed, "Columns", config, lambda: everything)


def _controls(workspace: Workspace, shown: Shown, options: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect("Columns to change", options, key=f"columns {shown.version}")
        clicked = [
            role
            for label, role in _ACTIONS.items()
            if st.button(label, disabled=not names or (role == "id" and len(names) > 1))
        ]
        treatments = st.button(
            "Treatment",
            disabled=not names,
            help="It stays a predictor, but is never given as a reason for a patient's risk.",
        )
        kind = st.menu_button(
            "Read as",
            get_args(Kind),
            format_func=str.capitalize,
            disabled=not names or not shown.source or not set(names) <= shown.table.kinds.keys(),
        )
    roles = shown.inspection.roles
    for role in clicked:
        for name in names:
            roles = roles.with_role(name, role)
        change_roles(workspace, shown, roles)
    if treatments:
        marked = tuple(dict.fromkeys([*roles.treatment, *names]))
        change_roles(workspace, shown, replace(roles, treatment=marked))
    if kind:
        change_kinds(workspace, shown, dict.fromkeys(names, kind), roles)
