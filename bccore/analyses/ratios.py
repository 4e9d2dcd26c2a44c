"""The ordinary regression table: crude and adjusted odds or hazard ratios, with no shrinkage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from bccore.analyses.imputation import Imputed, impute
from bccore.analyses.inference import Fitted, Ratio
from bccore.analyses.variables import (
    Variable,
    complete_rows,
    design,
    distinct,
    find_columns,
    variables_of,
)
from bccore.compute.progress import Progress, Steps, stage
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.evaluation.influence import Undefined
from bccore.evaluation.statistic import Statistic
from bccore.files.words import counted

_REDUNDANT = "Other columns determine it, in whole or in part."


@dataclass(frozen=True)
class Term:
    column: str
    contrast: str  # such as "per 10 years" or "T2 against T1"
    step: float | None  # the change in a number that the ratios are for
    crude: Statistic
    crude_p: float | None
    adjusted: Statistic
    p: float | None
    overall_p: float | None  # of all its column's levels, adjusted, where there are several
    complete_cases: Statistic  # adjusted, with nothing imputed
    firth: tuple[str, ...]  # which of those three ratios have Firth's correction

    def to_json(self) -> dict[str, Any]:
        return {k: v.to_json() if isinstance(v, Statistic) else v for k, v in vars(self).items()}


@dataclass(frozen=True, eq=False)
class RegressionTable:
    data: Dataset
    variables: tuple[Variable, ...]
    adjusting: tuple[Variable, ...]  # empty where each column is adjusted for all the others
    terms: tuple[Term, ...]
    imputations: int
    redundant: tuple[Variable, ...]
    largest: int  # the terms of the largest model

    def __repr__(self) -> str:
        return f"<{self.ratio}s of {counted(len(self.variables), 'column')} of {self.data.name}>"

    @property
    def ratio(self) -> str:
        return "Odds ratio" if self.data.observed.time is None else "Hazard ratio"

    @property
    def complete(self) -> int:
        return int(complete_rows([*self.variables, *self.adjusting]).sum())

    def terms_of(self, variable: Variable) -> list[Term]:
        return [term for term in self.terms if term.column == variable.column.name]

    def to_json(self) -> dict[str, Any]:
        return {
            "ratio": self.ratio.lower(),
            "rows": len(self.data),
            "events": int(self.data.observed.event.sum()),
            "complete_rows": self.complete,
            "imputations": self.imputations,
            "terms": [term.to_json() for term in self.terms],
        }


def regression_table(
    data: Dataset,
    column: Sequence[str] = (),
    adjust: Sequence[str] = (),
    reference: Mapping[str, str] | None = None,
    step: Mapping[str, float] | None = None,
    imputations: int | None = None,
    seed: int = 0,
) -> Steps[RegressionTable]:
    """Each column alone, and then with the `adjust` columns or else with all the others."""
    shown = find_columns(data, column, "column") or list(data.predictors)
    given = find_columns(data, adjust, "adjust")
    every = variables_of(data, list(dict.fromkeys([*shown, *given])), reference, step)
    variables = tuple(every[: len(shown)])
    adjusting = tuple(each for each in every if each.column in given)
    imputed = yield from stage(impute(every, data.observed, imputations, seed), 0, 0.4)
    fit, usable = cache(partial(fit_to, data.observed)), cache(distinct)
    terms, redundant, largest = list[Term](), dict[Variable, None](), 0
    for done, variable in enumerate(variables):
        yield Progress(0.4 + 0.6 * done / len(variables), "Fitting the regressions")
        wanted = tuple(dict.fromkeys([*adjusting, variable])) if adjusting else variables
        model = tuple(usable(wanted))
        redundant |= dict.fromkeys(each for each in wanted if each not in model)
        largest = max(largest, sum(len(each.contrasts) for each in model))
        adjusted = complete = _REDUNDANT if variable not in model else fit(model, imputed)
        if variable in model and not complete_rows(model).all():
            complete = fit(model, None)
        fits = {
            "crude": fit((variable,), imputed),
            "adjusted": adjusted,
            "complete_cases": complete,
        }
        terms += _terms(variable, model, fits)
    table = RegressionTable(
        data, variables, adjusting, tuple(terms), len(imputed.tables), tuple(redundant), largest
    )
    yield Progress(1, "Done", table)


def fit_to(observed: Observed, model: Sequence[Variable], imputed: Imputed | None) -> Fitted | str:
    """To the imputed tables, or else to the complete cases; or why there is no fit."""
    try:
        if imputed:
            return Fitted(partial(imputed.designs, model), observed)
        rows = complete_rows(model)
        return Fitted(lambda: iter([design(model, {})[rows]]), observed.take(rows))
    except Undefined as reason:
        return str(reason)


def _terms(
    variable: Variable, model: Sequence[Variable], fits: Mapping[str, Fitted | str]
) -> list[Term]:
    @cache
    def ratio(fit: Fitted | str, term: int) -> Ratio:
        return Ratio(Statistic(None, reason=fit)) if isinstance(fit, str) else fit.ratio(term)

    owners = [each for each in model for _ in each.contrasts]
    start, count = owners.index(variable) if variable in model else 0, len(variable.contrasts)
    overall, main = None, fits["adjusted"]
    if count > 1 and isinstance(main, Fitted):
        overall = main.test(range(start, start + count), quick=True)
    firth = tuple(name for name, fit in fits.items() if isinstance(fit, Fitted) and fit.corrected)
    terms = []
    for at, contrast in enumerate(variable.contrasts):
        crude, adjusted = ratio(fits["crude"], at), ratio(main, start + at)
        terms.append(
            Term(
                column=variable.column.name,
                contrast=contrast,
                step=variable.step,
                crude=crude.statistic,
                crude_p=crude.p,
                adjusted=adjusted.statistic,
                p=adjusted.p,
                overall_p=overall.p if overall else None,
                complete_cases=ratio(fits["complete_cases"], start + at).statistic,
                firth=firth,
            )
        )
    return terms
