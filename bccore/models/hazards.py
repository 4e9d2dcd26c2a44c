"""The Cox model: a hazard for the event and one for what competes with it, over all follow-up.

It is a model of its own, it completes the labels of censored rows for all other models, and it
gives their risks a course over time.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc, logit

from bccore.arrays import Bools, Floats, Ints, in_blocks
from bccore.data.observed import Observed
from bccore.evaluation.regression import cox_likelihood, maximise
from bccore.models.terms import Spline, choose_terms, with_splines

INTERVALS = 12  # of constant baseline hazard, up to the horizon and again beyond it
PERIOD_ENDS = (0.4, 1.0, 2.0)  # in horizons; effects may differ between the periods
LEAST_EVENTS = 15  # in a period
LEAST_AT_RISK = 10  # follow-up reaches as far as this many patients
SIGNIFICANCE = 0.05
MOST_CHANGING = 6
TESTED_COLUMNS = 200
INDEX_PENALTY = 25.0  # all effects together may wax or wane by about a fifth
COLUMN_PENALTY = 4.0


@dataclass(frozen=True, eq=False)
class Hazards:
    """Arrays by cause have the event first, and then any competing event."""

    times: Floats  # the intervals' ends, from 0 to as far as follow-up reaches
    before_horizon: int  # how many intervals
    periods: Ints  # of each interval
    splines: tuple[Spline, ...]
    coefficients: Floats  # (causes, terms, periods)
    baseline: Floats  # (causes, intervals): the log of the hazard that builds up in each
    events: Floats  # of the training rows, in each interval
    changing: Ints  # the prepared columns whose effect on the event changes measurably with time

    @property
    def horizon(self) -> float:
        return float(self.times[self.before_horizon])

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Each period's start and end."""
        ends = self.times[1:-1][np.diff(self.periods) > 0].tolist()
        return list(pairwise([0.0, *ends, np.inf]))

    @property
    def weights(self) -> Floats:
        """(terms, sums): a row enters through one weighted sum for each cause and period."""
        return np.hstack(list(self.coefficients))

    def score(self, z: Floats) -> Floats:
        return self.score_sums(in_blocks(self._sums, z, 2 * INTERVALS))

    def score_sums(self, sums: Floats) -> Floats:
        def at_horizon(rows: Floats) -> Floats:
            return self._incidences(rows, self.before_horizon)[0, :, -1]

        return logit(in_blocks(at_horizon, sums, 2 * INTERVALS).clip(1e-9, 1 - 1e-9))

    def incidences(self, z: Floats, intervals: int | None = None) -> Floats:
        """(causes, rows, times): the chance of each by each of `times`, or by the first few."""
        return self._incidences(self._sums(z), intervals)

    def _sums(self, z: Floats) -> Floats:
        return with_splines(z, self.splines) @ self.weights

    def _incidences(self, sums: Floats, intervals: int | None) -> Floats:
        # Rows lie along the last axis, where NumPy is quickest.
        logs = np.array(np.vsplit(sums.T, len(self.baseline))).take(self.periods[:intervals], 1)
        hazards = np.exp((logs + self.baseline[:, :intervals, None]).clip(-60, 30))
        either = hazards.sum(axis=0)
        leaving = -np.expm1(-either)
        hazards *= leaving / either
        chances, free = np.zeros((len(hazards), len(either) + 1, len(sums))), np.ones(len(sums))
        for at, share in enumerate(leaving):
            chances[:, at + 1] = chances[:, at] + free * hazards[:, at]
            free *= 1 - share
        return chances.swapaxes(1, 2)

    def by(self, incidences: Floats, time: Floats) -> Floats:
        """(causes, rows): each row's `incidences` at its own time, on straight lines between."""
        place = np.interp(time, self.times, np.arange(len(self.times)))
        start = np.minimum(place.astype(int), incidences.shape[2] - 2)
        before, after = (incidences[:, np.arange(len(time)), start + step] for step in (0, 1))
        return before + (place - start) * (after - before)

    def complete(self, z: Floats, observed: Observed) -> Floats:
        """The labels. A row censored at c gets (F(horizon) - F(c)) / S(c), her chance from then."""
        assert observed.time is not None
        labels, censored, time = observed.labels.astype(float), ~observed.known, observed.time

        def chance(rows: Ints) -> Floats:
            incidences = self.incidences(z[rows], self.before_horizon)
            then = self.by(incidences, time[rows])
            return (incidences[0, :, -1] - then[0]) / (1 - then.sum(axis=0)).clip(1e-12)

        labels[censored] = in_blocks(chance, np.flatnonzero(censored), 2 * INTERVALS).clip(0, 1)
        return labels


def fit_hazards(
    z: Floats, continuous: Bools, observed: Observed, penalty: float = 0.0, splines: bool = True
) -> Hazards:
    """Cause-specific Cox models, whose effects change between periods as far as the data show."""
    time, horizon = observed.time, observed.horizon
    assert time is not None and horizon is not None
    terms = choose_terms(z, continuous, observed.completed, penalty, splines)
    ends = _period_ends(time[observed.event], horizon)
    times = _interval_ends(time, observed.event | observed.competes, horizon, ends)
    periods, design = np.searchsorted(ends, times[1:]), with_splines(z, terms.splines)
    exposure = ((time[:, None] - times[:-1]) / np.diff(times)).clip(1e-6 * (times[:-1] == 0), 1)
    interval = np.searchsorted(times[1:] * (1 + 1e-12), time)

    coefficients, baseline, counts, changing = [], [], [], []
    for cause in (observed.event, *([observed.competes] if observed.competes.any() else [])):
        steady = np.zeros(design.shape[1])
        if terms.matrix.shape[1] and cause.any():
            fit, _ = terms.fit(cox_likelihood(terms.matrix, time, cause), intercept=False)
            steady = terms.restored(fit.coefficients)
        by_period, columns = _by_period(z, design @ steady, steady, time, cause, ends)
        logs = design @ by_period
        top = logs.max(axis=0)
        exposed = (np.exp(logs - top)[:, periods] * exposure).sum(axis=0)
        counts.append(np.bincount(interval, cause, len(times))[:-1].astype(float))
        baseline.append(np.log((counts[-1] + 1e-6) / exposed.clip(1e-300)) - top[periods])
        coefficients.append(by_period)
        changing.append(columns)
    return Hazards(
        times=times,
        before_horizon=int(np.searchsorted(times, horizon)),
        periods=periods,
        splines=terms.splines,
        coefficients=np.array(coefficients),
        baseline=np.array(baseline),
        events=counts[0],
        changing=changing[0],
    )


def period_rows(
    time: Floats, event: Bools, start: float, end: float
) -> tuple[Bools, Floats, Bools]:
    """Who is at risk in a period, and their times and events within it."""
    rows = time > start
    return rows, np.minimum(time[rows], end), event[rows] & (time[rows] <= end)


def _period_ends(event_times: Floats, horizon: float) -> Floats:
    ends = [-np.inf]
    for end in horizon * np.array(PERIOD_ENDS):
        inside = (event_times > ends[-1]) & (event_times <= end)
        if min(inside.sum(), (event_times > end).sum()) >= LEAST_EVENTS:
            ends.append(end)
    return np.array(ends[1:])


def _interval_ends(time: Floats, ended: Bools, horizon: float, period_ends: Floats) -> Floats:
    """With about equally many events between them, and rounded so that none is one patient's."""
    reach = max(float(np.sort(time)[-min(LEAST_AT_RISK, len(time))]), horizon)
    cuts = [reach]
    for side in (time <= horizon, (time > horizon) & (time <= reach)):
        if count := min(INTERVALS, int((ended & side).sum()) // 4):
            cuts += np.quantile(time[ended & side], np.arange(1, count) / count).tolist()
    step = horizon / 200
    rounded = np.floor(np.divide(cuts, step) + 1e-6) * step
    fixed = np.array([0, horizon, *period_ends[period_ends < reach]])
    return np.union1d(fixed, rounded[np.abs(rounded[:, None] - fixed).min(axis=1) > step / 2])


def _by_period(
    z: Floats, index: Floats, steady: Floats, time: Floats, event: Bools, ends: Floats
) -> tuple[Floats, Ints]:
    """The coefficients in each period, and the columns that needed a change of their own."""
    coefficients = np.tile(steady[:, None], len(ends) + 1)
    periods = [period_rows(time, event, *span) for span in pairwise([-np.inf, *ends, np.inf])]
    counts = np.array([happened.sum() for _, _, happened in periods])
    if len(periods) == 1 or not counts.all() or not z.shape[1]:
        return coefficients, np.empty(0, dtype=np.intp)
    changing = _changing_columns(z, index, periods)
    design = np.column_stack([index, z[:, changing]])
    penalties = np.append(INDEX_PENALTY, COLUMN_PENALTY * z[:, changing].var(axis=0))
    changes = np.array(
        [
            maximise(
                cox_likelihood(design[rows], until, happened, offset=index[rows]),
                design[rows],
                penalties,
                tolerance=1e-3,
            ).coefficients
            for rows, until, happened in periods
        ]
    )
    # What all periods share would only undo the shrinkage.
    coefficients *= 1 + changes[:, 0] - np.average(changes[:, 0], weights=counts)
    coefficients[changing] += changes[:, 1:].T
    return coefficients, changing


def _changing_columns(z: Floats, index: Floats, periods: list[tuple[Bools, Floats, Bools]]) -> Ints:
    """Score tests of proportional hazards, with Bonferroni's adjustment.

    Columns are taken up one by one, each given those before, or one would bring all its relatives.
    """
    tested, found = z[:, :TESTED_COLUMNS], list[int]()
    derivatives = (
        cox_likelihood(tested[rows], until, happened, offset=index[rows])(
            np.zeros(tested.shape[1])
        )[1]()
        for rows, until, happened in periods
    )
    scores, matrices = map(np.array, zip(*derivatives, strict=True))
    while len(found) < MOST_CHANGING:
        information = (
            matrices.diagonal(axis1=1, axis2=2) + 0.5
        )  # so a rare category raises no alarm
        shared = scores.sum(axis=0) / information.sum(axis=0)
        statistic = ((scores - shared * information) ** 2 / information).sum(axis=0)
        statistic[found] = 0
        if chdtrc(len(periods) - 1, statistic.max()) >= SIGNIFICANCE / len(statistic):
            break
        found.append(at := int(statistic.argmax()))
        slopes = matrices[:, at] / information[:, at, None]
        scores = scores - slopes * scores[:, at, None]
        matrices = matrices - slopes[:, :, None] * matrices[:, None, at]
    return np.array(sorted(found), dtype=np.intp)
