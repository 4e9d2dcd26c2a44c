"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Sequence
from io import BytesIO
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bccore.errors import BccoreError, Finding
from bccore.files.cells import Cells, Recognise, Row, text_column
from bccore.files.layout import SAMPLE_ROWS, find_layout, is_value, without_margins
from bccore.files.limits import check_shape
from bccore.files.table import ReadOptions
from bccore.files.words import cell_text, examples

_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_SPACE = rb"<t[^>]*>(?:\s|\xc2\xa0)*</t>|<t[^>]*/>"


def read_workbook(
    data: bytes, options: ReadOptions, recognise: Recognise | None, merges: bool = True
) -> Cells:
    """The chosen sheet, or the one most like data. calamine knows no `merges` in OpenDocument."""
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in listed)
    if options.sheet is None:
        wanted = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
    else:
        wanted = [find_sheet(options.sheet, names)]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in wanted or names)
    sheet = max(sheets, key=lambda sheet: _promise(sheet, recognise))
    if not sheet.height:
        raise BccoreError(f'The sheet "{sheet.name}" is empty.')
    check_shape(sheet.height - 1, sheet.width)

    sample = _first_rows(sheet, SAMPLE_ROWS + max(options.header_row or 0, 0))
    layout = find_layout(sample, options.header_row, recognise)
    top = sheet.start[0] if sheet.start else 0
    rows = sheet.to_python(empty_as_none=True)[max(layout.start - top, 0) :]
    findings = layout.findings
    if merges and (merged := _fill_merged(sheet, rows, max(layout.start, top))):
        message = f"Merged cells gave their value to the rows that they span: {merged:,}."
        findings += (Finding("merged-cells", "note", None, message),)
    if len(wanted) > 1:
        others = examples(name for name in wanted if name != sheet.name)
        message = f'Read the sheet "{sheet.name}". The workbook also has {others}.'
        findings = (Finding("sheet", "note", None, message), *findings)
    cells = Cells(
        layout.header or [""] * sheet.width,
        [_column([row[i] for row in rows]) for i in range(sheet.width)],
        skipped=layout.skipped,
        findings=findings,
        read_as=ReadOptions(sheet=sheet.name, header_row=layout.header_row),
        sheets=names,
    )
    return without_margins(cells, every_row=bool(recognise))


def _fill_merged(sheet: CalamineSheet, rows: Sequence[list[Any]], first: int) -> int:
    """Copy each merged cell down its rows, other than empty ones, and count the copies."""
    copies, margin = 0, sheet.start[1] if sheet.start else 0
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if first <= top < first + len(rows) and 0 <= (at := left - margin) < sheet.width:
            for row in rows[top - first + 1 : bottom - first + 1]:
                if any(cell is not None for cell in row):
                    row[at] = rows[top - first][at]
                    copies += 1
    return copies


def find_sheet(wanted: str, names: Sequence[str]) -> str:
    """A sheet by its name, in any letter case, or by its number."""
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.strip().lower(): name for name in names} | {name: name for name in names}
    if name := known.get(wanted) or known.get(wanted.strip().lower()):
        return name
    listed = ", ".join(f'"{name}"' for name in names)
    raise BccoreError(f'The file has no sheet "{wanted}".', f"Choose one of {listed}.")


def as_shown(archive: zipfile.ZipFile) -> bytes | None:
    """The workbook with 80% where it shows 80%, which calamine reads as 0.8; None if it is so.

    A sheet is loaded as a rectangle, so a sparse one loses its cells of mere spaces, and is
    refused if a far-off cell would still exhaust the memory.
    """
    names = archive.namelist()
    percent = _percent_styles(archive.read("xl/styles.xml")) if "xl/styles.xml" in names else b""
    changed = {}
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml|content\.xml").fullmatch, names):
        sheet = original = archive.read(name)
        if name == "content.xml":
            cell = rb'(office:value-type=)"percentage"([^>]*? office:)value="([^"]+)"'
            sheet = re.sub(cell, lambda m: b'%b"string"%bstring-value="%b"' % _percent(m), sheet)
        elif percent:
            cell = rb'(<c (?:r="\w+" )?s="(?:%b)")(?: t="n")?>()(?:<f[^<]*(?:</f>)?)?<v>([^<]+)'
            sheet = re.sub(cell % percent, lambda m: b'%b t="str">%b<v>%b' % _percent(m), sheet)
        stated = _DIMENSION.search(sheet[:4096])
        if not stated or int(stated[2]) * _column_number(stated[1]) > len(sheet):
            sheet = _without_spaces(sheet, archive)
        if sheet != original:
            changed[name] = sheet
    if not changed:
        return None
    with zipfile.ZipFile(packed := BytesIO(), "w") as copy:
        for name in dict.fromkeys(names):
            copy.writestr(name, changed.get(name) or archive.read(name))
    return packed.getvalue()


def _percent(cell: re.Match[bytes]) -> tuple[bytes, bytes, bytes]:
    return cell[1], cell[2], b"%.13g%%" % (float(cell[3]) * 100)


def _percent_styles(styles: bytes) -> bytes:
    """Their numbers, as a pattern. A % in quotes or after a backslash does not scale a cell."""
    root = ElementTree.fromstring(styles)
    formats = {"9", "10"} | {
        each.get("numFmtId")
        for each in root.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'".*?"|[\\_].', "", each.get("formatCode", ""))
    }
    cells = enumerate(root.iterfind("{*}cellXfs/*"))
    return b"|".join(b"%d" % at for at, style in cells if style.get("numFmtId") in formats)


def _without_spaces(sheet: bytes, archive: zipfile.ZipFile) -> bytes:
    listed = "xl/sharedStrings.xml"
    texts = (
        re.split(rb"<si\b[^>]*>", archive.read(listed))[1:] if listed in archive.namelist() else []
    )
    blank = b"|".join(b"%d" % at for at, text in enumerate(texts) if re.match(_SPACE, text))
    cell = rb'<c [^>]*(?:t="s"[^>]*><v>(?:%b)</v>|><is>(?:%b)</is>)</c>' % (blank, _SPACE)
    sheet = re.sub(cell, b"", sheet)
    filled = _FILLED_CELL.findall(sheet) or [(b"A", b"1")]
    rows, right = int(filled[-1][1]), max({letters for letters, _ in filled}, key=_column_number)
    check_shape(rows, _column_number(right))
    if rows * _column_number(right) > max(10_000_000, 100 * len(filled)):
        raise BccoreError(
            f"A sheet is nearly empty, yet reaches row {rows:,} and column {right.decode()}.",
            "Delete the stray cells there, and save it again.",
        )
    return sheet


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
