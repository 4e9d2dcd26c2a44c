"""Choosing the panel: imputation, min-max scaling, SVM-RFE, mutual information, then F or PCA."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bccore.arrays import Floats, Ints, as_classes, sample_rows, squared_distances
from bccore.data.observed import Observed
from bccore.genomics.table import Expression
from bccore.preparation.selection import anova_f, mutual_information, select

NEIGHBOURS = 10
MOST_DONORS = 2_000
DISTANCE_GENES = 500
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Funnel:
    """The genes that passed each stage, best first, as positions in the table."""

    by_svm: Ints
    by_information: Ints
    information: Floats  # of each of `by_information`, in nats
    variance: Floats  # each principal component's share
    panel: Ints  # the strongest, or the gene that stands for each leading component


@dataclass(frozen=True, eq=False)
class Imputer:
    """A gap gets the gene's mean in the nearest training patients (Troyanskaya et al. 2001).

    Nearness is Euclidean, over the most variable genes after min-max scaling.
    """

    expression: Expression
    train: Ints

    def filled(self, genes: Ints | slice, rows: Ints) -> Expression:
        """A copy of these genes in these patients, without gaps."""
        source = self.expression[genes]
        values = source.take(rows, axis=1)
        gapped = np.flatnonzero(np.isnan(values.sum(axis=0)))
        means = _mean(source.take(self._donors, axis=1), 0.0) if len(gapped) else np.empty(0)
        for start in range(0, len(gapped), _BLOCK):
            block = gapped[start : start + _BLOCK]
            for at, nearest in zip(block, self._nearest(rows[block]), strict=True):
                gaps = np.flatnonzero(np.isnan(values[:, at]))
                values[gaps, at] = _mean(source[np.ix_(gaps, nearest)], means[gaps])
        return values

    @cached_property
    def _donors(self) -> Ints:
        return self.train[sample_rows(len(self.train), MOST_DONORS)]

    @cached_property
    def _space(self) -> tuple[Ints, Expression, Expression, Floats]:
        """The genes that distances use, their centres and ranges, and the donors' coordinates."""
        values = self.expression.take(self._donors, axis=1)
        centre = _mean(values, 0.0)[:, None]
        values -= centre
        values[np.isnan(values)] = 0
        span = _span(values)
        values /= span
        genes = np.argsort(-np.einsum("ij,ij->i", values, values), kind="stable")[:DISTANCE_GENES]
        return genes, centre[genes], span[genes], values[genes].T.astype(float)

    def _nearest(self, rows: Ints) -> Ints:
        genes, centre, span, donors = self._space
        placed = np.nan_to_num((self.expression[np.ix_(genes, rows)] - centre) / span)
        distances = squared_distances(placed.T.astype(float), donors)
        distances[rows[:, None] == self._donors] = np.inf
        count = min(NEIGHBOURS, len(donors) - 1)
        return self._donors[np.argpartition(distances, count - 1, axis=1)[:, :count]]


def run_funnel(
    imputer: Imputer, observed: Observed, sizes: tuple[int, int, int], pca: bool = False
) -> Funnel:
    """`observed` holds the outcomes of the imputer's training rows.

    The last step keeps the genes with the highest F statistic. The paper's, `pca`, does not look
    at the outcome.
    """
    rows, labels, weights = as_classes(observed.completed)
    z = imputer.filled(slice(None), imputer.train[rows])
    # Centring changes no stage's answer, and keeps the SVM's sums of products precise.
    z -= z.mean(axis=1, keepdims=True)
    z /= _span(z)

    rate = observed.completed.mean()
    balanced = weights * np.where(labels, 0.5 / rate, 0.5 / (1 - rate))
    ranks = select("svm-rfe", z.T, labels, balanced, np.arange(len(z)), sizes[0]).scores
    by_svm = np.argsort(-ranks, kind="stable")[: sizes[0]]
    information = mutual_information(z[by_svm].T.astype(float), labels, weights)
    best = np.argsort(-information, kind="stable")[: sizes[1]]
    shortlist = z[by_svm[best]].astype(float)
    variance, leaders = leading_genes(shortlist[:, np.unique(rows, return_index=True)[1]], sizes[2])
    if not pca:
        leaders = np.argsort(-anova_f(shortlist.T, labels, weights), kind="stable")[: sizes[2]]
    return Funnel(by_svm, by_svm[best], information[best], variance, by_svm[best][leaders])


def leading_genes(z: Floats, count: int) -> tuple[Floats, Ints]:
    """Each principal component's share of the variance, and the leading components' genes.

    PCA ranks components, not genes, so each gives the unused gene on which it loads most.
    """
    values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(z)))
    values, loadings = values[::-1].clip(0), np.abs(vectors.T[::-1])
    leaders = []
    for loading in loadings[:count]:
        leaders.append(int(loading.argmax()))
        loadings[:, leaders[-1]] = -1
    return values / max(values.sum(), 1e-300), np.array(leaders)


def _span(values: Expression) -> Expression:
    span = np.ptp(values, axis=1, keepdims=True)
    return np.where(span > 0, span, np.float32(1))


def _mean(values: Expression, otherwise: float | np.ndarray) -> Expression:
    """Of each row's measured values."""
    measured = ~np.isnan(values)
    count = measured.sum(axis=1)
    total = values.sum(axis=1, where=measured)
    return np.where(count > 0, total / np.maximum(count, 1), otherwise).astype(np.float32)
