"""How a column's contribution changes with its value."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bccore.arrays import Floats, round_step
from bccore.explanations.explanation import Explanation, value_text
from bccore.explanations.patterns import shades, strongest_partner, trend
from bccore.plots.axes import short
from bccore.plots.explain_cohort import (
    UNKNOWN_MARKER,
    ZERO_LINE,
    contribution_axis,
    patient_data,
    patient_hover,
    shade_axis,
)
from bccore.plots.theme import ACCENT, NEUTRAL, PALETTE, literal, new_figure

GRID_PLOTS = 8
GRID_ACROSS = 4


def dependence(explanation: Explanation, column: int, partner: int | None = None) -> go.Figure:
    """A point for each patient, coloured by the value of `partner`."""
    figure = _frame(explanation, column)
    figure.update_xaxes(_add_patients(figure, explanation, column, partner, size=7))
    if partner is not None:
        title = short(explanation.schema.columns[partner].title_with_unit)
        figure.update_layout(legend={"title": {"text": title}})
        if not explanation.schema.levels[partner]:
            figure.update_layout(coloraxis=shade_axis(title, *_value_ticks(explanation, partner)))
    return figure


def binned_dependence(explanation: Explanation, column: int) -> go.Figure:
    """The mean and standard deviation in cells of five or more patients, and no one's figure."""
    cells = trend(explanation, column)
    x, axis = _positions(cells.values, explanation.schema.levels[column], small=False)
    figure = _frame(explanation, column).add_scatter(
        x=x,
        y=100 * cells.means,
        error_y={"array": 100 * cells.spreads, "color": NEUTRAL, "thickness": 1, "width": 0},
        customdata=cells.counts,
        mode="markers",
        marker={"color": ACCENT, "size": 7},
        showlegend=False,
        hovertemplate="%{customdata} patients: %{y:+.1f} points on average<extra></extra>",
    )
    return figure.update_xaxes(axis)


def dependence_grid(explanation: Explanation, least: bool = False) -> go.Figure:
    """The eight most important columns, or the eight least of those that have any effect.

    Each has its own scale. Patients are coloured by each column's strongest partner.
    """
    ranking = explanation.ranking
    columns = (ranking[::-1] if least else ranking)[:GRID_PLOTS].tolist()
    down = max(1, -(-len(columns) // GRID_ACROSS))
    figure = new_figure(height=30 + 240 * down, showlegend=False, hovermode="closest")
    layout: dict[str, Any] = {
        "grid": {"rows": down, "columns": GRID_ACROSS, "pattern": "independent", "ygap": 0.5},
        "coloraxis": {**shade_axis("", [], []), "showscale": False},
        "margin": {"t": 24},
    }
    for at, column in enumerate(columns):
        suffix = str(at + 1) if at else ""
        axes: dict[str, Any] = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        title = short(explanation.schema.columns[column].title_with_unit, 30)
        partner = strongest_partner(explanation, column)
        axis = _add_patients(figure, explanation, column, partner, size=4, **axes)
        if partner is not None:
            colour = short(explanation.schema.columns[partner].title, 22)
            title += f'<br><span style="font-size:11px">Colour:<br>{colour}</span>'
        layout[f"xaxis{suffix}"] = {
            **axis,
            "title": {"text": title, "font": {"size": 13}, "standoff": 6},
            "tickfont": {"size": 11},
            "autotickangles": [0, 40, 90],
            "automargin": True,
            "zeroline": False,
        }
        side = f"Contribution ({explanation.scale.short_unit})" * (at % GRID_ACROSS == 0)
        layout[f"yaxis{suffix}"] = {
            **ZERO_LINE,
            "title": {"text": side, "font": {"size": 13}},
            "tickfont": {"size": 11},
            "automargin": True,
        }
    return figure.update_layout(layout)


def _frame(explanation: Explanation, column: int) -> go.Figure:
    title = explanation.schema.columns[column].title_with_unit
    figure = new_figure(title, contribution_axis(explanation), height=380, hovermode="closest")
    return figure.update_yaxes(ZERO_LINE)


def _add_patients(
    figure: go.Figure,
    explanation: Explanation,
    column: int,
    partner: int | None,
    size: int,
    **axes: str,
) -> dict[str, Any]:
    """Returns the horizontal axis."""
    values = explanation.x[:, column]
    levels = explanation.schema.levels[column]
    x, axis = _positions(values, levels, small=bool(axes))
    if levels:
        x = x + np.random.default_rng(0).uniform(-0.22, 0.22, len(x))
    shown = (column,) if partner is None else (column, partner)
    data, hover = patient_data(explanation, *shown), patient_hover(explanation, *shown)
    for name, chosen, marker in _colours(explanation, partner, legend=not axes):
        if chosen.any():
            figure.add_scatter(
                x=x[chosen],
                y=explanation.scale.factor * explanation.contributions[chosen, column],
                customdata=data[chosen],
                mode="markers",
                marker={"size": size, "opacity": 0.8, **marker},
                name=name,
                showlegend=bool(name),
                hovertemplate=hover,
                **axes,
            )
    return axis


def _colours(
    explanation: Explanation, partner: int | None, legend: bool
) -> list[tuple[str, np.ndarray, dict[str, Any]]]:
    """The legend's entry, the patients and the marker of each series.

    Without a legend, categories take the colours of their ranks, as numbers do.
    """
    if partner is None:
        return [("", np.ones(len(explanation), dtype=bool), {"color": ACCENT})]
    values = explanation.x[:, partner]
    known = ~np.isnan(values)
    series: list[tuple[str, np.ndarray, dict[str, Any]]] = [
        (short(level, 36), values == code, {"color": PALETTE[code % len(PALETTE)]})
        for code, level in enumerate(explanation.schema.levels[partner] if legend else ())
    ] or [("", known, {"color": shades(explanation, partner)[known], "coloraxis": "coloraxis"})]
    return [*series, ("Unknown", ~known, UNKNOWN_MARKER)]


def _positions(values: Floats, levels: Sequence[str], small: bool) -> tuple[Floats, dict[str, Any]]:
    """Where values go, and the axis for them. Unknown ones get a place of their own, last."""
    unknown = np.isnan(values)
    distinct = np.unique(values[~unknown])
    last = ["Unknown"] if unknown.any() else []
    if levels:
        width = 10 if small else 30
        labels = [short(levels[int(code)], width) for code in distinct] + last
        axis = {"tickvals": list(range(len(labels))), "ticktext": labels}
        places = np.searchsorted(distinct, values).astype(float)
        return places, axis | {"range": [-0.6, len(labels) - 0.4]}
    if not last and len(distinct) > 5:
        return values, {}
    ticks = distinct
    if len(distinct) > 5:
        step = round_step(np.ptp(distinct) / 5)
        ticks = np.arange(np.ceil(distinct[0] / step), distinct[-1] / step // 1 + 1) * step + 0.0
    place = distinct[-1] + 0.25 * (np.ptp(distinct) or 1) if len(distinct) else 0.0
    return np.where(unknown, place, values), {
        "tickvals": [*ticks, *[place] * len(last)],
        "ticktext": [f"{tick:,.6g}" for tick in ticks] + last,
    }


def _value_ticks(explanation: Explanation, column: int) -> tuple[list[float], list[str]]:
    """Colours go by rank, so that one outlier does not take the whole scale."""
    values, shaded = explanation.x[:, column], shades(explanation, column)
    known = np.flatnonzero(~np.isnan(values))
    rows = [known[np.abs(shaded[known] - at).argmin()] for at in (0, 0.5, 1) if len(known)]
    labels = [literal(value_text(explanation.schema, column, values[row])) for row in rows]
    return shaded[rows].tolist(), labels
