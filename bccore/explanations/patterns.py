"""What many patients' explanations show together: trends, interactions and anonymous cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Floats, Ints
from bccore.explanations.explanation import Explanation

LEAST_CELL = 5  # a summary of fewer patients could identify one
WINDOW_PATIENTS = 40
MOST_WINDOWS = 10
MOST_PARTNERS = 50
LEAST_INTERACTION = 0.001  # in risk: a tenth of a percentage point


@dataclass(frozen=True, eq=False)
class Trend:
    """One column's contributions, in cells of at least `LEAST_CELL` patients with like values."""

    values: Floats  # a cell's median, or its category's code; NaN for the cell of unknown values
    means: Floats
    spreads: Floats  # the standard deviation of the contributions in a cell
    counts: Ints
    lows: Floats  # a cell's extreme values, which are single patients': never show them
    highs: Floats


@dataclass(frozen=True, eq=False)
class Swarm:
    """One column's contributions, in cells of at least `LEAST_CELL` patients with like ones."""

    means: Floats
    shades: Floats  # NaN where too few of a cell's values are known
    counts: Ints


def category_order(explanation: Explanation, column: int) -> Ints:
    """The codes that occur, from that which lowers the risk most to that which raises it most."""
    means = pd.Series(explanation.contributions[:, column]).groupby(explanation.x[:, column]).mean()
    return means.sort_values(kind="stable").index.to_numpy(int)


def shades(explanation: Explanation, column: int) -> Floats:
    """Each value's rank from 0 to 1, or NaN if unknown. Categories go by `category_order`."""
    values = pd.Series(explanation.x[:, column])
    if explanation.schema.levels[column]:
        order = category_order(explanation, column)
        ranks = values.map(dict(zip(order, range(len(order)), strict=True))).astype(float)
    else:
        ranks = values.rank()
    span = ranks.max() - ranks.min()
    return ((ranks - ranks.min()) / span if span > 0 else ranks * 0 + 0.5).to_numpy()


def strongest_partner(explanation: Explanation, column: int) -> int | None:
    """The column that best accounts for different contributions at the same value of this one.

    Within windows of like values, the contribution is regressed on each other column's rank, or on
    each of its categories, after the trend in this column's own value is taken out of both. The sum
    of squares that this explains must be larger than chance gives, and large enough to see.
    """
    candidates = [
        (at, term)
        for at in explanation.ranking[:MOST_PARTNERS]
        if at != column
        for term in _terms(explanation, at)
    ]
    if not candidates:
        return None
    others, terms = zip(*candidates, strict=True)
    both = np.column_stack([explanation.contributions[:, column], *terms])
    own = explanation.x[:, column]
    size = max(WINDOW_PATIENTS, len(own) // MOST_WINDOWS)
    windows = _groups(explanation, column, size)

    explained, unexplained, tested = np.zeros(len(others)), 0.0, 0
    for window in np.unique(windows):
        inside = windows == window
        values = np.nan_to_num(own[inside])
        curve = np.vander((values - values.mean()) / (np.ptp(values) or 1), 3)
        left = both[inside] - curve @ np.linalg.lstsq(curve, both[inside])[0]
        explained += (left[:, 0] @ left[:, 1:]) ** 2 / ((left[:, 1:] ** 2).sum(axis=0) + 1e-9)
        unexplained += left[:, 0] @ left[:, 0]
        tested += 1
    chance = unexplained * (tested + 4 * np.sqrt(2 * tested)) / len(own)
    visible = len(own) * LEAST_INTERACTION**2
    return int(others[explained.argmax()]) if explained.max() > max(chance, visible) else None


def trend(explanation: Explanation, column: int, cells: int = 20) -> Trend:
    """Patients of a category, or with unknown values, are left out if they are too few."""
    frame = pd.DataFrame({"x": explanation.x[:, column], "y": explanation.contributions[:, column]})
    groups = frame.groupby(_groups(explanation, column, max(LEAST_CELL, len(frame) // cells)))
    cell = pd.DataFrame(
        {
            "values": groups.x.agg(_middle),
            "means": groups.y.mean(),
            "spreads": groups.y.std(ddof=0),
            "counts": groups.size(),
            "lows": groups.x.min(),
            "highs": groups.x.max(),
        }
    )
    kept = cell[cell["counts"] >= LEAST_CELL]
    return Trend(**{name: kept[name].to_numpy() for name in kept})


def swarm(explanation: Explanation, column: int, cells: int = 60) -> Swarm:
    """As many patients in each cell as in any other, to within one."""
    contributions, shaded = explanation.contributions[:, column], shades(explanation, column)
    count = min(cells, len(contributions) // LEAST_CELL)
    members = np.array_split(np.argsort(contributions, kind="stable"), count) if count else []
    known = [shaded[cell][~np.isnan(shaded[cell])] for cell in members]
    return Swarm(
        np.array([contributions[cell].mean() for cell in members]),
        np.array([each.mean() if len(each) >= LEAST_CELL else np.nan for each in known]),
        np.array([len(cell) for cell in members], dtype=int),
    )


def _middle(values: pd.Series) -> float:
    """The median, always taken between two values so that it is no one patient's."""
    half = len(values) // 2
    return float(np.sort(values)[half - 1 : half + 1].mean())


def _terms(explanation: Explanation, column: int) -> list[Floats]:
    if not explanation.schema.levels[column]:
        return [np.nan_to_num(shades(explanation, column), nan=0.5)]
    values = explanation.x[:, column]
    return [1.0 * (values == code) for code in category_order(explanation, column)]


def _groups(explanation: Explanation, column: int, size: int) -> Ints:
    """A group for each category, or for each run of `size` or more numbers; -1 for unknown."""
    values = explanation.x[:, column]
    known = ~np.isnan(values)
    _, positions, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    labels = np.arange(len(counts))
    if not explanation.schema.levels[column]:
        label, held, left = 0, 0, counts.sum()
        for at, count in enumerate(counts):
            if held >= size and left >= max(LEAST_CELL, size // 2):
                label, held = label + 1, 0
            labels[at], held, left = label, held + count, left - count
    groups = np.full(len(values), -1)
    groups[known] = labels[positions]
    return groups
