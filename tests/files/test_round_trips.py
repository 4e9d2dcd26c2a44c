"""Generated tables, written in many dialects, are read back the same."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from bccore.data.columns import Column
from bccore.files.export import to_csv, to_excel
from bccore.files.reading import read_table
from bccore.files.table import ReadOptions
from bccore.patients.reading import read_patients

NAMES = ["size [mm]", "age<50", "**x**", "$a$", "<b>x</b>", "=1+1", "Größe", "a, b", "x;y", "Na"]
LABELS = [
    "Yes",
    "None",
    "T1",
    "grade; II",
    "a, b",
    'say "x"',
    "<b>x</b>",
    "=1+1",
    "é",
    "<=20",
    "a|b",
]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.integers(6, 40))
    columns = {"marker": rng.integers(-(10**5), 10**5, rows) + 0.25}  # shows the decimal mark
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5, unique=True)):
        kind = draw(st.sampled_from(["whole", "decimal", "category", "date"]))
        values = pd.Series(
            {
                "whole": rng.integers(2, 5000, rows).astype(float),
                "decimal": rng.integers(0, 9000, rows) / 1000,
                "category": rng.choice(rng.choice(LABELS, 3), rows),
                "date": pd.to_datetime(rng.integers(0, 20000, rows), unit="D").as_unit("us"),
            }[kind]
        )
        columns[name] = values.mask((rng.random(rows) < 0.15) & (np.arange(rows) > 2))
    return pd.DataFrame(columns)


@st.composite
def dialects(draw):
    separator = draw(st.sampled_from(",;\t|"))
    return {
        "separator": separator,
        "decimal": "." if separator == "," else draw(st.sampled_from(".,")),
        "grouped": draw(st.booleans()),
        "missing": draw(st.sampled_from(["", "NA", "?", "n/a", "[Not Available]", "Unknown"])),
        "date": draw(st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"])),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        "line_end": draw(st.sampled_from(["\n", "\r\n", "\r"])),
        "encoding": draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])),
        "above": draw(st.sampled_from([[], [["Audit"], []], [["# one"], ["# two"]]])),
        "padding": draw(st.sampled_from(["", " "])),
        "row_numbers": draw(st.booleans()),
        "packing": draw(st.sampled_from([bytes, gzip.compress, zipped])),
    }


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("study/table.csv", data)
        archive.writestr("__MACOSX/study/._table.csv", b"\0" * 9000)
    return buffer.getvalue()


def written(frame, dialect):
    def cell(value):
        if pd.isna(value):
            return dialect["missing"]
        if isinstance(value, pd.Timestamp):
            return value.strftime(dialect["date"])
        if isinstance(value, float):
            text = format(value, "," if dialect["grouped"] else "").removesuffix(".0")
            return text.translate(str.maketrans(".,", ",.")) if dialect["decimal"] == "," else text
        return value

    rows = [list(frame), *([cell(v) + dialect["padding"] for v in row] for row in frame.values)]
    if dialect["row_numbers"]:
        rows = [[number or "", *row] for number, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=dialect["separator"],
        quoting=dialect["quoting"],
        lineterminator=dialect["line_end"],
    ).writerows(dialect["above"] + rows)
    return dialect["packing"](text.getvalue().encode(dialect["encoding"]))


def assert_same(read, frame):
    plain = read.astype(dict.fromkeys(read.select_dtypes("category"), "str"))
    pd.testing.assert_frame_equal(plain, frame, check_exact=True)


@settings(max_examples=200)
@given(tables(), dialects())
def test_text_in_any_dialect(frame, dialect):
    data = written(frame, dialect)
    table = read_table(data)
    assert_same(table.frame, frame)
    assert_same(read_table(data, options=table.read_as).frame, frame)


@given(tables(), st.sampled_from([to_csv, to_excel, pd.DataFrame.to_parquet, pd.DataFrame.copy]))
def test_downloads_and_frames(frame, write):
    assert_same(read_table(write(frame)).frame, frame)


@settings(max_examples=80)
@given(tables(), dialects(), st.integers(0, 5))
def test_a_patient_reads_the_same_alone_as_among_others(frame, dialect, row):
    frame = frame.select_dtypes(exclude="datetime")
    kinds = {name: "number" if frame[name].dtype == float else "category" for name in frame}
    columns = [Column(name, kind) for name, kind in kinds.items()]
    # One row is too little to show that the point in 4.115 groups thousands.
    options = ReadOptions(decimal=dialect["decimal"] if dialect["grouped"] else None)
    for rows in (frame, frame.iloc[[row]].reset_index(drop=True)):
        patients = read_patients(written(rows, dialect), columns, options=options)
        pd.testing.assert_frame_equal(patients.values, rows, check_exact=True)
        assert patients.problems == {}
