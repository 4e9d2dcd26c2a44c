"""How often do the 95% intervals hold the truth? Run: python -m benchmarks.intervals

Patients have exponential event times, and their true risk by the horizon is logistic in their
predictors. The truth for a set of risks is its value on a very large uncensored sample.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from bccore.arrays import Floats
from bccore.compute.workers import Threads
from bccore.data.columns import Column
from bccore.data.observed import Observed
from bccore.data.splits import Split
from bccore.evaluation.censoring import judged
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.paired import Paired
from bccore.evaluation.regression import fit_logistic
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.thresholds import ThresholdRule
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData
from bccore.preparation.schema import Schema
from bccore.validation.comparison import Result
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.final import train_model
from bccore.validation.folds import cross_validation
from bccore.validation.plan import FoldPlan
from benchmarks import rules
from benchmarks.measuring import heading, line
from benchmarks.rules import HORIZON

THRESHOLD = 0.3
INTERCEPT = -1.0
EFFECTS = np.array([0.8, 0.6, 0.4, 0.2, 0, 0, 0, 0])
NAMES = (
    "auc", "sensitivity", "calibration_slope", "specificity", "ppv", "dor", "mcc", "f1", "brier",
    "oe_ratio", "calibration_in_the_large", "net_benefit",
)  # fmt: skip


@dataclass(frozen=True)
class Scenario:
    title: str
    patients: int
    censored: bool = False
    rows_each: int = 1
    repeats: int = 1
    competing: bool = False
    unequal: bool = False  # patients with a high first predictor are lost five times as fast


TESTED = (
    Scenario("500", 500),
    Scenario("500, censored", 500, censored=True),
    Scenario("2,000, censored", 2000, censored=True),
    Scenario("500 × 3 rows, censored", 500, censored=True, rows_each=3),
    Scenario("500, competing", 500, censored=True, competing=True),
    Scenario("2,000, competing, unequal", 2000, censored=True, competing=True, unequal=True),
)
CROSS_VALIDATED = (
    Scenario("150, 5 repeats", 150, repeats=5),
    Scenario("500", 500),
    Scenario("500, censored", 500, censored=True),
    Scenario("2,000, censored", 2000, censored=True),
)
# A model, the rule behind the cohort, its patients, and how many times fewer replicates it gets.
TRAINED = (
    ("logistic", "linear", Scenario("150", 150), 5),
    ("logistic", "linear", Scenario("500", 500), 5),
    ("logistic", "linear", Scenario("500, censored", 500, censored=True), 5),
    ("logistic", "weak", Scenario("200", 200), 5),
    ("logistic", "weak", Scenario("1,000", 1000), 5),
    ("xgboost", "linear", Scenario("300", 300), 10),
    ("xgboost", "bent", Scenario("800", 800), 10),
    ("random-forest", "linear", Scenario("500", 500), 10),
    ("average", "bent", Scenario("500, censored", 500, censored=True), 10),
)


def draw(rng: np.random.Generator, scenario: Scenario) -> tuple[Floats, Observed]:
    x = rng.normal(size=(scenario.patients, len(EFFECTS)))
    onset = rng.exponential(HORIZON / -np.log1p(-expit(INTERCEPT + x @ EFFECTS)))
    other = rng.exponential(15 * np.exp(-0.6 * x[:, 1])) if scenario.competing else np.inf
    if scenario.censored:
        # About 40% are lost before the event and the horizon.
        lost = rng.exponential(np.where(x[:, 0] > 0, 4, 20) if scenario.unequal else 8.0, len(x))
        time = np.minimum(np.minimum(onset, other), lost)
        observed = Observed(onset == time, time, HORIZON, np.arange(len(x)), other == time)
    else:
        observed = Observed(onset <= np.minimum(other, HORIZON))
    rows = np.repeat(np.arange(len(x)), scenario.rows_each)
    x = x[rows]
    x[:, -1] = rng.normal(size=len(x))  # so that a patient's rows get different risks
    return x, observed.take(rows)


def two_models(x: Floats) -> tuple[Floats, Floats]:
    """Imperfect on purpose: both follow some noise, and the second lacks a predictor."""
    log_odds = INTERCEPT + 1.1 * x @ EFFECTS + 0.3 * x[:, -1]
    return expit(log_odds), expit(log_odds - 0.44 * x[:, 2])


def statistics(x: Floats, observed: Observed) -> dict[str, Statistic]:
    some = judged(x, np.zeros(x.shape[1], dtype=bool), observed)
    paired = Paired(*(measure(some.observed, each, THRESHOLD) for each in two_models(x[some.rows])))
    return {name: paired.a[name] for name in NAMES} | {"auc_difference": paired.auc_difference}


def holds(statistic: Statistic, truth: float) -> bool:
    """An undefined interval counts as a miss."""
    lower, upper = statistic.lower, statistic.upper
    return lower is not None and upper is not None and lower <= truth <= upper


def fit(x: Floats, observed: Observed) -> Floats:
    design = np.c_[np.ones(len(x)), x]
    penalty = np.append(0.0, np.ones(x.shape[1]))
    return fit_logistic(design, observed.labels, observed.weights, penalty).coefficients


def cross_validate(design: FoldPlan, x: Floats) -> Metrics:
    """A logistic regression's held-out risks, on the product's own outer and inner folds."""

    @cache
    def held_out(split: Split) -> Floats:
        coefficients = fit(x[split.train], design.all_observed.take(split.train))
        return expit(coefficients[0] + x[split.scored] @ coefficients[1:])

    inner_risks = []
    for fold in design.folds:
        risk = np.zeros(len(x))
        for split in fold.inner if fold.repeat == 0 else ():  # intervals use no later inner fit
            risk[split.scored] = held_out(split)
        inner_risks.append(risk[fold.calibrating])
    risks = design.gather([held_out(fold.outer) for fold in design.folds], design.scored)
    rule = ThresholdRule("fixed", THRESHOLD)
    return Result("logistic", design, risks, tuple(inner_risks), rule, (), 0.0, "").metrics()


def as_if_fixed(metrics: Metrics) -> Metrics:
    """Without the variance from training."""
    return measure(metrics.observed, metrics.risks, metrics.thresholds, folds=metrics.folds)


def true_auc(coefficients: Floats) -> float:
    """By quadrature: the score and the true log odds are jointly normal."""
    spread = np.linalg.norm(EFFECTS)
    correlation = coefficients[1:] @ EFFECTS / np.linalg.norm(coefficients[1:]) / spread
    score, (rest, weight) = np.linspace(-6, 6, 601), np.polynomial.hermite_e.hermegauss(20)
    shared = correlation * score[:, None] + np.sqrt(1 - correlation**2) * rest
    risk = expit(INTERCEPT + spread * shared) @ weight / weight.sum()
    cases, controls = np.exp(-(score**2) / 2) * np.array([risk, 1 - risk])
    return float(cases @ (controls.cumsum() - controls / 2) / cases.sum() / controls.sum())


def on_test_data(replicates: int) -> Iterator[list[str]]:
    truths = [
        statistics(*draw(np.random.default_rng(0), Scenario("", 2_000_000, competing=competing)))
        for competing in (False, True)
    ]
    hits = {name: [0] * len(TESTED) for name in truths[0]}
    for position, scenario in enumerate(TESTED):
        rng = np.random.default_rng([1, position])
        for _ in range(replicates):
            for name, statistic in statistics(*draw(rng, scenario)).items():
                hits[name][position] += holds(
                    statistic, truths[scenario.competing][name].estimate or 0
                )
    yield ["Patients", *(scenario.title for scenario in TESTED)]
    for name, counts in hits.items():
        yield [name, *(f"{100 * count / replicates:.1f}" for count in counts)]


def differences(replicates: int) -> Iterator[list[str]]:
    """The truth is the AUC, on new patients, of the model fitted to all of the sample.

    One rival lacks a useful predictor, and the other lacks only the useless ones. In brackets is
    the coverage of a difference without the variance from training.
    """
    yield ["Patients", "Difference: useful", "Difference: useless"]
    for position, scenario in enumerate(CROSS_VALIDATED):
        rng, results = np.random.default_rng([2, position]), []
        for seed in range(replicates):
            x, observed = draw(rng, scenario)
            schema = Schema(
                tuple(Column(str(at), "number") for at in range(x.shape[1])), ((),) * x.shape[1]
            )
            folds = cross_validation(observed, 5, scenario.repeats, seed)
            design = FoldPlan.of(folds, EncodedData("", schema, x, observed))
            tables = [x, x * (np.arange(x.shape[1]) != 2), x * (EFFECTS != 0)]
            full, *rivals = (cross_validate(design, table) for table in tables)
            truth, *theirs = (true_auc(fit(table, observed)) for table in tables)
            between = [
                holds(pair.auc_difference, truth - other)
                for rival, other in zip(rivals, theirs, strict=True)
                for pair in (Paired(full, rival), Paired(as_if_fixed(full), as_if_fixed(rival)))
            ]
            results.append(between)
        each = [f"{100 * share:.1f}" for share in np.mean(results, axis=0)]
        yield [scenario.title, *(f"{each[at]} ({each[at + 1]})" for at in (0, 2))]


def trained(replicates: int) -> Iterator[list[str]]:
    """The whole product, with its defaults. The truth is how the final model does on new patients.

    In brackets is the coverage without the variance from training.
    """
    names = ("auc", "brier", "sensitivity", "specificity", "dor", "harrell_c")
    yield ["Model", "Truth", "Patients", *names, "AUC wider by", "AUC's error", "One patient"]
    for position, (name, rule, scenario, fewer) in enumerate(TRAINED):
        rng = np.random.default_rng([3, position])
        frame, true_risk = rules.patients(rule, 30_000, rng, scenario.censored)
        new, found, hits = rules.dataset(frame), [], {metric: [] for metric in names}
        for seed in range(replicates // fewer):
            data = rules.dataset(rules.patients(rule, scenario.patients, rng, scenario.censored)[0])
            fitter = Fitter(Threads(1))
            comparison = compare(data, Recipe(models=(name,), seed=seed), fitter)
            model, own = train_model(comparison, name, fitter), comparison.results[name].metrics()
            x = model.schema.encode(frame)
            truth = measure(new.observed, model.pipeline.risk(x), model.threshold)
            fixed = as_if_fixed(own)
            auc, narrow = own["auc"], fixed["auc"]
            lower, upper = model.interval(x[:500])
            found.append(
                [
                    (auc.upper - auc.lower) / (narrow.upper - narrow.lower) - 1,
                    auc.estimate - truth["auc"].estimate,
                    np.mean((lower <= true_risk[:500]) & (true_risk[:500] <= upper)),
                ]
            )
            for metric in names:
                if metric in truth.names and (value := truth[metric].estimate) is not None:
                    hits[metric].append([holds(each[metric], value) for each in (own, fixed)])
        wider, error, patient = np.mean(found, axis=0)
        shares = (
            "{:.0f} ({:.0f})".format(*100 * np.mean(each, axis=0)) if each else ""
            for each in hits.values()
        )
        rest = f"{wider:.0%}", f"{error:+.3f}", f"{100 * patient:.0f}"
        yield [name, rule, scenario.title, *shares, *rest]


if __name__ == "__main__":
    tables = {"test-data": on_test_data, "differences": differences, "trained": trained}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=tables, help="Default: all.")
    parser.add_argument("--replicates", type=int, default=2000)
    options = parser.parse_args()
    with threadpool_limits(1):
        for table in [options.table] if options.table else tables:
            lines = tables[table](options.replicates)
            heading(table, *next(lines))
            for cells in lines:
                line(*cells)
