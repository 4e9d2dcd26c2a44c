"""Rows that were copied or synthesised, as opposed to patients who are alike by chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Ints
from bccore.data.audit.profile import Profile
from bccore.data.observed import Observed

_COLUMNS_COMPARED = 40  # the most varied ones, which leave no room for chance


@dataclass(frozen=True, eq=False)
class Patterns:
    """Each row's predictor values as one code, and the parts that sum to it."""

    whole: np.ndarray
    parts: Sequence[np.ndarray]

    def take(self, rows: Bools) -> "Patterns":
        return Patterns(self.whole[rows], [part[rows] for part in self.parts])

    def exceed_chance(self) -> bool:
        """Whether far more pairs of rows are equal than the table's own coarseness explains.

        Where rows match by chance, many more pairs match in all columns but one, and how often
        that column's values tie says how many of those would match in it too. Copies have no
        such near misses. Unlike a product of frequencies, this allows for related columns.
        """
        equal, rows = _pairs(self.whole), len(self.whole)
        if equal < 3:
            return False
        expected, if_independent = 0.0, rows * (rows - 1) / 2
        for part in self.parts:
            ties = _pairs(part) / (rows * (rows - 1) / 2)
            if_independent *= ties
            if ties < 1:
                expected = max(expected, (_pairs(self.whole - part) - equal) * ties / (1 - ties))
        return equal >= 4 * max(expected, if_independent) + 3


def repeated_patterns(frame: pd.DataFrame, predictors: Sequence[Profile]) -> Patterns | None:
    """None when no two rows have the same predictor values."""
    if not predictors or any(profile.distinct == len(frame) for profile in predictors):
        return None
    random = np.random.default_rng(0)
    whole, seen = np.zeros(len(frame), np.uint64), set()
    parts: list[np.ndarray] = []
    for count, codes in enumerate(_variables(frame, predictors), start=1):
        part = random.integers(2**64, size=codes.max() + 1, dtype=np.uint64)[codes]
        # A column's twin would hide its near misses.
        if (partition := hash(codes.tobytes())) not in seen:
            seen.add(partition)
            whole += part
            if len(parts) < _COLUMNS_COMPARED:
                parts.append(part)
        if count in (3, _COLUMNS_COMPARED) and not _pairs(whole):
            return None
    # Rows that are mostly blank are alike for want of values.
    blanks = frame[[profile.name for profile in predictors[:_COLUMNS_COMPARED]]].isna().mean(axis=1)
    sparse = blanks.to_numpy() > max(0.5, 2 * blanks.median())
    whole[sparse] = random.integers(2**64, size=sparse.sum(), dtype=np.uint64)
    return Patterns(whole, parts) if _pairs(whole) else None


def _variables(frame: pd.DataFrame, predictors: Sequence[Profile]) -> Iterator[Ints]:
    """Each variable's values as codes, the most varied first.

    Neighbouring flags that are never on together are one variable's dummies. Taken one by one
    they would have no near misses, since a change of level changes two of them.
    """
    for profile in sorted(predictors, key=lambda profile: -profile.distinct):
        if profile.distinct > 2:
            yield pd.factorize(frame[profile.name], use_na_sentinel=False)[0]
    level = np.zeros(len(frame), dtype=np.intp)
    for number, profile in enumerate(each for each in predictors if each.distinct <= 2):
        on = pd.factorize(frame[profile.name], sort=True)[0] == 1
        if level[on].any():
            yield pd.factorize(level)[0]
            level[:] = 0
        level[on] = number + 1
    yield pd.factorize(level)[0]


def oversampled_rows(patterns: Patterns, observed: Observed) -> Bools:
    """Every copy but the first, where copies exceed chance and gather in one class."""
    key = pd.DataFrame({"values": patterns.whole, "event": observed.event, "time": observed.time})
    is_copy = key.duplicated().to_numpy()
    surplus, rates = np.zeros(len(observed), dtype=bool), []
    for rows in (observed.event, ~observed.event):
        if patterns.take(rows).exceed_chance():
            surplus |= is_copy & rows
        rates.append(((surplus & rows).sum(), (~surplus & rows).sum()))
    (fewer, among), (more, within) = sorted(rates, key=lambda rate: rate[0] / rate[1])
    gap = more / within - fewer / among  # in copies for each original row
    noise = np.sqrt((more + fewer) / (within + among) * (1 / within + 1 / among))
    return surplus & (gap >= 0.05) & (gap >= 3 * noise)


def interpolated_rows(
    frame: pd.DataFrame, predictors: Sequence[Profile], observed: Observed
) -> Bools:
    """Rows such as SMOTE makes: in one class alone, with decimals that were never measured."""
    mixed = [p.name for p in predictors if p.column.kind == "number" and not p.whole]
    mixed = mixed[: 10 * _COLUMNS_COMPARED]
    for made, real in ((observed.event, ~observed.event), (~observed.event, observed.event)):
        some = frame.iloc[np.flatnonzero(real)[:200]][mixed]
        whole = some.columns[~(some % 1 > 0).any() & (some.count() >= 30)]
        fractions = frame[whole] % 1 > 0
        # A mean put in for the blanks is one fraction, many times over.
        telling = [
            name
            for name in whole
            if not fractions[name][real].any() and frame[name][fractions[name]].nunique() >= 10
        ]
        rows = fractions[telling].any(axis=1).to_numpy()
        # One class may come from a laboratory that gives a decimal or two more.
        balanced = abs(made.sum() - real.sum()) <= 0.05 * real.sum()
        unrounded = sum(_finer(frame[name][fractions[name]], 2).mean() > 0.5 for name in telling)
        if (len(telling) if balanced else unrounded) >= 2 and rows.sum() <= made.sum() - 5:
            return rows
        # SMOTE may round whole-number columns again. Extra decimals alone could be another
        # laboratory's, so they count only where they bring the classes to the same size.
        if balanced:
            rows = _with_extra_decimals(frame, some, real)
            if 0.1 * made.sum() <= rows.sum() <= made.sum() - 10:
                return rows
    return np.zeros(len(observed), dtype=bool)


def _with_extra_decimals(frame: pd.DataFrame, some: pd.DataFrame, real: Bools) -> Bools:
    """Rows with far more decimals than any `real` row has. `some` is a sample of those."""
    rows = np.zeros(len(frame), dtype=bool)
    for name in some.columns[some.count() >= 30][:_COLUMNS_COMPARED]:
        usual = next((count for count in range(8) if not _finer(some[name], count).any()), None)
        if usual is not None:
            extra = _finer(frame[name], usual + 2)
            if not extra[real].any() and frame[name][extra].nunique() >= 10:
                rows |= extra
    return rows


def _finer(values: pd.Series, decimals: int) -> Bools:
    return ~np.isclose(values, values.round(decimals), rtol=1e-13, atol=0, equal_nan=True)


def copy_codes(patterns: Patterns) -> Ints:
    return pd.factorize(patterns.whole)[0]


def _pairs(codes: np.ndarray) -> int:
    counts = np.unique_counts(codes).counts
    return int(counts @ (counts - 1) // 2)
