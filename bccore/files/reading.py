"""One reader for every table: a path, an upload's bytes or a frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Bools
from bccore.errors import BccoreError, Finding, Use
from bccore.files.cells import Cells, rows_matching, unique_names
from bccore.files.kinds import Typed, type_column
from bccore.files.layout import rows_of
from bccore.files.numbers import NumberReader
from bccore.files.sources import EXTENSIONS, Source, read_cells, source_name
from bccore.files.table import ReadOptions, Table
from bccore.files.words import counted, tidy

__all__ = ["EXTENSIONS", "Source", "read_table"]

_FINDINGS_OF_A_KIND = 50


def read_table(source: Source, name: str = "", options: ReadOptions = ReadOptions()) -> Table:
    """Read, clean and type a table. Bytes are a file's content, and never touch the disk."""
    cells, usable = _usable_rows(read_cells(source, options))
    rows = source.index if isinstance(source, pd.DataFrame) else pd.RangeIndex(len(usable))
    if len(cells.columns) == 1 and cells.read_as.separator and not options.separator:
        raise BccoreError(
            "The file does not look like a table: each line holds a single cell.",
            "If it has columns, say what separates them.",
            Use("separator"),
        )
    reader = NumberReader(cells, options.decimal)
    wanted = dict(options.kinds)
    has_header = any(map(tidy, cells.header))
    kept: dict[str, Typed] = {}
    counters: dict[str, float] = {}
    findings = list(cells.findings)
    names = unique_names(cells.header)
    for i, column in enumerate(names):
        given = tidy(cells.header[i])
        typed = type_column(
            column, cells.columns[i], cells.levels.get(i), wanted.get(column), reader
        )
        if typed is None:
            if given or not has_header:
                message = f'"{column}" has no values, and was left out.'
                findings.append(Finding("empty-column", "note", column, message))
        elif column not in wanted and (
            useless := _useless(column, typed, has_header and not given)
        ):
            findings.append(useless)
            if useless.code == "row-number":
                counters[column] = float(typed.values[0])
        else:
            kept[column] = typed
            findings += typed.findings
            if given and given != column:
                message = f'Another column is also named "{given}", so this one is "{column}".'
                findings.append(Finding("repeated-name", "note", column, message))
    if not kept:
        raise BccoreError("The table has no values: its columns are empty or only count the rows.")
    labels = {names[i]: tidy(label) for i, label in cells.labels.items() if names[i] in kept}
    decimal = reader.decimal if cells.read_as.separator else options.decimal
    read_as, sheets = replace(cells.read_as, decimal=decimal, kinds=options.kinds), cells.sheets
    read_as = replace(read_as, as_cohort=options.as_cohort)
    skipped, annotations = tuple(Counter(cells.skipped).items()), cells.annotations
    ordered = frozenset(names[i] for i in cells.ordered)
    del cells, reader  # the file's text is freed before its values are copied into one frame
    return Table(
        source_name(source, name),
        pd.DataFrame({column: typed.values for column, typed in kept.items()}),
        {column: typed.kind for column, typed in kept.items()},
        rows[usable],
        labels,
        _abridged(findings),
        read_as,
        sheets,
        counters,
        unreadable={name: typed.lost for name, typed in kept.items() if typed.lost is not None},
        units={name: typed.unit for name, typed in kept.items() if typed.unit},
        skipped=skipped,
        ordered=ordered,
        annotations=annotations,
    )


def _usable_rows(cells: Cells) -> tuple[Cells, Bools]:
    keep = np.ones(len(cells), dtype=bool)
    keep[rows_matching(cells.columns, [""] * len(cells.columns))] = False
    keep[list(cells.refused)] = False
    findings = cells.findings
    if cells.refused:
        message = (
            f"Left out {counted(len(cells.refused), 'row')} whose cells do not line up with the "
            f"header, the first at data row {min(cells.refused) + 1:,}. Give each row one cell "
            "for each column, and put quotes around any cell that holds the separator."
        )
        findings += (Finding("long-rows", "warning", None, message),)
    skipped = (*cells.skipped, *cells.refused.values())
    skipped += ("the row is empty",) * (int((~keep).sum()) - len(cells.refused))
    columns = rows_of(cells.columns, keep)
    return replace(cells, columns=columns, findings=findings, skipped=skipped), keep


def _useless(name: str, typed: Typed, unnamed: bool) -> Finding | None:
    """Why a column is no part of the data, if it is not."""
    values, rows = typed.values, len(typed.values)
    counts_rows = typed.kind == "number" and values[0] in (0, 1) and (unnamed or rows >= 5)
    if counts_rows and values[-1] - values[0] == rows - 1 and (np.diff(values) == 1).all():
        return Finding(
            "row-number", "note", name, f'"{name}" only counts the rows, and was left out.'
        )
    if unnamed and (filled := int(pd.notna(values).sum())) <= max(rows / 20, rows > 4):
        message = f'"{name}" has no name and only {counted(filled, "value")}, and was left out.'
        return Finding("stray-cells", "note", name, message)
    return None


def _abridged(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """A table of thousands of columns must not give thousands of like findings."""
    seen: Counter[str] = Counter()
    shown, last = [], {}
    for finding in findings:
        seen[finding.code] += 1
        if seen[finding.code] <= _FINDINGS_OF_A_KIND:
            shown.append(finding)
        else:
            last[finding.code] = finding
    for code, finding in last.items():
        if others := seen[code] - _FINDINGS_OF_A_KIND - 1:
            more = f"The same goes for {counted(others, 'other column')}."
            finding = replace(finding, message=f"{finding.message} {more}")
        shown.append(finding)
    return tuple(shown)
