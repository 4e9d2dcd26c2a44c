import re

import numpy as np
import pytest

import bccore
from bccore.reports.analyses import analysis_sections
from bccore.reports.document import render
from tests.reports.reading import HOSTILE, Report
from tests.tables import patients

TIMED = {"outcome": "outcome", "time": "months", "horizon": 60}


def written(*results):
    html = render("", "", analysis_sections(results))
    return html, Report(html)


@pytest.fixture(scope="module")
def frame():
    """Three patients have stage IV, and two of the treated have died."""
    frame = patients().drop(columns="site").dropna().reset_index(drop=True)
    frame.loc[:2, "stage"] = "IV"
    dead = frame.outcome == "dead"
    treated = np.where(dead, dead.cumsum() <= 2, frame.index % 5 == 0)
    return frame.assign(
        treated=np.where(treated, "yes", "no"), ward=np.where(frame.index % 2, HOSTILE, "east")
    )


def test_rare_levels_and_crude_ratios_of_small_cells_are_withheld(frame):
    table = bccore.regress(frame, **TIMED)
    assert "IV against I" in [term.contrast for term in table.terms]
    _, report = written(table)
    rows = {row[1]: row for row in report.tables["Crude and adjusted hazard ratios"]}
    assert "IV against" not in report.text + str(report.figures)
    assert rows["yes against no"][2] == "withheld" != rows["yes against no"][4]
    assert "(" in rows["per 10"][2]


def test_curves_have_no_small_group_step_or_number_at_risk(frame):
    curves = bccore.survival(frame, by="stage", **TIMED)
    _, report = written(curves)
    assert "IV" in curves.groups and "IV" not in [r[0] for r in report.tables["Curves by stage"]]
    shown = [row for row in report.tables["Curves by stage"] if row[0] in curves.groups]
    assert f"It shows {len(shown)} of the {len(curves.groups)} groups" in report.text
    traces = report.figures["Curves by stage"]["data"]
    lines = [trace for trace in traces if trace.get("name") in curves.groups]
    assert lines
    for trace in lines:
        group = curves.groups[trace["name"]]
        events = [(group.event & (group.time <= 12 * years)).sum() for years in trace["x"]]
        assert max(events) > 10 and not set(np.diff(events)) & {1, 2, 3, 4}
    for trace in (trace for trace in traces if "text" in trace):
        counts = [int(text) for text in trace["text"] if text.isdigit()]
        assert not {*counts, *-np.diff(counts)} & {1, 2, 3, 4}


def test_a_users_text_stays_text(frame):
    html, report = written(
        bccore.regress(frame, **TIMED), bccore.survival(frame, by="ward", **TIMED)
    )
    assert "img" not in report.tags and HOSTILE in report.text
    assert not re.search("<img", str(report.figures)) and "<img src=x" not in html


def test_the_report_takes_each_analysis_with_its_options(tmp_path):
    options = {"models": "cox", "add": "pgr", "reference": {"grade": 2}, "cut": [0.5]}
    with pytest.raises(bccore.BccoreError, match="no effect"):
        bccore.report("gbsg", tmp_path / "report.html", **options)
    analyses = ["regress", "added-value", "markers", "survival"]
    bccore.report("gbsg", tmp_path / "report.html", analyses=analyses, **options)
    report = Report((tmp_path / "report.html").read_text("utf-8"))
    for shown in ("3 against 2", "Adding Progesterone receptor", "Positive if", "50 or more"):
        assert shown in report.text
    summary = report.text[: report.text.index("From the table to the analysis")]
    assert "Adding Progesterone receptor to 7 other columns improves" in summary


def test_a_case_control_report_says_so_in_its_summary_and_limitations(tmp_path):
    bccore.report("wdbc", tmp_path / "report.html", models="naive-bayes", case_control=True)
    text = Report((tmp_path / "report.html").read_text("utf-8")).text
    summary, rest = text.split("From the table to the analysis")
    assert "A case-control study." in summary and "A case-control study." in rest
