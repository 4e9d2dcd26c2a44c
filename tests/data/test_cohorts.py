import hashlib
import http.server
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from bccore.cohorts import COHORTS, sources
from bccore.cohorts.catalogue import Download
from bccore.cohorts.loading import build_dataset, inspect_table, load_dataset, load_table
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from tests.reference import inputs

EXPECTED = {  # rows, predictors, events at any time, title
    "wdbc": (569, 30, 212, "malignancy"),
    "seer": (4024, 13, 616, "death within 5 years"),
    "rotterdam": (2982, 8, 1713, "recurrence or death within 5 years"),
    "gbsg": (686, 8, 299, "recurrence or death within 5 years"),
    "metabric": (1904, 18, 1103, "death within 5 years"),
    "coimbra": (116, 9, 64, "breast cancer"),
    "gamma": (1000, 2, 163, "the synthetic event"),
}


def summary(data):
    return len(data), len(data.predictors), data.observed.event.sum(), data.outcome.title


@pytest.mark.parametrize("name", COHORTS)
def test_a_cohort_opens_ready_to_model(name, request):
    if COHORTS[name].download:
        request.getfixturevalue("cohort_files")
    data = load_dataset(name)
    assert summary(data) == EXPECTED[name]
    assert data.observed.groups is None
    assert data.population == COHORTS[name].population
    assert all(column.label for column in data.predictors)
    assert {finding.code for finding in data.findings if finding.severity != "note"} <= {
        "sample-size",
        "identifier",
    }


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("seer_kaggle.csv", EXPECTED["seer"]),
        ("wdbc.data", EXPECTED["wdbc"]),
        ("wdbc_kaggle.csv", EXPECTED["wdbc"]),
        ("rotterdam.csv", EXPECTED["rotterdam"]),
        ("metabric_clinical.tsv", (1981, 18, 1144, "death within 5 years")),
        ("metabric_clinical_patient.txt", (1981, 12, 1144, "death within 5 years")),
        ("nki.csv.gz", (272, 1564, 77, "eventdeath = 1")),
    ],
)
def test_an_upload_of_a_cohort_has_the_right_event_and_no_leak(cohort_file, file, expected):
    assert summary(build_dataset(load_table(cohort_file(file).read_bytes(), file))) == expected


def test_rotterdam_and_gbsg_share_their_predictors():
    rotterdam, gbsg = load_dataset("rotterdam"), load_dataset("gbsg")
    assert (rotterdam.predictors, rotterdam.outcome) == (gbsg.predictors, gbsg.outcome)
    for name in ("meno", "size", "hormon"):
        assert list(rotterdam.frame[name].cat.categories) == list(gbsg.frame[name].cat.categories)
    millimetres = load_table("gbsg").frame["size"]
    assert (gbsg.frame["size"] == "<=20").equals(millimetres <= 20)
    assert (gbsg.frame["size"] == ">50").equals(millimetres > 50)


def test_rotterdams_outcome_is_that_of_the_reference():
    data, reference = load_dataset("rotterdam"), inputs("cox")
    ours = set(zip(data.observed.time, data.observed.event, strict=True))
    assert set(zip(reference["time"], reference["event"] == 1, strict=True)) <= ours


def test_a_column_recodes_a_patient_file_as_it_did_the_cohort():
    data = load_dataset("gbsg")
    typed = pd.Series(["20", "20.5", ">50", None, "big"], dtype="str")
    recoded = data.column("size").recode(typed).astype("str").fillna("-")
    assert list(recoded) == ["<=20", "20-50", ">50", "-", "big"]
    assert list(data.column("hormon").recode(pd.Series([1.0, 0.0]))) == ["Yes", "No"]


def test_wdbc_is_scikit_learns_and_answers_to_its_names():
    from sklearn.datasets import load_breast_cancer

    bunch, data = load_breast_cancer(), load_dataset("wdbc")
    assert np.array_equal(data.frame[[c.name for c in data.predictors]], bunch.data)
    assert np.array_equal(data.observed.event, bunch.target == 0)
    assert [column.aliases[0] for column in data.predictors] == list(bunch.feature_names)


def test_ucis_unnamed_wdbc_answers_to_kaggles_names(cohort_files):
    aliases = load_dataset(cohort_files / "wdbc.data").column("column 30").aliases
    assert "concave_points_worst" in aliases


def test_other_unnamed_tables_do_not_pass_for_wdbc(cohort_files):
    frame = load_table(cohort_files / "wdbc.data").frame
    frame["column 5"] *= 3
    assert not any(column.label for column in inspect_table(load_table(frame)).columns)


def test_metabrics_genes_stay_in_the_frame_under_one_finding(cohort_files):
    data = load_dataset("metabric")
    sections = pd.Series([c.section for c in data.columns if c.role == "excluded"]).value_counts()
    assert (sections["Gene expression"], sections["Mutations"]) == (489, 173)
    assert len(data.findings) < 8


def test_explicit_roles_win_over_a_cohorts(cohort_files):
    table = load_table("seer")
    assert build_dataset(table, Roles(horizon=36)).outcome.title == "death within 3 years"
    plain = build_dataset(table, Roles(yes_no=True))
    assert (plain.observed.time, plain.column("Survival Months").role) == (None, "excluded")
    leaky = build_dataset(table, Roles(keep=("survival months",)))
    assert (leaky.observed.time, len(leaky.predictors)) == (None, 14)
    assert (leaky.findings[0].code, leaky.findings[0].severity) == ("overruled", "serious")
    other = build_dataset(table, Roles(outcome="A Stage", event=("distant",)))
    assert {"Status", "Survival Months"}.isdisjoint(column.name for column in other.predictors)
    death = load_dataset("rotterdam", Roles(outcome="death"))
    assert (death.outcome.time, len(death.predictors)) == ("dtime", 8)


def test_own_patients_in_a_cohorts_columns_are_not_called_its_population():
    assert build_dataset(load_table(load_table("gbsg").frame.head(300))).population == ""


def test_an_unknown_name_lists_the_cohorts():
    with pytest.raises(BccoreError, match="'rotterdam'"):
        load_table("roterdam")


@pytest.fixture
def served(tmp_path, monkeypatch, patients):
    """Makes `coimbra` a small file on a loopback server."""
    content = patients.to_csv(index=False).encode()
    (tmp_path / "public.csv").write_bytes(content)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("BCCORE_DATA_DIR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sources, "_cache", lambda: tmp_path / "cache")

    digest = hashlib.sha256(content).hexdigest()

    def serve(file="public.csv", sha256=digest):
        download = Download(f"http://127.0.0.1:{server.server_port}/{file}", sha256, "coimbra.csv")
        monkeypatch.setitem(COHORTS, "coimbra", replace(COHORTS["coimbra"], download=download))

    yield serve
    server.shutdown()
    server.server_close()


def test_a_cohort_is_downloaded_once(served):
    served()
    assert not sources.is_at_hand("coimbra")
    assert len(load_table("coimbra").frame) == 400
    served(file="gone.csv")
    assert sources.is_at_hand("coimbra")
    assert len(load_table("coimbra").frame) == 400


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"file": "gone.csv"}, "could not be fetched"), ({"sha256": "0" * 64}, "not the expected")],
)
def test_a_failed_download_says_what_to_do_and_keeps_nothing(served, fault, cause):
    served(**fault)
    with pytest.raises(BccoreError, match=f"{cause}.*BCCORE_DATA_DIR"):
        load_table("coimbra")
    assert not sources.is_at_hand("coimbra")


def test_a_cohorts_horizon_is_not_forced_on_shorter_follow_up():
    frame = load_table("gbsg").frame
    inspection = inspect_table(load_table(frame[frame["rfstime"] < 1500]))
    assert (inspection.dataset.outcome.horizon, inspection.likely_times) == (None, (("rfstime",),))
    assert "horizon-unset" in {finding.code for finding in inspection.findings}
