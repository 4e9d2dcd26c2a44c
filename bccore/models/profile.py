"""What the training patients were like, in summaries that hold no one's row."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from bccore.arrays import Bools, Floats, Ints, sample_rows
from bccore.models.background import is_someones
from bccore.preparation.schema import Schema

TYPICAL = (0.05, 0.95)
SAMPLED_ROWS = 5_000
WEIGHED_COLUMNS = 200  # in a wider model, all columns count alike
PAIRED_COLUMNS = 40
PAIRED_LEVELS = 30
MOST_PAIRS = 40
BANDS = 10
ALIKE_ROWS = 15
CENTRING_STEPS = 3
SEARCHED_CELLS = 500_000
# A combination is missed only if chance alone would have given it this many training rows.
EXPECTED_IN_A_GAP = 10
EXPECTED_AT_AN_EDGE = 30  # right beside a combination that was seen
EXPECTED_OUT_OF_ORDER = 30
# Real tables have slips, so these shares of that number still count as none.
STRAY = 0.1
STRAY_OUT_OF_ORDER = 0.005


@dataclass(frozen=True, eq=False)
class Gap:
    """The combinations of two columns that hardly any training patient had, or came close to."""

    first: int
    second: int
    first_edges: Floats  # between the column's bands, or between its categories' codes
    second_edges: Floats
    unseen: Bools  # by band; the last row and column stand for "unknown"


@dataclass(frozen=True, eq=False)
class Profile:
    """Each of the first six arrays has an entry for each column of the schema."""

    low: Floats
    high: Floats
    typical_low: Floats
    typical_high: Floats
    whole: Bools  # only whole numbers were seen
    weights: Floats  # each column's share of the model's say
    gaps: tuple[Gap, ...]
    ordered: Ints  # pairs of columns, of which the first hardly ever exceeded the second
    examples: Floats  # synthetic rows, with risks from the middle upwards

    def in_gaps(self, x: Floats) -> list[tuple[Gap, Bools]]:
        """Each gap, with the rows that fall in it."""
        edges = {gap.first: gap.first_edges for gap in self.gaps}
        edges |= {gap.second: gap.second_edges for gap in self.gaps}
        bands = {at: _bands(x[:, at], cuts) for at, cuts in edges.items()}
        return [
            (gap, gap.unseen.take(bands[gap.first] * gap.unseen.shape[1] + bands[gap.second]))
            for gap in self.gaps
        ]


def fit_profile(
    x: Floats, schema: Schema, background: Floats, risk: Callable[[Floats], Floats]
) -> Profile:
    sample = x[sample_rows(len(x), SAMPLED_ROWS)]
    ranked = np.sort(sample, axis=0)
    last = np.maximum((~np.isnan(ranked)).sum(axis=0) - 1, 0)
    typical = [
        ranked[np.rint(share * last).astype(int), np.arange(x.shape[1])] for share in TYPICAL
    ]
    whole = ~(sample != sample.round()).any(axis=0, where=~np.isnan(sample))
    weights = _weights(background, risk)
    paired = [
        at
        for at in np.sort(np.argsort(-weights, kind="stable")[:PAIRED_COLUMNS]).tolist()
        if last[at] and len(schema.levels[at]) <= PAIRED_LEVELS
    ]
    return Profile(
        _rounded(np.fmin.reduce(x), whole, np.floor),
        _rounded(np.fmax.reduce(x), whole, np.ceil),
        _rounded(typical[0], whole, np.rint),
        _rounded(typical[1], whole, np.rint),
        whole,
        weights,
        _gaps(x, sample, schema, paired),
        _ordered(sample, [at for at in paired if not schema.levels[at]]),
        _examples(x, sample, schema.categorical, whole, background[len(background) // 2 :: 3]),
    )


def _rounded(values: Floats, whole: Bools, way: Callable[[Floats], Floats]) -> Floats:
    """To three significant figures, so that a limit is not one patient's exact measurement."""
    scale = 10.0 ** (2 - np.floor(np.log10(np.maximum(np.abs(values), 1e-30))))
    return np.where(whole, way(values), way((values * scale).round(9)) / scale)


def _examples(
    x: Floats, sample: Floats, categorical: Bools, whole: Bools, anchors: Floats
) -> Floats:
    """For each synthetic anchor, the middle values of the patients most like it.

    Such a row hangs together better than a random draw does: its stage fits its tumour's size.
    A draw may lie between two kinds of patient, so the step is repeated to bring it into one.
    """
    sample = sample[sample_rows(len(sample), SEARCHED_CELLS // x.shape[1] + ALIKE_ROWS)]
    spread = np.fmax(np.fmax.reduce(sample) - np.fmin.reduce(sample), 1e-12)
    rows = anchors.copy()
    for row in [*rows] * CENTRING_STEPS:
        apart = np.where(categorical, sample != row, np.abs(sample - row) / spread)
        group = sample[np.argsort(np.nan_to_num(apart, nan=1).sum(axis=1))[:ALIKE_ROWS]]
        known = (~np.isnan(group)).sum(axis=0)
        middle = np.sort(group, axis=0)[known // 2, np.arange(len(row))]
        for at in np.flatnonzero(categorical & (known > 0)):
            middle[at] = np.bincount(group[~np.isnan(group[:, at]), at].astype(int)).argmax()
        np.copyto(row, middle, where=known > 0)
    rows = _rounded(rows, whole, np.rint)
    return np.where(is_someones(rows, x)[:, None], anchors, rows)


def _weights(background: Floats, risk: Callable[[Floats], Floats]) -> Floats:
    """How far the risks move when one column is shuffled among the background rows."""
    rows, columns = background.shape
    moved = np.ones(columns)
    if columns <= WEIGHED_COLUMNS:
        other = np.roll(background, rows // 2, axis=0)
        shuffled = np.where(np.eye(columns, dtype=bool)[:, None], other, background)
        risks = risk(shuffled.reshape(-1, columns)).reshape(columns, rows)
        moved = np.abs(risks - risk(background)).mean(axis=1) + 1e-12
    return moved / moved.sum()


def _bands(values: Floats, edges: Floats) -> np.ndarray:
    values = np.ascontiguousarray(values)
    bands = np.isnan(values) * np.int16(len(edges) + 1)
    for edge in edges:  # several times as fast as a binary search, with this few edges
        bands += values > edge
    return bands


def _gaps(x: Floats, sample: Floats, schema: Schema, columns: list[int]) -> tuple[Gap, ...]:
    cuts = np.arange(1, BANDS) / BANDS
    edges: dict[int, np.ndarray] = {
        at: np.arange(len(schema.levels[at]) - 1) + 0.5
        if schema.levels[at]
        else np.unique(_rounded(np.nanquantile(sample[:, at], cuts), np.array(False), np.rint))
        for at in columns
    }

    def gap(bands: dict[int, np.ndarray], a: int, b: int) -> tuple[float, Gap]:
        """With the number of rows that would lie in it if the two columns were unrelated."""
        shape = len(edges[a]) + 2, len(edges[b]) + 2
        cells = np.bincount(bands[a] * shape[1] + bands[b], minlength=shape[0] * shape[1])
        counts = cells.reshape(shape)[:-1, :-1]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
        near = seen = counts > STRAY * expected
        for at in (a, b):  # a number's neighbouring bands count as seen
            if not schema.levels[at]:
                padded = np.pad(near, ((1, 1), (0, 0)))
                near = near | padded[2:] | padded[:-2]
            near = near.T
        near = np.where(expected >= EXPECTED_AT_AN_EDGE, seen, near)
        expected *= ~near
        # Empty bands of a number add up to one gap; each pair of categories stands alone.
        spread = tuple(axis for axis, at in enumerate((a, b)) if not schema.levels[at])
        unseen = ~near & (expected.sum(axis=spread, keepdims=True) >= EXPECTED_IN_A_GAP)
        return expected[unseen].sum(), Gap(a, b, edges[a], edges[b], np.pad(unseen, (0, 1)))

    # The sample finds the pairs; all rows decide what is missing.
    bands = {at: _bands(sample[:, at], edges[at]) for at in columns}
    found = sorted((gap(bands, *pair) for pair in combinations(columns, 2)), key=lambda g: -g[0])
    pairs = [(each.first, each.second) for size, each in found[:MOST_PAIRS] if size]
    bands = {at: _bands(x[:, at], edges[at]) for at in {at for pair in pairs for at in pair}}
    return tuple(each for size, each in (gap(bands, *pair) for pair in pairs) if size)


def _ordered(sample: Floats, columns: list[int]) -> Ints:
    """Pairs such as positive and examined nodes, whose order cannot be chance or mere scale."""
    shuffled = np.random.default_rng(0).permutation(sample)
    pairs = [
        (a, b)
        for a, b in permutations(columns, 2)
        if (chance := (sample[:, a] > shuffled[:, b]).sum())
        >= max(EXPECTED_OUT_OF_ORDER, len(sample) / 20)
        and (sample[:, a] > sample[:, b]).sum() <= STRAY_OUT_OF_ORDER * chance
    ]
    return np.array(pairs[:MOST_PAIRS], dtype=np.intp).reshape(-1, 2)
