"""Running the checks in order, and weighing them against what the user has said."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from bccore.arrays import Ints
from bccore.data.audit import copies, identifiers, information, leaks, shapes, suspects
from bccore.data.audit.profile import Profile, profile_columns
from bccore.data.audit.rows import row_groups, surplus_rows
from bccore.data.audit.values import check_values
from bccore.data.audit.verdict import BY_USER, DOUBTS, LEAKS, Handled, Verdict, condense
from bccore.data.columns import Column
from bccore.data.described import KNOWN_LATER, NEEDS_GENE_TEST, Described
from bccore.data.observed import Observed
from bccore.data.outcome import statuses
from bccore.data.roles import Roles
from bccore.errors import BccoreError, Finding
from bccore.files import names

_MOST_TYPED_BY_HAND, _MOST_ENDPOINTS = 500, 20
_TIMES = ("follow-up-time", "suspected-time")
_GENE_SYMBOL = re.compile(r"[A-Za-z]{2,5}\d+[A-Za-z]?|EFS")


@dataclass(frozen=True, eq=False)
class Audit:
    frame: pd.DataFrame  # the rows that remain, with their values repaired
    columns: tuple[Column, ...]
    observed: Observed | None
    rows: Ints  # the positions of those rows in the frame that was audited
    findings: tuple[Finding, ...]
    left_out: tuple[tuple[str, int], ...] = ()
    durations: tuple[str, ...] = ()  # the numbers that look like a follow-up time


def audit(
    table: Described,
    roles: Roles,
    outcome: str | None,
    times: Sequence[str] = (),
    observed: Observed | None = None,
    thin: bool = True,
) -> Audit:
    """Settle each column's role. Checks that need the outcome are skipped without `observed`."""
    frame = table.frame
    both_classes = observed is not None and 0 < observed.event.sum() < len(observed)
    judged = observed if both_classes else None
    columns = _given_roles(table.columns, roles, outcome, times)
    examined = [
        column
        for column in columns.values()
        if column.role == "predictor" or column.name in roles.drop
    ]
    profiles = profile_columns(frame, examined, None if judged is None else judged.event)
    verdicts = _verdicts(table, columns, profiles, outcome, judged)
    findings = [*_gene_summary(columns), *_settle(columns, verdicts, roles)]
    predictors = [profile for profile in profiles if columns[profile.name].role == "predictor"]

    patterns = copies.repeated_patterns(frame, predictors)
    if judged is not None and thin:
        surplus, why, finding = surplus_rows(frame, predictors, patterns, judged, roles)
        if why:
            rest = replace(table, frame=frame[~surplus].reset_index(drop=True))
            again = audit(rest, roles, outcome, times, judged.take(~surplus), thin=False)
            return replace(
                again,
                rows=np.flatnonzero(~surplus),
                findings=(*finding, *again.findings),
                left_out=((why, int(surplus.sum())),),
            )
        findings += finding
    groups, grouping = row_groups(frame, columns, profiles, patterns, roles)
    findings += grouping

    repaired = {}
    for position, profile in enumerate(predictors):
        # Past the first few hundred, columns are an assay's, and nobody typed them in.
        doubt = profile.name not in table.recognised and position < _MOST_TYPED_BY_HAND
        columns[profile.name], values, found = check_values(frame, profile, roles, doubt)
        findings += found
        if values is not None:
            repaired[profile.name] = values
    if repaired:
        frame = frame.copy(deep=False)
        frame[list(repaired)] = pd.DataFrame(repaired)

    doubts = [
        verdict
        for verdict in chain(
            (verdict for verdict in verdicts.values() if verdict.role == "predictor"),
            information.mostly_missing(predictors, len(frame)),
            information.near_copies(
                frame, [p for p in predictors if p.name not in table.recognised]
            ),
        )
        if verdict.column not in roles.keep and columns[verdict.column].role == "predictor"
        if verdict.column not in table.recognised or verdict.code in DOUBTS
    ]
    findings += [verdict.finding for verdict in doubts]
    if observed is not None:
        observed = replace(observed, groups=groups)
        findings += information.too_few_events(predictors, observed)
    durations = tuple(
        verdict.column
        for verdict in verdicts.values()
        if verdict.code in _TIMES and columns[verdict.column].kind == "number"
    )
    rows = np.arange(len(frame))
    return Audit(
        frame, tuple(columns.values()), observed, rows, tuple(condense(findings)), (), durations
    )


def _given_roles(
    described: Mapping[str, Column], roles: Roles, outcome: str | None, times: Sequence[str]
) -> dict[str, Column]:
    columns = dict(described)
    for name in roles.keep:
        if columns[name].kind not in ("number", "category"):
            raise BccoreError(
                f"'{name}' is read as {'a date' if columns[name].kind == 'date' else 'free text'}, "
                "so it cannot be a predictor.",
                "Only numbers and categories can. If it is one, correct its kind on the Data page.",
            )
        columns[name] = replace(columns[name], role="predictor")
    for name in roles.drop:
        columns[name] = replace(columns[name], role="excluded", reason=BY_USER)
    if roles.patient_id:
        reason = "It says which rows belong to one patient."
        columns[roles.patient_id] = replace(columns[roles.patient_id], role="id", reason=reason)
    for time in times:
        reason = "It gives the follow-up time, which is not known on the day of a prediction."
        columns[time] = replace(columns[time], role="time", reason=reason)
    if outcome:
        columns[outcome] = replace(columns[outcome], role="outcome", reason="It is the outcome.")
    return columns


def _verdicts(
    table: Described,
    columns: Mapping[str, Column],
    profiles: Sequence[Profile],
    outcome: str | None,
    observed: Observed | None,
) -> dict[str, Verdict]:
    """One verdict a column: the first that excludes it, or else the first."""
    frame, found = table.frame, dict[str, Verdict]()

    def add(*checks: Iterable[Verdict]) -> None:
        for verdict in chain(*checks):
            earlier = found.setdefault(verdict.column, verdict)
            if earlier.role == "predictor" != verdict.role:
                found[verdict.column] = verdict

    def remaining(among: Sequence[Profile]) -> list[Profile]:
        return [p for p in among if p.name not in found or found[p.name].role == "predictor"]

    def times() -> list[str]:
        out = (v.column for v in found.values() if v.code in _TIMES and v.role != "predictor")
        return [name for name in out if columns[name].kind == "number"]

    for name, column in table.columns.items():
        if column.reason == KNOWN_LATER and columns[name].role in ("predictor", "excluded"):
            code = "follow-up-time" if column.unit else "known-later"
            add([Verdict(code, "note", name, KNOWN_LATER.removeprefix("It "), "excluded")])
    unknown = [profile for profile in profiles if profile.name not in table.recognised]
    if len(profiles) > _MOST_TYPED_BY_HAND:  # ID1, OS9 and EFS are genes
        unknown = [p for p in unknown if not (p.is_measurement and _GENE_SYMBOL.fullmatch(p.name))]
    labels = statuses(frame[outcome].head(1000)).cat.categories if outcome else ()
    about = names.words(" ".join([outcome or "", *labels]))
    timed = observed is not None and observed.time is not None
    over_time = timed or names.says_outcome(about) or "status" in about.split()
    unusable = list(information.unusable(profiles, len(frame)))
    add(
        (verdict for verdict in unusable if verdict.code == "bookkeeping"),
        leaks.leaks_by_name(unknown, about, over_time),
        leaks.leaks_by_wording(frame, unknown),
        identifiers.find_identifiers(frame, unknown),
    )
    if observed is None or outcome is None:
        add(unusable)
        return found
    if not timed and not times():
        add(suspects.times_by_shape(frame, remaining(unknown), observed.event, over_time))
    # A diagnosis may have signs that settle it. What happens years later has none.
    durations = set(times())
    cut_short = any(p.auc < 0.4 for p in profiles if p.name in durations)
    followed = timed or cut_short or bool(names.event_topic(about))
    if followed and not over_time:
        add(leaks.leaks_by_name(unknown, about, over_time=True))
    add(
        leaks.leaks_by_content(frame, profiles, observed, followed),
        shapes.one_class_levels(frame, profiles, observed, followed),
        shapes.sums_with_outcome(frame, profiles, statuses(frame[outcome])),
        leaks.follow_up_in_disguise(frame, unknown, observed, times()),
        unusable,
    )
    later = {name for name, column in columns.items() if column.role in ("outcome", "time")}
    later |= {v.column for v in found.values() if v.code in (*LEAKS, "suspected-time")}
    ends = [v.column for v in found.values() if v.code == "known-later"][:_MOST_ENDPOINTS]
    flags = [p.name for p in profiles if p.name in ends and p.distinct == 2]
    add(leaks.parts_of_endpoints(frame, remaining(unknown), flags))
    measured = [p.name for p in profiles if p.name in later and p.is_measurement and p.low >= 0]
    add(suspects.statuses_beside(frame, remaining(unknown), measured))
    if followed or any(names.says_event_itself(names.words(name)) for name in later):
        add(suspects.second_endpoints(frame, remaining(unknown), observed.event, later, followed))
    used = [p for p in remaining(profiles) if columns[p.name].role == "predictor"]
    add(suspects.too_strong(used, followed))
    return found


def _settle(
    columns: dict[str, Column], verdicts: Mapping[str, Verdict], roles: Roles
) -> Iterator[Finding]:
    """Carry out the verdicts that exclude a column, unless the user has overruled them."""
    kept, dropped = set(roles.keep), set(roles.drop)
    for name in kept:
        columns[name] = replace(columns[name], reason="")
    for name, verdict in verdicts.items():
        if verdict.role == "predictor" or (name in dropped and verdict.role != "id"):
            continue
        if name not in kept:
            columns[name] = replace(columns[name], role=verdict.role, reason=f"It {verdict.claim}")
            yield verdict.finding
        elif verdict.code in (*LEAKS, "identifier"):
            message = (
                f"'{name}' is a predictor because you overruled its exclusion. It {verdict.claim} "
                "Results may look far better than they would be in practice."
            )
            yield Finding("overruled", "serious", name, message)


def _gene_summary(columns: Mapping[str, Column]) -> Iterator[Finding]:
    unused = [c for c in columns.values() if c.reason == NEEDS_GENE_TEST and c.role == "excluded"]
    if unused:
        counts = pd.Series([column.section.lower() for column in unused]).value_counts()
        parts = ", ".join(f"{section}: {count:,}" for section, count in counts.items())
        message = (
            f"The predictors are the clinical record. Columns that need a gene test are left out "
            f"({parts})."
        )
        yield Handled("gene-columns", "note", None, message)
