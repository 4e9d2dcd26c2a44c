"""Numbers as people type them: 1.234,5 and <0.1 and 12 mm."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bccore.arrays import Floats
from bccore.errors import BccoreError, Use
from bccore.files import names
from bccore.files.cells import Cells, is_text
from bccore.files.words import MISSING, NAMED_CELL, is_missing, spelling_key

_UNIT = (
    r"%|°\s?[cf]?|[$€£]|[mcμ]?m[23]?|[kmμunp]?g|[mdμuf]?l|cc|lbs?|in|inch|inches|gy|mmhg|bpm|[mk]?i?u"
    r"|y|yo|yrs?|years?|mos?|months?|wks?|weeks?|days?|hrs?|hours?|mins?|[a-zμ]*/[a-zμ]+[23]?"
    r"|(?<= )s|secs?|jahre|ans|a[nñ]os|anni|[x×]? ?10[\^*]\d+/[μu]?l"
)
UNIT = re.compile(_UNIT, re.IGNORECASE)
_NUMBER = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])?\s*(?P<sign>[+-]?)(?P<currency>[$€£])?\s*"
    r"(?P<digits>[.,]?\d+(?:[.,]\d+|[ '’]\d{3})*[.,]?)(?P<power>e[+-]?\d+)?"
    r"(?P<or_more>(?<=\d\d)\+)?"  # 90+ is an age, and 3+ a score
    rf"\s*(?P<unit>{_UNIT})?(?: ?[↑↓]|(?-i: H))?",  # a laboratory's mark for an abnormal value
    re.IGNORECASE | re.ASCII,
)
_NAMED_UNIT = re.compile(
    rf"[(\[]\s*({_UNIT})\s*[)\]]|[_ ,](mm|cm|kg|inch|inches|lbs?)$", re.IGNORECASE
)
_WRITTEN_WITH = {
    ".": r"(?:\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?",
    ",": r"(?:\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d*)?",
}
_VALID = {mark: re.compile(pattern) for mark, pattern in _WRITTEN_WITH.items()}
_GROUPING = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_SPELLINGS = {
    **dict.fromkeys(("y", "yr", "yo", "jahre", "an", "ano", "año", "anni"), "year"),
    **{"mo": "month", "wk": "week", "hr": "hour", "inch": "in", "inche": "in"},
}
_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_DAYS = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
_GRADED = re.compile(r"grad|stag|stadi", re.IGNORECASE)
_NODES = re.compile(r"nod|lymph|gangli|\bl[nk]", re.IGNORECASE)
_OUT_OF = re.compile(r"\(?(\d\d?)\+? ?(?:/|of|out of) ?(\d\d?)\)?")
_NEGATIVE = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")
_USUAL_MISSING = pa.array(
    sorted({text for w in MISSING for text in (w, w.upper(), w.title(), f"[{w.title()}]")})
)
_SIMPLE = re.compile(r"-?\d{1,99}(?:\.(?:\d\d?|\d{4,}))?", re.ASCII)  # means one thing anywhere
_SAMPLE_CELLS = (5_000, 100_000)  # the first is enough if it is unanimous


class Number(NamedTuple):
    value: float
    censored: bool  # typed as <0.1, >1000 or 90+; the value is that limit
    unit: str


def _match(text: str) -> re.Match[str] | None:
    if not text.isascii():
        # Superscripts would turn 10³ into 103.
        if re.search(r"\d[²³¹⁰-⁹]", text):
            return None
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    return _NUMBER.fullmatch(text)


def looks_like_number(text: str) -> bool:
    match = _match(text)
    return bool(match and any(valid.fullmatch(match["digits"]) for valid in _VALID.values()))


def plainly(name: str, texts: Sequence[str], surely_numbers: bool = False) -> list[str]:
    """A column's distinct texts, with `age: 54` as 54, nodes of 2/14 as 2, and (1.2) as -1.2."""
    filled = [text for text in texts if not is_missing(text)]
    named = [match for match in map(NAMED_CELL.fullmatch, filled) if match]
    shared = len(named) == len(filled) and len({match[1] for match in named}) == 1
    plain = {m[0]: m[2] for m in named if shared or names.squash(m[1]) == names.squash(name)}

    # Unlike a month or a grade, a count can be none of so many.
    shares = [m for m in map(_OUT_OF.fullmatch, filled) if m and int(m[1]) <= int(m[2])]
    if _NODES.search(name) or sum(int(m[1]) == 0 < int(m[2]) for m in shares) > 2:
        plain |= {match[0]: match[1] for match in shares}

    # Beside a minus sign, 2+ or 40-49, or on its own, such a cell is a doubt, a score or a band.
    negatives = [match for match in map(_NEGATIVE.fullmatch, filled) if match]
    if negatives and not names.says_never_negative(names.words(name)):
        decimals = any(not (match[1] or match[2]).isdigit() for match in negatives)
        signed = any("+" in text or "-" in text[:-1] for text in filled)
        if surely_numbers or (not signed and len(negatives) > (2 if decimals else 5)):
            plain |= {match[0]: f"-{match[1] or match[2]}" for match in negatives}
    return [plain.get(text, text) for text in texts]


def unit_key(unit: str) -> str:
    unit = unicodedata.normalize("NFKC", unit).lower().replace(" ", "").removesuffix("s")
    return _SPELLINGS.get(unit, unit).replace("μ", "u")


def unit_in_name(name: str, typed: str) -> str:
    """The unit of "size (mm)" or "size_mm"; for a cell `typed` as a time, of "months followed"."""
    match = _NAMED_UNIT.search(name)
    if match and "y/n" not in match[0].lower():
        return match[1] or match[2]
    timed = unit_key(typed) in _DAYS and not any(map(str.isdigit, name))  # not "5-year follow-up"
    return names.time_unit_of(names.words(name)) if timed else ""


def is_convertible(unit: str) -> bool:
    return unit_key(unit) in _MILLIMETRES or unit_key(unit) in _DAYS


def in_unit(number: Number, unit: str) -> float:
    """The value in a column's unit. Lengths and times are converted; any other mismatch is NaN."""
    if not number.unit or not unit:
        return number.value
    given, wanted = unit_key(number.unit), unit_key(unit)
    if given == wanted:
        return number.value
    sizes = _MILLIMETRES if given in _MILLIMETRES else _DAYS
    return number.value * sizes.get(given, np.nan) / sizes.get(wanted, np.nan)


def _votes(texts: pa.ChunkedArray) -> dict[str, int]:
    """How many cells make sense only with a decimal point, and only with a decimal comma."""
    point, comma = (
        pc.match_substring_regex(texts, rf"^[\s<>=+−$€£-]*{pattern}(?:[eE][+-]?\d+)?\s*%?$")
        for pattern in _WRITTEN_WITH.values()
    )
    digit = pc.match_substring_regex(texts, r"[.,]\d")
    return {
        ".": pc.sum(pc.and_(pc.and_not(point, comma), digit)).as_py() or 0,
        ",": pc.sum(pc.and_(pc.and_not(comma, point), digit)).as_py() or 0,
    }


def _agreed(votes: dict[str, int]) -> str | None:
    """The decimal mark of nine cells in ten, so that a typo does not unsettle a file."""
    mark = max(votes, key=votes.__getitem__)
    return mark if votes[mark] and votes[mark] >= 0.9 * sum(votes.values()) else None


def _groups_thousands(mark: str, texts: Iterable[str | None]) -> bool:
    """Whether whole numbers run up to 999 and go on as 1.000, as no column of decimals does."""
    numbers = {text for text in texts if text and text[0].isdigit()}
    plain = [text for text in numbers if mark not in text]
    grouped = re.compile(rf"[1-9]\d?{re.escape(mark)}\d{{3}}")
    return (
        sum(len(text) == 3 for text in plain) >= 5
        and all(text.isdigit() and len(text) <= 3 for text in plain)
        and len(numbers) > len(plain)
        and all(map(grouped.fullmatch, numbers.difference(plain)))
    )


@dataclass(frozen=True, eq=False)
class NumberReader:
    """Reads the numbers of one file, whose other cells settle what 1,234 means."""

    cells: Cells
    chosen: str | None  # the decimal mark that the user gave

    @cached_property
    def _file_votes(self) -> dict[str, int]:
        for sample in _SAMPLE_CELLS:
            votes = _votes(self.cells.some_text(sample))
            if min(votes.values()) == 0 and max(votes.values()) >= 100:
                break
        return votes

    @cached_property
    def decimal(self) -> str | None:
        """The file's decimal mark, where it is known."""
        if self.chosen or any(self._file_votes.values()):
            return self.chosen or _agreed(self._file_votes)
        # Spreadsheets that write decimal commas separate cells with semicolons or tabs.
        return None if self.cells.read_as.separator in (";", "\t") else "."

    def plain(self, column: pa.ChunkedArray) -> Floats | None:
        """A column of nothing but finite numbers and gaps, at speed; None for any other."""
        if is_text(column):
            if self._cast(column.slice(0, 16)) is None:  # failing is slow on a whole column
                return None
            in_a_sheet = self.cells.read_as.separator is None
            if in_a_sheet and _groups_thousands(".", column.slice(0, 1000).to_pylist()):
                return None
            column = self._cast(column)
        if column is None or not pa.types.is_floating(column.type):
            return None
        values: Floats = column.to_numpy()
        return None if np.isinf(values).any() else values

    def _cast(self, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
        if self.decimal != ".":
            if pc.any(pc.match_substring_regex(column, r"\." if self.decimal else "[.,]")).as_py():
                return None
            column = pc.replace_substring(column, ",", ".")
        try:
            return column.cast(pa.float64())
        except pa.ArrowInvalid:
            column = pc.ascii_trim_whitespace(column)
        try:
            gaps = pc.is_in(column, _USUAL_MISSING)
            return pc.if_else(gaps, pa.scalar(None, column.type), column).cast(pa.float64())
        except pa.ArrowInvalid:
            return None

    def parse(self, name: str, texts: Sequence[str]) -> list[Number | None]:
        """A column's distinct tidy texts as numbers, and None for what is not one."""
        settled: dict[str, str] = {}
        numbers: list[Number | None] = []
        graded = _GRADED.search(name)
        for text in texts:
            if graded and (key := spelling_key(text)) in ("1", "2", "3", "4"):
                text = key  # as II or G2 among 1, 2 and 3
            if _SIMPLE.fullmatch(text):
                numbers.append(Number(float(text), False, ""))
                continue
            match = _match(text)
            digits = match["digits"] if match else ""
            marks = [mark for mark, valid in _VALID.items() if valid.fullmatch(digits)]
            if not match or not marks:
                numbers.append(None)
                continue
            mark = marks[0]
            if len(marks) == 2 and (typed := "." if "." in digits else "," * ("," in digits)):
                if typed not in settled:
                    settled[typed] = self._settle(typed, name, text, texts)
                mark = settled[typed]
            value = float(
                match["sign"] + digits.translate(_GROUPING[mark]) + (match["power"] or "")
            )
            unit = match["unit"] or match["currency"] or ""
            finite, censored = abs(value) != np.inf, bool(match["bound"] or match["or_more"])
            numbers.append(Number(value, censored, unit) if finite else None)
        return numbers

    def _settle(self, typed: str, name: str, text: str, texts: Sequence[str]) -> str:
        """The decimal mark for a cell such as 1.234 or 1,234."""
        separator = self.cells.read_as.separator
        if typed == "." and separator is None:
            # Most often a workbook's or frame's own number, in a column that also holds text.
            return "," if self.chosen != "." and _groups_thousands(".", texts) else "."
        if self.chosen:
            return self.chosen
        own, usual = _agreed(_votes(pa.chunked_array([texts], pa.string()))), self.decimal
        commas = self._file_votes[","] if usual == "," else 0
        if own == typed or (typed == "." and separator == "," and commas < 2):
            return typed
        # Reading a mark as thousands takes more: one stray 2,5 must not multiply every 1.234.
        if typed == "," and (own or (any(self._file_votes.values()) and usual)):
            return own or str(usual)
        if typed == "." and usual == "." and own is None:
            return "."
        if typed == "." and separator != "," and commas + (separator == ";") > 1:
            return ","
        if _groups_thousands(typed, texts):
            return "," if typed == "." else "."
        raise BccoreError(
            f'In column "{name}", {text} could mean {text.replace(typed, "")} or a number '
            "with three decimals, and the rest of the file does not say which.",
            'Set the decimal mark to "." or ",".',
            Use("decimal"),
        )
