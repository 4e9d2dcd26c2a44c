"""From a path, an upload or a frame to cells. A file's content, not its name, gives its format."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase, BytesIO
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import pandas as pd

from bccore.errors import BccoreError, Finding
from bccore.files import exchange, frames, limits, workbook
from bccore.files.cells import Cells, Recognise, is_text
from bccore.files.delimited import as_utf8, read_delimited
from bccore.files.layout import without_margins
from bccore.files.table import ReadOptions

Source: TypeAlias = Path | str | bytes | pd.DataFrame

_TABLES = ("csv", "tsv", "tab", "txt", "data", "dat", "xlsx", "xlsm", "xlsb", "xls", "ods")
_PACKAGES = ("sav", "zsav", "dta", "sas7bdat", "xpt", "arff", "parquet")
EXTENSIONS = (*_TABLES, *_PACKAGES, "gz", "bz2", "xz", "zip")

_COMPRESSED = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_STATISTICAL = {
    rb"\$FL[23]": ("SPSS file", "sav"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": ("Stata file", "dta"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS file", "sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS transport file", "xport"),
}
_NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}": "an image",
    rb".{128}DICM": "a DICOM image",
    rb"%PDF-": "a PDF document",
    rb"RD[XA][23]\n|X\n\x00\x00": "an R data file",
    rb".{257}ustar|Rar!\x1a|7z\xbc\xaf": "an archive of a kind that cannot be opened here",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table|svg)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not downloaded",
}
_ARFF = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*@relation\s", re.IGNORECASE)
_SAVE_HINT = "Save the table as CSV or Excel, and open that."
_MAX_LAYERS = 2  # of packing, as in a zip file of gzipped tables


def source_name(source: Source, name: str) -> str:
    return name or (Path(source).name if isinstance(source, str | Path) else "table")


def read_cells(source: Source, options: ReadOptions, recognise: Recognise | None = None) -> Cells:
    """The source's header and rows of data, of which there is at least one."""
    if options.decimal not in (None, ".", ","):
        raise BccoreError(f'"{options.decimal}" cannot be a decimal mark.', 'Give "." or ",".')
    if isinstance(source, pd.DataFrame):
        cells = frames.read_frame(source)
    else:
        data = source if isinstance(source, bytes) else _load(Path(source))
        cells = _split_lines(_read(data, options, recognise, _MAX_LAYERS), options, recognise)
    if not cells.columns:
        raise BccoreError("The table is empty: it has no columns.")
    if not len(cells):
        raise BccoreError(
            "The table has a header but no rows of data.", "Check that the export finished."
        )
    return cells


def _split_lines(cells: Cells, options: ReadOptions, recognise: Recognise | None) -> Cells:
    """A spreadsheet that expects another separator puts each line of a CSV file in one cell."""
    if len(cells.columns) != 1 or not is_text(cells.columns[0]):
        return cells
    name = cells.header[0]
    if max(map(name.count, ",;\t")) < 2 or (recognise and recognise([name])):
        return cells
    text = "\n".join([name, *cells.columns[0].drop_null().to_pylist()])
    split = read_delimited(text.encode(), "utf-8", replace(options, header_row=1), recognise)
    split = without_margins(split, every_row=bool(recognise))
    return replace(
        split,
        skipped=cells.skipped + split.skipped,
        findings=cells.findings + split.findings,
        read_as=replace(cells.read_as, separator=split.read_as.separator),
        sheets=cells.sheets,
    )


def _load(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            limits.check_bytes(path.expanduser().stat().st_size)
            return file.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise BccoreError(f'"{path}" cannot be opened: {error.strerror}.') from None


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """Each library fails on a damaged file in its own ways, and may quote cells as it does."""
    try:
        yield
    except (BccoreError, MemoryError):
        raise
    except Exception:
        raise BccoreError(
            f"The {kind} cannot be read: it is damaged, cut short or protected by a password.",
            "Download or save it again, without a password.",
        ) from None


def _read(data: bytes, options: ReadOptions, recognise: Recognise | None, layers: int) -> Cells:
    def starts(pattern: bytes) -> bool:
        return re.match(pattern, data[:1024], re.DOTALL) is not None

    limits.check_bytes(len(data))
    if not data or data.isspace():
        raise BccoreError("The file is empty.", "Check that the export finished.")
    if layers < 0:
        raise BccoreError("The file is an archive inside other archives.", "Unpack it first.")
    for pattern, kind in _NOT_TABLES.items():
        if starts(pattern):
            raise BccoreError(f"The file is {kind}, not a table that can be read.", _SAVE_HINT)
    for pattern, unpack in _COMPRESSED.items():
        if starts(pattern):
            with _reading("compressed file"), unpack(BytesIO(data)) as stream:  # type: ignore[operator]
                data = _unpacked(stream)
            return _read(data, options, recognise, layers - 1)
    for pattern, (kind, extension) in _STATISTICAL.items():
        if starts(pattern):
            with _reading(kind):
                return frames.read_statistical(data, extension, options.encoding)
    if starts(rb"PAR1[\x00-\x1f]"):
        with _reading("Parquet file"):
            return frames.read_parquet(data)
    if starts(rb"PK(\x03\x04|\x05\x06)"):
        with _reading("workbook or zip file"):
            return _read_zip(data, options, recognise, layers)
    if starts(rb"\xd0\xcf\x11\xe0"):
        with _reading("workbook"):
            return workbook.read_workbook(data, options, recognise)
    data, encoding = as_utf8(data, options.encoding)
    if _ARFF.match(data):
        return exchange.read_arff(data)
    if data.lstrip(b'"').startswith((b"!Series_", b"!Sample_")):
        return exchange.read_series_matrix(data)
    cells = read_delimited(data, encoding, options, recognise)
    return without_margins(cells, every_row=bool(recognise))


def _unpacked(stream: BufferedIOBase) -> bytes:
    """In steps, so that a file past the limit is refused before it is all unpacked."""
    content = BytesIO()
    while part := stream.read(1 << 24):
        content.write(part)
        limits.check_bytes(content.tell())
    return content.getvalue()


def _read_zip(data: bytes, options: ReadOptions, recognise: Recognise | None, layers: int) -> Cells:
    archive = zipfile.ZipFile(BytesIO(data))
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    limits.check_bytes(sum(sizes.values()))
    if sizes.keys() & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
        if archive.testzip():  # which also holds each part to the size that it states
            raise zipfile.BadZipFile
        data = workbook.as_shown(archive) or data
        return workbook.read_workbook(data, options, recognise, merges="content.xml" not in sizes)
    if "[Content_Types].xml" in sizes:
        raise BccoreError("The file is a Word or PowerPoint document, not a table.", _SAVE_HINT)

    names = [
        path.as_posix()
        for path in map(PurePosixPath, sizes)
        if path.suffix.lower()[1:] in EXTENSIONS and not path.name.startswith((".", "~$"))
    ]
    if not names:
        raise BccoreError("The zip file holds no table.", _SAVE_HINT)
    if options.sheet in names:
        name, options = str(options.sheet), replace(options, sheet=None)
    else:
        name = max(names, key=lambda name: ("readme" not in name.lower(), sizes[name]))
    cells = _read(archive.read(name), options, recognise, layers - 1)
    if len(names) == 1:
        return cells
    if options.sheet and not cells.sheets:
        workbook.find_sheet(options.sheet, names)
    message = f'Read "{name}", one of {len(names)} files in the zip file.'
    return replace(
        cells,
        findings=(Finding("sheet", "note", None, message), *cells.findings),
        read_as=replace(cells.read_as, sheet=cells.read_as.sheet or name),
        sheets=(*cells.sheets, *names),
    )
