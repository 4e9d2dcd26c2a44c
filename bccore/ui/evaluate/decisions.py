"""The sections about acting on a threshold: confusion matrices, DOR and net benefit."""

from collections.abc import Iterator

import streamlit as st

from bccore.evaluation import curves, wording
from bccore.evaluation.influence import Undefined
from bccore.evaluation.metrics import Metrics
from bccore.plots.forest import ForestRow, forest_figure
from bccore.plots.theme import colour_of
from bccore.plots.thresholds import confusion_figure, decision_figure, dor_curve_figure
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.controls import choose_rule, explain_rule
from bccore.ui.evaluate.ranking import show_tiles
from bccore.ui.evaluate.scored import Scored
from bccore.ui.kept import kept
from bccore.ui.widgets import answer, caption, chart, plain, say


def show_confusion(workspace: Workspace, scored: Scored) -> None:
    rule = choose_rule(workspace, scored)
    metrics = scored.focus.under(rule)
    answer(wording.thousand_sentence(metrics, scored.outcome.title))
    left, right = st.columns([2, 3], gap="large", vertical_alignment="center")
    with left:
        chart(confusion_figure(metrics, 245), "Confusion matrix")
    with right:
        show_tiles(metrics, ("sensitivity", "specificity", "accuracy", "ppv", "npv", "mcc"), 3)
    explain_rule(scored, rule)
    caption(" ".join(_on_counts(metrics)))
    with st.expander("PPV and NPV where the event is rarer or commoner"):
        _other_prevalence(workspace, metrics)
    if len(scored.every) < 2:
        return
    others = st.expander("The confusion matrix of every model", key="matrices", on_change="rerun")
    grid = others.grid(3, min_column_width=280)
    for name, entry in scored.every.items() if others.open else ():
        with grid.container():
            own = entry.under(rule)
            mean = f"{wording.show_risk(own.threshold)} on average"
            say(f"{entry.label}, at {wording.exact_threshold(own) or mean}")
            chart(confusion_figure(own, 180), f"Confusion matrix of {name}")


def _on_counts(metrics: Metrics) -> Iterator[str]:
    yield f"The matrix counts the {len(metrics.observed):,} rows that were judged."
    if metrics.sampling.censored:
        yield (
            "The counts are estimates: patients whose outcome is known also stand for those like "
            "them who were lost before the horizon."
        )
    if metrics.observed.competes.any():
        yield "A patient who first had a competing event counts as not having the event."
    if len(metrics.risks) > 1:
        yield f"The counts are averages over {len(metrics.risks)} repeats."


def _other_prevalence(workspace: Workspace, metrics: Metrics) -> None:
    percent = kept(
        workspace,
        st.number_input,
        "Share of patients with the event (%)",
        5.0,
        min_value=0.01,
        max_value=99.99,
        step=1.0,
        width=260,
    )
    say(wording.prevalence_sentence(metrics, percent / 100))


def show_dor(workspace: Workspace, scored: Scored) -> None:
    rule = choose_rule(workspace, scored)
    metrics = scored.focus.under(rule)
    answer(wording.dor_sentence(metrics))
    rows = []
    for name, entry in scored.entries.items():
        dor = entry.under(rule)["dor"]
        text = wording.show(dor, "dor") + " †" * bool(dor.estimate and dor.reason)
        rows.append(ForestRow(entry.label, dor, text, colour_of(name)))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        st.markdown("**At the chosen threshold**")
        chart(
            forest_figure(rows, "Diagnostic odds ratio", 1, log=True),
            "Diagnostic odds ratios",
            room="wide",
        )
        if any(row.text.endswith("†") for row in rows):
            caption("† A cell is empty, so 0.5 was added to every cell.")
    with right:
        st.markdown(f"**Across thresholds:** {plain(scored.focus.label)}")
        dors = scored.focus.derived(curves.across_thresholds, "dor")
        chart(dor_curve_figure(scored.name, dors, metrics.threshold), "DOR across thresholds")
    explain_rule(scored, rule)
    show_tiles(metrics, ("lr_pos", "lr_neg"), 3)


def show_net_benefit(workspace: Workspace, scored: Scored) -> None:
    try:
        drawn = {name: e.derived(curves.decision_curve) for name, e in scored.entries.items()}
    except Undefined as reason:
        answer(f"Net benefit is undefined. {reason}")
        return
    answer(wording.decision_sentence(drawn[scored.name]))
    chart(decision_figure(drawn, scored.labels), "Decision curves")
    caption(
        "To act at a risk of 10% is to accept nine false alarms for each event found. Net benefit "
        "charges for false alarms at that rate. Find your own threshold: a higher line is better "
        "there, but small gaps may be chance."
    )
