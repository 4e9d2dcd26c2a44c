"""How models learn, and how runs differ."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bccore.models.catalogue import CATALOGUE
from bccore.plots.axes import named_ticks, short
from bccore.plots.marks import add_band
from bccore.plots.theme import EVENT, NEUTRAL, NO_EVENT, SEQUENTIAL, colour_of, literal, new_figure
from bccore.validation.diagnostics import ForestView, LearningPoint
from bccore.validation.sweep import Differences

_WORSE_TO_BETTER = [[0.0, "#f0a877"], [0.5, "#f2f4f5"], [1.0, "#7dbde3"]]
_INK = {"color": "#1c2730"}  # heatmap cells are light in both themes


def differences_figure(differences: Differences) -> go.Figure:
    """Paired differences in AUC. A star marks those that are more than noise."""
    models = [name for name in CATALOGUE if any(c.model == name for c in differences.cells)]
    values = np.full((len(differences.labels), len(models)), np.nan)
    texts = np.full(values.shape, "", dtype=object)
    real = set(differences.real)
    for cell in differences.cells:
        if cell.difference.estimate is not None:
            at, text = (cell.run, models.index(cell.model)), f"{cell.difference.estimate:+z.3f}"
            values[at] = cell.difference.estimate
            texts[at] = f"<b>{text} *</b>" if cell in real else text
    reach = max(0.02, np.abs(np.nan_to_num(values)).max(initial=0))
    figure = new_figure(height=90 + 32 * len(values), margin_t=10)
    figure.add_heatmap(
        z=values,
        text=texts,
        texttemplate="%{text}",
        textfont=_INK,
        colorscale=_WORSE_TO_BETTER,
        zmin=-reach,
        zmax=reach,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    titles = [CATALOGUE[name].title.replace(" ", "<br>", 1) for name in models]
    labels = [short(label, 59) for label in differences.labels]
    return figure.update_layout(
        xaxis={**named_ticks(titles), "side": "top", "tickangle": 0},
        yaxis={**named_ticks(labels), "autorange": "reversed"},
    )


def tuning_figure(table: pd.DataFrame, name: str) -> go.Figure:
    """A validation curve for one tuned setting, a heatmap for two."""
    labels: Mapping[str, str] = {item.name: item.label for item in CATALOGUE[name].settings}
    first, *second = (column for column in table if column in labels)
    if not second:
        figure = new_figure(labels[first], "Log loss (lower is better)", 320, xaxis_type="log")
        return figure.add_scatter(x=table[first], y=table["Log loss"], line_color=colour_of(name))
    grid = table.pivot(index=second[0], columns=first, values="Log loss")
    figure = new_figure(labels[first], labels[second[0]], 320)
    figure.add_heatmap(
        z=grid.to_numpy(),
        texttemplate="%{z:.3f}" if grid.shape[1] <= 8 else "",
        colorscale=SEQUENTIAL,
        reversescale=True,
        colorbar_title="Log loss",
        hovertemplate="Log loss %{z:.4f}<extra></extra>",
    )
    across, down = ([f"{value:g}" for value in axis] for axis in (grid.columns, grid.index))
    return figure.update_layout(xaxis=named_ticks(across), yaxis=named_ticks(down))


def epoch_figure(table: pd.DataFrame, measure: str, name: str) -> go.Figure:
    """`measure` is "loss" or "accuracy"."""
    figure = new_figure("Epoch", "Log loss" if measure == "loss" else "Accuracy", 320)
    for side, colour, dash in (("Training", NEUTRAL, "dot"), ("Validation", colour_of(name), None)):
        line = {"color": colour, "dash": dash}
        y = table[f"{side} {measure}"]
        figure.add_scatter(x=table["Epoch"], y=y, name=f"{side} rows", mode="lines", line=line)
    return figure.update_yaxes(tickformat=".2f" if measure == "loss" else ".1%")


def learning_figure(points: list[LearningPoint], name: str) -> go.Figure:
    lines = [(p.rows, p.auc.estimate, p.auc.lower, p.auc.upper) for p in points]
    rows, auc, lower, upper = np.array(lines, dtype=float).T
    figure = new_figure("Training rows", "AUC on held-out rows", 340, showlegend=False)
    add_band(figure, colour_of(name), rows, lower, upper)
    hover = "%{x:,} rows: %{y:.3f}<extra></extra>"
    figure.add_scatter(x=rows, y=auc, line_color=colour_of(name), hovertemplate=hover)
    return figure.update_xaxes(rangemode="tozero")


def proximity_figure(view: ForestView, event: str) -> go.Figure:
    figure = new_figure("First dimension", "Second dimension", 420)
    for label, name, colour in ((False, "Without", NO_EVENT), (True, "With", EVENT)):
        x, y = view.places[view.labels == label].T
        marker = {"color": colour, "opacity": 0.7, "symbol": "diamond" if label else "circle"}
        name = literal(f"{name} {event}")
        figure.add_scatter(x=x, y=y, name=name, mode="markers", marker=marker, hoverinfo="name")
    return figure
