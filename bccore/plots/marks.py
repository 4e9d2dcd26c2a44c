"""Pieces that the evaluation plots share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bccore.arrays import Floats
from bccore.evaluation.statistic import Statistic
from bccore.plots.theme import NEUTRAL, colour_of, literal, translucent

# Results are keyed by a model's name, which sets the colour. Labels give the legend's text.
Labels = Mapping[str, str] | None

# Below the axis title, so that a long legend grows away from the plot.
LEGEND_BELOW = {"yref": "container", "yanchor": "bottom", "y": 0, "x": 0, "orientation": "h"}


def label_of(name: str, labels: Labels) -> str:
    return literal((labels or {}).get(name, name))


def add_line(
    figure: go.Figure, name: str, label: str, x: Floats, y: Floats, hover: str, **trace: Any
) -> None:
    """A figure's first model is drawn bolder than the others, and above them."""
    first = not any(other.hovertemplate for other in figure.data)
    figure.add_scatter(
        x=x,
        y=y,
        name=label,
        legendgroup=name,
        mode="lines",
        line={"color": colour_of(name), "width": 2.6 if first else 1.2},
        zorder=int(first),
        hovertemplate=f"{hover}<extra>%{{fullData.name}}</extra>",
        **trace,
    )


def add_band(
    figure: go.Figure, colour: str, x: Floats, lower: Floats, upper: Floats, **trace: Any
) -> None:
    figure.add_scatter(
        x=np.append(x, x[::-1]),
        y=np.append(upper, lower[::-1]),
        mode="lines",
        fill="toself",
        fillcolor=translucent(colour, 0.16),
        line={"width": 0},
        hoverinfo="skip",
        showlegend=False,
        **trace,
    )


def add_reference(figure: go.Figure, label: str, x: Any, y: Any, dash: str = "dash") -> None:
    line = {"color": NEUTRAL, "width": 1.4, "dash": dash}
    figure.add_scatter(x=x, y=y, name=label, mode="lines", line=line, hoverinfo="skip")


def error_bars(statistics: Sequence[Statistic]) -> dict[str, Any]:
    """An undefined interval has no bar."""
    figures = [(each.estimate, each.lower, each.upper) for each in statistics]
    estimate, lower, upper = np.array(figures, dtype=float).reshape(-1, 3).T
    return {"array": upper - estimate, "arrayminus": estimate - lower, "width": 0, "thickness": 1.5}


def mark(figure: go.Figure, label: str, x: float | None) -> None:
    """A dotted upright line, such as the horizon or the threshold."""
    if x is not None:
        line = {"color": NEUTRAL, "width": 1.2, "dash": "dot"}
        figure.add_vline(x, line=line, annotation={"text": label}, annotation_position="top")
