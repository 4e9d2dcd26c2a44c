"""Choosing the outcome, its event and its horizon, or the question that must be asked first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bccore.arrays import sample_rows
from bccore.data import meanings
from bccore.data.causes import NOTHING, Unclear, with_competing
from bccore.data.columns import Column
from bccore.data.described import Described, Endpoint
from bccore.data.follow_up import DEFAULT_YEARS, with_follow_up
from bccore.data.outcome import DATED, PER_YEAR, Outcome, statuses
from bccore.data.roles import Roles, find_label
from bccore.errors import BccoreError, Use
from bccore.files import names
from bccore.phrases import listing

MOST_CLASSES = 20

_FORM_FIELD = re.compile(
    r"^redcap |^event name$|\b(?:form|record|e?crf|entry|query|lock|sdv|survey|export) status$"
)
_FORM_STATE = re.compile(r"(?:in)?completed?|(?:un)?(?:verified|locked|signed)|draft|in progress")
_OUTCOME_NAME = re.compile(
    r"(?:(?:patient|final|true|binary|is|has) )?(?:outcome|class|classes|classification|target"
    r"|label|diagnosis|dx|status|event|y|result(?: of \w+)?|response|malignan\w+|cancer|disease"
    r"|severity|p ?cr|stato|etat|исход|diagnose|diagnostico|estado|resultado|durum|sonuc|tani)"
    r"(?: (?:label|result|class|status|y n|\d+))*"
)


@dataclass(frozen=True)
class Question:
    """What the user must say before anything is predicted."""

    text: str
    column: str | None  # the likely outcome; None when the column itself is the question
    choices: tuple[str, ...]  # that column's values, or the likely columns, best first
    competing: bool = False  # the outcome is settled, and the choices may be competing events

    def as_error(self) -> BccoreError:
        if self.competing:
            hint = f"Name the competing events among {listing(self.choices)}, or say '{NOTHING}'."
            return BccoreError(self.text, hint, Use("competing"))
        if self.column:
            return BccoreError(
                self.text, f"Choose the event: {listing(self.choices, 'or')}.", Use("event")
            )
        likely = f", such as {listing(self.choices, 'or', 6)}" if self.choices else ""
        return BccoreError(self.text, f"Choose the outcome column{likely}.", Use("outcome"))


def choose_outcome(table: Described, roles: Roles) -> Outcome | Question:
    """`roles` must be in the table's own spelling."""
    name = roles.outcome or _default_column(table, roles)
    if isinstance(name, Question):
        return name
    labels = class_labels(table.frame[name], table.columns[name])
    endpoint = next((each for each in table.endpoints if each.column == name), None)
    if roles.event and len(labels) > 1:
        chosen = {find_label(label, labels, name) for label in roles.event}
        event = tuple(label for label in labels if label in chosen)
    elif len(labels) == 1:
        event = labels  # refused later, by a message that names the cause
    else:
        others = _less_competing(labels, roles.competing, name)
        others = tuple(x for x in others if x not in meanings.unknown_codes(others, ()))
        event = endpoint.event if endpoint else meanings.evident_event(table.columns[name], others)
    if not event:
        return Question(_why_ask(table.columns[name], labels), name, labels)
    well = [label for label in event if meanings.survives(table.columns[name], labels, label)]
    timed = roles.times or roles.horizon or (endpoint and endpoint.time and not roles.yes_no)
    if endpoint and endpoint.competing and set(event) == {*endpoint.event, *endpoint.competing}:
        endpoint = replace(endpoint, label="death")
    elif endpoint and event != endpoint.event:
        well += [label for label in event if label not in (*endpoint.event, *endpoint.competing)]
        endpoint = None
    dated = names.event_topic(names.words(name)) if event == (DATED,) else ""
    preset = any(each.case_control for each in table.endpoints if each.column == name)
    outcome = Outcome(
        name,
        event,
        label=endpoint.label if endpoint else dated,
        case_control=preset if roles.case_control is None else roles.case_control,
    )
    if well and len(labels) > 1 and timed:
        raise BccoreError(
            f"{name} = {well[0]} means that nothing had happened when the patient was last seen, "
            "so it cannot be the event by a horizon.",
            "Choose the event itself, such as death. The chance of being free of it is 100% minus "
            "its risk.",
            Use("event"),
        )
    found = with_competing(_with_horizon(outcome, table, roles, endpoint), table, roles.competing)
    if isinstance(found, Unclear):
        return Question(found.text, name, found.choices, competing=True)
    return found


def _less_competing(labels: tuple[str, ...], said: Sequence[str], name: str) -> tuple[str, ...]:
    taken = set()
    for each in said:
        with suppress(BccoreError):  # it may name a column
            taken.add(find_label(each, labels, name))
    return tuple(label for label in labels if label not in taken)


def class_labels(values: pd.Series, column: Column) -> tuple[str, ...]:
    """The values of an outcome column. One that cannot be an outcome is refused."""
    values = statuses(values) if column.kind == "date" else values
    count = values.nunique()
    if not 0 < count <= MOST_CLASSES:
        raise BccoreError(
            f"'{column.name}' has {count:,} different values, so it cannot be the outcome.",
            "Choose a column that says whether the event happened, such as dead or alive.",
        )
    return tuple(statuses(values).cat.categories)


def outcome_candidates(table: Described) -> dict[str, float]:
    """The columns with few enough values to be the outcome, with their evidence, best first."""
    usable = [name for name, column in table.columns.items() if column.kind != "date"]
    numbers = [name for name in usable if table.columns[name].kind == "number"]
    some = np.sort(table.frame.iloc[sample_rows(len(table.frame), 100)][numbers].to_numpy(), axis=0)
    varied = set(np.compress((some[1:] > some[:-1]).sum(axis=0) >= MOST_CLASSES, numbers))
    scores: dict[str, float] = {}
    for name in usable:
        if name not in varied:
            labels = [str(label) for label in _some_values(table.frame[name])]
            if 0 < len(labels) <= MOST_CLASSES:
                score = _evidence(table.columns[name], labels)
                if _is_about_the_form(name, labels):
                    scores[name] = -1
                elif len(labels) > 1 or score > 1:
                    scores[name] = score
    # A date of death says who died, but less surely than a column that is meant to.
    for name, column in table.columns.items():
        if column.kind == "date" and 0.1 < table.frame[name].isna().mean() < 1:
            scores[name] = 1.5 if names.says_event_itself(names.words(name)) else -1
    # Where nothing else tells them apart, the outcome tends to come last, or else first.
    inwards = {name: min(at + 0.5, len(scores) - 1 - at) for at, name in enumerate(scores)}
    return dict(sorted(scores.items(), key=lambda item: (-item[1], inwards[item[0]])))


def _some_values(values: pd.Series) -> list[object]:
    """Enough of a column's different values to tell whether there are too many."""
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    found = values.dtype.categories if is_category else values.unique()
    return [value for value in found[: MOST_CLASSES + 2] if pd.notna(value)]


def _is_about_the_form(name: str, labels: Sequence[str]) -> bool:
    """Whether a data-capture system keeps the column, as REDCap does `outcome_complete`."""
    states = {names.words(label.removesuffix(".0")) for label in labels}
    coded = name.endswith("_complete") and states <= {"0", "1", "2"}
    return (
        coded
        or all(map(_FORM_STATE.fullmatch, states))
        or bool(_FORM_FIELD.search(names.words(name)))
    )


def _evidence(column: Column, labels: Sequence[str]) -> int:
    """Above 1 when the name or the values say "outcome"; otherwise 1 for two values, or 0."""
    text = names.words(column.name)
    named = bool(_OUTCOME_NAME.fullmatch(text)) or (
        names.says_outcome(text) and not re.search(r"\b(?:cause|date|site|type)\b", text)
    )
    sides = {meanings.side(label) for label in labels} if len(labels) <= 4 else set()
    worded = {"ill", "well"} <= sides or {label.casefold() for label in labels} == {"m", "b"}
    signs = named + worded or names.say_fate(text, labels)
    return 2 * signs * (len(labels) <= 6) + (len(labels) == 2)


def _default_column(table: Described, roles: Roles) -> str | Question:
    taken = set(roles.named) - {name for name in roles.times if table.columns[name].kind == "date"}
    offered = [each for each in table.endpoints if each.column not in taken]
    if offered:
        timed = [each for each in offered if each.time in roles.times]
        return (timed or offered)[0].column
    scores = {name: score for name, score in outcome_candidates(table).items() if name not in taken}
    best = [name for name, score in scores.items() if score == max(scores.values()) > 1]
    two_valued = [name for name, score in scores.items() if score == 1]
    if len(best) == 1:
        return best[0]
    if len(best) > 1:
        return Question(f"{listing(best, 'or', 4)} could be the outcome.", None, tuple(scores))
    if len(two_valued) == 1:
        name = two_valued[0]
        text = (
            f"'{name}' may be the outcome, as the only column with two values. Which is the event?"
        )
        return (
            name
            if roles.event
            else Question(text, name, class_labels(table.frame[name], table.columns[name]))
        )
    return Question("No column's name or values say that it is the outcome.", None, tuple(scores))


def _why_ask(column: Column, labels: tuple[str, ...]) -> str:
    if len(labels) > 2:
        return f"'{column.name}' has {len(labels)} values. Which of them count as the event?"
    if meanings.may_be_reversed(column):
        return (
            f"In a column named like '{column.name}', either {listing(labels, 'or')} could mean "
            "that the event happened. Which is it?"
        )
    return (
        f"'{column.name}' holds {listing(labels)}, which do not say what they mean. Which is "
        "the event?"
    )


def _with_horizon(
    outcome: Outcome, table: Described, roles: Roles, endpoint: Endpoint | None
) -> Outcome:
    usual = (endpoint.time,) if endpoint and endpoint.time not in (None, *roles.keep) else ()
    times = () if roles.yes_no else roles.times or usual
    if not times:
        if roles.horizon is not None:
            raise BccoreError(
                "A horizon needs a follow-up time.", "Choose the column that holds it.", Use("time")
            )
        return outcome
    columns = [table.columns[name] for name in times if name]
    outcome = with_follow_up(outcome, table.frame, columns, roles.time_unit)
    if roles.horizon is not None:
        return replace(outcome, horizon=float(roles.horizon))
    if times != usual:
        unit = outcome.time_unit or f"the unit of '{outcome.time}'"
        raise BccoreError(
            "A follow-up time needs a horizon.",
            f"Say by when the risk is predicted, in {unit}.",
            Use("horizon"),
        )
    return replace(outcome, horizon=DEFAULT_YEARS * PER_YEAR[outcome.time_unit])
