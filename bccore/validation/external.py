"""External validation: a frozen model, judged on another table."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from bccore.arrays import Bools, Floats, Ints
from bccore.cohorts.loading import build_dataset
from bccore.cohorts.recognition import describe
from bccore.data.audit.verdict import condense
from bccore.data.causes import codes_like
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.follow_up import stated_unit
from bccore.data.inspection import FEWEST_IN_A_CLASS
from bccore.data.outcome import PER_YEAR, statuses
from bccore.data.roles import Roles, find_column
from bccore.data.steps.formula import parse_definition
from bccore.data.steps.plan import unmet
from bccore.data.steps.shaping import with_columns
from bccore.errors import BccoreError, Finding, Use
from bccore.evaluation.censoring import NOT_FOLLOWED, judged
from bccore.evaluation.metrics import Metrics, measure
from bccore.files.names import squash
from bccore.files.numbers import unit_in_name
from bccore.files.table import Table
from bccore.models.model import Model, row_hashes, rows_digest
from bccore.patients.reading import match_columns, read_for
from bccore.patients.scoring import Scored, score_patients
from bccore.patients.shaped import replay
from bccore.phrases import listing
from bccore.validation.crossfit import compare
from bccore.validation.likeness import Unlike, matched_twice, unlike_values, unread

NOTABLE_SHARE = 0.05
BEYOND_CHANCE = 0.001
_ON_ROWS = ("rows-left-out", "follow-up", "join", "weight")
FEWEST_IN_GROUP = 20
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


@dataclass(frozen=True, eq=False)
class SecondCohort:
    """A table, with what its user said of it; see `validate`."""

    table: Table
    roles: Roles = Roles()
    columns: Mapping[str, str] | None = None
    confirmed: Collection[str] = ()

    def judge(self, model: Model, training: Dataset) -> Validation:
        return validate(model, self.table, self.roles, self.columns, training, self.confirmed)


def match_table(model: Model, table: Table) -> dict[str, str]:
    """The table's column for each of the model's that can be recognised."""
    theirs = describe(table).columns
    found = match_columns(theirs, model.fields.schema.columns)
    # Two files of one cohort may each use another of its names for a column.
    aliases = {alias: name for name, column in theirs.items() for alias in column.aliases}
    by_alias = match_columns(aliases, model.fields.schema.columns)
    return {name: aliases[alias] for name, alias in by_alias.items()} | found


def validate(
    model: Model,
    table: Table,
    roles: Roles = Roles(),
    columns: Mapping[str, str] | None = None,
    training: Dataset | None = None,
    confirmed: Collection[str] = (),
) -> Validation:
    """The outcome and horizon are the model's, unless `roles` says where they are in this table.

    `columns` names the table's column for any of the model's that is not recognised. Given the
    model's `training` table, patients who are in both are left out. A column that looks unlike the
    model's raises `Unlike`, unless it is `confirmed`, or `roles.derive` converts it in its place.
    """
    fields = model.fields
    if "all" in confirmed and "all" not in fields.schema.names:
        confirmed = fields.schema.names
    sure = set(map(squash, confirmed))
    table, converted = _prepared(model, table, roles.derive)
    weight = match_columns(table.kinds, [Column(model.steps.weight or "", "number")])
    roles = replace(roles, derive=(), weight=roles.weight or next(iter(weight.values()), None))
    matched = _matched(model, table, columns or {}, confirmed)

    roles = _roles_like(model, table, roles)
    data = build_dataset(replace(table, source_rows=pd.RangeIndex(len(table.frame))), roles)
    positions = np.asarray(data.source_rows)
    data = replace(data, source_rows=table.source_rows[positions])
    frame, as_read = _values(table, data, positions, matched)
    scored = score_patients(model, read_for(model, frame))
    inside, findings = _in_group(scored, vouched=len(matched) < len(fields.schema.columns))

    units = {
        ours: table.units.get(theirs) or unit_in_name(theirs, "")
        for ours, theirs in matched.items()
        if squash(theirs) not in converted
    }
    # In the wrong unit, hardly anyone may meet the model's conditions.
    checked = as_read[inside] if inside.sum() >= FEWEST_IN_GROUP else as_read
    doubts = [*matched_twice(matched), *unlike_values(fields, checked, matched, units)]
    lost = {
        name: (np.isnan(scored.raw[:, at]) & frame[name].notna()).mean()
        for at, name in enumerate(fields.schema.names)
        if name in matched
    }
    doubts += unread(lost, matched)
    if open_ := [d for d in doubts if sure.isdisjoint(map(squash, (d.column, d.theirs)))]:
        raise Unlike(open_)
    findings += condense(
        Finding("confirmed", "warning", d.column, f"{d.cause} You confirmed that it is right.")
        for d in doubts
    )
    if not inside.any():
        raise BccoreError(f"No row of {table.name} meets {listing(fields.steps.where)}.")
    usable = inside & ~scored.refused
    if not usable.any():
        raise BccoreError(f"No row of {table.name} has values that this model can take.")

    findings = [*_concerns(model, data, lost, int((inside & ~usable).sum())), *findings]
    trained_on, *recalibrated_to = model.origin.fingerprint.split(" ")
    same_rows = rows_digest(scored.x[inside], data.observed.take(inside)) == trained_on
    if (
        recalibrated_to
        and rows_digest(scored.x[usable], data.observed.take(usable)) in recalibrated_to
    ):
        message = "The model was recalibrated to these rows, which flatters its calibration here."
        findings.insert(0, Finding("recalibration-rows", "serious", None, message))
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
        if steps := model.raw_fields and fields.steps:
            data = build_dataset(table, replace(roles, derive=steps.derive, where=steps.where))
        used = {matched.get(name, name) for name in model.schema.names}
        metrics, rows = _cross_validated(model, data, used), np.arange(len(data))
        return Validation(model, data, matched, rows, scored.x[inside], metrics, tuple(findings))
    categorical, observed = model.schema.categorical, data.observed.take(usable)
    some = judged(scored.x[usable], categorical, observed, FEWEST_IN_A_CLASS)
    if count := len(observed) - len(some.rows):
        message = f"Rows left out because {NOT_FOLLOWED}: {count:,}."
        findings.append(Finding("rows-left-out", "warning", None, message))
    rows = np.flatnonzero(usable)[some.rows]
    metrics = measure(some.observed, scored.risk[rows], model.threshold)
    return Validation(model, data, matched, rows, scored.x[rows], metrics, tuple(findings))


def _prepared(model: Model, table: Table, derive: tuple[str, ...]) -> tuple[Table, set[str]]:
    """With the user's new columns, which are also named, and an outcome that the model made."""
    converted = {squash(parse_definition(text)[0]) for text in derive if "=" in text}
    table = with_columns(table, describe, derive)
    ends = set(model.outcome.columns) - table.kinds.keys()
    with suppress(BccoreError):  # without its sources, the outcome is asked for as any other is
        needed = replace(model.steps, where=()).needed_for(ends, table.kinds)
        table = with_columns(table, describe, needed.derive)
    return table, converted


def _matched(
    model: Model, table: Table, columns: Mapping[str, str], confirmed: Collection[str]
) -> dict[str, str]:
    """A field that only defines the group may be absent, if the user vouches for everyone."""
    ours, theirs = model.fields.schema.names, list(table.frame.columns)
    matched = match_table(model, table) | {
        find_column(field, ours, "model"): find_column(name, theirs)
        for field, name in columns.items()
    }
    either = list(dict.fromkeys([*ours, *matched.values()]))
    sure = {find_column(name, either, "model") for name in confirmed}
    optional = model.fields.optional
    if absent := [n for n in ours if n not in matched and not (n in optional and n in sure)]:
        vouch = [Use("confirm", name) for name in absent if name in optional]
        raise BccoreError(
            f"{table.name} has no column for {listing(absent)}, which the model needs.",
            "An empty column counts as none. Say which column holds it"
            + f", or confirm that all patients meet {listing(model.steps.where)}" * bool(vouch)
            + ".",
            *(Use("match"), *vouch),
        )
    return {name: matched[name] for name in ours if name in matched}


def _values(
    table: Table, data: Dataset, positions: Ints, matched: Mapping[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The model's fields: to be scored, and as they were read, before the audit blanked any."""
    scored, as_read = {}, {}
    for ours, theirs in matched.items():
        column = data.column(theirs)
        scored[ours] = as_read[ours] = data.frame[theirs]
        if table.kinds.get(theirs) == "number":
            values = table.frame[theirs].iloc[positions].reset_index(drop=True)
            as_read[ours] = values.mask(values.isin(column.missing_codes))
            if column.bands:  # the model has its own, or a formula that needs the measurement
                scored[ours] = as_read[ours]
    return pd.DataFrame(scored), pd.DataFrame(as_read)


def _in_group(scored: Scored, vouched: bool) -> tuple[Bools, list[Finding]]:
    """The rows that meet the model's conditions. If the user has `vouched`, unknown ones do."""
    fields, inside, findings = scored.model.fields, np.ones(len(scored), dtype=bool), []
    terms = replay(fields.steps, fields.schema, scored.raw)
    for text, met in fields.steps.conditions(terms, len(scored)).items():
        for why, rows in unmet(text, np.nan_to_num(met, nan=1) if vouched else met).items():
            if count := int((rows & inside).sum()):
                message = f"Rows left out because {why}: {count:,}."
                findings.append(Finding("rows-left-out", "warning", None, message))
            inside &= ~rows
    return inside, findings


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
    model: Model, data: Dataset, lost: Mapping[str, float], refused: int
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
    for column in model.fields.schema.columns:
        if (share := lost.get(column.name, 0)) >= NOTABLE_SHARE:
            message = (
                f"In {share:.0%} of rows, '{column.title}' has a value that the model does not "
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
