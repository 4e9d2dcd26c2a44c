"""SHAP for stacking against shap's PermutationExplainer. Run: python -m benchmarks.shap_speed

Both explain the same calibrated risk, for the same patients and background, on one core and after
a warm-up. For each of bccore's tolerances, shap gets a budget at which it is only just less
precise, so the ratio of times is at equal or lower error. SEER is downloaded unless it is in
BCCORE_DATA_DIR.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import shap
from threadpoolctl import threadpool_limits

from bccore.arrays import Floats
from bccore.cohorts.loading import load_dataset
from bccore.explanations.shapley import TOLERANCE, explain
from bccore.models.model import Model
from bccore.models.recipe import Recipe
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.final import train_model

SHAP_DEFAULT_EVALS = 500
MOST_EXACT_COLUMNS = 14
REFERENCE_ORDERS = 250  # for each background patient, each walked in both directions


@dataclass(frozen=True)
class Timing:
    milliseconds: float  # of CPU time, for each patient
    error: float  # relative L1

    def __str__(self) -> str:
        return f"{self.milliseconds:8.1f} ms {self.error:6.2%}"


def true_values(model: Model, x: Floats, rng: np.random.Generator) -> Floats:
    """Owes nothing to bccore's sampler: shap's enumeration, or else very many random orders."""
    width = x.shape[1]
    if width <= MOST_EXACT_COLUMNS:
        return shap.ExactExplainer(model.pipeline.risk, model.background)(x, silent=True).values
    values = np.zeros(x.shape)
    for total, row in zip(values, x, strict=True):
        for other in model.background:
            ranks = rng.random((REFERENCE_ORDERS, width)).argsort(axis=1)
            ranks = np.vstack([ranks, width - 1 - ranks])
            mixed = np.where(ranks[:, None] < np.arange(width + 1)[:, None], row, other)
            risks = model.pipeline.risk(mixed.reshape(-1, width)).reshape(len(ranks), -1)
            total += np.take_along_axis(np.diff(risks), ranks, axis=1).mean(axis=0)
    return values / len(model.background)


def measure(method: Callable[[Floats], Floats], x: Floats, truth: Floats) -> Timing:
    start = time.process_time()
    values = method(x)
    milliseconds = 1000 * (time.process_time() - start) / len(x)
    return Timing(milliseconds, np.abs(values - truth).sum() / np.abs(truth).sum())


def race(cohort: str, patients: int, seed: int) -> None:
    data, fitter, rng = load_dataset(cohort), Fitter(), np.random.default_rng(seed)
    model = train_model(compare(data, Recipe(models=("stacking",)), fitter), "stacking", fitter)
    rows = model.schema.encode(data.frame.iloc[rng.choice(len(data), patients + 2, replace=False)])
    warm_up, x = rows[:2], rows[2:]
    truth = true_values(model, x, rng)
    explainer = shap.PermutationExplainer(model.pipeline.risk, model.background, seed=seed)
    evals_an_order = 2 * x.shape[1] + 1

    def theirs(orders: int, x: Floats) -> Floats:
        return explainer(x, max_evals=orders * evals_an_order, silent=True).values

    def ours(tolerance: float, x: Floats) -> Floats:
        return explain(model, x, tolerance, jobs=1).contributions

    default_orders = SHAP_DEFAULT_EVALS // evals_an_order
    theirs(default_orders, warm_up)
    ours(TOLERANCE, warm_up)
    default = measure(partial(theirs, default_orders), x, truth)
    print(f"\n{data.name}: {x.shape[1]} columns, {patients} patients. Time and error a patient.")
    print(f"shap's defaults {default}\n")
    print(f"{'tolerance':15} {'bccore':>18} {'shap, as precise':>18} {'orders':>7} {'ratio':>7}")
    for tolerance in (TOLERANCE, 0.05, 1.0):
        fast = measure(partial(ours, tolerance), x, truth)
        # shap's error falls with the root of its budget. Cut that until it is the less precise.
        orders = max(1, int(default_orders * (default.error / fast.error) ** 2))
        while (
            slow := measure(partial(theirs, orders), x, truth)
        ).error < fast.error and orders > 1:
            orders = int(0.85 * orders)
        name = f"{tolerance:g}{' (default)' * (tolerance == TOLERANCE)}"
        ratio = slow.milliseconds / fast.milliseconds
        print(f"{name:15} {fast} {slow} {orders:7} {ratio:6.1f}×", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="*", default=["seer", "wdbc"])
    parser.add_argument("--patients", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.cohorts:
            race(name, arguments.patients, arguments.seed)
