"""Estimates with their intervals, one above another."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from bccore.evaluation.statistic import Statistic
from bccore.plots.axes import log_ticks, row_axis, short
from bccore.plots.theme import ACCENT, NEUTRAL, literal, new_figure


@dataclass(frozen=True)
class ForestRow:
    label: str
    statistic: Statistic
    text: str  # the figures, as written at the right
    colour: str = ACCENT
    hollow: bool = False  # too uncertain to judge


def forest_figure(
    rows: Sequence[ForestRow], x_title: str, reference: float | None = None, log: bool = False
) -> go.Figure:
    """A row whose statistic is undefined keeps its place and its text, and has no marker."""
    figure = new_figure(x_title, height=95 + 30 * len(rows), showlegend=False, margin_t=10)
    extent = [] if reference is None else [reference]
    for position, row in enumerate(rows):
        estimate, lower, upper = row.statistic.estimate, row.statistic.lower, row.statistic.upper
        if estimate is None or (log and estimate <= 0):
            continue
        if lower is None or upper is None:
            lower = upper = estimate
        extent += [lower, upper]
        colour = NEUTRAL if row.hollow else row.colour
        figure.add_scatter(
            x=[estimate],
            y=[position],
            error_x={"array": [upper - estimate], "arrayminus": [estimate - lower], "width": 0},
            mode="markers",
            marker={
                "color": colour,
                "size": 9,
                "symbol": "circle-open" if row.hollow else "square",
            },
            hovertemplate=f"{literal(row.label)}<br>{literal(row.text)}<extra></extra>",
        )
    # Plotly draws an axis only if a trace uses it.
    figure.add_scatter(x=extent[:1] or [1], y=[0], yaxis="y2", opacity=0, hoverinfo="skip")
    if reference is not None:
        figure.add_vline(reference, line={"color": NEUTRAL, "width": 1.2, "dash": "dash"})
    names = row_axis([short(row.label, 64, end=24) for row in rows])
    texts = row_axis([literal(row.text) for row in rows])
    beside = {"overlaying": "y", "side": "right", "tickmode": "array"}
    return figure.update_layout(
        xaxis={"showgrid": True, **(log_ticks(extent or [1.0]) if log else {})},
        yaxis=names,
        yaxis2={**texts, **beside, "zeroline": False, "automargin": True},
    )
