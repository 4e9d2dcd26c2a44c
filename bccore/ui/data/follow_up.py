"""The menus that say which columns give the follow-up time, in what unit, and to what horizon."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from bccore.data.causes import NOTHING, as_said
from bccore.data.choice import Question, choose_outcome
from bccore.data.columns import Column
from bccore.data.described import Described
from bccore.data.follow_up import follow_up_times, guess_unit, suggest_horizon, with_follow_up
from bccore.data.outcome import PER_YEAR
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.files import names
from bccore.ui.data.draft import Shown
from bccore.ui.widgets import show_error

MOST_OPTIONS = 1000  # in a menu of columns


def time_menus(
    menu: Callable[..., Any], columns: Mapping[str, Column], offered: tuple[str, ...]
) -> tuple[str, ...] | None:
    """The chosen columns as `Roles.time` takes them, or None while dates lack their start.

    `menu(label, default, options=...)` draws a select box.
    """

    def choose(label: str, kinds: tuple[str, ...], default: str, blank: str, help: str) -> str:
        fitting = [name for name in columns if columns[name].kind in kinds and name not in taken]
        default = default if default in fitting else ""
        taken.append(
            menu(
                label,
                default,
                options=list(dict.fromkeys(["", default, *fitting[:MOST_OPTIONS]])),
                format_func=lambda name: name or blank,
                help=help,
                width=200,
            )
        )
        return taken[-1]

    taken: list[str] = []
    *earlier, usual = offered or ("",)
    start = earlier.pop(0) if earlier and columns[usual].kind == "date" else ""
    help = "The time from the day of the prediction to the last contact, or that contact's date."
    last = choose("Follow-up time", ("number", "date"), usual, "None: plain yes or no", help)
    if not last:
        return ()
    kind, noun = columns[last].kind, "Date" if columns[last].kind == "date" else "Time"
    help = "If events have a column of their own, such as the date of death or days to recurrence."
    own, death = (*earlier, "", "")[:2]
    own = choose(f"{noun} of the event", (kind,), own, "In the same column", help)
    help = "Where the event is a recurrence, a death without one rules it out."
    may_die = own and (death or names.event_topic(names.words(own)) != "death")
    death = (
        choose(f"{noun} of death", (kind,), death, "In the same column", help) if may_die else ""
    )
    ends = tuple(filter(None, (own, death, last)))
    if kind != "date":
        return ends
    help = "The day of the prediction, such as that of diagnosis or surgery."
    start = choose("Counted from", (kind,), start, "Choose a date", help)
    return (start, *ends) if start else None


def choose_follow_up(shown: Shown, roles: Roles, propose: bool) -> Roles | None:
    """`roles` with the follow-up in the menus, or None while they make none."""
    inspection, key = shown.inspection, f"time {shown.version}"
    current, frame = inspection.outcome, inspection.frame
    assert current is not None
    columns = {c.name: c for c in inspection.columns if c.role != "outcome" or c.kind == "date"}

    def menu(label: str, default: str, options: list[str], **looks: Any) -> str:
        return st.selectbox(label, options, options.index(default), key=f"{key} {label}", **looks)

    times = time_menus(menu, columns, inspection.likely_times[0] if propose else current.times)
    if not times:
        return None if times is None else replace(roles.without_follow_up(), yes_no=True)
    in_use, key = times == current.times, f"{key} {times}"
    try:
        unit = current.time_unit if in_use else ""
        outcome = with_follow_up(current, frame, [columns[name] for name in times], unit)
    except BccoreError as error:
        show_error(error)
        return None
    usual, units = guess_unit(frame, outcome), list(PER_YEAR)
    unit = st.selectbox("Unit", units, units.index(usual), key=f"{key} unit", width=110)
    followed = pd.Series(follow_up_times(frame, replace(outcome, time_unit=unit)))
    horizon = st.number_input(
        f"Horizon, in {unit}",
        value=current.horizon if in_use and unit == usual else suggest_horizon(followed, unit),
        step=1.0,
        format="%g",
        help=f"Risk is predicted up to this time. Five years are {5 * PER_YEAR[unit]:g} {unit}; "
        f"the longest follow-up is {followed.max():g}.",
        key=f"{key} horizon {unit}",
        width=160,
    )
    said = roles.competing
    for name in times:
        roles = roles.without(name)
    return replace(roles, time=times, horizon=horizon, time_unit=unit, yes_no=False, competing=said)


def competing_menu(menu: Callable[..., Any], table: Described, roles: Roles) -> Roles | None:
    """`roles` with the competing events in a menu, or None while those are unclear.

    There is a menu only where the table shows any. `menu(label, default, options=...)` draws it.
    """
    try:
        found = choose_outcome(table, replace(roles, competing=()))
    except BccoreError:  # which is shown once these roles are applied
        return roles
    evident = () if isinstance(found, Question) else as_said(found)
    offered = found.choices if isinstance(found, Question) and found.competing else evident
    said = [each for each in roles.competing if each not in roles.event]
    if not offered and set(said) <= {NOTHING}:
        return replace(roles, competing=())
    chosen = menu(
        "Competing events",
        said or list(evident),
        options=list(dict.fromkeys([*offered, *said, NOTHING])),
        format_func=lambda each: "Nothing competes" if each == NOTHING else each,
        placeholder="Nothing competes" if evident else "Which rules the event out?",
        help="What rules the event out, such as death from another cause. Those patients count as "
        "never having the event. Otherwise they count as lost to follow-up, which raises risks.",
        width=280,
    )
    named = tuple(each for each in chosen if each != NOTHING)
    if not chosen and not evident and offered:
        return None
    return replace(roles, competing=() if named == evident != () else named or (NOTHING,))
