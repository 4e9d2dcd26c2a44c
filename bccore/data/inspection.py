"""A table under given roles: the outcome, the audit's findings, and the dataset if there is one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bccore.arrays import Bools
from bccore.data import meanings
from bccore.data.audit import audit
from bccore.data.audit.information import outcome_in_other_rows
from bccore.data.audit.times import likely_follow_ups
from bccore.data.audit.verdict import Handled
from bccore.data.causes import as_said
from bccore.data.choice import Question, choose_outcome
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.described import KNOWN_LATER, Described
from bccore.data.follow_up import (
    competing_rows,
    days_named_as_dates,
    event_times,
    follow_up_times,
    unusable_times,
)
from bccore.data.observed import Observed
from bccore.data.ordering import with_orders
from bccore.data.outcome import DATED, Outcome, statuses
from bccore.data.roles import Roles
from bccore.errors import BccoreError, Finding, Use
from bccore.files.table import Table
from bccore.phrases import listing

FEWEST_IN_A_CLASS = 10
_SEVERITIES = ("serious", "warning", "note")


@dataclass(frozen=True, eq=False)
class Inspection:
    """Exactly one of `dataset` and `problem` is set."""

    name: str
    frame: pd.DataFrame  # every row of the file
    columns: tuple[Column, ...]
    roles: Roles  # in the table's own spelling
    findings: tuple[Finding, ...]  # the most severe first
    outcome: Outcome | None = None
    observed: Observed | None = None  # of the rows that are used
    question: Question | None = None
    problem: BccoreError | None = None
    dataset: Dataset | None = None
    likely_times: tuple[tuple[str, ...], ...] = ()  # ways to the follow-up time, best first

    def __repr__(self) -> str:
        size = f"{len(self.frame):,} rows, {len(self.columns):,} columns"
        outcome = self.outcome.title if self.outcome else "no outcome yet"
        return f"<Inspection of {self.name}: {size}, {outcome}>"

    def require_dataset(self) -> Dataset:
        if self.dataset is None:
            raise self.problem or AssertionError
        return self.dataset

    @property
    def missing(self) -> Mapping[str, int]:
        """The number of blank cells in each column of the file."""
        return self.frame.isna().sum().to_dict()


def inspect_described(table: Table, described: Described, roles: Roles) -> Inspection:
    """Roles that do not fit the table are refused; a table that cannot be modelled is described."""
    for finding in table.findings:
        if finding.code == "empty-column" and finding.column in (roles.outcome, *roles.times):
            raise BccoreError(f"'{finding.column}' is blank in every row.", "Choose another.")
    roles = roles.matched_to(list(described.columns))
    described = described.with_treatments(roles.treatment, roles.not_treatment)
    choice = choose_outcome(described, roles)
    of_outcome = (choice.column,) if isinstance(choice, Question) else choice.columns
    others = [name for name in described.columns if name not in of_outcome]
    as_read, described = described.frame, with_orders(described, others, table.ordered)
    findings = [*table.findings, *described.findings]

    if isinstance(choice, Question):
        result = audit(described, roles, choice.column)
        error = choice.as_error()
        asked = Finding("outcome-unclear", "serious", choice.column, error.message, error.remedy)
        return Inspection(
            table.name,
            as_read,
            result.columns,
            roles,
            _by_severity([asked, *findings, *result.findings]),
            question=choice,
            problem=error,
        )

    observed, usable, left_out = observe(described.frame, choice, table.unreadable)
    if observed.event.any() and not observed.event.all():
        if roles.horizon is None and not (observed.known & ~observed.ended).any():
            # A cohort's columns, but shorter follow-up than its usual horizon: ask for one.
            choice = Outcome(
                choice.column, choice.event, label=choice.label, case_control=choice.case_control
            )
            observed, usable, left_out = observe(described.frame, choice, table.unreadable)
        observed.check_horizon()
    findings += [
        Handled("rows-left-out", "warning", None, f"Rows left out because {why}: {count:,}.")
        for why, count in left_out
    ]
    frame = described.frame if usable.all() else described.frame[usable].reset_index(drop=True)
    later = {
        name: replace(described.columns[name], role="excluded", reason=KNOWN_LATER)
        for name in choice.columns
        if name not in (choice.column, *choice.times)
    }
    used = replace(described, frame=frame, columns={**described.columns, **later})
    result = audit(used, roles, choice.column, choice.times, observed)
    # Bands that a spreadsheet had turned into dates show their order once they are restored.
    audited = Described(result.frame, {column.name: column for column in result.columns})
    audited = with_orders(audited, [c.name for c in result.columns if c.codes], frozenset())
    result = replace(result, frame=audited.frame, columns=tuple(audited.columns.values()))
    assert result.observed is not None
    durations = [*dict.fromkeys([*result.durations, *days_named_as_dates(frame, result.columns)])]
    likely_times = likely_follow_ups(frame, described.columns, durations, choice)
    if choice.time:
        findings += _on_follow_up(choice, result.frame, result.observed)
        findings += _on_lost_follow_up(choice, described.frame, usable)
    else:
        findings += _on_unused_follow_up(likely_times, roles)
    findings += _on_assumed_event(choice, roles)
    findings += on_outcome(choice, described.frame)
    apart = outcome_in_other_rows(described.frame, choice.column, result.columns)
    problem = apart or _why_unusable(choice, result.observed, result.columns, left_out)
    if problem:
        findings.insert(
            0, Finding("cannot-model", "serious", choice.column, problem.message, problem.remedy)
        )
    ordered = _by_severity([*findings, *result.findings])
    dataset = Dataset(
        table.name,
        result.frame,
        result.columns,
        choice,
        result.observed,
        ordered,
        (*table.skipped, *left_out, *result.left_out),
        described.population,
        table.source_rows[usable][result.rows],
    )
    return Inspection(
        table.name,
        as_read,
        result.columns,
        roles,
        ordered,
        choice,
        result.observed,
        problem=problem,
        dataset=None if problem else dataset,
        likely_times=likely_times,
    )


def observe(
    frame: pd.DataFrame, outcome: Outcome, unreadable: Mapping[str, Bools]
) -> tuple[Observed, Bools, list[tuple[str, int]]]:
    """The outcome of the rows that have one, which rows those are, and why the others have none."""
    status = statuses(frame[outcome.column])
    labels = list(status.cat.categories)
    own = outcome.competing if outcome.competing_column == outcome.column else ()
    meant = (*outcome.event, *own)
    lost = {outcome.column: status.isin(meanings.strays(labels, meant)).to_numpy()}
    for name in (outcome.column, *outcome.times):
        if name in unreadable:
            lost[name] = unreadable[name] | lost.get(name, False)
    if outcome.time in lost and outcome.time != outcome.column:  # needless beside the event's own
        lost[outcome.time] &= np.isnan(follow_up_times(frame, outcome))
    faults = {f"'{name}' cannot be read": rows for name, rows in lost.items()}
    if not _blank_is_no(outcome, frame):
        faults[f"'{outcome.column}' is missing"] = status.isna().to_numpy()
    for code in meanings.unknown_codes(labels, meant):
        faults[f"'{outcome.column}' is {code}, a code for missing"] = (status == code).to_numpy()
    observed = Observed(outcome.occurs_in(frame))
    if outcome.time:
        time = follow_up_times(frame, outcome)
        competing = competing_rows(frame, outcome) if outcome.competing else None
        observed = replace(observed, time=time, horizon=outcome.horizon, competing=competing)
        faults |= unusable_times(frame, outcome, time)
    usable, left_out = np.ones(len(frame), dtype=bool), []
    for why, rows in faults.items():
        if count := int((rows & usable).sum()):
            left_out.append((why, count))
        usable &= ~rows
    if outcome.time and not (usable & ~observed.event).any() and not observed.event.all():
        raise BccoreError(
            "No patient without the event has a follow-up time of 0 or more in "
            f"{listing(outcome.times)}.",
            "Include the last contact, and put a start date first.",
        )
    if not usable.any():
        raise BccoreError(f"No row has both '{outcome.column}' and a follow-up time of 0 or more.")
    return observed.take(usable), usable, left_out


def _blank_is_no(outcome: Outcome, frame: pd.DataFrame) -> bool:
    """In a column that is ticked for the event and otherwise left empty."""
    status = statuses(frame[outcome.column])
    ticked = tuple(status.cat.categories) == outcome.event and len(outcome.event) == 1
    return ticked and meanings.means_yes(outcome.event[0]) and status.isna().mean() >= 0.1


def on_outcome(outcome: Outcome, frame: pd.DataFrame) -> Iterator[Finding]:
    """What was made of blanks and of competing events, wherever an outcome is read."""
    if _blank_is_no(outcome, frame):
        message = (
            f"'{outcome.column}' is either filled in or blank, and a blank is taken to mean no "
            "event. If it can mean that nobody knows, write 'no' for the patients without the "
            "event."
        )
        yield Finding("event-ticked", "warning", outcome.column, message)
    if outcome.competing:
        when = f", at '{outcome.competing_time}'" if outcome.competing_time else ""
        message = (
            f"{listing(as_said(outcome), 'or')} counts as {outcome.competing_label}{when}. Such a "
            "patient can no longer have the event, so risks are cumulative incidences. If she "
            f"should count as lost to follow-up instead, say that nothing competes."
        )
        remedy = (Use("competing", "none"),)
        yield Handled("competing-events", "note", outcome.competing_column, message, remedy)


def _on_follow_up(outcome: Outcome, frame: pd.DataFrame, observed: Observed) -> Iterator[Finding]:
    message = f"'{outcome.time}' is the follow-up time, and never a predictor."
    if len(outcome.times) > 1:
        since = f" from '{outcome.start}'" if outcome.start else ""
        until = f"{listing(outcome.event_times, 'or')}, or else to " if outcome.event_times else ""
        message = f"Follow-up runs{since} to {until}'{outcome.time}'. None of them is a predictor."
    if censored := int((~observed.known).sum()):
        message += (
            f" {censored:,} patients were last seen before the horizon without the event. They "
            "are not counted as event-free: those followed longer speak for them."
        )
    yield Handled("follow-up", "note", outcome.time, message)
    if own := outcome.event_times:
        filled = ~np.isnan([event_times(frame[name], observed.event) for name in own])
        undated = f"Events without {listing(own, 'or')}, put at '{outcome.time}' instead"
        for rows, sentence in (
            (observed.event & ~filled.any(axis=0), undated),
            (
                ~observed.event & filled[0],
                f"Rows with '{own[0]}' but no event, taken as event-free",
            ),
        ):
            if rows.any():
                message = f"{sentence}: {rows.sum():,}. Check them in the file."
                yield Finding("follow-up", "warning", own[0], message)


def _on_lost_follow_up(outcome: Outcome, frame: pd.DataFrame, usable: Bools) -> Iterator[Finding]:
    """As when the time to the last contact is given for the living alone."""
    event, stated = outcome.occurs_in(frame), statuses(frame[outcome.column]).notna().to_numpy()
    if event.any() and (stated & ~event).any():
        of_events, of_others = ((~usable[rows]).mean() for rows in (event, stated & ~event))
        if abs(of_events - of_others) >= 0.15:
            message = (
                f"{of_events:.0%} of the patients with the event and {of_others:.0%} of the others "
                f"are left out, so risks will be too {'low' if of_events > of_others else 'high'}. "
                "If another column has their follow-up, add it as a further time."
            )
            yield Finding("rows-left-out", "serious", None, message, (Use("time"),))


def _on_unused_follow_up(likely: Sequence[tuple[str, ...]], roles: Roles) -> Iterator[Finding]:
    unused = [times for times in likely if set(times).isdisjoint(roles.keep)]
    if unused and not roles.yes_no:
        times = unused[0]
        message = (
            "A patient who was followed for a month counts as event-free just as one who was "
            f"followed for years. If {listing(times)} {'give' if times[1:] else 'is'} the "
            "follow-up time, confirm it and choose a horizon."
        )
        remedy = (*(Use("time", name) for name in times), Use("horizon"))
        yield Finding("horizon-unset", "warning", times[-1], message, remedy)


def _on_assumed_event(outcome: Outcome, roles: Roles) -> list[Finding]:
    if outcome.event == (DATED,):
        message = (
            f"A blank in '{outcome.column}' is taken to mean no event. If some events have no "
            "date, add a column that says yes or no."
        )
        return [Finding("event-dated", "note", outcome.column, message)]
    if roles.event or outcome.label or outcome.event != ("1",):
        return []
    message = f"In '{outcome.column}', 1 is taken to be the event. If it is 0, change the event."
    return [Finding("event-assumed", "note", outcome.column, message)]


def _why_unusable(
    outcome: Outcome,
    observed: Observed,
    columns: tuple[Column, ...],
    left_out: Sequence[tuple[str, int]],
) -> BccoreError | None:
    smaller = int(min(observed.event.sum(), (~observed.event).sum()))
    if smaller < FEWEST_IN_A_CLASS <= smaller + sum(count for _, count in left_out):
        reasons = "; ".join(f"{count:,} because {why}" for why, count in left_out)
        side = "with" if smaller == observed.event.sum() else "without"
        return BccoreError(
            f"There are too few rows {side} the event: {smaller} remain. Left out: {reasons}.",
            f"Mend those cells in the file. A model needs at least {FEWEST_IN_A_CLASS}.",
        )
    if observed.event.all() or not observed.event.any():
        which = f"is {listing(outcome.event, 'or')}" if observed.event.any() else "is no event"
        return BccoreError(
            f"The outcome has a single class: '{outcome.column}' {which} in every usable row.",
            "A model needs patients with the event and patients without it.",
        )
    events, others = int(observed.labels.sum()), int((observed.known & ~observed.labels).sum())
    if min(events, others) < FEWEST_IN_A_CLASS:
        remedy = ""
        if outcome.time:
            remedy = f" Try {'a later' if events < others else 'an earlier'} horizon."
        return BccoreError(
            f"There are too few {'events' if events <= others else 'patients without the event'}: "
            f"{events:,} with {outcome.title} and {others:,} without.",
            f"Training and testing a model needs at least {FEWEST_IN_A_CLASS} of each.{remedy}",
        )
    if not any(column.role == "predictor" for column in columns):
        excluded = [column.name for column in columns if column.role in ("excluded", "id")]
        return BccoreError(
            "No column is left to predict from.",
            f"Left out: {listing(excluded)}."
            if excluded
            else "Add columns that describe the patients.",
        )
    return None


def _by_severity(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)))
