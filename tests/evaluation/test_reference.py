"""Agreement with R."""

import numpy as np
import pytest

from bccore.data.observed import Observed
from bccore.evaluation.metrics import measure
from bccore.evaluation.paired import Paired
from bccore.evaluation.regression import fit_cox
from bccore.evaluation.survival import observed_risk
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold
from tests.reference import assert_agrees_with_r, inputs


def binary_results():
    table = inputs("binary")
    observed, p1, p2 = Observed(table.y.to_numpy(bool)), table.p1.to_numpy(), table.p2.to_numpy()
    metrics = measure(observed, p1, 0.5)
    paired = Paired(metrics, measure(observed, p2, 0.5))
    return {
        **{f"p1.{name}": metrics[name] for name in metrics.names},
        **{f"p1.at_0.5.{name}": metrics[name] for name in metrics.names},
        **{f"p1.at_0.5.{cell}": getattr(metrics, cell) for cell in ("tp", "fn", "fp", "tn")},
        **{f"p1.net_benefit_{t}": metrics.at(t)["net_benefit"] for t in (0.1, 0.3, 0.5)},
        "p1.youden_threshold": choose_threshold(observed, p1, ThresholdRule()),
        "p2.auc": measure(observed, p2, 0.5)["auc"],
        "delong_test.difference": paired.auc_difference,
        "delong_test.p": paired.p,
        "mcnemar_0.5": paired.mcnemar_p,
    }


def tables_results():
    results = {}
    for name, *cells in inputs("tables").itertuples(index=False):
        observed = Observed(np.repeat([True, True, False, False], cells))
        results[f"{name}.dor"] = measure(observed, np.repeat([0.9, 0.1] * 2, cells), 0.5)["dor"]
    return results


def cox_results():
    table = inputs("cox")
    x = table.filter(like="x")
    fit = fit_cox(x.to_numpy(), table.time.to_numpy(float), table.event.to_numpy(bool))
    return {
        **dict(zip("cox." + x.columns + ".coef", fit.coefficients, strict=True)),
        **dict(zip("cox." + x.columns + ".se", np.sqrt(np.diag(fit.covariance)), strict=True)),
    }


def survival_results():
    table = inputs("survival")
    observed = Observed(table.event.to_numpy(bool), table.time.to_numpy(float), 1826.25)
    metrics = measure(observed, table.risk.to_numpy(), 0.5)
    return {
        **{name: metrics[name] for name in metrics.names},
        **{f"net_benefit_{t}": metrics.at(t)["net_benefit"] for t in (0.3, 0.5)},
        **cox_results(),
        "horizon": observed.horizon,
        "km_risk": observed_risk(observed),
    }


@pytest.mark.parametrize("compute", [binary_results, tables_results, survival_results])
def test_every_key_is_within_tolerance(compute):
    assert_agrees_with_r(compute.__name__.removesuffix("_results"), compute())
