"""Each step gives the dataset of the table that was shaped by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bccore
from bccore.cohorts.loading import inspect_table, load_table
from bccore.data.columns import Column
from bccore.data.review import Candidate, answered
from bccore.data.roles import Roles
from bccore.data.steps import writing
from bccore.data.steps.formula import named, parse
from bccore.data.steps.operations import evaluate
from bccore.data.steps.terms import Term
from bccore.errors import BccoreError
from bccore.store.recipes import RecipeFile
from bccore.workflows.choices import load
from tests.tables import patients

BANDS = ["<=50", "50-65", ">65"]
TIMED = {"time": "months", "horizon": 60}


def shaped(frame, **options):
    return bccore.inspect(frame, **options).require_dataset()


def assert_same(data, by_hand):
    names = [column.name for column in by_hand.predictors]
    assert [column.name for column in data.predictors] == names
    pd.testing.assert_frame_equal(data.frame[names], by_hand.frame[names], check_categorical=False)
    assert np.array_equal(data.observed.labels, by_hand.observed.labels)


def dated():
    frame = patients()
    start = pd.Timestamp("2012-01-01") + pd.to_timedelta(frame.index * 3, "D")
    born = start - pd.to_timedelta((frame.pop("age") * 365.25).round(), "D")
    seen = start + pd.to_timedelta((frame.pop("months") * 30).round(), "D")
    return frame.assign(**{"date of birth": born, "diagnosed": start, "last seen": seen})


@pytest.mark.parametrize(
    ("formula", "by_hand"),
    [
        ("age * log(nodes + 1)", lambda f: f.age * np.log(f.nodes + 1)),
        ("-Marker^2 / 2 + max(age, 60)", lambda f: -(f.marker**2) / 2 + f.age.clip(60)),
        ("log(nodes)", lambda f: np.log(f.nodes.where(f.nodes > 0))),
        ("bands(age, 50, 65)", lambda f: pd.cut(f.age, [0, 50, 65, 200], labels=BANDS)),
        ('merge(stage, "early", ["i", 2])', lambda f: f.stage.replace(["I", "II"], "early")),
        ("ifelse(smoker = 1, age, 0)", lambda f: f.age * f.smoker),
    ],
)
def test_a_made_column_equals_the_one_made_by_hand(formula, by_hand):
    frame = patients()
    made = shaped(frame, derive=f"new={formula}", **TIMED)
    assert_same(made, shaped(frame.assign(new=by_hand), **TIMED))
    assert made.column("new").role == "predictor"


def test_chosen_patients_equal_those_chosen_by_hand_and_all_others_are_counted():
    frame = patients().set_axis(range(1000, 1300))
    data = shaped(frame, where=["nodes > 1", "stage != 'I' OR age >= 70"], **TIMED)
    some = frame[frame.nodes > 1]
    by_hand = some[some.stage.isin(["II", "III"]) | (some.age >= 70)]
    assert_same(data, shaped(by_hand, **TIMED))
    assert list(data.source_rows) == list(by_hand.index)
    unknown = (some.stage.isna() & (some.age < 70)).sum()
    counts = [300, 300 - len(some), len(some) - len(by_hand) - unknown, unknown, len(by_hand)]
    assert unknown and [count for _, count in data.flow] == counts


def test_an_unreadable_time_stays_with_its_row_through_a_filter():
    frame = patients().astype({"months": object})
    frame.loc[[5, 200], ["months", "nodes"]] = ["see notes", 4]
    data = shaped(frame, where="nodes > 2", **TIMED)
    assert dict(data.left_out)["'months' cannot be read"] == 2
    assert not {5, 200} & set(data.source_rows) and data.flow[0][1] == 300


def test_the_index_takes_millimetres_or_bands_and_says_so():
    german = load_table("gbsg").frame
    stage = np.where(german.nodes > 3, 3, 2)
    data = shaped("gbsg", derive="NPI")
    assert np.allclose(data.frame.NPI, 0.2 * german["size"] / 10 + stage + german.grade)
    data = shaped("rotterdam", derive="NPI", where="nodes > 0")
    assert len(data) == 1546 and data.frame.NPI.min() == pytest.approx(0.3 + 2 + 2)
    assert any("<=20 as 15, 20-50 as 35 and >50 as 60" in f.message for f in data.findings)
    with pytest.raises(BccoreError, match="multiply it by 10"):
        shaped("gbsg", derive="NPI=npi(size / 10, nodes, grade)")


def test_a_cohorts_category_answers_to_its_code_and_to_its_label():
    sizes = {len(shaped("gbsg", where=w)) for w in ("meno == 1", "meno = 'postmenopausal'", "meno")}
    assert sizes == {396}


def test_a_code_for_missing_is_unknown_in_a_formula():
    frame = patients()
    frame.loc[::15, "age"] = 999
    data = shaped(frame, derive="decades=age / 10", where="age > 50", **TIMED)
    assert data.frame.decades.max() < 12
    assert dict(data.left_out)["it is not known whether they meet age > 50"] == 20


@pytest.mark.parametrize("drop", [(), ("rtime",)])
def test_what_is_made_from_a_leak_is_a_leak(drop):
    noise = "pgr + er / ({} + 1000000)"
    made = [f"from_{c}={noise.format(c)}" for c in ("status", "rfstime", "rtime", "pid", "year")]
    data = shaped("rotterdam", derive=[*made, "again=from_rtime + age"], drop=drop)
    assert {c.name for c in data.predictors} & set(data.shaping.steps.made) == {"from_year"}
    kept = shaped("rotterdam", derive=made[2], keep="from_rtime")
    assert "overruled" in {f.code for f in kept.findings if f.column == "from_rtime"}


def test_what_is_made_from_a_column_that_the_user_says_is_known_later_is_a_leak():
    table, roles = load_table(patients()), Roles(derive=("load = age * nodes",))
    nodes = Candidate(inspect_table(table, roles).dataset.column("nodes"), "", "")
    for said, role in (
        (roles.with_role("nodes", "excluded"), "predictor"),
        (answered(roles, {nodes: False}), "excluded"),
    ):
        assert inspect_table(table, said).dataset.column("load").role == role


def test_what_the_outcome_is_made_from_is_a_leak():
    options = {"derive": "high=marker * smoker > 0.5", "outcome": "high", "drop": "outcome"}
    names = {column.name for column in shaped(patients(), **options).predictors}
    assert "age" in names and not names & {"marker", "smoker"}


def test_the_start_of_follow_up_is_no_leak_and_its_end_is():
    frame, options = dated(), {"time": ["diagnosed", "last seen"], "horizon": 4}
    made = ["age=years(`date of birth`, diagnosed)", "older=years(`date of birth`, `last seen`)"]
    data = shaped(frame, derive=made, where='diagnosed >= "2012-01-31"', **options)
    assert np.allclose(data.frame.age, patients().age[10:], atol=0.01)
    assert (data.column("age").role, data.column("older").role) == ("predictor", "excluded")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "status == 1"}, "it is the outcome"),
        ({"where": "rfstime > 365"}, "gives the follow-up"),
        ({"where": "pid < 1000"}, "identifier"),
        ({"where": "y > 1", "derive": "y=pgr + rfstime / 1e6"}, "gives the follow-up"),
        ({"where": "age > 200"}, "No row meets"),
        ({"where": "age"}, "true or false"),
        ({"where": "agee > 1"}, "Did you mean 'age'"),
        ({"where": "meno == 'late'"}, "no value 'late'"),
        ({"where": "age > 1 # or not"}, "cannot be read"),
        ({"derive": "age=age * 2"}, "already a column"),
        ({"derive": "age * 2"}, "what the new column is called"),
        ({"derive": "x=x + 1"}, "no column 'x'"),
        ({"derive": "x=print(age)"}, "cannot do print"),
        ({"derive": "x=age[0]"}, "cannot do that"),
        ({"derive": "x=log(age, 2)"}, "too few or too many"),
        ({"derive": "x=age + 9^9^9^9"}, "no value in any row"),
        ({"derive": "x=" + "-" * 400 + "age"}, "300 parts"),
        ({"derive": "x=" + "(" * 900 + "age" + ")" * 900}, "cannot be read"),
        ({"derive": "x=age / 7", "weight": "meno"}, "whole numbers"),
    ],
)
def test_a_step_that_cannot_be_carried_out_is_refused_with_its_cause(options, cause):
    with pytest.raises(BccoreError, match=cause):
        shaped("gbsg", **options)


@given(st.text(min_size=1, max_size=12), st.text(min_size=1, max_size=12))
def test_any_column_and_any_value_can_be_named(name, label):
    values = pd.Series([label, label + " 2", None], dtype="category")
    terms = {name: Term(Column(name, "category"), values, strict=True)}
    met = evaluate(parse(writing.condition(name, "is", [label])), terms, 3).numbers
    assert np.array_equal(met, [1, 0, np.nan], equal_nan=True)
    assert parse(named(name)).columns == (name,)


@given(st.lists(st.sampled_from([*"a1()[],+-*^<=' .", "and", "in", "log(", "bands(", "merge("])))
def test_any_text_gives_a_column_or_a_plain_error(pieces):
    terms = {"a": Term(Column("a", "number"), pd.Series([1.0, np.nan]), strict=True)}
    try:
        assert len(evaluate(parse("".join(pieces)), terms, 2).values) == 2
    except BccoreError as error:
        assert error.problem


def frequencies():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({name: rng.integers(1, 5, 3000) for name in ("age", "density", "kin")})
    people["cancer"] = (rng.random(3000) < 0.03 * people.density).astype(int)
    people = people.sort_values(list(people))
    return people, people.value_counts(sort=False).rename("count").reset_index()


def test_counted_rows_equal_the_people_written_out():
    people, counted = frequencies()
    by_hand = shaped(people)
    for data in (shaped(counted), shaped(counted.rename(columns={"count": "w"}), weight="w")):
        assert_same(data, by_hand)
        assert data.observed.groups is None and data.flow[-1][1] == data.flow[0][1] == 3000
    assert "weight" not in {finding.code for finding in by_hand.findings}


def test_a_count_under_any_name_is_no_predictor_unless_it_is_kept():
    counted = frequencies()[1].rename(columns={"count": "anzahl"})
    data = shaped(counted)
    assert data.column("anzahl").role == "excluded"
    assert [f.severity for f in data.findings if f.code == "weight"] == ["serious"]
    assert shaped(counted, keep="anzahl").column("anzahl").role == "predictor"
    with pytest.raises(BccoreError, match="2,000,000 rows"):
        shaped(counted.assign(anzahl=counted.anzahl * 1e9), weight="anzahl")


def test_counts_that_gather_in_one_class_are_not_taken_for_oversampling():
    frame = patients().assign(times=lambda f: np.where(f.outcome == "dead", 3, 1))
    data = shaped(frame, weight="times", **TIMED)
    assert len(data) == frame.times.sum() and len(set(data.observed.groups)) == 300


@pytest.fixture
def workbook(tmp_path):
    frame = patients().assign(subject_id=np.arange(1001, 1901, 3))
    results = frame[["subject_id", "outcome"]].iloc[10:].sample(frac=1, random_state=0)
    results.loc[-1] = [7, "dead"]
    with pd.ExcelWriter(path := tmp_path / "secret.xlsx") as book:
        frame.drop(columns=["outcome", "months"]).to_excel(book, sheet_name="first", index=False)
        results.to_excel(book, sheet_name="results", index=False)
    return path, results, frame.drop(columns="months").iloc[10:]


def test_a_join_equals_the_merge_by_hand_and_counts_the_unmatched(workbook):
    path, results, by_hand = workbook
    padded = results.assign(subject_id=results.subject_id.map("{:06}".format))
    renamed = {"join": padded.rename(columns={"subject_id": "no"}), "join_on": "subject_id=no"}
    for options in ({"join": "results"}, {"outcome": "outcome"}, renamed):
        data = shaped(path, **options)
        assert_same(data, shaped(by_hand))
        assert [count for _, count in data.flow] == [300, 10, 290]
        assert any("10 of the first table and 1 of the second" in f.message for f in data.findings)
    with pytest.raises(BccoreError, match="repeats in 1 row"):
        shaped(path, join=pd.concat([results, results[:1]]))


def test_a_recipe_repeats_a_join_from_its_key_and_columns_alone(workbook, tmp_path):
    path, results, by_hand = workbook
    data, choices = load(path, {"join": ("results",)})
    (recipe := tmp_path / "recipe.json").write_bytes(choices.to_json())
    joins = [{"key": "subject_id", "other_key": "subject_id", "columns": ["outcome"]}]
    assert json.loads(recipe.read_text())["reading"]["joins"] == joins
    assert RecipeFile.from_json(recipe.read_bytes()) == choices
    assert "secret" not in recipe.read_text() and "results" not in recipe.read_text()
    alone = by_hand.drop(columns="outcome")
    for source, more in ((path, {}), (by_hand, {}), (alone, {"join": (results,)})):
        assert_same(load(source, {"recipe": recipe, **more})[0], data)
    with pytest.raises(BccoreError, match="from a second table"):
        load(alone, {"recipe": recipe})


def test_a_series_matrix_is_joined_on_its_sample_numbers(tmp_path):
    clinical = patients(60).assign(sample=[f"GSM{900 + at}" for at in range(60)])
    samples, probe = "\t".join(clinical["sample"]), "\t".join(map(str, clinical.age / 7))
    (path := tmp_path / "GSE1_series_matrix.txt").write_text(
        f'!Series_title\t"Made up"\n!Sample_geo_accession\t{samples}\n'
        f"!series_matrix_table_begin\nID_REF\t{samples}\n1007_s_at\t{probe}\n"
        "!series_matrix_table_end\n"
    )
    for first, second in ((path, clinical[::-1]), (clinical[::-1], path)):
        frame = bccore.inspect(first, join=second).frame
        assert len(frame) == 60 and np.allclose(frame["1007_s_at"] * 7, frame.age)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (writing.bands("age", "65, 50"), lambda f: f.age.between(50, 65, "right").sum()),
        (
            writing.merged("stage", [("50-65", ["I", "II"])]),
            lambda f: f.stage.isin(["I", "II"]).sum(),
        ),
    ],
)
def test_what_the_menus_write_is_a_formula(written, expected):
    made = shaped(patients(), derive=f"`my column` = {written}", **TIMED).frame["my column"]
    assert (made == "50-65").sum() == expected(patients())


def test_a_condition_that_leaves_nobody_out_is_still_another_study():
    assert shaped("gbsg", where="nodes > 0").fingerprint != shaped("gbsg").fingerprint
