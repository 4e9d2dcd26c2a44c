"""A form for any schema. Every field starts as unknown, and can be made unknown again."""

from collections import defaultdict
from collections.abc import Mapping, MutableMapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import streamlit as st

from bccore.models.profile import Profile
from bccore.patients.scoring import Values, show_range
from bccore.preparation.schema import Schema
from bccore.ui.widgets import EARLIEST, LATEST, plain

_EPOCH = date(1970, 1, 1)
MOST_FIELDS = 300
FIELD_WIDTH = 150
NARROW_CHARACTERS = 14  # a menu with a longer category takes two cells
SEARCHED_FROM_LEVELS = 9  # a shorter menu opens without a tablet's keyboard


def patient_form(
    schema: Schema, kept: MutableMapping[str, Any], key: str, profile: Profile | None = None
) -> Values:
    """Show the values in `kept`, which takes each change. A profile adds typical ranges.

    The result is ready for `bccore.modeling.scoring.one_patient`.
    """
    values = form_values(schema, kept)
    sections = defaultdict(list)
    for at, column in enumerate(schema.columns):
        sections[column.section].append(at)

    def changed(name: str, widget: str) -> None:
        value = st.session_state[widget]
        value = float((value - _EPOCH).days) if isinstance(value, date) else value
        kept.update({**form_values(schema, kept), name: value})

    for section, positions in sections.items():
        if len(sections) > 1:
            st.markdown(f"**{plain(section or 'Other')}**")
        # Boxes line up at the foot even if a label wraps, unless only some have a range below.
        alike = len({schema.columns[at].kind for at in positions}) == 1
        grid = st.grid(
            3,
            min_column_width=FIELD_WIDTH,
            gap=("xsmall", "small"),
            vertical_alignment="bottom" if alike else "top",
            dense=True,
        )
        for at in positions:
            value: float | str | date | None
            column, value = schema.columns[at], values[schema.columns[at].name]
            widget = f"{key} {column.kind} {column.name}"
            if column.kind == "date" and isinstance(value, float):
                value = _EPOCH + timedelta(days=value)
            # Only on a real change: sending every value back would undo what is being typed.
            if widget not in st.session_state or st.session_state[widget] != value:
                st.session_state[widget] = value
            shared: dict[str, Any] = {
                "label": plain(column.title_with_unit),
                "key": widget,
                "placeholder": "Unknown",
                "on_change": changed,
                "args": (column.name, widget),
            }
            longest = max(map(len, schema.levels[at]), default=0)
            with grid.cell(column_span=1 + (longest > NARROW_CHARACTERS)).container(gap=None):
                if column.kind == "category":
                    _menu(schema.levels[at], value, shared)
                elif column.kind == "date":
                    del shared["placeholder"]
                    st.date_input(value=None, min_value=EARLIEST, max_value=LATEST, **shared)
                else:
                    _number(profile, at, shared)
    return values


def form_values(schema: Schema, kept: Mapping[str, Any]) -> dict[str, float | str | None]:
    """What was entered for another table's model does not pass for this one's."""
    if 2 * sum(name in kept for name in schema.names) <= len(schema.names):
        kept = {}
    values: dict[str, float | str | None] = {}
    for column in schema.columns:
        value = kept.get(column.name)
        if column.kind == "category":
            values[column.name] = value if isinstance(value, str) else None
        else:
            is_number = isinstance(value, int | float | np.number) and not np.isnan(value)
            values[column.name] = float(value) if is_number else None  # type: ignore[arg-type]
    return values


def _menu(levels: tuple[str, ...], value: object, shared: dict[str, Any]) -> None:
    # A category that the model has not seen stays on show, and is flagged beside the risk.
    options = list(dict.fromkeys([*levels, *([value] if isinstance(value, str) else [])]))
    searched = len(options) >= SEARCHED_FROM_LEVELS
    st.selectbox(options=options, index=None, filter_mode="fuzzy" if searched else None, **shared)


def _number(profile: Profile | None, at: int, shared: dict[str, Any]) -> None:
    """Without limits: a wrong value is refused in words, where the risk would be."""
    low, high = (profile.typical_low[at], profile.typical_high[at]) if profile else (0, 0)
    st.number_input(value=None, step=1.0, format="%g", **shared)
    if high > low:
        st.caption(f"Typically {plain(show_range(low, high))}")
