"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Sequence
from io import BytesIO

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bccore.errors import BccoreError, Finding
from bccore.files.cells import Cells, Recognise, Row, text_column
from bccore.files.layout import SAMPLE_ROWS, find_layout, is_value
from bccore.files.limits import MAX_CELLS, check_shape
from bccore.files.table import ReadOptions
from bccore.files.words import cell_text, examples

_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(data: bytes, options: ReadOptions, recognise: Recognise | None) -> Cells:
    """The chosen sheet, or the one that looks most like the data."""
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in listed)
    if options.sheet is None:
        wanted = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
    else:
        wanted = [find_sheet(options.sheet, names)]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted or names)
    sheet = max(sheets, key=lambda sheet: _promise(sheet, recognise))
    if not sheet.height:
        raise BccoreError(f'The sheet "{sheet.name}" is empty.')
    check_shape(sheet.height - 1, sheet.width)

    sample = _first_rows(sheet, SAMPLE_ROWS + max(options.header_row or 0, 0))
    layout = find_layout(sample, options.header_row, recognise)
    top = sheet.start[0] if sheet.start else 0
    rows = sheet.to_python(empty_as_none=True)[max(layout.start - top, 0) :]
    findings = layout.findings
    if len(wanted) > 1:
        others = examples(name for name in wanted if name != sheet.name)
        message = f'Read the sheet "{sheet.name}". The workbook also has {others}.'
        findings = (Finding("sheet", "note", None, message), *findings)
    return Cells(
        layout.header or [""] * sheet.width,
        [_column([row[i] for row in rows]) for i in range(sheet.width)],
        findings=findings,
        read_as=ReadOptions(sheet=sheet.name, header_row=layout.header_row),
        sheets=names,
    )


def find_sheet(wanted: str, names: Sequence[str]) -> str:
    """A sheet by its name, in any letter case, or by its number."""
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.strip().lower(): name for name in names} | {name: name for name in names}
    if name := known.get(wanted) or known.get(wanted.strip().lower()):
        return name
    listed = ", ".join(f'"{name}"' for name in names)
    raise BccoreError(f'The file has no sheet "{wanted}".', f"Choose one of {listed}.")


def check_extent(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a rectangle, so one far-off cell could exhaust the memory."""
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                stated = _DIMENSION.search(sheet.read(4096))
            if stated and int(stated[2]) * _column_number(stated[1]) <= MAX_CELLS:
                continue
            # The stated extent includes cells that are only formatted.
            rows, letters = 0, {b"A"}
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                rows = max(rows, int(cell[2]))
                letters.add(cell[1])
            check_shape(rows, max(map(_column_number, letters)))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _first_rows(sheet: CalamineSheet, count: int) -> list[Row]:
    """As text, numbered as in the spreadsheet."""
    blank: list[Row] = [[]] * (sheet.start[0] if sheet.start else 0)
    return blank + [list(map(cell_text, row)) for row in sheet.to_python(nrows=count)]


def _promise(sheet: CalamineSheet, recognise: Recognise | None) -> tuple[int, float]:
    """Data is large and full of numbers; instructions and code books are small or wordy."""
    rows = _first_rows(sheet, 30)
    cells = [cell for row in rows for cell in row[:100] if cell]
    if not cells:
        return 0, 0
    data_like = (sum(map(is_value, cells)) + len(cells) - len(set(cells))) / len(cells)
    size = len(cells) * max(sheet.height / 30, 1) * max(sheet.width / 100, 1)
    return max(map(recognise, rows)) if recognise else 0, size * (0.05 + min(data_like, 1))


def _column(values: Sequence[object]) -> pa.ChunkedArray:
    if set(map(type, values)) <= {float, int, type(None)}:
        return pa.chunked_array([pa.array(values, pa.float64())])
    return text_column(values)
