"""What acting on a threshold does: the confusion matrix, DOR and net benefit."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from bccore.evaluation.curves import DecisionCurve
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.statistic import Statistic
from bccore.plots.axes import log_ticks
from bccore.plots.marks import (
    LEGEND_BELOW,
    Labels,
    add_band,
    add_line,
    add_reference,
    label_of,
    mark,
)
from bccore.plots.theme import EVENT, NO_EVENT, colour_of, new_figure, translucent


def confusion_figure(metrics: Metrics, height: int = 280) -> go.Figure:
    """Right calls are blue and wrong ones orange, deeper as their share of the outcome grows."""
    counts = np.array([[metrics.tp, metrics.fn], [metrics.fp, metrics.tn]])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)
    names = (("Found", "Missed"), ("False alarms", "Cleared"))
    terms = (("True positives", "False negatives"), ("False positives", "True negatives"))
    figure = new_figure(height=height, margin_t=4)
    figure.add_heatmap(
        x=["Flagged", "Not flagged"],
        y=["Event", "No event"],
        z=((0.25 + 0.75 * shares) * [[1, -1], [-1, 1]]).tolist(),
        customdata=terms,
        colorscale=[
            [0, translucent(EVENT, 0.4)],
            [0.5, translucent(EVENT, 0)],
            [0.5, translucent(NO_EVENT, 0)],
            [1, translucent(NO_EVENT, 0.4)],
        ],
        zmin=-1,
        zmax=1,
        xgap=4,
        ygap=4,
        showscale=False,
        hovertemplate="%{customdata}<extra></extra>",
    )
    for (row, column), count in np.ndenumerate(counts):
        text = f"<b>{count:,.0f}</b><br>{names[row][column]}<br>{shares[row, column]:.0%} of row"
        size = 14 if height > 240 else 12
        figure.add_annotation(x=column, y=row, text=text, showarrow=False, font={"size": size})
    axis = {"showgrid": False, "fixedrange": True, "ticks": ""}
    return figure.update_layout(
        xaxis={"side": "top", **axis}, yaxis={"autorange": "reversed", **axis}
    )


def dor_curve_figure(
    name: str, dors: Mapping[float, Statistic], threshold: float | None = None
) -> go.Figure:
    """One model's diagnostic odds ratio at each threshold, with its 95% band."""
    rows = [(at, s.estimate, s.lower, s.upper) for at, s in dors.items() if s.estimate is not None]
    x, dor, lower, upper = np.array(rows, dtype=float).reshape(-1, 4).T
    figure = new_figure("Threshold", "Diagnostic odds ratio", 320, showlegend=False)
    add_band(figure, colour_of(name), x, lower, upper)
    add_line(figure, name, "", x, dor, "Threshold %{x:.1%}<br>DOR %{y:,.1f}")
    add_reference(figure, "No use", [min(dors), max(dors)], [1, 1])
    mark(figure, "Threshold", threshold)
    return figure.update_layout(xaxis_tickformat=".0%", yaxis=log_ticks([1.0, *lower, *upper]))


def decision_figure(curves: Mapping[str, DecisionCurve], labels: Labels = None) -> go.Figure:
    """Net benefit against treating all and treating none, as far as any model is of use."""
    figure = new_figure(
        "Risk at which one would act",
        "Net benefit per 100 patients",
        380 + 4 * len(curves),
        legend=LEGEND_BELOW,
    )
    first = next(iter(curves.values()))
    grid, top = first.thresholds, max(100 * float(first.treat_all[0]), 1.0)
    right = 0.2
    for name, curve in curves.items():
        hover = "Threshold %{x:.0%}<br>Net benefit %{y:.1f} per 100"
        add_line(figure, name, label_of(name, labels), grid, 100 * curve.net_benefit, hover)
        right = grid[100 * curve.net_benefit > 0.02 * top].max(initial=right)
    add_reference(figure, "Treat all", grid, 100 * first.treat_all)
    add_reference(figure, "Treat none", [0, 1], [0, 0], dash="solid")
    return figure.update_layout(
        xaxis={"range": [0, min(right + 0.1, 1)], "tickformat": ".0%"},
        yaxis={"range": [-0.15 * top, 1.12 * top]},
        legend_tracegroupgap=0,
    )
