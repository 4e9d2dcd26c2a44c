"""The verbs that analyse a table itself, and give no model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from bccore.analyses import added_value as adding
from bccore.analyses import curves
from bccore.analyses.markers import MarkerTable, marker_table
from bccore.analyses.ratios import RegressionTable, regression_table
from bccore.analyses.summary import Analysis
from bccore.cohorts.loading import Source, build_dataset
from bccore.compute.progress import Progress, Steps, finish, stage
from bccore.data.dataset import Dataset
from bccore.data.described import KNOWN_LATER
from bccore.data.roles import Roles, find_column
from bccore.errors import BccoreError, Use
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold
from bccore.files.table import Table
from bccore.models.recipe import Recipe
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter, cross_fit
from bccore.workflows.calling import verb
from bccore.workflows.choices import dataset_of, read
from bccore.workflows.options import (
    AddedValueOptions,
    MarkerOptions,
    RegressOptions,
    SurvivalOptions,
)

_REPORTED_WITH = {
    **dict.fromkeys(("adjust", "reference", "step"), ("regress",)),
    **dict.fromkeys(("add", "base"), ("added-value",)),
    **dict.fromkeys(("by", "cut"), ("survival",)),
    "column": ("regress", "markers"),
    "imputations": ("regress", "added-value"),
}


@dataclass(frozen=True, eq=False)
class Study:
    """A dataset with what it was made from, so that a column that is left out can be brought in."""

    table: Table
    roles: Roles
    data: Dataset
    recipe: Recipe

    @classmethod
    def of(cls, source: Source, options: Mapping[str, Any]) -> "Study":
        table, choices = read(source, options)
        data, choices = dataset_of(table, choices, options)
        return cls(table, choices.roles, data, choices.recipe)

    def can_use(self, name: str) -> bool:
        """What is only known later has to be kept on purpose."""
        column = self.data.column(name)
        later = column.reason == KNOWN_LATER or name in self.data.outcome.columns
        return column.makes_subgroups and column.kind != "date" and not later

    def including(self, names: Iterable[str]) -> Dataset:
        known = [column.name for column in self.data.columns]
        roles = as_given = self.roles.matched_to(known)
        for name in (find_column(each, known) for each in names):
            if self.data.column(name).role == "excluded" and self.can_use(name):
                roles = roles.with_role(name, "predictor")
        return self.data if roles is as_given else build_dataset(self.table, roles)

    def regress(self, **options: Any) -> Steps[RegressionTable]:
        data = self.including([*options.get("column", ()), *options.get("adjust", ())])
        given = _among(options, "column", "adjust", "reference", "step", "imputations")
        yield from regression_table(data, seed=self.recipe.seed, **given)

    def added_value(self, fitter: Fitter | None = None, **options: Any) -> Steps[adding.AddedValue]:
        add = options.get("add", ())
        data = self.including([*add, *options.get("base", ())])
        given = _among(options, "base", "threshold", "imputations")
        yield from adding.added_value(data, self.recipe, add, fitter=fitter, **given)

    def markers(self, **options: Any) -> Steps[MarkerTable]:
        column = options.get("column", ())
        yield from marker_table(self.including(column), self.recipe, column)

    def for_report(self, fitter: Fitter, options: Mapping[str, Any]) -> Steps[list[Analysis]]:
        """The analyses that are asked for, except curves by risk, which wait for the models."""
        asked, rule = options.get("analyses", ()), self.recipe.threshold
        for name, owners in _REPORTED_WITH.items():
            if name in options and set(owners).isdisjoint(asked):
                problem = "This has no effect unless its analysis is in the report."
                raise BccoreError(problem, "", Use(name), Use("analyses", owners[0]))
        # The report's threshold rule serves the markers if it can, and otherwise net benefit.
        risk = None if rule.uses_data else choose_threshold(self.data.observed, np.empty(0), rule)
        own = {**options, "threshold": risk}
        study = replace(self, recipe=plain_recipe(self.recipe, rule if rule.uses_data else None))
        work: dict[str, Steps[Any]] = {
            "regress": study.regress(**own),
            "added-value": study.added_value(fitter, **own),
            "markers": study.markers(**own),
        }
        results = []
        for at, (name, steps) in enumerate(work.items()):
            if name in asked:
                results.append((yield from stage(steps, at / len(work), (at + 1) / len(work))))
        if "survival" in asked:
            cut = options.get("cut", ())
            curves.need_follow_up(self.data)
            if "by" in options:
                results.append(curves.curves_by_column(self.data, options["by"], cut))
            else:
                curves.check_risk_cuts(cut)
        yield Progress(1, "Done", results)


def by_risk_for_report(
    comparison: Comparison, name: str, options: Mapping[str, Any]
) -> list[Analysis]:
    if "survival" not in options.get("analyses", ()) or "by" in options:
        return []
    return [curves.curves_by_risk(comparison, name, options.get("cut", ()))]


def plain_recipe(recipe: Recipe, rule: ThresholdRule | None = None) -> Recipe:
    """With the folds and the seed that are set for models, and none of their preparation."""
    design = Recipe(folds=recipe.folds, repeats=recipe.repeats, seed=recipe.seed)
    return replace(design, threshold=rule) if rule else design


@verb
def regress(data: Source, **options: Unpack[RegressOptions]) -> RegressionTable:
    """Crude and adjusted odds ratios, or hazard ratios with follow-up. See the result's `terms`.

    Parameters
    ----------
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> term = bccore.regress("gbsg", column="grade", adjust="age", reference={"grade": 1}).terms[1]
    >>> term.contrast, round(term.adjusted.estimate, 1)
    ('3 against 1', 3.2)
    """
    return finish(Study.of(data, options).regress(**options), options.get("progress"))


@verb
def added_value(data: Source, **options: Unpack[AddedValueOptions]) -> adding.AddedValue:
    """Does a column add anything? See the result's `test`, and its held-out `changes`.

    Parameters
    ----------
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> bccore.added_value("gbsg", base=["size", "nodes"], add="pgr").test.p < 0.001
    True
    """
    # Here the threshold is a plain risk, and no rule of a recipe.
    study = Study.of(data, {k: v for k, v in options.items() if k != "threshold"})
    return finish(study.added_value(**options), options.get("progress"))


@verb
def markers(data: Source, **options: Unpack[MarkerOptions]) -> MarkerTable:
    """Each column's AUC and cut-off, with cross-validated accuracy. See the result's `markers`.

    Parameters
    ----------
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> bccore.markers("gbsg", column="pgr").markers["pgr"].direction
    'lower'
    """
    return finish(Study.of(data, options).markers(**options), options.get("progress"))


@verb
def survival(data: Source, **options: Unpack[SurvivalOptions]) -> curves.Curves:
    """Curves by a column, or by a model's held-out risk. See the result's `groups` and `test`.

    Parameters
    ----------
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> list(bccore.survival("gbsg", by="nodes", cut=[4, 10]).groups)
    ['Under 4', '4 to under 10', '10 or more']
    """
    study, cut = Study.of(data, options), options.get("cut", ())
    curves.need_follow_up(study.data)
    if ("by" in options) == ("model" in options):
        problem = "Curves are by a column or by a model's risk: name one of the two."
        raise BccoreError(problem, "", Use("by"), Use("model"))
    if "by" in options:
        if idle := _among(options, "folds", "seed"):
            raise BccoreError(
                "Folds and seeds have no effect without a model.", "", *map(Use, idle)
            )
        return curves.curves_by_column(study.data, options["by"], cut)
    curves.check_risk_cuts(cut)
    name = options["model"].lower()
    steps = cross_fit(study.data, replace(study.recipe, models=(name,), repeats=1))
    comparison = finish(steps, options.get("progress"))
    if comparison.failures:
        raise BccoreError("The model could not be fitted.", comparison.failures[name])
    return curves.curves_by_risk(comparison, name, cut)


def _among(options: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}
