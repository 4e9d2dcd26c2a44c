"""Whether groups differ in their curves, over all follow-up."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from bccore.analyses.inference import Test
from bccore.arrays import Floats, Ints
from bccore.data.observed import Observed
from bccore.data.product_limit import Moments, incidence, remaining, staying


def log_rank(observed: Observed, groups: Sequence[Ints]) -> Test | None:
    """Mantel's (1966) test of equal hazards, as R's `survdiff`. A competing event censors."""
    events, _, at_risk = _counts(observed, groups)
    total, ended = at_risk.sum(axis=0), events.sum(axis=0)
    share = _over(at_risk, total)
    spread = share * ended * _over(total - ended, total - 1)
    covariance = np.diag(spread.sum(axis=1)) - spread @ share.T
    return _test("log-rank", (events - share * ended).sum(axis=1), covariance)


def gray(observed: Observed, groups: Sequence[Ints]) -> Test | None:
    """Gray's (1988) test of equal cumulative incidence, as R's `cmprsk::cuminc`."""
    events, others, at_risk = _counts(observed, groups)
    free = np.array([staying(*each) for each in zip(events + others, at_risk, strict=True)])
    before, after = free[:, :-1], free[:, 1:]
    risk = np.array([incidence(*each) for each in zip(events, others, at_risk, strict=True)])
    followed = _over(at_risk, before)  # how many would be seen, had nothing happened to anyone
    could_yet = followed * (1 - risk + _over(before * events, at_risk))
    total, ended = followed.sum(axis=0), events.sum(axis=0)
    excess = (events - ended * _over(could_yet, could_yet.sum(axis=0))).sum(axis=1)

    rise = _over(ended, total)  # of the incidence that the groups are supposed to share
    spared = 1 - rise.cumsum()
    covariance = np.zeros((len(groups), len(groups)))
    for own, identity in enumerate(np.eye(len(groups))):
        now = followed[own] * (identity[:, None] - _over(followed, total))
        pull = now * _over(rise, spared + rise)
        later = pull.sum(axis=1, keepdims=True) - pull.cumsum(axis=1)
        ratio, step = _over(spared, after[own]), _over(before[own], at_risk[own])
        of_events = step * rise * (1 - _over((ended - 1).clip(0), total * before[own] - 1))
        of_others = step**2 * others[own] * (1 - _over(others[own] - 1, at_risk[own] - 1))
        for effect, variance in (now + (1 - ratio) * later, of_events), (ratio * later, of_others):
            covariance += (effect * variance) @ effect.T
    return _test("Gray's", excess, covariance)


def _counts(observed: Observed, groups: Sequence[Ints]) -> Floats:
    """Events, competing events and those at risk, each by group and time."""
    assert observed.time is not None
    moments = Moments.of(observed.time)
    counts = []
    for rows in groups:
        own = Moments(moments.times, moments.rank[rows])
        kinds = own.count(observed.event[rows]), own.count(observed.competes[rows])
        counts.append([*kinds, remaining(own.count(np.ones(len(rows))))])
    return np.array(counts).swapaxes(0, 1)


def _over(top: Floats, bottom: Floats) -> Floats:
    """0 where nobody is left to divide by."""
    return top / np.where(bottom > 1e-12, bottom, np.inf)


def _test(method: str, excess: Floats, covariance: Floats) -> Test | None:
    sizes, axes = np.linalg.eigh(covariance)
    kept = sizes > 1e-9 * max(sizes.max(), 1)
    if not (df := int(kept.sum())):
        return None
    statistic = float(((excess @ axes[:, kept]) ** 2 / sizes[kept]).sum())
    return Test(method, statistic, df, float(chdtrc(df, statistic)))
