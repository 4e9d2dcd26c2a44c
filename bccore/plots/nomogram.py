"""A nomogram: a scale for each predictor, between one of points and one of risk."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from bccore.equations.nomogram import Nomogram, Scale
from bccore.plots.axes import row_axis
from bccore.plots.theme import ACCENT, NEUTRAL, literal, new_figure

_ROW = 46  # pixels
_LETTER, _GAP = 1.35, 1.0  # points, on a scale that is about 480 pixels long
_LEAST_TURN = 2  # points
_TITLE_LETTERS = 26


def nomogram_figure(nomogram: Nomogram) -> go.Figure:
    stretch = 100 / nomogram.most
    totals = np.arange(0, nomogram.most + 1e-9, 10 * np.ceil(nomogram.most / 150))
    rows = [
        _ruler("Points", np.arange(0, 101.0, 10), 1),
        *(part for scale in nomogram.scales for part in _parts(scale)),
        _ruler("Total points", totals, stretch),
        replace(nomogram.risk, points=nomogram.risk.points * stretch),
    ]
    figure = new_figure(height=30 + _ROW * len(rows), showlegend=False, margin_t=10)
    for row, scale in enumerate(rows):
        is_ruler = row == 0 or row >= len(rows) - 2
        ends = [0, 100] if row == len(rows) - 2 else np.sort(scale.points)
        colour = ACCENT if is_ruler else NEUTRAL
        line = {"color": colour, "width": 1.5}
        figure.add_scatter(x=ends, y=[row] * len(ends), mode="lines", line=line, hoverinfo="skip")
        labelled = list(_labels(scale))
        figure.add_scatter(
            x=[point for point, _, _ in labelled],
            y=[row] * len(labelled),
            text=[literal(label) for _, label, _ in labelled],
            textposition=[side for _, _, side in labelled],
            mode="markers+text",
            marker={"symbol": "line-ns", "size": 6, "line": line},
            cliponaxis=False,
            hovertemplate=None if is_ruler else "%{text}: %{x:.0f} points<extra></extra>",
            hoverinfo="skip" if is_ruler else None,
        )
    titles = ["<br>".join(map(literal, textwrap.wrap(s.title, _TITLE_LETTERS))) for s in rows]
    margin = max([4.0, *(_LETTER * len(label) / 2 for s in rows for label in s.labels)])
    figure.update_xaxes(range=[-margin, 100 + margin], dtick=10, showticklabels=False)
    return figure.update_xaxes(showgrid=True, fixedrange=True).update_yaxes(row_axis(titles))


def _ruler(title: str, points: np.ndarray, stretch: float) -> Scale:
    return Scale(title, [f"{point:g}" for point in points], points * stretch, True)


def _parts(scale: Scale) -> Iterator[Scale]:
    """A number's scale is cut where it turns back, and crowded categories go on further rows."""
    if scale.continuous:
        turns = np.flatnonzero(np.diff(np.diff(scale.points) >= 0)) + 1
        spans = np.abs(np.diff(scale.points[[0, *turns, -1]]))
        turns = turns[np.minimum(spans[:-1], spans[1:]) >= _LEAST_TURN]
        for start, end in pairwise([0, *turns, len(scale.points) - 1]):
            labels, points = scale.labels[start : end + 1], scale.points[start : end + 1]
            span = f", {labels[0]} to {labels[-1]}" if len(turns) else ""
            yield Scale(scale.title + span, labels, points, True)
        return
    while scale.labels:
        placed = {label for _, label, _ in _labels(scale)}
        fits = np.array([label in placed for label in scale.labels])
        names = np.array(scale.labels, dtype=object)
        yield replace(scale, labels=names[fits].tolist(), points=scale.points[fits])
        scale = replace(scale, labels=names[~fits].tolist(), points=scale.points[~fits])


def _labels(scale: Scale) -> Iterator[tuple[float, str, str]]:
    """Above the line where there is room, or else below. The two ends have the first claim."""
    taken: dict[str, list[tuple[float, float]]] = {"top center": [], "bottom center": []}
    order = np.argsort(scale.points, kind="stable").tolist()
    for at in dict.fromkeys([*order[:1], *order[-1:], *order]):
        point, reach = scale.points[at], (_LETTER * len(scale.labels[at]) + _GAP) / 2
        for side, others in taken.items():
            if all(abs(point - other) >= reach + theirs for other, theirs in others):
                others.append((point, reach))
                yield point, scale.labels[at], side
                break
