"""External validation: a frozen model, judged on another table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from bccore.arrays import Bools, Floats, Ints
from bccore.cohorts.loading import build_dataset
from bccore.cohorts.recognition import describe
from bccore.data.causes import codes_like
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.follow_up import stated_unit
from bccore.data.outcome import PER_YEAR, statuses
from bccore.data.roles import Roles, find_column
from bccore.errors import BccoreError, Finding, Use
from bccore.evaluation.metrics import Metrics, measure
from bccore.files.table import Table
from bccore.models.model import Model, row_hashes, rows_digest
from bccore.patients.reading import match_columns, read_patients
from bccore.patients.scoring import score_patients
from bccore.phrases import listing
from bccore.validation.crossfit import compare

NOTABLE_SHARE = 0.05
BEYOND_CHANCE = 0.001
_ON_ROWS = ("rows-left-out", "follow-up")
MOST_TWINS = 0.2  # with more, a row's values do not tell who the patient is


@dataclass(frozen=True, eq=False)
class Validation:
    model: Model
    data: Dataset
    matched: Mapping[str, str]  # the model's column -> the table's
    rows: Ints  # the positions in `data` of the rows that were scored
    x: Floats  # those rows, encoded by the model's schema
    metrics: Metrics  # at the model's own threshold
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        return f"<Validation of {self.model.title} on {self.data.name}: {self.metrics!r}>"

    @property
    def risks(self) -> Floats:
        return self.metrics.risks[0]


def match_table(model: Model, table: Table) -> dict[str, str]:
    """The table's column for each of the model's that can be recognised."""
    theirs = describe(table).columns
    found = match_columns(theirs, model.schema.columns)
    # Two files of one cohort may each use another of its names for a column.
    aliases = {alias: name for name, column in theirs.items() for alias in column.aliases}
    by_alias = match_columns(aliases, model.schema.columns)
    return {name: aliases[alias] for name, alias in by_alias.items()} | found


def validate(
    model: Model,
    table: Table,
    roles: Roles = Roles(),
    columns: Mapping[str, str] | None = None,
    training: Dataset | None = None,
) -> Validation:
    """The outcome and horizon are the model's, unless `roles` says where they are in this table.

    `columns` names the table's column for any of the model's that is not recognised. Given the
    model's `training` table, patients who are in both are left out.
    """
    names = list(table.frame.columns)
    matched = match_table(model, table) | {
        find_column(ours, model.schema.names, "model"): find_column(theirs, names)
        for ours, theirs in (columns or {}).items()
    }
    if absent := [name for name in model.schema.names if name not in matched]:
        raise BccoreError(
            f"{table.name} has no column for {listing(absent)}, which the model needs.",
            "Say which column holds it.",
            Use("match"),
        )
    data = build_dataset(table, _roles_like(model, table, roles))
    frame = pd.DataFrame({name: data.frame[matched[name]] for name in model.schema.names})
    scored = score_patients(model, read_patients(frame, model.schema.columns))
    usable = ~np.isnan(scored.risk)
    if not usable.any():
        raise BccoreError(f"No row of {table.name} has values that this model can take.")

    findings = _concerns(model, data, frame, scored.x, int((~usable).sum()))
    same_rows = rows_digest(scored.x, data.observed) == model.origin.fingerprint
    if training is not None:
        seen, overlap = _overlap(model, training, scored.x)
        usable, findings = usable & ~seen, [*overlap, *findings]
        if same_rows or not usable.any():
            raise BccoreError(
                "These are patients that the model was trained on.", "Choose another cohort."
            )
    elif same_rows:
        message = (
            "These are the rows that the model was trained on, which would flatter it. The "
            "figures come from cross-validation of its recipe, and are no external validation."
        )
        findings.insert(0, Finding("training-rows", "serious", None, message))
        metrics = _cross_validated(model, data, set(matched.values()))
        rows = np.arange(len(data))
        return Validation(model, data, matched, rows, scored.x, metrics, tuple(findings))
    metrics = measure(data.observed.take(usable), scored.risk[usable], model.threshold)
    rows = np.flatnonzero(usable)
    return Validation(model, data, matched, rows, scored.x[rows], metrics, tuple(findings))


def _overlap(model: Model, training: Dataset, x: Floats) -> tuple[Bools, list[Finding]]:
    """The rows that equal a training row in every predictor, if there are more than by chance.

    The chance is the share of training patients who have such a twin among the others. Outcomes
    play no part, so leaving rows out cannot favour the model.
    """
    ours, theirs = (row_hashes(each) for each in (model.schema.encode(training.frame), x))
    if training.observed.groups is not None:
        ours = ours[~pd.DataFrame({"row": ours, "of": training.observed.groups}).duplicated()]
    seen, chance = theirs.isin(ours).to_numpy(), ours.duplicated(keep=False).mean()
    count, nobody = int(seen.sum()), np.zeros(len(x), dtype=bool)
    if not count or bdtrc(count - 1, len(x), chance) > BEYOND_CHANCE:
        return nobody, []
    opening = f"Rows that equal a row of {training.name} in every predictor: {count:,}."
    if chance > MOST_TWINS:
        message = (
            f"{opening} Many patients share their values, so these are kept. Check that no "
            "patient is in both tables."
        )
        return nobody, [Finding("shared-rows", "warning", None, message)]
    message = f"{opening} They are left out, as patients that the model was trained on."
    return seen, [Finding("shared-rows", "warning", None, message)]


def _roles_like(model: Model, table: Table, roles: Roles) -> Roles:
    """The user's roles, completed so that the table's outcome is the one the model predicts."""
    ours, described = model.outcome, describe(table.including(roles.named))
    wanted = [Column(name, "number") for name in ours.columns]
    same = match_columns(described.columns, wanted)
    roles = roles.matched_to(list(described.columns))
    outcome = roles.outcome or same.get(ours.column)
    event = roles.event
    if outcome and not event and outcome == same.get(ours.column):
        labels = set(statuses(described.frame[outcome]).cat.categories)
        # In a table coded 1 and 2, the 1 need not mean what it meant beside 0.
        if set(ours.event) <= labels and (ours.event, labels) != (("1",), {"1", "2"}):
            event = ours.event
    roles = replace(roles, outcome=outcome, event=event)
    if ours.horizon is None:
        if roles.time:
            raise BccoreError(
                "This model predicts a plain yes or no, so no follow-up time applies."
            )
        return replace(roles, yes_no=True)

    if not roles.competing and event == ours.event and ours.competing_column in same:
        roles = replace(roles, competing=codes_like(ours, described, same[ours.competing_column]))
    usual = [each.time for each in described.endpoints if outcome in (None, each.column)]
    alike = tuple(same[name] for name in ours.times) if same.keys() >= set(ours.times) else ()
    time = roles.times or alike or tuple(filter(None, usual[:1]))
    if not time:
        raise BccoreError(
            f"The model predicts {ours.title}, so its validation needs a follow-up time.",
            "Choose the column that holds it, or a start date and end dates.",
            Use("time"),
        )
    last = described.columns[time[-1]]
    unit = roles.time_unit or stated_unit(last)
    if last.kind == "date":
        unit = roles.time_unit or ("years" if roles.horizon else ours.time_unit)
    horizon = roles.horizon
    if unit and ours.time_unit:
        horizon = round(ours.horizon / PER_YEAR[ours.time_unit] * PER_YEAR[unit], 9)
        if roles.horizon and abs(roles.horizon / horizon - 1) > 0.02:
            raise BccoreError(
                f"The model predicts {ours.title}, so the horizon must be {horizon:g} {unit}."
            )
    elif horizon is None and time == alike and last.kind != "date":
        horizon, unit = ours.horizon, ours.time_unit
    elif horizon is None:
        raise BccoreError(
            f"The model predicts {ours.title}, and the unit of '{last.name}' is not known.",
            "Give that horizon in the column's own unit.",
            Use("horizon"),
        )
    return replace(roles, time=time, horizon=horizon, time_unit=unit)


def _concerns(
    model: Model, data: Dataset, frame: pd.DataFrame, x: Floats, refused: int
) -> list[Finding]:
    findings = [f for f in data.findings if f.code in _ON_ROWS and f.severity != "note"]
    if refused:
        message = f"Rows left out for an impossible value, or for having none: {refused:,}."
        findings.append(Finding("rows-left-out", "warning", None, message))
    ours, theirs = model.outcome, data.outcome
    if any(
        first and second and first != second
        for first, second in ((ours.label, theirs.label), (ours.topic, theirs.topic))
    ):
        message = (
            f"The model predicts {ours.event_name}, and this table's outcome is "
            f"{theirs.event_name}."
        )
        findings.insert(0, Finding("other-outcome", "serious", data.outcome.column, message))
    if ours.competing and not theirs.competing:
        message = (
            f"The model allows for {ours.competing_label}, and this table shows none. If such "
            "patients are recorded as censored, its observed risks are too high."
        )
        findings.append(Finding("competing-events", "warning", None, message, (Use("competing"),)))
    elif theirs.competing and not ours.competing:
        message = (
            f"This table records {theirs.competing_label}, which the model's own table did not "
            "count. Its risks may therefore be too high here."
        )
        findings.append(Finding("competing-events", "warning", None, message, (Use("competing"),)))
    for at, column in enumerate(model.schema.columns):
        lost = (np.isnan(x[:, at]) & frame[column.name].notna()).mean()
        if lost >= NOTABLE_SHARE:
            message = (
                f"In {lost:.0%} of rows, '{column.title}' has a value that the model does not "
                "know. Those count as unknown."
            )
            findings.append(Finding("unseen-values", "warning", column.name, message))
    return findings


def _cross_validated(model: Model, data: Dataset, used: set[str]) -> Metrics:
    if not model.recipe.selects:  # selected columns have seen every row, so selection starts afresh
        roles = {c.name: "excluded" for c in data.predictors} | dict.fromkeys(used, "predictor")
        columns = (replace(c, role=roles.get(c.name, c.role)) for c in data.columns)  # type: ignore[arg-type]
        data = replace(data, columns=tuple(columns))
    return compare(data, replace(model.recipe, holdout=None)).results[model.name].metrics()
