"""The sections that need no threshold: ROC, calibration and risk groups."""

import streamlit as st

from bccore.evaluation import curves, tables, wording
from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.influence import Undefined
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.survival import RiskGroup, risk_groups
from bccore.plots.calibration import calibration_figure
from bccore.plots.discrimination import precision_recall_figure, risk_spread_figure, roc_figure
from bccore.plots.survival import kaplan_meier_figure
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.controls import current_rule
from bccore.ui.evaluate.scored import Scored
from bccore.ui.kept import kept
from bccore.ui.widgets import answer, caption, chart, table

_CALIBRATION = ("oe_ratio", "calibration_slope", "calibration_in_the_large", "brier", "log_loss")


def show_roc(workspace: Workspace, scored: Scored) -> None:
    answer(wording.auc_sentence(scored.focus.metrics, scored.outcome.title))
    if scored.focus.metrics["auc"].estimate is None:
        return
    drawn = {name: entry.derived(curves.roc_curve) for name, entry in scored.entries.items()}
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**ROC curve** (AUC in brackets)", help=METRICS["auc"].tooltip)
        chart(roc_figure(drawn, scored.labels), "ROC curves")
    with right:
        st.markdown(
            "**Precision and recall** (average precision in brackets)",
            help="The share of flagged patients with the event, as more of the events are found.",
        )
        chart(precision_recall_figure(drawn, scored.labels), "Precision-recall curves")
    if scored.focus.metrics.folds is not None:
        caption(wording.WITHIN_FOLDS)
    if scored.ranks_only:
        return
    st.header("Risks of those with and without the event", anchor=False)
    threshold = scored.focus.under(current_rule(workspace, scored)).threshold
    chart(risk_spread_figure(scored.focus.derived(curves.risk_spread), threshold), "Risk spread")


def show_calibration(workspace: Workspace, scored: Scored) -> None:
    metrics = scored.focus.metrics
    answer(wording.calibration_sentence(metrics))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        try:
            curve = scored.focus.derived(curves.calibration_curve)
        except Undefined as reason:
            caption(f"There is no calibration curve. {reason}")
        else:
            chart(calibration_figure({scored.name: curve}, scored.labels), "Calibration curve")
    with right:
        show_tiles(metrics, _CALIBRATION, 2)
        caption(
            "On the dashed line, predicted and observed agree. The band is the curve's 95% "
            "interval, and each point is a group of patients with similar risks."
        )
    if scored.comparison and scored.comparison.recipe.split_by is None:
        caption(
            "The risks were calibrated on other patients of this same table, so they are expected "
            "to fit. A second cohort is the real test of calibration."
        )
    if len(scored.entries) > 1:
        models = {entry.label: entry.metrics for entry in scored.entries.values()}
        table(tables.by_model(models, _CALIBRATION), "Calibration of each model")


def show_risk_groups(workspace: Workspace, scored: Scored) -> None:
    opening = st.container()
    count = kept(
        workspace, st.segmented_control, "Number of groups", 3, options=[2, 3, 4, 5], required=True
    )
    groups = scored.focus.derived(_groups, count)
    with opening:
        answer(wording.risk_group_sentence(groups, scored.outcome.title))
    if scored.observed.time is not None:
        figure = kaplan_meier_figure(groups, scored.outcome.time_unit)
        chart(figure, "Events by risk group", room="wide")
        caption(
            "These are cumulative incidences (Aalen–Johansen): a patient who first had a "
            "competing event can no longer have this one."
            if scored.observed.competes.any()
            else "Each curve is one minus the Kaplan–Meier estimate, with its 95% band."
        )
        show_tiles(scored.focus.metrics, ("harrell_c", "uno_c"), 4)
    table(tables.risk_group_table(groups), "Risk groups")
    if len(scored.focus.metrics.risks) > 1:
        caption("The groups come from the first repeat of the cross-validation.")


def show_tiles(metrics: Metrics, names: tuple[str, ...], across: int) -> None:
    tiles = st.grid(across, min_column_width=150)
    for name in names:
        statistic, metric = metrics[name], METRICS[name]
        with tiles.container(gap=None):
            value = statistic.estimate
            text = wording.UNDEFINED if value is None else metric.format(value)
            st.metric(metric.label, text, help=metric.tooltip)
            limits = wording.show_interval(statistic, name)
            caption(limits and f"95% interval {limits}")
    for reason in tables.reasons(metrics, names):
        caption(reason)


def _groups(metrics: Metrics, count: int) -> list[RiskGroup]:
    return risk_groups(metrics.observed, metrics.risks[0], count)
