"""Explanations in plain words."""

from decimal import ROUND_FLOOR, Decimal
from itertools import count

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.explanations.cohort import Importances
from bccore.explanations.explanation import RISK, Explanation, value_text
from bccore.explanations.lime import LocalFit
from bccore.explanations.patterns import trend
from bccore.phrases import joined
from bccore.preparation.schema import Schema

NOT_CAUSES = (
    "These figures describe what the model does, not what causes the outcome: changing a "
    "patient's value need not change what happens to them."
)
CONTRIBUTION = (
    "A contribution (SHAP value) is how far one of a patient's values moves their risk from the "
    "average patient's; a patient's contributions add up to the whole difference."
)
TREATED = "Treatment (not its effect)"
LEAST_REASON = RISK.least


def points(share: float) -> str:
    """A change in risk, in signed percentage points."""
    return RISK.signed(share)


def risk_text(risk: float) -> str:
    """As precise as `points`, and never 0% or 100%."""
    return "<0.1%" if risk < 0.001 else ">99.9%" if risk > 0.999 else f"{risk:.1%}"


def steps(explanation: Explanation, row: int, most: int) -> list[tuple[str, str, float]]:
    """The title, value and contribution of a row's strongest fields, then of the rest together.

    Treatments come last, as one step that says what it is.
    """
    schema, reasons = explanation.schema, reasons_of(explanation, row)
    x, contributions = explanation.x[row], explanation.contributions[row]
    named = reasons if len(reasons) <= most + 1 else reasons[:most]
    found = [
        (schema.columns[at].title, value_text(schema, at, x[at]), contributions[at]) for at in named
    ]
    if len(rest := reasons[len(named) :]):
        found.append((f"{len(rest):,} other fields", "", contributions[rest].sum()))
    if len(treatments := np.setdiff1d(explanation.reasons(row), reasons)):
        found.append((TREATED, "", contributions[treatments].sum()))
    return found


def reasons_of(explanation: Explanation, row: int) -> Ints:
    """The columns that may be given as reasons for a row's risk, the strongest first."""
    moving, columns = explanation.reasons(row), explanation.schema.columns
    return moving[[not columns[at].is_treatment for at in moving]]


def treatment_note(explanation: Explanation, row: int = 0) -> str:
    """Each treatment's contribution, apart from the reasons; nothing if the model has none."""
    schema, x = explanation.schema, explanation.x[row]
    each = [
        f"{column_name(schema, at)} ({value_text(schema, at, x[at])}) "
        f"{points(explanation.contributions[row, at])}"
        for at, column in enumerate(schema.columns)
        if column.is_treatment
    ]
    return (
        f"Treatment is shown apart, in points: {'; '.join(each)}. Doctors chose whom to treat, so "
        "these figures tell who was treated, and not what a treatment does."
    ) * bool(each)


def error_note(explanation: Explanation, row: int) -> str:
    """The largest standard error of a row's contributions; nothing if it rounds to zero."""
    error = explanation.errors[row].max()
    return f"Sampling error: about ±{100 * error:.1f} points or less" * bool(error >= LEAST_REASON)


def reasons_sentence(explanation: Explanation, row: int = 0, most: int = 3) -> str:
    """What raises and what lowers one patient's risk most, the stronger side first."""
    schema, contributions = explanation.schema, explanation.contributions[row]
    reasons = reasons_of(explanation, row)
    least = max(LEAST_REASON, 0.1 * np.abs(contributions[reasons]).max(initial=0))
    sides: dict[str, list[str]] = {}
    for at in reasons:
        if abs(contributions[at]) >= least:
            value = value_text(schema, at, explanation.x[row, at])
            side = sides.setdefault("raised" if contributions[at] > 0 else "lowered", [])
            side.append(f"{column_name(schema, at)} ({value})")
    if not sides:
        field = (
            "field but treatment" if len(reasons) < contributions.astype(bool).sum() else "field"
        )
        return f"No {field} moves this patient's risk noticeably from the average."
    clauses = (f"{verb} most by {joined(names[:most])}" for verb, names in sides.items())
    return f"Compared with the average patient, the risk is {'. It is '.join(clauses)}."


def lime_sentence(fit: LocalFit) -> str:
    """How far LIME's weights can be trusted."""
    verdict = (
        "it is a good guide"
        if fit.r2 >= 0.7
        else "it is a rough guide"
        if fit.r2 >= 0.4
        else "it is a poor guide, so rely on SHAP"
    )
    return (
        f"LIME's straight-line copy reproduces {fit.r2:.0%} of the variation in risk around this "
        f"patient (local R² {fit.r2:.2f}): {verdict}."
    )


def importance_sentence(explanation: Explanation, model_title: str) -> str:
    """Which columns a model relies on most, and by how much."""
    ranking, importance = explanation.ranking, explanation.importance
    if not len(ranking):
        return f"{model_title} gives every patient the same risk, so no column has a say."
    leading = [at for at in ranking[:3] if importance[at] >= 0.1 * importance.max()]
    titles = [column_name(explanation.schema, at) for at in leading]
    sentence = (
        f"{model_title} relies most on {joined(titles)}. On average, {titles[0]} moves a "
        f"patient's risk up or down by {100 * importance.max():.1f} percentage points"
    )
    if len(leading) == 1 or len(leading) == len(ranking):
        return f"{sentence}."
    share = importance[leading].sum() / importance.sum()
    return f"{sentence}, and these {len(leading)} columns make up {share:.0%} of all movement."


def dependence_sentence(explanation: Explanation, column: int, partner: int | None) -> str:
    """Where one column raises and lowers the risk most, in cells of several patients."""
    schema, cells = explanation.schema, trend(explanation, column, cells=5)
    title = column_name(schema, column)
    if len(cells.means) < 2:
        return f"Too few patients differ in {title} to show a trend."
    if np.ptp(cells.means) < 2 * LEAST_REASON:
        return f"On average, the value of {title} makes almost no difference to the risk."

    def at(cell: int) -> str:
        return _span(schema, column, explanation.x[:, column], cells.lows[cell], cells.highs[cell])

    high, low = int(cells.means.argmax()), int(cells.means.argmin())
    sentence = (
        f"The contribution of {title} averages {points(cells.means[high])} percentage points "
        f"when it is {at(high)}, and {points(cells.means[low])} when it is {at(low)}."
    )
    if partner is None:
        return f"{sentence} No other column clearly changes this."
    return f"{sentence} Its effect varies most with {column_name(schema, partner)}."


def precision_sentence(explanation: Explanation, rows: int) -> str:
    """Whom the plots show, of a table with that many rows, and the sampling error that is left."""
    error = explanation.relative_error
    precision = (
        f"The remaining sampling error is about {max(error, 0.001):.1%} of the contributions' size."
        if error
        else "The contributions are exact."
    )
    return (
        f"From {whom(explanation, rows)} patients; the average patient's risk is "
        f"{explanation.base:.1%}. {precision}"
    )


def whom(explanation: Explanation, rows: int) -> str:
    count = len(explanation)
    return f"all {rows:,}" if count == rows else f"a random {count:,} of {rows:,}"


def consensus_sentence(importances: Importances) -> str:
    """How far the models rely on the same columns."""
    table = importances.table
    models, top = table.shape[1], min(5, max(1, len(table) // 2))
    leads = (table.rank(ascending=False, method="min") <= top) & (table > 0)
    shared = [_name(importances.titles[name]) for name in table.index[leads.all(axis=1)]]
    among = f"among their top {top}" if top > 1 else "first"
    if shared:
        return f"All {models} models put {joined(shared)} {among}."
    votes = leads.sum(axis=1)
    return (
        f"The models agree most on {_name(importances.titles[votes.idxmax()])}: "
        f"{votes.max()} of {models} put it {among}."
    )


def column_name(schema: Schema, column: int) -> str:
    return _name(schema.columns[column].title)


def _span(schema: Schema, column: int, values: Floats, low: float, high: float) -> str:
    """Names exactly the patients whose value is from `low` to `high`, by round limits."""
    if not low < high:
        return value_text(schema, column, low)
    below, above = values[values < low], values[values > high]
    unit = f" {schema.columns[column].unit}".rstrip()
    start = _round_limit(below.max(), low) if len(below) else None
    end = _round_limit(high, above.min()) if len(above) else None
    if start and end:
        return f"from {start} to under {end}{unit}"
    return f"{start}{unit} or more" if start else f"under {end}{unit}" if end else "known"


def _round_limit(under: float, most: float) -> str:
    """The number with the fewest digits that is above `under` and at most `most`."""
    exact = Decimal(str(most))
    steps = (Decimal(10) ** power for power in count(exact.adjusted() + 1, -1))
    limits = ((exact / step).to_integral_value(ROUND_FLOOR) * step for step in steps)
    return f"{next(limit for limit in limits if float(limit) > under).normalize() + 0:,f}"


def _name(title: str) -> str:
    """A title such as "Radius, mean" would otherwise read as two."""
    return f"‘{title}’" if "," in title else title
