"""The choice of threshold."""

import numpy as np
import streamlit as st

from bccore.errors import BccoreError
from bccore.evaluation.thresholds import RuleKind, ThresholdRule
from bccore.evaluation.wording import rule_phrase, show_risk
from bccore.server.workspace import Workspace
from bccore.ui.evaluate.scored import Scored
from bccore.ui.widgets import bound, caption

RULES: dict[RuleKind, str] = {
    "youden": "Best balance (Youden)",
    "sensitivity": "A required sensitivity",
    "specificity": "A required specificity",
    "cost": "The cost of a miss",
    "fixed": "Set by hand",
}
_RULE = "evaluate rule"


def current_rule(workspace: Workspace, scored: Scored) -> ThresholdRule:
    """The user's rule, unless it was set for another outcome."""
    outcome, rule = workspace.state.get(_RULE, (None, None))
    return rule if outcome == scored.outcome else scored.default_rule


def choose_rule(workspace: Workspace, scored: Scored) -> ThresholdRule:
    """A menu of rules, the rule's setting, and a slider that shows the threshold or sets it."""
    rule = current_rule(workspace, scored)
    threshold = scored.focus.under(rule).threshold
    first = {"sensitivity": 0.9, "specificity": 0.9, "cost": 5.0, "fixed": round(threshold, 3)}

    def store(kind: RuleKind, value: float | None) -> None:
        workspace.state[_RULE] = scored.outcome, ThresholdRule(kind, value)

    with st.container(horizontal=True, gap="medium"):
        bound(
            st.selectbox,
            "Choose the threshold by",
            "evaluate rule kind",
            rule.kind,
            lambda kind: store(kind, first.get(kind)),
            options=list(RULES),
            format_func=RULES.get,
            width=230,
        )
        if rule.kind not in ("youden", "fixed"):
            cost = rule.kind == "cost"
            scale = 1 if cost else 100
            bound(
                st.number_input,
                "False alarms as bad as one miss" if cost else f"At least this {rule.kind} (%)",
                f"evaluate rule {rule.kind}",
                round((rule.value or 0.0) * scale, 10),
                lambda value: store(rule.kind, _share(value, rule.kind) if scale > 1 else value),
                step=1.0,
                format="%g",
                width=220,
            )
        bound(
            st.slider,
            "Flag a patient whose risk is at least",
            "evaluate threshold",
            round(100.0 * threshold, 1),
            lambda percent: store("fixed", round(percent / 100, 4)),
            min_value=0.0,
            max_value=100.0,
            step=0.1,
            format="%.1f%%",
        )
    if scored.comparison and rule != scored.default_rule:
        with st.container(horizontal=True, vertical_alignment="center"):
            caption(
                "The leaderboard, the report and a saved model still use another threshold: "
                f"{rule_phrase(scored.default_rule)}."
            )
            st.button("Use this threshold everywhere", on_click=workspace.adopt_rule, args=(rule,))
    return rule


def _share(percent: float, kind: RuleKind) -> float:
    if not 0 <= percent <= 100:
        raise BccoreError(f"A {kind} is between 0 and 100%, so it cannot be {percent:g}%.")
    return round(percent / 100, 12)


def explain_rule(scored: Scored, rule: ThresholdRule) -> None:
    sentence = f"The threshold is {rule_phrase(rule)}."
    if rule.uses_data:
        mean = show_risk(scored.focus.under(rule).threshold)
        varies = np.ndim(scored.focus.under(rule).thresholds) > 0
        sentence += f" It was chosen {scored.focus.chosen_on}, and {'averages' if varies else 'is'}"
        sentence += f" {mean}."
    elif rule.kind == "fixed":
        sentence += " One that is picked to suit these results will do less well on new patients."
    caption(sentence)
