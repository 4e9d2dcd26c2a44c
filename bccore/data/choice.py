"""Choosing the outcome, its event and its horizon, or the question that must be asked first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bccore.arrays import sample_rows
from bccore.data.columns import Column
from bccore.data.described import Described, Endpoint
from bccore.data.follow_up import DEFAULT_YEARS, with_follow_up
from bccore.data.outcome import DATED, PER_YEAR, Outcome, statuses
from bccore.data.roles import Roles, find_label
from bccore.errors import BccoreError, Use
from bccore.files import names
from bccore.phrases import listing

MOST_CLASSES = 20

_OUTCOME_NAME = re.compile(
    r"(?:(?:patient|final|true|binary|is|has) )?(?:outcome|class|classes|classification|target"
    r"|label|diagnosis|dx|status|event|y|result(?: of \w+)?|response|malignan\w+|cancer|disease"
    r"|severity|p ?cr|stato|etat|исход|diagnose|diagnostico|estado|resultado|durum|sonuc|tani)"
    r"(?: (?:label|result|class|status|y n|\d+))*"
)
_ILL = re.compile(
    r"\b(?:dead|died|death|deceased|expired|malign\w*|recur\w*|relaps\w*|progress\w*|cancer"
    r"|tumou?r|carcinoma|metasta\w*|disease\w*|cases?|events?|sick"
    r"|(?:ver|ge)storben|tot|fallecid[oa]|muert[oa]|morto|obito|decedee?|exitus|olu"
    r"|dod|dcd|decedut[oa]|overleden|zgon|умер(?:ла)?|死亡)\b"
)
_WELL = re.compile(
    r"\b(?:alive|living|surviv\w*|benign\w*|healthy|controls?|normal|censored|free|remission"
    r"|lebt|lebend|viv[oa]|vivante?|sag|ned|levend|zyje|жива?|存活|生存)\b"
)
_NEGATED = re.compile(r"^(?:\d )?(?:no|not|non|without|never)\b|^non")
_YES_FOR_NO = {
    "0": "1", "no": "yes", "n": "y", "false": "true", "negative": "positive", "neg": "pos",
    "absent": "present", "normal": "abnormal", "nein": "ja", "non": "oui", "nao": "sim",
    "hayir": "evet", "yok": "var", "nee": "ja", "nie": "tak", "нет": "да", "否": "是",
}  # fmt: skip


@dataclass(frozen=True)
class Question:
    """What the user must say before anything is predicted."""

    text: str
    column: str | None  # the likely outcome; None when the column itself is the question
    choices: tuple[str, ...]  # that column's values, or the likely columns, best first

    def as_error(self) -> BccoreError:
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
        event = endpoint.event if endpoint else evident_event(table.columns[name], labels)
    if not event:
        return Question(_why_ask(table.columns[name], labels), name, labels)
    if endpoint and event != endpoint.event:
        endpoint = None
    dated = names.event_topic(names.words(name)) if event == (DATED,) else ""
    outcome = Outcome(name, event, label=endpoint.label if endpoint else dated)
    return _with_horizon(outcome, table, roles, endpoint)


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
                if len(labels) > 1 or score > 1:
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


def _evidence(column: Column, labels: Sequence[str]) -> int:
    """Above 1 when the name or the values say "outcome"; otherwise 1 for two values, or 0."""
    text = names.words(column.name)
    named = bool(_OUTCOME_NAME.fullmatch(text)) or (
        names.says_outcome(text) and not re.search(r"\b(?:cause|date|site|type)\b", text)
    )
    sides = {_side(label) for label in labels} if len(labels) <= 4 else set()
    worded = {"ill", "well"} <= sides or {label.casefold() for label in labels} == {"m", "b"}
    return 2 * (named + worded) * (len(labels) <= 6) + (len(labels) == 2)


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


def _side(label: str) -> str:
    """Whether a value's wording says "ill", "well" or neither."""
    text = names.words(label)
    well, negated = _WELL.search(text), _NEGATED.search(text)
    if well:
        return "ill" if negated else "well"
    if _ILL.search(text.removeprefix("non")):
        return "well" if negated else "ill"
    return ""


def evident_event(column: Column, labels: tuple[str, ...]) -> tuple[str, ...]:
    """The event, where the wording leaves no doubt; otherwise nothing."""
    if len(labels) != 2:
        return ()
    if column.kind == "date":
        return (DATED,)
    for event, other in (labels, labels[::-1]):
        yes, no = (names.words(label) if label.isalpha() else label for label in (event, other))
        if _YES_FOR_NO.get(no) == yes or (yes, no) == ("si", "no"):
            return () if _may_be_reversed(column) else (event,)
        sides = _side(event), _side(other)
        if sides in {("ill", "well"), ("ill", "")} or (yes, no) == ("m", "b"):
            return (event,)
        denials = {word + names.squash(event) for word in ("no", "not", "non")}
        if not sides[0] and names.squash(other) in denials:
            return (event,)
    return ()


def _may_be_reversed(column: Column) -> bool:
    """In a column called "survival" or "censored", 1 is as often the good outcome as the bad."""
    text = names.words(f"{column.name} {column.label}")
    return names.says_survival(text) and not names.says_event(
        names.words(column.name).replace("event free", "")
    )


def _why_ask(column: Column, labels: tuple[str, ...]) -> str:
    if len(labels) > 2:
        return f"'{column.name}' has {len(labels)} values. Which of them count as the event?"
    if _may_be_reversed(column):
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
