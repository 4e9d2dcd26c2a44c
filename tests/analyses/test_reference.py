"""Ratios, tests, curves and markers against R's, on the bundled cohorts."""

from dataclasses import replace

import numpy as np
import pytest

import bccore
from bccore.analyses.inference import Fitted
from bccore.analyses.ratios import regression_table
from bccore.cohorts.loading import load_dataset
from bccore.compute.progress import finish
from bccore.data.observed import Observed
from bccore.evaluation.survival import observed_risk
from tests.reference import assert_agrees_with_r

OUTCOMES = {
    "glm": {"outcome": "death", "yes_no": True},
    "cox": {"outcome": "death"},
    "cause": {"outcome": "recur"},
}


def ratio(key, statistic, p):
    return {key: statistic, f"{key} log p": np.log(p)}


def regressions():
    found, columns = {}, ["age", "size", "nodes", "pgr", "hormon"]
    for kind, roles in OUTCOMES.items():
        table = bccore.regress("rotterdam", column=columns, step={"pgr": 100}, **roles)
        for term in table.terms:  # of the two for size, the later is ">50 against <=20"
            found |= ratio(f"{kind} {term.column} crude", term.crude, term.crude_p)
            found |= ratio(f"{kind} {term.column} adjusted", term.adjusted, term.p)
        found[f"{kind} size log overall p"] = np.log(table.terms[1].overall_p)
    term = bccore.regress("gbsg", column="grade", adjust="nodes", reference={"grade": 2}).terms[0]
    assert (term.contrast, term.step) == ("1 against 2", None)
    return found | ratio("chosen", term.adjusted, term.p)


def repeated_patients():
    data, found = load_dataset("gbsg"), {}
    timed = replace(data.observed, groups=np.arange(len(data)) // 3)
    for kind, observed in {"cox": timed, "glm": replace(timed, time=None, horizon=None)}.items():
        steps = regression_table(replace(data, observed=observed), ["nodes", "hormon"])
        term = finish(steps).terms[0]
        found |= ratio(f"repeated {kind}", term.adjusted, term.p)
    return found


def curves():
    grade = bccore.survival("gbsg", by="grade")
    size, meno = (bccore.survival("rotterdam", outcome="recur", by=by) for by in ("size", "meno"))
    assert (grade.test.method, size.test.method) == ("log-rank", "Gray's")
    return {
        "log-rank": grade.test.statistic,
        "log-rank cut": bccore.survival("gbsg", by="nodes", cut=[10, 4]).test.statistic,
        "curve": observed_risk(grade.groups["3"]),
        "log-rank competing": size.log_rank.statistic,
        "gray size": size.test.statistic,
        "gray meno": meno.test.statistic,
    }


def markers():
    found = {}
    for name, marker in bccore.markers("gbsg", yes_no=True).markers.items():
        found[f"marker {name} auc"], found[f"marker {name} cutoff"] = marker["auc"], marker.cutoff
        found[f"marker {name} higher"] = marker.direction == "higher"
    return found


def test_every_figure_agrees_with_r():
    added = bccore.added_value("gbsg", base=["grade", "nodes"], add=["pgr", "hormon"]).test
    found = regressions() | repeated_patients() | curves() | markers()
    assert_agrees_with_r("analyses", found | {"added chi-square": added.statistic})


def test_firths_correction_agrees_with_logistf():
    data, found = load_dataset("gbsg"), {}
    rows, event = data.frame[:120], data.observed.event[:120]
    x = np.column_stack([event & (rows.age % 4 == 0), rows.nodes, rows.hormon == "Yes"])
    fit = Fitted(lambda: iter([x]), Observed(event))
    for at, name in enumerate(("separating", "nodes", "hormon")):
        result = fit.ratio(at)
        found[name] = {part: np.log(value) for part, value in result.statistic.to_json().items()}
        found[f"{name} p"] = result.p
    assert_agrees_with_r("firth", found)


@pytest.mark.usefixtures("cohort_files")
def test_pam50_adds_to_metabrics_clinical_record_though_models_leave_it_out():
    result = bccore.added_value(
        "metabric", outcome="death_from_cancer", add="pam50_+_claudin-low_subtype", imputations=5
    )
    assert result.test.df == 6 and 3e-6 < result.test.p < 3e-4
    assert result.changes["auc"].estimate > 0 > result.changes["brier"].estimate
