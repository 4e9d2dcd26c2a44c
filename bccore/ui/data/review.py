"""One look at an upload before the first run: what was understood, and a click to accept it."""

import pandas as pd
import streamlit as st

from bccore.data.audit.verdict import DOUBTS, LEAKS, Handled
from bccore.data.review import FOLLOW_UP, Candidate, answered, candidates, open_questions
from bccore.data.summaries import outcome_sentence
from bccore.data.told import follow_up_sentence, identifier_sentence, rows_sentence
from bccore.errors import BccoreError, Finding
from bccore.server.workspace import Workspace
from bccore.ui.data.draft import Shown, accept
from bccore.ui.data.findings import findings_section
from bccore.ui.data.follow_up import MOST_OPTIONS
from bccore.ui.data.outcome import outcome_section
from bccore.ui.shell import go_to
from bccore.ui.widgets import caption, line, plain, rows_in_view, show_error

_MOST_SPELT_OUT, _ROWS_IN_VIEW = 8, 15


def review(workspace: Workspace, shown: Shown) -> None:
    inspection, data = shown.inspection, shown.inspection.require_dataset()
    listed = workspace.remember(
        ("candidates", inspection), lambda: candidates(inspection, MOST_OPTIONS)
    )
    asking = FOLLOW_UP in open_questions(inspection)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(plain(f"One look at {shown.title}"), anchor=False)
        waits = "Answer the question on the follow-up first." if asking else None
        only = st.button("Accept", disabled=asking, help=waits)
        train = st.button("Accept and compare models", type="primary", disabled=asking, help=waits)
    messages = st.container()
    facts = {
        "Outcome": outcome_sentence(data.outcome, data.observed),
        "Follow-up": "" if asking else follow_up_sentence(data.outcome),
        "Patients": f"{rows_sentence(data)} {identifier_sentence(data)}",
    }
    st.info("  \n".join(f"**{title}.** {plain(text)}" for title, text in facts.items() if text))
    outcome_section(workspace, shown)

    doubted = [each for each in listed if each.doubt][:_MOST_SPELT_OUT]
    st.subheader("Known on the day of the prediction?", anchor=False)
    more = " Scroll the list for the rest." if listed[len(doubted) + _ROWS_IN_VIEW :] else ""
    caption(f"Ticked columns are the predictors. Untick any that is only learned later.{more}")
    # Answers outlast a change of the follow-up, but not of the table or of what the audit says.
    key = f"known {hash((shown.table, *((each.column.name, each.used) for each in listed)))}"
    answers = {each: _ask(each, key, number) for number, each in enumerate(doubted)}
    answers |= _ask_all(listed[len(doubted) :], key)
    if len(listed) == MOST_OPTIONS:
        caption(f"These are the first {MOST_OPTIONS:,} columns. The Columns tab finds the others.")
    spelt_out = {each.column.name for each in doubted}

    def said(finding: Finding) -> bool:
        counted = finding.code == "rows-left-out" and isinstance(finding, Handled)
        return counted or (finding.column in spelt_out and finding.code in (*DOUBTS, *LEAKS))

    findings_section(workspace, shown, said)

    if only or train:
        try:
            accept(workspace, shown, answered(inspection.roles, answers))
        except BccoreError as error:
            with messages:
                show_error(error)
            return
        if train and workspace.data is not None:
            workspace.start_run()
            go_to("compare")
        st.rerun()


def _ask(candidate: Candidate, key: str, number: int) -> bool:
    column = candidate.column
    with line(f"known {number}", "top"):
        label = f"**{plain(column.title_with_unit)}**"
        known = st.checkbox(label, candidate.used, key=f"{key} {column.name}", width=250)
        badge = ":orange-badge[Check]" if candidate.used else ":gray-badge[Left out]"
        values = f":gray[{plain(f'Values: {candidate.values}')}]"
        st.markdown(f"{badge} {plain(f'It {candidate.doubt}')} {values}", width="stretch")
    return known


def _ask_all(listed: list[Candidate], key: str) -> dict[Candidate, bool]:
    if not listed:
        return {}
    frame = pd.DataFrame(
        {
            "Known": each.used,
            "Column": each.column.name,
            "Meaning": each.column.label,
            "Unit": each.column.unit,
            "Some values": each.values,
            "Note": f"It {each.doubt}" if each.doubt else "" if each.used else each.column.reason,
        }
        for each in listed
    )
    frame = frame.drop(columns=[name for name in frame.columns[2:] if not frame[name].any()])
    edited = st.data_editor(
        frame,
        key=key,
        hide_index=True,
        disabled=frame.columns[1:],
        column_config={"Known": st.column_config.CheckboxColumn(width=90, pinned=True)},
        **rows_in_view(len(frame), _ROWS_IN_VIEW),
        alt="Columns, and whether each is known on the day of the prediction",
    )
    return dict(zip(listed, map(bool, edited["Known"]), strict=True))
