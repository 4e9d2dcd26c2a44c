"""One patient's explanation. Risks are in per cent, and changes in percentage points."""

import numpy as np
import plotly.graph_objects as go

from bccore.explanations import wording
from bccore.explanations.explanation import Explanation, value_text
from bccore.explanations.lime import LocalFit
from bccore.explanations.wording import points, risk_text
from bccore.plots.axes import ROW_HEIGHT, row_axis, short
from bccore.plots.theme import EVENT, NEUTRAL, NO_EVENT, literal, new_figure

MOST_REASONS = 8


def waterfall(explanation: Explanation, most: int = MOST_REASONS) -> go.Figure:
    """From the average patient's risk at the top to the first patient's at the bottom."""
    reasons = wording.steps(explanation, 0, most)
    labels = [_field(title, value) for title, value, _ in reasons]
    steps = np.array([step for *_, step in reasons])
    base, risk = explanation.base, explanation.risks[0]
    labels = ["<b>Average patient</b>", *labels, "<b>This patient</b>"]
    figure = new_figure("Risk (%)", height=90 + ROW_HEIGHT * len(labels))
    figure.add_waterfall(
        orientation="h",
        measure=["absolute", *["relative"] * len(steps), "total"],
        x=100 * np.concatenate([[base], steps, [risk]]),
        y=np.arange(len(labels)),
        text=[literal(risk_text(base)), *map(points, steps), literal(risk_text(risk))],
        textposition="outside",
        cliponaxis=False,
        increasing={"marker": {"color": EVENT}},
        decreasing={"marker": {"color": NO_EVENT}},
        totals={"marker": {"color": NEUTRAL}},
        connector={"line": {"color": NEUTRAL, "width": 1}},
        hoverinfo="skip",
    )
    if reasons and reasons[-1][0] == wording.TREATED:
        figure.add_hline(len(reasons) - 0.5, line={"color": NEUTRAL, "width": 1, "dash": "dot"})
    if note := wording.error_note(explanation, 0):
        figure.update_xaxes(title=f'Risk (%)<br><span style="font-size:11px">{note}</span>')
    path = 100 * (base + np.append(0, np.cumsum(steps)))
    # Room on the left for the label of a bar that falls towards zero.
    left = min(0, path.min() - 0.12 * path.max()) if (steps < 0).any() else 0
    figure.update_xaxes(range=[left, 1.14 * path.max()], ticksuffix="%")
    return figure.update_layout(yaxis=row_axis(labels), margin={"t": 28})  # room for the toolbar


def lime_figure(fit: LocalFit) -> go.Figure:
    shown = [at for at in fit.ranking if not fit.schema.columns[at].is_treatment][:MOST_REASONS]
    weights = fit.weights[shown]
    figure = new_figure(
        "Effect of a value like this one (percentage points)",
        height=90 + ROW_HEIGHT * max(len(shown), 2),
    )
    figure.add_bar(
        orientation="h",
        x=100 * weights,
        y=np.arange(len(shown)),
        marker={"color": np.where(weights > 0, EVENT, NO_EVENT)},
        text=[points(weight) for weight in weights],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    low, high = 100 * weights.min(initial=0), 100 * weights.max(initial=0)
    room = 0.15 * (high - low)
    figure.update_xaxes(range=[low - room * (low < 0), high + room], zeroline=True)
    labels = [
        _field(fit.schema.columns[at].title, value_text(fit.schema, at, fit.x[at])) for at in shown
    ]
    return figure.update_layout(yaxis=row_axis(labels), margin={"t": 10})


def _field(title: str, value: str) -> str:
    return f"{short(title, 32)}: {short(value, 24)}" if value else short(title)
