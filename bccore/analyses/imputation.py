"""Multiple imputation by chained equations (van Buuren 2018), for ratios and never for risks.

Each column is drawn given the others and the outcome. Every draw is learned from a bootstrap
sample of patients, so that the tables differ by as much as is not known.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bccore.analyses.variables import Variable, complete_rows, design
from bccore.arrays import Bools, Floats, Ints
from bccore.compute.progress import Progress, Steps
from bccore.data.observed import Observed
from bccore.data.product_limit import Moments
from bccore.errors import BccoreError, Use
from bccore.evaluation.regression import logistic_likelihood, maximise

FEWEST_TABLES, MOST_TABLES = 20, 50  # by default, one for each percent of incomplete rows
MOST_ASKED = 200
DONORS = 10
_FIRST_CYCLES, _CYCLES_BETWEEN = 10, 2
_RIDGE = 0.1  # on standardised terms; it keeps a draw finite where a level is perfectly predicted


@dataclass(frozen=True, eq=False)
class Imputed:
    tables: tuple[dict[Variable, Floats], ...] = ()  # what each gives for the missing values

    def designs(self, variables: Sequence[Variable]) -> Iterator[Floats]:
        """Just one, where these variables lack nothing."""
        incomplete = [each for each in variables if each.missing.any()]
        for table in self.tables if incomplete else ({},):
            yield design(variables, {each: _filled(each, table[each]) for each in incomplete})


def impute(
    variables: Sequence[Variable], observed: Observed, count: int | None = None, seed: int = 0
) -> Steps[Imputed]:
    if count is not None and not 2 <= count <= MOST_ASKED:
        problem = f"Imputations must be between 2 and {MOST_ASKED}, not {count}."
        raise BccoreError(problem, "", Use("imputations"))
    incomplete = [each for each in variables if each.missing.any()]
    if not incomplete:
        yield Progress(1, "Done", Imputed())
        return
    percent = np.ceil(100 * (1 - complete_rows(variables).mean()))
    count = count or int(np.clip(percent, FEWEST_TABLES, MOST_TABLES))
    chain, tables = _Chain(variables, observed, seed), list[dict[Variable, Floats]]()
    while len(tables) < count:
        yield Progress(len(tables) / count, "Imputing missing values")
        cycles = _CYCLES_BETWEEN if tables else _FIRST_CYCLES
        for _ in range(cycles if incomplete[1:] else 1):
            table = {each: chain.redraw(each) for each in incomplete}
        tables.append(table)
    yield Progress(1, "Done", Imputed(tuple(tables)))


def _filled(variable: Variable, drawn: Floats) -> Floats:
    values = variable.values.copy()
    values[variable.missing] = drawn
    return values


def _outcome_terms(observed: Observed) -> Floats:
    """With follow-up, each kind of event and its Nelson-Aalen hazard (White and Royston 2009)."""
    if observed.time is None:
        return observed.event[:, None].astype(float)
    moments = Moments.of(observed.time)
    kinds = [kind for kind in (observed.event, observed.competes) if kind.any()]
    hazards = [np.cumsum(moments.count(kind) / moments.at_risk)[moments.rank] for kind in kinds]
    return np.column_stack([*kinds, *hazards])


class _Chain:
    def __init__(self, variables: Sequence[Variable], observed: Observed, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        first = {
            each: _filled(each, random.choice(each.values[~each.missing], each.missing.sum()))
            for each in variables
        }
        x = np.hstack([design(variables, first), _outcome_terms(observed)])
        self.centres, self.scales = x.mean(axis=0), x.std(axis=0).clip(1e-300)
        self.z = np.column_stack([(x - self.centres) / self.scales, np.ones(len(x))])
        owners = np.repeat(np.arange(len(variables)), [len(each.contrasts) for each in variables])
        self.terms = {each: np.flatnonzero(owners == at) for at, each in enumerate(variables)}
        self.patients = np.arange(len(x)) if observed.groups is None else observed.groups
        self.starts: dict[tuple[Variable, int], Floats] = {}

    def redraw(self, variable: Variable) -> Floats:
        own, missing = self.terms[variable], variable.missing
        others, rows = np.delete(self.z, own, axis=1), self._resampled(~missing)
        known, wanted, values = others[rows], others[missing], variable.values[rows]
        if variable.levels:
            drawn = self._category(variable, known, values, wanted)
        else:
            drawn = self._number(known, values, wanted)
        self.z[np.ix_(missing, own)] = (variable.terms(drawn) - self.centres[own]) / self.scales[
            own
        ]
        return drawn

    def _resampled(self, among: Bools) -> Ints:
        codes, patient = np.unique(self.patients[among], return_inverse=True)
        times = np.bincount(self.random.integers(len(codes), size=len(codes)), minlength=len(codes))
        return np.repeat(np.flatnonzero(among), times[patient])

    def _number(self, known: Floats, values: Floats, wanted: Floats) -> Floats:
        """Predictive mean matching (Little 1988): the value of a row with a similar prediction."""
        ridge = _RIDGE * np.eye(known.shape[1])
        slopes = np.linalg.solve(known.T @ known + ridge, known.T @ (values - values.mean()))
        order = np.argsort(predicted := known @ slopes)
        predicted, count = predicted[order], len(wanted)
        donors = min(DONORS, len(order))
        # The nearest rows are consecutive: their run starts where its midpoint passes the target.
        midpoints = (predicted[:-donors] + predicted[donors:]) / 2
        near = np.searchsorted(midpoints, wanted @ slopes) + self.random.integers(
            donors, size=count
        )
        first, last = (np.searchsorted(predicted, predicted[near] + gap) for gap in (-1e-9, 1e-9))
        return values[order[self.random.integers(first, np.maximum(last, first + 1))]]

    def _category(self, variable: Variable, known: Floats, codes: Floats, wanted: Floats) -> Floats:
        """Logistic regressions: of the rarest level against the rest, then of the next, and on."""
        levels, counts = np.unique(codes.astype(int), return_counts=True)
        *rarer, commonest = levels[np.argsort(counts, kind="stable")].tolist()
        drawn = np.full(len(wanted), float(commonest))
        for level in rarer:
            likelihood = logistic_likelihood(known, codes == level)
            fit = maximise(likelihood, known, _RIDGE, self.starts.get((variable, level)), 1e-3)
            self.starts[variable, level] = fit.coefficients
            chosen = self.random.random(len(wanted)) < expit(wanted @ fit.coefficients)
            drawn[chosen & (drawn == commonest)] = level
            known, codes = known[codes != level], codes[codes != level]
        return drawn
