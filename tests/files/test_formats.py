"""Each format, and each file that cannot be read."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from bccore.data.columns import Column
from bccore.errors import BccoreError
from bccore.files import limits
from bccore.files.reading import read_table
from bccore.files.table import ReadOptions
from bccore.patients.reading import read_patients

ROWS = [
    ["age", "side", "seen"],
    *([40 + 3 * i, "LR"[i % 2], date(2024, 1, i + 1)] for i in range(9)),
]
CSV = b"age,side\n61,left\n47,right\n"


def workbook(corner=(0, 0), **sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
    return buffer.getvalue()


def archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return buffer.getvalue()


def test_a_workbook_opens_on_its_data_or_the_chosen_sheet():
    codes = [["name", "meaning"], *([f"v{i}", f"question {i}"] for i in range(25))]
    data = workbook((2, 1), Codes=codes, Empty=[], Data=[["Audit"], [], *ROWS])
    table = read_table(data)
    assert table.kinds == {"age": "number", "side": "category", "seen": "date"}
    assert table.frame.iloc[-1].tolist() == [64, "L", pd.Timestamp("2024-01-09")]
    assert (table.read_as.sheet, table.read_as.header_row) == ("Data", 5)
    assert table.sheets == ("Codes", "Empty", "Data")
    assert list(read_table(data, options=ReadOptions(sheet="codes")).frame) == ["name", "meaning"]
    with pytest.raises(BccoreError, match=r'no sheet "x".*"Data"'):
        read_table(data, options=ReadOptions(sheet="x"))


def test_an_end_of_file_mark_is_not_a_row():
    assert read_table(CSV + b"\x1a", "a.csv").frame.equals(read_table(CSV, "a.csv").frame)


def test_opendocument():
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p>'
        return f'<table:table-cell office:value-type="percentage" office:value="{value / 100}">'

    rows = ("".join(cell(value) + "</table:table-cell>" for value in row[:2]) for row in ROWS)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content = f'<office:spreadsheet><table:table table:name="A">{body}</table:table>'
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": content + "</office:spreadsheet>",
    }
    assert read_table(archive(files)).frame.to_numpy().tolist() == [row[:2] for row in ROWS[1:]]


def drawn(draw):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        draw(book, book.add_worksheet())
    return buffer.getvalue()


def test_a_merged_cell_belongs_to_each_of_its_rows():
    def draw(_, sheet):
        sheet.write_row("B2", ["patient", "crp"])
        sheet.write_column("C3", [5.5, 6.5, 7.5, 8.5, None, 9.5])
        sheet.merge_range("B3:B5", 101)
        sheet.merge_range("B6:B7", 107)

    patients = read_table(drawn(draw)).frame["patient"]
    np.testing.assert_array_equal(patients, [101, 101, 101, 107, np.nan])


def test_a_cell_that_shows_80_percent_is_80():
    def draw(book, sheet):
        sheet.write_row("A1", ["er", "pr", "ki67"])
        for at, shown in enumerate([9, "0.0%", '0.0"%"']):
            sheet.write_column(1, at, [0.8, 0.07], book.add_format({"num_format": shown}))

    data = drawn(draw)
    assert read_table(data).frame.to_numpy().tolist() == [[80, 80, 0.8], [7, 7, 0.07]]
    assert read_table(data).units == {"er": "%", "pr": "%"}
    assert read_patients(data, [Column("er", "number")]).values["er"].tolist() == [80, 7]


def test_a_far_off_space_is_dropped_before_the_sheet_is_loaded():
    def draw(_, sheet):
        sheet.write_row("A1", [f"v{i}" for i in range(300)])  # too many cells, were it loaded
        sheet.write_row("A2", range(2, 302))
        sheet.write("A1048576", " ")

    assert read_table(drawn(draw)).frame.shape == (1, 300)


def test_a_binary_workbook():
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes(
            [len(body), *body]
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    cells = b""
    for number, (age, side, _) in enumerate(ROWS):
        first = record(5, bytes(8) + struct.pack("<d", age)) if number else None
        cells += record(0, struct.pack("<I21x", number))
        cells += first or record(6, bytes(8) + text(age))
        cells += record(6, struct.pack("<I4x", 1) + text(side))
    extent = record(148, struct.pack("<4I", 0, len(ROWS) - 1, 0, 1))
    sheet = record(156, bytes(8) + text("r") + text("Data"))
    link = '<Relationship Id="{}" Type="{}" Target="{}"/>'
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    files = {
        "_rels/.rels": link.format("b", schema + "officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": link.format("r", schema + "worksheet", "worksheets/a.bin"),
    }
    files = {name: f"<Relationships>{content}</Relationships>" for name, content in files.items()}
    files["xl/workbook.bin"] = sheet + record(144) + record(132)
    files["xl/worksheets/a.bin"] = extent + record(145) + cells + record(146) + record(130)
    assert read_table(archive(files)).frame.to_numpy().tolist() == [row[:2] for row in ROWS[1:]]


def test_a_csv_file_that_was_opened_into_one_column():
    data = workbook(Data=[["age;size;side"], ["61;2,5;left"], ["47;1,5;right"]])
    for table in (read_table(data), read_table(data, options=read_table(data).read_as)):
        assert table.frame.to_numpy().tolist() == [[61, 2.5, "left"], [47, 1.5, "right"]]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files(pack):
    assert read_table(pack(CSV)).frame.to_numpy().tolist() == [[61, "left"], [47, "right"]]
    assert len(read_table(pack(workbook(Data=ROWS))).frame) == 9
    with pytest.raises(BccoreError, match="cut short"):
        read_table(pack(CSV)[:-9])


def test_a_zip_file_offers_its_tables_as_sheets():
    data = archive({"README.txt": "words " * 99, "a.csv": CSV, "b.csv": CSV + b"50,left\n"})
    assert len(read_table(data).frame) == 3
    assert len(read_table(data, options=ReadOptions(sheet="a.csv")).frame) == 2


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels(tmp_path, write):
    frame = pd.DataFrame({"grade": [3, 1, 9, 2], "age": [61, 999, 47, 50]})
    labels = {"grade": {1: "low", 2: "mid", 3: "high", 9: "Unknown"}, "age": {999: "Missing"}}
    write(frame, tmp_path / "x", column_labels=["Tumour grade", None], variable_value_labels=labels)
    table = read_table((tmp_path / "x").read_bytes())
    assert table.labels == {"grade": "Tumour grade"}
    assert table.frame["grade"].cat.categories.tolist() == ["low", "mid", "high"]
    assert table.frame["grade"].cat.codes.tolist() == [2, 0, -1, 1]
    np.testing.assert_array_equal(table.frame["age"], [61, np.nan, 47, 50])
    for kind, first in (("number", 3), ("category", "high")):
        grades = read_patients(tmp_path / "x", [Column("grade", kind)]).values["grade"]
        assert (grades[0], grades.isna().sum()) == (first, 1)


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"age": [61.5, 47], "side": ["L", ""]}), tmp_path / "x")
    frame = read_table(tmp_path / "x").frame
    assert (frame["age"].tolist(), frame["side"].isna().tolist()) == ([61.5, 47], [False, True])


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_a_labelled_code_among_measurements_is_missing(tmp_path, write):
    frame = pd.DataFrame({"nodes": [0, 1, 2, 5, 14, 90, 97, 98]})
    labels = {90: "90 or more", 97: "Positive, number not given", 98: "Not examined"}
    write(frame, tmp_path / "x", variable_value_labels={"nodes": labels})
    patients = read_patients(tmp_path / "x", [Column("nodes", "number")])
    for values in (read_table(tmp_path / "x").frame, patients.values):
        np.testing.assert_array_equal(values["nodes"], [0, 1, 2, 5, 14, 90, np.nan, np.nan])


@pytest.mark.parametrize(
    ("write", "shown", "stored"),
    [
        (pyreadstat.write_dta, "%tdnn/dd/CCYY", 21000),
        (pyreadstat.write_dta, "%tcnn/dd/CCYY_HH:MM", 21000 * 86_400_000),
        (pyreadstat.write_xport, "WORDDATE18.", 21000),
        (pyreadstat.write_xport, "DTDATE9.", 21000 * 86_400),
        (pyreadstat.write_xport, "DATETIME22.3", 21000 * 86_400),
    ],
)
def test_date_formats_of_stata_and_sas(tmp_path, write, shown, stored):
    write(pd.DataFrame({"seen": [float(stored)]}), tmp_path / "x", variable_format={"seen": shown})
    assert read_table(tmp_path / "x").frame["seen"][0] == pd.Timestamp("2017-06-30")


@pytest.mark.parametrize(
    "row",
    [
        "61,high grade",
        "61, 'high grade',",
        "61,,high grade",
        "61,high grade,{2}",
        "{0 61,1 high grade}",
    ],
)
def test_arff_as_people_write_it(row):
    top = "@relation r\n@attribute age numeric\n@attribute g {low grade,high grade}\n@data\n"
    table = read_table(f"{top}47,low grade\n{row}\n1,2,3\n".encode())
    assert table.frame.to_numpy().tolist() == [[47, "low grade"], [61, "high grade"]]
    assert table.skipped == (("the row does not have one cell for each column", 1),)
    assert ("row-weights" in [each.code for each in table.findings]) == ("{2}" in row)


def test_a_series_matrix_opens_as_samples():
    text = (
        '!Series_title,"T"\n\n!Sample_geo_accession,"GSM1","GSM2"\n'
        '!Sample_characteristics_ch1,"age: 54","relapse: 0"\n'
        '!Sample_characteristics_ch1,"relapse: 1",""\n!series_matrix_table_begin\n'
        '"ID_REF","GSM1","GSM2"\n7892501,7.125,null\n7892502,8.5,9.5\n!series_matrix_table_end\n'
    ).replace(",", "\t")
    table = read_table(gzip.compress(text.encode()))
    assert list(table.frame) == [*table.annotations, "7892501", "7892502"]
    assert table.frame.pop("geo_accession").tolist() == ["GSM1", "GSM2"]
    np.testing.assert_array_equal(table.frame, [[54, 1, 7.125, 8.5], [np.nan, 0, np.nan, 9.5]])
    with pytest.raises(BccoreError, match="series matrix is cut short"):
        read_table(text[:-40].encode())


def test_arff():
    text = (
        "% note\r\n@RELATION r\r\n@attribute 'tumour size' real\r\n@attribute g {3,2,1}\r\n"
        '@attribute seen date "yyyy-MM-dd"\r\n@data\r\n1.5,1,2024-01-31\r\n?,3,?\r\n'
    )
    table = read_table(text.encode())
    assert table.kinds == {"tumour size": "number", "g": "category", "seen": "date"}
    assert table.frame["g"].cat.categories.tolist() == ["3", "1"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"age,side", "header but no rows"),
        (b"age,side\n\n,\n", "header but no rows"),
        (workbook(Data=ROWS[:1]), "header but no rows"),
        (workbook(Data=[]), "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "an image"),
        (b"\xff\xd8\xff\xe0" + bytes(99), "an image"),
        (b"%PDF-1.7", "PDF"),
        (b'[{"age": 61}]', "JSON"),
        (np.random.default_rng(0).bytes(5000), "not a table"),
        (b"Dear colleague\nplease find the table attached\nthanks\n", "not look like a table"),
        (workbook(Data=ROWS)[:2000], "workbook.*cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook.*password"),
        (b"$FL2" + bytes(50), "SPSS.*damaged"),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-20], "Parquet.*damaged"),
        (archive({"photo.png": "x"}), "no table"),
        (b'a,b,c\n1,x,2\n3,"y,4\n5,x,6\n7,y,8\n9,x,1\n', "quotation mark"),
        (b"@relation r\n@attribute a real\n1\n", "lacks.*@data"),
        (b"a,b\nNA,?\n", "no values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(data, cause):
    with pytest.raises(BccoreError, match=cause):
        read_table(data, "upload.csv")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"encoding": "klingon"}, "klingon"),
        ({"separator": "ab"}, "separator"),
        ({"decimal": "x"}, "decimal mark"),
        ({"header_row": 9}, "Row 9"),
    ],
)
def test_a_bad_option_is_named(option, cause):
    with pytest.raises(BccoreError, match=cause):
        read_table(CSV, options=ReadOptions(**option))


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(BccoreError, match="cannot be opened"):
            read_table(path)


def test_the_limits_are_above_what_users_bring():
    limits.check_shape(1_000_000, 200)
    limits.check_shape(2_000, 30_000)
    limits.check_bytes(500 * 2**20)


def test_size_is_counted_after_unpacking(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    large = CSV + b"50,left\n" * 200_000
    for packed in (gzip.compress(large), archive({"a.csv": large})):
        assert len(packed) < 10_000
        with pytest.raises(BccoreError, match="more than 1 MB once unpacked"):
            read_table(packed)


def test_rows_and_columns_past_the_limit():
    with pytest.raises(BccoreError, match="2,000,000 rows"):
        read_table(b"a,b\n" + b"1,2\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(BccoreError, match="65,000 columns"):
        read_table((b"1," * limits.MAX_COLUMNS + b"1\n") * 2)


@pytest.mark.parametrize(
    ("cell", "cause"), [("XFD20000", "cells, which is the limit"), ("Z999999", "stray cells")]
)
def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(cell, cause):
    with pytest.raises(BccoreError, match=cause):
        read_table(drawn(lambda _, sheet: (sheet.write("A1", "age"), sheet.write(cell, 1))))


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*',,;\t\n\n\r" #-.01a', "\0", "1,234", "NA", "Total", "2024-01-31"]))
)
def test_any_text_gives_a_table_or_a_message(pieces):
    data = "".join(pieces).encode()
    try:
        table = read_table(data)
        assert list(table.frame) == list(table.kinds)
        read_patients(data, [Column("a", "number")])
    except BccoreError as error:
        assert error.problem.endswith(".")
