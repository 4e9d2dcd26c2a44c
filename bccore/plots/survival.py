"""Cumulative incidence by predicted risk, with the numbers at risk beneath."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale, unlabel_rgb

from bccore.arrays import Floats
from bccore.data.outcome import PER_YEAR
from bccore.evaluation.survival import RiskGroup, incidence_curve
from bccore.plots.marks import add_band, mark_horizon
from bccore.plots.theme import EVENT, NO_EVENT, new_figure

_ROW_HEIGHT = 22


def kaplan_meier_figure(groups: Sequence[RiskGroup], time_unit: str = "") -> go.Figure:
    """The share who have had the event, over time. Long follow-up reads in years."""
    curves = [incidence_curve(group.observed) for group in groups]
    end = max(curve.times[-1] for curve in curves)
    in_years = time_unit in PER_YEAR and end >= 2 * PER_YEAR[time_unit]
    scale, unit = (PER_YEAR[time_unit], "years") if in_years else (1.0, time_unit)
    ticks = _ticks(end / scale)
    table = _ROW_HEIGHT * len(groups)
    figure = new_figure(
        f"Follow-up ({unit})" if unit else "Follow-up", "Share who have had the event", 430 + table
    )
    for group, curve, colour in zip(groups, curves, _colours(len(groups)), strict=True):
        times = curve.times / scale
        steps = np.repeat(times, 2)[1:], *(np.repeat(v, 2)[:-1] for v in (curve.lower, curve.upper))
        add_band(figure, colour, *steps, legendgroup=group.name)
        figure.add_scatter(
            x=times,
            y=curve.risk,
            name=f"{group.name} risk ({group.lowest:.0%} to {group.highest:.0%})",
            legendgroup=group.name,
            mode="lines",
            line={"color": colour, "width": 2.2, "shape": "hv"},
            hovertemplate=f"%{{y:.1%}} by %{{x:.1f}} {unit}<extra>{group.name} risk</extra>",
        )
        figure.add_scatter(
            x=ticks,
            y=[group.name] * len(ticks),
            text=[f"{count:,}" for count in group.at_risk(ticks * scale)],
            yaxis="y2",
            mode="text",
            textfont={"color": colour},
            cliponaxis=False,
            hoverinfo="skip",
            showlegend=False,
        )
    mark_horizon(figure, (groups[0].observed.horizon or 0) / scale)
    table_top = table / (386 + table)
    heading = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    figure.add_annotation(x=0, y=table_top, text="Number at risk", showarrow=False, **heading)
    return figure.update_layout(
        xaxis={"tickvals": ticks, "range": [-0.025 * end / scale, 1.02 * end / scale]},
        yaxis={"domain": [table_top + 0.17, 1], "tickformat": ".0%", "rangemode": "tozero"},
        yaxis2={
            "domain": [0, table_top],
            "range": [len(groups) - 0.5, -0.5],
            "showgrid": False,
            "fixedrange": True,
            "automargin": True,
        },
    )


def _ticks(end: float) -> Floats:
    power = 10.0 ** np.floor(np.log10(max(end, 1e-9) / 8))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if end / (power * factor) <= 10)
    return np.arange(int(end / step) + 1) * step


def _colours(count: int) -> list[str]:
    sampled = sample_colorscale([NO_EVENT, "#9b7fb0", EVENT], np.linspace(0, 1, count).tolist())
    return ["#" + bytes(int(part) for part in unlabel_rgb(colour)).hex() for colour in sampled]
