"""Estimates with their intervals, one above another."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from bccore.evaluation.statistic import Statistic
from bccore.plots.marks import log_ticks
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
    axis = {
        "tickvals": list(range(len(rows))),
        "range": [len(rows) - 0.4, -0.6],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }
    names = [literal(_shortened(row.label)) for row in rows]
    texts = [literal(row.text) for row in rows]
    return figure.update_layout(
        xaxis={"showgrid": True, **(log_ticks(extent or [1.0]) if log else {})},
        yaxis={"ticktext": names, **axis},
        yaxis2={"ticktext": texts, "overlaying": "y", "side": "right", "tickmode": "array", **axis},
    )


def _shortened(label: str) -> str:
    """In the middle, since the end may be all that tells two rows apart."""
    return label if len(label) <= 64 else f"{label[:39]}…{label[-24:]}"
