"""How well risks rank patients: the AUC, and concordance over follow-up time.

Given `folds`, a patient is ranked only against those whom the same fit scored. Two fits differ in
their level of risk for reasons that have nothing to do with ranking (Parker et al. 2007).
"""

from dataclasses import dataclass, replace

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.evaluation.influence import Estimate, Sampling, Undefined


def auc(sampling: Sampling, risk: Floats, folds: Ints | None = None) -> Estimate:
    """The chance that a patient with the event has a higher risk than one without; ties count half.

    With censoring it is the weighted cumulative/dynamic AUC (Uno et al. 2007), in which a patient
    with a competing event is one without the event (Blanche et al. 2013). For independent,
    uncensored rows the variance is that of DeLong et al. (1988).
    """
    sampling.need_both_outcomes()
    observed, fold = sampling.observed, np.zeros(len(risk), np.intp) if folds is None else folds
    cases, controls = observed.weights * observed.labels, observed.weights * ~observed.labels
    cases_in, controls_in = np.bincount(fold, cases), np.bincount(fold, controls)
    if not (pairs := cases_in @ controls_in):
        return auc(sampling, risk)
    rank = _ranks(risk, folds)
    cases_at, controls_at = np.bincount(rank, cases), np.bincount(rank, controls)
    before_fold = (controls_in.cumsum() - controls_in)[fold]
    controls_below = (controls_at.cumsum() - controls_at / 2)[rank] - before_fold
    cases_above = cases_in.cumsum()[fold] - (cases_at.cumsum() - cases_at / 2)[rank]
    value = round(float(cases @ controls_below / pairs), 13)  # so that a perfect ranking is 1
    effect = np.zeros(len(risk))
    sides = (cases, controls_below, controls_in), (controls, cases_above, cases_in)
    for weights, in_order, opponents in sides:
        count = np.count_nonzero(weights)
        if count < 2:
            return Estimate(value, np.zeros(len(risk)))
        effect += weights * (in_order - value * opponents[fold]) * np.sqrt(count / (count - 1))
    return sampling.weighted(value, effect / pairs * (0 < value < 1))


def harrell_c(sampling: Sampling, risk: Floats, folds: Ints | None = None) -> Estimate:
    """Of the pairs in which one patient is known to have had the event first, the share in which
    that patient had the higher risk, over all follow-up (Harrell et al. 1982). Ties count half.

    A patient with a competing event never has the event (Wolbers et al. 2009).
    """
    observed, moment = sampling.observed, _moments(sampling)
    moment = np.where(observed.competes, moment.max() + 1, moment)
    pairs = _Pairs.of(risk, folds, moment, observed.event.astype(float), np.ones(len(risk)))
    value = _concordance(pairs)
    return Estimate(value, pairs.influence(value).sum(axis=0) / pairs.weight)


def uno_c(sampling: Sampling, risk: Floats, folds: Ints | None = None) -> Estimate:
    """Concordance for events by the horizon, each weighted by 1/G² so that the result does not
    depend on when patients are lost (Uno et al. 2011). G is the whole cohort's.

    An event is also set against the competing events that came before it (Wolbers et al. 2014).
    """
    moment = _moments(sampling)
    if sampling.observed.strata is not None:
        sampling = Sampling(replace(sampling.observed, strata=None))
    observed = sampling.observed
    cases = observed.weights * observed.labels
    kinds = [_Pairs.of(risk, folds, moment, cases**2, np.ones(len(risk)))]
    if observed.competes.any():
        backwards = moment.max() - moment
        kinds.append(_Pairs.of(risk, folds, backwards, cases, observed.weights * observed.competes))
    value, weight = _concordance(*kinds), sum(each.weight for each in kinds)
    outlasted, *competed = (each.influence(value) / weight for each in kinds)
    both = sum(each.sum(axis=0) for each in competed)
    return Estimate(
        value, outlasted.sum(axis=0) + both + sampling.through_weights(2 * outlasted[0] + both)
    )


@dataclass(frozen=True, eq=False)
class _Pairs:
    """The weight of each row's pairs: first as the one with the event, then as the other."""

    every: Floats
    concordant: Floats

    @classmethod
    def of(
        cls, risk: Floats, folds: Ints | None, moment: Ints, first: Floats, second: Floats
    ) -> "_Pairs":
        """Each row with every later one of its fold, weighted by `first` times `second`."""
        fold = np.zeros_like(moment) if folds is None else folds
        moment = moment + fold * (moment.max() + 1)
        order = np.argsort(moment)
        moment, fold, first, second = moment[order], fold[order], first[order], second[order]
        # Later folds have higher ranks as well, so no pair across folds counts as concordant.
        rank = _ranks(risk, folds)[order]
        start, stop = (np.searchsorted(moment, moment, side) for side in ("left", "right"))
        fold_start, fold_stop = (np.searchsorted(fold, fold, side) for side in ("left", "right"))
        firsts, seconds = np.append(0.0, first.cumsum()), np.append(0.0, second.cumsum())
        every, concordant = np.empty((2, 2, len(risk)))
        every[0, order] = first * (seconds[fold_stop] - seconds[stop])
        every[1, order] = second * (firsts[start] - firsts[fold_start])
        lower_later = _weight_below(rank[::-1], second[::-1], len(risk) - stop[::-1])[::-1]
        concordant[0, order] = first * lower_later
        concordant[1, order] = second * _weight_below(rank.max() - rank, first, start)
        return cls(every, concordant)

    @property
    def weight(self) -> float:
        return float(self.every[0].sum())

    def influence(self, concordance: float) -> Floats:
        return self.concordant - concordance * self.every


def _concordance(*kinds: _Pairs) -> float:
    if not (weight := sum(each.weight for each in kinds)):
        raise Undefined("No patient is known to have had the event before another.")
    return float(sum(each.concordant[0].sum() for each in kinds) / weight)


def _moments(sampling: Sampling) -> Ints:
    """A patient censored at the time of an event outlasted it. Tied events are not compared."""
    if sampling.observed.time is None:
        raise Undefined("It needs follow-up time.")
    return 2 * sampling.time_ranks + ~sampling.observed.event


def _ranks(risk: Floats, folds: Ints | None) -> Ints:
    """Ordered by fold and then by risk, with ties equal."""
    rank = np.unique(risk, return_inverse=True)[1]
    return rank if folds is None else rank + folds * (rank.max() + 1)


def _weight_below(rank: Ints, weight: Floats, stop: Ints) -> Floats:
    """For each row i, the weight of rows [0, stop[i]) with a lower rank, plus half that of ties.

    All rows descend a wavelet matrix (Claude and Navarro 2012) together, a bit at a time.
    """
    own, start, below = rank, np.zeros_like(stop), np.zeros(len(rank))
    for bit in reversed(range(int(rank.max()).bit_length())):
        is_low, goes_high = (rank >> bit) & 1 == 0, (own >> bit) & 1 == 1
        lows = np.append(0, is_low.cumsum())
        low_weight = np.append(0.0, (weight * is_low).cumsum())
        below += goes_high * (low_weight[stop] - low_weight[start])
        start, stop = (
            np.where(goes_high, lows[-1] + edge - lows[edge], lows[edge]) for edge in (start, stop)
        )
        order = np.argsort(~is_low, kind="stable")
        rank, weight = rank[order], weight[order]
    total = np.append(0.0, weight.cumsum())
    return below + (total[stop] - total[start]) / 2
