"""A form for any model, and the rule that a result is shown only beside the values behind it.

Streamlit's own fields reach the server one by one, drop what they cannot read and let a click
overtake them. So the form lives in the browser (form.js), and sends its whole content under a new
token with every change. A result carries the token it was made from, and is hidden under any other.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import streamlit as st

from bccore.data.columns import TREATMENT
from bccore.models.fields import Fields
from bccore.models.model import Model
from bccore.patients.scoring import as_typed, show_range
from bccore.patients.what_if import example_patient
from bccore.server.workspace import Workspace
from bccore.ui.patient.desk import Desk, Entry, resume

MOST_FIELDS = 300
NARROW_CHARACTERS = 14  # a menu with a longer category takes two cells
_SCRIPT, _STYLE = (
    Path(__file__).with_name(f"form.{end}").read_text("utf-8") for end in ("js", "css")
)


def entry_for(desk: Desk, model: Model) -> Entry:
    """What was entered for another table's model does not pass for this one's."""
    names, texts = model.fields.schema.names, desk.entry.texts
    if texts and 2 * sum(name in texts for name in names) <= len(names):
        desk.entry = Entry()
    return desk.entry


def patient_form(
    workspace: Workspace, desk: Desk, model: Model, key: str, summary: str = ""
) -> None:
    """Each change goes to the desk. `summary` is the page that the desk's entry asked for."""

    def changed() -> None:
        sent = st.session_state[key]["entry"]
        if not sent:
            return
        if "resume" in sent:
            resume(workspace, desk, str(sent["resume"]))
            return
        if sent["cleared"] != st.session_state.get(f"{key} cleared", ""):
            st.session_state[f"{key} cleared"] = sent["cleared"]
            desk.remove_file()
        texts = {str(name): str(text) for name, text in sent["texts"].items()}
        desk.entry = Entry(texts, bool(sent["example"]), str(sent["token"]), str(sent["summary"]))

    entry = desk.entry
    # Registered on every run, because the registry belongs to the running server.
    mount = st.components.v2.component("patient_form", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    mount(
        key=key,
        on_entry_change=changed,
        data={
            **workspace.remember(("patient form", model), lambda: _layout(model)),
            "key": key,
            "desk": desk.name,
            "resumed": desk.earlier,
            "cleared": st.session_state.get(f"{key} cleared", ""),
            "entry": vars(entry),
            "summary": summary,
        },
    )


@contextmanager
def result_of(entry: Entry, name: str) -> Iterator[None]:
    """What is drawn inside is hidden until it is whole, and whenever the form has changed since."""
    with st.container(key=f"result-{name}", gap=None):
        with st.container():
            yield
        st.html(f'<div data-entry="{escape(entry.token)}"></div>')


def _layout(model: Model) -> dict[str, Any]:
    fields = model.fields
    sections: dict[str, list[dict[str, Any]]] = {}
    for at, column in enumerate(fields.schema.columns):
        sections.setdefault(column.section or "Other", []).append(_field(fields, at))
    return {
        "sections": sorted(sections.items(), key=lambda section: section[0] == TREATMENT),
        "example": as_typed(fields.schema, example_patient(model)),
    }


def _field(fields: Fields, at: int) -> dict[str, Any]:
    column, levels, profile = fields.schema.columns[at], fields.schema.levels[at], fields.profile
    low, high = profile.typical_low[at], profile.typical_high[at]
    hints = {
        "number": f"Typically {show_range(low, high)}" * bool(high > low),
        "date": "As 2020-12-31",
    }
    if profile.whole[at] and (profile.low[at], profile.high[at]) == (0, 1):
        hints["number"] = "0 or 1"
    return {
        "name": column.name,
        "label": column.title_with_unit,
        "levels": levels if column.kind == "category" else None,
        "wide": max(map(len, levels), default=0) > NARROW_CHARACTERS,
        "hint": hints.get(column.kind, ""),
        # A phone's pad of digits has no minus sign.
        "keys": "decimal" if column.kind == "number" and profile.low[at] >= 0 else "text",
    }
