"""Whether risks can be taken at face value, and the scores that judge them as probabilities."""

import numpy as np
from scipy.special import expit, logit

from bccore.arrays import Floats
from bccore.evaluation.influence import Estimate, Sampling, Undefined
from bccore.evaluation.regression import Regression, fit_logistic


def brier(sampling: Sampling, risk: Floats) -> Estimate:
    """The mean squared difference between outcome and risk (Brier 1950; Graf et al. 1999)."""
    sampling.need_follow_up()
    return sampling.mean((sampling.observed.labels - risk) ** 2)


def log_loss(sampling: Sampling, risk: Floats) -> Estimate:
    """Minus the mean natural log of the chance given to what happened (Good 1952)."""
    sampling.need_follow_up()
    weights, _ = weighted_log_odds(sampling, risk)
    chance = np.where(sampling.observed.labels, risk, 1 - risk)
    return sampling.mean(-np.log(np.where(weights > 0, chance, 1.0)))


def oe_ratio(sampling: Sampling, risk: Floats) -> Estimate:
    """The observed share with the event (Aalen-Johansen) over the mean risk."""
    sampling.need_follow_up()
    expected = float(risk.mean())
    if expected < 1e-100:
        raise Undefined("Every risk is 0, so no event was expected.")
    rate = sampling.mean(sampling.observed.labels.astype(float))
    ratio = rate.value / expected
    return Estimate(ratio, (rate.influence - ratio * (risk - expected) / len(risk)) / expected)


def calibration_slope(sampling: Sampling, risk: Floats) -> Estimate:
    """b in the logistic regression logit P(event) = a + b logit(risk) (Cox 1958)."""
    return _last_coefficient(sampling, *fit_calibration(sampling, risk, with_slope=True))


def calibration_in_the_large(sampling: Sampling, risk: Floats) -> Estimate:
    """a in logit P(event) = a + logit(risk): the intercept with the slope held at 1 (Cox 1958)."""
    return _last_coefficient(sampling, *fit_calibration(sampling, risk, with_slope=False))


def fit_calibration(
    sampling: Sampling, risk: Floats, with_slope: bool
) -> tuple[Regression, Floats, Floats]:
    """The regression of outcome on log odds, with its design and its weighted residuals."""
    sampling.need_both_outcomes()
    labels = sampling.observed.labels
    weights, log_odds = weighted_log_odds(sampling, risk)
    cases, controls = log_odds[(weights > 0) & labels], log_odds[(weights > 0) & ~labels]
    if with_slope and np.ptp(risk) < 1e-12:
        raise Undefined("Every patient has the same risk.")
    if not (len(cases) and len(controls)) or (
        with_slope and (cases.min() >= controls.max() or cases.max() <= controls.min())
    ):
        raise Undefined("The risks separate the outcomes completely, so there is no finite value.")
    ones = np.ones(len(risk))
    # Fitted as a departure from perfect calibration, which is where Newton's method starts.
    design = np.stack([ones, log_odds] if with_slope else [ones]).T
    fit = fit_logistic(design, labels, weights, offset=log_odds)
    if not fit.converged:
        raise Undefined("The regression of outcome on risk did not converge.")
    residuals = weights * (labels - expit(log_odds + design @ fit.coefficients))
    coefficients = fit.coefficients + np.arange(design.shape[1])
    return Regression(coefficients, fit.information, True), design, residuals


def _last_coefficient(
    sampling: Sampling, fit: Regression, design: Floats, residuals: Floats
) -> Estimate:
    value = float(fit.coefficients[-1])
    if sampling.simple:
        return Estimate(value, np.zeros(len(design)), float(fit.covariance[-1, -1]))
    return sampling.weighted(value, residuals * (design @ fit.covariance[-1]))


def coefficient_covariance(
    sampling: Sampling, fit: Regression, design: Floats, residuals: Floats
) -> Floats:
    """The fit's own for independent, uncensored rows, and otherwise its sandwich form."""
    if sampling.simple:
        return fit.covariance
    return sampling.sandwich(fit.covariance, design * residuals[:, None])


def weighted_log_odds(sampling: Sampling, risk: Floats) -> tuple[Floats, Floats]:
    """Weights and log odds. A risk of exactly 0 or 1 that came true carries no weight."""
    observed = sampling.observed
    certain = (risk <= 0) | (risk >= 1)
    wrong = np.count_nonzero(certain & observed.known & (observed.labels != (risk >= 1)))
    if wrong:
        raise Undefined(
            f"A risk of exactly 0 or 1 proved wrong in {wrong:,} of the rows, which is an "
            "infinite error on the log scale. Unrounded risks avoid this."
        )
    return observed.weights * ~certain, logit(np.where(certain, 0.5, risk))
