"""Every column's kind and role, and the controls that change them."""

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
        treatments = {column.name for column in shown.inspection.columns if column.is_treatment}
        mark = not names or not treatments.issuperset(names)
        marking = st.button(
            "Treatment" if mark else "Not a treatment",
            disabled=not names,
            help="A treatment stays a predictor, but is never given as a reason for a risk.",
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
    if marking:
        for name in names:
            roles = roles.with_treatment(name, mark)
        change_roles(workspace, shown, roles)
    if kind:
        change_kinds(workspace, shown, dict.fromkeys(names, kind), roles)
