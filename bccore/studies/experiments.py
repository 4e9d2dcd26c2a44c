"""Running a paper's experiments twice: by its own protocol, and by cross-fitting."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bccore.arrays import Bools, Floats
from bccore.cohorts import COHORTS
from bccore.cohorts.loading import build_dataset, load_table
from bccore.compute.progress import Progress, stage
from bccore.compute.workers import Workers
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.thresholds import ThresholdRule
from bccore.files.table import Table
from bccore.models.recipe import Recipe
from bccore.studies.published import Key, Published
from bccore.studies.study import Reproduction, Row
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter, cross_fit

# The papers call the likelier class, so only this threshold gives comparable figures.
LIKELIER_CLASS = ThresholdRule("fixed", 0.5)

Figures = dict[tuple[str, str], float | None]  # of one split, by model and metric


@dataclass(frozen=True, eq=False)
class Cohort:
    table: Table  # as in the file
    data: Dataset  # audited, with the papers' yes/no outcome


@dataclass(frozen=True, eq=False)
class Experiment:
    """One scenario on one dataset. The recipe names the models and the preparation."""

    dataset: str
    scenario: str
    recipe: Recipe
    metrics: tuple[str, ...]
    protocol: Callable[[Cohort, Recipe, int], Figures]  # given the split's number
    splits: int
    papers_split: bool = False  # split 0 is reported; otherwise the mean of all

    @property
    def cells(self) -> list[Key]:
        pairs = ((model, metric) for model in self.recipe.models for metric in self.metrics)
        return [(self.dataset, self.scenario, *pair) for pair in pairs]


@dataclass(frozen=True, eq=False)
class Finished:
    figures: Sequence[Figures]  # of each split
    comparison: Comparison


def run_experiments(
    experiments: Sequence[Experiment], published: Published, headline: Key, workers: Workers
) -> Generator[Progress[Reproduction], None, tuple[Reproduction, list[Finished]]]:
    """Every row is there from the start, and is filled in when its experiment ends.

    The headline's experiment runs first, and the others follow in their order.
    """
    rows = {key: cited_row(key, published) for each in experiments for key in each.cells}
    yield Progress(0, "Reading the cohorts", Reproduction(tuple(rows.values())))
    cohorts, skipped = _load(experiments)
    possible = [each for each in experiments if each.dataset in cohorts]
    possible.sort(key=lambda each: headline not in each.cells)
    # A split's share of the work grows with its rows; cross-validation counts as one more split.
    total = sum((each.splits + 1) * len(cohorts[each.dataset].data) for each in possible)
    done, finished = 0, []
    for number, experiment in enumerate(possible, 1):
        cohort = cohorts[experiment.dataset]
        title = f"Scenario {number} of {len(possible)}, {COHORTS[experiment.dataset].title}"
        so_far = Reproduction(tuple(rows.values()), skipped)
        figures: list[Figures] = []
        protocol = partial(experiment.protocol, cohort, experiment.recipe)
        tasks = [partial(protocol, at) for at in range(experiment.splits)]
        with closing(workers.run(tasks)) as splits:
            for split in splits:
                figures.append(split)
                done += len(cohort.data)
                yield Progress(done / total, f"{title}: the paper's protocol", so_far)
        recipe = replace(experiment.recipe, threshold=LIKELIER_CLASS)
        fits, doing = cross_fit(cohort.data, recipe, Fitter(workers)), f"{title}: honest validation"
        start, done = done, done + len(cohort.data)
        comparison = yield from stage(fits, start / total, done / total, doing, so_far)
        finished.append(Finished(figures, comparison))
        for key in experiment.cells:
            rows[key] = _filled(rows[key], finished[-1], experiment.papers_split)
    last = Reproduction(tuple(rows.values()), skipped)
    yield Progress(1, "Done", last)
    return last, finished


def cited_row(key: Key, published: Published) -> Row:
    figure, source = published.get(key, (None, ""))
    return Row(*key, published=figure, reproduced=None, source=source)


def over_splits(row: Row, values: Sequence[float | None]) -> Row:
    """The mean and the middle 95% of the splits in which the figure is defined."""
    defined = np.array([value for value in values if value is not None])
    if not len(defined):
        return row
    mean = np.exp(np.log(defined).mean()) if row.metric == "dor" else defined.mean()
    row = replace(row, reproduced=float(mean))
    if len(defined) == 1:
        return row
    lower, upper = np.quantile(defined, [0.025, 0.975])
    return replace(row, spread=(float(lower), float(upper)), splits=len(defined))


def judge(labels: Bools, scores: Floats | Bools, threshold: float) -> Metrics:
    return measure(Observed(labels), np.asarray(scores, dtype=float), threshold)


def _load(experiments: Sequence[Experiment]) -> tuple[dict[str, Cohort], tuple[str, ...]]:
    cohorts, skipped = {}, []
    for name in dict.fromkeys(each.dataset for each in experiments):
        try:
            cohorts[name] = load_cohort(name)
        except BccoreError as error:
            skipped.append(f"The rows of {COHORTS[name].title} are not computed. {error}")
    return cohorts, tuple(skipped)


def load_cohort(name: str) -> Cohort:
    """As the papers had it: their encoders numbered stages and grades alphabetically."""
    table = load_table(name)
    data = build_dataset(table, Roles(yes_no=True))
    ordered = [data.frame[column.name] for column in data.columns if column.ordered]
    by_name = {
        str(each.name): each.cat.reorder_categories(sorted(each.cat.categories)) for each in ordered
    }
    columns = tuple(replace(column, ordered=False) for column in data.columns)
    return Cohort(table, replace(data, frame=data.frame.assign(**by_name), columns=columns))


def _filled(row: Row, finished: Finished, papers_split: bool) -> Row:
    values = [split[row.model, row.metric] for split in finished.figures]
    row = over_splits(row, values)
    comparison = finished.comparison
    if row.model in comparison.failures:
        honest = Statistic(None, reason=comparison.failures[row.model])
    else:
        honest = comparison.results[row.model].metrics()[row.metric]
    return replace(row, reproduced=values[0] if papers_split else row.reproduced, honest=honest)
