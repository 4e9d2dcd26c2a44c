"""Names for the array types used everywhere, and small things that are done with them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

LONE_LEVERAGE = 0.9


def sample_rows(rows: int, most: int, seed: int = 0) -> Ints:
    """Sorted row positions: all of them, or a repeatable random `most` of them."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def round_step(least: float) -> float:
    """The smallest of ..., 0.5, 1, 2, 5, 10, ... that is at least this: a step between ticks."""
    steps = 10.0 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    return float(steps[steps >= least * (1 - 1e-9)][0])


def squared_distances(a: Floats, b: Floats) -> Floats:
    distances = a @ (-2 * b.T)
    distances += (a**2).sum(axis=1, keepdims=True)
    distances += (b**2).sum(axis=1)
    return distances


def stands_alone(x: Floats) -> Bools:
    """The rows that could be read back from a covariance of these columns.

    Some sum of the columns singles out each, as when one patient alone carries a mutation.
    """
    alone = np.zeros(len(x), dtype=bool)
    while len(rest := np.flatnonzero(~alone)):
        centred = x[rest] - x[rest].mean(axis=0)
        values, vectors = np.linalg.eigh(centred.T @ centred)
        kept = values > 1e-9 * values[-1]
        leverage = 1 / len(rest) + (centred @ vectors[:, kept]) ** 2 @ (1 / values[kept])
        if leverage.max() < LONE_LEVERAGE:
            break
        alone[rest] = leverage >= LONE_LEVERAGE
    return alone


def as_classes(chances: Floats) -> tuple[Ints, Bools, Floats]:
    """Fractional labels for what takes only yes or no: rows, their labels and their weights.

    A row between 0 and 1 is there twice, once with each label.
    """
    rows, labels = np.nonzero(np.column_stack([chances < 1, chances > 0]))
    return rows, labels == 1, np.where(labels, chances[rows], 1 - chances[rows])


def in_blocks(score: Callable[[np.ndarray], Floats], z: np.ndarray, width: int) -> Floats:
    """Score a few rows at a time, where each needs `width` numbers of working memory."""
    step = max(16, 2**17 // max(width, 1))
    return np.concatenate([score(z[at : at + step]) for at in range(0, max(len(z), 1), step)])
