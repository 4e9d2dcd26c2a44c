"""Tables as CSV or Excel bytes, in which users' text never becomes a formula or a link."""

import codecs
import io
import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bccore.errors import BccoreError

EXCEL_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# What a spreadsheet would evaluate, but for negative numbers and bare signs such as "++".
_FORMULA = r"\s*[=+@＝＋＠－-]"
_FIGURE = r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?%?"
_HARMLESS = rf"\s*(?:{_FIGURE}(?: \((?:[-+−–\d.,% ]|to)+\))?|[+-]+)\s*"  # also -0.1 (-0.3 to 0.1)
# Where Excel separates by semicolons it ignores our quotes, so ; or a line end starts a cell.
_INNER_FORMULA = r'([;\n])([ \t"]*[=+@＝＋＠－-])'
_PLAIN = r'(?:-?[\d.]+|\w[^",;\r\n]*)'  # most cells, which one pass shows to need no escaping
# Text that a number would give back unchanged: no 007, and no more digits than Excel keeps.
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", re.ASCII)
_CSV_ROWS_AT_ONCE = 100_000
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 without the index. Text such as =1+1 gets an apostrophe, which bccore reads past."""
    # Arrow's own writer quotes all text or none, and that of pandas is several times slower.
    header = _fields(pd.Series(list(map(str, frame.columns)), dtype="str"))
    parts = [",".join(header.to_pylist())]
    frame = frame.reset_index(drop=True)
    columns = [
        values if values.dtype.kind in "iuf" else values.astype("str")
        for _, values in frame.items()
    ]
    comma = pa.scalar(",", pa.large_string())
    for start in range(0, len(frame), _CSV_ROWS_AT_ONCE):
        fields = (_fields(values.iloc[start : start + _CSV_ROWS_AT_ONCE]) for values in columns)
        lines = pc.binary_join_element_wise(*fields, comma, null_handling="replace")
        # A reader would skip the empty line of a lone missing value.
        parts.append("\n".join(line or '""' for line in lines.to_pylist()))
    return "\n".join([*parts, ""]).encode()


def to_download(frame: pd.DataFrame) -> bytes:
    """CSV with the byte-order mark by which Excel knows UTF-8. A pipe should not get one."""
    return codecs.BOM_UTF8 + to_csv(frame)


def _fields(values: pd.Series) -> pa.Array:
    """Numbers in the fewest digits that give them back, and text quoted where it must be."""
    if values.dtype.kind in "iuf":
        return pa.array(values).cast(pa.large_string())
    plain = values.str.fullmatch(_PLAIN, na=True)
    return pa.array(
        values if plain.all() else values.where(plain, _escaped(values[~plain])), pa.large_string()
    )


def _escaped(values: pd.Series) -> pd.Series:
    text = values.str.replace("\r\n?", "\n", regex=True)
    formula = text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS)
    text = text.mask(formula, "'" + text).str.replace(_INNER_FORMULA, r"\1'\2", regex=True)
    return text.mask(text.str.contains('[",\n]'), '"' + text.str.replace('"', '""') + '"')


class _Exact(float):
    """xlsxwriter formats 16 digits, and a float needs 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def to_excel(frame: pd.DataFrame) -> bytes:
    """A workbook of one sheet, without the index."""
    import xlsxwriter

    too_long = any(
        frame.iloc[:, position].astype("str").str.len().max() > _EXCEL_CHARACTERS
        for position, dtype in enumerate(frame.dtypes)
        if dtype.kind == "O"
    )
    if too_long or len(frame) > _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS:
        raise BccoreError(
            f"Excel holds {_EXCEL_ROWS:,} rows, {_EXCEL_COLUMNS:,} columns and "
            f"{_EXCEL_CHARACTERS:,} characters a cell, and the table has more.",
            "Download it as CSV.",
        )
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True})
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet.freeze_panes(1, 0)
        for position, (name, values) in enumerate(frame.items()):
            sheet.write_string(0, position, literal_text(name), bold)
            shown = max(len(str(value)) for value in (name, *values.head(50)))
            sheet.set_column(position, position, min(max(shown + 2, 10), 40))
            rows = np.flatnonzero(values.notna()) + 1
            for row, value in zip(rows.tolist(), _cells(values.dropna()), strict=True):
                if isinstance(value, bool):
                    sheet.write_boolean(row, position, value)
                elif isinstance(value, int | float | np.number) and _fits(value):
                    sheet.write_number(row, position, _Exact(value))
                elif isinstance(value, date) and value.year >= 1900:
                    timed = pd.Timestamp(value) != pd.Timestamp(value).normalize()
                    sheet.write_datetime(row, position, value, moment if timed else day)
                else:
                    sheet.write_string(row, position, literal_text(value))
    return buffer.getvalue()


def _cells(values: pd.Series) -> list[object]:
    """A column that was kept as typed is written as numbers, if that changes none of it."""
    cells = values.tolist()
    if isinstance(values.dtype, pd.StringDtype) and all(map(_NUMBER.fullmatch, cells)):
        return list(map(float, cells))
    return cells


def _fits(number: float | np.number) -> bool:
    return abs(float(number)) < (10**15 if isinstance(number, int | np.integer) else np.inf)


def literal_text(value: object) -> str:
    """xlsxwriter copies text between <r> and </r> into the file as markup."""
    text = str(value)
    return text + " " if text.startswith("<r>") and text.endswith("</r>") else text
