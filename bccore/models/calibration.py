"""From base models' scores to a risk. Everything here learns from held-out scores only."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit, softmax

from bccore.arrays import Floats
from bccore.data.observed import Observed
from bccore.evaluation.regression import fit_logistic

Rule = Literal["single", "average", "soft", "hard", "stack"]

RISK_LIMIT = 1e-6
LEAST_SLOPE = 1e-4  # keeps the order of a model that has no skill, and never reverses it
STACKING_PENALTY = 5.0
# Platt doubts one label of each class, which makes a nearly perfect model far too cautious.
DOUBTED_ROWS = 0.25
SLOPE_SPREAD = 0.15  # how far from 1 a trusted model's slope is likely to be
SLOPE_FREEDOM = 2
SHARES = np.linspace(0.025, 0.975, 20)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each member's score becomes log-odds; a rule and a last logistic step join them."""

    rule: Rule
    member_lines: Floats  # a slope and an intercept for each member
    event_rate: float  # a member votes for the event from this risk upwards
    last_line: Floats  # a slope for each joined column, then an intercept
    regression_share: float = 0.5  # of an average; its trees have the rest

    @property
    def line(self) -> tuple[float, float]:
        """For a single model: the slope and the intercept that take its score to log-odds."""
        (slope, intercept), (last_slope, last_intercept) = self.member_lines[0], self.last_line
        return float(slope * last_slope), float(intercept * last_slope + last_intercept)

    def risk(self, scores: Floats) -> Floats:
        joined = _join(self.rule, scores, self.member_lines, self.event_rate, self.regression_share)
        odds = joined @ self.last_line[:-1] + self.last_line[-1]
        return expit(odds).clip(RISK_LIMIT, 1 - RISK_LIMIT)


def fit_calibration(
    rule: Rule, scores: Floats, observed: Observed, trusted: bool = False
) -> Calibration:
    """`scores` has a column for each member. A `trusted` model's are meant as log-odds."""
    unchanged, rate = np.array([1.0, 0.0]), observed.event_rate
    if rule == "single":
        return Calibration(rule, _platt(scores, observed, trusted)[None], rate, unchanged)
    members = scores.T[:, :, None]
    lines = np.array(
        [unchanged if rule == "average" else _platt(m, observed, False) for m in members]
    )
    share = _regression_share(scores, observed) if rule == "average" else 0.5
    last_line = _platt(_join(rule, scores, lines, rate, share), observed, trusted)
    return Calibration(rule, lines, rate, last_line, share)


def _regression_share(scores: Floats, observed: Observed) -> float:
    """Its posterior mean under a Beta(2, 2) prior, which stays near a half on a small table."""
    risks = expit(scores)
    # Each part's chance of what happened.
    regression, trees = (
        np.where(observed.labels, risk, 1 - risk).clip(1e-12)
        for risk in (risks[:, 0], risks[:, 1:].mean(axis=1))
    )
    weights = observed.weights
    if observed.groups is not None:  # a patient's rows are no separate evidence
        weights = weights * len(np.unique(observed.groups)) / len(observed)
    fits = [weights @ np.log(each * regression + (1 - each) * trees) for each in SHARES]
    return float(softmax(np.log(SHARES * (1 - SHARES)) + fits) @ SHARES)


def _join(rule: Rule, scores: Floats, lines: Floats, event_rate: float, share: float) -> Floats:
    odds = scores * lines[:, 0] + lines[:, 1]
    if rule == "soft":
        return logit(expit(odds).mean(axis=1, keepdims=True).clip(1e-12, 1 - 1e-12))
    if rule == "average":
        risk = share * expit(odds[:, :1]) + (1 - share) * expit(odds[:, 1:]).mean(1, keepdims=True)
        return logit(risk.clip(1e-12, 1 - 1e-12))
    if rule == "hard":
        return (odds >= logit(event_rate)).mean(axis=1, keepdims=True)
    return odds


def _platt(scores: Floats, observed: Observed, trusted: bool) -> Floats:
    """Logistic regression on smoothed labels (Platt 1999), with no negative slope.

    A few hundred rows tell a slope only roughly, so a `trusted` score's is drawn towards 1.
    """
    known = observed.known
    scores, labels, weights = scores[known], observed.labels[known], observed.weights[known]
    doubt = DOUBTED_ROWS / (np.where(labels, labels.sum(), (~labels).sum()) + 2 * DOUBTED_ROWS)
    targets = np.where(labels, 1 - doubt, doubt)
    centre, spread = scores.mean(axis=0), scores.std(axis=0)
    spread = np.where(spread > 1e-9, spread, np.inf)
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])

    if trusted and np.isfinite(spread[0]):
        variance = 1.0
        for _ in range(4):  # EM steps for a t prior, which gives way where the rows insist
            penalty = np.array([1 / (variance * spread[0] ** 2), 0])
            fit = fit_logistic(design, targets, weights, penalty, offset=scores[:, 0])
            change, level = fit.coefficients
            square = (change**2 + fit.covariance[0, 0]) / spread[0] ** 2
            variance = (SLOPE_FREEDOM * SLOPE_SPREAD**2 + square) / (SLOPE_FREEDOM + 1)
        if (slope := 1 + change / spread[0]) >= LEAST_SLOPE:
            return np.array([slope, level - (slope - 1) * centre[0]])

    used = np.ones(design.shape[1], dtype=bool)
    while True:
        # Members are nearly collinear, so their weights are drawn towards one another.
        count = used.sum() - 1
        penalty = np.zeros((count + 1, count + 1))
        penalty[:count, :count] = STACKING_PENALTY * (np.eye(count) - 1 / max(count, 1))
        penalty[:count, :count] += 1e-6 * np.eye(count)
        line = np.full(design.shape[1], LEAST_SLOPE)
        line[used] = fit_logistic(design[:, used], targets, weights, penalty).coefficients
        if line[:-1].min() >= LEAST_SLOPE:
            slopes = line[:-1] / spread
            return np.append(slopes, line[-1] - slopes @ centre)
        used[line[:-1].argmin()] = False
