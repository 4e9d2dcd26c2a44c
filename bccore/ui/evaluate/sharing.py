"""What lets others use the model, and check its counts."""

from typing import Any

import streamlit as st

from bccore.equations import wording
from bccore.equations.equation import REGRESSIONS, equation_of
from bccore.equations.nomogram import HOW_TO_READ, nomogram_of
from bccore.errors import BccoreError
from bccore.files.export import EXCEL_TYPE
from bccore.plots.nomogram import nomogram_figure
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.controls import current_rule
from bccore.ui.evaluate.scored import Scored
from bccore.ui.kept import kept
from bccore.ui.patient.prevalence import ask_prevalence
from bccore.ui.widgets import answer, caption, chart, download, table

_ROWS_SHOWN = 200


def show_equation(workspace: Workspace, scored: Scored) -> None:
    from bccore.equations.spreadsheet import spreadsheet

    comparison = scored.comparison
    assert comparison is not None
    titles = {n: comparison.results[n].title for n in REGRESSIONS if n in comparison.results}
    if not titles:
        answer("Only a regression has an equation. Add logistic regression on the Compare page.")
        return
    name = scored.name if scored.name in titles else next(iter(titles))
    if scored.name not in titles:
        title = comparison.results[scored.name].title
        caption(f"{title} has no equation, so this is the run's regression, with its own risks.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(titles) > 1:
            looks: dict[str, Any] = {
                "required": True,
                "label_visibility": "collapsed",
                "format_func": titles.get,
            }
            name = kept(
                workspace, st.segmented_control, "Regression", name, options=[*titles], **looks
            )
        buttons = st.container(horizontal=True, width="content")
    with st.spinner("Fitting on all rows"):
        model = workspace.model(comparison, name)
    if model.outcome.case_control:
        model = ask_prevalence(workspace, model)
    equation = workspace.remember(("equation", model), lambda: equation_of(model))
    with buttons:
        download(
            "Download the spreadsheet", lambda: spreadsheet(equation), "calculator.xlsx", EXCEL_TYPE
        )
    answer(
        f"{wording.purpose(equation)} The equation and the spreadsheet give bccore's risks without "
        f"bccore. {wording.NEEDS_EVERY_VALUE}"
    )
    try:
        figure = nomogram_figure(nomogram_of(equation))
    except BccoreError as error:
        caption(error.problem)
    else:
        with st.container(width=860):
            chart(figure, "Nomogram", room="wide")
        caption(HOW_TO_READ)
    st.code(str(equation), language=None, wrap_lines=True)
    caption(wording.notation(equation))
    table(wording.inputs_table(equation), "The equation's symbols")


def show_predictions(workspace: Workspace, scored: Scored) -> None:
    assert scored.comparison is not None
    comparison, rule = scored.comparison, current_rule(workspace, scored)
    lines = workspace.remember(
        ("predictions", comparison, rule), lambda: comparison.under(rule).predictions()
    )
    answer(
        "Each row's risk from models that had not seen it, with its fold's threshold and whether "
        "it was flagged. The download holds patients' identifiers and outcomes."
    )
    mine = [f"{scored.name}{end}" for end in ("", "_threshold", "_flag")]
    shown = [c for c in ("row", "id", "fold", "outcome", "weight", *mine) if c in lines]
    table(
        lines[shown].head(_ROWS_SHOWN), "Held-out predictions", download=lambda: lines, most_rows=8
    )
    caption(
        f"The download has all {len(lines):,} rows, and every model. To check a count, add up "
        "weight over the rows with that outcome and flag, and average over any repeats, whose "
        "columns end in _2 and so on. A row without a weight is not judged. Rows count from 0."
    )
