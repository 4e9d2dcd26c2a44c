"""Shaping the study: the steps so far, who is left after them, and the menus for another."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from bccore.cohorts.loading import Other, load_table
from bccore.data.roles import Roles
from bccore.data.steps.formula import parse_definition
from bccore.data.steps.join import join, likely_keys
from bccore.files.table import ReadOptions, Table
from bccore.files.words import counted
from bccore.phrases import joined, listing
from bccore.server.workspace import Workspace
from bccore.ui.data.draft import Shown, attempt, change_roles, open_source
from bccore.ui.data.follow_up import MOST_OPTIONS
from bccore.ui.data.shape_menus import choose_patients, make_column
from bccore.ui.widgets import caption, part, plain, sections, table

_ANOTHER_FILE = "Another file"


def shape_section(workspace: Workspace, shown: Shown) -> None:
    roles, joins = shown.inspection.roles, shown.table.read_as.joins
    box = st.expander("Shape the study", key="shape", on_change="rerun")
    if not box.open:
        made = [parse_definition(text)[0] for text in roles.derive]
        said = [
            f"Only patients who meet {joined(roles.where)}." * bool(roles.where),
            f"Made here: {listing(made)}." * bool(made),
            f"Joined on {listing([step.key for step in joins])}." * bool(joins),
        ]
        if any(said):
            caption(" ".join(filter(None, said)))
        return
    draws = {
        "Choose patients": choose_patients,
        "Make a column": make_column,
        "Join a table": _join,
        "Count rows": _weight,
    }
    with box:
        sections("shape", {k: partial(part(draw), workspace, shown) for k, draw in draws.items()})
        if joins or roles.derive or roles.where or roles.weight:
            with st.grid(2, min_column_width=380, gap="medium"):
                with st.container(gap="xsmall"):
                    _steps(workspace, shown)
                with st.container(gap="xsmall"):
                    _flow(shown)


def _steps(workspace: Workspace, shown: Shown) -> None:
    roles, joins = shown.inspection.roles, shown.table.read_as.joins
    st.markdown("**Steps so far**")
    for step in joins:
        text = f"Join {counted(len(step.columns), 'column')} on '{step.key}'"
        if _removed(text, disabled=step is not joins[-1] or not shown.source) and shown.source:
            source = replace(shown.source, others=shown.source.others[: len(joins) - 1])
            reading = replace(shown.table.read_as, joins=joins[:-1])
            attempt(partial(open_source, workspace, source, reading, roles))
    for text in roles.derive:
        if _removed(f"Make {text}"):
            change_roles(workspace, shown, _without_column(roles, text))
    for text in roles.where:
        if _removed(f"Keep patients who meet {text}"):
            where = tuple(each for each in roles.where if each != text)
            change_roles(workspace, shown, replace(roles, where=where))
    if roles.weight and _removed(f"Count rows by '{roles.weight}'"):
        change_roles(workspace, shown, replace(roles, weight=None))


def _removed(step: str, disabled: bool = False) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(step), width="stretch")
        return st.button("Remove", key=f"remove {step}", type="tertiary", disabled=disabled)


def _without_column(roles: Roles, definition: str) -> Roles:
    name = parse_definition(definition)[0]
    roles = replace(roles.without(name), derive=tuple(d for d in roles.derive if d != definition))
    return replace(roles, outcome=None, event=()) if roles.outcome == name else roles


def _flow(shown: Shown) -> None:
    if (data := shown.inspection.dataset) is not None:
        st.markdown("**Who is left**")
        rows = st.column_config.NumberColumn(format="localized", width=70)
        table(pd.DataFrame(data.flow, columns=["Step", "Rows"]), "Flow of patients", {"Rows": rows})


def _join(workspace: Workspace, shown: Shown) -> None:
    first, source = shown.table, shown.source
    if source is None:
        caption("Open the table on this page to join another to it.")
        return
    caption("Add the columns of a second sheet or file. Patients who are in both are kept.")
    sheets = [sheet for sheet in first.sheets if sheet != first.read_as.sheet]
    choice = st.selectbox("Second table", [*sheets, _ANOTHER_FILE], width=220) if sheets else None
    if choice in sheets:
        other, key = Other(source.content, source.name, choice), (source, choice)
    elif file := st.file_uploader("Second file", key=f"join {hash(first)}", width=560):
        other, key = Other(file.getvalue(), file.name), (source, file.file_id)
    else:
        return

    def read(sheet: str | None) -> Table:
        reading = ReadOptions(sheet=sheet)
        return workspace.remember(
            ("to join", *key, sheet), lambda: load_table(other.source, other.name, reading)
        )

    second = read(other.sheet)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if other.sheet is None and second.sheets[1:]:
            at = second.sheets.index(str(second.read_as.sheet))
            other = replace(other, sheet=st.selectbox("Its sheet", second.sheets, at, width=200))
            second = read(other.sheet)
        likely = workspace.remember(("keys", first, second), lambda: likely_keys(first, second))
        guess = likely[0] if likely else (None, None)
        ours = _key_menu("Identifier", first, guess[0])
        theirs = _key_menu("Identifier in the second table", second, guess[1])
        clicked = st.button("Join", type="primary", disabled=not (ours and theirs))
    if ours and theirs:
        both = workspace.remember(
            ("joined", first, second, ours, theirs), lambda: join(first, second, (ours, theirs))
        )
        caption(both.findings[-1].message.replace("Joined", "This joins", 1))
        if clicked:
            source = replace(source, others=(*source.others, replace(other, on=(ours, theirs))))
            attempt(lambda: open_source(workspace, source, both.read_as, shown.inspection.roles))


def _key_menu(label: str, table: Table, likely: str | None) -> str | None:
    names = [*dict.fromkeys(filter(None, [likely, *table.counters, *table.kinds]))]
    return st.selectbox(label, names[:MOST_OPTIONS], 0 if likely else None, width=240)


def _weight(workspace: Workspace, shown: Shown) -> None:
    inspection = shown.inspection
    caption("For a table in which each row stands for several people, and a column counts them.")
    numbers = [c.name for c in inspection.columns if c.kind == "number" and c.role != "outcome"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("People in each row", numbers[:MOST_OPTIONS], None, width=240)
        clicked = st.button("Count rows by it", type="primary", disabled=not name)
    if clicked and name:
        change_roles(workspace, shown, replace(inspection.roles.without(name), weight=name))
