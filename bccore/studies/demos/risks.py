"""Two demos on cross-validated risks: thresholds with prevalence, and calibration."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, logit

from bccore.cohorts.loading import load_dataset
from bccore.data.observed import Observed
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.statistic import Statistic
from bccore.models.recipe import Recipe
from bccore.validation.crossfit import compare

PATIENTS = 1_000
THRESHOLDS = range(2, 71)  # per cent; beyond these a cell of the table is almost empty


@dataclass(frozen=True, eq=False)
class Screening:
    """A test at one threshold, where the event has some prevalence."""

    test: Metrics  # in the cohort
    thousand: Metrics  # the expected calls among PATIENTS people, rounded
    accuracy: float
    ppv: float | None


@cache
def cohort_risks(cohort: str) -> Metrics:
    """Logistic regression on the logarithms of the continuous columns."""
    recipe = Recipe(models=("logistic",), transform="box-cox", lam=0)
    return compare(load_dataset(cohort), recipe).results["logistic"].metrics()


@cache
def dor_by_threshold() -> dict[float, Statistic]:
    return {at / 100: cohort_risks("gamma").at(at / 100)["dor"] for at in THRESHOLDS}


def screening(threshold: float, prevalence: float) -> Screening:
    test = cohort_risks("gamma").at(threshold)
    sensitivity, specificity = test.tp / (test.tp + test.fn), test.tn / (test.tn + test.fp)
    events = round(PATIENTS * prevalence)
    found, cleared = round(events * sensitivity), round((PATIENTS - events) * specificity)
    person = np.arange(PATIENTS)
    flagged = (person < found) | (person >= events + cleared)
    return Screening(
        test,
        measure(Observed(person < events), flagged.astype(float), 0.5),
        prevalence * sensitivity + (1 - prevalence) * specificity,
        test.confusion.predictive_values(prevalence)[0].estimate,
    )


def screening_sentence(state: Screening, prevalence: float) -> str:
    return (
        f"Among {PATIENTS:,} people this test is {state.accuracy:.1%} accurate; flagging nobody "
        f"is {1 - prevalence:.0%} accurate. The threshold moves the point along the ROC curve. "
        "Prevalence moves accuracy and PPV, but not the ROC curve or the DOR."
    )


@cache
def distorted(stretch: float, odds_factor: float) -> Metrics:
    """The same order of patients, with log-odds stretched about the event rate, then shifted."""
    sound = cohort_risks("rotterdam")
    centre = logit(sound.observed.event_rate)
    odds = centre + stretch * (logit(sound.risks) - centre) + np.log(odds_factor)
    return measure(sound.observed, expit(odds), 0.5)


def calibration_lesson(stretch: float, odds_factor: float) -> str:
    sound, changed = cohort_risks("rotterdam"), distorted(stretch, odds_factor)
    if (stretch, odds_factor) == (1, 1):
        return (
            "These risks are calibrated: the curve stays near the diagonal. Move either slider, "
            "and watch the ROC curve."
        )
    highest = sound.risks[0] >= np.quantile(sound.risks, 0.8)
    return (
        f"The fifth of patients at highest risk are told {changed.risks[0, highest].mean():.0%} on "
        f"average, and {sound.observed.take(highest).event_rate:.0%} of them have the event. The "
        f"AUC is still {changed['auc'].estimate:.3f}: it sees only the order of the risks."
    )
