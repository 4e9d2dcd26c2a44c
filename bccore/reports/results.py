"""The report's sections on performance, from the tables, plots and sentences of the dashboard."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from bccore.data.dataset import Dataset
from bccore.data.roles import find_column
from bccore.data.table_one import is_counted
from bccore.errors import BccoreError
from bccore.evaluation import curves, tables, wording
from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.influence import Undefined
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.paired import Paired
from bccore.evaluation.subgroups import FEWEST_TO_JUDGE, MOST_SUBGROUPS
from bccore.phrases import listing
from bccore.plots.calibration import calibration_figure
from bccore.plots.discrimination import roc_figure
from bccore.plots.leaderboard import leaderboard_figure
from bccore.plots.over_time import auc_over_time_figure, calibration_over_time_figure
from bccore.plots.thresholds import confusion_figure, decision_figure
from bccore.reports import disclosure, small_cells
from bccore.reports.document import Block, Figure, Table, Text
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter
from bccore.validation.effects import RATIO_NAMES, effects
from bccore.validation.leaderboard import BASELINE, leaderboard, ranked
from bccore.validation.timeline import TIMELINE_METHOD, Timeline, hazards_check, timeline

_RISK_COLUMNS = ("brier", "auc", "calibration_slope", "oe_ratio")
_FLAG_COLUMNS = ("sensitivity", "specificity", "accuracy", "dor")
_DEMOGRAPHIC = re.compile(r"\b(age|sex|gender|race|ethnic\w*|meno\w*)\b", re.IGNORECASE)
_MOST_USUAL_GROUPINGS = 3
_HEIGHT = 320  # two figures and their notes fit on a page with a heading
_ABBREVIATIONS = {
    "kNN": "k nearest neighbours",
    "MLP": "multilayer perceptron, a neural network",
    "SVM": "support vector machine",
}


def comparison_blocks(comparison: Comparison, name: str) -> Iterator[Block]:
    results = comparison.results
    yield Figure(
        "Each model against no skill",
        leaderboard_figure(comparison, name),
        f"{wording.RANKING} Bars are 95% intervals. The models share their patients, so two can "
        "differ though their bars overlap. The one in bold is reported in detail.",
    )
    yield Table(
        "Discrimination and calibration of each model",
        leaderboard(comparison, _RISK_COLUMNS, intervals=True),
        f"{wording.RANKING} Every figure is for patients whom the model had not seen; brackets "
        "give 95% intervals. "
        f"{BASELINE} gives everyone the same risk and the commoner outcome. "
        f"{_abbreviations(comparison)}",
    )
    yield Table(
        "Each model at its threshold",
        leaderboard(comparison, _FLAG_COLUMNS, intervals=True),
        f"The threshold is {wording.rule_phrase(comparison.recipe.threshold)}. "
        "DOR is the diagnostic odds ratio.",
    )
    title, metrics = results[name].title, results[name].metrics()
    others = [results[other] for other in ranked(comparison) if other != name]
    if others:
        pairs = {other.title: Paired(metrics, other.metrics()) for other in others}
        yield Table(
            f"{title}, minus each other model",
            tables.paired_table(pairs),
            f"{wording.differences_sentence(title, pairs)} Holm's method adjusts the p-values; the "
            f"intervals are not adjusted. A negative difference in Brier score favours {title}.",
        )
    if metrics["auc"].estimate is not None:
        drawn = {
            each.name: disclosure.coarse_roc(each.metrics()) for each in (results[name], *others)
        }
        pooled = "" if metrics.folds is None else wording.WITHIN_FOLDS
        yield Figure(
            "ROC curves",
            roc_figure(drawn, {each: results[each].title for each in drawn}),
            f"The AUC is in brackets, and uses every risk. {disclosure.COARSE} {pooled}".strip(),
        )


def risk_figures(metrics: Metrics, name: str, title: str, where: str = "") -> Iterator[Block]:
    labels = {name: title}
    try:
        figure = calibration_figure({name: disclosure.coarse_calibration(metrics)}, labels)
        yield Figure(
            f"Calibration{where}",
            figure.update_layout(height=_HEIGHT),
            f"{wording.calibration_sentence(metrics)} The band is the curve's 95% interval, and "
            "each point is a group of patients with similar risks.",
        )
    except Undefined as reason:
        yield Text(f"There is no calibration curve. {reason}")
    try:
        curve = curves.decision_curve(metrics)
        figure = decision_figure({name: disclosure.coarse_decisions(metrics, curve)}, labels)
        yield Figure(
            f"Decision curve{where}",
            figure.update_layout(height=_HEIGHT),
            f"{wording.decision_sentence(curve)} {disclosure.COARSE} "
            "The curve stops where fewer are left.",
        )
    except Undefined as reason:
        yield Text(f"There is no decision curve. {reason}")


def model_blocks(comparison: Comparison, name: str, fitter: Fitter | None) -> Iterator[Block]:
    result = comparison.results[name]
    metrics = result.metrics()
    yield from risk_figures(metrics, name, result.title)
    yield Figure(
        "Confusion matrix", confusion_figure(metrics, 200), _counts_note(comparison, metrics)
    )
    frame = tables.by_statistic({result.title: metrics}, metrics.names)
    frame["Meaning"] = [METRICS[each].tooltip for each in metrics.names]
    yield Table("All statistics", frame, " ".join(tables.reasons(metrics, metrics.names)))
    regression = comparison.recipe.learners_of(name, comparison.observed.time is not None)[0]
    if name in (*RATIO_NAMES, "average"):
        yield _ratios(comparison, regression, fitter, part=name != regression)


def timeline_blocks(line: Timeline, name: str, where: str = "") -> Iterator[Block]:
    yield Text(line.sentence())
    if len(line.times) > 1:
        aucs = auc_over_time_figure(line, name)
        yield Figure(f"AUC over time{where}", aucs, "Bars are 95% intervals.")
        yield Figure(
            f"Calibration over time{where}",
            calibration_over_time_figure(line, name),
            "The mean predicted risk by each time, and the observed rate with its 95% interval.",
        )
        yield Table(f"Performance over time{where}", line.table(), TIMELINE_METHOD)


def follow_up_blocks(comparison: Comparison, name: str) -> Iterator[Block]:
    yield from timeline_blocks(timeline(comparison, name), name)
    yield Text("Proportional hazards", "heading")
    check = hazards_check(comparison)
    check = replace(check, ratios=disclosure.safe_effects(comparison.data, check.ratios))
    yield Text(" ".join(check.sentences()))
    if check.ratios:
        note = "From the Cox model of all rows, with 95% intervals."
        yield Table("Hazard ratios by period", check.table(), note)


def usual_groupings(data: Dataset) -> list[str]:
    """Age, sex, ethnicity and menopause where the table has them, or else its first predictor."""
    found = [
        column.name
        for column in data.predictors
        if _DEMOGRAPHIC.search(column.title.replace("_", " "))
    ]
    return found[:_MOST_USUAL_GROUPINGS] or [data.predictors[0].name]


def find_groupings(data: Dataset, names: Sequence[str]) -> list[str]:
    """The names in the table's own spelling."""
    found = [find_column(name, list(data.frame.columns)) for name in names]
    for name in found:
        if not data.column(name).makes_subgroups:
            raise BccoreError(
                f"'{name}' cannot make subgroups.",
                "Choose a column that is not the outcome, its time, an identifier or free text.",
            )
    return found


def subgroup_tables(comparison: Comparison, name: str, columns: Sequence[str]) -> dict[str, Table]:
    """A table for the column that set the folds and for each other, if it has two large groups."""
    data, split_by = comparison.data, comparison.recipe.split_by
    allowed, found = {column.name for column in data.columns if column.makes_subgroups}, {}
    for column in dict.fromkeys(each for each in (split_by, *columns) if each in allowed):
        values = data.frame[column]
        if column == split_by or is_counted(data.column(column), values):
            values = small_cells.pooled(values, data.observed, data.column(column).ordered)
            if values.nunique() > MOST_SUBGROUPS:
                continue
        shown, hidden = small_cells.safe_subgroups(
            comparison.results[name].metrics(), values.iloc[comparison.design.rows]
        )
        if len(shown) < 2:
            continue
        frame, note = tables.subgroup_table(shown), wording.subgroup_sentence(shown)
        if hidden:
            note += f" Groups left out to protect a few patients: {hidden}."
        title = f"By {data.column(column).title_with_unit}"
        found[column] = Table(title, frame.drop(columns="Note"), note)
    return found


def subgroup_blocks(found: dict[str, Table], asked: Sequence[str]) -> Iterator[Block]:
    yield Text(
        f"A group with fewer than {FEWEST_TO_JUDGE} patients with the event, or without it, is too "
        f"small to judge; with fewer than {disclosure.FEWEST} it is left out, with any other "
        "from which its counts could be worked out. The AUC is often lower within a subgroup, "
        "whose patients are more alike."
    )
    yield from found.values()
    if absent := [column for column in asked if column not in found]:
        yield Text(f"The groups of {listing(absent)} are too small or too many to show.")
    elif not found:
        yield Text("No subgroups were chosen.")


def _abbreviations(comparison: Comparison) -> str:
    titles = " ".join(result.title for result in comparison.results.values())
    used = (f"; {short}, {full}" for short, full in _ABBREVIATIONS.items() if short in titles)
    return f"AUC, area under the ROC curve{''.join(used)}."


def _ratios(comparison: Comparison, name: str, fitter: Fitter | None, part: bool) -> Block:
    """`part` where the regression is a part of the model that is reported."""
    try:
        found = effects(comparison, name, fitter)
    except BccoreError as error:
        return Text(error.problem, "note")
    shown, ratio = disclosure.safe_effects(comparison.data, found), RATIO_NAMES[name]
    rows = [(each.column, each.contrast, wording.show(each.ratio, "lr_pos")) for each in shown]
    notes = [
        "Each ratio holds the other predictors fixed, and is an association, not a cause. The "
        "model is fitted on all real rows with its penalty, which draws the ratios towards 1."
    ]
    notes.append(
        "They come before the calibration, which the full equation includes."
        if name == "cox"
        else "They include the calibration, so they are the ratios between this regression's risks."
    )
    if part:
        notes.insert(0, "These describe the regression that is part of the average.")
    if name == "cox" and comparison.observed.competes.any():
        notes.append("They are cause-specific: among those still free of both events.")
    if comparison.recipe.tune or comparison.recipe.selects:
        notes.append("The intervals ignore any tuning and selection.")
    if hidden := len(found) - len(shown):
        notes.append(f"Left out, since they would quote a few patients' values: {hidden}.")
    frame = pd.DataFrame(rows, columns=["Predictor", "Change", f"{ratio} (95% interval)"])
    return Table(f"{ratio}s", frame, " ".join(notes))


def _counts_note(comparison: Comparison, metrics: Metrics) -> str:
    notes = [wording.thousand_sentence(metrics, comparison.data.outcome.title)]
    if metrics.sampling.censored:
        notes.append("The counts are estimates, weighted for censoring.")
    if len(metrics.risks) > 1:
        notes.append(f"The counts are averages over {len(metrics.risks)} repeats.")
    return " ".join(notes)
