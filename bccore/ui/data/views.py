"""Ways of looking at the table. Only the open tab is computed."""

from functools import partial

import streamlit as st

from bccore.data import summaries
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.table_one import DIFFERENCE, DIFFERENCE_MEANING, table_one
from bccore.plots.data import correlation_figure, distribution_figure, missing_figure
from bccore.server.workspace import Workspace
from bccore.ui.data.columns import columns_section
from bccore.ui.data.draft import Shown
from bccore.ui.data.follow_up import MOST_OPTIONS
from bccore.ui.data.source import about_source
from bccore.ui.widgets import caption, chart, part, say, sections, table

_PLOTS_AT_FIRST, _MOST_PLOTS = 6, 12
_MOST_IN_TABLE_ONE, _MOST_IN_A_FIGURE, _PREVIEW = 100, 30, 100


def views(workspace: Workspace, shown: Shown) -> None:
    data = None if shown.needs_a_look else shown.inspection.dataset
    of_data = {
        "Distributions": _distributions,
        "Table 1": _table_one,
        "Missing values": _missing,
        "Correlations": _correlations,
    }
    of_file = {
        "Columns": columns_section,
        "Rows": _rows,
        "Source" if shown.cohort else "How it was read": about_source,
    }
    draws = {title: partial(draw, workspace, shown) for title, draw in of_file.items()}
    if data is not None:
        draws = {title: partial(draw, workspace, data) for title, draw in of_data.items()} | draws
    sections(shown.tabs_key, draws)


def _ranked(workspace: Workspace, data: Dataset) -> list[Column]:
    return workspace.remember(("by strength", data), lambda: summaries.by_strength(data))


def _event_caption(data: Dataset) -> str:
    who = {"Competing event": "with a competing event", "Censored earlier": "censored earlier"}
    hidden = " or ".join(who[name] for name in summaries.outcome_classes(data) if name in who)
    return f"The event is {data.outcome.title}." + (hidden and f" Patients {hidden} are not shown.")


@part
def _distributions(workspace: Workspace, data: Dataset) -> None:
    ranked = [column.name for column in _ranked(workspace, data)[:MOST_OPTIONS]]
    chosen = st.multiselect(
        "Predictors to plot",
        ranked,
        format_func=lambda name: data.column(name).title,
        max_selections=_MOST_PLOTS,
        placeholder="Showing the predictors that differ most by outcome. Choose others here.",
        label_visibility="collapsed",
    )
    with st.grid(3, min_column_width=300):
        for name in chosen or ranked[:_PLOTS_AT_FIRST]:
            column = data.column(name)
            found = workspace.remember(
                ("distribution", data, name),
                lambda: summaries.distribution(data, column),  # noqa: B023
            )
            chart(distribution_figure(found), f"{column.title} by outcome", f"distribution {name}")
    caption(_event_caption(data))


def _table_one(workspace: Workspace, data: Dataset) -> None:
    some = data.predictors[:_MOST_IN_TABLE_ONE]
    frame = workspace.remember(("table one", data), lambda: table_one(data, some))
    note = f"The event is {data.outcome.title}. Percentages are of the patients with a value."
    if len(some) < len(data.predictors):
        note += f" These are the first {len(some)} predictors; the download has them all."
    caption(note)
    difference = st.column_config.NumberColumn(
        "Std. difference", help=DIFFERENCE_MEANING, format="%.2f"
    )
    columns = {"Variable": st.column_config.Column(width="medium"), DIFFERENCE: difference}
    table(frame, "Table 1", columns, lambda: table_one(data), most_rows=18)


def _missing(workspace: Workspace, data: Dataset) -> None:
    shares = workspace.remember(("missing", data), lambda: summaries.missing_shares(data))
    if shares.empty:
        say("No predictor has a missing value.")
        return
    worst = f" These {_MOST_IN_A_FIGURE} have most." if len(shares) > _MOST_IN_A_FIGURE else ""
    say(
        f"Values are missing in {len(shares):,} of {len(data.predictors):,} predictors.{worst} No "
        "patient is dropped for that: blanks are filled in from the training rows of each fold."
    )
    chart(missing_figure(shares.head(_MOST_IN_A_FIGURE)), "Missing values by outcome")
    caption(_event_caption(data))


def _correlations(workspace: Workspace, data: Dataset) -> None:
    ordered = [column for column in _ranked(workspace, data) if summaries.has_order(data, column)]
    strongest = {column.name for column in ordered[:_MOST_IN_A_FIGURE]}
    columns = [column for column in data.predictors if column.name in strongest]
    if len(columns) < 2:
        say("Correlations need at least two predictors that are numbers or have two values.")
        return
    matrix = workspace.remember(
        ("correlations", data), lambda: summaries.correlations(data, columns)
    )
    which = "numbers and two-valued categories"
    if len(ordered) > len(columns):
        which = f"the {len(columns)} predictors that differ most by outcome"
    caption(
        f"Rank correlations among {which}. Two predictors near 1 or −1 carry the same information."
    )
    chart(correlation_figure(matrix), "Correlations between predictors")


def _rows(workspace: Workspace, shown: Shown) -> None:
    frame = shown.table.frame
    head = frame.iloc[:_PREVIEW, :_PREVIEW]
    caption(
        f"The first {len(head):,} of {len(frame):,} rows and {head.shape[1]:,} of "
        f"{frame.shape[1]:,} columns, as they were read. The download has them all."
    )
    table(head, "Rows", download=lambda: frame)
