"""CSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bccore.errors import BccoreError, Finding, Use
from bccore.files.cells import MISALIGNED, Cells, Recognise, Row, text_column
from bccore.files.layout import SAMPLE_ROWS, find_layout, is_value
from bccore.files.limits import MAX_ROWS, check_shape
from bccore.files.ragged import misaligned, slid_left, slid_right
from bccore.files.table import ReadOptions
from bccore.files.words import counted, examples, tidy

# chardet is unreliable on tables unless it chooses among a few, and by their words alone.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1254", "cp1251", "gb18030", "cp932"),
)
_WORDS_ONLY = bytes.maketrans(b"0123456789.,;\t\r\x1a", b"\n" * 16)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_ANY_SEPARATOR = re.compile("[,;\t|]")
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NO_ROW = re.compile(r"(# .*|[-+=]{3,})?")
_SAMPLE_BYTES = 1_000_000
_QUOTE_HINT = 'Look for a stray " in the file, and remove it.'


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it was in."""
    import chardet

    telling = data[:10_000] if data.isascii() else data  # an accent may come last
    encoding = encoding or chardet.detect(
        telling.translate(_WORDS_ONLY), max_bytes=len(data), include_encodings=_ENCODINGS
    ).get("encoding")
    if encoding is None:
        raise BccoreError(
            "The file is not a table: it holds binary data of an unknown kind.",
            "Save the table as CSV or Excel.",
        )
    if encoding == "ascii" and data.isascii():
        return data, "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding.lower()
    except (LookupError, UnicodeError):
        raise BccoreError(
            f'The file cannot be read in the encoding "{encoding}".',
            "Save it as CSV UTF-8, or choose its encoding, such as utf-8 or cp1252.",
            Use("encoding"),
        ) from None


def read_delimited(
    data: bytes, encoding: str, options: ReadOptions, recognise: Recognise | None
) -> Cells:
    """Cells of text, from UTF-8."""
    wanted = SAMPLE_ROWS + max(options.header_row or 0, 0)
    separator = _separator(data, options.separator, recognise)
    sample, ends = _sample(data, separator, wanted)
    check_shape(0, max(map(len, sample), default=0))
    layout = find_layout(sample, options.header_row, recognise)
    # A spreadsheet that separates by semicolons pads the lines of a file that has commas.
    padded = separator == "," and "".join(layout.header).endswith(";")
    if padded and (unpadded := re.sub(rb";+(?=[\r\n]|\Z)", b"", data)) != data:
        return read_delimited(unpadded, encoding, options, recognise)
    header, first = list(layout.header), [row for row in sample[layout.start :] if any(row)]
    width = _usual_width(first) or len(header)
    body = pa.py_buffer(data)[ends[layout.start - 1] if layout.start else 0 :]
    if header and header[-1] and width == len(header) + 1:
        # Between commas, the extra cell may as well be half of a decimal, unless R quoted it.
        quoted = data.startswith(b'"') and body[:1].to_pybytes() == b'"'
        if _has_row_names(first, width, quoted or separator != ",", strict=bool(recognise)):
            header.insert(0, "row name")

    columns, lengths = _columns(body, separator, width)
    if b'"' in data:
        _check_quotes(columns, separator, width)
    names = header or [""] * width
    refused = misaligned(columns, lengths, names) if recognise else slid_right(columns, len(names))
    columns += [pa.chunked_array([pa.nulls(len(lengths), pa.string())])] * (
        len(header) - len(columns)
    )
    findings = layout.findings
    if not (options.encoding or encoding.startswith("utf")):
        message = f"The text was read as {encoding}. If letters look wrong, set the encoding."
        findings += (Finding("guessed-encoding", "note", None, message),)
    if len(short := np.flatnonzero(lengths < min(width, len(names)))):
        short = short[columns[1].take(short).is_valid().to_numpy()]  # not titles or notes
    if len(short) and not recognise:
        refused += slid_left(columns[: min(width, len(names))], lengths, short)
        short = np.setdiff1d(short, refused)
    if len(short) and not recognise:
        message = (
            f"Found {counted(len(short), 'row')} with too few cells, the first at data row "
            f"{short[0] + 1:,}. The last columns were read as missing there: check that no cell "
            "was left out in the middle."
        )
        findings += (Finding("short-rows", "warning", None, message),)
    return Cells(
        header + [""] * (len(columns) - len(header)),
        columns,
        refused=dict.fromkeys(refused, MISALIGNED),
        skipped=layout.skipped,
        findings=findings,
        read_as=ReadOptions(encoding=encoding, separator=separator, header_row=layout.header_row),
    )


def _split(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sample(data: bytes, separator: str, count: int) -> tuple[list[Row], list[int]]:
    """The first rows, and the offset at which each ends."""
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(data):
            end = line.end()
            yield line[0].decode()

    rows: list[Row] = []
    ends = []
    try:
        for row in _split(lines(), separator):
            rows.append(row)
            ends.append(end)
            count += not row and end < _SAMPLE_BYTES // 100  # empty lines tell nothing
            if len(rows) >= count or (end > _SAMPLE_BYTES and len(rows) > count - SAMPLE_ROWS + 15):
                break
    except csv.Error:
        pass  # an enormous cell: the wrong separator, or a quote that is reported later
    return rows, ends


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (width > 1, widths[width], width), default=0)


def _separator(data: bytes, chosen: str | None, recognise: Recognise | None) -> str:
    if chosen:
        chosen = _SEPARATOR_NAMES.get(chosen.lower(), chosen)
        if len(chosen.encode()) > 1 or chosen in '"\r\n\0':
            raise BccoreError(
                f'"{chosen}" cannot be a separator.', 'Give one character, such as ";", or "tab".'
            )
        return chosen

    from clevercsv import Detector

    lines = (m[0].decode().strip(" \r\n")[:1000].replace("\0", "") for m in _LINE.finditer(data))
    sample = list(islice((line for line in lines if line and not line.startswith("# ")), 30))
    if recognise and sample and not _ANY_SEPARATOR.search(sample[0]) and recognise(sample[:1]):
        return ";"  # a model's only column, perhaps of 2,5
    # A space is a separator only where most lines have no other, and are no prose.
    bare = (re.sub(r'"[^"]*"', "x", line) for line in sample)
    widths = Counter(len(line.split()) for line in bare if not _ANY_SEPARATOR.search(line))
    is_spaced = max(widths.values(), default=0) >= 0.7 * len(sample)
    dialect = Detector().detect("\n".join(sample), delimiters=list(",;\t|" + " " * is_spaced))
    return (dialect and dialect.delimiter) or ","


def _has_row_names(rows: Sequence[Row], width: int, as_r_writes: bool, strict: bool) -> bool:
    """R's write.table gives each row one cell more than the header: its name."""
    names = [row[0] for row in rows if len(row) == width]
    if not any(row[-1].strip() for row in rows) or not len(set(names)) == len(rows) > 1:
        return False
    numbers = [int(name) for name in names if name.isdecimal()]
    named = bool(numbers) or not any(map(is_value, names))
    return named and (as_r_writes or (not strict and numbers == sorted(numbers)))


def _columns(
    body: pa.Buffer, separator: str, width: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Every row's cells, however many it has, and that number."""
    if not body.size:
        return [text_column([])] * width, np.zeros(0, dtype=int)
    odd: dict[int, str] = {}  # position -> a line whose number of cells is not `width`

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip" if len(odd) <= MAX_ROWS else "error"

    if separator == " ":  # pyarrow cannot treat a run of spaces as one
        text = io.StringIO()
        lines = (line[0].decode() for line in _LINE.finditer(memoryview(body)))
        csv.writer(text).writerows(_spaced_cells(line, width) for line in lines)
        body, separator = pa.py_buffer(text.getvalue().encode()), ","
    names = list(map(str, range(width)))
    batches = []
    try:
        reader = pyarrow.csv.open_csv(
            body,
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=max(4_000_000, width * 4_000)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        for batch in reader:
            batches.append(batch)
            check_shape(sum(map(len, batches)), width)
        rows = {at: next(_split(iter([line]), separator)) for at, line in odd.items()}
    except (pa.ArrowInvalid, csv.Error):
        check_shape(len(odd), 1)
        raise BccoreError("A quotation mark in the file is never closed.", _QUOTE_HINT) from None
    return _with_odd_rows(pa.Table.from_batches(batches, reader.schema).columns, rows)


def _spaced_cells(line: str, width: int) -> list[str]:
    """A run of spaces is one separator, unless the row needs an empty cell there to be whole."""
    cells = next(_split(iter([line]), " "))
    if len(cells) < width and len(exact := next(csv.reader([line], delimiter=" "))) == width:
        return exact
    return cells


def _with_odd_rows(
    columns: list[pa.ChunkedArray], odd: dict[int, list[str]]
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Put ragged rows back in their places; comments, rules and lines of spaces stay out."""
    regular, width = len(columns[0]), len(columns)
    if not odd:
        return columns, np.full(regular, width)
    rows = list(odd.values())
    lengths = np.append(np.full(regular, width), list(map(len, rows)))
    check_shape(len(lengths), lengths.max())
    aside = np.zeros(len(lengths), dtype=bool)
    aside[list(odd)] = True
    order = np.where(aside, regular + aside.cumsum(), (~aside).cumsum()) - 1
    noise = [len(row) < 2 and bool(_NO_ROW.fullmatch(tidy("".join(row)))) for row in rows]
    order = order[~np.append(np.zeros(regular, dtype=bool), noise)[order]]
    merged = []
    for column, cells in zip_longest(columns, zip_longest(*rows)):
        chunks = [pa.nulls(regular, pa.string())] if column is None else column.chunks
        added = text_column(cells or [None] * len(rows)).chunks
        merged.append(pa.chunked_array(chunks + added, pa.string()).take(order))
    return merged, lengths[order]


def _check_quotes(columns: Sequence[pa.ChunkedArray], separator: str, width: int) -> None:
    """An unclosed quote swallows the rows that follow it, which must not vanish unnoticed."""
    for column in columns:
        text = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
        if width < 2 or not any(b"\n" in part or b"\r" in part for part in text):
            continue
        for cell in column.filter(pc.match_substring_regex(column, r"[\r\n]")).to_pylist():
            first, *lines = cell.splitlines()
            whole_rows = sum(line.count(separator) == width - 1 for line in lines)
            if whole_rows * width > 4 and whole_rows >= len(lines) / 2:
                raise BccoreError(
                    f"The quotation mark before {examples([first])} is not closed on its line, "
                    "so the rows below it would be read as one cell.",
                    _QUOTE_HINT,
                )
