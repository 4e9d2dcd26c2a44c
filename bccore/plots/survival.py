"""Cumulative incidence in groups of patients, with the numbers at risk beneath."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale, unlabel_rgb

from bccore.arrays import Floats, round_step
from bccore.data.observed import Observed
from bccore.data.outcome import PER_YEAR
from bccore.evaluation.survival import IncidenceCurve, RiskGroup, at_risk, incidence_curve
from bccore.plots.marks import add_band, mark
from bccore.plots.theme import EVENT, NO_EVENT, PALETTE, literal, new_figure

_ROW_HEIGHT = 22
_MOST_BANDS = 4  # more would hide the curves


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    curve: IncidenceCurve
    at_risk: Callable[[Floats], list[str]]  # as written under each of some times
    detail: str = ""  # follows the name in the legend
    stepped: bool = True  # or else its points are joined by straight lines

    @classmethod
    def of(cls, name: str, observed: Observed, detail: str = "") -> "Line":
        def counts(times: Floats) -> list[str]:
            return [f"{count:,}" for count in at_risk(observed, times)]

        return cls(name, incidence_curve(observed), counts, detail)


def kaplan_meier_figure(groups: Sequence[RiskGroup], time_unit: str = "") -> go.Figure:
    lines = [
        Line.of(each.name, each.observed, f" risk ({each.lowest:.0%} to {each.highest:.0%})")
        for each in groups
    ]
    return lines_figure(lines, time_unit, groups[0].observed.horizon or 0, _colours(len(lines)))


def lines_figure(
    lines: Sequence[Line],
    time_unit: str,
    horizon: float,
    colours: Sequence[str] = PALETTE,
    falling: bool = False,
) -> go.Figure:
    """The share who have had the event, or if `falling` have not. Long follow-up reads in years."""
    end = max(line.curve.times[-1] for line in lines) or horizon
    in_years = time_unit in PER_YEAR and end >= 2 * PER_YEAR[time_unit]
    scale, unit = (PER_YEAR[time_unit], "years") if in_years else (1.0, time_unit)
    step = round_step(max(end / scale, 1e-9) / 10)
    ticks = np.arange(int(end / scale / step) + 1) * step
    table = _ROW_HEIGHT * len(lines)
    y_title = "Share free of the event" if falling else "Share who have had the event"
    figure = new_figure(f"Follow-up ({unit})" if unit else "Follow-up", y_title, 430 + table)
    for line, colour in zip(lines, colours, strict=False):
        name, curve, times = literal(line.name), line.curve, line.curve.times / scale
        share, *band = (1 - v if falling else v for v in (curve.risk, curve.lower, curve.upper))
        steps = np.repeat(times, 2)[1:], *(np.repeat(v, 2)[:-1] for v in band)
        if len(lines) <= _MOST_BANDS:
            add_band(figure, colour, *(steps if line.stepped else (times, *band)), legendgroup=name)
        figure.add_scatter(
            x=times,
            y=share,
            name=name + line.detail,
            legendgroup=name,
            mode="lines",
            line={"color": colour, "width": 2.2, "shape": "hv" if line.stepped else "linear"},
            hovertemplate=f"%{{y:.1%}} by %{{x:.1f}} {unit}<extra>{name}</extra>",
        )
        figure.add_scatter(
            x=ticks,
            y=[name] * len(ticks),
            text=line.at_risk(ticks * scale),
            yaxis="y2",
            mode="text",
            textfont={"color": colour},
            cliponaxis=False,
            hoverinfo="skip",
            showlegend=False,
        )
    mark(figure, "Horizon", horizon / scale)
    table_top = table / (386 + table)
    heading = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    figure.add_annotation(x=0, y=table_top, text="Number at risk", showarrow=False, **heading)
    return figure.update_layout(
        xaxis={"tickvals": ticks, "range": [-0.025 * end / scale, 1.02 * end / scale]},
        yaxis={"domain": [table_top + 0.17, 1], "tickformat": ".0%", "rangemode": "tozero"},
        yaxis2={
            "domain": [0, table_top],
            "type": "category",
            "range": [len(lines) - 0.5, -0.5],
            "showgrid": False,
            "fixedrange": True,
            "automargin": True,
        },
    )


def _colours(count: int) -> list[str]:
    sampled = sample_colorscale([NO_EVENT, "#9b7fb0", EVENT], np.linspace(0, 1, count).tolist())
    return ["#" + bytes(int(part) for part in unlabel_rgb(colour)).hex() for colour in sampled]
