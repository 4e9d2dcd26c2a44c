"""Risks computed elsewhere: a column of the loaded table, or a file of its own."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from bccore.data.described import Described
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.evaluation.supplied import as_risks, read_supplied
from bccore.evaluation.thresholds import ThresholdRule
from bccore.files.table import Table
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.own import choose_models, groupings, own_entries
from bccore.ui.evaluate.scored import Entry, Scored, supplied_entry
from bccore.ui.evaluate.uploads import choose_roles, uploaded_table
from bccore.ui.kept import kept
from bccore.ui.needs import need_comparison
from bccore.ui.widgets import caption
from bccore.validation.comparison import Comparison
from bccore.validation.leaderboard import extrapolation

_RISK, _PERCENT = "Risks from 0 to 1", "Percentages"
_HIGH_IS_WORSE, _LOW_IS_WORSE = _POINTS = "Points: higher is worse", "Points: lower is worse"
_SCORE_NAME = re.compile(r"risk|prob|predict|score|index", re.IGNORECASE)
_SCORE = "score 0"  # no model has this name


def score_in_table(workspace: Workspace) -> Scored:
    """An existing score beside the run's models, on the rows that have it."""
    comparison = need_comparison(workspace)
    data = comparison.data
    titles = groupings(column for column in data.columns if column.kind == "number")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        name = kept(
            workspace,
            st.selectbox,
            "Column with the score",
            next((name for name, title in titles.items() if _SCORE_NAME.search(title)), None),
            options=list(titles),
            format_func=titles.get,
            placeholder="Choose a column",
            width=240,
        )
        if name is not None:
            values = data.frame[name].iloc[comparison.design.rows]
            is_risk = values.min() >= 0 and values.max() <= 1
            scale = kept(
                workspace,
                st.selectbox,
                "It holds",
                _RISK if is_risk else _HIGH_IS_WORSE,
                f"scale of {name}",
                options=[_RISK] * int(is_risk) + [_PERCENT, *_POINTS],
                width=220,
            )
            models = choose_models(workspace, comparison)
    if name is None:
        st.info("Choose the column that holds an existing score, to judge it beside the models.")
        st.stop()
    keep = values.notna().to_numpy()
    entries = workspace.remember(
        ("score", comparison, name, scale), lambda: _beside(comparison, values, titles[name], scale)
    )
    notes = [f"{(~keep).sum():,} rows lack the score, and are left out."] * (not keep.all())
    if scale in _POINTS:
        notes.append("Points are not risks, so only their ranking of the patients is judged.")
    if data.column(name).role == "predictor":
        notes.append("The models also use this column as a predictor.")
    notes += extrapolation(comparison)
    if notes:
        caption(" ".join(notes))
    shown = {name: entries[name] for name in (_SCORE, *models)}
    rows, rule = comparison.design.rows[keep], comparison.recipe.threshold
    others = groupings(data.columns)
    return Scored(shown, data.outcome, data.frame, rows, others, rule, ranks_only=scale in _POINTS)


def _beside(comparison: Comparison, values: pd.Series, title: str, scale: str) -> dict[str, Entry]:
    keep = values.notna().to_numpy()
    if not keep.any():
        raise BccoreError(f"'{values.name}' is blank in every held-out row.")
    observed = comparison.observed.take(keep)
    if scale in _POINTS:
        risk = values[keep].rank(ascending=scale == _HIGH_IS_WORSE, pct=True).to_numpy()
    else:
        risk = as_risks(values[keep], scale == _PERCENT)
    return {_SCORE: supplied_entry(title, observed, risk), **own_entries(comparison, keep)}


def file_of_risks(workspace: Workspace) -> Scored:
    """Needs no trained model."""
    with st.expander("The file and its columns", expanded=True):
        label = "A table with each patient's outcome and predicted risk"
        table = uploaded_table(workspace, label, "file of risks")
        described = workspace.described(table)
        roles = choose_roles(workspace, table)
        columns, percent = _choose_risks(workspace, table, described, roles)
    if not columns:
        st.info("Choose one or more columns of risks.")
        st.stop()
    scored, notes = workspace.remember(
        ("supplied", table, roles, *columns, percent),
        lambda: _judge(table, described, roles, columns, percent),
    )
    caption(notes)
    return scored


def _choose_risks(
    workspace: Workspace, table: Table, described: Described, roles: Roles
) -> tuple[list[str], bool]:
    numbers = described.frame.select_dtypes("number")
    numbers = numbers.drop(columns=[roles.outcome, roles.time], errors="ignore")
    highest = numbers.max()[numbers.min() >= 0]
    offered = highest.index[highest <= 100].tolist()
    likely = [name for name in offered[:200] if highest[name] <= 1 and numbers[name].nunique() > 2]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        columns = kept(
            workspace,
            st.multiselect,
            "Columns of risks",
            likely[:4],
            options=offered,
            help="The first is described in detail, and compared with the others.",
        )
        key = f"percent {table.fingerprint}"
        percent = kept(workspace, st.toggle, "They are percentages", False, key)
    return columns, percent


def _judge(
    table: Table, described: Described, roles: Roles, columns: Sequence[str], percent: bool
) -> tuple[Scored, str]:
    supplied = read_supplied(table, roles, columns, percent)
    observed, outcome = supplied.observed, supplied.outcome
    entries = {
        f"score {position}": supplied_entry(name, observed, risk)  # the key sets the colour
        for position, (name, risk) in enumerate(supplied.risks.items())
    }
    used = {outcome.column, outcome.time, *columns}
    others = groupings(column for name, column in described.columns.items() if name not in used)
    notes = [
        f"{table.name}: {len(observed):,} rows, {np.sum(observed.labels):,} with {outcome.title}.",
        *(f"Rows left out because {why}: {count:,}." for why, count in supplied.left_out),
    ]
    return Scored(
        entries, outcome, described.frame, supplied.rows, others, ThresholdRule()
    ), " ".join(notes)
