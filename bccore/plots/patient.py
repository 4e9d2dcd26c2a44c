"""One patient's risk with a field changed, and under other models."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from bccore.models.catalogue import CATALOGUE
from bccore.patients.what_if import WhatIf
from bccore.plots.axes import ROW_HEIGHT, row_axis, short
from bccore.plots.theme import ACCENT, EVENT, NEUTRAL, colour_of, new_figure, translucent

FLAGGED = "Unlike the training patients"


def what_if_figure(curve: WhatIf) -> go.Figure:
    """The risk and its interval at each value of one field, with the others held as they are."""
    schema = curve.scored.model.fields.schema
    column, levels = schema.columns[curve.column], schema.levels[curve.column]
    figure = new_figure(column.title_with_unit, "Risk (%)", height=320)
    (_add_points if levels else _add_curve)(figure, curve)
    if not np.isnan(curve.value):
        figure.add_scatter(
            x=[curve.value],
            y=_shown(np.array([curve.risk])),
            name="This patient",
            mode="markers",
            marker={"color": EVENT, "size": 13, "symbol": "diamond"},
        )
    if levels:
        names = [short(level, 20) for level in levels]
        figure.update_xaxes(tickvals=curve.tried, ticktext=names, range=[-0.5, len(levels) - 0.5])
    figure.update_yaxes(rangemode="tozero", ticksuffix="%", hoverformat=".1f")
    return figure.update_layout(dragmode=False)


def agreement_figure(risks: Mapping[str, float], chosen: str) -> go.Figure:
    """Each model's risk, by its name in the catalogue, beside a line at the chosen model's."""
    names = sorted(risks, key=lambda name: -risks[name])
    shown = _shown(np.array([risks[name] for name in names]))
    figure = new_figure("Risk (%)", height=70 + (ROW_HEIGHT - 6) * len(names))
    figure.add_scatter(
        x=shown,
        y=np.arange(len(names)),
        mode="markers",
        marker={"color": [colour_of(name) for name in names], "size": 11},
        cliponaxis=False,
        hovertemplate="%{x:.1f}%<extra></extra>",
    )
    figure.add_vline(shown[names.index(chosen)], line={"color": NEUTRAL, "width": 1})
    labels = [CATALOGUE[name].title for name in names]
    labels[names.index(chosen)] = f"<b>{CATALOGUE[chosen].title}</b>"
    figure.update_xaxes(range=[0, min(100, max(5, 1.25 * shown.max()))], ticksuffix="%")
    return figure.update_layout(yaxis=row_axis(labels), margin={"t": 10}, dragmode=False)


def _add_curve(figure: go.Figure, curve: WhatIf) -> None:
    has_risk = ~curve.scored.refused
    x, warned = curve.tried[has_risk], curve.scored.warned[has_risk]
    risk, lower, upper = (_shown(y[has_risk]) for y in (curve.scored.risk, *curve.scored.interval))
    figure.add_scatter(
        x=np.append(x, x[::-1]),
        y=np.append(upper, lower[::-1]),
        name="Likely range",
        mode="none",
        fill="toself",
        fillcolor=translucent(ACCENT, 0.18),
        hoverinfo="skip",
    )
    if warned.any():
        line = {"color": ACCENT, "dash": "dot", "width": 1.5}
        figure.add_scatter(x=x, y=risk, name=FLAGGED, mode="lines", line=line)
    solid, line = np.where(warned, np.nan, risk), {"color": ACCENT, "width": 3}
    figure.add_scatter(x=x, y=solid, name="Risk", mode="lines", line=line, showlegend=False)


def _add_points(figure: go.Figure, curve: WhatIf) -> None:
    risk, lower, upper = map(_shown, (curve.scored.risk, *curve.scored.interval))
    warned = curve.scored.warned
    for name, rows, symbol in (
        ("Likely range", ~warned, "circle"),
        (FLAGGED, warned, "circle-open"),
    ):
        if rows.any():
            figure.add_scatter(
                x=curve.tried[rows],
                y=risk[rows],
                name=name,
                mode="markers",
                marker={"color": ACCENT, "size": 10, "symbol": symbol},
                error_y={
                    "array": (upper - risk)[rows],
                    "arrayminus": (risk - lower)[rows],
                    "color": translucent(ACCENT, 0.6),
                },
                hovertemplate="%{y:.1f}%<extra></extra>",
            )


def _shown(risks: np.ndarray) -> np.ndarray:
    """In per cent, kept from rounding to 0 or 100 under the pointer."""
    return (100 * risks).clip(0.1, 99.9)
