"""Whose follow-up is short, as far as their predictors tell.

Weights that ignore this make whatever goes with short follow-up, such as a newer drug, look
harmful. A Cox model of loss to follow-up puts patients in order, and that order is cut into strata
wherever their follow-up measurably differs. Each stratum then has its own Kaplan-Meier curve, so
nothing is assumed about the curves' shapes. Where no predictor matters there is one stratum.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, rel_entr

from bccore.arrays import Bools, Floats, Ints, sample_rows
from bccore.data.observed import Observed
from bccore.data.product_limit import Moments, remaining
from bccore.evaluation.regression import fit_cox

LEAST_CHANCE = 0.1  # of being followed to the horizon; below it, only events would carry weight
FALSE_ALARMS = 0.001  # the chance that any predictor is taken up when none matters
CUT_EVIDENCE = 12.0  # the likelihood-ratio chi-square for a cut, which is the best of many
LEAST_ROWS = 30  # in a stratum
MOST_COLUMNS = 8
MANY_CATEGORIES = 8  # a column with as many, such as the hospital, is taken up whole
LEAST_ROWS_OF_MANY = 10  # in each of those
LEAST_VARIANCE = 2.0  # of a category's losses, so that a handful raise no false alarm
MOST_HALVINGS = 6
LEARNED_ROWS = 50_000
NOT_FOLLOWED = "hardly anyone like them was followed to the horizon"


@dataclass(frozen=True, eq=False)
class Standardised:
    """Columns of an encoded table as standardised numbers, in which an unknown value is 0."""

    columns: Ints
    codes: Floats  # the category that a term indicates; NaN for a number
    centres: Floats
    scales: Floats

    def apply(self, x: Floats) -> Floats:
        values, coded = x[:, self.columns], ~np.isnan(self.codes)
        values[:, coded] = values[:, coded] == self.codes[coded]
        z = np.nan_to_num((values - self.centres) / self.scales)
        return np.where(coded, z, z.clip(-4, 4))

    def take(self, at: list[int]) -> "Standardised":
        return Standardised(self.columns[at], self.codes[at], self.centres[at], self.scales[at])


@dataclass(frozen=True, eq=False)
class FollowUp:
    terms: Standardised
    coefficients: Floats
    cuts: Floats  # between the strata's scores
    chances: Floats  # each stratum's, of being followed to the horizon

    def stratum(self, x: Floats) -> Ints:
        return np.searchsorted(self.cuts, self.terms.apply(x) @ self.coefficients)

    def is_followed(self, x: Floats) -> Bools:
        """Whether enough patients like each of these reached the horizon to test a risk."""
        return self.chances[self.stratum(x)] >= LEAST_CHANCE


@dataclass(frozen=True, eq=False)
class Judged:
    """The rows on which risks can be judged, chosen by their predictors alone."""

    rows: Ints
    observed: Observed  # of those rows, with their strata
    follow_up: FollowUp | None = None  # None where it does not depend on the predictors

    @property
    def well_followed(self) -> bool:
        """False where so few were followed to the horizon that everyone had to be taken."""
        if self.observed.known.all():
            return True
        if self.follow_up is None:
            return bool(self.observed.censoring[0].followed[-1] >= LEAST_CHANCE)
        return bool((self.follow_up.chances[self.observed.strata] >= LEAST_CHANCE).all())


def judged(x: Floats, categorical: Bools, observed: Observed, least_of_a_class: int = 2) -> Judged:
    """`x` has NaN for unknown values, and codes in its `categorical` columns.

    If too few of either outcome would be left, everyone is judged.
    """
    everyone = np.arange(len(observed))
    some = sample_rows(len(x), LEARNED_ROWS)
    follow_up = None if observed.known.all() else _fit(x[some], categorical, observed.take(some))
    if follow_up is None:
        return Judged(everyone, observed)
    observed = replace(observed, strata=follow_up.stratum(x))
    rows = np.flatnonzero(follow_up.is_followed(x))
    if (followed := observed.take(rows)).smaller_class < least_of_a_class:
        return Judged(everyone, observed, follow_up)
    return Judged(rows, followed, follow_up)


def _fit(x: Floats, categorical: Bools, observed: Observed) -> FollowUp | None:
    """Forward selection by score tests."""
    assert observed.time is not None and observed.horizon is not None
    time, lost = np.minimum(observed.time, observed.horizon), ~observed.known
    if len(x) < 2 * LEAST_ROWS or not x.shape[1]:
        return None
    terms, moments = _terms(x, categorical), Moments.of(time)
    z, needed = terms.apply(x), chdtri(1, FALSE_ALARMS / max(len(terms.columns), 1))
    chosen, coefficients = list[int](), np.empty(0)
    least_spread = np.where(np.isnan(terms.codes), 1e-9, LEAST_VARIANCE / terms.scales**2)
    while len(chosen) < z.shape[1] and len(set(terms.columns[chosen])) < MOST_COLUMNS:
        expected = _expected(moments, lost, np.exp((z[:, chosen] @ coefficients).clip(-50, 50)))
        spread = np.einsum("i,ij,ij->j", expected, z, z) - (expected @ z) ** 2 / expected.sum()
        evidence = ((lost - expected) @ z) ** 2 / np.maximum(spread, least_spread)
        evidence[chosen] = 0
        if evidence.max() < needed:
            break
        best = int(evidence.argmax())
        whole = np.flatnonzero(terms.columns == terms.columns[best]).tolist()
        chosen += whole if len(whole) >= MANY_CATEGORIES else [best]
        coefficients = fit_cox(z[:, chosen], time, lost, penalty=0.01).coefficients
    score = z[:, chosen] @ coefficients
    order = np.argsort(score, kind="stable")
    if not (cuts := _cuts(score[order], time[order], lost[order], MOST_HALVINGS)):
        return None
    stratum = np.searchsorted(cuts, score)
    curves = (observed.censoring_of(np.flatnonzero(stratum == s)) for s in range(len(cuts) + 1))
    chances = np.array([curve.followed[-1] for curve in curves])
    return FollowUp(terms.take(chosen), coefficients, np.array(cuts), chances)


def _terms(x: Floats, categorical: Bools) -> Standardised:
    numbers = np.flatnonzero(~categorical)
    values, known = np.nan_to_num(x[:, numbers]), ~np.isnan(x[:, numbers])
    count = known.sum(axis=0).clip(1)
    means = values.sum(axis=0) / count
    scales = np.sqrt((((values - means) * known) ** 2).sum(axis=0) / count)
    blocks = [np.stack([numbers, np.full(len(numbers), np.nan), means, scales])]
    for column in np.flatnonzero(categorical):
        codes, counts = np.unique(x[~np.isnan(x[:, column]), column], return_counts=True)
        shares = counts / len(x)
        block = [np.full(len(codes), column), codes, shares, np.sqrt(shares * (1 - shares))]
        many = (counts >= LEAST_ROWS_OF_MANY).sum() >= MANY_CATEGORIES
        least = max(LEAST_ROWS_OF_MANY if many else LEAST_ROWS, len(x) / 200)
        blocks.append(np.stack(block)[:, counts >= least])
    table = np.hstack(blocks)
    columns, codes, centres, scales = table[:, table[3] > 0]
    return Standardised(columns.astype(np.intp), codes, centres, scales)


def _expected(moments: Moments, lost: Bools, hazard: Floats) -> Floats:
    """Each row's expected number of losses, by Breslow's baseline."""
    baseline = np.cumsum(moments.count(lost) / remaining(moments.count(hazard)))
    return hazard * baseline[moments.rank]


def _cuts(score: Floats, time: Floats, lost: Bools, halvings: int) -> list[float]:
    """For rows in order of score: the best cut, and then each side's (LeBlanc and Crowley 1992)."""
    sizes = np.flatnonzero(np.diff(score) > 1e-9) + 1
    sizes = sizes[(sizes >= LEAST_ROWS) & (sizes <= len(score) - LEAST_ROWS)]
    if not (halvings and len(sizes) and lost.any()):
        return []
    expected = _expected(Moments.of(time), lost, np.ones(len(time)))
    seen, due = lost.cumsum()[sizes - 1], expected.cumsum()[sizes - 1]
    evidence = 2 * (
        rel_entr(seen, due) + rel_entr(lost.sum() - seen, (expected.sum() - due).clip(1e-9))
    )
    if evidence.max() < CUT_EVIDENCE:
        return []
    at = sizes[evidence.argmax()]
    lower, upper = (
        _cuts(score[side], time[side], lost[side], halvings - 1)
        for side in (slice(at), slice(at, None))
    )
    return [*lower, float(score[at - 1] + score[at]) / 2, *upper]
