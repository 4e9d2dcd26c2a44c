"""A paper's figures beside the two that are computed."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from bccore.evaluation.statistic import Statistic
from bccore.plots.axes import named_ticks
from bccore.plots.marks import error_bars
from bccore.plots.theme import ACCENT, EVENT, NEUTRAL, literal, new_figure

_MARKS = ((EVENT, "diamond"), (NEUTRAL, "circle"), (ACCENT, "square"))


def three_ways_figure(
    labels: Sequence[str], columns: Mapping[str, Sequence[Statistic]], x_title: str, percent: bool
) -> go.Figure:
    """`columns` holds the published, reproduced and honest figures, with one for each label."""
    figure = new_figure(x_title, height=110 + 36 * len(labels))
    style = ".2%" if percent else ".3f"
    for at, ((name, statistics), (colour, symbol)) in enumerate(
        zip(columns.items(), _MARKS, strict=True)
    ):
        figure.add_scatter(
            x=np.array([each.estimate for each in statistics], dtype=float),
            y=np.arange(len(labels)) + 0.22 * (at - 1),
            error_x=error_bars(statistics),
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 9},
            hovertemplate=f"%{{x:{style}}}",
        )
    for row in range(0, len(labels), 2):
        figure.add_hrect(row - 0.5, row + 0.5, fillcolor=NEUTRAL, opacity=0.08, line_width=0)
    return figure.update_layout(
        xaxis={"tickformat": ".1~%" if percent else "", "showgrid": True},
        yaxis=named_ticks([*map(literal, labels)]) | {"range": [len(labels) - 0.5, -0.5]},
    )
