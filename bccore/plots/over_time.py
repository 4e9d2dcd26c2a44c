"""AUC and calibration at several times."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from bccore.evaluation.statistic import Statistic
from bccore.plots.marks import LEGEND_BELOW, add_reference, error_bars, mark
from bccore.plots.theme import NEUTRAL, colour_of, new_figure
from bccore.validation.timeline import Timeline


def auc_over_time_figure(line: Timeline, name: str) -> go.Figure:
    figure = _over_time(line, "AUC")
    aucs = [each["auc"] for each in line.metrics]
    _add_estimates(figure, line, aucs, "AUC", colour_of(name), mode="lines+markers")
    add_reference(figure, "Chance", [0, line.times[-1]], [0.5, 0.5])
    return figure.update_yaxes(hoverformat=".3f")


def calibration_over_time_figure(line: Timeline, name: str) -> go.Figure:
    figure = _over_time(line, "Share who have had the event")
    figure.add_scatter(
        x=line.times, y=line.predicted, name="Mean risk", mode="lines", line_color=colour_of(name)
    )
    _add_estimates(figure, line, line.observed, "Observed", NEUTRAL, mode="markers")
    return figure.update_yaxes(tickformat=".0%", hoverformat=".1%", rangemode="tozero")


def _over_time(line: Timeline, y_title: str) -> go.Figure:
    figure = new_figure(line.title, y_title, 320, legend=LEGEND_BELOW, margin_t=24)
    mark(figure, "Horizon", line.horizon)
    return figure.update_xaxes(range=[0, 1.04 * line.times[-1]])


def _add_estimates(
    figure: go.Figure,
    line: Timeline,
    statistics: Sequence[Statistic],
    label: str,
    colour: str,
    mode: str,
) -> None:
    figure.add_scatter(
        x=line.times,
        y=np.array([each.estimate for each in statistics], dtype=float),
        error_y=error_bars(statistics),
        name=label,
        mode=mode,
        marker={"color": colour, "size": 7},
    )
