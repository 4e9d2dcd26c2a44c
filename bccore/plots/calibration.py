"""Predicted risk against what happened."""

from collections.abc import Mapping

import plotly.graph_objects as go

from bccore.evaluation.curves import CalibrationCurve
from bccore.evaluation.survival import RiskGroup
from bccore.plots.marks import (
    LEGEND_BELOW,
    Labels,
    add_band,
    add_line,
    add_reference,
    error_bars,
    label_of,
)
from bccore.plots.theme import colour_of, new_figure


def calibration_figure(curves: Mapping[str, CalibrationCurve], labels: Labels = None) -> go.Figure:
    """The first curve has its 95% band, and a point for each group of similar risk."""
    height = 370 + 10 * len(curves)
    figure = new_figure("Predicted risk", "Observed rate", height, legend=LEGEND_BELOW, margin_t=10)
    first, detailed = next(iter(curves.items()))
    band = detailed.predicted, detailed.lower, detailed.upper
    add_band(figure, colour_of(first), *band, legendgroup=first)
    for name, curve in curves.items():
        hover = "Predicted %{x:.1%}<br>Observed %{y:.1%}"
        add_line(figure, name, label_of(name, labels), curve.predicted, curve.observed, hover)
    _add_groups(figure, first, detailed.groups)
    highest = max(
        *(max(curve.predicted[-1], curve.observed.max()) for curve in curves.values()),
        *(group.actual.upper or 0 for group in detailed.groups),
    )
    top = min(highest * 1.08, 1.0)
    add_reference(figure, "Perfect calibration", [0, top], [0, top])
    axis = {"range": [-0.015 * top, 1.015 * top], "tickformat": ".0%" if top > 0.08 else ".1%"}
    return figure.update_layout(xaxis=axis, yaxis=axis, legend_tracegroupgap=0)


def _add_groups(figure: go.Figure, name: str, groups: list[RiskGroup]) -> None:
    groups = [group for group in groups if group.actual.estimate is not None]
    figure.add_scatter(
        x=[group.predicted for group in groups],
        y=[group.actual.estimate for group in groups],
        customdata=[group.rows for group in groups],
        error_y=error_bars([group.actual for group in groups]) | {"thickness": 1},
        mode="markers",
        marker={"color": colour_of(name), "size": 7},
        legendgroup=name,
        showlegend=False,
        hovertemplate="%{customdata:,} patients<br>Predicted %{x:.1%}<br>Observed %{y:.1%}"
        "<extra></extra>",
    )
