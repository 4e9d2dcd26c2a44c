"""Axes, and the labels on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bccore.plots.theme import literal

ROW_HEIGHT = 28
SHARE_AXIS = {"range": [-0.01, 1.01], "tickformat": ".0%"}


def named_ticks(labels: Sequence[str]) -> dict[str, Any]:
    """At 0, 1, ..., so that labels which look like numbers or dates, or are alike, stay apart."""
    return {"tickvals": list(range(len(labels))), "ticktext": list(labels), "showgrid": False}


def row_axis(labels: Sequence[str]) -> dict[str, Any]:
    """Rows from the top."""
    return named_ticks(labels) | {"range": [len(labels) - 0.4, -0.6], "fixedrange": True}


def log_ticks(values: list[float]) -> dict[str, Any]:
    """A log axis labelled in full, where Plotly would write 2 and 5 for 20 and 50."""
    decades = np.log10(max(values) / min(values))
    steps = (1,) if decades > 3 else (1, 2, 5) if decades > 0.9 else (1, 1.5, 2, 3, 5, 7)
    ticks = [step * 10.0**power for power in range(-4, 9) for step in steps]
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,.10g}" for tick in ticks]}


def short(text: str, width: int = 44, end: int = 0) -> str:
    """Users' text as a label that leaves room for the plot.

    Its last `end` letters are kept, where they may be all that tells two labels apart.
    """
    if len(text) > width:
        text = f"{text[: width - 1 - end].rstrip()}…{text[len(text) - end :]}"
    return literal(text)
