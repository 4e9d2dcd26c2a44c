"""Which model to use, and whether two runs really differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.evaluation.metrics import METRICS, Metrics, measure
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.wording import UNDEFINED, show
from bccore.models.catalogue import CATALOGUE
from bccore.validation.comparison import Comparison

COLUMNS = ("auc", "brier", "sensitivity", "specificity", "accuracy", "f1", "mcc", "dor")
BASELINE = "No skill"
SIGNIFICANCE = 0.05
SMALL_GAP = 0.02  # in AUC: not worth a more complex model unless a test finds it


@dataclass(frozen=True)
class Recommendation:
    model: str
    best: str  # the highest AUC
    sentence: str


@dataclass(frozen=True)
class RunDifference:
    """One model's AUC in a run, minus its AUC in the reference run."""

    run: int  # position among the other runs
    model: str
    difference: Statistic
    p: float | None  # adjusted by Holm's method for all the differences taken together


def ranked(comparison: Comparison) -> list[str]:
    """By AUC, best first. Of equals, the simpler comes first."""
    results = comparison.results
    return sorted(results, key=lambda name: -(results[name].metrics()["auc"].estimate or 0))


def recommend(comparison: Comparison) -> Recommendation | None:
    """The simplest model whose AUC is not measurably below the best, by paired, adjusted tests.

    On a small table those tests miss large gaps, so its AUC must also lie within one standard
    error of the best (Breiman et al. 1984), or within SMALL_GAP. Where any model that passes the
    tests beats chance, so must this one.
    """
    results = comparison.results
    if not results:
        return None
    order = ranked(comparison)
    best = order[0]
    pairs = {n: Paired(results[best].metrics(), results[n].metrics()) for n in results if n != best}
    adjusted = dict(zip(pairs, holm([pair.p for pair in pairs.values()]), strict=True))
    aucs = {name: result.metrics()["auc"] for name, result in results.items()}
    passed = [name for name in results if name == best or (adjusted[name] or 0) >= SIGNIFICANCE]
    outdone = _outdone(passed, aucs)
    adequate = [name for name in passed if name not in outdone]
    skilled = [name for name in adequate if _beats_chance(aucs[name])]
    close = (name for name in skilled if name == best or _is_close(pairs[name]))
    model = next(close, min(skilled, key=order.index)) if skilled else adequate[0]

    title, auc, top = results[model].title, aucs[model], aucs[best]
    if not skilled:
        sentence = (
            f"No model is measurably better than chance: the best AUC is {show(top, 'auc')}. "
            f"{title} is the simplest that does about as well, but none should be relied on."
        )
    elif len(results) == 1:
        sentence = f"{title} has an AUC of {show(auc, 'auc')}."
    elif model != skilled[0]:
        sentence = (
            f"Use {title}: with an AUC of {show(auc, 'auc')}, it is the simplest model that is "
            f"close to the best and not measurably worse. {results[skilled[0]].title} is simpler, "
            f"but trails the best by {show(pairs[skilled[0]].auc_difference, 'auc')}: too much to "
            "ignore, though it could be chance."
        )
    elif model != adequate[0]:
        sentence = (
            f"Use {title}: with an AUC of {show(auc, 'auc')}, it is the simplest model that is "
            "measurably better than chance and not measurably worse than any other."
        )
    elif model == best:
        simplest = next(iter(results)) == best
        sentence = f"Use {title}: it has the highest AUC, {show(auc, 'auc')}, and " + (
            "is also the simplest model." if simplest else "each simpler model is measurably worse."
        )
    else:
        sentence = (
            f"Use {title}: with an AUC of {show(auc, 'auc')}, it is the simplest model that is "
            f"not measurably worse than the best, {results[best].title}. The gap is "
            f"{show(pairs[model].auc_difference, 'auc')}."
        )
        if (pairs[model].auc_difference.lower or 0) > 0:
            sentence += (
                f" Luck could give the best of {len(results)} models that lead, but it may be "
                f"real: consider {results[best].title} too."
            )
    if outdone and passed.index(outdone[0]) < passed.index(model):
        sentence += (
            f" {results[outdone[0]].title} is passed over: it does little or no better than a "
            "simpler model that is measurably worse."
        )
    return Recommendation(model, best, sentence)


def _outdone(passed: list[str], aucs: Mapping[str, Statistic]) -> list[str]:
    """Those nearer to a simpler model that failed than to the best. Being unlike the best, they
    pass only because their test has less power.
    """
    values = {name: auc.estimate or 0 for name, auc in aucs.items()}
    top, least, outdone = max(values.values()), 0.0, []
    for name, value in values.items():
        if name not in passed:
            least = max(least, (value + top) / 2)
        elif value < least:
            outdone.append(name)
    return outdone


def _is_close(pair: Paired) -> bool:
    """The standard error is that of the first AUC, with its risks taken as fixed."""
    first = pair.a.estimate("auc")
    gap = first.value - pair.b.estimate("auc").value
    return gap <= max(pair.a.sampling.error(first), SMALL_GAP)


def _beats_chance(auc: Statistic) -> bool:
    return auc.estimate == 1 or (auc.lower or 0) > 0.5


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
    results = comparison.results.values()
    return [f"{r.title} is approximated at this size: {r.note}." for r in results if r.note]


def notes(comparison: Comparison) -> list[str]:
    return [*failures(comparison), *approximations(comparison)]


def can_pair(a: Comparison, b: Comparison) -> bool:
    """Whether both runs scored the same patients on the same outcome."""
    return (
        (a.data.name, a.data.outcome) == (b.data.name, b.data.outcome)
        and np.array_equal(a.design.rows, b.design.rows)
        and np.array_equal(a.observed.labels, b.observed.labels)
        and np.array_equal(a.observed.weights, b.observed.weights)
    )


def run_differences(reference: Comparison, others: Sequence[Comparison]) -> list[RunDifference]:
    """Paired differences for each model in common with the reference, in the runs that pair."""
    pairs = {
        (run, name): Paired(result.metrics(), reference.results[name].metrics())
        for run, other in enumerate(others)
        if can_pair(reference, other)
        for name, result in other.results.items()
        if name in reference.results
    }
    adjusted = holm([pair.p for pair in pairs.values()])
    return [
        RunDifference(*key, pair.auc_difference, p)
        for (key, pair), p in zip(pairs.items(), adjusted, strict=True)
    ]
