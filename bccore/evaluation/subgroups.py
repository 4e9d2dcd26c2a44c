"""The same risks, judged within each value or band of a column."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc, logit

from bccore.arrays import Floats, Ints
from bccore.errors import BccoreError
from bccore.evaluation.influence import Z
from bccore.evaluation.metrics import Metrics

FEWEST_TO_JUDGE = 20  # patients with, and patients without, the event
MOST_SUBGROUPS = 40
NOT_RECORDED = "Not recorded"
_MOST_UNBANDED = 6


@dataclass(frozen=True, eq=False)
class Subgroup:
    name: str
    metrics: Metrics

    @property
    def rows(self) -> int:
        return len(self.metrics.observed)

    @property
    def events(self) -> int:
        return int(self.metrics.observed.labels.sum())

    @property
    def too_small(self) -> bool:
        observed, patients = self.metrics.observed, self.metrics.sampling.patients
        sides = (observed.labels, observed.known & ~observed.labels)
        sizes = (s.sum() if patients is None else len(np.unique(patients[s])) for s in sides)
        return bool(min(sizes) < FEWEST_TO_JUDGE)


def by_subgroup(metrics: Metrics, values: pd.Series) -> list[Subgroup]:
    """One entry for each category, band of numbers or of years, and for missing values."""
    return [Subgroup(name, metrics.take(rows)) for name, rows in divide(values).items()]


def divide(values: pd.Series, cuts: Sequence[float] = ()) -> dict[str, Ints]:
    """The rows of each group that has any. A number at one of the `cuts` goes above it."""
    codes, names = _classify(values, cuts)
    every = [*enumerate(names), (-1, NOT_RECORDED)]
    return {name: rows for code, name in every if len(rows := np.flatnonzero(codes == code))}


def auc_heterogeneity(subgroups: Sequence[Subgroup]) -> float | None:
    """The p-value of Cochran's Q on the logit scale, for the hypothesis that all have one AUC.

    None if any AUC is 0 or 1, or has no interval.
    """
    aucs = [group.metrics["auc"] for group in subgroups]
    values, lower, upper = np.array([(a.estimate, a.lower, a.upper) for a in aucs], dtype=float).T
    if np.isnan(lower).any() or np.isin(values, (0, 1)).any():
        return None
    errors = np.maximum(values - lower, upper - values) / Z  # one side may be cut short
    weights, odds = (values * (1 - values) / errors) ** 2, logit(values)
    q = weights @ (odds - np.average(odds, weights=weights)) ** 2
    return float(chdtrc(len(aucs) - 1, q))


def _classify(values: pd.Series, cuts: Sequence[float]) -> tuple[Ints, list[str]]:
    if pd.api.types.is_datetime64_any_dtype(values):
        values = values.dt.year
    numeric = pd.api.types.is_numeric_dtype(values)
    if numeric and (cuts or values.nunique() > _MOST_UNBANDED):
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        return _bands(numbers, np.unique(cuts).astype(float) if cuts else _round_quartiles(numbers))
    codes, levels = pd.factorize(values, sort=True)
    if len(levels) > MOST_SUBGROUPS:
        raise BccoreError(
            f"The column {values.name} has {len(levels):,} different values, too many to compare.",
            f"Choose a column of numbers, or one with at most {MOST_SUBGROUPS} categories.",
        )
    return codes, [f"{level:g}" if numeric else str(level) for level in levels]


def _round_quartiles(numbers: Floats) -> Floats:
    """Round numbers that cut about four bands of equal size."""
    present = numbers[~np.isnan(numbers)]
    above_lowest = present[present > present.min()].min()
    quartiles = np.quantile(present, [0.25, 0.5, 0.75], method="inverted_cdf")
    quartiles = np.unique(np.maximum(quartiles, above_lowest))
    for digits in range(2, 18):
        cuts = np.unique([float(f"{cut:.{digits}g}") for cut in quartiles])
        if np.count_nonzero(np.bincount(np.digitize(present, cuts))) > len(quartiles):
            break
    return cuts


def _bands(numbers: Floats, cuts: Floats) -> tuple[Ints, list[str]]:
    texts = [np.format_float_positional(cut, trim="-") for cut in cuts]
    middle = [f"{low} to under {high}" for low, high in pairwise(texts)]
    codes = np.where(np.isnan(numbers), -1, np.digitize(numbers, cuts))
    return codes, [f"Under {texts[0]}", *middle, f"{texts[-1]} or more"]
