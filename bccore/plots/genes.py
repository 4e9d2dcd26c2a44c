"""The gene test's figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from bccore.arrays import sample_rows
from bccore.evaluation.wording import show
from bccore.genomics.analysis import Gene, GeneTest
from bccore.genomics.expression import STATES
from bccore.genomics.patient import Reading
from bccore.genomics.stages import FEATURE_SETS
from bccore.genomics.wording import PAPERS_R2, show_r2, stage_names
from bccore.plots.axes import SHARE_AXIS
from bccore.plots.forest import ForestRow, forest_figure
from bccore.plots.marks import add_reference
from bccore.plots.theme import (
    ACCENT,
    DIVERGING,
    EVENT,
    NEUTRAL,
    NO_EVENT,
    PALETTE,
    literal,
    new_figure,
    translucent,
)

MOST_POINTS = 2_000
MOST_TERMS = 12
MOST_COMPONENTS = 30


def r2_figure(test: GeneTest) -> go.Figure:
    rows = [ForestRow(g.name, g.r2, show_r2(g.r2), hollow=not g.can_be_told) for g in test.genes]
    figure = forest_figure(rows, "Share of the gene predicted (held-out R²)", 0)
    published = {
        at: PAPERS_R2[gene.name.upper()]
        for at, gene in enumerate(test.genes)
        if gene.name.upper() in PAPERS_R2
    }
    figure.update_traces(showlegend=False)
    if published:
        figure.add_scatter(
            x=list(published.values()),
            y=list(published),
            name="The paper's adjusted R²",
            mode="markers",
            marker={"color": EVENT, "symbol": "x", "size": 9},
            hovertemplate="The paper reports %{x:.2f}<extra></extra>",
        )
        figure.update_layout(showlegend=True, margin_t=30, height=figure.layout.height + 20)
    return figure.update_xaxes(range=[min(-0.05, *(g.r2.lower or 0 for g in test.genes)), 1.02])


def auc_figure(test: GeneTest) -> go.Figure:
    aucs = {title: test.metrics(name)["auc"] for name, title in FEATURE_SETS.items()}
    rows = [ForestRow(title, auc, show(auc, "auc")) for title, auc in aucs.items()]
    return forest_figure(rows, "Held-out AUC (0.5 is chance)", 0.5)


def in_set_colours(figure: go.Figure) -> go.Figure:
    """Curves keyed by feature set, in five colours that are far apart."""
    for name, colour in zip(FEATURE_SETS, PALETTE, strict=False):
        figure.update_traces(
            selector={"legendgroup": name},
            line_color=colour,
            marker_color=colour,
            error_y_color=colour,
            fillcolor=translucent(colour, 0.16),
        )
    return figure


def funnel_figure(test: GeneTest) -> go.Figure:
    funnel = test.final.funnel
    assert funnel is not None
    stages = (test.table.genes, funnel.by_svm, funnel.by_information, funnel.panel)
    counts = np.array([len(stage) for stage in stages])
    widths = 1 + np.log10(counts)
    figure = new_figure("Genes kept (widths on a log scale)", height=280, margin_t=10)
    figure.add_bar(
        y=["Measured", *stage_names(test.plan.pca)],
        x=widths,
        base=-widths / 2,
        orientation="h",
        text=[f"{count:,}" for count in counts],
        insidetextanchor="middle",
        insidetextfont_color="white",
        marker_color=ACCENT,
        hoverinfo="skip",
    )
    return figure.update_xaxes(showticklabels=False, showgrid=False).update_yaxes(
        autorange="reversed"
    )


def variance_figure(test: GeneTest) -> go.Figure:
    funnel = test.final.funnel
    assert funnel is not None
    shares = funnel.variance[: max(MOST_COMPONENTS, len(funnel.panel))]
    numbers, names = np.arange(1, len(shares) + 1), test.table.names(funnel.panel)
    figure = new_figure("Principal component", "Share of the variance", 280)
    figure.add_bar(
        x=numbers,
        y=shares,
        name="Each component",
        marker_color=[ACCENT if number <= len(names) else NEUTRAL for number in numbers],
        customdata=numbers,
        hovertemplate="Component %{customdata}: %{y:.1%}<extra></extra>",
    )
    figure.add_scatter(
        x=numbers,
        y=shares.cumsum(),
        name="Cumulative",
        mode="lines+markers",
        line_color=EVENT,
        customdata=numbers,
        hovertemplate="First %{customdata}: %{y:.1%}<extra></extra>",
    )
    # On the axis, where the cumulative line cannot strike through them.
    ticks = [*map(literal, names), *map(str, numbers[len(names) :])]
    figure.update_xaxes(tickvals=numbers, ticktext=ticks)
    return figure.update_yaxes(tickformat=".0%", range=[0, 1.05])


def correlation_figure(correlations: pd.DataFrame) -> go.Figure:
    names = [literal(name) for name in correlations.columns]
    figure = new_figure(height=min(170 + 28 * len(names), 700), margin_t=10)
    figure.add_heatmap(
        x=names,
        y=names,
        z=correlations.to_numpy(),
        zmin=-1,
        zmax=1,
        colorscale=DIVERGING,
        colorbar={"title": "r", "thickness": 12},
        texttemplate="%{z:.2f}" if len(names) <= 12 else "",
        hovertemplate="%{x} and %{y}: %{z:.2f}<extra></extra>",
    )
    return figure.update_xaxes(type="category").update_yaxes(type="category", autorange="reversed")


def prediction_figure(gene: Gene) -> go.Figure:
    rows = sample_rows(len(gene.measured), MOST_POINTS)
    figure = new_figure(f"Predicted {gene.name} (held out)", f"Measured {gene.name}", 340)
    figure.add_scatter(
        x=gene.predicted[rows],
        y=gene.measured[rows],
        name="Patients" if len(rows) == len(gene.measured) else f"{len(rows):,} sampled patients",
        mode="markers",
        marker={"color": ACCENT, "size": 4, "opacity": 0.4},
        hovertemplate="Predicted %{x:.2f}, measured %{y:.2f}<extra></extra>",
    )
    extent = np.quantile(gene.measured, [0.005, 0.995])
    add_reference(figure, "Perfect prediction", extent, extent)
    return figure


def coefficient_figure(gene: str, coefficients: Mapping[str, float]) -> go.Figure:
    terms = list(coefficients)[:MOST_TERMS]
    values = [coefficients[term] for term in terms]
    figure = new_figure(f"Change in {gene} expression", height=340, margin_t=10)
    figure.add_bar(
        y=[literal(term) for term in terms],
        x=values,
        orientation="h",
        marker_color=[EVENT if value > 0 else NO_EVENT for value in values],
        hovertemplate="%{y}: %{x:.3g}<extra></extra>",
    )
    return figure.update_yaxes(type="category", range=[max(len(terms), 6) - 0.5, -0.5])


def states_figure(reading: Reading) -> go.Figure:
    """Only the genes that can be told."""
    told = {c.gene.name: c.probabilities for c in reading.calls if c.probabilities is not None}
    figure = new_figure("Probability", height=100 + 32 * len(told), barmode="stack")
    for at, name in enumerate(STATES.values()):
        figure.add_bar(
            y=[literal(gene) for gene in told],
            x=[shares[at] for shares in told.values()],
            name=name,
            orientation="h",
            marker_color=(NO_EVENT, NEUTRAL, EVENT)[at],
            texttemplate="%{x:.0%}",
            textangle=0,
            insidetextanchor="middle",
            insidetextfont_color="black",
            hovertemplate=f"%{{y}}, {name.lower()}: %{{x:.0%}}<extra></extra>",
        )
    figure.update_layout(legend_traceorder="normal", uniformtext={"minsize": 10, "mode": "hide"})
    return figure.update_xaxes(SHARE_AXIS).update_yaxes(type="category", autorange="reversed")
