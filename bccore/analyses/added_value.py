"""Does a column add anything? A test on all rows, beside the change in held-out predictions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from bccore.analyses.imputation import Imputed, impute
from bccore.analyses.inference import Fitted, Test
from bccore.analyses.ratios import fit_to
from bccore.analyses.variables import Variable, complete_rows, find_columns, variables_of
from bccore.arrays import Floats
from bccore.compute.progress import Progress, Steps, stage
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.errors import BccoreError, Use
from bccore.evaluation.confusion import net_benefit
from bccore.evaluation.influence import Estimate, Undefined, average, or_undefined
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.paired import Paired
from bccore.evaluation.splines import restricted_cubic
from bccore.evaluation.statistic import Statistic
from bccore.models.recipe import Recipe
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter, cross_fit
from bccore.validation.leaderboard import pair_across

MEASURES = ("auc", "brier", "net_benefit")
EVENTS_A_TERM = {5: 10, 4: 10, 3: 5}  # that splines with so many knots must leave


@dataclass(frozen=True, eq=False)
class AddedValue:
    data: Dataset
    base: tuple[Column, ...]
    added: tuple[Column, ...]
    test: Test | None  # None where the base determines the additions
    complete_test: Test | None
    complete: int  # rows
    imputations: int
    run: Comparison  # with the additions
    before: Metrics  # at the threshold for net benefit
    after: Metrics
    changes: dict[str, Statistic]  # after minus before, for each of MEASURES
    bent_test: Test | None  # with splines for the base's numbers, if it has any and events allow

    def __repr__(self) -> str:
        return f"<Added value of {', '.join(column.name for column in self.added)}>"

    def to_json(self) -> dict[str, Any]:
        return {
            "base": [column.name for column in self.base],
            "added": [column.name for column in self.added],
            "test": self.test and asdict(self.test),
            "with_splines": self.bent_test and asdict(self.bent_test),
            "complete_cases": self.complete_test and asdict(self.complete_test),
            "imputations": self.imputations,
            "model": self.run.recipe.models[0],
            "threshold": self.after.threshold,
            "before": {name: self.before[name].to_json() for name in MEASURES},
            "after": {name: self.after[name].to_json() for name in MEASURES},
            "changes": {name: change.to_json() for name, change in self.changes.items()},
        }


def added_value(
    data: Dataset,
    recipe: Recipe,
    add: Sequence[str],
    base: Sequence[str] = (),
    threshold: float | None = None,
    imputations: int | None = None,
    fitter: Fitter | None = None,
) -> Steps[AddedValue]:
    """The base is by default every other predictor, and the threshold the event rate."""
    added = find_columns(data, add, "add")
    given = [c for c in find_columns(data, base, "base") or data.predictors if c not in added]
    if not added or not given:
        problem = "This needs a column to add, and at least one other to add it to."
        raise BccoreError(problem, "", Use("add"), Use("base"))
    if threshold is not None and not 0 < threshold < 1:
        problem = "The threshold must lie between 0 and 1."
        raise BccoreError(problem, "For 20%, give 0.2.", Use("threshold"))
    variables = variables_of(data, [*given, *added])
    owners = [each for each in variables for _ in each.contrasts]
    terms = [at for at, each in enumerate(owners) if each.column in added]
    knots = _spline_knots(data.observed, owners, terms[0])
    # An imputed addition must know of those curves too, or it would take them from the outcome.
    curves = [
        replace(owners[at], values=bend, step=1.0)
        for at, own in knots.items()
        if not owners[at].missing.any()
        for bend in _bends(owners[at].terms(owners[at].values)[:, 0], own).T
    ]
    imputing = impute([*variables, *curves], data.observed, imputations, recipe.seed)
    imputed = yield from stage(imputing, 0, 0.3)
    yield Progress(0.3, "Testing the additions")
    fits = [fit_to(data.observed, variables, tables) for tables in (imputed, None)]
    test, complete_test = (None if isinstance(fit, str) else fit.test(terms) for fit in fits)
    bent_test = (
        _bent_test(data.observed, variables, imputed, knots, terms) if test and knots else None
    )

    name, runs = "logistic" if data.observed.time is None else "cox", []
    for start, columns in ((0.5, given), (0.75, [*given, *added])):
        steps = cross_fit(_only(data, columns), replace(recipe, models=(name,)), fitter)
        runs.append((yield from stage(steps, start, start + 0.25, "Cross-validating")))
        if runs[-1].failures:
            raise BccoreError("The model could not be fitted.", runs[-1].failures[name])
    pair = pair_across(runs[1], runs[0], name)
    threshold = threshold or float(f"{pair.a.observed.event_rate:.2g}")
    pair = Paired(pair.a.at(threshold), pair.b.at(threshold))
    benefit = or_undefined(lambda: pair.a.sampling.wald(_benefit(pair.a) - _benefit(pair.b)))
    changes = {"auc": pair.auc_difference, "brier": pair.brier_difference, "net_benefit": benefit}
    result = AddedValue(
        data=data,
        base=tuple(given),
        added=tuple(added),
        test=test,
        complete_test=complete_test,
        complete=int(complete_rows(variables).sum()),
        imputations=len(imputed.tables),
        run=runs[1],
        before=pair.b,
        after=pair.a,
        changes=changes,
        bent_test=bent_test,
    )
    yield Progress(1, "Done", result)


def _spline_knots(observed: Observed, owners: Sequence[Variable], base: int) -> dict[int, Floats]:
    """For the numbers among the first `base` terms: as many as the events allow, or none."""
    events = observed.smaller_class if observed.time is None else observed.event.sum()
    for count, needed in EVENTS_A_TERM.items():
        every = {at: _knots(each, count) for at, each in enumerate(owners[:base]) if each.step}
        knots = {at: each for at, each in every.items() if len(each) > 2}
        if needed * (len(owners) + sum(len(each) - 2 for each in knots.values())) <= events:
            return knots
    return {}


def _bends(values: Floats, knots: Floats) -> Floats:
    return restricted_cubic(values, knots)[:, 2:]


def _bent_test(
    observed: Observed,
    variables: Sequence[Variable],
    imputed: Imputed,
    knots: dict[int, Floats],
    added: list[int],
) -> Test | None:
    """An addition can pass the plain test just by standing in for a curve in a base column."""
    bends = sum(len(each) - 2 for each in knots.values())

    def bent(x: Floats) -> Floats:
        return np.hstack([*(_bends(x[:, at], own) for at, own in knots.items()), x])

    try:
        fit = Fitted(lambda: map(bent, imputed.designs(variables)), observed)
    except Undefined:
        return None
    # Where the curves determine the additions, these add exactly nothing.
    return fit.test([bends + at for at in added]) or Test("likelihood-ratio", 0.0, 0, 1.0)


def _knots(number: Variable, count: int) -> Floats:
    """At even quantiles. A value that most share, such as no nodes, takes only one knot."""
    known = number.terms(number.values[~number.missing])[:, 0]
    values, counts = np.unique(known, return_counts=True)
    if len(values) <= count:
        return values
    weights = np.minimum(counts, len(known) / count).cumsum()
    return np.unique(values[np.searchsorted(weights, np.linspace(0.05, 0.95, count) * weights[-1])])


def _only(data: Dataset, predictors: Sequence[Column]) -> Dataset:
    """The same rows and outcome, and so the same folds."""
    unused = set(data.predictors) - set(predictors)
    columns = (replace(c, role="excluded") if c in unused else c for c in data.columns)
    return replace(data, columns=tuple(columns))


def _benefit(metrics: Metrics) -> Estimate:
    flagged = metrics.confusion.positive
    return average(net_benefit(metrics.sampling, rows, metrics.threshold) for rows in flagged)
