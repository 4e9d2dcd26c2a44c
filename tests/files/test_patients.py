import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from bccore.data.columns import Column
from bccore.errors import BccoreError
from bccore.files.export import to_csv, to_download, to_excel
from bccore.files.reading import read_table
from bccore.patients.reading import match_columns, read_patients
from bccore.preparation.schema import Schema

MODEL = [
    Column("nodes", "number"),
    Column("size", "number", label="Tumour size", unit="mm", aliases=("diam",)),
    Column("grade", "category"),
]


def read(text):
    return read_patients(text.encode(), MODEL, "new.csv")


@pytest.mark.parametrize("name", ["size", " SIZE", "Diam.", "tumour_size", "Tumour size (mm)"])
def test_other_spellings_of_a_name_match(name):
    assert match_columns([name, "x"], MODEL) == {"size": name}


def test_an_exact_name_wins_and_a_doubtful_one_does_not_match():
    assert match_columns(["Size", "size", "diam"], MODEL) == {"size": "size"}
    assert match_columns(["Size", "SIZE", "Tumour size (cm)"], MODEL) == {}
    assert match_columns(["baso#", "age>50"], [Column("BASO%", "number")]) == {}
    assert match_columns(["a b"], [Column("a_b", "number"), Column("a.b", "number")]) == {}


def test_short_forms_of_values_are_not_those_of_names():
    assert match_columns(["No", "2"], [Column("N", "category"), Column("II", "number")]) == {}


@pytest.mark.parametrize(
    ("levels", "typed", "expected"),
    [
        (("Negative", "Positive"), ["pos", "-ve", "NEG", "1"], [1, 0, 0, np.nan]),
        (("I", "II", "III"), ["2", "3.0", "Grade 1", "4"], [1, 2, 0, np.nan]),
        (("1", "2", "3"), ["II", "iii", "G1", "IV"], [1, 2, 0, np.nan]),
        (("Stage I", "Stage IIA", "Stage IIB"), ["1", "2a", "II B", "2"], [0, 1, 2, np.nan]),
        (("T1", "T2"), ["t2", "2", "II"], [1, np.nan, np.nan]),
    ],
)
def test_a_category_typed_in_another_way_is_the_models_if_only_one_fits(levels, typed, expected):
    values = read_patients(pd.DataFrame({"grade": typed}), MODEL[2:]).values
    np.testing.assert_array_equal(Schema((MODEL[2],), (levels,)).encode(values)[:, 0], expected)


def test_a_roman_numeral_is_a_number_only_as_a_grade_or_stage():
    columns = [Column("grade", "number"), Column("nodes", "number")]
    patients = read_patients(b"grade,nodes\nII,II\n", columns)
    np.testing.assert_array_equal(patients.values, [[2, np.nan]])
    assert patients.problems == {0: ('nodes: "II" is not a number, and counts as unknown.',)}


def test_the_file_is_kept_as_typed():
    text = "n,id,nodes,size,grade,note\n1,007,1,,2.0,\n2,008,2,,NA,\n,,,,,\n3,009,3,,None,\n"
    patients = read(text)
    assert to_csv(patients.original).decode() == text
    np.testing.assert_array_equal(patients.values["nodes"], [1, 2, np.nan, 3])
    assert patients.values["size"].dtype == float
    assert patients.values["grade"].fillna("").tolist() == ["2", "", "", "None"]
    assert patients.problems == {}


@pytest.mark.parametrize(
    "text",
    [
        "Clinic list\ngrade;SIZE;nodes\nII;2,5;0",
        "nodes size grade\n0 2.5 II",
        "nodes,size,grade\n0,2.5,II,",
    ],
)
def test_one_patient(text):
    assert read(text).values.to_numpy().tolist() == [[0, 2.5, "II"]]


def test_a_file_without_a_header_serves_a_model_trained_without_one():
    columns = [Column("column 1", "number"), Column("column 2", "category")]
    assert read_patients(b"5,M\n", columns).values.to_numpy().tolist() == [[5, "M"]]


def test_doubtful_cells_are_listed_by_row():
    patients = read("nodes,size,grade\nmany,?,I\n1,12 mm,I\n<1,2 cm,I\n1,5 kg,I\n1,2,5,I\n")
    np.testing.assert_array_equal(patients.values["size"], [np.nan, 12, 20, np.nan, np.nan])
    assert patients.problems == {
        0: ('nodes: "many" is not a number, and counts as unknown.',),
        2: ('nodes: "<1" was read as 1.', 'size: "2 cm" was read as 20.'),
        3: ('size: "5 kg" is not in mm, and counts as unknown.',),
    }
    assert patients.refused == {4: "the row does not have one cell for each column"}


def test_other_rows_cannot_turn_a_decimal_into_thousands():
    text = 'nodes,size,grade\n1,1.234,I\n1,"2,5",I\n'
    assert read(text).values["size"].tolist() == [1.234, 2.5]
    with pytest.raises(BccoreError, match="decimal mark"):
        read(text + '1,"3,5",I\n')


def test_a_repeated_heading_flags_the_rows_where_it_disagrees():
    patients = read("nodes,size,grade,nodes\n1,20,I,1\n14,20,I,2\n3,20,I,\n,20,I,5\n")
    assert list(patients.problems) == [1, 3]
    assert "two columns of this name disagree" in patients.problems[1][0]


def test_labels_in_comments_are_not_taken_for_the_header():
    patients = read("#Nodes,Tumour size,Grade\n#1,1,1\nnodes,size,grade\n0,12,I\n")
    assert patients.values.to_numpy().tolist() == [[0, 12, "I"]]


def test_a_missing_column_is_named():
    with pytest.raises(BccoreError, match=r'"new.csv" lacks 2 columns.*"size", "grade"'):
        read("nodes,weight\n1,60\n")


def test_frames_and_workbooks():
    frame = pd.DataFrame({"nodes": [1, None], "diam": [2.5, None], "grade": [2, None]}, [7, 3])
    patients = read_patients(frame, MODEL)
    assert patients.values.iloc[0].tolist() == [1, 2.5, "2"]
    assert patients.values.iloc[1].isna().all()
    assert patients.original.equals(frame.reset_index(drop=True))
    original = read_patients(to_excel(frame.assign(id=["01", "02"])), MODEL).original
    assert to_csv(original) == b"nodes,diam,grade,id\n1,2.5,2,01\n,,,02\n"


ROWS = {  # a line after its identifier, and its nodes if they may be used
    "3,25,II": 3,
    "2/14,25 mm,II": 2,
    "nodes: 4,,": 4,
    "sixty,large,see notes": np.nan,
    "count,mm,1=low": np.nan,
    ",,": np.nan,
    "3,II": None,
    "3,2,5,II": None,
    "3,2,5,": None,
    "": None,
}


@given(
    st.lists(st.sampled_from(list(ROWS)), max_size=8), st.integers(0, 8), st.sampled_from(",;\t")
)
def test_rows_in_are_rows_out(lines, at, separator):
    lines.insert(at, "3,25,II")
    ids = [f"Mrs A B Smith {i}" for i in range(len(lines))]
    rows = [f"{name},{line}" if line else name for name, line in zip(ids, lines, strict=True)]
    patients = read("\n".join(["id,nodes,size,grade", *rows]).replace(",", separator))
    assert patients.original["id"].tolist() == ids
    nodes = [ROWS[line] for line in lines]
    np.testing.assert_array_equal(patients.values["nodes"], np.array(nodes, dtype=float))
    assert {row for row, value in enumerate(nodes) if value is None} <= set(patients.refused)
    assert patients.values.iloc[list(patients.refused)].isna().all(axis=None)


def test_totals_and_headings_come_back_refused():
    header = "id,nodes,size,grade\n"
    patients = read(f"{header}a,1,20,I\n{header}b,3,30,I\nMean,2,25,\n")
    np.testing.assert_array_equal(patients.values["nodes"], [1, np.nan, 3, np.nan])
    assert sorted(patients.refused) == [1, 3]


def test_a_last_patient_with_only_a_name_is_no_footnote():
    patients = read("id,nodes,size,grade\na,1,20,I\nMrs Jane Mary Smith,,,\n")
    assert (len(patients.values), patients.refused) == (2, {})


def test_decimal_commas_in_every_row_are_not_taken_for_row_names():
    assert list(read("nodes,size,grade\n1,2,5,I\n2,3,5,II\n").refused) == [0, 1]


def test_a_measurement_with_its_unit_finds_its_band():
    size = Column("size", "category", unit="mm", bands=((-1, "<=20"), (20, "20-50"), (50, ">50")))
    typed = ["25 mm", "6 cm", ">50", "20-50", "12,5", "5 kg"]
    patients = read_patients(pd.DataFrame({"size": typed}), [size])
    bands = size.recode(patients.values["size"]).astype(object).fillna("").tolist()
    assert bands == ["20-50", ">50", ">50", "20-50", "<=20", ""]
    assert list(patients.problems) == [1, 5]


def test_a_download_opens_cleanly_in_excel():
    cells = ["-0.11 (-0.25 to 0.03)", "µ", "x;=1+1", "-1 (A1)"]
    data = to_download(frame := pd.DataFrame({"a": cells, "b": 5}))
    assert data.decode() == "\ufeffa,b\n-0.11 (-0.25 to 0.03),5\nµ,5\nx;'=1+1,5\n'-1 (A1),5\n"
    assert data[3:] == to_csv(frame)
    assert read_table(data).frame["a"].tolist() == cells


TEXTS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "{=1+1}", "https://example.org", "<r>x</r>"]


def test_csv_holds_no_formula():
    frame = pd.DataFrame({"=x": TEXTS, "c": pd.Categorical(TEXTS), "n": -0.1 - 0.2, "t": "-1.5"})
    written = pd.read_csv(io.BytesIO(to_csv(frame)))
    assert list(written) == ["'=x", "c", "n", "t"]
    assert written["'=x"].tolist() == ["'" + text for text in TEXTS[:5]] + TEXTS[5:]
    assert written["c"].equals(written["'=x"])
    assert written.iloc[0, 2:].tolist() == [-0.1 - 0.2, -1.5]
    assert frame["=x"].tolist() == TEXTS


def test_a_workbook_holds_text_as_text_and_numbers_in_full():
    frame = pd.DataFrame({"=x": TEXTS, "n": -0.1 - 0.2, "t": "-1.5", "id": "007", "r": np.inf})
    book = CalamineWorkbook.from_filelike(io.BytesIO(to_excel(frame)))
    sheet = book.get_sheet_by_name("Sheet1", load_merged_cells=False, load_hyperlinks=True)
    header, *rows = sheet.to_python()
    assert header == list(frame)
    assert [row[0].rstrip() for row in rows] == TEXTS
    assert rows[0][1:] == [-0.1 - 0.2, -1.5, "007", "inf"]
    assert sheet.hyperlinks == []


def test_a_table_too_wide_for_excel_is_refused():
    with pytest.raises(BccoreError, match="CSV"):
        to_excel(pd.DataFrame(np.zeros((1, 20_000))))


@given(st.lists(st.tuples(st.text('ab ,"\né'), st.floats(allow_nan=False)), min_size=1))
def test_csv_gives_back_every_text_and_number(rows):
    frame = pd.DataFrame(rows, columns=['a,"b"', "n"])
    header, *written = csv.reader(io.StringIO(to_csv(frame).decode()))
    assert header == list(frame)
    assert [(text, float(number)) for text, number in written] == rows


def test_csv_looks_ordinary_whatever_the_columns_hold(monkeypatch):
    monkeypatch.setattr("bccore.files.export._CSV_ROWS_AT_ONCE", 1)
    frame = pd.DataFrame({"n": [2.0, None], "i": pd.array([None, 7]), "b": [True, False]})
    frame = frame.assign(d=pd.to_datetime(["2020-01-31", None]), o=["a\rb", 1], e=None)
    assert to_csv(frame) == b'n,i,b,d,o,e\n2,,True,2020-01-31,"a\nb",\n,7,False,,1,\n'
    assert to_csv(pd.concat([frame[["d"]]] * 2)) == b'd\n2020-01-31\n""\n2020-01-31\n""\n'
    assert to_csv(frame.head(0)) == b"n,i,b,d,o,e\n"
