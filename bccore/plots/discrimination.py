"""ROC and precision-recall curves, and the spread of risks by outcome."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.curves import RiskSpread, RocCurve
from bccore.plots.axes import SHARE_AXIS
from bccore.plots.marks import (
    LEGEND_BELOW,
    Labels,
    add_line,
    add_reference,
    label_of,
    mark,
)
from bccore.plots.theme import EVENT, NO_EVENT, new_figure


def roc_figure(curves: Mapping[str, RocCurve], labels: Labels = None) -> go.Figure:
    figure = _unit_square("False-positive rate (1 − specificity)", "Sensitivity", len(curves))
    for name, curve in curves.items():
        add_line(
            figure,
            name,
            f"{label_of(name, labels)} ({METRICS['auc'].format(curve.auc.estimate or 0)})",
            np.append(0.0, 1 - curve.specificity),
            np.append(0.0, curve.sensitivity),
            "Threshold %{customdata:.1%}<br>Sensitivity %{y:.1%}<br>False-positive rate %{x:.1%}",
            customdata=np.append(1.0, curve.thresholds),
        )
    add_reference(figure, "Chance (0.5)", [0, 1], [0, 1])
    return figure


def precision_recall_figure(curves: Mapping[str, RocCurve], labels: Labels = None) -> go.Figure:
    figure = _unit_square("Sensitivity (recall)", "PPV (precision)", len(curves))
    for name, curve in curves.items():
        add_line(
            figure,
            name,
            f"{label_of(name, labels)} ({curve.average_precision:.3f})",
            np.append(0.0, curve.sensitivity),
            np.append(curve.ppv[0], curve.ppv),
            "Threshold %{customdata:.1%}<br>Sensitivity %{x:.1%}<br>PPV %{y:.1%}",
            customdata=np.append(curve.thresholds[0], curve.thresholds),
            line_shape="vh",  # a straight line between two points would flatter the model
        )
    event_rate = next(iter(curves.values())).ppv[-1]
    add_reference(figure, f"Chance ({event_rate:.3f})", [0, 1], [event_rate] * 2)
    return figure


def risk_spread_figure(spread: RiskSpread, threshold: float | None = None) -> go.Figure:
    figure = new_figure("Predicted risk", "Share of the group", 320, barmode="overlay")
    for label, shares, colour in (
        ("Without the event", spread.non_events, NO_EVENT),
        ("With the event", spread.events, EVENT),
    ):
        figure.add_bar(
            x=(spread.edges[:-1] + spread.edges[1:]) / 2,
            y=shares,
            width=np.diff(spread.edges) * 0.94,
            name=label,
            marker={"color": colour, "opacity": 0.6},
            hovertemplate="%{y:.1%} of the group has a risk near %{x:.0%}",
        )
    mark(figure, "Threshold", threshold)
    return figure.update_layout(xaxis_tickformat=".0%", yaxis_tickformat=".0%", legend=LEGEND_BELOW)


def _unit_square(x_title: str, y_title: str, curves: int) -> go.Figure:
    figure = new_figure(x_title, y_title, 350 + 11 * curves, legend=LEGEND_BELOW, margin_t=10)
    return figure.update_layout(xaxis=SHARE_AXIS, yaxis=SHARE_AXIS, legend_tracegroupgap=0)
