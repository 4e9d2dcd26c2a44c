"""Predicting one gene's expression and state from the clinical record, and judging that."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bccore.arrays import Floats, Ints, sample_rows
from bccore.compute.libraries import library
from bccore.data.observed import Observed
from bccore.data.splits import deal
from bccore.evaluation.influence import Estimate, Sampling, average
from bccore.evaluation.regression import fit_logistic
from bccore.evaluation.statistic import Statistic

STATES = {-1: "Under-expressed", 0: "Transition", 1: "Over-expressed"}
LASSO_FOLDS = 5
LASSO_ROWS = 20_000
FEWEST_MEASURED = 10
PENALTIES = np.geomspace(1, 0.01, 20)  # as shares of the least that keeps no column
LEAST_GAIN = 1.645  # standard errors by which a LASSO must beat the mean, or be replaced by it


@dataclass(frozen=True, eq=False)
class GeneModel:
    """Takes prepared clinical rows. The states are the thirds of measured training expression."""

    coefficients: Floats
    intercept: float
    cuts: Floats
    state_lines: Floats  # slope and intercept, on the prediction, of the odds of passing each cut

    def predict(self, z: Floats) -> Floats:
        return z @ self.coefficients + self.intercept

    def probabilities(self, z: Floats) -> Floats:
        """A column for each of STATES."""
        slopes, intercepts = self.state_lines.T
        above = expit(self.predict(z)[:, None] * slopes + intercepts)
        return -np.diff(np.minimum.accumulate(above, axis=1), prepend=1, append=0)

    def likeliest_state(self, z: Floats) -> Ints:
        return self.likeliest_of(self.probabilities(z))

    def likeliest_of(self, probabilities: Floats) -> Ints:
        if not self.coefficients.any():
            return np.zeros(len(probabilities), dtype=np.intp)
        return probabilities.argmax(axis=1) - 1

    def state_of(self, expression: Floats) -> Ints:
        return (expression[:, None] > self.cuts).sum(axis=1) - 1


def fit_gene(z: Floats, expression: Floats, groups: Ints | None, seed: int) -> GeneModel:
    """The LASSO (Tibshirani 1996) on the rows where the gene was measured.

    Cross-validation within these rows chooses the penalty, and its held-out predictions teach
    the states' probabilities.
    """
    rows = np.flatnonzero(~np.isnan(expression))
    rows = rows[sample_rows(len(rows), LASSO_ROWS, seed)]
    z, y = z[rows], expression[rows]
    if len(y) < FEWEST_MEASURED:
        level = float(y.mean()) if len(y) else 0.0
        return GeneModel(np.zeros(z.shape[1]), level, np.full(2, level), np.zeros((2, 2)))
    cuts = np.quantile(y, [1 / 3, 2 / 3])
    coefficients, held_out = _lasso(z, y, None if groups is None else groups[rows], seed)

    centre, spread = held_out.mean(), y.std() or 1.0
    design = np.column_stack([(held_out - centre) / spread, np.ones(len(y))])
    lines = []
    for cut in cuts:
        fit = fit_logistic(design, (y > cut).astype(float), np.ones(len(y)), 0.1 * np.eye(2))
        slope, intercept = fit.coefficients
        lines.append((slope / spread, intercept - slope * centre / spread))
    return GeneModel(coefficients, y.mean() - z.mean(axis=0) @ coefficients, cuts, np.array(lines))


def _lasso(z: Floats, y: Floats, groups: Ints | None, seed: int) -> tuple[Floats, Floats]:
    """The coefficients, and each row's held-out prediction at the chosen penalty."""
    nothing = np.zeros(z.shape[1]), np.full(len(y), y.mean())
    largest = np.abs((y - y.mean()) @ z).max(initial=0) / len(y)
    fold = deal(np.zeros(len(y), dtype=np.intp), groups, LASSO_FOLDS, seed)
    if largest < 1e-12 or not fold.any():
        return nothing
    predicted, means = np.empty((len(y), len(PENALTIES))), np.empty(len(y))
    for index in np.unique(fold):
        held = fold == index
        path = _path(z[~held], y[~held], largest * PENALTIES)
        means[held] = y[~held].mean()
        predicted[held] = (z[held] - z[~held].mean(axis=0)) @ path + means[held, None]
    errors = (predicted - y[:, None]) ** 2
    best = int(errors.mean(axis=0).argmin())
    gain = (means - y) ** 2 - errors[:, best]
    if gain.mean() <= LEAST_GAIN * gain.std() / np.sqrt(len(y)):
        return nothing
    return _path(z, y, largest * PENALTIES[: best + 1])[:, -1], predicted[:, best]


def _path(z: Floats, y: Floats, penalties: Floats) -> Floats:
    lasso_path = library("sklearn.linear_model").lasso_path
    centred = z - z.mean(axis=0), y - y.mean()
    return lasso_path(*centred, alphas=penalties, precompute=True, max_iter=100_000)[1]


def r_squared(measured: Floats, predicted: Floats, groups: Ints | None) -> Statistic:
    """1 - squared error / variance, averaged over the rows of `predicted`, which are repeats.

    It is negative where the predictions are worse than the mean. The interval is from the
    ratio's influence function.
    """
    spread = (measured - measured.mean()) ** 2
    total = spread.sum()
    estimates = []
    for errors in (measured - predicted) ** 2:
        unexplained = float(errors.sum() / total)
        estimates.append(Estimate(1 - unexplained, (unexplained * spread - errors) / total))
    return _sampling(len(measured), groups).wald(average(estimates), high=1.0)


def adjusted_r_squared(model: GeneModel, z: Floats, expression: Floats) -> float | None:
    """Ezekiel's (1930) adjustment of R² on the rows that were fitted: the paper's statistic."""
    known = ~np.isnan(expression)
    measured, fitted = expression[known], model.predict(z[known])
    freedom = len(measured) - np.count_nonzero(model.coefficients) - 1
    if freedom <= 0:
        return None
    return float(1 - ((measured - fitted) ** 2).sum() / freedom / measured.var(ddof=1))


def agreement(measured: Floats, predicted: Floats, groups: Ints | None) -> Statistic:
    """The share of patients given their measured state, with Wilson's (1927) interval."""
    sampling = _sampling(measured.shape[1], groups)
    share = sampling.mean((measured == predicted).mean(axis=0))
    return sampling.wilson(share, np.ones(measured.shape[1]))


def _sampling(rows: int, groups: Ints | None) -> Sampling:
    """Expression is not censored, whatever became of the patient."""
    return Sampling(Observed(np.zeros(rows, dtype=bool), groups=groups))
