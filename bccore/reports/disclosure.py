"""What may leave the dashboard: summaries of at least five patients, and no cell of the table."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, Ints
from bccore.data.audit.verdict import ALSO, Handled
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.errors import Finding
from bccore.evaluation import curves
from bccore.evaluation.influence import Undefined
from bccore.evaluation.metrics import Metrics
from bccore.explanations.explanation import Explanation
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY
from bccore.validation.effects import Effect

FEWEST = LEAST_ROWS_OF_A_CATEGORY
COARSE = f"Each step stands for about {FEWEST} patients or more."

# Findings whose messages hold only column names and counts. No other is quoted.
_QUOTABLE = frozenset(
    """almost-empty bookkeeping constant date derived-outcome determines-outcome duplicate-rows
    empty-column event-assumed event-dated filled-by-outcome follow-up follow-up-time free-text
    gene-columns guessed-encoding horizon-unset identifier known-later long-rows missing-code
    mostly-missing near-copy no-header numbered-classes overruled oversampled repeated-header
    repeated-name repeated-patients row-number rows-left-out sample-size short-rows stray-cells
    suspected-blanks suspected-date suspected-leak suspected-time title-rows merged-cells
    row-weights event-ticked series-matrix derived join weight banded
    like-cohort""".split()  # noqa: SIM905
)
_RETOLD = {  # code -> what was found in so many rows or cells, and what the repair does
    "ambiguous-dates": (
        "{} had a date whose century, or order of day and month, had to be judged.",
        "",
    ),
    "censored-cells": ("{} gave a limit, which was used as the value.", ""),
    "competing-events": ("It records competing events, so risks are cumulative incidences.", ""),
    "decimals-as-thousands": ("{} had a value 1,000 times too large.", "It was divided by 1,000."),
    "footer-row": ("A row below the table was not read as a patient.", ""),
    "impossible-values": ("{} had an impossible value.", "It was read as missing."),
    "labelled-codes": ("{} held a code that is no measurement, and counted as missing.", ""),
    "legend-row": ("A row that describes the columns was not read as a patient.", ""),
    "merged-spellings": ("{} joined a category that is another spelling of theirs.", ""),
    "mixed-column": ("{} held text, so the column was not read as numbers.", ""),
    "mixed-units": ("{} gave another unit, and counted as missing.", ""),
    "numbers-as-dates": ("Its numbers were read as dates.", ""),
    "outliers": ("{} had a value far from the usual ones.", "It was read as missing."),
    "ranges-as-dates": ("A spreadsheet turned ranges into dates.", "They were restored."),
    "rare-categories": ("Some categories are too rare to learn from.", "They were merged."),
    "rewritten-cells": ("{} had the value taken out of other text.", ""),
    "sheet": ("The table is one of several in its file.", ""),
    "unassessed-level": ("{} had a level that says it was not assessed.", "It counts as missing."),
    "units-in-cells": ("{} had a unit removed, to leave the number.", ""),
    "unreadable-cells": ("{} could not be read, and counted as missing.", ""),
}
_COUNT = re.compile(r"\d[\d,]* (?:row|cell)s?\b")


def patients(observed: Observed, rows: Bools) -> int:
    """How many different patients these rows belong to."""
    return int(
        np.count_nonzero(rows if observed.groups is None else np.bincount(observed.groups[rows]))
    )


def finding_text(finding: Finding) -> str:
    """The finding's message, or where that may quote cells, its gist."""
    if finding.code in _QUOTABLE or finding.message.startswith(ALSO):
        return finding.message
    unknown = f"The Data page has a finding of the kind '{finding.code}'.", ""
    found, repair = _RETOLD.get(finding.code, unknown)
    count = _COUNT.search(finding.message.split(finding.column or "\0", 1)[-1])
    text = found.format(count[0] if count else "Some cells")
    if isinstance(finding, Handled):
        text = f"{text} {repair}"
    return f"'{finding.column}': {text}" if finding.column else text


def patients_by_value(values: pd.Series, observed: Observed) -> pd.Series:
    """The rarest first."""
    owners = np.arange(len(values)) if observed.groups is None else observed.groups
    return pd.Series(owners).groupby(values, observed=True).nunique().sort_values(kind="stable")


def safe_effects(data: Dataset, effects: Sequence[Effect]) -> list[Effect]:
    """Without those whose contrast names a rare category, or a few patients' extreme value."""
    columns = {column.title: column for column in data.predictors}

    def is_safe(effect: Effect) -> bool:
        values = data.frame[columns[effect.column].name]
        if columns[effect.column].kind == "category":
            sizes = patients_by_value(values, data.observed)
            rare = tuple(f"{level} against " for level in sizes.index[sizes < FEWEST])
            return not effect.contrast.startswith(rare)
        low, high = np.nanquantile(values, [0.25, 0.75], method="inverted_cdf")
        ends = ((values == end).to_numpy() for end in (values.min(), values.max()))
        return low < high or all(patients(data.observed, end) >= FEWEST for end in ends)

    return list(filter(is_safe, effects))


def for_bins(explanation: Explanation, groups: Ints | None) -> Explanation:
    """One row of each patient, with no rare category."""
    rows = np.arange(len(explanation)) if groups is None else np.unique(groups, True)[1]
    x = explanation.x[rows]
    for values, categorical in zip(x.T, explanation.schema.categorical, strict=True):
        if categorical:
            codes, counts = np.unique(values, return_counts=True)
            values[np.isin(values, codes[counts < FEWEST])] = np.nan
    rest = explanation.risks[rows], explanation.contributions[rows], explanation.errors[rows]
    return Explanation(explanation.schema, x, explanation.base, *rest)


def coarse_roc(metrics: Metrics) -> curves.RocCurve:
    """The ROC curve with several patients to each step. Its AUC is that of the full curve."""
    curve = curves.roc_curve(metrics)
    kept = np.append(_apart(metrics, curve.thresholds[:-1]), -1)
    rates = curve.sensitivity[kept], curve.specificity[kept], curve.ppv[kept]
    return curves.RocCurve(curve.thresholds[kept], *rates, curve.auc, curve.average_precision)


def coarse_decisions(metrics: Metrics, curve: curves.DecisionCurve) -> curves.DecisionCurve:
    kept = np.sort(len(curve.thresholds) - 1 - _apart(metrics, curve.thresholds[::-1]))
    if len(kept) < 2:
        raise Undefined("There are too few patients.")
    return curves.DecisionCurve(
        curve.thresholds[kept], curve.net_benefit[kept], curve.treat_all[kept]
    )


def coarse_calibration(metrics: Metrics) -> curves.CalibrationCurve:
    """Without the ends, which would show the lowest and the highest risk, or any small group."""
    curve = curves.calibration_curve(metrics)
    risks = np.sort(metrics.risks[0])
    low, high = risks[:FEWEST].max(), risks[-FEWEST:].min()
    kept = (curve.predicted > low) & (curve.predicted < high)
    groups = [g for g in curve.groups if patients(g.observed, np.ones(g.rows, bool)) >= FEWEST]
    if kept.sum() < 2 or not groups:
        raise Undefined("There are too few patients, or too few different risks.")
    band = curve.lower[kept], curve.upper[kept]
    return curves.CalibrationCurve(curve.predicted[kept], curve.observed[kept], *band, groups)


def _apart(metrics: Metrics, thresholds: Floats) -> Ints:
    """Of falling thresholds, those that have either no patient or several between them."""
    observed = metrics.observed
    risks = np.sort(metrics.risks[:, observed.known], axis=None)
    step = FEWEST * len(risks) / patients(observed, observed.known)
    kept, last = [], 0
    for position, flagged in enumerate(len(risks) - np.searchsorted(risks, thresholds)):
        if all(gap == 0 or gap >= step for gap in (flagged - last, len(risks) - flagged)):
            kept.append(position)
            last = flagged
    return np.array(kept, dtype=int)
