"""What a column's cells become."""

import numpy as np
import pandas as pd
import pytest

from bccore.errors import BccoreError
from bccore.files.reading import read_table
from bccore.files.table import ReadOptions

NAN = np.nan


def read(cells, separator=",", name="x", other="7", **options):
    lines = [f"{name}{separator}other", *(f'"{cell}"{separator}{other}' for cell in cells)]
    return read_table("\n".join(lines).encode(), options=ReadOptions(**options))


def codes(table):
    return {finding.code for finding in table.findings}


@pytest.mark.parametrize(
    ("cells", "values", "found"),
    [
        (["0.5", "<0.1", "2.5", "> 100", "3"], [0.5, 0.1, 2.5, 100, 3], {"censored-cells"}),
        (["12 mm", "14", "2.5cm", "30 mm"], [12, 14, 25, 30], {"units-in-cells"}),
        (["45%", "10", "90 %"], [45, 10, 90], {"units-in-cells"}),
        (["45%", "0.1", "0.9"], [0.45, 0.1, 0.9], {"units-in-cells"}),
        (["5 µg/L", "6 ug/l", "7.5"], [5, 6, 7.5], {"units-in-cells"}),
        (["60 kg", "70 kg", "150 lb"], [60, 70, NAN], {"units-in-cells", "mixed-units"}),
        (["1.5", "2.5", "1.99.", "4", "5"], [1.5, 2.5, NAN, 4, 5], {"unreadable-cells"}),
        (["1.5", "inf", "3", "1e999", "5"], [1.5, NAN, 3, NAN, 5], {"unreadable-cells"}),
        (["1.5", "2", "10³", "4", "5"], [1.5, 2, NAN, 4, 5], {"unreadable-cells"}),
        (["5", "NA", "?", "#DIV/0!", "[Unknown]", "8"], [5, NAN, NAN, NAN, NAN, 8], set()),
        (["−2.5", "６８", "1e3", "+4", ".5"], [-2.5, 68, 1000, 4, 0.5], set()),
        (["1,234", "12.5", "1,234,567"], [1234, 12.5, 1234567], set()),
        (["1.234", "2.345", "2,5"], [1.234, 2.345, 2.5], set()),
        (["1 234,5", "1'000"], [1234.5, 1000], set()),
        (["61", "47", "90+", "55", "38"], [61, 47, 90, 55, 38], {"censored-cells"}),
        (["6 months", "2 years", "9 mo"], [6, 24, 9], {"units-in-cells"}),
        (["4.5 x10^9/L", "7.5 x10^9/L"], [4.5, 7.5], {"units-in-cells"}),
        (["48.5 H", "12", "61↑", "2.5 ↓"], [48.5, 12, 61, 2.5], set()),
        (["165", "170", "1.58 m", "161"], [165, 170, NAN, 161], {"mixed-units"}),
        (["19", "25", "2 cm", "30"], [19, 25, NAN, 30], {"mixed-units"}),
        (["19", "25", "12 mm", "30"], [19, 25, 12, 30], {"units-in-cells"}),
        (["1", "2", "k.A.", "k.A.", "#¡VALOR!", "####"], [1, 2, NAN, NAN, NAN, NAN], set()),
        (["age: 54", "age: NA", "age: 61.5"], [54, NAN, 61.5], {"rewritten-cells"}),
        (["0/12", "2/14", "0/3", "0 / 9", "4"], [0, 2, 0, 0, 4], {"rewritten-cells"}),
        (["(1.2)", "0.5", "2.5-", "(3)"], [-1.2, 0.5, -2.5, -3], {"rewritten-cells"}),
        (["1.5", "(2.5)", "3", "4", "5"], [1.5, NAN, 3, 4, 5], {"unreadable-cells"}),
        (["1", "NI", "NASK", "0", "Not asked (NASK)"], [1, NAN, NAN, 0, NAN], set()),
        (['=""2.5""', "'3.5"], [2.5, 3.5], set()),
    ],
)
def test_number_columns_stay_numbers(cells, values, found):
    table = read(cells, other="0.5")
    np.testing.assert_array_equal(table.frame["x"], values)
    assert codes(table) == found


def test_the_unit_in_a_name_wins():
    assert read(["2 cm", "14", "3 cm"], name="size (mm)").frame.iloc[:, 0].tolist() == [20, 14, 30]


@pytest.mark.parametrize(
    ("cell", "separator", "other", "value"),
    [
        ("1.234", ",", "7", 1.234),
        ("1.234", ";", "0,5", 1234),
        ("1.234", ";", "0.5", 1.234),
        ("1,234", ";", "0,5", 1.234),
        ("1,234", "\t", "0.5", 1234),
    ],
)
def test_the_rest_of_the_file_settles_an_ambiguous_number(cell, separator, other, value):
    assert read([cell, "950"], separator, other=other).frame["x"].tolist() == [value, 950]


@pytest.mark.parametrize("mark", ".,")
def test_whole_numbers_that_run_on_past_a_thousand(mark):
    days = [8, 120, 365, 480, 730, 999, 1115, 2400]
    cells = [f"{day:,}".replace(",", mark) for day in days]
    assert read(cells, ";").frame["x"].tolist() == days
    assert read_table(pd.DataFrame({"x": cells})).frame["x"].tolist() == days
    assert read_table(pd.DataFrame({"x": [*cells[:6], "1.115", "2.4"]})).frame["x"][6] == 1.115


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_an_unsettled_number_is_not_guessed(cell, separator):
    with pytest.raises(BccoreError, match=rf'"x", {cell} .*decimal mark'):
        read([cell, "950"], separator)
    for mark in ".,":
        value = read([cell, "950"], separator, decimal=mark).frame["x"][0]
        assert value == (1.234 if mark in cell else 1234)


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["Yes", " yes", "YES", "Yes", "Yes.", "No", "ＮＯ", "No"], ["No", "Yes"]),
        (["None", "Chemo", "NA", "n/a"], ["Chemo", "None"]),
        (["T10", "T2", "T1"], ["T1", "T2", "T10"]),
        ([">50", "<=20", "20-50"], ["<=20", "20-50", ">50"]),
        (["+", "-", "++"], ["+", "++", "-"]),
        (["left", "-", "right"], ["left", "right"]),
        (["Y", "Y", "yes", "N", "N", "No"], ["No", "yes"]),
        (["+", "+", "pos", "Positive", "-", "-ve", "Negative"], ["Negative", "Positive"]),
        (["+", "++", "Positive"], ["+", "++", "Positive"]),
        (["IIA", "IIA", "II a", "Stage 2A", "II", "II", "ii", "IIB"], ["II", "IIA", "IIB"]),
        (["pre-op", "pre-op", "preop", "1-2", "1 2", "12x"], ["1 2", "1-2", "12x", "pre-op"]),
        (["ER+PR-", "ER-PR+", "ER-PR-", "ER+PR+"], ["ER+PR+", "ER+PR-", "ER-PR+", "ER-PR-"]),
        (["Marker-12", "Gene 2019"], ["Gene 2019", "Marker-12"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["1-", "2-", "3-", "1+"], ["1+", "1-", "2-", "3-"]),
        (["1/2", "2/3", "3/4"], ["1/2", "2/3", "3/4"]),
        (["0:LIVING", "0:LIVING"], ["0:LIVING"]),
        (["0", "1+", "2+", "3+"], ["0", "1+", "2+", "3+"]),
        (["1", "2.0", "2", "3"] * 30 + ["anaplastic"] * 2, ["1", "2", "3", "anaplastic"]),
        (["0"] * 99 + ["H1047R"], ["0", "H1047R"]),
        (["0", "1", "2", ">2", ">2"], ["0", "1", "2", ">2"]),
        (["caf\u00e9", "cafe\u0301", "tea\0"], ["café", "tea"]),
    ],
)
def test_categories(cells, categories):
    assert read(cells).frame["x"].cat.categories.tolist() == categories


@pytest.mark.parametrize("damaged", ["14-Oct", "Oct-14", "2019-10-14"])
def test_ranges_that_became_dates_stay_categories(damaged):
    table = read(["0-4", damaged, damaged, damaged, "15-19"])
    assert table.kinds["x"] == "category"
    assert codes(table) == {"ranges-as-dates"}


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-2-3"],
        ["31/01/2024", "03/02/2024"],
        ["1/31/24", "2/3/24"],
        ["31jan2024", "3-Feb-24"],
        ["Jan 31, 2024", "February 3rd 2024"],
        ["31-ene-24", "3 févr. 2024"],
        ["Wednesday, January 31, 2024", "03FEB2024:00:00:00"],
        ["2024年1月31日", "2024. 02. 03."],
        ["2024-01-31T01:00:00+01:00", "3.2.2024 12:00 AM"],
    ],
)
def test_dates(cells):
    table = read(cells)
    assert table.frame["x"].tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-03")]
    assert not table.findings


def test_an_assumed_order_of_day_and_month_is_reported():
    assert codes(read(["01/02/2024", "03/04/2024"])) == {"ambiguous-dates"}


@pytest.mark.parametrize("cell", ["45322", "20240131", "31012024"])
@pytest.mark.parametrize(
    "name", ["SurgeryDate", "dxdate", "RANDDT", "OP-Datum", "Date (day/month)"]
)
def test_numbers_are_dates_under_the_name_of_a_date(name, cell):
    table = read([cell], name=name)
    assert table.frame[name][0] == pd.Timestamp("2024-01-31")
    assert codes(table) == {"numbers-as-dates"}
    assert read([cell], name=name, kinds=((name, "number"),)).frame[name][0] == int(cell)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *(("candidate", "45322"), ("cost to date", "45322"), ("days from index date", "20000")),
        *(("date", "2024"), ("date", "4000"), ("date", "250000")),
    ],
)
def test_other_numbers_are_no_dates(name, cell):
    assert read([cell], name=name).kinds[name] == "number"


@pytest.mark.parametrize(("odd", "date"), [("0", None), ("later", None), ("13/2/24", "2024-02-13")])
def test_day_counts_among_other_cells(odd, date):
    dates = read([odd, *map(str, range(45322, 45340))], name="date").frame["date"]
    assert dates[:2].tolist() == [pd.Timestamp(date), pd.Timestamp("2024-01-31")]


def test_a_day_count_among_typed_dates_is_a_date_but_a_year_is_not():
    dates = read(["13/2/24", "14/2/24", "15/2/24", "45322", "2024"]).frame["x"]
    assert dates[3:].tolist() == [pd.Timestamp("2024-01-31"), pd.NaT]


@pytest.mark.parametrize("cell", ["31/01/30", "10989"])
def test_a_birth_may_be_long_ago(cell):
    assert read([cell], name="DOB").frame["DOB"][0] == pd.Timestamp("1930-01-31")


@pytest.mark.parametrize("years", [[2016], [1998, 2005, 2016], [1916, 1931, 1950, 1972]])
def test_two_digit_years_of_birth_lie_close_together(years):
    table = read([f"23/01/{year % 100:02}" for year in years], name="DOB")
    assert table.frame["DOB"].dt.year.tolist() == years
    assert f"taken to be {years[-1]}" in table.findings[0].message


def test_a_date_that_cannot_be_read_is_told_from_no_date():
    dated = ["13/02/2019", "14/02/2019", "15/02/2019", "23/06/2019 (bone)"]
    lost, none = ["?21/09/22", "2018", "unknown"], ["", "", "no", "n/a", "-", "0"]
    table = read(dated + lost + none)
    assert table.frame["x"][3] == pd.Timestamp("2019-06-23")
    assert table.unreadable["x"].tolist() == [False] * 4 + [True] * 3 + [False] * 6
    assert not read([*dated, "?", "?"]).unreadable


def test_roman_numerals_among_the_numbers_of_a_grade():
    cells = ["1", "2", "3", "II", "II", "3", "G1"]
    assert read(cells, name="Grade").frame["Grade"].tolist() == [1, 2, 3, 2, 2, 3, 1]


def test_identifiers_are_text_and_long_ones_stay_different():
    assert read([f"P{i}" for i in range(30)]).kinds["x"] == "text"
    long = ["90071992547409921", "90071992547409922"]
    assert read(long).frame["x"].tolist() == long
    assert read_table(pd.DataFrame({"x": list(map(int, long))})).frame["x"].tolist() == long


def test_the_user_sets_a_kind():
    cells = ["1", "2", "10", "x", "x"]
    as_numbers = read(cells, kinds=(("x", "number"), ("other", "category")))
    np.testing.assert_array_equal(as_numbers.frame["x"], [1, 2, 10, NAN, NAN])
    assert as_numbers.frame["other"].cat.categories.tolist() == ["7"]
    assert codes(as_numbers) == {"unreadable-cells"}
    assert read(cells, kinds=(("x", "text"),)).frame["x"].tolist() == cells
    assert read(list("12345"), kinds=(("x", "number"),)).frame["x"].tolist() == [1, 2, 3, 4, 5]


def test_a_frame_is_cleaned_like_a_file_and_left_unchanged():
    frame = pd.DataFrame(
        {
            " size ": [1.234, "2,5", "?", 4],
            "stage": pd.Categorical(["low", "high", "low", None], ["low", "mid", "high"]),
            "flag": [True, False, True, True],
            "nodes": pd.array([3, None, 0, 1], dtype="Int64"),
            "seen": pd.to_datetime(["2024-01-31"] * 4, utc=True),
            5: [None] * 4,
        },
        index=pd.Index(list("abcd"), name="patient"),
    )
    before = frame.copy()
    table = read_table(frame)
    assert list(table.kinds.items()) == [
        *(("patient", "category"), ("size", "number"), ("stage", "category")),
        *(("flag", "category"), ("nodes", "number"), ("seen", "date")),
    ]
    np.testing.assert_array_equal(table.frame["size"], [1.234, 2.5, NAN, 4])
    assert table.frame["stage"].cat.categories.tolist() == ["low", "high"]
    assert table.frame.index.equals(pd.RangeIndex(4))
    pd.testing.assert_frame_equal(frame, before)


def test_like_findings_are_abridged():
    table = read_table(pd.DataFrame({"a": [5.0], **{f"e{i}": [NAN] for i in range(200)}}))
    assert len(table.findings) == 51
    assert "149 other columns" in table.findings[-1].message


def test_initials_are_gaps_among_numbers_and_categories_among_words():
    table = read(["NC"] * 6 + ["NP", "1.5", "2", "3"])
    np.testing.assert_array_equal(table.frame["x"], [NAN] * 7 + [1.5, 2, 3])
    assert codes(table) == {"rewritten-cells"}
    assert read(["CR", "PR", "NC", "NC", "PD"]).frame["x"].notna().all()
    assert read(["1", "1", "NC", "NC"]).frame["x"].notna().all()
