"""What a reader needs beside an equation."""

import pandas as pd

from bccore.equations.equation import Equation, Input
from bccore.models.prevalence import prevalence_of

NEEDS_EVERY_VALUE = (
    "Every value is needed. With one unknown, or a category that is not listed, use the saved "
    "model in bccore, which averages the risk over the likely values."
)
NO_NOMOGRAM = (
    "No nomogram can give this model's risks: a competing event, or effects that change with "
    "time, give it more than one score. Logistic regression for the same horizon has one."
)


def purpose(equation: Equation) -> str:
    model = equation.model
    group = " and ".join(model.steps.where)
    return (
        f"{model.title}, after calibration, for the risk of {model.outcome.title}"
        f"{f' in patients who meet {group}' if group else ''}.{_sampling(equation)}"
    )


def _sampling(equation: Equation) -> str:
    model, share = equation.model, equation.model.origin.event_rate
    if prevalence := prevalence_of(model):
        return f" It assumes a prevalence of {100 * prevalence:g}%."
    if not model.outcome.case_control:
        return ""
    return (
        f" The study chose its own share of cases, {share:.1%}, and these risks hold at no other. "
        f"For a prevalence p, multiply the odds by p / (1 − p) × {(1 - share) / share:.4g}."
    )


def notation(equation: Equation) -> str:
    symbols = {symbol for symbol, _ in equation.lines}
    notes = ["Work down the lines; the last gives the risk, from 0 to 1."]
    if any(each.levels for each in equation.inputs):
        notes.append("A statement in square brackets is 1 if it is true, and otherwise 0.")
    if any(symbol.startswith("t_") for symbol in symbols):
        notes.append("t_ marks a limited or transformed value, and ln is the natural logarithm.")
    if any(symbol.startswith("f_") for symbol in symbols):
        notes.append("f_ marks all that one column adds.")
    if "F" not in symbols:
        return " ".join([*notes, "LP is the log-odds."])
    notes.append("LP is the log of the relative hazard, and F the risk before calibration.")
    if "LP2" in symbols:
        notes.append("A numbered LP is for a later period of follow-up.")
    if "LC" in symbols:
        notes.append(
            "LC is the same for the competing event. Follow-up is cut into intervals: a numbered S "
            "is the chance of neither event by the end of one, and F that of the event within it."
        )
    return " ".join(notes)


def meaning(equation: Equation, each: Input) -> str:
    """With its formula, if the model makes the column itself."""
    steps = equation.model.steps
    made = dict(zip(steps.made, steps.derive, strict=True)).get(each.column.name)
    return each.column.title_with_unit + (f", made as {made}" if made else "")


def inputs_table(equation: Equation) -> pd.DataFrame:
    rows = [
        (
            each.symbol,
            meaning(equation, each),
            "; ".join(each.levels) + " (low to high)" * each.column.ordered or "A number",
        )
        for each in equation.inputs
    ]
    return pd.DataFrame(rows, columns=["Symbol", "Meaning", "Values"])
