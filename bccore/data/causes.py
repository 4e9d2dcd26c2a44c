"""What ended each patient's follow-up: the event, something that rules it out, or neither."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bccore.arrays import Bools
from bccore.data import meanings
from bccore.data.columns import Column
from bccore.data.described import Described
from bccore.data.follow_up import as_numbers, competing_rows, stated_unit
from bccore.data.outcome import DATED, Outcome, statuses
from bccore.data.roles import find_column, find_label
from bccore.errors import BccoreError, Use
from bccore.files import names
from bccore.phrases import listing

NOTHING = "none"  # among `Roles.competing`: nothing competes
_ONE_CAUSE = re.compile(r"\b(?:dss|bcss|css|specific|cause|cancer|disease|bc|breast)\b")
_MOST_STATUSES = 6
_MOST_COLUMNS = 500  # past these, OS9 is a gene


@dataclass(frozen=True)
class Unclear:
    """Values of which some may be competing events, each as `Roles.competing` takes it."""

    text: str
    choices: tuple[str, ...]


def with_competing(outcome: Outcome, table: Described, said: Sequence[str]) -> Outcome | Unclear:
    """The outcome with the competing events that the user named, or else that the table shows."""
    if NOTHING in map(str.casefold, said):
        if said[1:]:
            raise BccoreError("Either nothing competes, or something does.", "", Use("competing"))
        return outcome
    if outcome.time is None:
        if said:
            raise BccoreError(
                "Competing events need a follow-up time and a horizon.",
                "In a plain yes or no, those patients simply did not have the event.",
                *(Use("time"), Use("horizon")),
            )
        return outcome
    if said:
        return _completed(_as_said(outcome, table, said), table)
    found = _among_values(outcome, table) or _in_other_columns(outcome, table) or outcome
    return _completed(found, table) if isinstance(found, Outcome) and found.competing else found


def as_said(outcome: Outcome) -> tuple[str, ...]:
    """An outcome's competing events, as `Roles.competing` takes them."""
    name = outcome.competing_column
    if name == outcome.column:
        return outcome.competing
    return tuple(f"{name}" if each == DATED else f"{name}={each}" for each in outcome.competing)


def codes_like(outcome: Outcome, table: Described, name: str) -> tuple[str, ...]:
    """For a second table's column: the first's competing values, where they say nothing alone."""
    if outcome.competing == (DATED,) or all(map(meanings.means_death, outcome.competing)):
        return ()
    labels = _labels(table, name)
    if set(labels) == {"1", "2"} and outcome.competing == ("1",):  # then 1 need not be a death
        return ()
    return tuple(f"{name}={value}" for value in outcome.competing if value in labels)


def _as_said(outcome: Outcome, table: Described, said: Sequence[str]) -> Outcome:
    found = [_meant(each, outcome, table) for each in said]
    columns = list(dict.fromkeys(name for name, _ in found))
    if columns[1:]:
        raise BccoreError(
            f"Competing events must be in one column, and these are in {listing(columns)}.",
            "",
            Use("competing"),
        )
    values = tuple(sorted({value for _, some in found for value in some}))
    if columns == [outcome.column] and (both := sorted(set(values) & set(outcome.event))):
        raise BccoreError(
            f"'{both[0]}' cannot be both the event and a competing event.", "", Use("competing")
        )
    if well := list(filter(meanings.means_survival, values)):
        raise BccoreError(
            f"'{well[0]}' means that nothing has happened yet, so it cannot be a competing event.",
            "Name what rules the event out, such as death from another cause.",
            Use("competing"),
        )
    return replace(outcome, competing=values, competing_column=columns[0])


def _meant(said: str, outcome: Outcome, table: Described) -> tuple[str, tuple[str, ...]]:
    """A value of the outcome, a column of deaths, or COLUMN=VALUE."""
    own = _labels(table, outcome.column)
    try:
        return outcome.column, (find_label(said, own, outcome.column),)
    except BccoreError:
        name, _, value = said.rpartition("=") if "=" in said else (said, "", "")
    try:
        name = find_column(name.strip(), list(table.columns))
    except BccoreError:
        raise BccoreError(
            f"'{said}' is neither a value of '{outcome.column}' nor a column.",
            f"The values are {listing(own)}.",
            Use("competing"),
        ) from None
    if value:
        return name, (find_label(value, _labels(table, name), name),)
    if deaths := _deaths_in(table, table.columns[name], vouched=True):
        return name, deaths
    raise BccoreError(
        f"'{name}' does not say which of its values is the competing event.",
        f"Give it as {name}=VALUE.",
        Use("competing"),
    )


def _among_values(outcome: Outcome, table: Described) -> Outcome | Unclear | None:
    labels = _labels(table, outcome.column)
    unused = {*outcome.event, *meanings.unknown_codes(labels, outcome.event)}
    unused |= {x for x in meanings.strays(labels, outcome.event) if not meanings.means_death(x)}
    rest = [label for label in labels if label not in unused]
    dead = tuple(filter(meanings.means_death, rest))
    open_to_doubt = [x for x in rest if x not in dead and not meanings.means_no_event(x)]
    if open_to_doubt and len(rest) > 1:
        text = (
            f"Besides the event, '{outcome.column}' holds {listing(rest)}. Does any of them rule "
            "the event out, as death from another cause does?"
        )
        return Unclear(text, (*open_to_doubt, *dead))
    return replace(outcome, competing=dead, competing_column=outcome.column) if dead else None


def _in_other_columns(outcome: Outcome, table: Described) -> Outcome | Unclear | None:
    """Of the columns that record deaths, the one with the most among those without the event."""
    if _is_any_death(outcome):  # nothing rules that out
        return None
    frame, event = table.frame, outcome.occurs_in(table.frame)
    found, unclear = {}, None
    for column in _about_death(outcome, table):
        deaths, status = _deaths_in(table, column), statuses(frame[column.name])
        labels = status.cat.categories
        if not deaths and len(labels) <= _MOST_STATUSES and status[~event].nunique() > 1:
            text = (
                f"'{column.name}' may record deaths that rule the event out. Which of its values, "
                "if any, means that the patient died?"
            )
            unclear = unclear or Unclear(text, tuple(f"{column.name}={x}" for x in labels))
        elif deaths:
            candidate = replace(outcome, competing=deaths, competing_column=column.name)
            found[candidate] = competing_rows(frame, candidate).sum()
    # A death that the follow-up already runs to has its own time, and so goes first.
    best = max(
        found, key=lambda each: (found[each], each.competing_column in outcome.times), default=None
    )
    if best is not None:
        return best if found[best] else None
    return unclear


def _is_any_death(outcome: Outcome) -> bool:
    return outcome.topic == "death" and not _ONE_CAUSE.search(names.words(outcome.event_name))


def _about_death(outcome: Outcome, table: Described) -> Iterator[Column]:
    wide = len(table.columns) > _MOST_COLUMNS
    for name, column in table.columns.items():
        if name in (outcome.column, outcome.time, outcome.start) or column.kind == "text":
            continue
        text = names.words(name)
        if wide and column.kind == "number" and re.fullmatch(r"[a-z]+ \d+[a-z ]*", text):
            continue
        named = names.event_topic(text) == "death" and names.says_outcome(text)
        if column.kind == "category" and not named:
            labels = list(table.frame[name].cat.categories)
            named = names.say_fate(text, labels) and any(map(meanings.means_death, labels))
        if named:
            yield column


def _deaths_in(table: Described, column: Column, vouched: bool = False) -> tuple[str, ...]:
    """The values that say that a patient died, if that is plain. The user may vouch for a name."""
    for endpoint in table.endpoints:
        if endpoint.column == column.name and endpoint.label == "death":
            return endpoint.event
    values = table.frame[column.name]
    itself = vouched or names.says_event_itself(names.words(column.name))
    if column.kind == "category" and itself and "cause" in names.words(column.name).split():
        return tuple(x for x in values.cat.categories if not meanings.means_no_event(x))
    if column.kind == "date" or values.nunique() > _MOST_STATUSES:
        # A time that nearly everyone has is that of the last contact as well.
        timed = column.kind == "date" or (
            column.kind == "number" and names.says_follow_up_time(names.words(column.name))
        )
        blank = values.isna().mean() + (values.isin([0, 99, 999, 9999, 99999])).mean()
        return (DATED,) if itself and timed and blank > 0.1 else ()
    labels = _labels(table, column.name)
    if worded := tuple(filter(meanings.means_death, labels)):
        return worded
    known = tuple(x for x in labels if x not in meanings.unknown_codes(labels, ()))
    if len(known) == 1:
        return known if itself and meanings.means_yes(known[0]) else ()
    return meanings.evident_event(column, known)


def _completed(outcome: Outcome, table: Described) -> Outcome:
    """With a noun for the competing events, and the column of their times if they have one."""
    name = str(outcome.competing_column)
    own = name == outcome.column
    deaths = all(map(meanings.means_death, outcome.competing)) or (
        not own and names.event_topic(names.words(name)) == "death"
    )
    nouns = {"death": "death from another cause", "recurrence": "death without a recurrence"}
    worded = names.event_topic(names.words(" ".join(outcome.event))) if own else ""
    noun = nouns.get(worded or outcome.topic, "death without the event")
    outcome = replace(outcome, competing_label=noun if deaths else "a competing event")
    if own or outcome.topic == "death" or name in outcome.times:
        return outcome
    return replace(outcome, competing_time=_time_of_death(outcome, table))


def _time_of_death(outcome: Outcome, table: Described) -> str | None:
    """A column on the follow-up's own clock, in which the dead die no earlier than last seen."""
    last, frame = table.columns[str(outcome.time)], table.frame
    if outcome.event_times and names.event_topic(names.words(last.name)) == "death":
        return last.name  # "time to death or last contact", beside a recurrence's own
    died = competing_rows(frame, outcome)
    for column in (table.columns[str(outcome.competing_column)], *table.columns.values()):
        if column.kind != last.kind or column.name in (outcome.column, *outcome.times):
            continue
        text = names.words(column.name)
        if column.name == outcome.competing_column:
            fits = outcome.competing == (DATED,)
        elif column.kind == "date":
            fits = names.event_topic(text) == "death" and names.says_event_itself(text)
        else:
            fits = names.event_topic(text) == "death" and names.says_follow_up_time(text)
        if fits and died.any() and (last.kind == "date" or _in_one_unit(frame, column, last, died)):
            later = as_numbers(frame[column.name]) >= as_numbers(frame[last.name])
            if later[died].mean() >= 0.8:
                return column.name
    return None


def _in_one_unit(frame: pd.DataFrame, column: Column, last: Column, died: Bools) -> bool:
    """As stated, or else as their sizes suggest: weeks against months differ fourfold."""
    if stated_unit(column) and stated_unit(last):
        return stated_unit(column) == stated_unit(last)
    return bool((frame[column.name] / frame[last.name])[died].median() < 3)


def _labels(table: Described, name: str) -> tuple[str, ...]:
    return tuple(statuses(table.frame[name]).cat.categories)
