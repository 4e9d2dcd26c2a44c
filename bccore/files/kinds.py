"""Deciding what a column holds, and converting it. Text is handled by distinct value."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa

from bccore.arrays import Bools, Floats, Ints
from bccore.errors import Finding, Severity
from bccore.files import dates, words
from bccore.files.cells import Cells, distinct, is_text
from bccore.files.frames import EXACT_INTEGERS
from bccore.files.numbers import (
    Number,
    NumberReader,
    in_unit,
    is_convertible,
    looks_like_number,
    plainly,
    unit_in_name,
    unit_key,
)
from bccore.files.table import Kind

_NO_NUMBER = {"none", "nil", "nd", "n.d.", "inf", "-inf", "+inf", "infinity", "-infinity"}
_NOT_TAKEN = {"nc", "n/c", "np", "n/p", "nr", "n/r", "nk"}
# In a column of dates, these say that there is none, and anything else hides one.
_NO_DATE = re.compile(
    r"|n[./]?a\.?|na[nt]|null|not applicable|no?|none|nil|never|alive|ned|false|[-–—0./: ]+"
    r"|no (?:recurrence|relapse|event)",
    re.IGNORECASE,
)
_CODES = 10  # a column with no more different whole numbers than this may be a list of codes
_REMARKS = 3  # so many different words among measurements, however often, say why there is none
_PROBE = 300  # distinct values that are looked at before all of them are parsed


@dataclass(frozen=True, eq=False)
class Typed:
    kind: Kind
    values: np.ndarray | pd.api.extensions.ExtensionArray
    findings: Sequence[Finding] = ()
    lost: Bools | None = None  # the rows whose cell could not be read, if there are any
    unit: str = ""


@dataclass(eq=False)
class _Texts:
    """A column as its distinct tidy texts, in which a missing one is empty."""

    name: str
    texts: list[str]
    codes: Ints
    findings: list[Finding] = field(default_factory=list)
    unit: str = ""

    def __post_init__(self) -> None:
        self.present: Bools = np.fromiter(map(bool, self.texts), bool, len(self.texts))
        self.counts: Ints = np.bincount(self.codes, minlength=len(self.texts)) * self.present

    def report(self, code: str, severity: Severity, which: Bools, sentence: str) -> None:
        """Add a finding, if any cell is concerned; `sentence` has {} for those cells."""
        if count := int(self.counts[which].sum()):
            shown = words.examples(self.texts[i] for i in np.flatnonzero(which & self.present))
            cells = f"{words.counted(count, 'cell')} ({shown})"
            message = f'In "{self.name}", {sentence.format(cells)}'
            self.findings.append(Finding(code, severity, self.name, message))

    def typed(self, kind: Kind, values: np.ndarray, lost: Bools) -> Typed:
        """From a value for each text, and the texts that could not be read."""
        rows = lost[self.codes] if lost.any() else None
        return Typed(kind, values[self.codes], self.findings, rows, self.unit)

    def probe(self) -> list[tuple[str, int]]:
        """The commonest texts and a spread of the rest, with the cells that each stands for."""
        order = np.argsort(-self.counts, kind="stable")[: self.present.sum()]
        step = max(len(order) // _PROBE, 1)
        spread = order[_PROBE::step]
        return [(self.texts[i], int(self.counts[i])) for i in order[:_PROBE]] + [
            (self.texts[i], int(self.counts[i]) * step) for i in spread
        ]


def type_column(
    name: str,
    column: pa.ChunkedArray,
    levels: Mapping[str, str] | None,
    wanted: Kind | None,
    reader: NumberReader,
) -> Typed | None:
    """The column as the wanted kind, or the kind that fits; None if it has no values."""
    if column.null_count == len(column):
        return None
    if pa.types.is_timestamp(column.type) and wanted in (None, "date"):
        return Typed("date", column.to_numpy().astype("datetime64[us]"))
    if levels is None and wanted in (None, "number"):
        values = reader.plain(column)
        if values is not None and np.isnan(values).all():
            return None
        if values is not None:
            wanted = wanted or _kind_of_numbers(name, column, values)
            if wanted == "number":
                return Typed("number", values)

    texts, codes = distinct(column)
    written = _Texts(name, list(map(words.tidy, texts)), codes)
    if levels is None:
        texts = written.texts if wanted == "text" else plainly(name, written.texts)
        changed = [new != old for new, old in zip(texts, written.texts, strict=True)]
        if any(changed):
            sentence = f"{{}} became {words.examples(compress(texts, changed))}."
            written.report("rewritten-cells", "note", np.array(changed), sentence)
    else:
        texts, wanted = _labelled(written, levels, wanted)
    signs = words.SIGNS if any(text.startswith("+") and len(text) < 4 for text in texts) else ()
    known = ["" if words.is_missing(text) and text not in signs else text for text in texts]
    if wanted in (None, "number") and (gaps := _initials_for_gaps(known)).any():
        written.report("rewritten-cells", "note", gaps, "{} will count as missing.")
        known = ["" if gap else text for text, gap in zip(known, gaps, strict=True)]
    cells = _Texts(name, known, codes, list(written.findings))
    if not cells.present.any():
        return None
    probe = cells.probe() if wanted is None else []
    numeric = [n for text, n in probe if looks_like_number(text) or text.lower() in _NO_NUMBER]
    few_words = len(numeric) > _CODES and len(probe) - len(numeric) <= _REMARKS
    if wanted == "number" or few_words or sum(numeric) > sum(n for _, n in probe) / 2:
        if typed := _as_numbers(cells, reader, forced=wanted == "number"):
            dated = wanted is None and dates.are_dates(name, np.asarray(typed.values))
            return _as_dates(written, texts, reader.cells) if dated else typed
    elif wanted == "date" or _mostly_dates(probe):
        return _as_dates(written, texts, reader.cells)
    if wanted == "text" or (wanted is None and _is_free_text(cells)):
        strings = pd.array(pa.array(known, mask=~cells.present).take(codes), dtype="str")
        return Typed("text", strings, cells.findings)
    return _as_categories(cells, list(levels.values()) if levels else [])


def _initials_for_gaps(texts: Sequence[str]) -> Bools:
    """Among numbers, however few, "NC" is "not collected". Among words it may be "no change"."""
    gaps = np.array([text.lower().replace(".", "") in _NOT_TAKEN for text in texts])
    if not gaps.any():
        return gaps
    others = [looks_like_number(text) for text in compress(texts, ~gaps) if text]
    return gaps & (sum(others) >= max(2, 0.75 * len(others)))


def _kind_of_numbers(name: str, column: pa.ChunkedArray, values: Floats) -> Kind:
    """Digits may also be dates, or identifiers too long for a float."""
    long = is_text(column) and np.nanmax(values) >= EXACT_INTEGERS
    if long and column[int(np.nanargmax(values))].as_py().strip().isdigit():
        return "text"
    return "date" if dates.are_dates(name, values) else "number"


def _labelled(
    cells: _Texts, levels: Mapping[str, str], wanted: Kind | None
) -> tuple[list[str], Kind | None]:
    """Codes as their labels. A scale with labels for its ends or for 999 stays a number."""
    special = [words.is_missing_code(text, levels) for text in cells.texts]
    labels = [words.tidy(levels.get(text, text)) for text in cells.texts]
    real = [text for text, x in zip(cells.texts, labels, strict=True) if not words.is_missing(x)]
    if wanted is None and sum(text in levels for text in real) > len(real) / 2:
        wanted = "category"
    if wanted in ("category", "text"):
        return labels, wanted
    sentence = "the file labels {} as something other than a measurement. They count as missing."
    cells.report("labelled-codes", "note", special & np.isin(cells.texts, list(levels)), sentence)
    return ["" if no else text for text, no in zip(cells.texts, special, strict=True)], wanted


def _as_numbers(cells: _Texts, reader: NumberReader, forced: bool) -> Typed | None:
    """Numbers with the odd cell repaired or missing; None if that would lose categories."""
    numbers = reader.parse(cells.name, cells.texts)
    values = np.array([number.value if number else np.nan for number in numbers])
    censored = np.array([bool(number and number.censored) for number in numbers])
    worded = np.isnan(values) & cells.present
    worded[worded] = [cells.texts[i].lower() not in _NO_NUMBER for i in np.flatnonzero(worded)]
    if not forced and not _is_number_column(cells, values, censored, worded):
        if np.unique(values[~np.isnan(values) & ~censored]).size > 1:
            advice = "Set its kind to number to treat such cells as missing."
            sentence = "there is no number in {}, so the column was not read as numbers. " + advice
            cells.report("mixed-column", "note", worded, sentence)
        return None
    unreadable = np.isnan(values)
    values = _in_one_unit(cells, numbers, values)
    cells.report(
        "censored-cells",
        "note",
        censored,
        "the limit itself was used as the value of {}.",
    )
    cells.report(
        "unreadable-cells",
        "warning",
        unreadable,
        "{} could not be read as a number, and will count as missing.",
    )
    absent = np.array([text.lower() in ("", "none", "nil") for text in cells.texts])
    return cells.typed("number", values, np.isnan(values) & ~absent)


def _is_number_column(cells: _Texts, values: Floats, censored: Bools, worded: Bools) -> bool:
    exact = ~np.isnan(values) & ~censored
    different = np.unique(values[exact])
    total, odd = cells.counts.sum(), cells.counts[worded].sum()
    if len(different) <= _CODES and (different % 1 == 0).all():
        # Among codes, a word that recurs is one more code: 1, 2, 3 and "anaplastic".
        others = cells.present & ~exact
        if len(different) < 2:
            return len(different) == 1 and not others.any()
        recurs = (cells.counts[worded] > 1).any()
        none = any(cells.texts[i].lower() in ("none", "nil") for i in np.flatnonzero(others))
        share = cells.counts[others].sum() / total
        return not recurs and odd <= max(1, total / 20) and share <= (0.1 if none else 0.25)
    return bool(odd <= total / 4 or (worded.sum() <= _REMARKS and len(different) > _CODES))


def _in_one_unit(cells: _Texts, numbers: Sequence[Number | None], values: Floats) -> Floats:
    """Values in the unit of the column's name, or else in the unit that most cells give."""
    given = np.array([bool(number and number.unit) for number in numbers])
    if not given.any():
        return values
    units = {i: number for i, number in enumerate(numbers) if number and number.unit}
    tally: Counter[str] = Counter()
    for i, number in units.items():
        tally[number.unit] += int(cells.counts[i])
    usual = tally.most_common(1)[0][0]
    named = unit_in_name(cells.name, usual)
    unit = named or usual
    bare = values[~given & ~np.isnan(values)]
    values = values.copy()
    values[given] = [in_unit(number, unit) for number in units.values()]
    if unit_key(unit) == "%" and (bare % 1 != 0).any() and np.abs(bare).max() <= 1:
        values[given] /= 100
        unit = "fractions of 1, like the rest of the column"
    if not named and _in_another_unit(cells, values, given, unit):
        sentence = (
            "the unit of {} seems not to be that of the rest, and they will count as missing. "
            'To convert them, put the column\'s unit in its name, as in "size (mm)".'
        )
        cells.report("mixed-units", "warning", given, sentence)
        return np.where(given, np.nan, values)
    lost = given & np.isnan(values)
    cells.unit = "" if unit.startswith("fractions") else unit
    cells.report("units-in-cells", "note", given & ~lost, f"{{}} became numbers in {unit}.")
    sentence = f"{{}} gave another unit than {unit}, and will count as missing."
    cells.report("mixed-units", "warning", lost, sentence)
    return values


def _in_another_unit(cells: _Texts, values: Floats, given: Bools, unit: str) -> bool:
    """A few cells such as "2 cm" among 19, 25 and 30 do not say what unit those are in."""
    rows = values[cells.codes]
    stated, bare = (rows[which[cells.codes] & (rows > 0)] for which in (given, ~given))
    if not is_convertible(unit) or not 0 < len(stated) < len(bare):
        return False
    return not 1 / 5 < np.median(stated) / np.median(bare) < 5


def _mostly_dates(probe: Sequence[tuple[str, int]]) -> bool:
    """Dates among ranges such as 0-2 are ranges that a spreadsheet damaged."""
    probe = [(text, count) for text, count in probe if not _NO_DATE.fullmatch(text)]
    dated = sum(count for text, count in probe if dates.looks_like_date(text))
    ranges = any(
        words.RANGE.fullmatch(text) and not dates.looks_like_date(text) for text, _ in probe
    )
    several = sum(dates.looks_like_date(text) for text, _ in probe) > 2 * _CODES
    return several or (dated > sum(count for _, count in probe) / 2 and not ranges)


def _as_dates(cells: _Texts, texts: list[str], file: Cells) -> Typed:
    values, doubt = dates.parse_dates(cells.name, texts, file)
    numbers = pd.to_numeric([text.replace(",", ".") for text in texts], errors="coerce")
    counted = dates.dates_from_numbers(np.asarray(numbers, dtype=float))
    values = np.where(np.isnat(values), counted, values)
    sentence = "a date was read from the number in {}. To undo that, set its kind to number."
    cells.report("numbers-as-dates", "note", ~np.isnat(counted), sentence)
    # "Unknown" among blanks hides a date, but the commonest word for missing is the file's blank.
    gaps = np.flatnonzero(np.isnat(values))
    lost = np.isnat(values)
    lost[gaps] = [not _NO_DATE.fullmatch(texts[i].strip("[]")) for i in gaps]
    if len(gaps) and words.is_missing(
        texts[usual := gaps[np.bincount(cells.codes)[gaps].argmax()]]
    ):
        lost[usual] = False
    sentence = "{} could not be read as a date, and will count as missing."
    cells.report("unreadable-cells", "warning", lost, sentence)
    noted = ~np.isnat(values) & np.array([text.endswith(")") for text in texts])
    cells.report("rewritten-cells", "note", noted, "the note after the date in {} was ignored.")
    if doubt:
        cells.report("ambiguous-dates", doubt.severity, doubt.cells, doubt.sentence)
    return cells.typed("date", values, lost)


def _is_free_text(cells: _Texts) -> bool:
    """Identifiers and notes: most values are different, or there are hundreds and none common."""
    different, total = int(cells.present.sum()), cells.counts.sum()
    if different > 200 and cells.counts.max() < total / 20:
        return True
    return bool(different > max(20, total / 2) or different == total >= 10)


def _as_categories(cells: _Texts, declared: Sequence[str]) -> Typed:
    """Each category under its commonest full spelling, in the declared or the natural order."""
    labels = list(map(words.category_label, cells.texts))
    tally: Counter[str] = Counter()
    for label, count in zip(labels, cells.counts.tolist(), strict=True):
        if label:
            tally[label] += count
    keys = {label: words.spelling_key(label) for label in tally}
    # Beside ++, a + is only a degree.
    if set(keys.values()) <= {*words.SIGNED, *words.SIGNED.values()}:
        keys = {label: words.SIGNED.get(key, key) for label, key in keys.items()}
    spellings: dict[str, str] = {}
    for label in sorted(tally, key=lambda text: (len(text) < len(keys[text]), -tally[text], text)):
        spellings.setdefault(keys[label], label)
    rank = {keys.get(words.category_label(words.tidy(text))): i for i, text in enumerate(declared)}
    order = sorted(
        spellings, key=lambda key: (rank.get(key, len(rank)), words.natural_order(spellings[key]))
    )
    position = {key: i for i, key in enumerate(order)}
    codes = np.array([position[keys[label]] if label else -1 for label in labels])

    if len(spellings) < len(tally):
        merged = np.array([bool(label) and spellings[keys[label]] != label for label in labels])
        sentence = "{} joined another spelling of the same category."
        cells.report("merged-spellings", "note", merged, sentence)
    if any(words.RANGE.fullmatch(label) for label in tally):
        dated = [bool(dates.as_range(t)) or dates.looks_like_date(t) for t in labels]
        sentence = "a spreadsheet seems to have turned ranges into dates in {}."
        cells.report("ranges-as-dates", "warning", np.array(dated), sentence)
    categories = pd.Index([spellings[key] for key in order], dtype="str")
    values = pd.Categorical.from_codes(codes[cells.codes], categories, validate=False)
    return Typed("category", values, cells.findings)
