"""The two models that are made of training rows: the SVM and k nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, as_classes, in_blocks, sample_rows, squared_distances
from bccore.compute.libraries import library
from bccore.evaluation.regression import Derivatives, maximise
from bccore.models.learners.base import Training, soft_logit

EXACT_SVM_ROWS = 1_500
SVM_LANDMARKS = 150
SVM_ROWS = 50_000
KNN_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Kernel:
    rows: Floats
    coefficients: Floats
    gamma: float
    intercept: float

    def score(self, z: Floats) -> Floats:
        def decision(block: Floats) -> Floats:
            return _radial(block, self.rows, self.gamma) @ self.coefficients + self.intercept

        return in_blocks(decision, z, len(self.rows))


@dataclass(frozen=True, eq=False)
class Neighbours:
    rows: Floats
    votes: Floats  # each row's weight for the event, and its whole weight
    count: int

    def score(self, z: Floats) -> Floats:
        against = np.vstack([-self.rows.T, (self.rows**2).sum(axis=1) / 2])

        def share(block: Floats) -> Floats:
            far = np.column_stack([block, np.ones(len(block))]) @ against  # in order of distance
            limit = np.partition(far, self.count - 1, axis=1)[:, self.count - 1, None]
            # All rows tied with the last neighbour vote, so neither order nor rounding decides.
            events, total = (np.less_equal(far, limit + 1e-9, out=far) @ self.votes).T
            return events / total

        return soft_logit(in_blocks(share, z, len(self.rows)), 0.5 / self.count)


def fit_svm(rows: Training, cost: float, gamma: float) -> Kernel:
    """A radial SVM with balanced classes; on long tables, its Nyström approximation."""
    gamma = gamma or 0.12 / max(float(rows.z.var(axis=0).sum()), 1e-9)
    balance = 0.5 / np.array([1 - rows.event_rate, rows.event_rate])
    if rows.cohort_rows <= EXACT_SVM_ROWS:
        used, labels, weights = as_classes(rows.labels)
        svm = library("sklearn.svm").SVC(C=cost, gamma=gamma)
        fit = svm.fit(rows.z[used], labels, weights * balance[labels * 1])
        return Kernel(fit.support_vectors_, fit.dual_coef_[0], gamma, float(fit.intercept_[0]))

    landmarks = rows.z[sample_rows(len(rows.z), SVM_LANDMARKS, rows.seed)]
    some = sample_rows(len(rows.z), SVM_ROWS, rows.seed)
    x = np.column_stack([_radial(rows.z[some], landmarks, gamma), np.ones(len(some))])
    against, toward = cost * balance[:, None] * np.stack([1 - rows.labels[some], rows.labels[some]])

    def squared_hinge(coefficients: Floats) -> tuple[float, Derivatives]:
        decision = x @ coefficients
        short, over = np.maximum(1 - decision, 0), np.maximum(1 + decision, 0)

        def derivatives() -> tuple[Floats, Floats]:
            weighted = x * np.sqrt(2 * (toward * (short > 0) + against * (over > 0)))[:, None]
            return 2 * (toward * short - against * over) @ x, weighted.T @ weighted

        return -float(toward @ short**2 + against @ over**2), derivatives

    norm = np.pad(_radial(landmarks, landmarks, gamma), (0, 1)) + 1e-7 * np.eye(x.shape[1])
    fitted = maximise(squared_hinge, x, norm, tolerance=1e-2).coefficients
    return Kernel(landmarks, fitted[:-1], gamma, float(fitted[-1]))


def fit_knn(rows: Training, neighbours: int) -> Neighbours:
    used = sample_rows(len(rows.z), KNN_ROWS, rows.seed)
    count = neighbours or round(min(2 * np.sqrt(len(used)), len(used) / 12 + 1))
    votes = np.column_stack([rows.labels[used], np.ones(len(used))])
    return Neighbours(rows.z[used], votes, min(count, len(used)))


def _radial(a: Floats, b: Floats, gamma: float) -> Floats:
    distances = squared_distances(a, b)
    distances *= -gamma
    return np.exp(distances, out=distances)
