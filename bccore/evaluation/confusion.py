"""Statistics of the two-by-two table at a threshold. Risk >= threshold counts as positive.

With censoring the cells are sums of censoring weights, which add up to the number of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.evaluation.influence import NO_SPREAD, Estimate, Sampling, Undefined, Z, average
from bccore.evaluation.statistic import Statistic

TP, FN, FP, TN = range(4)
_EVENTS, _NON_EVENTS, _POSITIVES, _NEGATIVES = (TP, FN), (FP, TN), (TP, FP), (FN, TN)
_MARGINS = (_EVENTS, _NON_EVENTS, _POSITIVES, _NEGATIVES)
_WHEN_EMPTY = {
    _EVENTS: "None of these patients had the event.",
    _NON_EVENTS: "All of these patients had the event.",
    _POSITIVES: "No patient with a known outcome is at or above the threshold.",
    _NEGATIVES: "No patient with a known outcome is below the threshold.",
    (FP,): "There are no false positives, so the ratio is infinite.",
    (TN,): "There are no true negatives, so the ratio is infinite.",
}
# name: (the cells counted, the cells they are counted among)
_PROPORTIONS = {
    "accuracy": ((TP, TN), (TP, FN, FP, TN)),
    "sensitivity": ((TP,), _EVENTS),
    "specificity": ((TN,), _NON_EVENTS),
    "ppv": ((TP,), _POSITIVES),
    "npv": ((TN,), _NEGATIVES),
    "fdr": ((FP,), _POSITIVES),
    "weighted_recall": ((TP, TN), (TP, FN, FP, TN)),  # weighting recall by class gives accuracy
}

_Formula = Callable[[Any, Any, Any, Any], Any]


def _f1(tp: Any, fn: Any, fp: Any, tn: Any) -> Any:
    return 2 * tp / (2 * tp + fp + fn)


def _by_class(formula: _Formula) -> _Formula:
    """Each outcome in turn as the positive one, averaged by their numbers."""
    return lambda tp, fn, fp, tn: (
        ((tp + fn) * formula(tp, fn, fp, tn) + (tn + fp) * formula(tn, fp, fn, tp))
        / (tp + fn + fp + tn)
    )


# name: (a score from 0 to 1, the cells that must not all be empty)
_SCORES: dict[str, tuple[_Formula, tuple[tuple[int, ...], ...]]] = {
    "f1": (_f1, (_EVENTS,)),
    "balanced_accuracy": (
        lambda tp, fn, fp, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
        (_EVENTS, _NON_EVENTS),
    ),
    "weighted_precision": (
        _by_class(lambda tp, fn, fp, tn: tp / (tp + fp)),
        (_POSITIVES, _NEGATIVES),
    ),
    "weighted_f1": (_by_class(_f1), (_EVENTS, _NON_EVENTS)),
}


@dataclass(frozen=True, eq=False)
class Confusion:
    sampling: Sampling
    positive: Bools  # (repeats, rows)
    # In cross-validation: how far each row's first call moves towards positive with the training
    # rows. See `Metrics.training_noise`.
    wavering: Floats | None = None

    @cached_property
    def _cell_of(self) -> Ints:
        return 2 * ~self.sampling.observed.labels + ~self.positive

    @cached_property
    def cells(self) -> Floats:
        """tp, fn, fp and tn, a row for each repeat."""
        weights = self.sampling.observed.weights
        return np.array([np.bincount(cell, weights, 4) for cell in self._cell_of], dtype=float)

    def statistic(self, name: str) -> Statistic:
        self.sampling.need_follow_up()
        if name in _PROPORTIONS:
            return self._proportion(*_PROPORTIONS[name])
        if name in _SCORES:
            formula, needed = _SCORES[name]
            self._need(*needed)
            return self.sampling.wilson(self._estimate(formula))
        return {
            "mcc": self._mcc,
            "lr_pos": lambda: self._likelihood_ratio(TP, FP),
            "lr_neg": lambda: self._likelihood_ratio(FN, TN),
            "dor": self._dor,
        }[name]()

    def predictive_values(self, prevalence: float) -> tuple[Statistic, Statistic]:
        """PPV and NPV where the event has another prevalence, by Bayes' rule on the likelihood
        ratios and their intervals (Mercaldo et al. 2007).
        """
        self.sampling.need_follow_up()
        self._need(*_MARGINS)
        odds = prevalence / (1 - prevalence)

        def chance(right: int, wrong: int, prior_odds: float) -> Statistic:
            if not self.cells[:, wrong].any():
                return Statistic(1.0, reason=NO_SPREAD)
            ratio = self._likelihood_ratio(right, wrong)
            estimate, lower, upper = (
                None if value is None else 1 - 1 / (1 + prior_odds * value)
                for value in (ratio.estimate, ratio.lower, ratio.upper)
            )
            return Statistic(estimate, lower, upper, ratio.reason)

        return chance(TP, FP, odds), chance(TN, FN, 1 / odds)

    def _need(self, *needed: tuple[int, ...]) -> None:
        for cells in needed:
            if not self.cells[:, cells].any(axis=1).all():
                raise Undefined(_WHEN_EMPTY.get(cells, "A cell of the table is empty."))

    def _estimate(self, formula: _Formula, padding: Floats | None = None) -> Estimate:
        """The delta method, for a formula of the four cells. `padding` is added to each cell."""
        weights = self.sampling.observed.weights
        added = np.zeros(len(self.cells)) if padding is None else padding
        each, gradients = [], []
        for cell, cells, extra in zip(self._cell_of, self.cells, added, strict=True):
            # A complex step gives the exact gradient (Squire and Trapp 1998).
            gradient = formula(*((cells + extra)[:, None] + 1e-30j * np.eye(4))).imag * 1e30
            value = float(formula(*(cells + extra)))
            each.append(Estimate(value, weights * gradient[cell], extra * gradient @ gradient))
            gradients.append(gradient)
        mean = average(each)
        variance = mean.other_variance + self._training_variance(gradients[0])
        return self.sampling.weighted(mean.value, mean.influence, variance)

    def _training_variance(self, gradient: Floats) -> float:
        if self.wavering is None:
            return 0.0
        observed = self.sampling.observed
        step = np.where(observed.labels, gradient[TP] - gradient[FN], gradient[FP] - gradient[TN])
        return self.sampling.error(Estimate(0.0, observed.weights * step * self.wavering)) ** 2

    def _proportion(self, counted: tuple[int, ...], among: tuple[int, ...]) -> Statistic:
        self._need(among)
        estimate = self._estimate(
            lambda *cells: sum(cells[i] for i in counted) / sum(cells[i] for i in among)
        )
        inside = np.isin(range(4), among)[self._cell_of].mean(axis=0)
        return self.sampling.wilson(estimate, self.sampling.observed.weights * inside)

    def _mcc(self) -> Statistic:
        """The correlation of outcome and call (Matthews 1975), with a Fisher-z interval."""
        self._need(*_MARGINS)
        estimate = self._estimate(
            lambda tp, fn, fp, tn: (
                (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
            )
        )
        value, error = float(np.clip(estimate.value, -1, 1)), self.sampling.error(estimate)
        if not error or abs(value) == 1:
            return Statistic(value, reason=NO_SPREAD)
        lower, upper = np.tanh(np.arctanh(value) + np.array([-Z, Z]) * error / (1 - value**2))
        return Statistic(value, float(lower), float(upper))

    def _likelihood_ratio(self, top: int, bottom: int) -> Statistic:
        """A ratio of two rates, with a log interval (Simel et al. 1991)."""
        self._need(_EVENTS, _NON_EVENTS, _POSITIVES if top in _POSITIVES else _NEGATIVES, (bottom,))

        def ratio(*cells: Any) -> Any:
            def share(cell: int) -> Any:
                return cells[cell] / sum(
                    cells[i] for i in (_EVENTS if cell in _EVENTS else _NON_EVENTS)
                )

            return share(top) / share(bottom)

        return self.sampling.log_wald(self._estimate(ratio))

    def _dor(self) -> Statistic:
        """(tp × tn) / (fp × fn), with a log interval (Glas et al. 2003). Repeats are averaged on
        the log scale. When a cell is empty, 0.5 is first added to all four (Haldane 1956).
        """
        self._need(*_MARGINS)
        padding = 0.5 * (self.cells == 0).any(axis=1)
        log = self._estimate(lambda tp, fn, fp, tn: np.log(tp * tn / (fp * fn)), padding)
        value, factor = float(np.exp(log.value)), float(np.exp(Z * self.sampling.error(log)))
        note = "A cell is empty, so 0.5 was added to every cell." if padding.any() else ""
        return Statistic(value, value / factor, value * factor, note)


def net_benefit(sampling: Sampling, positive: Bools, threshold: float) -> Estimate:
    """True positives per patient, less false positives weighted by the threshold's odds (Vickers
    and Elkin 2006). With censoring, the event rate of the positives is their own cumulative
    incidence (Vickers et al. 2008). They may be too few for a curve in each stratum of follow-up,
    so with strata they keep their weights.
    """
    if threshold >= 1:
        raise Undefined("At a threshold of 1 a false alarm has an infinite cost.")
    if not positive.any():
        return Estimate(0.0, np.zeros(len(positive)))
    if sampling.observed.strata is not None:
        return sampling.mean(positive * (sampling.observed.labels - threshold) / (1 - threshold))
    flagged = Sampling(sampling.observed.take(positive))
    if not flagged.reaches_horizon:
        raise Undefined("No patient at or above the threshold was followed to the horizon.")
    rate, share = flagged.mean(flagged.observed.labels.astype(float)), float(positive.mean())
    gain = (rate.value - threshold) / (1 - threshold)
    influence = gain * (positive - share) / len(positive)
    influence[positive] += share * rate.influence / (1 - threshold)
    return Estimate(share * gain, influence)
