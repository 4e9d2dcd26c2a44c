"""The report's sections on the patients, and on what the audit found in their table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bccore.cohorts import COHORTS
from bccore.cohorts.catalogue import Cohort
from bccore.data.audit.verdict import Handled
from bccore.data.dataset import Dataset
from bccore.data.roles import Roles
from bccore.data.summaries import outcome_sentence
from bccore.data.table_one import DIFFERENCE_MEANING
from bccore.phrases import listing
from bccore.reports import disclosure, small_cells
from bccore.reports.document import Block, Points, Table, Text
from bccore.validation.comparison import Comparison

MOST_IN_TABLE_ONE = 60
_SEVERITIES = {"serious": "Serious.", "warning": "Check.", "note": "Note."}


def public_cohort(data: Dataset) -> Cohort | None:
    """Only a public cohort is named in a report. A file's name may be a patient's."""
    return next((cohort for cohort in COHORTS.values() if cohort.title == data.name), None)


def data_blocks(comparison: Comparison) -> Iterator[Block]:
    data, cohort = comparison.data, public_cohort(comparison.data)
    if cohort:
        yield Text(f"{cohort.title}. {cohort.population} Source: {cohort.source}")
    else:
        yield Text("The data are a table that the author supplied.")
    sentences = [outcome_sentence(data.outcome, data.observed)]
    if data.observed.time is not None:
        unit = data.outcome.time_unit or f"in the unit of '{data.outcome.time}'"
        median = np.format_float_positional(np.median(data.observed.time), 3, False, False, "-")
        sentences.append(f"The median time to the event or last contact is {median} {unit}.")
    if steps := data.shaping and data.shaping.steps:
        sentences += [f"A second table was joined on '{step.key}'." for step in steps.joins]
        sentences += [f"A column was made as {text}." for text in steps.derive]
        sentences += [f"Only patients who meet {text} were included." for text in steps.where]
    if unused := [column.name for column in data.columns if column.role in ("id", "excluded")]:
        sentences.append(f"Not used as predictors: {listing(unused)}.")
    yield Text(" ".join(sentences))
    yield Table("From the table to the analysis", _flow(comparison), numbered=False)

    columns = data.predictors[:MOST_IN_TABLE_ONE]
    frame = small_cells.safe_table_one(data, columns)
    notes = [
        f"The event is {data.outcome.title}. Percentages are of the patients with a value.",
        f"Standardised difference: {DIFFERENCE_MEANING[0].lower()}{DIFFERENCE_MEANING[1:]}",
        f"A value that fewer than {disclosure.FEWEST} patients have is pooled with others.",
        f"Counts of 1 to {disclosure.FEWEST - 1} patients and summaries of very few are withheld, "
        "as are the figures, however large, from which they could be worked out.",
    ]
    if len(columns) < len(data.predictors):
        notes.append(f"These are the first {len(columns)} of {len(data.predictors):,} predictors.")
    yield Table("The patients, by outcome", frame, " ".join(notes))


def audit_blocks(data: Dataset, roles: Roles) -> Iterator[Block]:
    yield Text(
        "The table was checked for columns that give the outcome away, identifiers, repeated "
        f"patients and damaged values{':' if data.findings else ', and nothing was found.'}"
    )
    yield Points(
        [
            (
                "Handled." if isinstance(finding, Handled) else _SEVERITIES[finding.severity],
                disclosure.finding_text(finding),
            )
            for finding in data.findings
        ]
    )
    yield Text("What the author overruled or changed", "heading")
    choices = {
        "Kept as predictors, whatever the audit found:": roles.keep,
        "Left out by choice:": roles.drop,
        "Repairs declined:": [_repair(*key) for key in roles.waive],
        "Optional repairs made:": [_repair(*key) for key in roles.apply],
    }
    made = [(head, f"{listing(names, most=40)}.") for head, names in choices.items() if names]
    yield Points(made) if made else Text("Nothing: the audit's decisions all stand.")


def _repair(code: str, column: str) -> str:
    return code.replace("-", " ") + (f" in {column}" if column else "")


def _flow(comparison: Comparison) -> pd.DataFrame:
    data, observed = comparison.data, comparison.data.observed
    steps = [
        *data.flow,
        (f"Of these, with the event ({data.outcome.title})", observed.labels.sum()),
        ("Of these, without the event", (observed.known & ~observed.ended).sum()),
    ]
    if data.outcome.competing:
        step = f"Of these, with {data.outcome.competing_label} first"
        steps.append((step, (observed.ended & ~observed.labels).sum()))
    if observed.time is not None:
        steps.append(("Of these, censored before the horizon", (~observed.known).sum()))
    held_out, judged = comparison.design.scored, comparison.observed
    if len(held_out) < len(data):
        steps.append(("Held out for testing", len(held_out)))
        steps.append(("Of those held out, with the event", observed.labels[held_out].sum()))
    if unjudged := len(held_out) - len(judged):
        steps += [
            ("Not judged, since their risk is an extrapolation", unjudged),
            ("Judged", len(judged)),
            ("Of those judged, with the event", judged.labels.sum()),
        ]
    return pd.DataFrame([(step, f"{rows:,}") for step, rows in steps], columns=["Step", "Rows"])
