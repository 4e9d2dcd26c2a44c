"""Ratios and tests from one unpenalised regression, fitted to one table or to several imputed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from bccore.analyses.firth import Firth
from bccore.analyses.likelihoods import Cox, Logistic
from bccore.analyses.variables import correlations, independent
from bccore.arrays import Floats, Ints
from bccore.data.observed import Observed
from bccore.evaluation.influence import Sampling, Undefined, Z
from bccore.evaluation.regression import RiskSets, maximise
from bccore.evaluation.statistic import Statistic

Designs = Callable[[], Iterator[Floats]]  # the terms of each imputed table, or of the only one

_LARGEST_LOG = 700.0
_UNTOLD = "These rows cannot tell its effect from that of the other terms."


@dataclass(frozen=True)
class Ratio:
    statistic: Statistic
    p: float | None = None


@dataclass(frozen=True)
class Test:
    """`statistic` is on the scale of a chi-square with `df` degrees of freedom."""

    method: str
    statistic: float
    df: int
    p: float


class Fitted:
    """Logistic regression, or Cox's with follow-up. Raises Undefined where there is no fit.

    If any table separates, all get Firth's correction. Rows that share a patient get a sandwich
    variance, and imputed tables are pooled by Rubin's (1987) rules.
    """

    def __init__(self, designs: Designs, observed: Observed) -> None:
        self._designs, self._observed = designs, observed
        if not observed.event.any() or (observed.time is None and observed.event.all()):
            raise Undefined("These rows have only one outcome.")
        first = next(designs())
        products = correlations(first)
        self._kept = kept = np.array(independent(products), dtype=np.intp)
        if not 0 < len(kept) < len(first) - 1:
            raise Undefined("These rows are too few, or too much alike.")
        # A term that helps to determine a dropped one has no ratio of its own.
        dropped = np.delete(products[kept], kept, axis=1)
        determines = np.abs(np.linalg.solve(products[np.ix_(kept, kept)], dropped)) > 1e-6
        self._told = set(kept[~determines.any(axis=1)].tolist())
        self._centres, self._scales = first[:, kept].mean(axis=0), first[:, kept].std(axis=0)
        self._sampling = Sampling(Observed(observed.event, groups=observed.groups))
        self.robust = self._sampling.patients is not None

    @property
    def corrected(self) -> bool:
        return self._plain_fits is None

    def ratio(self, term: int) -> Ratio:
        if term not in self._told:
            return Ratio(Statistic(None, reason=_UNTOLD))
        at = int(np.searchsorted(self._kept, term))
        each, covariances = self._fits
        estimate, within, count = each[:, at].mean(), covariances[:, at, at].mean(), len(each)
        between = (1 + 1 / count) * each[:, at].var(ddof=1) if count > 1 else 0.0
        df = (count - 1) * (1 + within / between) ** 2 if between > 1e-6 * within else 1e12
        # Below and above. The first table's profile says how lopsided a corrected interval is.
        stretch = np.ones(2)
        if self.corrected:
            reach = np.array([self._firth.reach(at, side) for side in (-1, 1)])
            stretch = reach / (Z * np.sqrt(self._firth.covariance[at, at]))
        errors = np.sqrt(stretch**2 * within + between)
        p = 2 * stdtr(df, -abs(estimate) / errors[int(estimate < 0)])
        if self.corrected and count == 1 and not self.robust:
            p = self._firth.p(at)
        logs = np.append(estimate, estimate + stdtrit(df, 0.975) * errors * [-1, 1])
        ratios = np.exp((logs / self._scales[at]).clip(-_LARGEST_LOG, _LARGEST_LOG))
        return Ratio(Statistic(*ratios.tolist()), float(p))

    def test(self, terms: Sequence[int], quick: bool = False) -> Test | None:
        """That these terms, which must follow any that determine them, add nothing.

        By likelihood ratio, pooled as Meng and Rubin (1992) do. Repeated patients get Wald's test,
        as do imputed tables if it must be `quick`, pooled as Li et al. (1991) do.
        """
        at = np.flatnonzero(np.isin(self._kept, terms))
        if not len(at):
            return None
        if self.robust or (quick and len(self._fits[0]) > 1):
            return self._wald(at)
        full, reduced = self._likelihoods(at[:0]), self._likelihoods(at)
        own, at_mean = (2 * (full - reduced)).mean(axis=0).clip(0)
        count = len(full)
        lost = max((count + 1) / (len(at) * (count - 1)) * (own - at_mean), 0) if count > 1 else 0
        return _pooled_test("likelihood-ratio", at_mean, len(at), count, lost)

    def _wald(self, at: Ints) -> Test:
        each, within = self._fits[0][:, at], self._fits[1].mean(axis=0)[np.ix_(at, at)]
        mean, count, inverse = each.mean(axis=0), len(each), np.linalg.pinv(within)
        between = (each - mean).T @ (each - mean) / max(count - 1, 1)
        lost = (1 + 1 / count) * np.trace(between @ inverse) / len(at)
        return _pooled_test("Wald", mean @ inverse @ mean, len(at), count, lost)

    def _likelihoods(self, without: Ints) -> Floats:
        """Each table's log-likelihood, at its own maximum and at the mean of all the maxima."""
        fits = [maximise(m.likelihood, m.x, 0.0, tolerance=1e-10) for m in self._models(without)]
        mean = np.mean([fit.coefficients for fit in fits], axis=0)
        pairs = zip(self._models(without), fits, strict=True)
        return np.array(
            [[m.likelihood(b)[0] for b in (fit.coefficients, mean)] for m, fit in pairs]
        )

    def _models(self, without: Ints | None = None) -> Iterator[Logistic | Cox]:
        time, event = self._observed.time, self._observed.event
        sets = None if time is None else RiskSets(time, event)
        for x in self._designs():
            z = (x[:, self._kept] - self._centres) / self._scales
            z = z if without is None else np.delete(z, without, axis=1)
            yield Logistic(z, event) if sets is None else Cox(z, sets)

    @cached_property
    def _plain_fits(self) -> list[tuple[Floats, Floats]] | None:
        fits = []
        for model in self._models():
            fit = maximise(model.likelihood, model.x, 0.0)
            if not fit.converged:
                return None
            fits.append((fit.coefficients, self._robust(model, fit.coefficients, fit.covariance)))
        return fits

    @cached_property
    def _firth(self) -> Firth:
        return Firth.fit(next(self._models()))

    @cached_property
    def _fits(self) -> tuple[Floats, Floats]:
        """Each table's coefficients, and their covariance."""
        fits = self._plain_fits or [self._corrected_fit(model) for model in self._models()]
        return np.array([fit[0] for fit in fits]), np.array([fit[1] for fit in fits])

    def _corrected_fit(self, model: Logistic | Cox) -> tuple[Floats, Floats]:
        fit = Firth.fit(model, self._firth.coefficients)
        # Separated rows have no residuals, so the sandwich may only widen an interval.
        robust = self._robust(model, fit.coefficients, fit.covariance)
        widening = np.sqrt(np.maximum(np.diag(robust) / np.diag(fit.covariance), 1))
        return fit.coefficients, fit.covariance * np.outer(widening, widening)

    def _robust(self, model: Logistic | Cox, coefficients: Floats, covariance: Floats) -> Floats:
        if not self.robust:
            return covariance
        return self._sampling.sandwich(covariance, model.scores(coefficients))


def _pooled_test(method: str, statistic: float, df: int, tables: int, lost: float) -> Test:
    """`lost` is the mean relative increase in variance that is due to missing values."""
    if lost < 1e-9:
        return Test(method, float(statistic), df, float(chdtrc(df, statistic)))
    statistic, room = statistic / (1 + lost), df * (tables - 1)
    if room > 4:
        denominator = 4 + (room - 4) * (1 + (1 - 2 / room) / lost) ** 2
    else:
        denominator = room * (1 + 1 / df) * (1 + 1 / lost) ** 2 / 2
    return Test(method, float(statistic), df, float(fdtrc(df, denominator, statistic / df)))
