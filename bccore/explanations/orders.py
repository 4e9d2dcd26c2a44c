"""The orders in which columns are switched from a background patient's values to a patient's."""

from functools import lru_cache
from math import comb

import numpy as np

from bccore.arrays import Floats, Ints

MOST_BALANCED_COLUMNS = 60  # with more, no candidate is much better than a random order
CANDIDATE_CELLS = 200_000


def balanced_orders(columns: int, count: int) -> Ints:
    """Each column's position in the first `count` orders of one fixed sequence.

    An order and its reverse share out every interaction of two columns exactly. One of three
    columns is shared out exactly when each is between the other two equally often, so each order
    is the candidate that least repeats the earlier orders' middles.
    """
    return _sequence(columns, max(8, 1 << (count - 1).bit_length()))[:count]


@lru_cache(maxsize=256)
def _sequence(columns: int, count: int) -> Ints:
    rng = np.random.default_rng(columns)
    if columns > MOST_BALANCED_COLUMNS:
        return rng.random((count, columns)).argsort(axis=1)
    candidates = rng.random((min(2_000, CANDIDATE_CELLS // columns**2), columns)).argsort(axis=1)
    sides = np.sign(candidates.T[:, :, None] - candidates).astype(np.float32)
    repeats, chosen = np.zeros(len(candidates)), []
    for _ in range(count):
        chosen.append(int(repeats.argmin()))
        # Whole numbers, so that every machine chooses the same orders.
        repeats += ((sides @ sides[:, chosen[-1], :, None]).astype(int) ** 2).sum(axis=(0, 2))
    return candidates[chosen]


@lru_cache(maxsize=16)
def exact_weights(columns: int) -> Floats:
    """Shapley's weights on the value of each coalition, less that of its complement.

    Row c is the coalition whose members are the bits of c. The last column is in none of them.
    """
    members = (np.arange(2 ** (columns - 1))[:, None] >> np.arange(columns)) & 1
    sizes = members.sum(axis=1, keepdims=True)
    weights = np.array([1 / (columns * comb(columns - 1, size)) for size in range(columns)])
    return np.where(members, weights[sizes - 1], -weights[sizes])
