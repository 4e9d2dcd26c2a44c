"""The model's trees on their own scale, as shap's TreeExplainer sees them."""

import streamlit as st

from bccore.explanations import tree_wording as wording
from bccore.explanations.cohort import sampled_values
from bccore.explanations.trees import TreeExplanation, explain_trees, tree_parts
from bccore.plots.explain_cohort import beeswarm
from bccore.plots.explain_dependence import GRID_PLOTS, dependence_grid
from bccore.plots.explain_pairs import SHOWN_PAIRS, pair_figure, pairs_figure
from bccore.ui.explain.subject import CLICK, Subject
from bccore.ui.kept import kept
from bccore.ui.widgets import answer, caption, chart, follow, progress_bar, say

_SWARM, _MOST, _LEAST, _PAIRS = "Contributions", "Most important", "Least important", "Interactions"
_SUGGESTED = ("catboost", "xgboost", "adaboost", "random-forest")


def inside_trees(subject: Subject) -> None:
    workspace, model, data = subject.workspace, subject.model, subject.comparison.data
    parts = tree_parts(model)
    if not parts:
        _offer_trees(subject)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = next(iter(parts))
        if len(parts) > 1:
            titles = {name: part.title for name, part in parts.items()}
            menu = {"options": list(parts), "format_func": titles.get, "width": 260}
            name = kept(workspace, st.selectbox, "Member", name, "tree member", **menu)
        wide = len(model.schema.columns) > GRID_PLOTS
        view = kept(
            workspace,
            st.segmented_control,
            "Tree view",
            _SWARM,
            options=[_SWARM, _MOST, *[_LEAST] * wide, _PAIRS],
            required=True,
            label_visibility="collapsed",
        )
    paired = view == _PAIRS
    job = workspace.job(
        "explain pairs" if paired else "explain trees",
        (model, name),
        lambda: explain_trees(model, parts[name], sampled_values(data, model), paired),
    )

    def draw() -> None:
        progress_bar(job)
        found = job.latest.result if job.latest else None
        if found is None:
            return
        if paired:
            _pairs(subject, found)
        else:
            _contributions(subject, found, view)
        caption(wording.source_sentence(found, len(data)))

    caption(wording.scale_note(model, parts[name]))
    follow(job, draw)


def _contributions(subject: Subject, found: TreeExplanation, view: str) -> None:
    answer(wording.reliance_sentence(found))
    if view == _SWARM:
        subject.patients_chart(
            beeswarm(found, subject.shown_columns), "The trees' contributions", room="wide"
        )
        caption(f"Each point is one patient, and hollow points are unknown values. {CLICK}")
    else:
        subject.patients_chart(
            dependence_grid(found, view == _LEAST), f"{view} in the trees", "grid"
        )
        caption(
            "Each plot has its own scale. Colour shows the column named beneath it, from low "
            f"values (blue) to high ones (orange). {CLICK}"
        )


def _pairs(subject: Subject, found: TreeExplanation) -> None:
    if found.interactions is None:
        say(wording.TOO_WIDE)
        return
    pairs = found.strongest_pairs(SHOWN_PAIRS)
    if not pairs:
        answer(wording.NO_PAIRS)
        return
    answer(wording.pair_sentence(found, *pairs[0]))
    chart(pairs_figure(found), "The strongest interactions", room="wide")
    caption(wording.INTERACTION)
    titles = {pair: " × ".join(found.schema.columns[at].title for at in pair) for pair in pairs}
    menu = {"options": pairs, "format_func": titles.get, "width": 420}
    pair = kept(subject.workspace, st.selectbox, "Pair", pairs[0], "tree pair", **menu)
    subject.patients_chart(pair_figure(found, *pair), "One pair's interaction")
    caption(f"Each point is one patient. {CLICK}")


def _offer_trees(subject: Subject) -> None:
    results = subject.comparison.results
    answer(f"This view is for models made of trees, and {subject.model.title} has none.")
    if name := next((name for name in _SUGGESTED if name in results), None):
        st.button(
            f"Explain {results[name].title}",
            on_click=lambda: setattr(subject.workspace, "model_name", name),
        )
    else:
        say("Add CatBoost, XGBoost or a random forest on the Compare page, and train again.")
