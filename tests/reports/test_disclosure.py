"""No patient's data leaves in a report."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bccore.data
import bccore.files
from bccore.compute.progress import finish
from bccore.data.observed import Observed
from bccore.data.table_one import table_one
from bccore.errors import Finding
from bccore.evaluation import curves
from bccore.evaluation.metrics import measure
from bccore.reports import disclosure
from bccore.reports.study import StudyReport
from bccore.store.recipes import RecipeFile
from bccore.validation.crossfit import compare
from bccore.validation.effects import effects
from tests.reports.reading import HOSTILE, MARKERS, Report
from tests.tables import dataset, patients, quick


def test_no_marker_is_in_the_report(awkward):
    comparison, html = awkward
    data = comparison.data
    on_screen = f"{data.name} {data.findings} {table_one(data).to_csv()}"
    for marker in ("Zqrare", "zqcell", "zqfile", "zqfoot", "987654"):
        assert marker in on_screen
    assert "9.877e+05 against 0" in [effect.contrast for effect in effects(comparison, "logistic")]
    assert "9.877e+05" not in Report(html).text
    everything = Report(html).everything.casefold()
    assert [marker for marker in MARKERS if marker.casefold() in everything] == []


def test_findings_keep_their_gist(awkward):
    text = Report(awkward[1]).text
    assert "'nodes': 1 cell could not be read" in text
    assert "'age': 1 row had an impossible value. It was read as missing." in text
    assert "Left out because 'outcome' is missing 1" in text


def test_a_new_kind_of_finding_is_not_quoted():
    finding = Finding("novel", "note", "age", "'age' is 57 for Ann.")
    assert "Ann" not in disclosure.finding_text(finding)


def test_no_figure_holds_a_patients_risk_or_a_point_for_each(awkward):
    comparison, html = awkward
    risks = set(comparison.results["logistic"].risks.ravel())
    figures = Report(html).figures
    assert {"ROC curves", "Calibration", "Decision curve"} < set(figures)
    for trace in (trace for figure in figures.values() for trace in figure["data"]):
        assert "customdata" not in trace
        assert not risks & {*trace["x"], *trace["y"]}
        if "markers" in trace.get("mode", ""):
            assert len(trace["x"]) <= len(comparison.data) / 5
    assert len(figures["ROC curves"]["data"][0]["x"]) <= len(comparison.data) / 5 + 1


def test_a_bins_mean_does_not_betray_an_outlier():
    frame = patients()[["marker", "outcome"]]
    frame.loc[0, "marker"] = 987654
    comparison = compare(dataset(frame), quick(models=("logistic",), transform="log1p"))
    figure = Report(finish(StudyReport(comparison, RecipeFile()).steps()).html).figures[
        "Contribution by marker"
    ]
    assert max(figure["data"][0]["x"]) < 50


def test_users_text_stays_text(awkward):
    report = Report(awkward[1])
    assert report.tags.count("script") == 1
    assert "img" not in report.tags
    assert HOSTILE in [row["Variable"] for row in report.records("The patients, by outcome")]


@given(st.integers(30, 300), st.integers(0, 1000), st.sampled_from([1, 2, 8]))
def test_every_step_of_a_curve_has_five_patients(rows, seed, digits):
    rng = np.random.default_rng(seed)
    risk = rng.uniform(0.06, 0.94, rows).round(digits)
    labels = np.append([True, False], rng.random(rows - 2) < risk[2:])
    metrics = measure(Observed(labels), risk, 0.5)
    roc = disclosure.coarse_roc(metrics)
    flagged = roc.sensitivity * labels.sum() + (1 - roc.specificity) * (~labels).sum()
    assert np.diff(flagged, prepend=0).round().min() >= 5
    assert flagged[-1] == pytest.approx(rows)

    full = curves.decision_curve(metrics)
    coarse = disclosure.coarse_decisions(metrics, full)
    steps = np.diff([rows, *((risk >= at).sum() for at in coarse.thresholds), 0])
    assert not ((steps < 0) & (steps > -5)).any()
    on_full = full.net_benefit[np.isin(full.thresholds, coarse.thresholds)]
    assert np.array_equal(coarse.net_benefit, on_full)


def test_many_rows_of_one_patient_count_as_one():
    frame = patients(600).assign(patient=np.arange(600) // 6)
    frame.loc[:11, ["stage", "outcome"]] = "Zqrare", "dead"
    comparison = compare(dataset(frame, patient_id="patient"), quick(models=("logistic",)))
    assert any("Zqrare" in effect.contrast for effect in effects(comparison, "logistic"))
    html = finish(StudyReport(comparison, RecipeFile(), subgroups=["stage"]).steps()).html
    assert "Zqrare" not in Report(html).everything


def test_a_tiny_test_set_gets_a_report_without_curves():
    comparison = compare(dataset(patients(40)), quick(models=("logistic",), holdout=0.1))
    report = Report(finish(StudyReport(comparison, RecipeFile()).steps()).html)
    assert "There is no calibration curve" in report.text
    assert len(report.figures["ROC curves"]["data"][0]["x"]) == 2


def test_only_a_public_cohort_is_named(awkward):
    comparison = awkward[0]
    public = replace(comparison, data=replace(comparison.data, name="GBSG"))
    assert (
        "German Breast Cancer Study"
        in Report(finish(StudyReport(public, RecipeFile()).steps()).html).text
    )


def test_every_kind_of_finding_on_a_table_has_its_wording():
    folders = map(Path, (*bccore.data.__path__, *bccore.files.__path__))
    source = "".join(path.read_text("utf-8") for each in folders for path in each.rglob("*.py"))
    codes = set(
        re.findall(r'(?:Finding|Handled|Verdict|doubt|_Fault|\.report)\(\s*"([a-z-]+)"', source)
    )
    assert {"suspected-date", "outliers", "mixed-units"} < codes
    unknown = {
        code
        for code in codes
        if "of the kind" in disclosure.finding_text(Finding(code, "note", None, ""))
    }
    assert unknown == {"outcome-unclear", "cannot-model"}  # with these, there is no run to report
