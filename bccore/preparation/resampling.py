"""Synthetic training rows. Each comes with the position of the real row that it is most like."""

from typing import Any

import numpy as np

from bccore.arrays import Bools, Floats, Ints, squared_distances
from bccore.compute.libraries import library
from bccore.preparation.recipe import PreparationRecipe

NEIGHBOURS = 5
BLOCK_ROWS = 10_000  # neighbours are sought among this many rows at a time
PARTNER_BLOCK = 500  # a column's partner is sought among this many columns


def undersample(labels: Bools, seed: int) -> Ints:
    """The rarer outcome's rows, and as many of the other's at random."""
    sampler = library("imblearn.under_sampling").RandomUnderSampler(random_state=seed)
    return np.sort(sampler.fit_resample(np.arange(len(labels))[:, None], labels)[0][:, 0])


def oversample(
    z: Floats, labels: Bools, continuous: Bools, sources: Ints, recipe: PreparationRecipe
) -> tuple[Floats, Ints]:
    """imbalanced-learn's new rows of the rarer outcome, until both are about as common.

    `sources` says which prepared columns belong together, as a category's indicators do.
    """
    rarer = labels == (labels.mean() < 0.5)
    shuffled = np.random.default_rng(recipe.seed).permutation(len(z))
    made, parents = [z[:0]], [shuffled[:0]]
    for block in map(np.sort, np.array_split(shuffled, -(-len(z) // BLOCK_ROWS))):
        own = block[rarer[block]]
        if 2 <= len(own) < len(block) / 2:
            new = _oversample(z[block], rarer[block], continuous, sources, recipe)
            few_at_a_time = np.array_split(new, 1 + len(new) * len(own) // 1_000_000)
            nearest = [squared_distances(rows, z[own]).argmin(axis=1) for rows in few_at_a_time]
            parents.append(own[np.concatenate(nearest)])
            if recipe.resample != "smote":  # these methods know nothing of categories
                new[:, ~continuous] = z[parents[-1]][:, ~continuous]
            made.append(new)
    return np.vstack(made), np.concatenate(parents)


def _oversample(
    z: Floats, rarer: Bools, continuous: Bools, sources: Ints, recipe: PreparationRecipe
) -> Floats:
    samplers, count = library("imblearn.over_sampling"), min(NEIGHBOURS, int(rarer.sum()) - 1)

    def new_rows(sampler: Any, table: Floats, **settings: Any) -> Floats:
        fitted = sampler(random_state=recipe.seed, **settings).fit_resample(table, rarer)
        return np.asarray(fitted[0][len(table) :], dtype=float)

    if recipe.resample == "adasyn":
        try:
            return new_rows(samplers.ADASYN, z, n_neighbors=count)
        except (RuntimeError, ValueError):  # its ways of saying that no row is hard enough
            return z[:0].copy()
    if recipe.resample == "borderline-smote":
        return new_rows(samplers.BorderlineSMOTE, z, k_neighbors=count, m_neighbors=2 * count)
    if continuous.all():
        return new_rows(samplers.SMOTE, z, k_neighbors=count)
    if not continuous.any():
        return new_rows(samplers.RandomOverSampler, z)
    # SMOTENC takes each category or code as one column.
    blocks = [np.flatnonzero(sources == source) for source in np.unique(sources[~continuous])]
    levels = [np.unique(z[:, block], axis=0, return_inverse=True) for block in blocks]
    table = np.column_stack([*(codes for _, codes in levels), z[:, continuous]])
    coded = list(range(len(blocks)))
    new = new_rows(samplers.SMOTENC, table, k_neighbors=count, categorical_features=coded)
    rows = np.empty((len(new), z.shape[1]))
    rows[:, continuous] = new[:, len(blocks) :]
    for block, (values, _), codes in zip(blocks, levels, new.T, strict=False):
        rows[:, block] = values[codes.astype(int)]
    return rows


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
