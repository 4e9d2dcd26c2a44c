import pandas as pd
import pytest

from bccore.cohorts.loading import load_dataset, load_table
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.models.recipe import Recipe
from bccore.validation.crossfit import compare
from bccore.validation.external import validate
from bccore.validation.final import train_model
from tests.tables import dataset, patients


def trained(data, name="logistic"):
    return train_model(compare(data, Recipe(models=(name,))), name)


@pytest.fixture(scope="module")
def rotterdam():
    return trained(load_dataset("rotterdam"))


@pytest.fixture(scope="module")
def timed():
    return trained(dataset(timed=True))


def test_rotterdam_carries_over_to_gbsg(rotterdam):
    validation = validate(rotterdam, load_table("gbsg"))
    assert len(validation.risks) == 686
    assert validation.metrics["auc"].estimate >= 0.70
    assert validation.metrics.threshold == rotterdam.threshold


def test_the_raw_file_validates_as_the_cohort_does(rotterdam, cohort_file):
    raw, cohort = (validate(rotterdam, load_table(s)) for s in (cohort_file("gbsg.csv"), "gbsg"))
    assert raw.metrics.to_json() == cohort.metrics.to_json()


def test_the_training_rows_cannot_flatter_a_model():
    model = trained(dataset(), "random-forest")
    shuffled = patients().sample(frac=1, random_state=0).reset_index(drop=True)
    validation = validate(model, load_table(shuffled))
    assert validation.findings[0].code == "training-rows"
    held_out = model.performance["auc"].estimate
    assert validation.metrics["auc"].estimate == pytest.approx(held_out, abs=0.04)


def test_columns_are_matched_and_the_horizon_converted(timed):
    frame = patients(seed=1)
    other = frame.assign(months=frame.months / 12)
    other = other.rename(columns={"age": "AGE", "marker": "CA 15-3", "months": "years"})
    with pytest.raises(BccoreError, match="no column for 'marker'"):
        validate(timed, load_table(other))
    with pytest.raises(BccoreError, match="needs a follow-up time"):
        validate(timed, load_table(other), columns={"marker": "CA 15-3"})
    with pytest.raises(BccoreError, match="must be 5 years"):
        validate(timed, load_table(other), Roles(time="years", horizon=3), {"marker": "CA 15-3"})
    converted = validate(timed, load_table(other), Roles(time="years"), {"marker": "CA 15-3"})
    assert converted.metrics["auc"] == validate(timed, load_table(frame)).metrics["auc"]


def test_unknown_categories_are_reported(timed):
    frame = patients(seed=1).replace({"stage": {"III": "advanced"}})
    assert "unseen-values" in {
        finding.code for finding in validate(timed, load_table(frame)).findings
    }


def test_patients_in_both_tables_are_left_out():
    data, new = dataset(), patients(seed=1)
    model = trained(data)
    mixed = load_table(pd.concat([patients()[:40], new], ignore_index=True))
    validation = validate(model, mixed, training=data)
    assert validation.rows.tolist() == list(range(40, 340))
    assert validation.findings[0].code == "shared-rows"
    assert validation.metrics["auc"] == validate(model, load_table(new)).metrics["auc"]
    with pytest.raises(BccoreError, match="trained on"):
        validate(model, load_table(patients()[:100]), training=data)


def test_patients_who_are_alike_by_chance_are_kept(rotterdam):
    kept = validate(rotterdam, load_table("gbsg"), training=load_dataset("rotterdam"))
    assert len(kept.rows) == 686
    first, second = (patients(seed=seed)[["stage", "site", "outcome"]] for seed in (0, 1))
    data = dataset(first)
    assert len(validate(trained(data), load_table(second), training=data).rows) > 295
