"""Whose follow-up is short, as far as their predictors tell.

Weights that ignore this make whatever goes with short follow-up, such as a newer drug, look
harmful. A Cox model of loss to follow-up puts patients in order, and that order is cut into strata
wherever their follow-up measurably differs. Each stratum is searched in the same way, since the
year may matter in one hospital alone. In the end each has its own Kaplan-Meier curve, so nothing is
assumed about the curves' shapes. Where no predictor matters there is one stratum.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, kl_div, rel_entr

from bccore.arrays import Bools, Floats, Ints, sample_rows
from bccore.data.observed import Observed
from bccore.data.product_limit import Moments, remaining
from bccore.evaluation.regression import fit_cox

LEAST_CHANCE = 0.1  # of being followed to the horizon; below it, only events would carry weight
FALSE_ALARMS = 0.001  # the chance that any predictor is taken up when none matters
CUT_EVIDENCE = 12.0  # the likelihood-ratio chi-square for a cut, which is the best of many
LEAST_ROWS = 30  # in a stratum
MOST_COLUMNS = 8
LEAST_ROWS_OF_A_BAND = 10
BAND_SHARES = np.linspace(0.05, 0.95, 10)  # the quantiles at which a number is cut into bands
MOST_BANDED = 100  # numbers; in a wider table the rest count by their trend alone
MOST_HALVINGS = 6
MOST_DIVISIONS = 12
LEAST_LOSSES = 10  # in a stratum that is searched
LEARNED_ROWS = 50_000
NOT_FOLLOWED = "hardly anyone like them was followed to the horizon"


@dataclass(frozen=True, eq=False)
class Ranges:
    """Terms that each mark a range of a column's values, or run straight through it.

    An unknown value is 0 in both kinds.
    """

    columns: Ints
    lows: Floats
    highs: Floats
    straight: Bools

    def apply(self, x: Floats) -> Floats:
        z, banded = x[:, self.columns], ~self.straight
        inside = (self.lows[banded] <= z[:, banded]) & (z[:, banded] <= self.highs[banded])
        lows, highs = np.where(banded, 0, self.lows), np.where(banded, 1, self.highs)
        z -= (lows + highs) / 2
        z *= 8 / (highs - lows)
        z[:, banded] = inside
        return np.nan_to_num(z.clip(-4, 4, out=z), copy=False)

    def take(self, at: Ints) -> "Ranges":
        return Ranges(*(each[at] for each in vars(self).values()))

    def __add__(self, other: "Ranges") -> "Ranges":
        return Ranges(*map(np.append, vars(self).values(), vars(other).values()))


@dataclass(frozen=True, eq=False)
class Division:
    """Of one part of the patients into further ones, which take the next numbers."""

    part: int  # 0 is everyone
    terms: Ranges
    coefficients: Floats
    cuts: Floats  # between the new parts' scores

    def apply(self, x: Floats) -> Ints:
        return np.searchsorted(self.cuts, self.terms.apply(x) @ self.coefficients)


@dataclass(frozen=True, eq=False)
class FollowUp:
    divisions: tuple[Division, ...]
    chances: Floats  # each part's, of being followed to the horizon

    @property
    def columns(self) -> list[int]:
        return [at for each in self.divisions for at in each.terms.columns.tolist()]

    def stratum(self, x: Floats) -> Ints:
        """Numbered from the best followed to the worst."""
        return np.argsort(np.argsort(-self.chances, kind="stable"))[self._part(x)]

    def _part(self, x: Floats) -> Ints:
        part, first = np.zeros(len(x), dtype=np.intp), 1
        for each in self.divisions:
            rows = part == each.part
            part[rows] = first + each.apply(x[rows])
            first += len(each.cuts) + 1
        return part

    def is_followed(self, x: Floats) -> Bools:
        """Whether enough patients like each of these reached the horizon to test a risk."""
        return self.chances[self._part(x)] >= LEAST_CHANCE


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
        chances = np.sort(self.follow_up.chances)[::-1]
        return bool((chances[self.observed.strata] >= LEAST_CHANCE).all())


def judged(x: Floats, categorical: Bools, observed: Observed, least_of_a_class: int = 2) -> Judged:
    """`x` has NaN for unknown values, and codes in its `categorical` columns.

    If too few of either outcome would be left, everyone is judged.
    """
    everyone = np.arange(len(observed))
    some = everyone
    if observed.groups is not None:  # a patient's rows are no separate evidence, so one is drawn
        shuffled = np.random.default_rng(0).permutation(everyone)
        some = np.sort(shuffled[np.unique(observed.groups[shuffled], return_index=True)[1]])
    some = some[sample_rows(len(some), LEARNED_ROWS)]
    follow_up = None if observed.known.all() else _fit(x[some], categorical, observed.take(some))
    if follow_up is None:
        return Judged(everyone, observed)
    observed = replace(observed, strata=follow_up.stratum(x))
    rows = np.flatnonzero(follow_up.is_followed(x))
    if (followed := observed.take(rows)).smaller_class < least_of_a_class:
        return Judged(everyone, observed, follow_up)
    return Judged(rows, followed, follow_up)


def _fit(x: Floats, categorical: Bools, observed: Observed) -> FollowUp | None:
    assert observed.time is not None and observed.horizon is not None
    time, lost = np.minimum(observed.time, observed.horizon), ~observed.known
    parts, divisions, chances = [np.arange(len(x))], list[Division](), list[float]()
    for part, rows in enumerate(parts):  # the list grows as parts are divided
        chances.append(observed.censoring_of(rows).followed[-1])
        large = len(rows) >= 2 * LEAST_ROWS and lost[rows].sum() >= LEAST_LOSSES
        if not large or len(divisions) == MOST_DIVISIONS or (part and not chances[-1]):
            continue
        own = x[rows] if part else x
        if found := _division(part, own, categorical, time[rows], lost[rows]):
            divisions.append(found)
            side = found.apply(own)
            parts += [rows[side == each] for each in range(len(found.cuts) + 1)]
    return FollowUp(tuple(divisions), np.array(chances)) if divisions else None


def _division(
    part: int, x: Floats, categorical: Bools, time: Floats, lost: Bools
) -> Division | None:
    """By all losses, or else by the later half: early losses in one hospital can balance, in a
    Cox model, the close of another's follow-up just before the horizon.
    """
    trends, bandings = _trends(x, categorical), _bandings(x, categorical)
    z = trends.apply(x)
    for losses in (lost, lost & (time >= np.median(time[lost]))):
        terms, coefficients = _selected(x, z, trends, bandings, time, losses)
        score = terms.apply(x) @ coefficients
        order = np.argsort(score, kind="stable")
        if cuts := _cuts(score[order], time[order], losses[order], MOST_HALVINGS):
            return Division(part, terms, coefficients, np.array(cuts))
    return None


def _selected(
    x: Floats, z: Floats, trends: Ranges, bandings: list["_Banding"], time: Floats, lost: Bools
) -> tuple[Ranges, Floats]:
    """A Cox model by forward selection, among the `trends`, whose values are `z`, and the bands."""
    tests = 2 * (len(trends.columns) + 2 * len(bandings))  # of all losses, and of the later ones
    alarm = FALSE_ALARMS / max(tests, 1)
    moments, chosen = Moments.of(time), trends.take(np.empty(0, dtype=np.intp))
    coefficients, score, taken = np.empty(0), np.zeros(len(x)), list[int]()
    while len(set(chosen.columns)) < MOST_COLUMNS:
        expected = _expected(moments, lost, np.exp((score - score.max()).clip(-100)))
        spread = np.einsum("i,ij,ij->j", expected, z, z) - (expected @ z) ** 2 / expected.sum()
        of_trends = ((lost - expected) @ z) ** 2 / spread.clip(1e-9) / chdtri(1, alarm)
        evidence = np.append(of_trends, [each.evidence(lost, expected, alarm) for each in bandings])
        evidence[taken] = 0
        if evidence.max(initial=0) < 1:
            break
        taken.append(best := int(evidence.argmax()))
        straight = best < z.shape[1]
        chosen += trends.take(np.array([best])) if straight else bandings[best - z.shape[1]].terms
        design = chosen.apply(x)
        coefficients = fit_cox(design, time, lost, penalty=0.01 * design.var(axis=0)).coefficients
        score = design @ coefficients
    return chosen, coefficients


def _trends(x: Floats, categorical: Bools) -> Ranges:
    """Each number, standardised and held within four standard deviations."""
    numbers = np.flatnonzero(~categorical)
    values, known = np.nan_to_num(x[:, numbers]), ~np.isnan(x[:, numbers])
    count = known.sum(axis=0).clip(1)
    means = values.sum(axis=0) / count
    reach = 4 * np.sqrt((((values - means) * known) ** 2).sum(axis=0) / count)
    trends = Ranges(numbers, means - reach, means + reach, np.ones(len(numbers), dtype=bool))
    return trends.take(np.flatnonzero(trends.lows < trends.highs))


@dataclass(frozen=True, eq=False)
class _Banding:
    """One way to group a column's values."""

    terms: Ranges
    band: Ints  # each row's; the last holds those whose value is rare or unknown

    def evidence(self, lost: Bools, expected: Floats, alarm: float) -> float:
        """Over 1 where the bands' losses differ, or one band's from the rest, by Poisson deviance.

        Williams's (1976) correction keeps a handful of losses from raising a false alarm.
        """
        seen, due = np.bincount(self.band, lost), np.bincount(self.band, expected).clip(1e-9)
        own = 2 * kl_div(seen, due) / (1 + 1 / (6 * due))
        alone = own + 2 * kl_div(seen.sum() - seen, (due.sum() - due).clip(1e-9))
        together = own.sum() / chdtri(len(due) - 1, alarm)
        return float(max(together, alone.max() / chdtri(1, alarm / len(due))))


def _bandings(x: Floats, categorical: Bools) -> list[_Banding]:
    """Each column by its common values, since a number may be a hospital's code, and each number
    by its quantiles too, since follow-up may be short at both ends.
    """
    numbers, least = np.flatnonzero(~categorical), max(LEAST_ROWS_OF_A_BAND, len(x) / 200)
    fractional = (np.floor(some := x[:LEAST_ROWS, numbers]) < some).any(axis=0)
    numbers, found = numbers[np.argsort(fractional, kind="stable")][:MOST_BANDED], []
    for column in np.append(np.flatnonzero(categorical), numbers):
        known = ~np.isnan(x[:, column])
        values, rank, counts = np.unique(x[known, column], return_inverse=True, return_counts=True)
        starts = [np.arange(len(values))]
        if not categorical[column] and len(values) > len(BAND_SHARES):
            cuts = np.searchsorted(counts.cumsum() - counts / 2, BAND_SHARES * known.sum())
            starts.append(np.union1d([0], cuts[cuts < len(values)]))
        for first in starts if known.any() else ():
            common = np.flatnonzero(np.add.reduceat(counts, first) >= least)
            place, sizes = np.full(len(first), len(common)), np.diff(first, append=len(values))
            place[common] = np.arange(len(common))
            band = np.full(len(x), len(common))
            band[known] = place.repeat(sizes)[rank]
            # A band of quantiles reaches to the next, so that a new patient falls in one.
            lows = np.append(-np.inf, values[first[1:]])
            highs = np.append(np.nextafter(lows[1:], -np.inf), np.inf)
            if len(first) == len(values):
                lows = highs = values
            columns, straight = np.full(len(first), column), np.zeros(len(first), dtype=bool)
            if band.any():
                found.append(_Banding(Ranges(columns, lows, highs, straight).take(common), band))
    return found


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
