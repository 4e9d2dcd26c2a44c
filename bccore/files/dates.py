"""Dates in the forms that spreadsheets write."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from bccore.arrays import Bools, Floats
from bccore.errors import Severity
from bccore.files import names
from bccore.files.cells import Cells

Dates = NDArray[np.datetime64]

# In English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTH_NAMES = (
    "january januar janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
}
_MONTH = r"[a-zäçéû]{3,10}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_YEAR = r"(?:1[89]|2[01])\d\d"
_TIME = (
    r"(?:[T,: ]+(?P<hour>\d\d?)[:.](?P<minutes>\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
)
_NOTE = r"(?: ?\([^()?]*\))?"  # as in 23/06/2019 (bone)
_FORMS = tuple(
    re.compile(_WEEKDAY + form + _TIME + _NOTE, re.IGNORECASE | re.ASCII)
    for form in (
        rf"(?P<year>{_YEAR})[-/.年] ?(?P<month>\d\d?|{_MONTH})[-/.月] ?(?P<day>\d\d?)[.日]?",
        rf"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<year>{_YEAR}|\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]*(?P<month>{_MONTH})[-/, ]*(?P<year>{_YEAR}|\d\d)",
        rf"(?P<month>{_MONTH})[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?[-/, ]+(?P<year>{_YEAR}|\d\d)",
        rf"(?P<year>{_YEAR})[-/](?P<month>0[1-9]|1[0-2])",
        rf"(?P<month>{_MONTH}|0?[1-9]|1[0-2])[-/ ](?P<year>{_YEAR})",
        rf"(?P<month>{_MONTH})-(?P<year>\d\d)",
    )
)
_DAY_AND_MONTH = re.compile(rf"(\d\d?)[-/. ]+({_MONTH})|({_MONTH})[-/. ](\d\d?)", re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d)?", re.ASCII)
_PAST_TWELVE = r"(?:1[3-9]|2\d|3[01])"
_DAY_FIRST = rf"^\s*{_PAST_TWELVE}[-/.]\d\d?[-/.]\d\d"
_MONTH_FIRST = rf"^\s*\d\d?[-/.]{_PAST_TWELVE}[-/.]\d\d"


class Doubt(NamedTuple):
    """The texts whose order of day and month had to be judged."""

    cells: Bools
    severity: Severity
    sentence: str  # with {} for those cells


def _month(text: str) -> int | None:
    return int(text) if text.isdigit() else _MONTHS.get(text.lower().rstrip("."))


def _match(text: str) -> re.Match[str] | None:
    matches = (form.fullmatch(text) for form in _FORMS)
    return next((match for match in matches if match and _month(match["month"]) is not None), None)


def as_range(text: str) -> str:
    """10-14, of which a spreadsheet made 14-Oct; empty for other text."""
    match = _DAY_AND_MONTH.fullmatch(text)
    month = match and _month(match[2] or match[3])
    return "-".join(map(str, sorted([month, int(match[1] or match[4])]))) if match and month else ""


def looks_like_date(text: str) -> bool:
    return _match(text) is not None


def parse_dates(name: str, texts: Sequence[str], file: Cells) -> tuple[Dates, Doubt | None]:
    """Dates, and NaT for other text. The column shows the order of day and month, or the file."""
    written = np.array([text if _ISO.fullmatch(text) else "" for text in texts], dtype=object)
    matches = ((at, _match(texts[at])) for at in np.flatnonzero(written == "").tolist())
    parts = {at: match.groupdict() for at, match in matches if match}
    either_way = {at: part for at, part in parts.items() if "mark" in part}
    day_first = sum(int(part["day"]) > 12 for part in either_way.values())
    month_first = sum(int(part["month"]) > 12 for part in either_way.values())
    unclear = np.zeros(len(texts), dtype=bool)
    for at, part in either_way.items():
        unclear[at] = max(int(part["day"]), int(part["month"])) <= 12

    doubt = None
    if day_first and month_first:
        sentence = "{} could have the day or the month first, since the column has both orders. "
        doubt = Doubt(unclear, "warning", sentence + "The commoner was taken.")
    elif either_way and not (day_first or month_first):
        day_first, month_first = _orders_in(file)
        dotted = all(part["mark"] == "." for part in either_way.values())
        if bool(day_first) == bool(month_first) and not dotted:
            sentence = "{} could have the day or the month first. The day was taken to be first."
            doubt, month_first = Doubt(unclear, "note", sentence), 0
    elif either_way and not unclear.any() and _were_swapped(typed := written[written != ""]):
        sentence = (
            "a spreadsheet seems to have swapped the day and the month in {}, and to have left "
            "the other dates as text. They were swapped back."
        )
        doubt = Doubt(written != "", "warning", sentence)
        written[doubt.cells] = [f"{t[:4]}-{t[8:10]}-{t[5:7]}{t[10:]}" for t in typed]

    for part in either_way.values() if month_first > day_first else ():
        part["day"], part["month"] = part["month"], part["day"]
    last_year = date.today().year + 10
    short = {at: int(part["year"]) for at, part in parts.items() if len(part["year"]) == 2}
    if short and names.says_birth(names.words(name)):
        last_year = _last_birth_year(short.values())
        sentence = f"the years of {{}} have two digits. The latest was taken to be {last_year}."
        doubt = doubt or Doubt(np.isin(range(len(texts)), list(short)), "note", sentence)
    for at, part in parts.items():
        written[at] = _iso(part, last_year)
    dates = pd.to_datetime(written, format="ISO8601", errors="coerce", utc=True)
    return dates.tz_localize(None).as_unit("us").to_numpy(), doubt


def _last_birth_year(short: Iterable[int]) -> int:
    """Two-digit years lie as close together as they can, and none in the future."""
    years = np.unique(list(short))
    last = int(years[np.argmax(np.diff(years, append=years[0] + 100))])
    return last + (2000 if 2000 + last <= date.today().year else 1900)


def _orders_in(file: Cells) -> list[int]:
    """How many of the file's dates must have the day first, and how many the month."""
    texts = file.some_text(100_000)
    found = (pc.match_substring_regex(texts, order) for order in (_DAY_FIRST, _MONTH_FIRST))
    return [pc.sum(each).as_py() or 0 for each in found]


def _were_swapped(typed: Iterable[str]) -> bool:
    """Whether ISO dates fall on many days of the month, but never past the 12th.

    A spreadsheet that expects the other order converts just those dates, and wrongly.
    """
    days = {text[8:10] for text in typed}
    return len(days) >= 7 and max(days) <= "12"


def _iso(part: dict[str, str], last_year: int) -> str:
    """A year of two digits is in the century that ends with `last_year`."""
    year = int(part["year"])
    if year < 100:
        year += 2000 if 2000 + year <= last_year else 1900
    month, day, hour = _month(part["month"]), int(part.get("day", 1)), int(part["hour"] or 0)
    if part["half"]:
        hour = hour % 12 + 12 * (part["half"].lower() == "pm")
    zone = (part["zone"] or "").upper().replace("UTC", "Z")
    return f"{year}-{month:02}-{day:02}T{hour:02}:{part['minutes'] or '00'}{zone}"


def are_dates(name: str, values: Floats) -> bool:
    """Whether a column is named as a date, and nine of its numbers in ten could be one."""
    name = names.words(name)
    dated = names.says_date(name)
    if not dated and not (names.says_outcome(name) or (names.says_start(name) and " " not in name)):
        return False
    filled = values[values > 0]  # a spreadsheet's formula gives 0 for an empty date
    # Under "last contact", no follow-up is 68 years at the shortest: the days count from 1900.
    if not dated and not ((filled > 25_000) & (filled % 1 == 0)).all():
        return False
    filled = filled[:: len(filled) // 5_000 + 1]
    dates = dates_from_numbers(filled)
    dates = np.sort(dates[~np.isnat(dates)])
    # Only births lie so early that their day counts could as well be small measurements.
    earliest = np.datetime64("1900" if names.says_birth(name) else "1933")
    return bool(len(dates) >= max(0.9 * len(filled), 1) and dates[len(dates) // 2] >= earliest)


def dates_from_numbers(values: Floats) -> Dates:
    """A spreadsheet's day counts, 20240131 or 31012024; NaT for others, such as a year alone."""
    days = np.where((values > 2_100) & (values < 55_000), values, np.nan)
    dates = pd.to_datetime(days, unit="D", origin="1899-12-30").round("s").as_unit("us").to_numpy()
    digits = np.where((values > 1e6) & (values < 1e8), values, 0).astype(int)
    day, month, year = digits // 10**6, digits // 10**4 % 100, digits % 10**4
    # 19xx and 20xx are never a month and a day, so the two orders cannot be confused.
    digits = np.where(np.isin(year // 100, (19, 20)), year * 10**4 + month * 100 + day, digits)
    digits[(digits < 19e6) | (digits > 21e6)] = 0
    spelt = pd.to_datetime(digits.astype(str), format="%Y%m%d", errors="coerce").as_unit("us")
    return np.where(np.isnat(dates), spelt.to_numpy(), dates)
