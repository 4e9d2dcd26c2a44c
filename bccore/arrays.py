"""Names for the array types used everywhere, and seeded subsampling."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def sample_rows(rows: int, most: int, seed: int = 0) -> Ints:
    """Sorted row positions: all of them, or a repeatable random `most` of them."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def squared_distances(a: Floats, b: Floats) -> Floats:
    distances = a @ (-2 * b.T)
    distances += (a**2).sum(axis=1, keepdims=True)
    distances += (b**2).sum(axis=1)
    return distances
