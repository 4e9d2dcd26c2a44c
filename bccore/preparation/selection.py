"""Feature selection. A score is per input column, so a category is kept or dropped whole."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Bools, Floats, Ints, sample_rows
from bccore.compute.libraries import library

RFE_DROPPED_SHARE = 0.1
RFE_ROWS = 10_000
RFE_COST = 0.1


@dataclass(frozen=True, eq=False)
class Selection:
    """`scores` has one entry for each of `columns`; higher is better."""

    columns: Ints
    scores: Floats
    kept: Ints


def select(
    method: str, z: np.ndarray, labels: Bools, weights: Floats, sources: Ints, keep: int
) -> Selection:
    """Keep the best input columns, given prepared rows and each prepared column's source.

    Rows in float32 stay so in SVM-RFE, which halves its time and memory on a wide table.
    """
    columns, owner = np.unique(sources, return_inverse=True)
    if method == "svm-rfe":
        scores = _elimination_order(z, labels, weights, owner, keep)
    else:
        scores = np.zeros(len(columns))
        score = anova_f if method == "anova" else mutual_information
        np.maximum.at(scores, owner, score(z, labels, weights))
    return Selection(columns, scores, np.sort(columns[np.argsort(-scores, kind="stable")[:keep]]))


def anova_f(z: Floats, labels: Bools, weights: Floats) -> Floats:
    """The one-way F statistic of each column between the two outcomes."""
    share = weights / weights.sum()
    rate = share @ labels
    variance = np.einsum("i,ij,ij->j", share, z, z) - (share @ z) ** 2
    explained = ((share * (labels - rate)) @ z) ** 2 / (rate * (1 - rate))
    return (len(z) - 2) * explained / np.maximum(variance - explained, 1e-12)


def mutual_information(z: Floats, labels: Bools, weights: Floats) -> Floats:
    """Information about the outcome, in nats, in each column cut into equally filled bins."""
    from scipy.special import xlogy

    bins = int(np.clip(np.cbrt(len(z)), 3, 10))
    cuts = np.sort(z, axis=0)[np.arange(1, bins) * len(z) // bins]
    # A cut at the highest value would leave nothing above it.
    cuts = np.where(cuts == z.max(axis=0), np.nextafter(cuts, -np.inf), cuts)
    by_class = np.stack([weights * ~labels, weights * labels]) / weights.sum()
    classes = by_class.sum(axis=1, keepdims=True)
    below = [by_class @ (z <= cut) for cut in cuts]
    joint = np.diff([np.zeros_like(below[0]), *below, classes + 0 * below[0]], axis=0).clip(0)
    margin = joint.sum(axis=1)
    entropies = xlogy(margin, margin).sum(axis=0) + xlogy(classes, classes).sum()
    return xlogy(joint, joint).sum(axis=(0, 1)) - entropies


def _elimination_order(z: Floats, labels: Bools, weights: Floats, owner: Ints, keep: int) -> Floats:
    """SVM-RFE (Guyon et al. 2002): how many input columns were dropped before each one."""
    svm = library("sklearn.svm")
    rows = sample_rows(len(z), RFE_ROWS)
    if len(rows) < len(z):
        z, labels, weights = z[rows], labels[rows], weights[rows]
    # With more columns than rows, the rows' inner products are the smaller problem, and dropping
    # columns only subtracts from them.
    gram = z @ z.T if z.shape[1] > len(z) else None
    alive = np.arange(owner.max() + 1)
    order = np.zeros(len(alive))
    while True:
        active = np.isin(owner, alive)
        if 4 * active.sum() < len(owner):  # later rounds need not read what has been dropped
            z, owner, active = z[:, active], owner[active], active[active]
        if gram is not None and active.sum() > len(z):
            fit = svm.SVC(C=RFE_COST, kernel="precomputed").fit(gram, labels, weights)
            duals = np.zeros(len(z), z.dtype)  # or float32 rows would be copied to float64
            duals[fit.support_] = fit.dual_coef_[0]
            coefficients = (duals @ z)[active]
        else:
            gram = None
            fit = svm.LinearSVC(C=RFE_COST, dual=False, tol=1e-2).fit(z[:, active], labels, weights)
            coefficients = fit.coef_[0]
        strength = np.bincount(owner[active], coefficients**2, len(order))
        alive = alive[np.argsort(strength[alive], kind="stable")]
        order[alive] = np.arange(len(order) - len(alive), len(order))
        if len(alive) <= keep:
            return order
        count = min(len(alive) - keep, max(1, int(RFE_DROPPED_SHARE * len(alive))))
        if gram is not None:
            dropped = z[:, np.isin(owner, alive[:count])]
            gram -= dropped @ dropped.T
        alive = alive[count:]
