"""The sections that set things side by side: models, subgroups, predictors and all statistics."""

import re

import pandas as pd
import streamlit as st

from bccore.evaluation import tables, wording
from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.subgroups import FEWEST_TO_JUDGE, by_subgroup
from bccore.plots.forest import ForestRow, forest_figure
from bccore.plots.theme import colour_of
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.controls import current_rule, explain_rule
from bccore.ui.evaluate.follow_up import show_hazards_check
from bccore.ui.evaluate.scored import Scored
from bccore.ui.kept import kept
from bccore.ui.widgets import answer, caption, chart, table
from bccore.validation.effects import RATIO_NAMES, effects

_MOST_PLOTTED = 60


def show_differences(workspace: Workspace, scored: Scored) -> None:
    if len(scored.every) < 2:
        answer(
            "A difference needs two sets of risks. Show or train another model, or add a column."
        )
        return
    rule = current_rule(workspace, scored)
    others = {name: entry for name, entry in scored.every.items() if name != scored.name}
    key = ("differences", rule, *scored.every.values())
    pairs = workspace.remember(
        key,
        lambda: {e.label: Paired(scored.focus.under(rule), e.under(rule)) for e in others.values()},
    )
    answer(wording.differences_sentence(scored.focus.label, pairs))
    adjusted = holm([pair.p for pair in pairs.values()])
    rows = [
        ForestRow(
            label,
            pair.auc_difference,
            f"{wording.show(pair.auc_difference, 'auc')}, adjusted {wording.p_phrase(p)}",
            colour_of(name),
        )
        for name, (label, pair), p in zip(others, pairs.items(), adjusted, strict=True)
    ]
    title = f"AUC of {scored.focus.label}, minus the AUC of the other"
    chart(forest_figure(rows, title, 0), "Differences in AUC", room="wide")
    trained = any(entry.metrics.refitted for entry in scored.every.values())
    allowance = ", and allow for chance in training" if trained else ""
    caption(
        f"The tests are paired, on the same patients{allowance}. Holm's method adjusts the "
        "p-values for the number of comparisons; the intervals are not adjusted."
    )
    if not scored.ranks_only:
        against = {f"Against {label}": pair for label, pair in pairs.items()}
        table(tables.paired_table(against), "Paired comparisons")
        mcnemar = next(iter(pairs.values())).mcnemar_reason or (
            "McNemar's test compares accuracy, with each at its own threshold."
        )
        caption(f"A negative difference in Brier score favours {scored.focus.label}. {mcnemar}")


def show_subgroups(workspace: Workspace, scored: Scored) -> None:
    titles = scored.groupings
    if not titles:
        answer("The table has no other column from which to make subgroups.")
        return
    usual = (name for name, title in titles.items() if re.search(r"\bage\b", title, re.IGNORECASE))
    column = kept(
        workspace,
        st.selectbox,
        "Divide the patients by",
        next(usual, next(iter(titles))),
        options=list(titles),
        format_func=titles.get,
        width=320,
    )
    rule = current_rule(workspace, scored)
    subgroups = workspace.remember(
        ("subgroups", scored.focus, rule, column),
        lambda: by_subgroup(scored.focus.under(rule), scored.frame[column].iloc[scored.rows]),
    )
    answer(wording.subgroup_sentence(subgroups))
    references = {"auc": scored.focus.metrics["auc"].estimate, "oe_ratio": 1.0}
    for side, (name, reference) in zip(st.columns(2), references.items(), strict=True):
        rows = [
            ForestRow(
                group.name,
                group.metrics[name],
                wording.show(group.metrics[name], name),
                hollow=group.too_small,
            )
            for group in subgroups
        ]
        with side:
            chart(
                forest_figure(rows, METRICS[name].label, reference),
                f"{name} by subgroup",
                room="wide",
            )
    table(tables.subgroup_table(subgroups), "Subgroups")
    caption(
        f"A hollow point marks a group with fewer than {FEWEST_TO_JUDGE} patients with the event, "
        "or without it. The dashed lines are the overall AUC and perfect calibration. The AUC is "
        "often lower within a subgroup, whose patients are more alike."
    )
    for group in subgroups:
        if group.metrics["auc"].estimate is None:
            caption(f"{group.name}: {group.metrics['auc'].reason}")


def show_ratios(workspace: Workspace, scored: Scored) -> None:
    comparison = scored.comparison
    assert comparison is not None
    offered = [name for name in RATIO_NAMES if name != "cox" or scored.observed.time is not None]
    name = offered[0]
    if len(offered) > 1:
        name = kept(
            workspace,
            st.segmented_control,
            "Kind of ratio",
            scored.name if scored.name in offered else offered[-1],
            options=offered,
            format_func=RATIO_NAMES.get,
            required=True,
            label_visibility="collapsed",
        )
    found = workspace.remember(
        ("effects", comparison, name), lambda: effects(comparison, name, workspace.fitter)
    )
    ratio = RATIO_NAMES[name]
    source, scale = ("Cox model", "rate") if name == "cox" else ("logistic regression", "odds")
    answer(
        f"In the {source}, each ratio says by how much a column multiplies the {scale} of the "
        "event when the other columns are held fixed. Above 1 is a higher risk. These are "
        "associations, not causes."
    )
    texts = [wording.show(effect.ratio, "lr_pos") for effect in found]
    rows = [
        ForestRow(f"{effect.column}: {effect.contrast}", effect.ratio, text)
        for effect, text in zip(found, texts, strict=True)
    ]
    if len(rows) <= _MOST_PLOTTED:
        chart(forest_figure(rows, ratio, 1, log=True), f"{ratio}s", key="ratios", room="grid")
    frame = pd.DataFrame(
        {
            "Column": [effect.column for effect in found],
            "Change": [effect.contrast for effect in found],
            f"{ratio} (95% interval)": texts,
        }
    )
    table(frame, f"{ratio}s")
    caption(
        "The model is fitted on all rows with its penalty, which draws the ratios and their "
        "intervals towards 1. A curved effect is given from the lower quartile to the upper."
    )
    if name == "cox":
        if scored.observed.competes.any():
            caption("These ratios are cause-specific: among those still free of both events.")
        show_hazards_check(workspace, comparison)


def show_everything(workspace: Workspace, scored: Scored) -> None:
    rule = current_rule(workspace, scored)
    metrics = scored.focus.under(rule)
    frame = tables.by_statistic({scored.focus.label: metrics}, metrics.names)
    frame.insert(
        2, "Meaning", [METRICS[name].tooltip for name in metrics.names], allow_duplicates=True
    )

    def of_every_model() -> pd.DataFrame:
        models: dict[str, Metrics] = {e.label: e.under(rule) for e in scored.every.values()}
        return tables.by_statistic(models, metrics.names)

    explain_rule(scored, rule)
    table(frame, "All statistics", download=of_every_model, most_rows=len(frame))
    for reason in tables.reasons(metrics, metrics.names):
        caption(reason)
    if len(scored.every) > 1:
        caption("The download has a column for each model.")
