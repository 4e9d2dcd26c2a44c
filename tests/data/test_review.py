"""What the user is shown and told about her table before a result rests on it."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bccore.cli.main import main
from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.review import answered, candidates
from bccore.data.roles import Roles
from bccore.data.told import rows_sentence
from bccore.errors import BccoreError
from bccore.files.table import ReadOptions


@pytest.fixture
def doubtful(patients):
    random, dead = np.random.default_rng(0), patients["status"] == "dead"
    return patients.assign(v1=dead * 1, v2=dead * 1.6 + random.normal(size=400))


def test_doubtful_columns_come_first_and_answers_change_their_roles(doubtful):
    table = load_table(doubtful)
    listed = candidates(inspect_table(table), 100)
    assert [(each.column.name, each.used) for each in listed if each.doubt] == [
        ("v2", True),
        ("v1", False),
    ]
    assert [each.column.name for each in listed] == ["v2", "v1", "age", "size", "marker", "grade"]
    assert set(listed[-1].values.split(", ")) == {"low", "mid", "high"}
    assert answered(Roles(), {each: each.used for each in listed}) == Roles()
    assert answered(Roles(), {listed[0]: False, listed[1]: True}) == Roles(
        apply=(("known-later", "v2"),), drop=("v2",), keep=("v1",)
    )


@pytest.fixture
def like_gbsg():
    frame, random = load_table("gbsg").frame, np.random.default_rng(0)
    frame["age"] = random.permutation(frame["age"])
    return frame.assign(chemo=random.integers(0, 2, len(frame)))


def test_a_table_with_a_cohorts_names_is_left_as_it_is(like_gbsg):
    data = load_dataset(like_gbsg)
    assert data.frame["size"].equals(like_gbsg["size"])
    assert (data.column("size").label, data.column("chemo").role) == ("Tumour size", "predictor")
    assert not any(column.unit for column in data.columns)
    assert data.outcome.horizon is None
    assert {"like-cohort", "horizon-unset"} <= {finding.code for finding in data.findings}


def test_it_takes_the_cohorts_preset_by_agreement(like_gbsg):
    data = load_dataset(like_gbsg, options=ReadOptions(as_cohort=True))
    assert data.predictors == load_dataset("gbsg").predictors
    assert (data.outcome.title, data.population) == ("recurrence or death within 5 years", "")


def test_a_cohorts_own_rows_are_audited_too():
    frame = load_table("gbsg").frame
    frame["hormon"] = frame["status"].where(frame.index % 5 > 0, frame["hormon"])
    found = {(f.code, f.column) for f in load_dataset(frame).findings}
    assert {("suspected-leak", "hormon"), ("banded", "size")} <= found


def test_leaving_out_the_start_of_follow_up_keeps_the_horizon(patients):
    start = pd.Series(pd.date_range("2010-01-01", periods=400))
    end = start + pd.to_timedelta(np.random.default_rng(0).integers(30, 3600, 400), "D")
    table = load_table(patients.assign(**{"surgery": start, "last seen": end}))
    roles = Roles(time=("surgery", "last seen"), horizon=5).with_role("surgery", "excluded")
    assert inspect_table(table, roles).outcome.horizon == 5
    unset = inspect_table(table, Roles(drop=("surgery",)))
    assert "horizon-unset" in {finding.code for finding in unset.findings}


@settings(max_examples=15)
@given(st.integers(0, 9), st.integers(0, 9), st.sampled_from([0, 2]), st.integers(0, 99))
def test_rows_read_are_rows_used_and_left_out_through_the_audit(blank, coded, copies, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(150, 3)).round(3), columns=[*"abc"])
    frame["died"] = np.resize(["1", "0", "0"], 150)
    frame.loc[: blank - 1, "died"], frame.loc[20 : 19 + coded, "died"] = "", "NASK"
    frame = pd.concat([frame, *[frame[frame["died"] == "1"]] * copies])
    data = load_dataset(frame.to_csv(index=False).encode(), Roles(outcome="died", event=("1",)))
    assert len(data) == len(data.source_rows) == 150 - blank - coded
    assert len(data) + sum(count for _, count in data.left_out) == len(frame)
    assert f" {len(frame)} rows" in rows_sentence(data)


def test_each_command_prints_what_changed_its_result(doubtful, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doubtful.loc[:4, "status"], doubtful.loc[10:19, "age"] = None, 999
    doubtful.assign(site="A").to_csv("t.csv", index=False)

    def said(command):
        with pytest.raises(SystemExit, match="0"):
            main(command.split())
        out, err = capsys.readouterr()
        return err if "--json" in command and json.loads(out) else out

    for command in (
        "compare t.csv --models logistic",
        "compare t.csv --models logistic --json",
        "train t.csv --model logistic --output m.bccore",
        "report t.csv --models logistic --output r.html",
        "validate m.bccore t.csv",
        "validate m.bccore t.csv --json",
    ):
        text = said(command)
        assert "Of 400 rows, 395 are used. Left out: 5 because 'status' is missing." in text
        assert "'age' is 999 in 10 rows" in text
        assert ("Left out 'site': It has the same value" in text) != command.startswith("validate")


@pytest.mark.parametrize(
    ("blank", "cause"),
    [("months", "0 remain. Left out: .* because 'months' is missing"), ("status", "is blank")],
)
def test_a_refusal_names_the_cells_that_caused_it(patients, blank, cause):
    patients["months"] = patients.index % 100 + 1.0
    patients.loc[(patients["status"] == "dead") | (blank == "status"), blank] = None
    with pytest.raises(BccoreError, match=cause):
        load_dataset(patients, Roles(outcome="status", time="months", horizon=60))
