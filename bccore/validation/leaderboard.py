"""The models of a run side by side, and whether two runs really differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.evaluation.censoring import LEAST_CHANCE
from bccore.evaluation.metrics import METRICS, Metrics, measure
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.wording import UNDEFINED, show
from bccore.models.catalogue import CATALOGUE
from bccore.phrases import joined
from bccore.validation.comparison import Comparison

COLUMNS = ("auc", "brier", "sensitivity", "specificity", "accuracy", "f1", "mcc", "dor")
BASELINE = "No skill"
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class RunDifference:
    """One model's AUC in a run, minus its AUC in the reference run."""

    run: int  # position among the other runs
    model: str
    difference: Statistic
    p: float | None  # adjusted by Holm's method for all the differences taken together


def ranked(comparison: Comparison) -> list[str]:
    """By Brier score, best first. Of equals, the simpler comes first."""
    results = comparison.results
    return sorted(results, key=lambda name: results[name].metrics()["brier"].estimate or 0)


def baseline(comparison: Comparison) -> Metrics:
    """Everyone gets the cohort's event rate, and is called whichever outcome is the commoner."""
    observed = comparison.observed
    return measure(observed, np.full(len(observed), observed.event_rate), 0.5)


def leaderboard(
    comparison: Comparison, columns: Sequence[str] = COLUMNS, intervals: bool = False
) -> pd.DataFrame:
    """As text, best first, above the baseline. The AUC always has its interval."""
    rows = {
        comparison.results[name].title: comparison.results[name].metrics()
        for name in ranked(comparison)
    } | {BASELINE: baseline(comparison)}

    def cell(title: str, name: str) -> str:
        statistic = rows[title][name]
        # The baseline calls everyone the same, so it has no odds ratio to correct.
        if statistic.estimate is None or (title, name) == (BASELINE, "dor"):
            return UNDEFINED
        if title != BASELINE and (intervals or name == "auc"):
            return show(statistic, name)
        return METRICS[name].format(statistic.estimate)

    cells = {METRICS[name].label: [cell(title, name) for title in rows] for name in columns}
    return pd.DataFrame({"Model": list(rows), **cells})


def failures(comparison: Comparison) -> list[str]:
    return [f"{CATALOGUE[name].title} failed. {why}" for name, why in comparison.failures.items()]


def approximations(comparison: Comparison) -> list[str]:
    results, first = comparison.results.values(), comparison.design.folds[0].outer
    each = [f"{r.title} is approximated at this size: {r.note}." for r in results if r.note]
    if first.spare is None:
        return each
    shared = (
        f"In a table this long, each fit learns from about {len(first.train):,} rows and is "
        f"calibrated on {len(first.spare):,} others."
    )
    return [shared, *each]


def extrapolation(comparison: Comparison) -> list[str]:
    """Who is not judged, and why."""
    if not (count := comparison.design.extrapolated):
        return []
    follow_up, data = comparison.design.judged.follow_up, comparison.data
    assert follow_up is not None
    columns = dict.fromkeys(data.predictors[at].title for at in follow_up.columns)
    return [
        f"Going by {joined(columns)}, {count:,} of the {len(data):,} patients had less than a "
        f"{LEAST_CHANCE:.0%} chance of being followed to the horizon. Models learn from them and "
        "give them a risk, but it is an extrapolation: every figure here is for the others."
    ]


def notes(comparison: Comparison) -> list[str]:
    return [*failures(comparison), *extrapolation(comparison), *approximations(comparison)]


def can_pair(a: Comparison, b: Comparison) -> bool:
    """Whether both runs scored the same patients on the same outcome."""
    return (
        (a.data.name, a.data.outcome) == (b.data.name, b.data.outcome)
        and np.array_equal(a.design.scored, b.design.scored)
        and np.array_equal(a.data.observed.labels, b.data.observed.labels)
        and np.array_equal(a.data.observed.weights, b.data.observed.weights)
    )


def pair_across(a: Comparison, b: Comparison, name: str) -> Paired:
    """One model in two runs, judged alike: as the run with more predictors judges it."""
    plan = max(a, b, key=lambda run: len(run.data.predictors)).design
    first, second = (run.results[name].judged_as(plan).metrics() for run in (a, b))
    return Paired(first, second)


def run_differences(reference: Comparison, others: Sequence[Comparison]) -> list[RunDifference]:
    """Paired differences for each model in common with the reference, in the runs that pair."""
    pairs = {
        (run, name): pair_across(other, reference, name)
        for run, other in enumerate(others)
        if can_pair(reference, other)
        for name in other.results
        if name in reference.results
    }
    adjusted = holm([pair.p for pair in pairs.values()])
    return [
        RunDifference(*key, pair.auc_difference, p)
        for (key, pair), p in zip(pairs.items(), adjusted, strict=True)
    ]
