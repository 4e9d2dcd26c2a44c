"""Real tables, as people saved them, against their recorded contents."""

import json
import re

import pytest

from bccore.files.reading import read_table
from bccore.files.words import cell_text


def named(column):
    return f"column {column + 1}" if isinstance(column, int) else column


def cells_in(table, code):
    found = (re.search(r"(\d+) cells? \(", f.message) for f in table.findings if f.code == code)
    return sum(int(match[1]) for match in found)


def test_files_as_saved_give_their_recorded_contents(shared):
    folder = shared / "data" / "as-saved"
    expected = json.loads((folder / "expected.json").read_text())
    assert len(expected) >= 15
    for name, facts in expected.items():
        table = read_table((folder / name).read_bytes(), name)
        outcome = table.frame[named(facts["outcome"])]
        numbers = {c for c, kind in table.kinds.items() if kind == "number"} - {outcome.name}
        unreadable = facts.get("unreadable_cells", 0)
        assert table.frame.shape == (facts["rows"], facts["columns"]), name
        assert [cell_text(v) for v in outcome].count(facts["event_label"]) == facts["events"], name
        assert outcome.isna().sum() == facts["outcome_missing"], name
        assert numbers == set(map(named, facts["numeric_columns"])), name
        assert table.frame.isna().sum().sum() == facts["missing_cells"] + unreadable, name
        assert cells_in(table, "unreadable-cells") == unreadable, name
        assert cells_in(table, "censored-cells") == facts.get("censored_cells", 0), name
        assert table.read_as.sheet == facts.get("sheet"), name


@pytest.mark.parametrize(
    ("name", "shape", "outcome", "event", "events"),
    [
        ("seer.csv", (4024, 15), "Status", "Dead", 616),
        ("seer_kaggle.csv", (4024, 16), "Status", "Dead", 616),
        ("coimbra.csv", (116, 10), "Classification", 2, 64),
        ("metabric.csv.gz", (1904, 693), "overall_survival", 0, 1103),
        ("metabric_clinical.tsv", (2509, 39), "Overall Survival Status", "1:DECEASED", 1144),
        ("metabric_clinical_patient.txt", (2509, 21), "OS_STATUS", "1:DECEASED", 1144),
        ("nki.csv.gz", (272, 1570), "eventdeath", 1, 77),
        ("rotterdam.csv", (2982, 15), "death", 1, 1272),
        ("gbsg.csv", (686, 11), "status", 1, 299),
        ("wdbc.data", (569, 32), "column 2", "M", 212),
        ("wdbc_kaggle.csv", (569, 32), "diagnosis", "M", 212),
    ],
)
def test_cohort_files(cohort_file, name, shape, outcome, event, events):
    table = read_table(cohort_file(name))
    assert table.frame.shape == shape
    assert (table.frame[outcome] == event).sum() == events
    assert [f for f in table.findings if f.severity != "note"] == []
