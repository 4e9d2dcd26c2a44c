"""Text formats with a preamble of their own: Weka's ARFF, and GEO's series matrix."""

import csv
import re
from collections import defaultdict

import numpy as np
import pyarrow as pa

from bccore.errors import BccoreError, Finding
from bccore.files.cells import MISALIGNED, Cells, text_column
from bccore.files.delimited import read_delimited
from bccore.files.limits import check_shape
from bccore.files.numbers import NumberReader
from bccore.files.table import ReadOptions
from bccore.files.words import NAMED_CELL, counted, examples

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"^\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}})?", re.I | re.M)
_WEIGHT = re.compile(r"(?<=[,\s}])\{[\d.eE+-]+\}$")


def _values(text: str) -> list[str]:
    """Between commas, or else spaces. As in Weka, two commas are one."""
    between = rf"\s*({_QUOTED}|[^,]+)" if "," in text else rf"({_QUOTED}|\S+)"
    return [_unquoted(value) for value in map(str.strip, re.findall(between, text)) if value]


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value[0] == value[-1] in "'\"" else value


def read_arff(data: bytes) -> Cells:
    """Nominal attributes are categories, in their declared order."""
    text = "\n".join(data.decode().splitlines())
    preamble, *body = re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1)
    attributes = _ATTRIBUTE.findall(preamble)
    if not body or not attributes:
        raise BccoreError("The ARFF file lacks its @attribute lines or its @data line.")
    levels = {i: _values(each) for i, (_, each) in enumerate(attributes) if each}
    lines = [line for line in map(str.strip, body[0].split("\n")) if line and line[0] != "%"]
    width = len(attributes)
    check_shape(len(lines), width)
    rows = []
    for line in (_WEIGHT.sub("", line) for line in lines):
        if line.startswith("{"):  # a sparse row lists what is not 0, or not the first category
            given = dict(re.findall(rf"(\d+)\s+({_QUOTED}|[^,}}]+)", line))
            usual = (levels.get(i) or ["0"] for i in range(width))
            rows.append([_unquoted(given.get(str(i), each[0])) for i, each in enumerate(usual)])
        else:
            rows.append(_values(line))
    message = "The file gives its rows weights. They are not used: each row counts once."
    weighted = any(map(_WEIGHT.search, lines))
    return Cells(
        [_unquoted(name) for name, _ in attributes],
        [text_column(row[i] if i < len(row) else None for row in rows) for i in range(width)],
        levels={i: {level: level for level in each} for i, each in levels.items()},
        refused={at: MISALIGNED for at, row in enumerate(rows) if len(row) != width},
        findings=(Finding("row-weights", "warning", None, message),) * weighted,
    )


def read_series_matrix(data: bytes) -> Cells:
    """A row for each sample, with its characteristics and then its probes."""
    preamble, _, matrix = data.partition(b"!series_matrix_table_begin")
    described: dict[str, dict[int, str]] = defaultdict(dict)
    lines = (line for line in preamble.decode().splitlines() if "!Sample_" in line[:9])
    for key, *cells in csv.reader(lines, delimiter="\t"):
        name = key.removeprefix("!Sample_")
        for at, cell in enumerate(cells):
            if name in ("geo_accession", "title"):
                described[name][at] = cell
            elif name.startswith("characteristics") and cell:
                # A sample that lacks one has the rest a line higher, so each goes by its name.
                named = NAMED_CELL.fullmatch(cell)
                described[named[1] if named else name][at] = named[2] if named else cell
    samples = described.pop("geo_accession", {})
    matrix, end, _ = matrix.partition(b"!series_matrix_table_end")
    if not samples or not end:
        raise BccoreError("The GEO series matrix is cut short.", "Download it again.")
    table = read_delimited(matrix.strip(), "utf-8", ReadOptions(separator="\t", header_row=1), None)
    probes = [probe or "" for probe in table.columns[0].to_pylist()]
    check_shape(len(samples), len(probes))
    reader, by_name = NumberReader(table, "."), dict(zip(table.header, table.columns, strict=True))
    values = np.empty((len(probes), len(samples)))
    for at, sample in samples.items():
        if sample not in by_name or (numbers := reader.plain(by_name[sample])) is None:
            raise BccoreError(
                f"The series matrix has no column of numbers for {examples([sample])}."
            )
        values[:, at] = numbers
    about = {"geo_accession": samples, **described}
    columns = [text_column(map(cells.get, samples)) for cells in about.values()]
    columns += [pa.chunked_array([pa.array(probe, from_pandas=True)]) for probe in values]
    message = (
        f"Read a GEO series matrix as {counted(len(samples), 'sample')}, each with its "
        f"characteristics and {counted(len(probes), 'probe')}."
    )
    findings = (Finding("series-matrix", "note", None, message),)
    return Cells([*about, *probes], columns, annotations=tuple(about), findings=findings)
