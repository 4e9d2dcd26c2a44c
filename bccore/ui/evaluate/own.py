"""The run's own held-out risks."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from bccore.arrays import Bools, Floats
from bccore.data.columns import Column
from bccore.evaluation.thresholds import ThresholdRule
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.scored import Entry, Scored
from bccore.ui.kept import kept
from bccore.ui.needs import choose_model, need_comparison
from bccore.ui.widgets import caption
from bccore.validation.comparison import Comparison, Result
from bccore.validation.leaderboard import extrapolation, ranked
from bccore.validation.timeline import timeline


def own_patients(workspace: Workspace) -> Scored:
    comparison = need_comparison(workspace)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        names = choose_models(workspace, comparison)
    entries = workspace.remember(("entries", comparison), lambda: own_entries(comparison))
    data = comparison.data
    for note in extrapolation(comparison):
        caption(note)
    return Scored(
        {name: entries[name] for name in names},
        data.outcome,
        data.frame,
        comparison.design.rows,
        groupings(data.columns),
        comparison.recipe.threshold,
        comparison,
        timeline=partial(timeline, comparison, names[0]) if comparison.hazards else None,
        unshown={name: entries[name] for name in ranked(comparison) if name not in names},
    )


def choose_models(workspace: Workspace, comparison: Comparison) -> list[str]:
    """The chosen model, and after it the others if they are wanted."""
    name = choose_model(workspace, comparison)
    others = [other for other in ranked(comparison) if other != name]
    if others and kept(workspace, st.toggle, "Show all models", False):
        return [name, *others]
    return [name]


def own_entries(comparison: Comparison, keep: Bools | None = None) -> dict[str, Entry]:
    """For all of the held-out rows, or those to `keep`."""

    def thresholds(result: Result, rule: ThresholdRule) -> Floats:
        chosen = result.thresholds(rule)
        return chosen if keep is None else chosen[:, keep]

    return {
        name: Entry(
            result.title,
            result.metrics() if keep is None else result.metrics().take(keep),
            partial(thresholds, result),
            "within each training fold",
        )
        for name, result in comparison.results.items()
    }


def groupings(columns: Iterable[Column]) -> dict[str, str]:
    return {column.name: column.title_with_unit for column in columns if column.makes_subgroups}
