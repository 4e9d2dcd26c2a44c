"""Table 1 and the subgroups without any count of 1 to 4 patients, shown or left to be worked out.

Both are a table of values by outcome whose totals are known, so both withhold by the same rule.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Ints
from bccore.data.columns import Column, as_category
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.data.summaries import outcome_classes
from bccore.data.table_one import DIFFERENCE, is_counted, table_one
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.subgroups import Subgroup, by_subgroup
from bccore.phrases import joined
from bccore.reports.disclosure import FEWEST, patients, patients_by_value

FEWEST_TO_SUMMARISE = 10  # three quartiles of five values would be three of the values
WITHHELD = "withheld"


def safe_table_one(data: Dataset, columns: Sequence[Column]) -> pd.DataFrame:
    """Rare values are pooled. Small cells and summaries of a handful of patients are withheld."""
    frame = data.frame[[column.name for column in columns]]
    counted = [column for column in columns if is_counted(column, frame[column.name])]
    for column in counted:
        frame[column.name] = pooled(frame[column.name], data.observed, column.ordered)
    kinds = [
        replace(column, kind="category") if column in counted else column for column in columns
    ]
    data = replace(data, frame=frame)
    # Withholding a few censored or competing patients would cost most of the table. Merging them
    # costs little.
    merged = any(_has_few_others(data, column) for column in kinds)
    merging = [name.split()[0].lower() for name in outcome_classes(data)][2:]
    others = joined(["No event", *merging], "or")
    if merged:
        data = replace(data, observed=Observed(data.observed.labels, groups=data.observed.groups))
    table = table_one(data, kinds)
    table[DIFFERENCE] = table[DIFFERENCE].map("{:.2f}".format, na_action="ignore").astype(object)
    if merged:
        table.columns = table.columns.str.replace("No event", others)

    total, outcomes = table.columns[2], table.columns[3:5]
    variables = table.groupby((table["Variable"] != "").cumsum()).groups.values()
    sizes = _counts(data.observed)[0, :2]
    for column, lines in zip(kinds, variables, strict=True):
        counts = _cells(data, column)[:, :2]
        if column.kind == "category":
            hidden = lines[withheld_rows(counts)]
            # With hardly any of one outcome, the total would give the other's count.
            lopsided = counts.sum(axis=0).min() < FEWEST
            table.loc[hidden, [total, *outcomes] if lopsided else outcomes] = WITHHELD
        for heading, size, filled in zip(outcomes, sizes, counts.sum(axis=0), strict=True):
            if size < FEWEST or 0 < filled < _fewest(column):
                table.loc[lines, [heading, total]] = WITHHELD
        if (table.loc[lines, outcomes] == WITHHELD).any(axis=None):
            table.loc[lines[0], DIFFERENCE] = WITHHELD  # it is computed from those cells
    return table.loc[:, ~(table == WITHHELD).all()]


def safe_subgroups(metrics: Metrics, values: pd.Series) -> tuple[list[Subgroup], int]:
    """The groups that may be shown, and how many may not."""
    groups = by_subgroup(metrics, values)
    counts = np.vstack([_counts(group.metrics.observed) for group in groups])
    shown = counts[:, :2].min(axis=1) >= FEWEST
    # As in Table 1, it is no secret how many lack a value. They are the last group.
    recorded = slice(-1 if values.isna().any() else None)
    event, no_event, censored, competing = counts[recorded].T
    for others in (no_event, no_event + censored + competing):  # Table 1 may have either
        shown[recorded] &= ~withheld_rows(np.column_stack([event, others]))
    return [groups[at] for at in np.flatnonzero(shown)], int((~shown).sum())


def withheld_rows(counts: Ints) -> Bools:
    """The rows that have a small cell, and their complement.

    The complement is the smallest rows that bring each column's withheld sum to `FEWEST`, since
    that sum follows from the column's total. Where there are not enough, it is every row.
    """
    hidden = np.count_nonzero((counts > 0) & (counts < FEWEST), axis=1) > 0
    if not hidden.any():
        return hidden
    if (counts.sum(axis=0) < FEWEST).any():
        return np.ones_like(hidden)
    for row in np.argsort(counts.sum(axis=1), kind="stable"):
        hidden[row] |= counts[row, counts[hidden].sum(axis=0) < FEWEST].any()
    return hidden


def pooled(values: pd.Series, observed: Observed, ordered: bool = False) -> pd.Series:
    """Rare values join one another, and if they are still few, the next rarest or nearest value."""
    values = as_category(values)
    sizes = patients_by_value(values, observed)
    rare = list(sizes.index[sizes < FEWEST])
    if not rare:
        return values
    label = "Rarer values"
    if patients(observed, values.isin(rare).to_numpy()) < FEWEST and len(rare) < len(sizes):
        others, place = sizes.index[len(rare) :], values.cat.categories.get_indexer
        apart = np.abs(place(others) - place(rare[-1:]))
        rare.append(others[apart.argmin() if ordered else 0])
        label = f"{rare[-1]}, with rarer values"
    order = dict.fromkeys([*(each for each in values.cat.categories if each not in rare), label])
    return (
        values.astype(object).mask(values.isin(rare), label).astype(pd.CategoricalDtype([*order]))
    )


def _fewest(column: Column) -> int:
    return FEWEST if column.kind == "category" else FEWEST_TO_SUMMARISE


def _has_few_others(data: Dataset, column: Column) -> bool:
    others = _cells(data, column)[:, 2:]
    return bool(((others > 0) & (others < _fewest(column))).any())


def _cells(data: Dataset, column: Column) -> Ints:
    """The patients behind each of a column's lines in Table 1."""
    values = data.frame[column.name]
    lines = values.cat.codes if column.kind == "category" else -values.isna().astype(int)
    return _counts(data.observed, lines.to_numpy(dtype=int))


def _counts(observed: Observed, lines: Ints | int = 0) -> Ints:
    """Each line's patients with the event, with none, censored, and with a competing event.

    Line -1 is not counted.
    """
    cells = 4 * lines + np.select([observed.labels, observed.ended, observed.known], [0, 3, 1], 2)
    if observed.groups is not None:
        cells = pd.DataFrame({0: cells, 1: observed.groups}).drop_duplicates()[0].to_numpy()
    size = 4 * (np.max(lines, initial=0) + 1)
    return np.bincount(cells[cells >= 0], minlength=size).reshape(-1, 4)
