"""Are risks right under staggered entry and competing deaths? Run: python -m benchmarks.follow_up

Patients enter over ten years and follow-up closes in the eleventh. The horizon is five years.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bccore.cohorts.loading import load_dataset
from bccore.data.roles import Roles
from bccore.evaluation.censoring import judged
from bccore.evaluation.metrics import measure
from bccore.models.course import course
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.effects import effects
from bccore.validation.final import train_model

HORIZON = 5.0
SCENARIOS = ("null drug", "year", "competing", "crossing")
_STEP = 0.02
_TIMES = np.arange(0, 11 + _STEP, _STEP)


@dataclass(frozen=True)
class Cohort:
    frame: pd.DataFrame
    recent: np.ndarray
    incidence: np.ndarray  # each patient's true one, at each of _TIMES

    def truth(self, time=HORIZON):
        return self.incidence[:, round(time / _STEP)]

    @property
    def data(self):
        roles = Roles("outcome", ("dead",), "years", HORIZON, "years", keep=tuple(self.frame)[:-2])
        others = ("other",) if (self.frame["outcome"] == "other").any() else ()
        return load_dataset(self.frame, replace(roles, competing=others))


def simulate(scenario, rows=3000, seed=0):
    """A drug with no effect goes to 80% of those who enter after year 6, and to 10% before."""
    rng = np.random.default_rng(seed)
    entry, age = rng.uniform(0, 10, rows), rng.normal(64, 13, rows).clip(25, 95)
    recent, nodes, receptor = (
        entry > 6,
        rng.negative_binomial(1, 0.25, rows),
        rng.random(rows) < 0.7,
    )
    frame = pd.DataFrame({"age": age.round(), "nodes": nodes, "receptor": receptor * 1})
    frame["drug"] = (rng.random(rows) < np.where(recent, 0.8, 0.1)) * 1
    log_hazard = (-3.3 + 0.6 * np.log1p(nodes) + 0.01 * (age - 64))[:, None] + 0 * _TIMES
    # Where hazards cross, the receptor protects for three years and then harms.
    early = (_TIMES < 3) | (scenario != "crossing")
    log_hazard -= (receptor[:, None] - 0.7) * np.where(early, 0.9, -0.7)
    if scenario == "year":
        frame["year"] = 2000 + entry.astype(int)
        log_hazard -= 0.05 * (entry.astype(int)[:, None] - 4.5)
    event = _STEP * np.exp(log_hazard)
    other = _STEP * np.exp(-4.2 + 0.11 * (age - 64))[:, None] * (scenario == "competing")
    built_up = np.cumsum(event + other, axis=1)
    incidence = np.cumsum(-np.diff(np.exp(-built_up), prepend=1) * event / (event + other), axis=1)

    step = (built_up < rng.exponential(size=(rows, 1))).sum(axis=1)
    time = _STEP * (step + rng.random(rows))
    share = (event / (event + other))[np.arange(rows), step.clip(0, len(_TIMES) - 1)]
    seen, own = time < 11 - entry, rng.random(rows) < share
    frame["outcome"] = np.select([seen & own, seen], ["dead", "other"], "alive")
    frame["years"] = np.minimum(time, 11 - entry)
    return Cohort(frame, recent, np.pad(incidence, ((0, 0), (1, 0))))


def artefact(cohort):
    """The true risks, with the odds tripled for those who had the drug."""
    odds = cohort.truth() / (1 - cohort.truth()) * np.where(cohort.frame["drug"], 3.0, 1.0)
    return odds / (1 + odds)


def lead_of_truth(cohort):
    """In AUC and in Brier score, over the artefact."""
    encoded = EncodedData.of(cohort.data)
    some = judged(encoded.x, encoded.schema.categorical, encoded.observed)
    true, false = (
        measure(some.observed, r[some.rows], 0.5) for r in (cohort.truth(), artefact(cohort))
    )
    return true["auc"].estimate - false["auc"].estimate, false["brier"].estimate - true[
        "brier"
    ].estimate


def _run(scenario, seed):
    cohort, fitter = simulate(scenario, seed=seed), Fitter()
    comparison = compare(cohort.data, Recipe(seed=seed), fitter)
    groups = {"all": slice(None), "recent": cohort.recent, "over 80": cohort.frame["age"] > 80}
    errors = {
        name: {
            key: (result.held_out[0] - cohort.truth())[rows].mean() for key, rows in groups.items()
        }
        for name, result in comparison.results.items()
    }
    times = HORIZON * np.array([0.4, 1, 2])
    for name in ("cox", "xgboost", "average"):
        model = train_model(comparison, name, fitter)
        curves = course(model, model.schema.encode(comparison.data.frame), times)
        for at, time in enumerate(times):
            truth = cohort.truth(time)
            errors[name][f"curve at {time:g}"] = np.abs(curves.risk[:, at] - truth).mean()
            inside = (curves.lower[:, at] <= truth) & (truth <= curves.upper[:, at])
            errors[name][f"band at {time:g}"] = inside.mean()
    ratio = next(each.ratio for each in effects(comparison, "logistic") if each.column == "drug")
    auc, brier = lead_of_truth(cohort)
    print(
        f"{scenario}, seed {seed}: the drug's odds ratio is {ratio.estimate:.2f} "
        f"({ratio.lower:.2f} to {ratio.upper:.2f}); {comparison.design.extrapolated} not judged; "
        f"the truth leads by {auc:.3f} in AUC and {brier:.4f} in Brier score"
    )
    return pd.DataFrame(errors).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    for scenario in SCENARIOS:
        runs = pd.concat([_run(scenario, seed) for seed in seeds]).groupby(level=0, sort=False)
        table = runs.mean().assign(**{"recent, worst": runs["recent"].agg(lambda e: e.abs().max())})
        print(table.round(3).to_string(na_rep=""), end="\n\n", flush=True)
