"""Categories that run from low to high: stages, grades, bands of a number, and degrees in words."""

import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import pandas as pd

from bccore.data.audit.verdict import Handled
from bccore.data.described import Described
from bccore.files import names
from bccore.files.words import counted
from bccore.phrases import listing

Rank = tuple[float | str, ...]

MOST_LEVELS = 30
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6}
_STEP = r"(?P<step>iv|vi?|i{1,3}|\d)\s?(?P<part>[a-d]\d?)?"
_TITLE = r"stage|stadium|stade|estadio|stadio|evre|grade|grado|grad|bi-?rads|ecog"
_TITLED = re.compile(rf"\b(?:{_TITLE})[\s_:-]*{_STEP}\b")
_BARE = re.compile(rf"(?P<g>g)?\s?{_STEP}(?:\s*[:=(].*|\s+-\s.*)?")
_TNM = re.compile(r"[ycpr]{0,2}([tnm])\s?(is|[0-4])\s?(mic?|[a-d]\d?)?\s?(\(.*\)|i[+-])?")
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_UNIT = re.compile(r"\b(?:aged?|years?|yrs?|y|months?|days?|nodes?|positive|old)\b|[cm]m\b|kg\b|%")
_BETWEEN = re.compile(rf"[\[(>≥]?=?\s*{_NUMBER}\s*(?:[-–]|to|, )\s*[<≤]?=?\s*{_NUMBER}[\])]?")
_INTERVAL = re.compile(r"[\[(](-?[\d.]+|-inf),\s?(-?[\d.]+|inf)[\])]")  # as R's and pandas's `cut`
_BELOW = re.compile(
    rf"(?:[<≤]=?|under|below|less than|up to|lt|le)\s*{_NUMBER}"
    rf"|{_NUMBER}\s*(?:or|and) (?:less|fewer|under|younger)"
)
_ABOVE = re.compile(
    rf"(?:[>≥]=?|over|above|more than|gt|ge)\s*{_NUMBER}"
    rf"|{_NUMBER}\s*(?:\+|(?:or|and) (?:more|over|above|older))"
)
# Each scale from low to high. Alternatives at one step never share a column.
_SCALES = (
    "none|no|negative|absent, very low, low, intermediate low|low intermediate, "
    "medium|mid|moderate|intermediate|average|normal, intermediate high|high intermediate, high, "
    "very high",
    "none|no|negative|absent, minimal|trace, mild|weak|slight|light, moderate, "
    "severe|marked|strong|heavy|extensive, very severe",
    "well, moderate|moderately, poor|poorly, undifferentiated|anaplastic",
    "very small, small, medium, large, very large",
    "very poor, poor, fair|moderate|intermediate, good, very good, excellent",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, always|daily",
    "in situ, local|localized|localised, regional, distant",
    "underweight, normal|healthy, overweight, obese",
    "pre|premenopausal, peri|perimenopausal, post|postmenopausal",
)
_PLACES = [
    {word: at for at, step in enumerate(scale.split(", ")) for word in step.split("|")}
    for scale in _SCALES
]
_PADDING = re.compile(r"^\d+ | (?:differentiated|risk|grade|weight|positive|expression)\b")
_NOT_ASSESSED = re.compile(
    r"(?:(?:[ycpr]{0,2} ?[tnm]|g|stage|grade) ?)?x|unstaged|ungraded|indeterminate|undetermined"
    r"|.*\b(?:unknown|unk|not (?:known|assess|determin|stated|record|available|staged|graded|done"
    r"|evalua|report)\w*|cannot be \w+)\b.*"
)
_SAYS_NO_ORDER = re.compile(r"\b(?:arm|group|cohort|cluster|treatment|therapy|ward|machine)\b")


@dataclass(frozen=True)
class Order:
    levels: tuple[str, ...]  # from low to high
    unassessed: tuple[str, ...]  # such as TX, which says only that the level is not known


def find_order(name: str, labels: Sequence[str], declared: bool = False) -> Order | None:
    """The order that the values show. The name only settles a doubt, as about 1, 2a and 2b.

    With `declared`, the file says that `labels` are in order as they stand.
    """
    unassessed = tuple(x for x in labels if _NOT_ASSESSED.fullmatch(names.words(x)))
    levels = [label for label in labels if label not in unassessed]
    if len(levels) < 2:
        return None
    if declared:
        return Order(tuple(levels), unassessed)
    text = names.words(name)
    support = names.says_order(text)
    doubt = names.says_place(text) or names.says_class_code(text) or _SAYS_NO_ORDER.search(text)
    readers: list[Callable[[str], Rank | None]] = [
        partial(_stage, numerals=support or not doubt, digits=support),
        *(partial(_degree, places) for places in _PLACES),
    ]
    if support or not doubt:
        readers += [partial(_tnm, letter) for letter in "tnm"]
    plain = [label.casefold().strip() for label in levels]
    if not all(re.fullmatch(_NUMBER, label) for label in plain) and not names.says_class_code(text):
        readers.append(_band)
    for read in readers:
        if read(plain[0]) is None:
            continue
        ranks = {rank: x for x, rank in zip(levels, map(read, plain), strict=True) if rank}
        if len(ranks) == len(levels):
            return Order(tuple(ranks[rank] for rank in sorted(ranks)), unassessed)
    return None


def with_orders(table: Described, among: Iterable[str], declared: Set[str]) -> Described:
    """With those columns that have an order in it, and a level such as TX as a missing value."""
    frame, columns = table.frame.copy(deep=False), dict(table.columns)
    findings = []
    for name in among:
        if (column := columns[name]).kind != "category" or column.ordered:
            continue
        values = frame[name]
        labels = list(values.cat.categories)
        if len(labels) > MOST_LEVELS and name not in declared:
            continue
        if order := find_order(f"{name} {column.label}", labels, name in declared):
            columns[name] = replace(column, ordered=True)
            frame[name] = values.cat.set_categories(order.levels)
            if count := int(values.isin(order.unassessed).sum()):
                message = (
                    f"'{name}' runs from low to high, and {listing(order.unassessed, 'or')} has no "
                    f"place in that order. It is read as missing, in {counted(count, 'row')}."
                )
                findings.append(Handled("unassessed-level", "note", name, message))
    return replace(table, frame=frame, columns=columns, findings=(*table.findings, *findings))


def _stage(label: str, numerals: bool, digits: bool) -> Rank | None:
    """As in "stage IIB" or "poor; grade 3". "IIB" needs `numerals`, and "2b" `digits`."""
    found = _TITLED.search(label)
    if not found and (found := _BARE.fullmatch(label)):
        plain = found["step"].isdigit() and not found["g"]
        found = found if (digits if plain else numerals) else None
    return found and (_ROMAN.get(found["step"]) or int(found["step"]), found["part"] or "")


def _tnm(letter: str, label: str) -> Rank | None:
    found = _TNM.fullmatch(label)
    if not found or found[1] != letter:
        return None
    part = found[3] or ""
    # In situ lies between 0 and 1, and a micrometastasis before any lettered part.
    step = 0.5 if found[2] == "is" else int(found[2])
    return step, "0" if part.startswith("mi") else part, found[4] or ""


def _band(label: str) -> Rank | None:
    text = " ".join(_UNIT.sub("", label).split())
    if found := _INTERVAL.fullmatch(text) or _BETWEEN.fullmatch(text):
        low, high = map(_number, found.groups())
        return (low, high) if low <= high else None
    if found := _BELOW.fullmatch(text):
        return -inf, _number(found[1] or found[2])
    if found := _ABOVE.fullmatch(text):
        return _number(found[1] or found[2]), inf
    if text == "none":
        return -inf, 0
    # A 0 comes before "under 4".
    return ((_number(text) or -inf), _number(text)) if re.fullmatch(_NUMBER, text) else None


def _number(text: str) -> float:
    return float(pd.to_numeric(text.replace(",", "."), errors="coerce"))


def _degree(places: dict[str, int], label: str) -> Rank | None:
    place = places.get(_PADDING.sub("", names.words(label)))
    return None if place is None else (place,)
