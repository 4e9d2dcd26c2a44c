"""One look for every figure. Its colours suit light, dark and colour-blind readers."""

import html
import zlib
from typing import Any

import plotly.graph_objects as go

ACCENT = "#1f7a99"
EVENT = "#d55e00"  # the event, and anything that raises the risk
NO_EVENT = "#2b8cc4"  # no event, and anything that lowers the risk
NEUTRAL = "#8a949e"  # reference lines and baselines
DIVERGING = [[0.0, NO_EVENT], [0.5, "#d9dde1"], [1.0, EVENT]]
LOW_TO_HIGH = [[0.0, NO_EVENT], [0.5, "#9b7fb0"], [1.0, EVENT]]
SEQUENTIAL = [[0.0, "#e6f1f5"], [1.0, ACCENT]]

# Okabe and Ito's palette, then colours from Paul Tol's.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#999933",
    "#aa4499", "#44aa99", "#cc6677", "#7766cc", "#a6761d", "#778899",
)  # fmt: skip
_MODEL_ORDER = (
    "logistic", "svm", "random-forest", "xgboost", "catboost", "adaboost", "knn",
    "naive-bayes", "mlp", "catboost-mlp", "stacking", "voting", "cox",
)  # fmt: skip


def colour_of(name: str) -> str:
    """A model's colour, the same on every plot. Any other name gets a stable one too."""
    if name == "average":
        return ACCENT
    position = _MODEL_ORDER.index(name) if name in _MODEL_ORDER else zlib.crc32(name.encode())
    return PALETTE[position % len(PALETTE)]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object) -> str:
    """Users' text for a tick, title, legend or hover label, where Plotly would read tags."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def new_figure(x_title: str = "", y_title: str = "", height: int = 360, **layout: Any) -> go.Figure:
    """An empty figure in the house style. The titles are shown literally."""
    axis = {"automargin": True, "zeroline": False}
    # Plotly draws everything twice when labels outgrow a margin, so usual ones have room at once.
    margin = {"l": 74 if y_title else 10, "r": 16, "t": 46, "b": 56 if x_title else 10}
    figure = go.Figure(
        layout={
            "template": "none",  # the page or the report supplies fonts and the background
            "height": height,
            "margin": margin,
            "colorway": PALETTE,
            "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
            "xaxis": {"title": {"text": literal(x_title), "standoff": 10}, **axis},
            "yaxis": {"title": {"text": literal(y_title), "standoff": 14}, **axis},
        }
    )
    return figure.update_layout(**layout) if layout else figure
