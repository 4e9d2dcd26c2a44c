"""How pairs of columns interact in a model's trees."""

import plotly.graph_objects as go

from bccore.explanations.trees import TreeExplanation
from bccore.plots.axes import ROW_HEIGHT, row_axis, short
from bccore.plots.explain_cohort import size_bars
from bccore.plots.explain_dependence import dependence
from bccore.plots.theme import new_figure

SHOWN_PAIRS = 8


def pairs_figure(explanation: TreeExplanation) -> go.Figure:
    pairs, scale = explanation.strongest_pairs(SHOWN_PAIRS), explanation.scale
    sizes = scale.factor * explanation.pair_sizes[tuple(zip(*pairs, strict=True))]
    columns = explanation.schema.columns
    labels = [" × ".join(short(columns[at].title, 30) for at in pair) for pair in pairs]
    title = f"Average size of the interaction ({scale.unit})"
    figure = new_figure(title, height=90 + ROW_HEIGHT * len(pairs))
    figure.add_trace(size_bars(sizes, ".2r"))
    return figure.update_layout(
        xaxis={"range": [0, 1.1 * sizes.max()]}, yaxis=row_axis(labels), margin={"t": 10}
    )


def pair_figure(explanation: TreeExplanation, first: int, second: int) -> go.Figure:
    """Each patient's interaction against the first column's value, coloured by the second's."""
    figure = dependence(explanation.of_pair(first, second), first, second)
    figure.for_each_trace(
        lambda trace: trace.update(
            hovertemplate=trace.hovertemplate.replace("<br>Contribution:", "<br>Interaction:")
        )
    )
    return figure.update_yaxes(title_text=f"Interaction ({explanation.scale.unit})")
