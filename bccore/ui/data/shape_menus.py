"""The menus from which a condition or a new column is built, without typing a formula."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import streamlit as st

from bccore.data.outcome import PER_YEAR
from bccore.data.steps import npi, writing
from bccore.data.steps.formula import named
from bccore.data.steps.operations import FUNCTIONS
from bccore.data.steps.shaping import source_term
from bccore.data.steps.terms import Term
from bccore.server.workspace import Workspace
from bccore.ui.data.draft import Shown, change_roles
from bccore.ui.data.follow_up import MOST_OPTIONS
from bccore.ui.widgets import EARLIEST, LATEST, caption, plain

_TYPED = "A typed formula"
_HELP = (
    f"Use + - * / ^, comparisons, and, or, not, and {', '.join(FUNCTIONS)}. Put a column's name "
    "between backticks if it has spaces, and a value in quotes."
)


@dataclass(frozen=True)
class _Menus:
    """Each way to make a column gives a name and a formula, once its menus are filled in."""

    terms: Mapping[str, Term]
    version: int

    def column(self, label: str, *kinds: str, first: str | None = None) -> str | None:
        names = [name for name, term in self.terms.items() if term.column.kind in kinds]
        at = names.index(first) if first in names else None
        return st.selectbox(label, names, at, key=f"{label} {kinds} {self.version}", width=190)

    def labels(self, label: str, name: str | None, number: int = 0) -> list[str]:
        found = list(self.terms[name].labels.cat.categories[:MOST_OPTIONS]) if name else []
        return st.multiselect(label, found, key=f"values {number} {name} {self.version}", width=300)

    @property
    def parts(self) -> dict[str, str | None]:
        return npi.likely_parts({name: term.column for name, term in self.terms.items()})

    def index(self) -> tuple[str, str] | None:
        parts = [
            self.column(part, "number", "category", first=at) for part, at in self.parts.items()
        ]
        return None if None in parts else ("NPI", writing.call("npi", *map(str, parts)))

    def arithmetic(self) -> tuple[str, str] | None:
        def side(label: str) -> str | None:
            name = self.column(label, "number")
            shape = st.selectbox("Taken as", writing.SHAPES, key=f"{label} as", width=190)
            return name and writing.SHAPES[shape].format(named(name))

        first = side("First column")
        sign = st.selectbox("Then", writing.SIGNS, None, placeholder="Nothing more", width=150)
        if first and not sign:
            return "", first
        second = sign and side("Second column")
        return (
            ("", f"{first} {writing.SIGNS[sign]} {second}") if first and sign and second else None
        )

    def time(self) -> tuple[str, str] | None:
        start, end = self.column("From", "date"), self.column("To", "date")
        unit = st.selectbox("In", list(PER_YEAR)[::-1], width=130)
        return ("", writing.call(unit, start, end)) if start and end else None

    def bands(self) -> tuple[str, str] | None:
        name = self.column("Column", "number")
        help = "A value that equals a cut goes in the band below it."
        cuts = st.text_input("Cut at", placeholder="20, 50", help=help, width=190)
        return (f"{name} band", writing.bands(name, cuts)) if name and cuts.strip() else None

    def merged(self) -> tuple[str, str] | None:
        name = self.column("Column", "category", "number")
        groups: list[tuple[str, list[str]]] = []
        while labels := self.labels("And merge" if groups else "Merge", name, len(groups)):
            key = f"merged {len(groups)} {labels}"
            groups.append((st.text_input("Into", " or ".join(labels), key=key, width=170), labels))
        return (f"{name} group", writing.merged(name, groups)) if name and groups else None

    def unit(self) -> tuple[str, str] | None:
        name = self.column("Column", "number")
        change = st.selectbox("Change", writing.CONVERSIONS, None, width=200)
        if not (name and change):
            return None
        return f"{name} ({change.split()[-1]})", f"{named(name)} {writing.CONVERSIONS[change]}"

    def typed(self) -> tuple[str, str] | None:
        example, key = "size * log(nodes + 1)", f"formula {self.version}"
        text = st.text_input("Formula", placeholder=example, help=plain(_HELP), key=key, width=420)
        return ("", text) if text.strip() else None


_WAYS: dict[str, Callable[[_Menus], tuple[str, str] | None]] = {
    "Nottingham Prognostic Index": _Menus.index,
    "Arithmetic": _Menus.arithmetic,
    "Time between dates": _Menus.time,
    "Bands": _Menus.bands,
    "Merged categories": _Menus.merged,
    "Change of unit": _Menus.unit,
    _TYPED: _Menus.typed,
}


def make_column(workspace: Workspace, shown: Shown) -> None:
    menus, roles = _menus(workspace, shown), shown.inspection.roles
    row = partial(st.container, horizontal=True, vertical_alignment="bottom")
    # The index comes first only in a table that seems to have a part of it.
    way = st.selectbox("Kind of column", _WAYS, 0 if any(menus.parts.values()) else 1, width=260)
    with row():
        suggested, formula = _WAYS[way](menus) or ("", "")
    with row():
        key = f"new column {suggested} {shown.version}"
        name = st.text_input(
            "Name of the new column", suggested, key=key, placeholder=formula, width=260
        ).strip()
        clicked = st.button("Make the column", type="primary", disabled=not formula)
    if formula:
        caption(f"Formula: {formula}. The columns that it is made from stay as they are.")
    if clicked:
        definition = f"{named(name or formula)} = {formula}"
        change_roles(workspace, shown, replace(roles, derive=(*roles.derive, definition)))


def choose_patients(workspace: Workspace, shown: Shown) -> None:
    menus, roles = _menus(workspace, shown), shown.inspection.roles
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.session_state.get("typed condition"):
            example, key = "nodes > 0 or size > 20", f"condition {shown.version}"
            label = "Keep patients who meet"
            text = st.text_input(label, placeholder=example, help=plain(_HELP), key=key, width=480)
            condition = text.strip() or None
        else:
            condition = _condition(menus)
        clicked = st.button("Keep these patients", type="primary")
        st.toggle("Type it", key="typed condition")
    caption("A patient must meet every condition. One whose value is unknown is left out.")
    if clicked and condition:
        change_roles(workspace, shown, replace(roles, where=(*roles.where, condition)))
    elif clicked:
        st.info("Complete the condition first.")


def _condition(menus: _Menus) -> str | None:
    name = menus.column("Keep patients whose", "number", "category", "date")
    kind = menus.terms[name].column.kind if name else "number"
    tests = {"category": writing.CATEGORY_TESTS, "date": writing.DATE_TESTS}
    test = st.selectbox(
        "Test", [*tests.get(kind, writing.NUMBER_TESTS), writing.IS_KNOWN], width=160
    )
    if test == writing.IS_KNOWN:
        return name and writing.condition(name, test)
    key = f"value {name} {menus.version}"
    value: float | date | list[str] | None
    if kind == "category":
        value = menus.labels("Values", name) or None
    elif kind == "date":
        value = st.date_input("Date", None, EARLIEST, LATEST, key=key, width=160)
    else:
        value = st.number_input("Value", value=None, step=1.0, format="%g", key=key, width=160)
    return writing.condition(name, test, value) if name and value is not None else None


def _menus(workspace: Workspace, shown: Shown) -> _Menus:
    """The table's own columns as a formula sees them, and those that have been made."""
    table, inspection = shown.table, shown.inspection

    def terms() -> dict[str, Term]:
        described, columns = workspace.described(table), inspection.columns
        return {
            column.name: source_term(table, described, column.name)
            if column.name in described.columns
            else Term(column, inspection.frame[column.name])
            for column in (*columns[:MOST_OPTIONS], *columns[len(described.columns) :])
            if column.kind != "text"
        }

    return _Menus(workspace.remember(("terms", inspection), terms), shown.version)
