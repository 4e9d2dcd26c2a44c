"""The figures of the analyses that need no trained model."""

from collections.abc import Sequence
from dataclasses import replace

import plotly.graph_objects as go

from bccore.analyses.curves import Curves
from bccore.analyses.markers import MarkerTable
from bccore.analyses.ratios import RegressionTable
from bccore.analyses.tables import show_ratio
from bccore.evaluation.wording import show
from bccore.plots.forest import ForestRow, forest_figure
from bccore.plots.survival import Line, lines_figure
from bccore.plots.theme import literal

_WIDEST = 100.0  # one wild interval must not squeeze the others into a dot
_MOST_MARKERS = 30


def ratio_figure(table: RegressionTable) -> go.Figure:
    """The adjusted ratios. One whose interval runs off the axis is hollow."""
    rows = []
    for term in table.terms:
        whole = term.adjusted
        parts = {name: value for name, value in whole.to_json().items() if value is not None}
        cut = {name: min(max(value, 1 / _WIDEST), _WIDEST) for name, value in parts.items()}
        label = f"{table.data.column(term.column).title}: {term.contrast}"
        drawn = replace(whole, **cut)  # type: ignore[arg-type]
        rows.append(ForestRow(label, drawn, show_ratio(whole), hollow=cut != parts))
    return forest_figure(rows, f"Adjusted {table.ratio.lower()} (95% interval)", 1.0, log=True)


def marker_figure(table: MarkerTable) -> go.Figure:
    best = list(table.markers.values())[:_MOST_MARKERS]
    rows = [ForestRow(each.column.title, each["auc"], show(each["auc"], "auc")) for each in best]
    return forest_figure(rows, "AUC (95% interval)", 0.5)


def curves_figure(curves: Curves, lines: Sequence[Line] = ()) -> go.Figure:
    """Survival falls from 100%. Where events compete, cumulative incidence rises from 0."""
    lines = lines or [Line.of(name, group) for name, group in curves.groups.items()]
    outcome, falling = curves.data.outcome, not curves.data.observed.competes.any()
    figure = lines_figure(lines, outcome.time_unit, outcome.horizon or 0, falling=falling)
    return figure.update_layout(legend_title_text=literal(curves.title))
