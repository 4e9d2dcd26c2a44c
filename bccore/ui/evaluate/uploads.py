"""A second table, kept in the workspace so that it outlasts a change of page, and its outcome."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from bccore.cohorts.loading import load_table
from bccore.data.choice import Question, choose_outcome, class_labels
from bccore.data.follow_up import stated_unit
from bccore.data.outcome import PER_YEAR, Outcome
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.files.table import ReadOptions, Table
from bccore.server.workspace import Workspace
from bccore.store.project import Source, Upload
from bccore.ui.data.follow_up import competing_menu, time_menus
from bccore.ui.kept import kept
from bccore.ui.widgets import bound, caption, plain
from bccore.workflows.suggestions import likely_follow_up


def uploaded_table(workspace: Workspace, label: str, key: str, wanted: Sequence[str] = ()) -> Table:
    """Stops the page until there is a file. A sheet with a `wanted` column is joined to it."""
    state = workspace.state

    def read(source: Source, sheet: str | None = None) -> None:
        table = load_table(source.content, source.name, ReadOptions(sheet=sheet), wanted=wanted)
        state[key] = Upload(source if table.sheets[1:] else None, table)

    row = st.container(horizontal=True)
    file = row.file_uploader(label, key=key, on_change=state.pop, args=(key, None))
    if file is not None and key not in state:
        with st.spinner("Reading the table"):
            read(Source(file.getvalue(), file.name))
    if key not in state:
        st.stop()
    upload: Upload = state[key]
    if file is None:  # the box forgets its file when the page changes
        with st.container(horizontal=True, vertical_alignment="center"):
            caption(f"Using {upload.table.name}. Upload another file to replace it.")
            st.button("Remove this file", type="tertiary", on_click=state.pop, args=(key, None))
    if upload.workbook:
        sheet, menu = upload.table.read_as.sheet, {"options": upload.table.sheets, "width": 260}
        bound(row.selectbox, "Sheet", f"sheet {key}", sheet, partial(read, upload.workbook), **menu)
    return upload.table


def choose_roles(workspace: Workspace, table: Table, like: Outcome | None = None) -> Roles:
    """Menus for the table's outcome and follow-up. Stops the page while they are unsettled.

    `like` is a model's outcome, which settles whether there is a horizon, and when.
    """
    described, candidates = workspace.described(table), workspace.outcomes(table)
    if not candidates:
        raise BccoreError("No column of this file could be the outcome.", "Add one with 0 or 1.")

    def ask(widget: Callable[..., Any], label: str, default: Any, **options: Any) -> Any:
        return kept(workspace, widget, label, default, f"{label} of {table.fingerprint}", **options)

    with st.container(horizontal=True):
        outcome = ask(st.selectbox, "Outcome", candidates[0], options=candidates)
        guess = choose_outcome(described, Roles(outcome, yes_no=True))
        labels = class_labels(described.frame[outcome], described.columns[outcome])
        evident = [] if isinstance(guess, Question) or len(labels) < 2 else list(guess.event)
        key = f"event in {outcome} of {table.fingerprint}"
        event = kept(workspace, st.multiselect, "The event is", evident, key, options=labels)
        times: tuple[str, ...] | None = ()
        unit, horizon = "", None
        if like is None or like.horizon:
            others = {
                n: c for n, c in described.columns.items() if n != outcome or c.kind == "date"
            }
            likely = workspace.remember(
                ("follow-up", table, outcome, *event),
                lambda: likely_follow_up(described, Outcome(outcome, tuple(event))),
            )
            times = time_menus(partial(ask, st.selectbox), others, likely)
        if times:
            last = described.columns[times[-1]]
            unit = "years"
            if last.kind != "date":
                label, named = plain(f"Unit of {last.name}"), stated_unit(last) or None
                unit = ask(st.selectbox, label, named, options=list(PER_YEAR))
        if unit and like is None:
            years = ask(st.number_input, "Horizon (years)", 5.0, min_value=0.01, step=1.0)
            horizon = years * PER_YEAR[unit]
        elif unit and like and not like.time_unit:
            horizon = ask(st.number_input, f"The model's horizon ({unit})", like.horizon)
    for unsettled, prompt in (
        (not event, "Say which values of the outcome are the event."),
        (times is None, "Choose the date on which follow-up starts."),
        (like and like.horizon and not times, "Choose the column with the follow-up time."),
        (unit is None, "Choose the unit of the follow-up time."),
    ):
        if unsettled:
            st.info(prompt)
            st.stop()
    roles = Roles(outcome, tuple(event), times or None, horizon, unit, yes_no=not times)
    roles = roles.matched_to(list(described.columns))

    def menu(label: str, default: list[str], **options: Any) -> list[str]:
        key = f"{label} beside {outcome} {event} of {table.fingerprint}"
        return kept(workspace, st.multiselect, label, default, key, **options)

    # Which events compete does not depend on the horizon, which a model may be yet to give.
    trial = replace(roles, horizon=horizon or 1.0) if times else roles
    if (chosen := competing_menu(menu, described, trial)) is None:
        st.info("Say which values rule the event out, or that nothing competes.")
        st.stop()
    return replace(roles, competing=chosen.competing)
