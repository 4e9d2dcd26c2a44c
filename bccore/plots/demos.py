"""The pictures of the teaching demos."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from bccore.arrays import Bools, Floats, Ints
from bccore.plots.marks import add_reference
from bccore.plots.theme import ACCENT, EVENT, NEUTRAL, NO_EVENT, new_figure, translucent

Coloured = Mapping[str, tuple[Floats, str]]  # values and a colour, by label


def for_projector(figure: go.Figure) -> go.Figure:
    """Larger type, with the legend above. The page sets the height."""
    legend = {"yref": "paper", "y": 1.01, "yanchor": "bottom", "font_size": 14, "itemwidth": 30}
    figure.update_layout(height=None, margin_t=34, legend=legend)
    text = {"tickfont_size": 14, "title_font_size": 15}
    return figure.update_xaxes(**text).update_yaxes(**text)


def histograms_figure(groups: Coloured, edges: Floats, x_title: str) -> go.Figure:
    """Values beyond the edges count in the outer bars."""
    figure = new_figure(x_title, "Patients", barmode="overlay", bargap=0.05)
    for label, (values, colour) in groups.items():
        figure.add_bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=np.histogram(values.clip(edges[0], edges[-1]), edges)[0],
            name=label,
            showlegend=True,
            marker={"color": colour, "opacity": 0.7},
            hovertemplate="About %{x:.2g}: %{y:,} patients",
        )
    return figure


def plane_figure(
    x: Floats, labels: Bools, axes: Floats, boundaries: Coloured, filled: bool = False
) -> go.Figure:
    """Patients by their two markers, and where each model's log-odds cross 0."""
    figure = new_figure("Marker 1", "Marker 2")
    for name, rows, colour, symbol in (
        ("No event", ~labels, NEUTRAL, "circle"),
        ("Event", labels, EVENT, "diamond"),
    ):
        marker = {"color": colour, "size": 5, "symbol": symbol, "opacity": 0.6}
        points = {"x": x[rows, 0], "y": x[rows, 1], "hoverinfo": "skip", "showlegend": filled}
        figure.add_scatter(name=name, mode="markers", marker=marker, **points)
    for name, (odds, colour) in boundaries.items():
        figure.add_contour(
            x=axes[0],
            y=axes[1],
            z=odds.astype(np.float32),
            name=name,
            # Plotly shades where the constraint is broken.
            contours={"type": "constraint", "operation": "<" if filled else "=", "value": 0},
            fillcolor=translucent(colour, 0.2),
            line={"color": colour, "width": 2 if filled else 3.5},
            hoverinfo="skip",
            zorder=1,
        )
    across, up = ({"range": [0, axis[-1]], "showgrid": False} for axis in axes)
    return figure.update_layout(xaxis=across, yaxis=up)


def curves_figure(
    x: Floats | Ints, curves: Coloured, at: float, x_title: str, y_title: str
) -> go.Figure:
    """Each curve over a control's whole range, with a dot where the control stands."""
    figure = new_figure(x_title, y_title)
    for label, (y, colour) in curves.items():
        marker = {"size": np.where(x == at, 15, 0), "opacity": 1}
        line = {"color": colour, "width": 3}
        figure.add_scatter(x=x, y=y, name=label, mode="lines+markers", line=line, marker=marker)
    margin = (x[-1] - x[0]) / 20
    return figure.update_xaxes(range=[x[0] - margin, x[-1] + margin])


def mark_point(figure: go.Figure, x: float, y: float) -> go.Figure:
    marker = {"color": EVENT, "size": 15}
    return figure.add_scatter(
        x=[x], y=[y], marker=marker, showlegend=False, hoverinfo="skip", zorder=2
    )


def noise_figure(aucs: Coloured) -> go.Figure:
    """A dot for each table of noise."""
    figure = new_figure("Table of noise", "Cross-validated AUC", yaxis_range=[0.2, 1.03])
    for label, (values, colour) in aucs.items():
        tables = np.arange(1, len(values) + 1)
        marker = {"color": colour, "size": 14}
        figure.add_scatter(x=tables, y=values, name=label, mode="markers", marker=marker)
    add_reference(figure, "The truth", [0.5, len(tables) + 0.5], [0.5, 0.5])
    return figure.update_layout(xaxis_dtick=1, yaxis_hoverformat=".3f")


def splits_figure(accuracies: Floats, tried: int, published: float) -> go.Figure:
    """A dot for each of the first splits, stacked by accuracy, with the best ones marked."""
    stacked = np.tril(accuracies[:, None] == accuracies).sum(axis=1)
    shown = np.arange(len(accuracies)) < tried
    best = accuracies == accuracies[shown].max()
    figure = new_figure("Accuracy on the test rows", "Splits")
    for label, rows, colour in (
        ("One split", shown & ~best, NO_EVENT),
        ("The best so far", shown & best, EVENT),
    ):
        figure.add_scatter(
            x=accuracies[rows],
            y=stacked[rows],
            customdata=np.flatnonzero(rows) + 1,
            name=label,
            mode="markers",
            showlegend=True,
            marker={"color": colour, "size": 11},
            hovertemplate="Split %{customdata}: %{x:.2%}<extra></extra>",
        )
    for label, value, colour in (
        ("Mean", accuracies[shown].mean(), NEUTRAL),
        ("Published", published, ACCENT),
    ):
        line = {"color": colour, "width": 2, "dash": "dash"}
        figure.add_vline(
            value, line=line, layer="below", name=f"{label} {value:.2%}", showlegend=True
        )
    return figure.update_layout(
        xaxis={"range": [min(accuracies.min(), 0.94) - 0.004, 1.004], "tickformat": ".0%"},
        yaxis_range=[0, stacked.max() + 1],
    )
