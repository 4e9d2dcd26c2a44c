"""One model's columns: how much each matters, and in which direction."""

import pandas as pd
import streamlit as st

from bccore.explanations.explanation import Explanation
from bccore.explanations.patterns import strongest_partner
from bccore.explanations.wording import CONTRIBUTION, dependence_sentence, importance_sentence
from bccore.plots.explain_cohort import beeswarm, importance_figure
from bccore.plots.explain_dependence import GRID_PLOTS, dependence, dependence_grid
from bccore.ui.explain.subject import CLICK, Subject
from bccore.ui.kept import kept
from bccore.ui.widgets import answer, caption, chart, part, say, table

_SIZE = "Average size (points)"
_MOST, _LEAST = f"The {GRID_PLOTS} most important", f"The {GRID_PLOTS} least important"


def importance(subject: Subject) -> None:
    def draw(explanation: Explanation) -> None:
        answer(importance_sentence(explanation, subject.model.title))
        chart(
            importance_figure(explanation, subject.shown_columns),
            "Importance of each column",
            room="wide",
        )
        caption(CONTRIBUTION)
        folded = st.expander("All columns, as a table", key="explain table", on_change="rerun")
        if folded.open:
            titles = [column.title for column in explanation.schema.columns]
            frame = pd.DataFrame({"Column": titles, _SIZE: 100 * explanation.importance})
            tooltip = "The mean absolute SHAP value, in percentage points of risk."
            with folded:
                table(
                    frame.sort_values(_SIZE, ascending=False, kind="stable"),
                    "Importance",
                    {_SIZE: st.column_config.NumberColumn(format="%.2f", help=tooltip)},
                )

    subject.live(draw)


def every_patient(subject: Subject) -> None:
    say(
        "Each point is one patient. Right of the line, their value raises their risk; left of it, "
        f"it lowers it. Hollow points are unknown values. {CLICK}"
    )
    subject.live(
        lambda explanation: subject.patients_chart(
            beeswarm(explanation, subject.shown_columns),
            "Every patient's contributions",
            room="wide",
        )
    )


@part
def one_column(subject: Subject) -> None:
    schema = subject.model.schema
    titles = {column.name: column.title for column in schema.columns}
    positions = {name: at for at, name in enumerate(titles)}
    menu = {"options": list(titles), "format_func": titles.get, "index": None, "width": 300}
    with st.container(horizontal=True):
        name, colour = (
            kept(
                subject.workspace,
                st.selectbox,
                label,
                None,
                f"explain {label}",
                placeholder=automatic,
                **menu,
            )
            for label, automatic in (
                ("Column", "The most important"),
                ("Colour by", "The strongest interaction"),
            )
        )

    def draw(explanation: Explanation) -> None:
        column = positions.get(name, int(explanation.importance.argmax()))
        partner = strongest_partner(explanation, column)
        answer(dependence_sentence(explanation, column, partner))
        figure = dependence(explanation, column, positions.get(colour, partner))
        subject.patients_chart(figure, "One column's contribution against its value")
        caption(f"Each point is one patient. {CLICK}")

    subject.live(draw)


def grids(subject: Subject) -> None:
    least = False
    if len(subject.model.schema.columns) > GRID_PLOTS:
        menu = {"options": [_MOST, _LEAST], "required": True, "label_visibility": "collapsed"}
        chosen = kept(subject.workspace, st.segmented_control, "Columns", _MOST, "grid", **menu)
        least = chosen == _LEAST

    def draw(explanation: Explanation) -> None:
        subject.patients_chart(
            dependence_grid(explanation, least), _LEAST if least else _MOST, "grid"
        )
        idle = len(explanation.schema.columns) - len(explanation.ranking)
        left_out = f" Columns that move nobody's risk are left out: {idle:,}." * bool(idle)
        caption(
            "Each plot has its own scale. Colour shows the column that interacts most, from low "
            "values or low-risk categories (blue) to high ones (orange). "
            f"{CLICK}{left_out}"
        )

    subject.live(draw)
