"""The audit's findings, each beside the button that acts on it."""

from collections.abc import Callable, Sequence

import streamlit as st

from bccore.data.audit.remedies import remedies
from bccore.data.audit.verdict import ALSO, Handled
from bccore.errors import Finding
from bccore.server.workspace import Workspace
from bccore.ui.data.draft import Shown, change_kinds, change_reading, change_roles
from bccore.ui.widgets import line, plain
from bccore.workflows.wording import on_page

_ASKED_ABOVE = ("outcome-unclear", "cannot-model", "horizon-unset")
_ON_READING = ("sheet", "guessed-encoding", "no-header", "title-rows", "short-rows", "long-rows")
_MOST_IN_VIEW = 4
_BADGES = {
    "serious": ":red-badge[Serious]",
    "warning": ":orange-badge[Check]",
    "note": ":gray-badge[Note]",
}


def findings_section(
    workspace: Workspace, shown: Shown, said: Callable[[Finding], bool] = lambda _: False
) -> None:
    """What matters most is in view; the rest is folded away. What is already `said` is skipped."""
    findings = [f for f in shown.inspection.findings if f.code not in _ASKED_ABOVE and not said(f)]
    pressing = [each for each in findings if each.severity != "note"]
    pressing.sort(key=lambda each: (each.severity != "serious", isinstance(each, Handled)))
    in_view = pressing[:_MOST_IN_VIEW]
    rest = [*pressing[_MOST_IN_VIEW:], *(each for each in findings if each.severity == "note")]
    if in_view:
        with st.container(border=True, gap="small"):
            _lines(workspace, shown, in_view, "pressing")
    if rest:
        noun = "finding" if len(pressing) > _MOST_IN_VIEW else "note"
        count = f"{len(rest)} {'more ' if in_view else ''}{noun}{'s' if len(rest) > 1 else ''}"
        all_clear = not in_view and shown.inspection.dataset is not None
        label = f"The audit has {'no warnings, and ' if all_clear else ''}{count}"
        panel = st.expander(label, key="more findings", on_change="rerun")
        if panel.open:
            with panel:
                _lines(workspace, shown, rest, "rest")


def _lines(workspace: Workspace, shown: Shown, findings: Sequence[Finding], key: str) -> None:
    for position, finding in enumerate(findings):
        handled = isinstance(finding, Handled)
        clicked = None
        with line(f"{key} {position}", "center"):
            st.markdown(":green-badge[Handled]" if handled else _BADGES[finding.severity], width=64)
            st.markdown(plain(on_page(finding)), width="stretch")
            for remedy in remedies(finding, shown.inspection):
                if st.button(
                    remedy.label,
                    key=f"{key} {shown.version} {position} {remedy.label}",
                    type="tertiary" if remedy.undoes else "secondary",
                    size="small",
                ):
                    clicked = remedy
            if finding.code == "like-cohort" and shown.source:
                agreed = shown.table.read_as.as_cohort
                label = "Leave it as it is" if agreed else "Treat it as that cohort"
                if st.button(label, key=f"{key} as cohort", size="small"):
                    change_reading(workspace, shown, shown.inspection.roles, as_cohort=not agreed)
            if way := _way_to_tab(finding, shown):
                st.button(
                    way[0],
                    key=f"{key} {position} tab",
                    size="small",
                    on_click=st.session_state.update,
                    args=({f"{shown.tabs_key} sections": way[1]},),
                )
        if clicked and clicked.kind:
            change_kinds(workspace, shown, {str(finding.column): clicked.kind}, clicked.roles)
        elif clicked:
            change_roles(workspace, shown, clicked.roles)


def _way_to_tab(finding: Finding, shown: Shown) -> tuple[str, str] | None:
    """Where the remedy is the user's own choice: a button's label, and the tab that it opens."""
    if finding.code in _ON_READING and not shown.cohort:
        return "Read it another way", "How it was read"
    if finding.code in ("sample-size", "gene-columns") or finding.message.startswith(ALSO):
        return "Choose columns", "Columns"
    return None
