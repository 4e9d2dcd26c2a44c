"""What a transform, resampling or selection does to the table."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtri

from bccore.arrays import Floats
from bccore.plots.axes import named_ticks
from bccore.plots.theme import ACCENT, EVENT, NEUTRAL, literal, new_figure, translucent
from bccore.validation.preview import LambdaProfile, Resampled

HEIGHT = 235


def histogram_figure(values: Floats, x_title: str, colour: str) -> go.Figure:
    values = values[~np.isnan(values)]
    counts, edges = np.histogram(values, int(np.clip(np.sqrt(len(values)), 10, 40)))
    figure = new_figure(x_title, "Patients", HEIGHT, bargap=0.05, margin_t=10)
    return figure.add_bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=counts,
        marker_color=colour,
        hovertemplate="About %{x:.3g}: %{y:,} patients<extra></extra>",
    )


def quantile_figure(before: Floats, after: Floats | None) -> go.Figure:
    """A normal Q-Q plot: points on the line mean a bell-shaped column."""
    figure = new_figure("Normal quantile", "Standardised value", HEIGHT + 20)
    for name, values, colour in (("Before", before, NEUTRAL), ("After", after, ACCENT)):
        if values is not None:
            values = np.sort(values[~np.isnan(values)])
            normal = ndtri((np.arange(len(values)) + 0.5) / len(values))
            shown = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], 60)))
            figure.add_scatter(
                x=normal[shown],
                y=(values[shown] - values.mean()) / values.std(),
                name=name,
                mode="markers",
                marker={"color": colour, "size": 5},
                hovertemplate="%{x:.2f}, %{y:.2f}",
            )
    line = {"color": NEUTRAL, "dash": "dash", "width": 1.2}
    ends = normal[[0, -1]]
    return figure.add_scatter(x=ends, y=ends, name="Bell curve", mode="lines", line=line)


def likelihood_figure(profile: LambdaProfile, chosen: float | None) -> go.Figure:
    figure = new_figure("λ", "Log-likelihood", HEIGHT + 20)
    figure.add_scatter(
        x=profile.grid,
        y=profile.log_likelihood,
        mode="lines",
        line_color=ACCENT,
        showlegend=False,
        hovertemplate="λ = %{x:.2f}: %{y:.1f}<extra></extra>",
    )
    lowest, best = profile.log_likelihood.min(), profile.best
    figure.add_scatter(
        x=[best.lower, best.lower, best.upper, best.upper],
        y=[lowest, 0, 0, lowest],
        name="95% interval of the best λ",
        mode="none",
        fill="toself",
        fillcolor=translucent(ACCENT, 0.25),
        hoverinfo="skip",
    )
    if chosen is not None:
        line = {"color": EVENT, "width": 2}
        name = f"λ in use, {chosen:.2f}"
        figure.add_scatter(x=[chosen] * 2, y=[lowest, 0], name=name, mode="lines", line=line)
    return figure.update_layout(showlegend=True)


def density_figure(rows: Resampled, at: int) -> go.Figure:
    """One column in the real rows and in the synthetic ones."""
    values = rows.values[:, at]
    edges = np.linspace(values.min(), np.quantile(values, 0.999), 121)
    kernel = np.exp(-(np.linspace(-3, 3, 15) ** 2) / 2)
    figure = new_figure(rows.columns[at].title_with_unit, "Density", 320)
    groups = {"Real rows": (~rows.synthetic, NEUTRAL)}
    classes = np.unique(rows.labels[rows.synthetic])
    if len(classes) == 1:
        groups = {
            "Real rows of the rarer outcome": (~rows.synthetic & (rows.labels == classes), NEUTRAL)
        }
    for name, (members, colour) in {**groups, "Synthetic rows": (rows.synthetic, ACCENT)}.items():
        counts = np.histogram(values[members], edges)[0] / max(members.sum(), 1)
        figure.add_scatter(
            x=(edges[:-1] + edges[1:]) / 2,
            y=np.convolve(counts, kernel / kernel.sum(), "same") / (edges[1] - edges[0] or 1),
            name=name,
            mode="lines",
            line_color=colour,
            fill="tozeroy",
            fillcolor=translucent(colour, 0.2),
            hoverinfo="skip",
        )
    return figure


def ranking_figure(
    scores: pd.Series, x_title: str, strong: pd.Series | None = None, most: int = 20
) -> go.Figure:
    """The first scores as bars, under their index's names. Those not `strong` are grey."""
    scores = scores.iloc[:most]
    colours = ACCENT if strong is None else [ACCENT if s else NEUTRAL for s in strong.iloc[:most]]
    figure = new_figure(x_title, height=100 + 22 * len(scores))
    figure.add_bar(
        x=scores.to_numpy(),
        y=np.arange(len(scores)),
        orientation="h",
        marker_color=colours,
        hovertemplate="%{x:.3g}<extra></extra>",
    )
    names = [literal(name) for name in scores.index]
    return figure.update_yaxes(named_ticks(names), autorange="reversed")
