"""Rotterdam's recurrence with death competing, against R's survival and riskRegression."""

from dataclasses import replace

import numpy as np

import bccore
from bccore.evaluation.influence import Sampling, Z
from bccore.evaluation.metrics import measure
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.survival import incidence_curve, observed_risk
from tests.reference import assert_agrees_with_r, inputs


def scores(metrics):
    """With the standard errors behind the intervals; that of the Brier score is on a log scale."""
    auc, brier = metrics["auc"], metrics["brier"]
    return {
        "auc": auc,
        "auc.se": (auc.upper - auc.estimate) / Z,
        "brier": brier,
        "brier.se": brier.estimate * np.log(brier.upper / brier.estimate) / Z,
    }


def test_incidence_and_scores_agree_with_r(monkeypatch):
    monkeypatch.setattr("bccore.evaluation.survival._MOST_STEPS", 10_000)  # no thinning
    rows = inputs("competing")
    options = {"outcome": "cause", "competing": 2, "time": "time", "horizon": 3652.5}
    metrics = bccore.evaluate(rows, "risk", **options).risks["risk"]
    observed, sampling = metrics.observed, Sampling(metrics.observed)
    results = scores(metrics) | {name: metrics[name] for name in ("oe_ratio", "harrell_c")}
    results["horizon"], results["observed_risk"] = observed.horizon, observed_risk(observed)
    results["observed_risk.se"] = sampling.error(sampling.mean(observed.labels * 1.0))
    curve = incidence_curve(observed)
    for years in (1, 5, 10, 14):
        at = np.searchsorted(curve.times, years * 365.25, side="right") - 1
        results[f"curve.{years}"] = Statistic(curve.risk[at], curve.lower[at], curve.upper[at])
    by_year = replace(observed, strata=rows["stratum"].to_numpy())
    stratified = scores(measure(by_year, rows["risk"].to_numpy(), 0.5))
    assert_agrees_with_r("competing", results | {f"strata.{k}": v for k, v in stratified.items()})
