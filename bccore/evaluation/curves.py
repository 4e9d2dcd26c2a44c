"""Summaries for drawing, of a few hundred points however many rows there are.

Repeats are averaged at each threshold (Fawcett 2006), so no risks are ever averaged.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from bccore.arrays import Floats
from bccore.data.product_limit import incidence, remaining, staying
from bccore.evaluation.calibration import coefficient_covariance, weighted_log_odds
from bccore.evaluation.influence import Sampling, Z
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.regression import fit_logistic
from bccore.evaluation.splines import restricted_cubic
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.survival import RiskGroup, risk_groups
from bccore.evaluation.thresholds import tally

_MOST_POINTS = 400


@dataclass(frozen=True, eq=False)
class RocCurve:
    """The ROC and precision-recall curves, from the highest threshold to the lowest."""

    thresholds: Floats
    sensitivity: Floats
    specificity: Floats
    ppv: Floats
    auc: Statistic
    average_precision: float


@dataclass(frozen=True, eq=False)
class RiskSpread:
    """The share of each outcome's patients that falls between each pair of edges."""

    edges: Floats
    events: Floats
    non_events: Floats


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    predicted: Floats
    observed: Floats
    lower: Floats
    upper: Floats
    groups: list[RiskGroup]  # of the first repeat


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Net benefit by threshold; NaN where no flagged patient was followed to the horizon."""

    thresholds: Floats
    net_benefit: Floats
    treat_all: Floats


def roc_curve(metrics: Metrics) -> RocCurve:
    """Average precision is the step-wise area under precision by recall. Raises Undefined."""
    metrics.sampling.need_both_outcomes()
    tallies = [tally(metrics.observed, risk) for risk in metrics.risks]
    levels = np.unique(np.concatenate([_spaced(*one) for one in tallies]))[::-1]
    levels = np.append(levels[: -1 : len(tallies)], levels[-1])
    true, false, area = np.zeros(len(levels)), np.zeros(len(levels)), 0.0
    for own_levels, own_true, own_false in tallies:
        reached = np.searchsorted(-own_levels, -levels, side="right")
        true += np.append(0.0, own_true)[reached]
        false += np.append(0.0, own_false)[reached]
        area += np.diff(own_true, prepend=0) @ (own_true / (own_true + own_false)) / own_true[-1]
    rates = true / true[-1], 1 - false / false[-1], true / (true + false)
    return RocCurve(levels, *rates, metrics["auc"], float(area / len(tallies)))


def _spaced(levels: Floats, true: Floats, false: Floats) -> Floats:
    """Thresholds at even distances along the ROC curve, with both ends of any long step."""
    if len(levels) <= _MOST_POINTS:
        return levels
    distance = true / true[-1] + false / false[-1]
    after = np.searchsorted(distance, np.linspace(0, 2, _MOST_POINTS))
    long_step = np.flatnonzero(np.diff(distance) > 2 / _MOST_POINTS)
    return levels[np.append(after, long_step)]


def risk_spread(metrics: Metrics) -> RiskSpread:
    """Histograms of risk by outcome, with censoring weights. Raises Undefined."""
    metrics.sampling.need_both_outcomes()
    observed = metrics.observed
    bins = 40 if len(observed) >= 1000 else 20
    edges = np.linspace(0, max(np.ceil(metrics.risks.max() * 10) / 10, 0.1), bins + 1)
    shares = []
    for kind in (observed.labels, ~observed.labels):
        weights = observed.weights * kind
        counts = np.sum([np.histogram(row, edges, weights=weights)[0] for row in metrics.risks], 0)
        shares.append(counts / counts.sum())
    return RiskSpread(edges, *shares)


def calibration_curve(metrics: Metrics) -> CalibrationCurve:
    """A logistic regression of the outcome on a restricted cubic spline of logit(risk), with a
    pointwise band (Harrell 2015; Van Calster et al. 2016). Raises Undefined.
    """
    metrics.estimate("calibration_slope")  # where that is undefined, so is the curve
    uncertain = metrics.risks[(metrics.risks > 0) & (metrics.risks < 1)]
    low, high = np.quantile(uncertain, [0.005, 0.995])
    # Towards 0 and 1 the log odds run far beyond the knots, and the band would flare.
    grid = np.linspace(max(low, high / 100), min(high, 1 - (1 - low) / 100), 80)
    fits = [_smooth(metrics.sampling, risk, logit(grid)) for risk in metrics.risks]
    log_odds, variance = np.mean(fits, axis=0)
    margin = Z * np.sqrt(np.maximum(variance, 0))
    count = int(np.clip(len(metrics.observed) // 40, 3, 10))
    groups = risk_groups(metrics.observed, metrics.risks[0], count)
    band = expit(log_odds - margin), expit(log_odds + margin)
    return CalibrationCurve(grid, expit(log_odds), *band, groups)


def _smooth(sampling: Sampling, risk: Floats, grid: Floats) -> tuple[Floats, Floats]:
    """The fitted log odds at the grid's log odds, and their variance."""
    labels = sampling.observed.labels
    weights, log_odds = weighted_log_odds(sampling, risk)
    rarer = sampling.observed.smaller_class
    positions = [0.05, 0.35, 0.65, 0.95] if rarer >= 100 else [0.1, 0.5, 0.9]
    # Knots go where the information is, not among risks that are all but certain.
    information = risk * (1 - risk)
    knots = np.unique(np.quantile(log_odds, positions, weights=information, method="inverted_cdf"))
    design, at = restricted_cubic(log_odds, knots), restricted_cubic(grid, knots)
    # A light penalty on the bends keeps the fit finite when a tail holds one outcome only.
    penalty = np.where(np.arange(design.shape[1]) >= 2, np.ptp(knots) ** 2, 0.0)
    fit = fit_logistic(design, labels, weights, penalty, offset=log_odds)
    residuals = weights * (labels - expit(log_odds + design @ fit.coefficients))
    covariance = coefficient_covariance(sampling, fit, design, residuals)
    return grid + at @ fit.coefficients, ((at @ covariance) * at).sum(axis=1)


def decision_curve(metrics: Metrics, thresholds: Floats | None = None) -> DecisionCurve:
    """`confusion.net_benefit` at rising thresholds below 1, without intervals. Raises Undefined."""
    metrics.sampling.need_follow_up()
    grid = np.arange(1, 100) / 100 if thresholds is None else thresholds
    each = [_net_benefits(metrics.sampling, risk, grid) for risk in metrics.risks]
    treat_all = (metrics.observed.event_rate - grid) / (1 - grid)
    return DecisionCurve(grid, np.mean(each, axis=0), treat_all)


def _net_benefits(sampling: Sampling, risk: Floats, grid: Floats) -> Floats:
    observed, passed = sampling.observed, np.searchsorted(grid, risk, side="right")
    if observed.strata is not None or not sampling.censored:
        flagged, true = (
            remaining(np.bincount(passed, weights, len(grid) + 1).astype(float))[1:]
            for weights in (observed.weights, observed.weights * observed.labels)
        )
        return (true - grid * flagged) / (1 - grid) / len(risk)
    # The estimate needs only the order of events and losses; those free of events come last.
    moment = np.searchsorted(np.unique(sampling.time_ranks[~observed.known]), sampling.time_ranks)
    moment[observed.known & ~observed.ended] = size = moment.max() + 1
    order = np.argsort(passed)
    bands = np.split(order, np.searchsorted(passed[order], np.arange(1, len(grid) + 1)))[1:]
    events, ended, leaving = np.zeros((3, size + 1))
    benefit = np.zeros(len(grid))
    for step in reversed(range(len(grid))):
        rows = bands[step]
        np.add.at(events, moment[rows], observed.labels[rows] * 1.0)
        np.add.at(ended, moment[rows], observed.ended[rows] * 1.0)
        np.add.at(leaving, moment[rows], 1.0)
        at_risk = remaining(leaving)
        rate = incidence(events, ended - events, at_risk)[-1]
        benefit[step] = at_risk[0] / len(risk) * (rate - grid[step]) / (1 - grid[step])
        if at_risk[0] and not leaving[-1] and staying(ended, at_risk)[-1] > 0:
            benefit[step] = np.nan
    return benefit


def across_thresholds(metrics: Metrics, name: str, count: int = 25) -> dict[float, Statistic]:
    """An at-threshold metric over the range of thresholds that leaves patients on both sides."""
    low, high = np.quantile(metrics.risks, [0.02, 0.98])
    thresholds = np.unique(np.linspace(low, high, count))
    return {float(threshold): metrics.at(threshold)[name] for threshold in thresholds}
