"""One patient's risk as HTML: the card on the page, and the one-page summary that holds it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bccore.arrays import Floats, round_step
from bccore.data.outcome import PER_YEAR, Outcome
from bccore.explanations.explanation import Explanation, value_text
from bccore.explanations.wording import (
    NOT_CAUSES,
    points,
    reasons_of,
    reasons_sentence,
    treatment_note,
)
from bccore.patients.outlook import Outlook, outlook
from bccore.patients.scoring import Scored, show_day, show_value
from bccore.plots import theme
from bccore.preparation.schema import Schema
from bccore.reports import patient_wording as wording
from bccore.reports.document import TEMPLATES, today

MOST_CAUTIONS = 3
MOST_REASONS = 6
MOST_FIELDS = 51  # what fits on the page; a wider model shows those that matter most


def risk_card(scored: Scored, example: bool = False) -> str:
    """For the first row, which must have a risk. It takes the colours of the page around it."""
    return TEMPLATES.get_template("patient_card.html").render(_card(scored), example=example)


def patient_summary(
    scored: Scored, explanation: Explanation, others: Mapping[str, float], example: bool = False
) -> str:
    """A page to print, with no script and nothing fetched. `others` has other models' risks."""
    model, row, asked = scored.model, scored.raw[0], scored.model.fields.schema
    columns = model.schema.columns
    listed = np.sort(np.argsort(-model.fields.profile.weights, kind="stable")[:MOST_FIELDS])
    contributions = explanation.contributions[0]
    largest = np.abs(contributions).max()
    return TEMPLATES.get_template("patient_summary.html").render(
        _card(scored),
        day=today(),
        example=example,
        fields=[(asked.columns[at].title, _entered(asked, at, row[at])) for at in listed],
        unlisted=len(asked.columns) - len(listed),
        why=reasons_sentence(explanation),
        reasons=[
            (columns[at].title, points(contributions[at]), contributions[at] / largest)
            for at in reasons_of(explanation, 0)[:MOST_REASONS]
        ],
        treated=treatment_note(explanation),
        not_causes=NOT_CAUSES,
        trust=[
            wording.origin_sentence(model),
            wording.validation_sentence(model),
            *([wording.agreement_sentence(others)] if others else []),
        ],
    )


def _entered(schema: Schema, column: int, value: float) -> str:
    """A record shows a number in full."""
    if np.isnan(value) or schema.levels[column]:
        return value_text(schema, column, value)
    if schema.columns[column].kind == "date":
        return show_day(value)
    return f"{show_value(value)} {schema.columns[column].unit}".rstrip()


def _card(scored: Scored) -> dict[str, Any]:
    risk, (lower, upper) = float(scored.risk[0]), scored.interval
    cautions = wording.cautions(scored)
    if (more := len(cautions) - MOST_CAUTIONS) > 1:
        rest = f"There are {more} more cautions like these: check every value and its unit."
        cautions = [*cautions[:MOST_CAUTIONS], rest]
    outcome, ahead = scored.model.outcome, outlook(scored.model, scored.x[0])
    people, competing = wording.people(risk), None
    if ahead and outcome.competing:
        competing = {
            "people": min(wording.people(ahead.competing), 100 - people),
            "name": outcome.competing_label or "a competing event",
        }
    return {
        "theme": theme,
        "competing": competing,
        "curve": ahead and _curve(outcome, ahead),
        "outcome": outcome.title,
        "model": scored.model.title,
        "risk": wording.percent(risk),
        "interval": wording.percent_range(lower[0], upper[0]),
        "interval_meaning": wording.INTERVAL_MEANING,
        "cautions": cautions,
        "people": people,
        "frequency": wording.frequency(risk),
        "average": wording.average_sentence(scored.model, risk),
        "treatment": wording.treatment_sentence(scored),
        "unknown": wording.unknown_sentence(scored),
    }


def _curve(outcome: Outcome, ahead: Outlook) -> dict[str, Any]:
    """Shapes for CSS, in per cent of the plot, so that one drawing serves every width and paper."""
    course = ahead.course
    risk, lower, upper = course.risk[0], course.lower[0], course.upper[0]
    levels = _ticks(100 * upper.max(), cover=True)
    year = PER_YEAR.get(outcome.time_unit, np.inf)
    per, unit = (year, "years") if course.times[-1] >= 2 * year else (1, outcome.time_unit)
    end = course.times[-1] / per
    across = np.append(0, 100 * course.times / course.times[-1])

    def down(risks: Floats) -> Floats:
        return 100 - 100 * np.append(0, 100 * risks) / levels[-1]

    def edge(risks: Floats, shift: str = "") -> list[str]:
        points = zip(across, down(risks), strict=True)
        return [f"calc({x:.1f}%{shift}) calc({y:.1f}%{shift})" for x, y in points]

    return {
        "band": ",".join(edge(upper) + edge(lower)[::-1]),
        "line": ",".join(edge(risk, " - 1px") + edge(risk, " + 1px")[::-1]),
        "levels": [(100 * level / levels[-1], f"{level:g}%") for level in levels],
        "times": [(100 * time / end, f"{time:g}") for time in _ticks(end, cover=False)],
        "axis": f"{unit or 'Time'} of follow-up".capitalize(),
        "milestones": [
            {
                "time": wording.duration(outcome, course.times[at]),
                "risk": wording.percent(risk[at]),
                "range": wording.percent_range(lower[at], upper[at]),
                "is_horizon": at == ahead.horizon,
                "across": across[at + 1],
                "down": down(risk)[at + 1],
            }
            for at in ahead.milestones
        ],
    }


def _ticks(most: float, cover: bool) -> Floats:
    """Round values from 0 up to `most`, or just past it if they must `cover` it."""
    step = round_step(max(most, 0.5) / 5)
    return step * np.arange((np.ceil(most / step) if cover else most / step // 1) + 1)
