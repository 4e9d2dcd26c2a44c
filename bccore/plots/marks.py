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

SHARE_AXIS = {"range": [-0.01, 1.01], "tickformat": ".0%"}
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


def mark_horizon(figure: go.Figure, horizon: float) -> None:
    figure.add_vline(
        horizon,
        line={"color": NEUTRAL, "width": 1.2, "dash": "dot"},
        annotation={"text": "Horizon"},
        annotation_position="top",
    )


def mark_threshold(figure: go.Figure, threshold: float | None) -> None:
    if threshold is not None:
        figure.add_vline(
            threshold,
            line={"color": NEUTRAL, "width": 1.2, "dash": "dot"},
            annotation={"text": "Threshold"},
            annotation_position="top",
        )


def log_ticks(values: list[float]) -> dict[str, Any]:
    """A log axis labelled in full, where Plotly would write 2 and 5 for 20 and 50."""
    decades = np.log10(max(values) / min(values))
    steps = (1,) if decades > 3 else (1, 2, 5) if decades > 0.9 else (1, 1.5, 2, 3, 5, 7)
    ticks = [step * 10.0**power for power in range(-4, 9) for step in steps]
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,.10g}" for tick in ticks]}
