"""Which categories have an order, and what follows from it."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.cohorts.loading import load_dataset
from bccore.data.ordering import find_order
from bccore.data.roles import Roles
from bccore.data.table_one import table_one
from bccore.reports.small_cells import safe_table_one

ORDERED = [
    ("x", "I|II|III|IV"),
    ("x", "Stage 0|Stage IA|Stage IB|Stage II|Stage IIA|Stage IIIC|Stage IV"),
    ("stage", "1|2a|2b|3"),
    ("Grade", "1|2|3|anaplastic; Grade IV"),
    ("x", "G1|G2|G3"),
    ("x", "T0|Tis|T1mi|T1a|T1c|T2|T4d"),
    ("x", "pN0|pN0(i+)|pN1mi|pN1a|pN3"),
    ("x", "<=20|20-50|>50"),
    ("x", "≤ 2 cm|2.1–5 cm|> 5 cm"),
    ("age group", "under 40|40 to 49 years|50-69|70+"),
    ("nodes", "0|1-3|4-9|10 or more"),
    ("her2", "0|1+|2+|3+"),
    ("x", "(-inf, 5.0]|(5.0, 10.0]|(10.0, inf]"),
    ("x", "Low|Moderate|High"),
    ("x", "none|mild|moderate|severe"),
    ("x", "Well differentiated|Moderately differentiated|Poorly differentiated|Undifferentiated"),
]
UNORDERED = [
    ("x", "hospital 1|hospital 2|hospital 3"),
    ("x", "level A|level B|level C"),
    ("hospital", "1|2|3"),
    ("hospital", "I|II|III"),
    ("treatment arm", "T1|T2|T3"),
    ("group", "G1|G2|G3"),
    ("integrative cluster", "1|2|3|4ER+|4ER-"),
    ("stage", "I|II|inflammatory"),
    ("morphology code", "8500-8508|8520-8524"),
    ("x", "T1|N1|M1"),
    ("x", "Negative|Positive"),
    ("x", "No|Yes"),
]


@given(st.sampled_from(ORDERED), st.randoms())
def test_the_order_does_not_depend_on_the_files(case, random):
    levels = case[1].split("|")
    assert find_order(case[0], random.sample(levels, len(levels))).levels == tuple(levels)


def test_each_ordered_example_is_found_and_no_other():
    assert all(find_order(name, labels.split("|")) for name, labels in ORDERED)
    assert [case for case in UNORDERED if find_order(case[0], case[1].split("|"))] == []


def test_a_rare_stage_stays_and_an_unassessed_one_is_missing(patients):
    patients["pT"] = np.resize(["T3", "T1", "T2"], 400)
    patients.loc[:3, "pT"], patients.loc[4:6, "pT"] = "T4", "TX"
    data = load_dataset(patients, Roles(apply=(("rare-categories", "pT"),)))
    assert data.column("pT").ordered and data.frame["pT"].isna().sum() == 3
    assert data.frame["pT"].value_counts(sort=False).index.tolist() == ["T1", "T2", "T3", "T4"]
    assert [each.code for each in data.findings if each.column == "pT"] == ["unassessed-level"]
    assert table_one(data, [data.column("grade")])["Value"].tolist() == ["low", "mid", "high"]


def test_an_order_that_the_file_declares_is_kept(patients, tmp_path):
    levels = ["flat", "raised", "bulky"]
    codes = np.resize([2, 0, 1], 400)
    frame = patients.assign(
        shape=pd.Categorical.from_codes(codes, levels, ordered=True),
        look=pd.Categorical.from_codes(np.sort(codes), levels),
    )
    pyreadstat.write_sav(
        patients.assign(shape=codes, look=np.sort(codes)),
        tmp_path / "a.sav",
        variable_value_labels={name: dict(enumerate(levels)) for name in ("shape", "look")},
        variable_measure={"shape": "ordinal", "look": "nominal"},
    )
    for data in map(load_dataset, (frame, tmp_path / "a.sav")):
        assert (data.column("shape").ordered, data.column("look").ordered) == (True, False)
        assert data.frame["shape"].cat.categories.tolist() == levels


@pytest.mark.parametrize("file", ["seer.csv", "seer_kaggle.csv"])
def test_seers_stages_and_grades_are_ordered(shared, file):
    data = load_dataset(shared / "data" / "cohorts" / file)
    ordered = [column for column in data.predictors if column.ordered]
    lowest = sorted(data.frame[column.name].cat.categories[0][:4] for column in ordered)
    assert lowest == ["IIA", "N1", "Regi", "T1", "Well"]
    orders = [[level[:4] for level in data.frame[each.name].cat.categories] for each in ordered]
    assert ["Well", "Mode", "Poor", "Undi"] in orders


def test_a_report_pools_a_rare_stage_with_its_neighbour(patients):
    patients["stage"] = np.repeat(["IV", "I", "II", "III"], [3, 47, 200, 150])
    data = load_dataset(patients)
    shown = safe_table_one(data, [data.column("stage")])
    assert shown["Value"].tolist() == ["I", "II", "III, with rarer values"]
