"""Importance and the beeswarm. A point that is a patient carries its row as `customdata[0]`."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from bccore.arrays import Floats
from bccore.explanations.cohort import Importances
from bccore.explanations.explanation import Explanation, value_text
from bccore.explanations.patterns import category_order, shades, swarm
from bccore.plots.axes import row_axis, short
from bccore.plots.theme import ACCENT, LOW_TO_HIGH, NEUTRAL, literal, new_figure, translucent

ZERO_LINE = {"zeroline": True, "zerolinecolor": NEUTRAL, "zerolinewidth": 1}
UNKNOWN_MARKER = {"color": NEUTRAL, "symbol": "circle-open"}
SHOWN_COLUMNS = 15
SWARM_BINS = 120


def size_bars(sizes: Floats, number_format: str) -> go.Bar:
    """A bar in each row, with its size at the end."""
    return go.Bar(
        orientation="h",
        x=sizes,
        y=np.arange(len(sizes)),
        marker={"color": ACCENT},
        texttemplate=f"%{{x:{number_format}}}",
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )


def importance_figure(explanation: Explanation, most: int = SHOWN_COLUMNS) -> go.Figure:
    shown = explanation.ranking[:most]
    sizes = 100 * explanation.importance[shown]
    figure = new_figure(
        "Average size of the contribution (percentage points)", height=_height(len(shown))
    )
    figure.add_trace(size_bars(sizes, ".1f"))
    labels = [short(explanation.schema.columns[at].title) for at in shown]
    return figure.update_layout(
        xaxis={"range": [0, 1.08 * sizes.max(initial=0.1)]},
        yaxis=row_axis(labels),
        margin={"t": 10},
    )


def beeswarm(explanation: Explanation, most: int = SHOWN_COLUMNS) -> go.Figure:
    """A point for each patient in each column's row."""
    shown, factor = explanation.ranking[:most], explanation.scale.factor
    figure = _swarm_frame(explanation, most)
    span = np.ptp(factor * explanation.contributions) if len(shown) else 0
    for row, column in enumerate(shown):
        x = factor * explanation.contributions[:, column]
        _add_swarm(
            figure,
            x,
            row + _spread(x, span / SWARM_BINS),
            shades(explanation, column),
            patient_data(explanation, column),
            patient_hover(explanation, column),
            size=5,
        )
    return figure


def binned_beeswarm(explanation: Explanation, most: int = SHOWN_COLUMNS) -> go.Figure:
    """A point for each cell of five or more patients, so that no patient's figure is shown."""
    cells = [swarm(explanation, column) for column in explanation.ranking[:most]]
    figure = _swarm_frame(explanation, most)
    span = 2 * max((np.abs(100 * each.means).max(initial=0) for each in cells), default=0)
    for row, each in enumerate(cells):
        x = 100 * each.means
        _add_swarm(
            figure,
            x,
            row + _spread(x, 1.5 * span / SWARM_BINS),
            each.shades,
            each.counts[:, None],
            "%{customdata[0]} patients: %{x:+.1f} points on average<extra></extra>",
            size=7,
        )
    return figure


def importances_figure(importances: Importances, most: int = SHOWN_COLUMNS) -> go.Figure:
    table = 100 * importances.table.head(most)
    figure = new_figure(height=_height(len(table)) + 10)
    figure.add_heatmap(
        z=table.to_numpy(),
        zmin=0,
        colorscale=[[0, translucent(ACCENT, 0.04)], [1, translucent(ACCENT, 0.7)]],
        xgap=2,
        ygap=2,
        colorbar={"title": {"text": "Points"}, "thickness": 12, "outlinewidth": 0},
        hoverinfo="skip",
    )
    # Heatmaps choose their text's colour as if their own were opaque.
    rows, models = np.indices(table.shape).reshape(2, -1)
    sizes = [f"{size:.1f}" for size in table.to_numpy().ravel()]
    figure.add_scatter(x=models, y=rows, text=sizes, mode="text", hoverinfo="skip")
    names = [literal(title).replace(" ", "<br>", 1) for title in table.columns]
    return figure.update_layout(
        xaxis={**row_axis(names), "range": [-0.5, len(names) - 0.5], "side": "top"},
        yaxis=row_axis([short(importances.titles[name]) for name in table.index]),
    )


def patient_data(explanation: Explanation, *columns: int) -> np.ndarray:
    """For each patient: their row, the first column's contribution, and each column's value."""
    first, scale = columns[0], explanation.scale
    effects = [
        scale.signed(value) + (f" ± {scale.factor * error:.1f}" if error >= scale.least else "")
        for value, error in zip(
            explanation.contributions[:, first], explanation.errors[:, first], strict=True
        )
    ]
    values = (
        [literal(value_text(explanation.schema, at, value)) for value in explanation.x[:, at]]
        for at in columns
    )
    return np.array([range(len(explanation)), effects, *values], dtype=object).T


def patient_hover(explanation: Explanation, *columns: int) -> str:
    """Reads `patient_data`."""
    lines = (
        f"{short(explanation.schema.columns[column].title)}: %{{customdata[{2 + at}]}}<br>"
        for at, column in enumerate(columns)
    )
    unit = explanation.scale.short_unit
    return "".join(lines) + f"Contribution: %{{customdata[1]}} {unit}<extra></extra>"


def contribution_axis(explanation: Explanation) -> str:
    return f"Contribution to {explanation.scale.total} ({explanation.scale.unit})"


def shade_axis(title: str, tickvals: Any, ticktext: Any) -> dict[str, Any]:
    """The colours of values from 0 to 1. The title and the ticks are already literal."""
    bar = {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0}
    ticks = {"tickvals": tickvals, "ticktext": ticktext}
    return {"colorscale": LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": bar | ticks}


def _swarm_frame(explanation: Explanation, most: int) -> go.Figure:
    labels = []
    for column in explanation.ranking[:most]:
        label = short(explanation.schema.columns[column].title, 36)
        levels = explanation.schema.levels[column]
        if levels and len(order := category_order(explanation, column)) > 1:
            low, high = (short(levels[code], 18) for code in order[[0, -1]])
            colours = LOW_TO_HIGH[0][1], LOW_TO_HIGH[-1][1]
            label += (
                f' (<span style="color:{colours[0]}">{low}</span> to '
                f'<span style="color:{colours[1]}">{high}</span>)'
            )
        labels.append(label)
    figure = new_figure(contribution_axis(explanation), height=_height(len(labels)))
    return figure.update_layout(
        xaxis=ZERO_LINE,
        yaxis=row_axis(labels),
        coloraxis=shade_axis("Value", [0.02, 0.98], ["Low", "High"]),
        showlegend=False,
        hovermode="closest",
        margin={"t": 10},
    )


def _add_swarm(
    figure: go.Figure, x: Floats, y: Floats, shade: Floats, data: np.ndarray, hover: str, size: int
) -> None:
    unknown = np.isnan(shade)
    known_marker = {"color": shade[~unknown].round(2), "coloraxis": "coloraxis", "opacity": 0.8}
    for chosen, marker in ((~unknown, known_marker), (unknown, UNKNOWN_MARKER)):
        if chosen.any():
            figure.add_scatter(
                x=x[chosen].astype(np.float32),
                y=y[chosen].astype(np.float32),
                customdata=data[chosen],
                mode="markers",
                marker={**marker, "size": size},
                hovertemplate=hover,
            )


def _spread(x: Floats, width: float) -> Floats:
    """Offsets that stack the points of each bin of that width above and below their row."""
    bins = np.floor(x / (width or 1))
    order = np.argsort(bins, kind="stable")
    place = np.empty(len(x))
    place[order] = np.arange(len(x)) - np.searchsorted(bins[order], bins[order])
    offsets = np.ceil(place / 2) * (-1) ** place
    return 0.38 * offsets / np.abs(offsets).max(initial=3)


def _height(rows: int) -> int:
    return 70 + max(25 * rows, min(45 * rows, 300), 90)
