"""Synthetic training rows. Each comes with the position of the real row that it was made from."""

import numpy as np

from bccore.arrays import Bools, Floats, Ints, squared_distances
from bccore.preparation.recipe import PreparationRecipe

SMOTE_NEIGHBOURS = 5
SMOTE_BLOCK = 2_000  # neighbours are sought among this many minority rows at a time
PARTNER_BLOCK = 500  # a column's partner is sought among this many columns


def smote(
    z: Floats, labels: Bools, weights: Floats, continuous: Bools, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Rows between minority neighbours, until both classes weigh the same (Chawla et al. 2002).

    Categories and codes are copied whole from the nearer of the two parents, so they stay valid.
    """
    surplus = weights[~labels].sum() - weights[labels].sum()
    minority = rng.permutation(np.flatnonzero(labels == (surplus > 0)))
    count = min(SMOTE_NEIGHBOURS, len(minority) - 1)
    if count < 1:
        return z[:0], minority[:0]
    blocks = np.array_split(minority, -(-len(minority) // SMOTE_BLOCK))
    neighbours = np.concatenate([block[_nearest(z[block], count)] for block in blocks])

    drawn = rng.integers(len(minority), size=round(abs(surplus) / weights[minority].mean()))
    parents, partners = minority[drawn], neighbours[drawn, rng.integers(count, size=len(drawn))]
    step = rng.random((len(drawn), 1))
    step = np.where(continuous, step, step.round())
    return (1 - step) * z[parents] + step * z[partners], parents


def augment(
    x: Floats, continuous: Ints, recipe: PreparationRecipe, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Altered copies of raw rows (Acet and Akkaya 2026), by noise, scaling and mixing in turn.

    Noise multiplies each value by its own normal factor, and scaling a whole row by one uniform
    factor. Mixing moves each value part of the way to what its most correlated column predicts.
    Only continuous columns change, and one that has no negative value gets none.
    """
    values = x[:, continuous]
    floor = np.where((values < 0).any(axis=0), -np.inf, 0.0)
    pull = _expected_from_partner(values) - values
    operations = (
        lambda: values * rng.normal(1, recipe.noise, values.shape),
        lambda: values * rng.uniform(1 - recipe.scaling, 1 + recipe.scaling, (len(x), 1)),
        lambda: values + pull * rng.uniform(0, recipe.mixing, values.shape),
    )
    parents = np.tile(np.arange(len(x)), recipe.copies)
    rows = x[parents]
    altered = np.concatenate([operations[copy % 3]() for copy in range(recipe.copies)])
    rows[:, continuous] = np.maximum(altered, floor)
    return rows, parents


def _nearest(z: Floats, count: int) -> Ints:
    distances = squared_distances(z, z)
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, count - 1, axis=1)[:, :count]


def _expected_from_partner(values: Floats) -> Floats:
    mean, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    z = np.nan_to_num((values - mean) / np.where(spread > 0, spread, 1))
    for start in range(0, z.shape[1], PARTNER_BLOCK):
        block = z[:, start : start + PARTNER_BLOCK]
        correlation = block.T @ block / len(block)
        np.fill_diagonal(correlation, 0)
        partner = np.abs(correlation).argmax(axis=1)
        block[:] = block[:, partner] * correlation[np.arange(len(partner)), partner]
    return mean + spread * z
