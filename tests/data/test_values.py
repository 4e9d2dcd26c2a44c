import numpy as np
import pandas as pd
import pytest

from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.audit.remedies import remedies
from bccore.data.roles import Roles
from bccore.data.sample_size import riley_sample_size
from tests.reference import assert_agrees_with_r, inputs


def codes(data, column):
    return {finding.code for finding in data.findings if finding.column == column}


@pytest.mark.parametrize(
    ("column", "code"), [("age", 999), ("size", -1), ("marker", -99), ("marker", 99)]
)
@pytest.mark.parametrize("rows", [2, 40])
def test_a_code_for_missing_is_read_as_missing(patients, column, code, rows):
    patients.loc[: rows - 1, column] = code
    data = load_dataset(patients)
    assert codes(data, column) == {"missing-code"}
    assert data.frame[column].isna().sum() == rows
    assert data.column(column).missing_codes == (code,)


def test_real_values_that_look_like_codes_are_kept(patients):
    random = np.random.default_rng(0)
    frame = patients.assign(
        state=random.integers(-1, 2, 400),
        percent=np.minimum(random.integers(0, 130, 400), 99),
        change=random.integers(-9, 9, 400),
    )
    frame.loc[0, "age"] = 99
    data = load_dataset(frame)
    assert not data.frame.isna().any().any()


def test_impossible_values_are_read_as_missing_and_bound_the_form(patients):
    patients.loc[:1, "age"] = [-45, 450]
    data = load_dataset(patients.assign(size_change=patients["size"] - 25))
    assert data.frame["age"].isna().sum() == 2
    assert (data.column("age").lowest, data.column("age").highest) == (0, 120)
    assert (data.column("size").lowest, data.column("size_change").lowest) == (0, None)


def test_decimals_that_became_thousands_are_restored(patients):
    damaged = patients.copy()
    damaged.loc[:29, "marker"] = (damaged["marker"][:30].clip(lower=1) * 1000).round()
    restored = load_dataset(damaged).frame["marker"]
    assert np.allclose(restored[:30], patients["marker"][:30].clip(lower=1))
    assert restored[30:].equals(patients["marker"][30:])


def test_ranges_that_became_dates_are_restored(shared):
    folder = shared / "data" / "as-saved"
    damaged, sound = (
        load_dataset(folder / f) for f in ("ljubljana_excel_ranges.csv", "ljubljana.arff")
    )
    for name in ("tumor-size", "inv-nodes"):
        assert dict(damaged.frame[name].value_counts()) == dict(sound.frame[name].value_counts())


@pytest.fixture
def messy(patients):
    random = np.random.default_rng(0)
    dead = patients["status"] == "dead"
    frame = patients.assign(
        constant=1,
        sparse=[2.5, 3.5] + [np.nan] * 398,
        half=np.where(random.random(400) < 0.3, random.normal(size=400), np.nan),
        notes=[f"seen in clinic on visit {number}" for number in range(400)],
        seen=pd.date_range("2001-01-01", periods=400),
        inches=patients["size"] / 25.4,
        site=["rib", "skin", *np.resize(["lung", "liver"], 398)],
        lab=[5000.5, *random.normal(50, 5, 399)],
        coded=[999] * 9 + list(random.integers(0, 9, 391)),
        twin=dead.astype(int),
        close=dead + random.normal(0, 0.4, 400),
    )
    return load_table(pd.concat([frame, frame[dead]]))


def test_each_fault_gets_its_finding(messy):
    found = {(finding.code, finding.column) for finding in inspect_table(messy).findings}
    assert found == {
        ("constant", "constant"),
        ("almost-empty", "sparse"),
        ("mostly-missing", "half"),
        ("free-text", "notes"),
        ("date", "seen"),
        ("near-copy", "inches"),
        ("rare-categories", "site"),
        ("outliers", "lab"),
        ("missing-code", "coded"),
        ("determines-outcome", "twin"),
        ("suspected-leak", "close"),
        ("oversampled", None),
        ("sample-size", None),
    }


def test_each_remedy_changes_the_data_and_can_be_taken_back(messy):
    before = inspect_table(messy)
    offered = [(f, found[0]) for f in before.findings if (found := remedies(f, before))]
    assert len(offered) == 9
    for finding, remedy in offered:
        after = inspect_table(messy, remedy.roles)
        assert after.dataset.fingerprint != before.dataset.fingerprint, finding.code
        for now in after.findings:
            if now.column == finding.column and now.code in (finding.code, "overruled"):
                back = inspect_table(messy, remedies(now, after)[0].roles)
                assert back.dataset.fingerprint == before.dataset.fingerprint, finding.code


def test_a_wide_table_gets_few_findings(patients):
    constants = pd.DataFrame(1, patients.index, range(500)).add_prefix("c")
    assert len(load_dataset(patients.join(constants), Roles()).findings) < 20


def test_rileys_sample_size_is_pmsampsizes():
    settings = enumerate(inputs("riley").to_dict("records"), 1)
    sizes = {f"setting_{number}": riley_sample_size(**each) for number, each in settings}
    assert_agrees_with_r("riley", sizes)


def test_dates_saved_as_numbers_are_noticed(patients):
    days = np.random.default_rng(0).integers(40_000, 43_000, 400)
    data = load_dataset(patients.assign(surgery_date=days, seen=days[::-1]))
    assert data.column("surgery_date").role == "excluded"
    assert codes(data, "seen") == {"suspected-date"}


def test_one_code_among_noughts_and_ones_is_missing(patients):
    data = load_dataset(patients.assign(effusion=[77, *[0, 0, 1] * 133]))
    assert data.column("effusion").missing_codes == (77,)


def test_a_code_beside_a_single_real_value_is_missing(patients):
    data = load_dataset(patients.assign(vessels=[0, -9, -9, -9] * 100, sign=[1, -1] * 200))
    assert list(data.frame[["vessels", "sign"]].count()) == [100, 400]
