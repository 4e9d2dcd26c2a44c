"""Any figure as a journal prints it: at a column's width, on white, and readable in grey."""

import textwrap
from dataclasses import dataclass
from itertools import cycle
from math import ceil
from typing import Any, Literal

import plotly.graph_objects as go

from bccore.plots.theme import LOW_TO_HIGH, NEUTRAL

Width = Literal["single", "double"]

FONT, INK, GRID = "Arial, Helvetica, sans-serif", "#1c2730", "#e8ecef"
_DASHES = ("solid", "9px,4px", "2px,3px", "10px,3px,2px,3px", "16px,5px", "8px,3px,2px,3px,2px,3px")
_SYMBOLS = ("circle", "square", "triangle-up", "diamond", "cross", "x")
_HATCHES = ("", "/", ".", "x", "-")
_LIGHT_TO_DARK = [[0.0, "#9fd0ee"], [0.5, "#9b7fb0"], [1.0, "#8a3800"]]
_LEGEND_LINE = 16  # pixels
_LONGEST_ROW_NAME = 10  # letters
_NARROW_TITLE = 36  # letters
_LEGEND_KEY = 50  # pixels
_LETTER = 0.55  # of the font's size


@dataclass(frozen=True)
class Column:
    millimetres: int
    pixels: int  # in which the figure is laid out
    font: int  # pixels; about 7 points in a single column, and 8 in a double one


COLUMNS: dict[Width, Column] = {"single": Column(85, 400, 12), "double": Column(175, 680, 11)}


def is_wide(figure: go.Figure) -> bool:
    """Whether it has panels or named rows, which would leave one column no room for the plot."""
    first = (trace.y for trace in figure.data[:1] if "y" in trace and trace.y is not None)
    rows = [*(figure.layout.yaxis.ticktext or ()), *(row for each in first for row in each[:50])]
    named = any(isinstance(row, str) and len(row) > _LONGEST_ROW_NAME for row in rows)
    return named or len([*figure.select_xaxes()]) > 1


def column_for(figure: go.Figure, width: Width) -> Column:
    return COLUMNS["double" if is_wide(figure) else width]


def on_paper(figure: go.Figure, width: Width = "double") -> go.Figure:
    """A copy, without what hovering would tell."""
    column = column_for(figure, width)
    figure = go.Figure(figure).update_layout(
        width=column.pixels,
        height=figure.layout.height or 360,
        font={"family": FONT, "size": column.font, "color": INK},
        paper_bgcolor="white",
        plot_bgcolor="white",
        hovermode=False,
        dragmode=False,
    )
    figure.update_xaxes(gridcolor=GRID).update_yaxes(gridcolor=GRID)
    if column is COLUMNS["single"] and (title := figure.layout.xaxis.title.text):
        lines = textwrap.wrap(title, _NARROW_TITLE, break_long_words=False)
        figure.layout.xaxis.title.text = "<br>".join(lines)
    figure.update_traces(customdata=None, hovertemplate=None)
    markers = (trace.marker for trace in figure.select_traces({"type": "scatter"}))
    for coloured in (figure.layout.coloraxis, *markers):
        if [*map(list, coloured.colorscale or ())] == LOW_TO_HIGH:  # whose ends are one grey
            coloured.colorscale = _LIGHT_TO_DARK
    listed = [each for each in figure.data if each.name and each["showlegend"] is not False]
    if figure.layout.showlegend is not False and listed:
        _without_colour(listed)
        _make_room_for_legend(figure, [each.name for each in listed], column)
    return figure


def _without_colour(traces: list[Any]) -> None:
    """What the legend tells apart by colour alone gets a dash, a symbol or a hatching too."""
    scatters = [each for each in traces if each.type == "scatter"]
    lines = [
        each
        for each in scatters
        if "lines" in (each.mode or "lines") and not each.line.dash and each.line.color != NEUTRAL
    ]
    for line, dash in zip(lines, cycle(_DASHES)):
        # Dashes stay apart in grey only if the line is not too fine.
        line.line.update(dash=dash, width=max(line.line.width or 2, 1.5))
    points = [each for each in scatters if each.mode == "markers" and each.marker.symbol is None]
    for each, symbol in zip(points, cycle(_SYMBOLS)):
        each.marker.symbol = symbol
    for bar, hatch in zip((each for each in traces if each.type == "bar"), cycle(_HATCHES)):
        bar.marker.pattern = {"shape": hatch, "fillmode": "overlay", "fgcolor": INK, "size": 6}


def _make_room_for_legend(figure: go.Figure, names: list[str], column: Column) -> None:
    """On screen a long legend scrolls. On paper the figure grows by its lines."""
    widest = _LEGEND_KEY + _LETTER * column.font * max(map(len, names))
    lines = ceil(len(names) / max((column.pixels - 100) // widest, 1))
    figure.update_layout(
        height=figure.layout.height + _LEGEND_LINE * max(lines - 3, 0),
        legend={"maxheight": 1, "itemwidth": 36},
    )
