"""The page's questions, and the views that answer each. Only the open view is computed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import streamlit as st

from bccore.server.workspace import Workspace
from bccore.ui.evaluate import contrasts, decisions, follow_up, ranking, sharing
from bccore.ui.evaluate.scored import Scored
from bccore.ui.kept import kept
from bccore.ui.widgets import sections


@dataclass(frozen=True)
class View:
    show: Callable[[Workspace, Scored], None]
    needs_risks: bool = True  # and not just a score's order of the patients
    needs_run: bool = False  # the run's own held-out patients
    needs_timeline: bool = False

    def suits(self, scored: Scored) -> bool:
        return not (
            (self.needs_risks and scored.ranks_only)
            or (self.needs_run and scored.comparison is None)
            or (self.needs_timeline and scored.timeline is None)
        )


QUESTIONS = {
    "Does it rank patients well?": {
        "ROC": View(ranking.show_roc, needs_risks=False),
        "Risk groups": View(ranking.show_risk_groups),
    },
    "Are its risks right?": {
        "Calibration": View(ranking.show_calibration),
        "Over time": View(follow_up.show_over_time, needs_timeline=True),
        "Subgroups": View(contrasts.show_subgroups),
    },
    "What if I act on it?": {
        "Confusion matrix": View(decisions.show_confusion),
        "DOR": View(decisions.show_dor),
        "Net benefit": View(decisions.show_net_benefit),
    },
    "Is it better than another?": {
        "Differences": View(contrasts.show_differences, needs_risks=False),
    },
    "What do I report?": {
        "All statistics": View(contrasts.show_everything),
        "Odds and hazard ratios": View(contrasts.show_ratios, needs_run=True),
        "Equation and nomogram": View(sharing.show_equation, needs_run=True),
        "Held-out predictions": View(sharing.show_predictions, needs_run=True),
    },
}


def show_sections(workspace: Workspace, scored: Scored) -> None:
    draws = {}
    for question, views in QUESTIONS.items():
        if suited := {title: view for title, view in views.items() if view.suits(scored)}:
            draws[question] = partial(_answer, workspace, scored, question, suited)
    sections("evaluate", draws)


def _answer(workspace: Workspace, scored: Scored, question: str, views: Mapping[str, View]) -> None:
    title = next(iter(views))
    if len(views) > 1:
        looks = {"required": True, "label_visibility": "collapsed"}
        title = kept(workspace, st.pills, "View", title, question, options=list(views), **looks)
    views[title].show(workspace, scored)
