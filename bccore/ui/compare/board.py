"""The leaderboard, which fills in while a run goes on."""

from functools import partial

import streamlit as st

from bccore.evaluation.wording import RANKING, rule_phrase
from bccore.plots.leaderboard import leaderboard_figure
from bccore.server.runs import Run
from bccore.server.workspace import Workspace
from bccore.ui.shell import go_to
from bccore.ui.widgets import (
    answer,
    caption,
    chart,
    follow,
    plain,
    progress_bar,
    show_findings,
    table,
)
from bccore.validation.comparison import Comparison
from bccore.validation.leaderboard import (
    COLUMNS,
    approximations,
    extrapolation,
    failures,
    leaderboard,
)

_COLUMNS = tuple(dict.fromkeys(("brier", *COLUMNS)))


def show_board(workspace: Workspace, run: Run) -> None:
    run.job.wait(0.2)
    follow(run.job, partial(_draw, workspace, run))


def _draw(workspace: Workspace, run: Run) -> None:
    so_far, comparison = run.job.result, run.comparison
    progress_bar(run.job, cancel="run")
    if run.job.cancelled:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning("This run was cancelled. The models that had finished are kept.")
            if st.button("Finish it", disabled=workspace.stale):
                workspace.start_run()
                st.rerun()
    for failure in failures(so_far) if so_far else ():
        st.warning(plain(failure))
    if comparison is None:
        return
    if not run.job.running:
        show_findings(f for f in comparison.data.findings if f.code == "overruled")
        if recommendation := workspace.recommendation(comparison):
            answer(recommendation.sentence)
            chart(
                leaderboard_figure(comparison, recommendation.model),
                "Leaderboard as a picture",
                room="wide",
            )
        _next_steps()
    caption(RANKING)
    name = "Leaderboard of a cancelled run" if run.cancelled else "Leaderboard"
    _table(workspace, comparison, name)
    for note in (*extrapolation(comparison), *approximations(comparison)):
        caption(note)


def _next_steps() -> None:
    with st.container(horizontal=True):
        if st.button("Estimate a patient's risk", type="primary"):
            go_to("patient")
        if st.button("See ROC curves and confusion matrices"):
            go_to("evaluate")


def _table(workspace: Workspace, comparison: Comparison, name: str) -> None:
    board = workspace.remember(("board", comparison), lambda: leaderboard(comparison, _COLUMNS))
    names = next(iter(comparison.results.values())).metrics().names
    table(board, name, download=lambda: leaderboard(comparison, names, intervals=True))
    rule = comparison.recipe.threshold
    chosen = ", chosen inside each training fold" if rule.uses_data else ""
    caption(
        "Every figure is for patients whom the model had not seen; bars and brackets "
        "give 95% intervals. "
        f"The threshold is {rule_phrase(rule)}{chosen}. No skill gives everyone the same risk and "
        "the commoner outcome."
    )
    if column := comparison.recipe.split_by:
        caption(
            f"These figures pool all values of {column}, so unequal event rates between them lower "
            "the AUC. Subgroups, on the Evaluate page, gives the AUC within each."
        )
