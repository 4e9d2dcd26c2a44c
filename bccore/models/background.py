"""Synthetic patients that stand for the cohort in explanations, so that no real row is kept."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from bccore.arrays import Bools, Floats, sample_rows
from bccore.preparation.columns import CONTINUOUS_FROM_VALUES
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY

BACKGROUND_ROWS = 50
CANDIDATES = 1_000
LEARNED_ROWS = 2_000


def synthetic_background(
    x: Floats, categorical: Bools, risk: Callable[[Floats], Floats], event_rate: float, seed: int
) -> Floats:
    """Draws from a Gaussian copula of the cohort, from the lowest risk to the highest.

    They are picked so that their risks mirror the cohort's, and average to its event rate.
    """
    learned = x[sample_rows(len(x), LEARNED_ROWS, seed)]
    drawn = _draw(learned, categorical, np.random.default_rng(seed))
    # Only a tiny table of yes/no columns leaves too few combinations that are nobody's own.
    fresh = drawn[~is_someones(drawn, x)]
    drawn = fresh if len(fresh) >= BACKGROUND_ROWS else drawn

    ranked = np.sort(risk(learned)).repeat(-(-BACKGROUND_ROWS // len(learned)))
    strata = np.array_split(ranked, BACKGROUND_ROWS)
    return drawn[_pick(risk(drawn), np.array([each.mean() for each in strata]), event_rate)]


def is_someones(rows: Floats, x: Floats) -> Bools:
    """Which rows equal a real one that is too rare to be anonymous."""
    candidates = x[np.isin(x[:, 0], rows[:, 0]) | np.isnan(x[:, 0])]
    signatures, counts = np.unique(_signatures(candidates), return_counts=True)
    return np.isin(_signatures(rows), signatures[counts < LEAST_ROWS_OF_A_CATEGORY])


def _pick(risks: Floats, wanted: Floats, mean: float) -> list[int]:
    """A different candidate near each wanted risk, such that all of them have this mean.

    The extremes, where candidates are scarce, go first, and the rest share what those miss.
    """
    wanted = wanted[np.argsort(-np.abs(wanted - mean), kind="stable")]
    room = wanted * (1 - wanted) + 1e-12  # as if all log-odds moved alike
    free, picked = risks.copy(), list[int]()
    for at, near in enumerate(wanted):
        short = mean * len(wanted) - risks[picked].sum() - wanted[at:].sum()
        picked.append(int(np.abs(free - near - short * room[at] / room[at:].sum()).argmin()))
        free[picked[-1]] = np.inf
    return sorted(picked, key=lambda at: risks[at])


def _draw(x: Floats, categorical: Bools, rng: np.random.Generator) -> Floats:
    columns = [np.sort(column[~np.isnan(column)]) for column in x.T]
    normal = np.zeros_like(x)
    for at, values in enumerate(columns):
        ranks = sum(np.searchsorted(values, x[:, at], side) for side in ("left", "right"))
        normal[:, at] = np.where(np.isnan(x[:, at]), 0, ndtri((ranks + 1) / (2 * len(values) + 2)))
    normal -= normal.mean(axis=0)
    normal /= np.maximum(np.linalg.norm(normal, axis=0), 1e-12)
    # Random sums of all rows have the rows' correlations, without a columns x columns matrix.
    shares = ndtr(rng.standard_normal((CANDIDATES, len(x))) @ normal)

    drawn = np.full(shares.shape, np.nan)
    for at, values in enumerate(columns):
        if not len(values):
            continue
        if categorical[at] or len(np.unique(values)) < CONTINUOUS_FROM_VALUES:
            drawn[:, at] = np.quantile(values, shares[:, at], method="inverted_cdf")
        else:
            drawn[:, at] = np.quantile(values, shares[:, at].clip(0.005, 0.995))
            if (values % 1 == 0).all():
                drawn[:, at] = drawn[:, at].round()
    return drawn


def _signatures(x: Floats) -> np.ndarray:
    return np.array([hash(row.tobytes()) for row in x + 0.0])
