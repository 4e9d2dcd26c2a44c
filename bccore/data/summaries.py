"""Small descriptions of a table, for the Data page, the command line and the report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, sample_rows
from bccore.data.audit.profile import profile_columns
from bccore.data.columns import Column, as_category
from bccore.data.dataset import Dataset
from bccore.data.inspection import Inspection
from bccore.data.observed import Observed
from bccore.data.outcome import Outcome
from bccore.files.words import counted
from bccore.phrases import listing

ROLE_TITLES = {
    "predictor": "Predictor",
    "outcome": "Outcome",
    "time": "Follow-up time",
    "id": "Identifier",
    "excluded": "Left out",
}
_MOST_BARS = 12
_BINS = 24


@dataclass(frozen=True, eq=False)
class Distribution:
    """The share of each class in each bar. A histogram has `edges`; a category has `levels`."""

    column: Column
    with_event: Floats
    without_event: Floats
    edges: Floats | None = None
    levels: tuple[str, ...] = ()


def outcome_sentence(outcome: Outcome, observed: Observed) -> str:
    """Such as "Predicting Status = Dead: 616 of 4,024 (15.3%)."."""
    chosen = f"{outcome.column} = {' or '.join(outcome.event)}"
    count = f"{observed.event.sum():,} of {len(observed):,}"
    if outcome.horizon is None:
        what = f"{outcome.label} ({chosen})" if outcome.label else chosen
        return f"Predicting {what}: {count} ({observed.event_rate:.1%})."
    others = (observed.ended & ~observed.labels).sum()
    competing = f" For {others:,} others, {outcome.competing_label} came first." if others else ""
    return (
        f"Predicting {outcome.title}: {observed.labels.sum():,} of {len(observed):,}, a risk of "
        f"{observed.event_rate:.1%} once shorter follow-up is allowed for.{competing} Over the "
        f"whole follow-up, {count} had the event ({chosen})."
    )


def predictor_sentence(columns: Sequence[Column]) -> str:
    used = counted(sum(column.role == "predictor" for column in columns), "predictor")
    unused = [column.name for column in columns if column.role not in ("predictor", "outcome")]
    if len(unused) > 3:
        return f"The models use {used}; the Columns tab says why {len(unused):,} are left out."
    return f"The models use {used}{', and not ' if unused else ''}{listing(unused, 'or')}."


def column_table(inspection: Inspection) -> pd.DataFrame:
    missing = inspection.missing
    return pd.DataFrame(
        [
            (
                column.name,
                column.title_with_unit if column.label else "",
                column.kind.capitalize(),
                "Treatment"
                if column.is_treatment and column.role == "predictor"
                else ROLE_TITLES[column.role],
                missing[column.name],
                column.reason if column.role != "outcome" else "",
            )
            for column in inspection.columns
        ],
        columns=["Column", "Meaning", "Kind", "Role", "Missing", "Why it is not a predictor"],
    )


def outcome_classes(data: Dataset) -> dict[str, Bools]:
    """By the horizon: the event, no event of any kind, a competing one, or censored too early."""
    observed = data.observed
    classes = {
        "Event": observed.labels,
        "No event": observed.known & ~observed.ended,
        "Competing event": observed.ended & ~observed.labels,
        "Censored earlier": ~observed.known,
    }
    return {name: rows for name, rows in classes.items() if rows.any() or name == "No event"}


def by_strength(data: Dataset) -> list[Column]:
    """The predictors, the best at separating the classes first. For display, not selection."""
    rows = np.flatnonzero(data.observed.known)
    rows = rows[sample_rows(len(rows), 20_000)]
    profiles = profile_columns(data.frame.iloc[rows], data.predictors, data.observed.labels[rows])
    return [profile.column for profile in sorted(profiles, key=lambda profile: -profile.strength)]


def distribution(data: Dataset, column: Column) -> Distribution:
    """A histogram's end bars take in the outer 0.5% of the values, so that they squash nothing."""
    values = data.frame[column.name]
    filled, edges, levels = values.notna().to_numpy(), None, []
    if column.kind == "number" and values.nunique() > _MOST_BARS:
        numbers = values.to_numpy()
        low, high = np.nanquantile(numbers, [0.005, 0.995], method="nearest")
        low, high = (low, high) if low < high else (np.nanmin(numbers), np.nanmax(numbers))
        edges = np.linspace(low, high, _BINS + 1)
        if (numbers == np.rint(numbers))[filled].all() and high - low < 1e6:
            # Whole widths, or some bars would hold one value more than their neighbours.
            width = np.ceil((high - low + 1) / _BINS)
            edges = np.arange(low - 0.5, high + width, width)
        bars = np.searchsorted(edges[1:-1], numbers, side="right")
    else:
        values = as_category(values)
        common = values.value_counts().index[:_MOST_BARS]
        levels = [level for level in values.cat.categories if level in common]
        position = np.append(pd.Index(levels).get_indexer(values.cat.categories), -1)
        bars = position[values.cat.codes]
        if len(levels) < len(values.cat.categories):
            bars, levels = np.where(bars < 0, len(levels), bars), [*levels, "(all others)"]
    size = len(levels) if edges is None else len(edges) - 1
    classes = outcome_classes(data)
    counts = [
        np.bincount(bars[classes[key] & filled], minlength=size) for key in ("Event", "No event")
    ]
    with_event, without_event = (each / max(each.sum(), 1) for each in counts)
    return Distribution(column, with_event, without_event, edges, tuple(levels))


def missing_shares(data: Dataset) -> pd.DataFrame:
    """For each predictor with blanks, the most first: its title, and the share missing by class."""
    blank = data.frame[[column.name for column in data.predictors]].isna()
    blank = blank[blank.mean().loc[lambda share: share > 0].sort_values(ascending=False).index]
    classes = outcome_classes(data)
    shares = pd.DataFrame({key: blank[classes[key]].mean() for key in ("Event", "No event")})
    return shares.assign(title=[data.column(name).title for name in shares.index])


def correlations(data: Dataset, columns: Sequence[Column]) -> pd.DataFrame:
    """Spearman's correlations, on at most 20,000 rows. Categories count by their place."""
    some = data.frame[[column.name for column in columns]].iloc[sample_rows(len(data), 20_000)]
    titles = []
    for column in columns:
        titles.append(column.title)
        if column.ordered:
            some[column.name] = some[column.name].cat.codes.where(some[column.name].notna())
        elif column.kind == "category":
            higher = as_category(data.frame[column.name]).cat.categories[-1]
            some[column.name] = (
                (some[column.name] == higher).astype(float).where(some[column.name].notna())
            )
            titles[-1] += f": {higher}"
    return pd.DataFrame(some.corr(method="spearman").to_numpy(), titles, titles)


def has_order(data: Dataset, column: Column) -> bool:
    """Whether a correlation with the column means anything."""
    return column.kind == "number" or column.ordered or data.frame[column.name].nunique() == 2
