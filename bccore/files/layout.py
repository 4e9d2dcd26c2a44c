"""Where a table sits among titles, comments, legends, totals and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pyarrow as pa

from bccore.errors import BccoreError, Finding, Use
from bccore.files.cells import MARGIN, Cells, Recognise, Row, distinct, is_text, rows_matching
from bccore.files.dates import looks_like_date
from bccore.files.numbers import UNIT, looks_like_number
from bccore.files.words import cell_text, counted, examples, is_missing, tidy

SAMPLE_ROWS = 100
_SAMPLE_COLUMNS = 60  # from each side of a wide table
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)|```|sep=")
_SUMMARY = re.compile(
    r"((grand |sub)?total[se]?|sum|mean|average|median|sd|std|min|max|count|summe|gesamt|mittelwert"
    r"|moyenne|promedio|toplam|ortalama|number(?= of)|n(?= ?=))\b"
    r"( (no\.?|number|of|all|patient\w*|cases|subjects|participants|women|records|rows))*"
    r"[ :.=]*((?<=[ :=])\d+|\(.*\)|± ?sd)?",
    re.IGNORECASE,
)
_GENE = re.compile(r"gene|probe|symbol|id_ref|feature", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*†`]|# |(notes?|source|abbreviations?)\b|(\S+ +){3}", re.IGNORECASE)
_ROW_COUNT = re.compile(r"\(?\d+ (rows|records)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: Row  # empty when the file has none
    header_row: int  # counted from 1
    start: int  # the first row of data, counted from 0
    findings: tuple[Finding, ...]

    @property
    def skipped(self) -> tuple[str, ...]:
        return tuple(MARGIN for finding in self.findings if finding.code == "legend-row")


def is_value(text: str) -> bool:
    """A number or a date, which column names seldom are."""
    return looks_like_number(text) or looks_like_date(text)


def find_layout(sample: Sequence[Row], chosen: int | None, recognise: Recognise | None) -> Layout:
    """The header and the first row of data, from a file's first rows."""
    rows = _narrowed(sample)
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        raise BccoreError("The file is empty.", "Check that the export finished.")
    if chosen is not None and chosen != 0 and chosen - 1 not in filled:
        raise BccoreError(
            f"Row {chosen} is empty or not in the file, so it cannot be the header.",
            "Count rows from 1, or give 0 if the file has no header.",
            Use("header_row"),
        )
    if chosen is not None:
        at = chosen - 1
    else:
        known = {i: recognise(sample[i]) for i in filled} if recognise else {}
        # Comment lines may hold the columns' labels, above the header itself.
        ranked = [(not _COMMENT.match(rows[i][0]), n, -i) for i, n in known.items() if n]
        at = -max(ranked)[2] if ranked else _find_header(rows, filled)

    findings = []
    if at < 0:
        data = (i for i in filled if _filled(rows[i]) > 1 and not _COMMENT.match(rows[i][0]))
        start = next(data, filled[0])
        message = 'The file has no header, so its columns are named "column 1", "column 2", ….'
        findings.append(Finding("no-header", "note", None, message))
    else:
        start = at + 1
        for i in [i for i in filled if i > at][: 0 if recognise else 4]:
            if not _is_legend(rows[i], rows[i + 1 :]):
                break
            start = i + 1
            message = (
                f"Row {start} ({examples(filter(None, rows[i]))}) describes the columns, "
                "and was not read as a patient."
            )
            findings.append(Finding("legend-row", "note", None, message))
    if above := sum(i < (start if at < 0 else at) for i in filled):
        message = f"Skipped {counted(above, 'row')} of titles or comments above the table."
        findings.append(Finding("title-rows", "note", None, message))
    return Layout(_names(sample, at), at + 1, start, tuple(findings))


def _narrowed(sample: Sequence[Row]) -> list[Row]:
    """Tidy rows of one length, without the middle of a wide table."""
    width = max(map(len, sample), default=0)
    kept = [i for i in range(width) if i < _SAMPLE_COLUMNS or i >= width - _SAMPLE_COLUMNS]
    return [[tidy(row[i]) if i < len(row) else "" for i in kept] for row in sample]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _counts(row: Row) -> bool:
    """Forms number their columns 1, 2, 3, … above or below the names."""
    return len(row) > 4 and all(cell == str(i) for i, cell in enumerate(row[:_SAMPLE_COLUMNS], 1))


def _names(sample: Sequence[Row], at: int) -> Row:
    """The header; a name merged over two rows is in the upper one."""
    if at < 0:
        return []
    above = sample[at - 1] if at else []
    if _filled(above) < 2 or _COMMENT.match(above[0]):
        return sample[at]
    return [name or "".join(above[i : i + 1]) for i, name in enumerate(sample[at])]


def _find_header(rows: Sequence[Row], filled: Sequence[int]) -> int:
    """The header's position, or -1."""
    plain = [i for i in filled if not _COMMENT.match(rows[i][0]) and not _counts(rows[i])] or filled
    usual = np.quantile([_filled(rows[i]) for i in plain], 0.9, method="higher")
    full = [i for i in plain if _filled(rows[i]) > usual / 2]
    at = full[0]
    for below in full[1:6]:
        # Group names and "Exported, 2024" lie above a row with more names, or that fills gaps.
        names = set(rows[below]) - {""}
        fuller = len(set(rows[at]) - {""}) <= len(names) * 2 / 3
        fuller |= any(b and not a for a, b in zip(rows[at][1:], rows[below][1:], strict=True))
        evidence = _compare(rows[below], rows[below + 1 :])
        codes = sum("=" in cell for cell in names) > len(names) / 4  # as in "0 = no, 1 = yes"
        if fuller and not codes and not evidence.values and len(evidence.words) > evidence.familiar:
            at = below
    # A first name may start with #, and a header may leave most of its columns unnamed.
    above = [i for i in filled if i < at and _filled(rows[i]) > 1][-1:]
    return next((i for i in (at, *above) if _is_header(rows[i], rows[max(i + 1, at + 1) :])), -1)


@dataclass
class _Evidence:
    """How a row compares with the rows below it."""

    words: list[str]  # text above numbers
    values: int = 0  # numbers above numbers
    familiar: int = 0  # text that recurs below
    strange: int = 0  # text that does not, above a column of recurring text


def _compare(row: Row, below: Sequence[Row]) -> _Evidence:
    evidence = _Evidence([])
    for position, cell in enumerate(row):
        if is_missing(cell):
            continue
        column = [other[position] for other in below[:40] if not is_missing(other[position])]
        if column and sum(map(is_value, column)) >= 0.6 * len(column):
            if is_value(cell):
                evidence.values += 1
            else:
                evidence.words.append(cell)
        elif any(cell == other[position] for other in below):
            evidence.familiar += 1
        elif len(set(column)) <= len(column) / 2 and column:
            evidence.strange += 1
    return evidence


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    names = [cell for cell in row if cell]
    if len(names) > 2 and all(name == str(i) for i, name in enumerate(names[:_SAMPLE_COLUMNS])):
        return True  # as pandas names the columns of an array
    if _numbers_samples(row, below):
        return True
    evidence = _compare(row, [other for other in below if other != row])
    words = len(evidence.words)
    if not any(map(is_value, names)):
        return bool(words) or evidence.familiar <= len(names) / 2
    if words > evidence.values:
        return True
    # Names such as 2019 and 2020 never repeat, and stand beside some that are words.
    unusual = words + evidence.strange
    distinct_names = len(set(names)) == len(names)
    return (
        distinct_names and not evidence.familiar and (unusual > 1 or words == evidence.values > 0)
    )


def _numbers_samples(row: Row, below: Sequence[Row]) -> bool:
    """A matrix's header of whole numbers that all differ: above decimals, or beside "gene"."""
    if len(row) < 6 or len(set(row)) < len(row) or not all(map(str.isdigit, row[1:])):
        return False
    whole = [cell.isdigit() for other in below[:10] for cell in other[1:] if is_value(cell)]
    named = _GENE.search(row[0]) and not any(_GENE.search(other[0]) for other in below[:10])
    return bool(named or not row[0]) or sum(whole) < len(whole) / 4


def _is_legend(row: Row, below: Sequence[Row]) -> bool:
    """Units, descriptions or second names. A patient with one typo must not pass for one."""
    if any(map(is_value, row)):
        return _counts(row)
    if set(row) <= {"", "-", "--"} or all(re.fullmatch(r"[-=:]{3,}|", cell) for cell in row):
        return True
    evidence = _compare(row, below)
    explains = any(UNIT.fullmatch(word.strip("()[]")) or "=" in word for word in evidence.words)
    enough = 2 if len(below) < 10 or not evidence.strange else 1
    return not evidence.familiar and (explains or len(evidence.words) >= enough)


def without_margins(cells: Cells, every_row: bool) -> Cells:
    """Without empty rows, repeats of the header, and totals or notes at the foot.

    A file of patients keeps `every_row` down to its last filled one, and such rows are refused.
    """
    keep = np.ones(len(cells), dtype=bool)
    keep[rows_matching(cells.columns, [""] * len(cells.columns))] = False
    last = np.flatnonzero(keep)[-10:]
    repeats = rows_matching(cells.columns, cells.header).tolist() if any(cells.header) else []
    foot = [(row, _footer_text(cells.columns[:_SAMPLE_COLUMNS], row)) for row in last[:0:-1]]
    foot = list(takewhile(lambda line: line[1], foot))
    while foot and foot[-1][1].lower() in ("max", "min", "sd"):  # a patient's name or initials
        foot.pop()
    if every_row:  # what looks like a note may be a name, and has no values to be scored
        foot = [(row, text) for row, text in foot if _SUMMARY.fullmatch(text)]
    margins = dict.fromkeys([*repeats, *(int(row) for row, _ in foot)], MARGIN)
    if every_row:
        count = int(last[-1]) + 1 if len(last) else 0
        refused = {row: why for row, why in {**cells.refused, **margins}.items() if row < count}
        return replace(cells, columns=[each[:count] for each in cells.columns], refused=refused)
    findings = list(cells.findings)
    if repeats:
        message = f"Left out {counted(len(repeats), 'row')} in which the header is repeated."
        findings.append(Finding("repeated-header", "note", None, message))
    for _, text in foot:
        message = f"The row {examples([text])} below the table was not read as a patient."
        findings.append(Finding("footer-row", "note", None, message))
    keep[list(margins)] = False
    position = np.cumsum(keep) - 1
    return replace(
        cells,
        columns=rows_of(cells.columns, keep),
        refused={int(position[row]): why for row, why in cells.refused.items() if keep[row]},
        skipped=(*cells.skipped, *margins.values()),
        findings=tuple(findings),
    )


def rows_of(columns: Sequence[pa.ChunkedArray], keep: np.ndarray) -> list[pa.ChunkedArray]:
    count = int(keep.sum())
    if keep[:count].all():
        return [column.slice(0, count) for column in columns]
    mask = pa.array(keep)
    return [column.filter(mask) for column in columns]


def _footer_text(columns: Sequence[pa.ChunkedArray], row: int) -> str:
    """The first cell of a row of totals or a footnote; empty for a patient's row."""
    texts = [tidy(cell_text(column[row].as_py())) for column in columns]
    if _ROW_COUNT.match(line := " ".join(texts).strip()) and len(line.split()) <= 3:
        return line
    first = next((i for i, text in enumerate(texts) if text), 0)
    text, others = texts[first], list(filter(None, texts[first + 1 :]))
    figures = (part.strip() for other in others for part in other.split("±"))
    summary = _SUMMARY.fullmatch(text) and all(is_value(t) or is_missing(t) for t in figures)
    note = not others and len(columns) > 2 and _FOOTNOTE.match(text)
    if not (summary or note):
        return text if _tallies(columns, texts, row) else ""
    # "Total" is also a kind of mastectomy.
    above = distinct(columns[first].slice(0, row))[0]
    if summary and len(above) < row / 2 and not any(map(is_value, above[:20])) and first:
        return ""
    return "" if text.lower() in (other.strip().lower() for other in above) else text


def _tallies(columns: Sequence[pa.ChunkedArray], texts: Row, row: int) -> bool:
    """A row of counts or shares needs no label: it has numbers under columns of words."""
    filled = [i for i, text in enumerate(texts) if text]
    if row < 20 or not filled or not all(map(looks_like_number, (texts[i] for i in filled[1:]))):
        return False
    if filled[0] == 0 and len(filled) <= len(texts) / 3 and texts[0].replace(" ", "").isalpha():
        # Or it is nearly empty, with a label under a column of numbers.
        return all(map(is_value, filter(None, distinct(columns[0].slice(0, 20))[0])))
    worded = 0
    for i in filled[1:]:
        if is_text(columns[i]):
            above = [x for x in distinct(columns[i].slice(0, row - 10))[0] if not is_missing(x)]
            worded += bool(above) and not any(map(is_value, above))
    return worded >= 3
