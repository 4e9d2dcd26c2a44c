"""The leaderboard as a picture: each model's estimate and interval, against no skill."""

import plotly.graph_objects as go

from bccore.evaluation.wording import show
from bccore.plots.axes import row_axis
from bccore.plots.marks import error_bars
from bccore.plots.theme import NEUTRAL, colour_of, new_figure
from bccore.validation.comparison import Comparison
from bccore.validation.leaderboard import BASELINE, baseline, ranked

_PANELS = {
    "brier": ("x", "Brier score (lower is better)", [0, 0.45]),
    "auc": ("x2", "AUC (higher is better)", [0.55, 1]),
}


def leaderboard_figure(comparison: Comparison, marked: str | None = None) -> go.Figure:
    """Best first. The `marked` model's name is in bold."""
    results = [comparison.results[name] for name in ranked(comparison)]
    figure = new_figure(height=95 + 21 * len(results), showlegend=False, margin_t=24, margin_b=50)
    no_skill = baseline(comparison)
    for metric, (axis, title, domain) in _PANELS.items():
        for position, result in enumerate(results):
            statistic = result.metrics()[metric]
            figure.add_scatter(
                x=[statistic.estimate],
                y=[position],
                xaxis=axis,
                error_x=error_bars([statistic]),
                mode="markers",
                marker={"color": colour_of(result.name), "size": 8, "symbol": "square"},
                hovertemplate=f"{result.title}<br>{show(statistic, metric)}<extra></extra>",
            )
        place = {"xref": axis, "yref": "paper"}
        if (level := no_skill[metric].estimate) is not None:
            line = {"color": NEUTRAL, "width": 1.2, "dash": "dash"}
            figure.add_shape(type="line", x0=level, x1=level, y0=0, y1=1, line=line, **place)
            figure.add_annotation(
                x=level, y=1, text=BASELINE, showarrow=False, yanchor="bottom", **place
            )
        looks = {"title": {"text": title, "standoff": 10}, "showgrid": True, "zeroline": False}
        figure.update_layout({axis.replace("x", "xaxis"): {"domain": domain, **looks}})
    names = [f"<b>{r.title}</b>" if r.name == marked else r.title for r in results]
    return figure.update_yaxes(row_axis(names))
