"""Figures that describe a table before any model is fitted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bccore.data.summaries import Distribution
from bccore.plots.axes import named_ticks, short
from bccore.plots.theme import DIVERGING, EVENT, NO_EVENT, literal, new_figure, translucent

_HEIGHT = 270
_SHARE = "Share of each group"
_CLASSES = (("No event", NO_EVENT), ("Event", EVENT))


def distribution_figure(found: Distribution) -> go.Figure:
    """One column in the patients with and without the event. Each class adds up to 100%."""
    title, classes = found.column.title_with_unit, (found.without_event, found.with_event)
    heading = {
        "title": {"text": short(title, 46, end=12), "font": {"size": 14}, "x": 0, "y": 0.97},
        "legend": {"xref": "container", "yref": "container", "yanchor": "top", "y": 0.92},
        "margin": {"t": 52},
    }
    if found.edges is None:
        return _paired_bars(found.levels, classes, _SHARE, _HEIGHT).update_layout(**heading)
    figure = new_figure(title, _SHARE, _HEIGHT, barmode="overlay", bargap=0, **heading)
    for (name, colour), shares in zip(_CLASSES, classes, strict=True):
        figure.add_bar(
            x=(found.edges[:-1] + found.edges[1:]) / 2,
            y=shares,
            name=name,
            marker={"color": translucent(colour, 0.45), "line": {"width": 1, "color": colour}},
            hovertemplate="About %{x:.4~g}: %{y:.1%}",
        )
    return figure.update_yaxes(tickformat=".0%")


def missing_figure(shares: pd.DataFrame) -> go.Figure:
    """From `missing_shares`."""
    classes = [shares[name].to_numpy() for name, _ in _CLASSES]
    return _paired_bars(list(shares["title"]), classes, "Share missing", 110 + 30 * len(shares))


def correlation_figure(matrix: pd.DataFrame) -> go.Figure:
    """From `correlations`."""
    titles = list(matrix.columns)
    size, names = len(titles), [literal(title) for title in titles]
    figure = new_figure(height=min(260 + 26 * size, 760))
    figure.add_heatmap(
        z=matrix.to_numpy(),
        zmin=-1,
        zmax=1,
        colorscale=DIVERGING,
        colorbar={"title": {"text": "Spearman"}, "thickness": 12},
        xgap=1,
        ygap=1,
        text=[[f"{row}<br>{column}" for column in names] for row in names],
        texttemplate="%{z:.2f}" if size <= 14 else None,
        hovertemplate="%{text}<br>%{z:.2f}<extra></extra>",
    )
    ticks = {**_ticks(titles), "tickfont": {"size": 11}}
    return figure.update_xaxes(**ticks, tickangle=-40).update_yaxes(**ticks, autorange="reversed")


def _paired_bars(
    labels: Sequence[str], classes: Sequence[np.ndarray], title: str, height: int
) -> go.Figure:
    figure = new_figure(title, height=height, barmode="group", bargap=0.25)
    for (name, colour), shares in zip(_CLASSES, classes, strict=True):
        figure.add_bar(
            x=shares,
            y=np.arange(len(labels)),
            orientation="h",
            name=name,
            marker_color=translucent(colour, 0.8),
            hovertext=[literal(label) for label in labels],
            hovertemplate="%{hovertext}: %{x:.1%}",
        )
    figure.update_xaxes(tickformat=".1~%", showgrid=True)
    return figure.update_yaxes(**_ticks(labels), autorange="reversed")


def _ticks(labels: Sequence[str]) -> dict[str, object]:
    return named_ticks([short(label, 34, end=12) for label in labels])
