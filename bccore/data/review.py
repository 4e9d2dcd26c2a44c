"""What the owner of a table is asked to confirm, since only she knows when each fact was known."""

from dataclasses import dataclass, replace

import pandas as pd

from bccore.arrays import sample_rows
from bccore.data.audit.verdict import ASK, DOUBTS, LEAKS
from bccore.data.columns import Column
from bccore.data.inspection import Inspection
from bccore.data.roles import Roles

FOLLOW_UP = ("follow-up", "")
_VALUES_SHOWN, _LONGEST_VALUE = 4, 24


@dataclass(frozen=True)
class Candidate:
    """A column that is a predictor, or could be one."""

    column: Column
    values: str  # a few of them
    doubt: str  # why it may not be known on the day; empty if nothing suggests that

    @property
    def used(self) -> bool:
        return self.column.role == "predictor"


def open_questions(inspection: Inspection) -> frozenset[tuple[str, str]]:
    """As (subject, column). Once accepted, a table is shown again only for a new one."""
    asked = {("known", f.column or "") for f in inspection.findings if f.code in DOUBTS}
    if any(finding.code == "horizon-unset" for finding in inspection.findings):
        asked.add(FOLLOW_UP)
    if inspection.outcome:
        asked.add(("outcome", inspection.outcome.column))
    return frozenset(asked)


def candidates(inspection: Inspection, most: int) -> list[Candidate]:
    """Doubted predictors first, then what was left out as a leak, then the other predictors."""
    doubts = {f.column: f.message for f in inspection.findings if f.code in (*DOUBTS, "overruled")}
    leaks = {f.column for f in inspection.findings if f.code in (*LEAKS, *DOUBTS)}
    proposed = {name for times in inspection.likely_times[:1] for name in times}
    if FOLLOW_UP not in open_questions(inspection):
        proposed = set()

    def doubt(column: Column) -> str:
        if column.role == "predictor":
            message = doubts.get(column.name, "").removesuffix(f" {ASK}")
            return message.removeprefix(f"'{column.name}' ")
        return column.reason.removeprefix("It ") if column.name in leaks else ""

    columns = [
        column
        for column in inspection.columns
        if column.role in ("predictor", "excluded") and column.kind in ("number", "category")
        if column.name not in proposed
    ]
    columns.sort(key=lambda column: (not doubt(column), column.role != "predictor"))
    frame = inspection.dataset.frame if inspection.dataset else inspection.frame
    some = frame[[column.name for column in columns[:most]]].iloc[sample_rows(len(frame), 200)]
    return [Candidate(each, _few(some[each.name]), doubt(each)) for each in columns[:most]]


def answered(roles: Roles, answers: dict[Candidate, bool]) -> Roles:
    """Only an answer that differs from the audit's is recorded, so that its findings stand."""
    for candidate, known in answers.items():
        if known != candidate.used:
            roles = roles.with_role(candidate.column.name, "predictor" if known else "excluded")
            # Unlike a column that is merely left out, this one spoils what is made from it.
            later = ("known-later", candidate.column.name)
            others = tuple(key for key in roles.apply if key != later)
            roles = replace(roles, apply=others if known else (*others, later))
    return roles


def _few(values: pd.Series) -> str:
    """The commonest categories, or numbers from across the range."""
    if values.dtype.kind != "f":
        found = [str(label) for label in values.value_counts().loc[lambda count: count > 0].index]
        shown = [x if len(x) <= _LONGEST_VALUE else f"{x[:_LONGEST_VALUE]}…" for x in found]
        return ", ".join(shown[:_VALUES_SHOWN]) + (", …" if found[_VALUES_SHOWN:] else "")
    numbers = values.dropna().drop_duplicates().sort_values().to_numpy()
    last = len(numbers) - 1
    positions = sorted({last * step // (_VALUES_SHOWN - 1) for step in range(_VALUES_SHOWN)})
    return ", ".join(f"{numbers[at]:.7g}" for at in positions) if len(numbers) else ""
