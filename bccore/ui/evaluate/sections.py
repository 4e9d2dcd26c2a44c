"""The tabs. Only the open one is computed."""

from functools import partial

from bccore.server.workspace import Workspace
from bccore.ui.evaluate import contrasts, decisions, ranking
from bccore.ui.evaluate.scored import Scored
from bccore.ui.widgets import sections

SECTIONS = {
    "ROC": ranking.show_roc,
    "Confusion matrix": decisions.show_confusion,
    "DOR": decisions.show_dor,
    "Calibration": ranking.show_calibration,
    "Net benefit": decisions.show_net_benefit,
    "Differences": contrasts.show_differences,
    "Subgroups": contrasts.show_subgroups,
    "Risk groups": ranking.show_risk_groups,
    "Odds and hazard ratios": contrasts.show_ratios,
    "All statistics": contrasts.show_everything,
}
_OF_RANKS = ("ROC", "Differences")


def show_sections(workspace: Workspace, scored: Scored) -> None:
    shown = {title: SECTIONS[title] for title in (_OF_RANKS if scored.ranks_only else SECTIONS)}
    draws = {
        title: partial(show, workspace, scored)
        for title, show in shown.items()
        if scored.comparison or show is not contrasts.show_ratios
    }
    sections("evaluate", draws)
