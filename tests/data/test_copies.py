import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.cohorts.loading import load_dataset, load_table
from bccore.data.roles import Roles


def together(groups, keys):
    return (pd.Series(groups).groupby(np.asarray(keys)).nunique() == 1).all()


def oversample(frame, minority):
    extra = frame[minority].sample((~minority).sum() - minority.sum(), replace=True, random_state=0)
    return pd.concat([frame, extra]).sample(frac=1, random_state=0)


@pytest.fixture
def visits(patients):
    """Three rows for each patient, of which only the marker differs."""
    frame = patients.loc[patients.index.repeat(3)].reset_index(names="who")
    frame["marker"] = np.random.default_rng(0).lognormal(size=len(frame))
    return frame[[*patients, "who"]].sample(frac=1, random_state=0)


@pytest.mark.parametrize("name", ["Patient ID", "v1"])
@pytest.mark.parametrize("spell", [int, "P-{}".format])
def test_a_patients_rows_stay_together(visits, name, spell):
    data = load_dataset(visits.drop(columns="who").assign(**{name: visits["who"].map(spell)}))
    assert (len(data), data.column(name).role) == (1200, "id")
    assert together(data.observed.groups, visits["who"])
    assert len(set(data.observed.groups)) == 400


def test_rows_without_an_identifier_are_patients_of_their_own(visits):
    frame = visits.assign(who=visits["who"].where(visits["who"] >= 10))
    assert len(set(load_dataset(frame, Roles(patient_id="who")).observed.groups)) == 390 + 30


def details(people):
    """Names and birthdays, of which many are shared by chance."""
    random = np.random.default_rng(0)
    born = pd.Timestamp("1940-01-01") + pd.to_timedelta(random.integers(0, 15_000, people), "D")
    first, last = (random.integers(0, count, people).astype(str) for count in (40, 150))
    return pd.DataFrame(
        {
            "Vorname": np.char.add("A", first),
            "Surname": np.char.add("B", last),
            "Date of birth": born,
        }
    )


@pytest.mark.parametrize(
    "key", [["Date of birth"], ["Vorname", "Surname"], ["Surname", "Date of birth"]]
)
def test_visits_are_told_by_name_or_birthday(visits, key):
    known = details(400)[key].iloc[visits["who"]].set_index(visits.index)
    data = load_dataset(visits.drop(columns="who").join(known))
    assert together(data.observed.groups, visits["who"])
    assert len(set(data.observed.groups)) == len(known.drop_duplicates())
    assert len(data.predictors) == 4


def test_namesakes_and_shared_birthdays_are_different_patients(patients):
    known = details(400)
    born = known["Date of birth"]
    rounded = [born.dt.to_period(step).dt.start_time for step in "MY"]
    placeholder = born.mask(born.index < 60, pd.Timestamp("1900-01-01"))
    for each in (known, known.iloc[:, :2], known["Surname"], born, placeholder, *rounded):
        assert load_dataset(patients.join(each)).observed.groups is None


def test_hospitals_are_not_patients(patients):
    assert load_dataset(patients.assign(hospital_id=np.arange(400) % 25)).observed.groups is None


def test_a_file_pasted_twice_is_grouped_but_not_thinned(patients):
    data = load_dataset(pd.concat([patients, patients]))
    assert (len(data), len(set(data.observed.groups))) == (800, 400)
    assert together(data.observed.groups, np.arange(800) % 400)


def test_copies_are_grouped_whatever_their_labels(patients):
    copies = patients.head(60).assign(status=np.resize(["dead", "alive"], 60))
    groups = load_dataset(pd.concat([patients, copies])).observed.groups
    assert np.array_equal(groups[:60], groups[400:])


@pytest.mark.parametrize("with_ids", [False, True])
def test_an_oversampled_file_gets_its_own_rows_back(patients, with_ids):
    frame = oversample(patients, patients["status"] == "dead").reset_index(drop=True)
    data = load_dataset(frame.assign(v0=np.arange(len(frame)) + 100) if with_ids else frame)
    assert (len(data), data.observed.event.sum()) == (400, (patients["status"] == "dead").sum())
    assert data.left_out[0][1] == len(frame) - 400
    assert np.array_equal(frame["marker"][data.source_rows], data.frame["marker"])


@pytest.mark.parametrize(
    ("name", "outcome", "event"), [("seer", "Status", "Dead"), ("wdbc", "diagnosis", "Malignant")]
)
def test_an_oversampled_cohort_gets_its_event_rate_back(request, name, outcome, event):
    if name == "seer":
        request.getfixturevalue("cohort_files")
    frame = load_table(name).frame
    data = load_dataset(oversample(frame, frame[outcome] == event))
    assert (len(data), data.observed.event.sum()) == (len(frame), (frame[outcome] == event).sum())


def test_rows_made_by_interpolation_are_left_out(patients):
    numbers = patients.drop(columns="grade")
    dead = numbers[numbers["status"] == "dead"].drop(columns="status").to_numpy()
    step = np.random.default_rng(0).random((len(dead), 1))
    made = pd.DataFrame(dead + step * (np.roll(dead, 1, axis=0) - dead), columns=list(numbers)[:3])
    assert len(load_dataset(pd.concat([numbers, made.assign(status="dead")]))) == 400


@given(
    st.integers(100, 3000),
    st.lists(st.integers(2, 12), min_size=1, max_size=7),
    st.sampled_from([0.0, 1.0, 2.0]),
    st.booleans(),
    st.integers(0, 1000),
)
def test_patients_alike_by_chance_are_neither_grouped_nor_thinned(
    rows, levels, link, dummies, seed
):
    random = np.random.default_rng(seed)
    severity = random.normal(size=rows)
    frame = pd.DataFrame(
        {
            f"v{i}": pd.cut(link * severity + random.normal(size=rows), count, labels=False)
            for i, count in enumerate(levels)
        }
    )
    if dummies:
        frame = pd.get_dummies(frame, columns=list(frame), dtype=int)
    data = load_dataset(frame.assign(outcome=(severity + random.logistic(size=rows) > 1) * 1))
    assert (len(data), data.observed.groups) == (rows, None)


def test_wisconsins_many_alike_benign_rows_are_kept(shared):
    frame = load_table(shared / "data" / "as-saved" / "wisconsin_original.csv").frame.iloc[:, 1:]
    roles = Roles("column 11", ("4",))
    assert len(load_dataset(frame, roles)) == 699
    thinned = load_dataset(oversample(frame, frame["column 11"] == 4), roles).observed.event
    assert ((~thinned).sum(), thinned.sum()) == (458, pytest.approx(241, abs=4))


@pytest.mark.parametrize("levels", [(8, 7, 4), (10, 5, 4), (2, 3, 2, 2, 2, 2)])
def test_dummies_of_related_columns_do_not_pass_for_copies(levels):
    random = np.random.default_rng(0)
    severity = random.normal(size=3000)
    scores = {i: pd.cut(2 * severity + random.normal(size=3000), n) for i, n in enumerate(levels)}
    frame = pd.get_dummies(pd.DataFrame(scores), dtype=int)
    data = load_dataset(frame.assign(outcome=(severity + random.logistic(size=3000) > 1) * 1))
    assert (len(data), data.observed.groups) == (3000, None)


def test_controls_from_a_laboratory_that_gives_decimals_are_real(patients):
    random = np.random.default_rng(0)
    exact = (patients["status"] != "dead") & (patients.index > 30)
    for name in ("albumin", "protein"):
        values = random.normal(50, 8, len(patients))
        patients[name] = np.where(exact, values.round(1), values.round())
    assert len(load_dataset(patients)) == 400


def test_samples_that_are_numbered_within_a_patient_stay_together(visits):
    who, frame = visits["who"], visits.drop(columns="who")
    sample = "P" + who.astype(str) + "_V" + (who.groupby(who).cumcount() + 1).astype(str)
    groups = load_dataset(frame.assign(sample=sample)).observed.groups
    assert together(groups, who) and len(set(groups)) == 400
    by_centre = [f"C{row // 60}-{row % 60 + 1}" for row in range(1200)]
    assert load_dataset(frame.assign(sample=by_centre)).observed.groups is None
