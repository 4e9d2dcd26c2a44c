"""Leaks under names that say nothing, each beside the honest column that resembles it."""

import numpy as np
import pandas as pd
import pytest

from bccore.cohorts.loading import inspect_table, load_dataset, load_table
from bccore.data.audit.remedies import remedies
from bccore.data.roles import Roles

ROWS = 600
TIMED = Roles(outcome="death", time="days", horizon=1826)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def cohort(random):
    size, nodes = random.gamma(3, 8, ROWS).round() + 1, random.geometric(0.35, ROWS) - 1
    dies = random.exponential(4500 * np.exp(-0.025 * (size - 25) - 0.15 * (nodes - 2)))
    seen = random.uniform(1200, 4200, ROWS)
    frame = pd.DataFrame({"age": random.integers(30, 85, ROWS), "size": size, "nodes": nodes})
    return frame.assign(days=np.ceil(np.minimum(dies, seen)), death=(dies <= seen) * 1)


def left_out(frame, roles=TIMED):
    return {c.name for c in load_dataset(frame, roles).columns if c.role in ("excluded", "id")}


@pytest.mark.parametrize("per_day", [1, 1 / 30.4375])
@pytest.mark.parametrize("until", [0.01, 1])
def test_a_time_copied_in_some_rows_goes_with_its_flag(cohort, random, per_day, until):
    happened = random.random(ROWS) < 0.6
    days = cohort["days"] * np.where(happened, random.uniform(0, until, ROWS), 1)
    assert left_out(cohort.assign(v1=(days * per_day).round(2), v2=happened * 1)) == {"v1", "v2"}


@pytest.mark.parametrize(
    "name",
    ["New Neoplasm Event Post Initial Therapy Indicator", "dfsevent", "LOCALRELAPSE", "statusrfs"],
)
def test_a_second_endpoint_is_left_out_until_it_is_kept(cohort, random, name):
    cohort[name] = random.random(ROWS) < np.where(cohort["death"], 0.45, 0.06)
    assert left_out(cohort) == {name}
    assert load_dataset(cohort, Roles(outcome="death", keep=(name,))).column(name).reason == ""


@pytest.mark.parametrize(
    ("low", "high"),
    [(1e6, 1e7), (4.1e6, 4.4e6), (1e5, 1e6), (1e8, 3.2e9), (2e5, 2.6e5), (4e5, 8e5), (5e4, 9e4)],
)
def test_record_numbers_need_no_name(cohort, random, low, high):
    assert left_out(cohort.assign(v1=random.integers(low, high, ROWS))) == {"v1"}


def test_a_record_number_among_the_platelets_values_is_told_by_its_name(cohort, random):
    numbers = {name: random.integers(150_000, 450_000, ROWS) for name in ("Hosp No", "Plt No")}
    assert left_out(cohort.assign(**numbers)) == {"Hosp No"}


def test_a_hearts_tests_are_no_follow_up(cohort, random):
    cohort["EF-TTE"] = random.integers(6, 14, ROWS) * 5
    cohort["Poor R Progression"] = random.random(ROWS) < 0.1
    cohort["TTE 2"] = random.integers(1, 900, ROWS)
    assert left_out(cohort) == {"TTE 2"}


@pytest.mark.parametrize(
    ("name", "times"), [("v1", 1), ("Ferritin", 0), ("plt", 0), ("v1 (ng/mL)", 0)]
)
def test_a_blood_test_is_not_proposed_as_the_follow_up(cohort, name, times):
    inspection = inspect_table(load_table(cohort.rename(columns={"days": name})), Roles("death"))
    assert len(inspection.likely_times) == times


def test_large_measurements_stay(cohort, random):
    measured = {
        "v1": random.normal(260_000, 60_000, ROWS).round(),
        "v2": random.normal(4_700_000, 400_000, ROWS).round(),
        "v3": random.lognormal(15, 1, ROWS).round(),
        "v4": random.integers(150_000, 450_000, ROWS),
        "days of life": random.integers(10_000, 30_000, ROWS),
    }
    assert left_out(cohort.assign(**measured)) == set()


def test_a_score_that_holds_the_outcome_is_left_out(cohort, random):
    grade = random.choice([1, 2, 3], ROWS)
    points = 0.02 * cohort["size"] + np.digitize(cohort["nodes"], [1, 4])
    frame = cohort.iloc[:, :3].assign(grade=grade, v1=points + grade)
    roles = Roles(outcome="grade", event=("3",))
    assert left_out(frame, roles) == {"v1"}
    assert left_out(frame.assign(v1=points + grade + random.normal(0, 0.7, ROWS)), roles) == set()


def test_metabrics_index_holds_the_grade(cohort_files):
    data = load_dataset("metabric", Roles(outcome="neoplasm_histologic_grade", event=("3",)))
    assert data.column("nottingham_prognostic_index").role == "excluded"
    assert len(data.predictors) == 16


@pytest.mark.parametrize(
    ("name", "share", "role"),
    [("v1", 0.3, "excluded"), ("v1", 0.1, "excluded"), ("stage", 0.3, "predictor")],
)
def test_a_category_of_one_class_is_left_out_or_asked_about(cohort, random, name, share, role):
    only = (cohort["death"] == 1) & (random.random(ROWS) < share)
    data = load_dataset(cohort.assign(**{name: np.where(only, "d", [*"abc"] * 200)}), TIMED)
    assert data.column(name).role == role
    assert any(f.column == name and "is 'd' in" in f.message for f in data.findings)


def test_a_registrys_codes_are_no_measurements(cohort):
    cohort.loc[:39, "size"] = [990, 991, 992, 998] * 10
    cohort.loc[:59, "nodes"] = [95, 97, 98, 98] * 15
    cohort["age"] += 14  # up to 98, with no gap
    missing = load_dataset(cohort, TIMED).frame.isna().sum()
    assert list(missing[["age", "size", "nodes"]]) == [0, 40, 60]


@pytest.mark.parametrize("told_by", ["Hospital number", "Date of birth"])
def test_namesakes_are_not_one_patient(cohort, random, told_by):
    cohort["Patient name"] = [f"Ann Lee{number}" for number in random.integers(0, 900, ROWS)]
    assert load_dataset(cohort, TIMED).observed.groups is not None
    numbers = random.permutation(9000)[:ROWS]
    cohort[told_by] = numbers if "number" in told_by else pd.to_datetime(-numbers, unit="D")
    assert load_dataset(cohort, TIMED).observed.groups is None


def test_an_age_in_days_at_the_last_contact_is_left_out(cohort):
    assert left_out(cohort.assign(v1=cohort["age"] * 365 + cohort["days"])) == {"v1"}


def test_the_sites_of_a_recurrence_are_part_of_it(cohort):
    frame = cohort.rename(columns={"death": "relapse", "days": "time2"})
    frame["bone metastasis"] = (frame["relapse"] == 1) & (frame.index < 12)
    frame["nodal metastasis"] = frame["nodes"] > 0
    assert left_out(frame, Roles(outcome="relapse")) == {"bone metastasis", "time2"}


def test_a_count_of_days_and_a_run_together_status_need_no_question(cohort):
    frame = cohort.rename(columns={"death": "deadstatus.event", "days": "N_Days"})
    data = load_dataset(frame.assign(how=["by biopsy", "by follow-up"] * 300))
    assert (data.outcome.column, data.column("N_Days").role) == ("deadstatus.event", "excluded")
    assert [f.column for f in data.findings if f.code == "suspected-leak"] == ["how"]


def test_a_time_that_ends_with_a_copied_time_is_left_out_too(cohort, random):
    stay = np.where(cohort.index < 120, cohort["days"], random.integers(3, 900, ROWS))
    order = np.where(cohort.index >= 120, stay, random.integers(1, 30, ROWS))
    assert left_out(cohort.assign(v1=stay, v2=order)) == {"v1", "v2"}


def test_a_million_days_means_never(cohort):
    cohort["v1"] = np.where(cohort.index < 50, 1e6, cohort.index % 30 + 10)
    assert load_dataset(cohort, TIMED).frame["v1"].isna().sum() == 50


def test_an_age_at_death_is_no_follow_up_time(cohort):
    frame = cohort.assign(
        **{"time to death": (cohort["age"] * 100 + 9000).where(cohort["death"] == 1)}
    )
    found = inspect_table(load_table(frame), Roles(outcome="death"))
    assert found.likely_times[0] == ("days",)


def test_a_sparse_remark_is_no_identifier(cohort, random):
    kinds = random.integers(0, 30, 150)
    cohort.loc[:149, "other"] = [f"kind{kind}" for kind in kinds]
    cohort.loc[:149, "dose"] = kinds * 2.5
    assert load_dataset(cohort, TIMED).observed.groups is None


def test_a_weak_measurement_among_stronger_ones_is_no_follow_up(cohort, random):
    frame = cohort.drop(columns="days")
    frame["v0"] = random.uniform(0, np.where(frame["death"], 45, 62))
    assert inspect_table(load_table(frame), Roles("death")).likely_times == (("v0",),)
    for number in range(1, 8):
        frame[f"v{number}"] = random.normal(frame["death"], 1)
    assert not inspect_table(load_table(frame), Roles("death")).likely_times


def test_a_bell_with_a_long_tail_is_no_follow_up(cohort, random):
    hormone = random.normal(2.2 - 0.7 * cohort["death"], 0.6).clip(0.05)
    hormone[:3] = 7, 8, 10
    frame = cohort.drop(columns="days").assign(v1=hormone)
    assert not inspect_table(load_table(frame), Roles("death")).likely_times


def test_a_time_that_never_exceeds_the_follow_up_is_a_later_events(cohort, random):
    later = (cohort["days"] * random.uniform(0.1, 0.9, ROWS)).where(random.random(ROWS) < 0.4)
    assert left_out(cohort.assign(v1=later.round(), v2=random.permutation(later.round()))) == {"v1"}


def test_a_time_that_only_its_shape_tells_is_left_out_until_it_is_kept(cohort):
    frame = cohort.rename(columns={"days": "v1", "death": "v2"})
    frame["v3"] = frame["v1"].where(frame.index % 3 > 0, frame["v1"] // 2)
    assert left_out(frame, Roles("v2")) == {"v1", "v3"}
    inspection = inspect_table(load_table(frame), Roles("v2"))
    assert ("v1",) in inspection.likely_times
    [finding] = [f for f in inspection.findings if (f.code, f.column) == ("suspected-time", "v1")]
    assert left_out(frame, remedies(finding, inspection)[0].roles) == {"v3"}


def test_a_cell_count_that_is_low_with_the_event_stays_beside_the_time(cohort, random):
    frame = cohort.assign(v1=random.gamma(1.3, np.where(cohort["death"], 35, 80)).round())
    assert left_out(frame.rename(columns={"days": "v2"}), Roles("death")) == {"v2"}


def test_plain_endpoints_are_told_by_their_place_and_risk_factors_are_not(cohort, random):
    def flag(with_event, without):
        return (random.random(ROWS) < np.where(cohort["death"], with_event, without)) * 1

    block = {"ANGINA": flag(0.25, 0.14), "STROKE": flag(0.2, 0.04), "CHF": flag(0.3, 0.08)}
    assert left_out(cohort.assign(**block)) == set(block)
    assert left_out(cohort.assign(STROKE=flag(0.5, 0.04))) == {"STROKE"}
    assert left_out(cohort.assign(smoker=flag(0.5, 0.25))) == set()
    assert left_out(pd.DataFrame(block).join(cohort)) == set()


def test_a_sign_that_all_but_settles_a_diagnosis_stays(cohort, random):
    frame = cohort.drop(columns="days")
    frame.insert(0, "v1", (random.random(ROWS) < np.where(frame["death"], 0.8, 0.1)) * 1)
    assert left_out(frame, Roles("death")) == {"v1"}
    assert left_out(frame.rename(columns={"death": "malignant"}), Roles("malignant")) == set()


def test_record_numbers_in_blocks_or_in_order_need_no_name(cohort, random):
    blocks = random.choice([120_000, 310_000], ROWS) + random.integers(0, 20_000, ROWS)
    rising = 2000 + random.geometric(0.002, ROWS).cumsum()
    assert left_out(cohort.assign(v1=blocks, v2=rising)) == {"v1", "v2"}


def test_the_status_beside_a_second_time_goes_with_it(cohort):
    frame = cohort.rename(columns={"days": "survival days"})
    frame.insert(4, "v1", frame.pop("death") + 7)
    frame["response"] = np.resize([0, 0, 1], ROWS)
    assert left_out(frame, Roles("response")) == {"survival days", "v1"}


def test_a_count_of_relapses_goes_with_their_flag(cohort, random):
    count = random.poisson(0.7, ROWS)
    cohort.insert(0, "v1", count)
    assert left_out(cohort.assign(relapse=(count > 0) * 1)) == {"v1", "relapse"}


def test_a_t_stage_in_codes_is_no_time(cohort, random):
    assert left_out(cohort.assign(T=random.integers(0, 8, ROWS))) == set()


def test_a_placeholder_joins_no_patients(cohort):
    numbers = np.where(cohort.index < 200, 0, 5000 + cohort.index // 2)
    groups = load_dataset(cohort.assign(patient_id=numbers), TIMED).observed.groups
    assert len(set(groups)) == 200 + 200


def test_a_number_on_a_patients_first_row_alone_holds_her_rows_together(cohort, random):
    frame = cohort.loc[cohort.index[:200].repeat(3)].reset_index(drop=True)
    frame["marker"] = random.normal(size=ROWS)
    frame.insert(0, "ID", pd.Series(frame.index + 7000).where(frame.index % 3 == 0))
    assert list(load_dataset(frame, TIMED).observed.groups) == list(frame.index // 3)
    cohort.insert(0, "ID", frame["ID"])  # merely missing
    assert load_dataset(cohort, TIMED).observed.groups is None


@pytest.mark.parametrize(("name", "expected"), [("v1", {"v1"}), ("Urine output", set())])
def test_a_looser_shape_counts_only_under_a_name_that_says_nothing(cohort, random, name, expected):
    values = random.uniform(0, np.where(cohort["death"], 1000, 3000)).round()
    cohort[name] = np.append(values[:-3], [5500, 5600, 5700])  # a long tail
    assert left_out(cohort.drop(columns="days"), Roles("death")) == expected
