"""Reading a file of patients for a model that is already trained."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from bccore.arrays import Floats
from bccore.data.columns import Column
from bccore.data.steps.terms import Term
from bccore.errors import BccoreError, Finding
from bccore.files import words
from bccore.files.cells import Cells, distinct, is_text, unique_names
from bccore.files.frames import EXACT_INTEGERS, with_index
from bccore.files.kinds import type_column
from bccore.files.numbers import NumberReader, in_unit, looks_like_number, plainly, unit_in_name
from bccore.files.sources import Source, read_cells, source_name
from bccore.files.table import ReadOptions
from bccore.models.model import Model

_PUNCTUATION = re.compile(r"[^\w+<>=%#]|_")  # ER+ is not ER, nor BASO% BASO#


@dataclass(frozen=True, eq=False)
class PatientFile:
    """A file's rows, in order, under a plain 0..n-1 index."""

    original: pd.DataFrame  # every column of the file, as typed
    values: pd.DataFrame  # under the model's names: numbers as float64, categories as strings
    problems: dict[int, tuple[str, ...]]  # row position -> a sentence for each doubtful cell
    findings: tuple[Finding, ...] = ()  # about the file as a whole, such as a guessed encoding
    refused: Mapping[int, str] = field(default_factory=dict)  # row -> why it has no values
    sheet: str | None = None  # the one that was read
    sheets: tuple[str, ...] = ()


def match_columns(names: Iterable[str], columns: Sequence[Column]) -> dict[str, str]:
    """Model column name -> file column, for the model columns that the file has.

    Exact names come first; then names, aliases and labels whatever their case, spacing and
    punctuation. A file column serves once, and a loose match counts only if it is the only one.
    """
    free = dict.fromkeys(names)
    found = {column.name: column.name for column in columns if column.name in free}
    spellings: tuple[Callable[[Column], Iterable[str]], ...] = (
        lambda column: [column.name],
        lambda column: column.aliases,
        lambda column: [column.title, column.title_with_unit, f"{column.name} {column.unit}"],
    )
    for spelt in spellings:
        for key in (words.folded, _letters):
            if len(found) == len(columns):
                break
            offered, wanting = defaultdict(list), defaultdict(set)
            for name in free.keys() - found.values():
                offered[key(name)].append(name)
            for column in columns:
                for text in () if column.name in found else spelt(column):
                    wanting[key(text)].add(column.name)
            for text, wanted in wanting.items():
                if text and len(wanted) == len(offered[text]) == 1:
                    found.setdefault(wanted.pop(), offered[text][0])
    return {column.name: found[column.name] for column in columns if column.name in found}


def _letters(name: str) -> str:
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKD", name).casefold())


def read_patients(
    source: Source,
    columns: Sequence[Column],
    name: str = "",
    options: ReadOptions = ReadOptions(),
    optional: Collection[str] = (),
) -> PatientFile:
    """Read the model's columns, typed by the model's kinds and not by what the rows look like."""
    known = {
        _letters(text) or text
        for column in columns
        for text in (column.name, column.title, column.title_with_unit, *column.aliases)
    }
    cells = read_cells(source, options, partial(_known_names, known))
    names = unique_names(cells.header)
    matched = match_columns(names, columns)
    absent = [column.name for column in columns if column.name not in matched]
    if absent := [name for name in absent if name not in optional]:
        listed = ", ".join(f'"{column}"' for column in absent[:20]) + ", …" * (len(absent) > 20)
        raise BccoreError(
            f'"{source_name(source, name)}" lacks {words.counted(len(absent), "column")} '
            f"that the model needs: {listed}.",
            "Add or rename each one. Leave its cells empty where the value is not known.",
        )

    reader = _ColumnReader(NumberReader(cells, options.decimal))
    positions = {name: position for position, name in enumerate(names)}
    values: dict[str, object] = {}
    for column in columns:
        if (heading := matched.get(column.name)) is None:
            values[column.name] = np.full(len(cells), np.nan)
            continue
        raw, levels = cells.columns[positions[heading]], cells.levels.get(positions[heading], {})
        if column.kind == "number":
            values[column.name] = reader.numbers(column, heading, raw, levels)
        elif column.kind == "date":
            values[column.name] = reader.days(heading, raw)
        else:
            values[column.name] = reader.categories(column, heading, raw, levels)
    reader.note_twins(cells, names, set(matched.values()))
    frame = pd.DataFrame(values, index=pd.RangeIndex(len(cells)), copy=False)
    if cells.refused:
        frame = frame.drop(index=list(cells.refused)).reindex(frame.index)
    noted = sorted(reader.problems.items())
    problems = {row: tuple(said) for row, said in noted if said and row not in cells.refused}
    original = with_index(source) if isinstance(source, pd.DataFrame) else _as_typed(cells, names)
    return PatientFile(
        original, frame, problems, cells.findings, cells.refused, cells.read_as.sheet, cells.sheets
    )


def read_for(
    model: Model, source: Source, name: str = "", options: ReadOptions = ReadOptions()
) -> PatientFile:
    """Read the fields that this model asks for."""
    fields = model.fields
    return read_patients(source, fields.schema.columns, name, options, fields.optional)


def _known_names(known: set[str], row: Sequence[str]) -> int:
    """How many of a row's first cells name a column. A number could as well be a value."""
    starts = (cell[:200] for cell in row[:500])
    found = {_letters(text) or text for text in starts if text.strip("0123456789.,;-")} & known
    return sum(not name.isdigit() for name in found)


class _ColumnReader:
    """Gives each column's values, and keeps a sentence for each doubtful cell."""

    def __init__(self, reader: NumberReader) -> None:
        self.reader = reader
        self.problems: dict[int, list[str]] = defaultdict(list)

    def note_twins(self, cells: Cells, names: Sequence[str], used: set[str]) -> None:
        """The rows where a repeated heading, such as nodes, has another value."""
        for position, (heading, name) in enumerate(zip(cells.header, names, strict=True)):
            if name not in used and (first := words.tidy(heading)) in used:
                ours, theirs = (
                    cells.columns[at].to_pylist() for at in (names.index(first), position)
                )
                sentence = f"{first}: two columns of this name disagree, and the first was read."
                for row, pair in enumerate(zip(ours, theirs, strict=True)):
                    if words.cell_text(pair[1]) not in ("", words.cell_text(pair[0])):
                        self.problems[row].append(sentence)

    def numbers(
        self, column: Column, heading: str, raw: pa.ChunkedArray, levels: Mapping[str, str]
    ) -> Floats:
        if not levels and (plain := self.reader.plain(raw)) is not None:
            return plain
        texts, codes = distinct(raw)
        texts = list(map(words.tidy, texts))
        values = np.full(len(texts), np.nan)
        notes = {}
        written = plainly(heading, texts, surely_numbers=True)
        parsed = self.reader.parse(heading, written)
        for i, (text, number) in enumerate(zip(written, parsed, strict=True)):
            if words.is_missing_code(text, levels):
                continue
            if number is None:
                notes[i] = "is not a number, and counts as unknown"
                continue
            unit = (column.unit or unit_in_name(column.name, number.unit)) if number.unit else ""
            values[i] = in_unit(number, unit)
            if np.isnan(values[i]):
                notes[i] = f"is not in {unit}, and counts as unknown"
            elif (
                number.censored
                or values[i] != number.value
                or (number.unit and not unit)
                or text != texts[i]
            ):
                notes[i] = f"was read as {values[i]:g}"
        sentences = {
            i: f"{heading}: {words.examples([texts[i]])} {note}." for i, note in notes.items()
        }
        for row in np.flatnonzero(np.isin(codes, list(notes))).tolist():
            self.problems[row].append(sentences[codes[row]])
        return values[codes]

    def days(self, heading: str, raw: pa.ChunkedArray) -> Floats:
        """Since 1970. A doubt about the order of day and month concerns the whole column."""
        typed = type_column(heading, raw, None, "date", self.reader)
        if typed is None or typed.kind != "date":
            return np.full(len(raw), np.nan)
        days = Term(Column(heading, "date"), pd.Series(typed.values)).days
        doubts = [
            finding.message for finding in typed.findings if finding.code == "ambiguous-dates"
        ]
        unread = f"{heading} is not a date, and counts as unknown."
        for row in range(len(days)) if doubts or typed.lost is not None else ():
            lost = typed.lost is not None and typed.lost[row]
            self.problems[row] += [unread] if lost else doubts
        return days

    def categories(
        self, column: Column, heading: str, raw: pa.ChunkedArray, levels: Mapping[str, str]
    ) -> object:
        """A dash is kept: only the model knows whether it means "negative"."""
        texts, codes = distinct(raw)
        texts = plainly(heading, [words.tidy(levels.get(text, text)) for text in texts])
        # In a banded column, "2.5 cm" is a measurement and ">50" a band.
        measured = [
            x if column.bands and looks_like_number(x) and x[0].isdigit() else None for x in texts
        ]
        if any(measured):
            cells = pa.chunked_array([measured], pa.string()).take(codes)
            first_rows = np.unique(codes, return_index=True)[1]
            numbers = self.numbers(column, heading, cells, {})[first_rows].tolist()
            texts = [
                words.cell_text(n) if m else x
                for x, m, n in zip(texts, measured, numbers, strict=True)
            ]
        labels = map(words.category_label, texts)
        known = [None if words.is_missing(x) and x not in words.SIGNS else x for x in labels]
        return pd.array(pa.array(known, pa.string()).take(codes), dtype="str")


def _as_typed(cells: Cells, names: Sequence[str]) -> pd.DataFrame:
    """Text stays text, and a workbook's 7 does not become 7.0."""
    columns = {}
    for position, (name, column) in enumerate(zip(names, cells.columns, strict=True)):
        if levels := cells.levels.get(position):
            texts, codes = distinct(column)
            column = pa.array([levels.get(t, t) or None for t in texts], pa.string()).take(codes)
        values = pd.Series(pd.array(column, dtype="str")) if is_text(column) else column.to_pandas()
        if values.dtype.kind == "f":
            filled = values.dropna()
            if ((filled.abs() < EXACT_INTEGERS) & (filled.round() == filled)).all():
                values = values.astype("Int64")
        columns[name] = values
    return pd.DataFrame(columns)
