"""Adapting fixed risks to a new population, without scoring a row by what was learned from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import expit, logit

from bccore.arrays import Bools, Floats, Ints
from bccore.data.observed import Observed
from bccore.errors import BccoreError
from bccore.evaluation.calibration import fit_calibration
from bccore.evaluation.influence import Sampling, Undefined
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold

T = TypeVar("T")

FOLDS = 10


@dataclass(frozen=True)
class Recalibration:
    """logit(new risk) = intercept + slope × logit(risk) (Steyerberg et al. 2004)."""

    intercept: float | Floats
    slope: float | Floats

    def apply(self, risk: float | Floats) -> Floats:
        return expit(self.intercept + self.slope * logit(risk))


def fit_recalibration(observed: Observed, risk: Floats, with_slope: bool) -> Recalibration:
    try:
        fitted = fit_calibration(Sampling(observed), risk, with_slope)[0].coefficients
    except Undefined as reason:
        raise BccoreError("These risks cannot be recalibrated.", str(reason)) from None
    return Recalibration(float(fitted[0]), float(fitted[1]) if with_slope else 1.0)


def held_out_recalibration(observed: Observed, risk: Floats, with_slope: bool) -> Recalibration:
    """An intercept and a slope for each row, learned from the other folds."""
    fold, fits = _cross_fit(
        observed, lambda train: fit_recalibration(observed.take(train), risk[train], with_slope)
    )
    intercepts, slopes = np.array([(fit.intercept, fit.slope) for fit in fits]).T
    return Recalibration(intercepts[fold], slopes[fold])


def held_out_thresholds(observed: Observed, risk: Floats, rule: ThresholdRule) -> float | Floats:
    """For risks that come with no training fold: each row's threshold, from the other folds."""
    if not rule.uses_data:
        return choose_threshold(observed, risk, rule)
    fold, thresholds = _cross_fit(
        observed, lambda train: choose_threshold(observed.take(train), risk[train], rule)
    )
    return np.array(thresholds)[fold]


def _cross_fit(observed: Observed, learn: Callable[[Bools], T]) -> tuple[Ints, list[T]]:
    """Each row's fold, and what is learned without each fold. Patients are kept whole."""
    codes = np.arange(len(observed)) if observed.groups is None else observed.groups
    patient = np.unique(codes, return_inverse=True)[1]
    if not patient.any():
        raise BccoreError("One patient is too few to learn from and to test on.")
    fold = (np.random.default_rng(0).permutation(patient.max() + 1) % FOLDS)[patient]
    return fold, [learn(fold != held_out) for held_out in range(fold.max() + 1)]
