"""Finding the table within a file."""

import pytest

from bccore.errors import BccoreError
from bccore.files.reading import read_table
from bccore.files.table import ReadOptions

HEADER = "age,side,size\n"
BODY = "61,left,2.5\n47,right,1.5\n55,left,3\n70,right,4\n38,left,0.5\n"
CLEAN = read_table((HEADER + BODY).encode()).frame
LINES = BODY.splitlines()


def read(text, **options):
    return read_table(text.encode(), options=ReadOptions(**options))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Breast audit, 2024\n\n" + HEADER + BODY, "title-rows"),
        ("Audit,,\n,,\n" + HEADER + BODY, "title-rows"),
        ("Exported,2024-01-31\nSite,Leeds\n" + HEADER + BODY, "title-rows"),
        ("Patient,Tumour,Tumour\n" + HEADER + BODY, "title-rows"),
        ("age,Tumour,\n,side,size\n" + BODY, "title-rows"),
        ("#Age,Side,Size\n#NUMBER,STRING,NUMBER\n" + HEADER + BODY, "title-rows"),
        ("sep=;\n" + (HEADER + BODY).replace(",", ";"), "title-rows"),
        ("```csv\n" + HEADER + BODY + "```\n", "footer-row"),
        (HEADER + "years,,cm\n" + BODY, "legend-row"),
        (HEADER + "-,,-\n" + BODY, "legend-row"),
        (HEADER + "Age at diagnosis,Which breast,Largest diameter\n" + BODY, "legend-row"),
        (HEADER + BODY + "Total,,11.5\n", "footer-row"),
        (HEADER + BODY + "Summe,,11.5\nMean ± SD,,2.3 ± 1.4\n", "footer-row"),
        (HEADER + BODY + "Total patients,,5\n", "footer-row"),
        (HEADER + BODY + "Total number of cases: 5,,\nN = 5,,\n", "footer-row"),
        (HEADER + BODY + "Page 1 of 1\n5 records\n", "footer-row"),
        ((HEADER + BODY).replace(",", " ") + "\n(5 rows affected)\n", "footer-row"),
        ((HEADER + "---+----+---\n" + BODY).replace(",", " | "), None),
        ((HEADER + BODY).replace("\n", ";;\r\n"), None),
        ("".join(f'"{line}"\n' for line in (HEADER + BODY).splitlines()), None),
        (HEADER + BODY + "\nSource: the registry,,\n", "footer-row"),
        (HEADER + BODY.replace("55,", HEADER + "55,"), "repeated-header"),
        (HEADER + BODY.replace("55,", "\n  \n,,\n# checked\n55,") + ",,\n,,\n", None),
        (HEADER.replace("\n", ",\n") + BODY, None),
        ("\n" * 150 + HEADER + BODY, None),
        (HEADER + BODY.replace("\n", ",\n"), None),
        (HEADER + BODY.replace("3\n", "3,see notes\n"), "stray-cells"),
        ((HEADER + BODY).replace(",", "   "), None),
        ((HEADER + BODY).replace(",", ", ").replace("left", '"left"'), None),
        (HEADER + "".join(f"{i},{line}\n" for i, line in enumerate(LINES, 1)), "row-number"),
        ("n," + HEADER + "".join(f"{i},{line}\n" for i, line in enumerate(LINES)), "row-number"),
        ("age,side,size,none\n" + BODY.replace("\n", ",NA\n"), "empty-column"),
    ],
)
def test_the_same_table_is_found(text, code):
    table = read(text)
    assert table.frame.equals(CLEAN)
    found = [finding.code for finding in table.findings]
    assert code in found if code else found == []


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, ["column 1", "column 2", "column 3"]),
        ("Audit\n" + BODY, ["column 1", "column 2", "column 3"]),
        ("0,1,2\n" + BODY, ["0", "1", "2"]),
        ("age,side,2024\n" + BODY, ["age", "side", "2024"]),
        ("# of nodes,side,size\n" + BODY, ["# of nodes", "side", "size"]),
        ("x,x,x (2)\n" + BODY, ["x", "x (3)", "x (2)"]),
        ('"age\n(years)", side ,\n' + BODY, ["age (years)", "side", "column 3"]),
        ("er,pr\n" + "pos,neg\nneg,neg\n" * 2 + "pos,pos\n", ["er", "pr"]),
        ("pos,neg\nneg,neg\n" * 2 + "pos,pos\n", ["column 1", "column 2"]),
    ],
)
def test_names(text, names):
    frame = read(text).frame
    assert (list(frame), len(frame)) == (names, 5)


@pytest.mark.parametrize("top", ["a,b,c,d,e\n1,2,3,4,5\n", "1,2,3,4,5\na,b,c,d,e\n"])
def test_a_row_that_numbers_the_columns_is_neither_header_nor_patient(top):
    frame = read(top + BODY.replace("\n", ",7,8\n")).frame
    assert (list(frame), frame["a"].tolist()) == (list("abcde"), CLEAN["age"].tolist())


@pytest.mark.parametrize("separator", ",\t ")
def test_r_leaves_row_names_out_of_the_header(separator):
    rows = [f'"{name}",{line}\n' for name, line in zip([9, 2, 31, 4, 17], LINES, strict=True)]
    frame = read("".join(['"age","side","size"\n', *rows]).replace(",", separator)).frame
    assert frame.drop(columns="row name").equals(CLEAN)


@pytest.mark.parametrize(("corner", "cell"), [("gene", "7"), ("", "7"), ("name", "7.25")])
def test_samples_that_go_by_number_are_a_header(corner, cell):
    lines = [f"{corner},101,102,105,110,120", *(f"G{i}" + f",{i}{cell}" * 5 for i in range(9))]
    frame = read("\n".join(lines)).frame
    assert (list(frame)[1:], len(frame)) == (["101", "102", "105", "110", "120"], 9)


def test_the_end_of_file_mark_that_windows_copy_adds_is_no_patient():
    assert len(read(HEADER + BODY * 9 + "\x1a").frame) == 45


def test_the_user_sets_the_header_row():
    assert len(read(HEADER + BODY, header_row=0).frame) == 6
    assert read("a,b,c\n" + HEADER + BODY, header_row=2).frame.equals(CLEAN)


@pytest.mark.parametrize("first", ["about 60,left,?", "?,right,?", "?,?,?"])
def test_a_first_patient_with_gaps_or_a_typo_is_no_legend(first):
    assert len(read(f"{HEADER}{first}\n{BODY}").frame) == 6


def test_a_total_mastectomy_is_no_row_of_totals():
    assert len(read("surgery,age\nPartial,50\nTotal,61\nPartial,44\nTotal,70\n").frame) == 4


def test_a_patient_named_max_is_no_summary():
    text = "name,age\nAnn,50\nEva,61\nMax,44\n"
    assert len(read(text).frame) == len(read(text + "Mean,52\nSD,8\n").frame) == 3


def test_unquoted_decimal_commas_are_refused():
    with pytest.raises(BccoreError, match="names 3 columns, but 3 rows have more"):
        read(HEADER + BODY.replace(".", ","))


def test_a_short_row_keeps_its_place():
    table = read(HEADER + BODY.replace("55,left,3", "55,left"))
    assert table.frame["age"].tolist() == [61, 47, 55, 70, 38]
    assert table.frame["size"].isna().tolist() == [False, False, True, False, False]
    assert "data row 3" in table.findings[0].message


@pytest.mark.parametrize("row", ["55,5,left,3", "55,3", "left,3"])
def test_a_row_whose_cells_slid_is_left_out(row):
    table = read(HEADER + BODY.replace("55,left,3", row))
    assert table.frame.equals(CLEAN.drop(2).reset_index(drop=True))
    assert [(f.code, f.severity) for f in table.findings] == [("long-rows", "warning")]


def test_ragged_rows_keep_their_order_across_a_large_file():
    note = "x" * 200
    lines = [f'{2 * i},"{note}\ny",5' if i % 1000 else f"{2 * i},z\n" for i in range(1, 45_000)]
    frame = read("id,note,size\n" + "\n".join(lines)).frame
    assert frame["id"].tolist() == list(range(2, 90_000, 2))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Négatif", "cp1252"),
        ("Yaşıyor", "cp1254"),
        ("Правая грудь", "cp1251"),
        ("右侧乳房肿瘤", "gb18030"),
        ("Größe", "utf-16-le"),
        ("✅ 右", "utf-8"),
    ],
)
def test_encodings(word, encoding):
    data = (HEADER + BODY * 4).replace("right", word).encode(encoding)
    assert read_table(data).frame["side"][1] == word


@pytest.mark.parametrize("name", ["Größe", "Situação", "Décès", "Tamaño", "Età", "År", "kg/m²"])
@pytest.mark.parametrize("rows", [20, 400])
def test_one_western_name_above_a_sea_of_digits(name, rows):
    body = "".join(f"{30 + i * 7 % 60};{i * 13 % 99},5;{i % 2}\r\n" for i in range(rows))
    assert list(read_table(f"Patient;Status;{name}\r\n{body}".encode("cp1252")).frame)[2] == name


def test_a_code_page_is_reported_as_a_guess_and_can_be_set():
    data = (HEADER + BODY).replace("right", "陽性").encode("cp932")
    assert [finding.code for finding in read_table(data).findings] == ["guessed-encoding"]
    assert read_table(data, options=ReadOptions(encoding="cp932")).frame["side"][1] == "陽性"


def test_an_accent_late_in_a_large_file():
    data = (HEADER + BODY * 10_000 + "50,côté,1\n").encode("cp1252")
    assert read_table(data).frame["side"].iloc[-1] == "côté"


def test_two_spaces_hold_an_empty_cell_where_the_row_needs_one():
    rows = [f"{age} {age + 0.5} {'ab'[age % 2]}" for age in range(40, 60)]
    frame = read_table("\n".join(["age size arm", *rows, "70  b", "71   2.5  a"]).encode()).frame
    assert list(frame["arm"][-2:]) == ["b", "a"]


def test_a_row_of_codes_that_fills_a_gap_in_the_header_is_no_header():
    head = ["id,er,pr,grade,,age", ',"0=no, 1=yes","0=neg, 1=pos",tubules,nuclei,']
    rows = [
        f"p{row},{row % 2},{row % 3 % 2},{row % 3},{row % 4},{40 + row}" for row in range(0, 60, 5)
    ]
    assert list(read_table("\n".join([*head, *rows]).encode()).frame)[:3] == ["id", "er", "pr"]


def test_a_number_out_of_its_columns_range_shows_that_a_cell_was_left_out():
    rows = [f"{i % 2},{40 + i},{1 + i % 3},{100 + 9 * i}" for i in range(30)]
    table = read("\n".join(["dead,age,grade,platelets", *rows, "1,55,250", "1,56,2", "0,57,side"]))
    assert table.frame["age"].tolist()[30:] == [56, 57]
    assert sum(count for _, count in table.skipped) == 1


def test_tallies_at_the_foot_need_no_label():
    rows = [f"{40 + i},{'LR'[i % 2]},{'yes' if i % 3 else 'no'},{'abc'[i % 3]}" for i in range(30)]
    text = "\n".join(["age,side,smoker,ward", *rows])
    table = read(text + "\n1,0,2,0\n3%,0%,7%,0%")
    assert table.frame.equals(read(text).frame)
    assert [f.code for f in table.findings] == ["footer-row"] * 2
    assert len(read(text + "\n71,L,1,a").frame) == 31
