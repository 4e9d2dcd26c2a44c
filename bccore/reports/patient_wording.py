"""One patient's risk in plain words, for the page and for the printed summary."""

from collections.abc import Mapping

import numpy as np

from bccore.data.outcome import PER_YEAR, Outcome
from bccore.evaluation.wording import show
from bccore.explanations.explanation import value_text
from bccore.files.words import counted
from bccore.models.model import Model
from bccore.models.prevalence import likelihood_ratio, prevalence_of
from bccore.patients.reading import match_columns
from bccore.patients.scoring import Scored, show_value
from bccore.patients.what_if import unknown_fields_behind, unknown_range, worth_finding_out
from bccore.phrases import joined

INTERVAL_MEANING = (
    "The range is a 95% interval. It allows for the size of the study and for fields left "
    "unknown, but not for anything that the model leaves out."
)
NO_SKILL = (
    "In testing, this model was not measurably better than chance. Do not rely on this number."
)


def percent(risk: float) -> str:
    """No more digits than a model can support, and never 0% or 100%."""
    if risk < 0.001:
        return "under 0.1%"
    if risk > 0.99:
        return "over 99%"
    return f"{risk:.1%}" if risk < 0.0095 else f"{risk:.0%}"


def percent_range(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys([percent(low), percent(high)]))


def people(risk: float) -> int:
    """Of 100, as `percent` rounds it."""
    return min(int(f"{risk:.0%}"[:-1]), 99) if risk >= 0.0095 else 0


def frequency(risk: float) -> str:
    if risk > 0.99:
        return "More than 99 of 100 people like this"
    return f"{people(risk) or 'Fewer than 1'} of 100 people like this"


def average_sentence(model: Model, risk: float) -> str:
    rate = prevalence_of(model) or model.origin.event_rate
    side = "the same as" if percent(risk) == percent(rate) else "above" if risk > rate else "below"
    if prevalence_of(model):
        return f"That is {side} the prevalence that it is adjusted to, {show_value(100 * rate)}%."
    return (
        f"That is {side} the average of {percent(rate)} among the patients that the model was "
        "built on."
    )


def treatment_sentence(scored: Scored) -> str:
    """Whose risk the first row's is; empty if the model takes no treatment."""
    fields, row = scored.model.fields, scored.raw[0]
    columns = fields.schema.columns[: fields.counted]
    treatments = [at for at, column in enumerate(columns) if column.is_treatment]
    given = [
        f"{columns[at].title}: {value_text(fields.schema, at, row[at])}"
        for at in treatments
        if not np.isnan(row[at])
    ]
    unknown = joined(columns[at].title for at in treatments if np.isnan(row[at]))
    sentences = {
        f"This risk is for patients who had this treatment ({'; '.join(given)}).": given,
        f"For {unknown}, it assumes what similar patients in the study had.": unknown,
        "It cannot say what another treatment would do.": treatments,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def ratio_sentence(scored: Scored) -> str:
    """All that a case-control model can say of the first row without a prevalence."""
    ratio = likelihood_ratio(scored.model, scored.risk[0])
    times, sides = max(ratio, 1 / ratio), ["with", "without"][:: 1 if ratio >= 1 else -1]
    amount = "over 100" if times > 100 else f"{times:.{int(times < 10)}f}"
    return (
        f"Values like these are about {amount} times as common in people {sides[0]} "
        f"{scored.model.outcome.title} as in people {sides[1]}."
    )


def cautions(scored: Scored) -> list[str]:
    """What must stand right beside the first row's number."""
    auc = scored.model.performance["auc"]
    unskilled = (auc.estimate or 0) < 1 and (auc.lower is None or auc.lower <= 0.5)
    flags = [finding.message for finding in scored.findings(0) if finding.severity == "warning"]
    return [NO_SKILL] * unskilled + flags


def unknown_sentence(scored: Scored) -> str:
    """How much the first row's unknown fields matter; empty when all are known."""
    if not (count := int(np.isnan(scored.raw[0, : scored.model.fields.counted]).sum())):
        return ""
    reach = percent_range(*unknown_range(scored.model, scored.x[0]))
    are, them = ("is", "it") if count == 1 else ("are", "them")
    sentence = (
        f"{counted(count, 'field')} {are} unknown, so the risk is an average over likely values."
    )
    worth = worth_finding_out(scored.model, scored.x[0])
    if worth is None or reach == percent(scored.risk[0]):
        return f"{sentence} Knowing {them} would hardly change it."
    fields = joined(column.title for column in unknown_fields_behind(scored, worth))
    return f"{sentence} Knowing {them} could make it {reach}. Most worth finding out: {fields}."


def duration(outcome: Outcome, time: float) -> str:
    """A time of follow-up, in years where it is a whole number of them."""
    years = time / PER_YEAR.get(outcome.time_unit, np.inf)
    if years > 0.5 and abs(years / round(years) - 1) <= 0.005:
        return counted(round(years), "year")
    return f"{time:g} {outcome.time_unit}".rstrip()


def agreement_sentence(risks: Mapping[str, float]) -> str:
    """For the other models' risks, by title."""
    low, high = min(risks.values()), max(risks.values())
    who = "The other model gives" if len(risks) == 1 else f"The {len(risks)} other models give"
    return f"{who} this patient {percent_range(low, high)}."


def validation_sentence(model: Model) -> str:
    auc, ratio = model.performance["auc"], model.performance["oe_ratio"]
    tested = f"It was tested on patients that it had not seen, by {model.recipe.design_summary}."
    if auc.estimate is None or ratio.estimate is None:
        return f"{tested} {auc.reason or ratio.reason}"
    return (
        f"{tested} Of two patients, one with the outcome and one without, it gave the first the "
        f"higher risk {percent(auc.estimate)} of the time: an AUC of {show(auc, 'auc')}. For every "
        f"100 events that it predicted, {100 * ratio.estimate:.0f} happened."
    )


def threshold_sentence(model: Model, risk: float) -> str:
    found, cleared = (model.performance[name].estimate for name in ("sensitivity", "specificity"))
    side = "at or above" if risk >= model.threshold else "below"
    sentence = f"This risk is {side} the model's threshold, {percent(model.threshold)}."
    if found is None or cleared is None:
        return sentence
    return (
        f"{sentence} In testing, a threshold set that way flagged {percent(found)} of those with "
        f"the outcome and cleared {percent(cleared)} of those without."
    )


def origin_sentence(model: Model) -> str:
    origin = model.origin
    return (
        f"It was built on {origin.rows:,} rows of {origin.name}, with {origin.events:,} events. "
        f"{origin.population} It may not hold for patients from other places or times."
    ).replace("  ", " ")


def file_sentence(scored: Scored) -> str:
    refused, warned = int(scored.refused.sum()), int(scored.warned.sum())
    sentence = f"Patients with a risk: {len(scored) - refused:,} of {len(scored):,}."
    if warned:
        sentence += f" Flagged, to be read with care: {warned:,}."
    if refused:
        sentence += f" Refused, and left without a risk: {refused:,}."
    if prevalence := prevalence_of(scored.model):
        sentence += f" Adjusted to a prevalence of {show_value(100 * prevalence)}%."
    return sentence + " The flags column says why." * bool(warned or refused)


def row_sentence(scored: Scored, row: int) -> str:
    """Why a row is refused or flagged. Its first cell that is no field gives it a name."""
    original = scored.patients.original
    used = match_columns(original.columns, scored.model.fields.schema.columns).values()
    own = original.iloc[row].drop(index=list(used)).dropna()
    name = f" ({str(own.iloc[0])[:40]})" if len(own) else ""
    severity, verdict = (
        ("serious", "has no risk") if scored.refused[row] else ("warning", "is flagged")
    )
    reasons = [each.message for each in scored.findings(row) if each.severity == severity]
    return f"Row {row + 1:,}{name} {verdict}. {' '.join(reasons[:3])}"
