"""What is predicted, the questions that must be answered first, and the form that changes it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from bccore.data.choice import class_labels
from bccore.data.meanings import evident_event
from bccore.data.roles import Roles
from bccore.data.summaries import outcome_sentence, predictor_sentence
from bccore.errors import BccoreError
from bccore.phrases import listing
from bccore.server.workspace import Workspace
from bccore.ui.data.draft import Shown, change_roles, discard_draft, is_draft
from bccore.ui.data.follow_up import MOST_OPTIONS, choose_follow_up, competing_menu
from bccore.ui.data.source import saved_model_button
from bccore.ui.needs import compare_button
from bccore.ui.widgets import answer, caption, part, plain, say, show_error
from bccore.workflows.options import find_option


def headline(workspace: Workspace, shown: Shown) -> None:
    inspection = shown.inspection
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(plain(shown.title), anchor=False)
        saved_model_button(workspace)
        if inspection.dataset is not None:
            compare_button(workspace)
        elif is_draft(workspace) and workspace.data is not None:
            back = plain(f"Back to {workspace.data.name}: {workspace.data.outcome.title}")
            st.button(back, icon=":material/undo:", on_click=discard_draft, args=(workspace,))
    if (data := inspection.dataset) is not None:
        answer(
            f"{outcome_sentence(data.outcome, data.observed)} {predictor_sentence(data.columns)}"
        )
        if data.population:
            caption(data.population)
        if data.outcome.case_control:
            caption("This is a case-control study: a patient's risk will need the prevalence.")
    elif inspection.question is None and inspection.problem is not None:
        show_error(inspection.problem)


def outcome_section(workspace: Workspace, shown: Shown) -> None:
    """The form is open while it holds a question, and folded away otherwise."""
    inspection = shown.inspection
    unconfirmed = any(finding.code == "horizon-unset" for finding in inspection.findings)
    if inspection.question and inspection.question.competing:
        with st.card("Does anything rule the event out?"):
            say(inspection.question.text)
            _competing_form(workspace, shown)
    elif inspection.question:
        with st.card("What should be predicted?"):
            say(inspection.question.text)
            _form(workspace, shown, "Confirm", ask_time=False)
    elif unconfirmed and inspection.dataset is not None:
        times = inspection.likely_times[0]
        question = f"Do {listing(times)} give" if times[1:] else f"Is '{times[0]}'"
        with st.card(plain(f"{question} the follow-up time?")):
            say(
                "If so, confirm the unit and a horizon. Models then predict the risk by that time, "
                "and patients who were last seen earlier do not count as event-free."
            )
            _form(workspace, shown, "Confirm", ask_time=True)
    else:
        label, key = "Change the outcome or the horizon", f"change outcome {shown.version}"
        panel = st.expander(label, inspection.dataset is None, key=key, on_change="rerun")
        if panel.open:
            with panel:
                _form(workspace, shown, "Apply", ask_time=False)


@part
def _competing_form(workspace: Workspace, shown: Shown) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = _choose_competing(workspace, shown, shown.inspection.roles)
        confirmed = st.button("Confirm", type="primary", disabled=chosen is None)
    if confirmed and chosen:
        change_roles(workspace, shown, chosen)


def _choose_competing(workspace: Workspace, shown: Shown, roles: Roles) -> Roles | None:
    def menu(label: str, default: list[str], **looks: Any) -> list[str]:
        key = f"competing {shown.version} {roles.event} {looks['options']}"
        return st.multiselect(label, default=default, key=key, **looks)

    return competing_menu(menu, workspace.described(shown.table), roles)


@part
def _form(workspace: Workspace, shown: Shown, action: str, ask_time: bool) -> None:
    inspection, options = shown.inspection, workspace.outcomes(shown.table)
    current = inspection.outcome.column if inspection.outcome else None
    current = current or (inspection.question.column if inspection.question else None)
    options = list(dict.fromkeys(filter(None, [current, *options[:MOST_OPTIONS]])))
    if not options:
        show_error(
            BccoreError(
                "No column has few enough values to be an outcome.",
                "Add one that says, for each patient, whether the event happened.",
            )
        )
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"outcome {shown.version}"
        name = st.selectbox(
            "Outcome",
            options,
            0 if current else None,
            key=key,
            width=230,
            placeholder="Choose or type a column",
        )
        if name is None:
            return
        column = next(column for column in inspection.columns if column.name == name)
        labels = class_labels(inspection.frame[name], column)
        in_use = inspection.outcome.event if inspection.outcome and name == current else ()
        event = _choose_event(labels, in_use or evident_event(column, labels), f"{key} {name}")
    roles = replace(inspection.roles.without(name), outcome=name, event=event)
    marked = bool(inspection.outcome and inspection.outcome.case_control)
    option = find_option("case_control")
    if st.checkbox(option.label, marked, key=f"{key} design", help=option.help) != marked:
        roles = replace(roles, case_control=not marked)
    unanswered = False
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if name == current and not inspection.question:
            chosen = choose_follow_up(shown, roles, ask_time)
            if chosen and event:
                chosen = _choose_competing(workspace, shown, chosen)
                unanswered = chosen is None
        else:  # another outcome has a follow-up of its own, which is asked about next
            chosen = roles = roles if inspection.question else roles.without_follow_up()
        ready = event and chosen
        confirmed = st.button(action, type="primary", disabled=not ready, key=f"{key} apply")
        declined = ask_time and st.button("No, predict plain yes or no", type="tertiary")
    if unanswered:
        caption(
            "First choose the competing events: what rules the event out, as death from another "
            "cause does. If nothing does, choose “Nothing competes”."
        )
    if declined:
        change_roles(workspace, shown, replace(roles, yes_no=True, competing=()))
    elif confirmed and chosen:
        change_roles(workspace, shown, chosen)


def _choose_event(labels: tuple[str, ...], in_use: tuple[str, ...], key: str) -> tuple[str, ...]:
    options: dict[str, Any] = {"options": labels, "format_func": plain, "key": f"event {key}"}
    if len(labels) > 2:
        return tuple(
            st.pills("Count as the event", selection_mode="multi", default=in_use, **options)
        )
    event = st.pills("Counts as the event", default=in_use[0] if in_use else None, **options)
    return () if event is None else (event,)
