"""What is made from a leak is a leak, and patients are not chosen by what became of them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bccore.data.audit.verdict import Handled
from bccore.data.described import KNOWN_LATER, Described
from bccore.data.inspection import Inspection
from bccore.data.roles import Roles
from bccore.data.steps.formula import parse
from bccore.data.steps.plan import Steps
from bccore.errors import BccoreError, Finding, Use
from bccore.files.names import squash

OUTCOME, FOLLOW_UP = "is the outcome", "gives the follow-up"
# The audit's other reasons to leave a column out all say that it gives something away.
_HARMLESS = ("date", "free-text", "almost-empty", "constant", "bookkeeping")


def unusable_sources(whole: Inspection, described: Described, roles: Roles) -> dict[str, str]:
    """The columns that nothing may be made from, each with the end of a sentence that says why."""
    start = whole.outcome.start if whole.outcome else None  # the day of the prediction
    dropped = set(map(squash, roles.drop))
    harmless = {f.column for f in whole.findings if f.code in _HARMLESS}
    doubted = {f.column for f in whole.findings if f.code.startswith("suspected")}
    doubted.update(name for code, name in roles.apply if code == "known-later")
    found = {}
    for column in whole.columns:
        name, preset = column.name, described.columns.get(column.name)
        by_preset = preset and preset.role == "excluded" and preset.reason != KNOWN_LATER
        by_audit = name not in harmless and name not in whole.roles.drop and not by_preset
        if column.role == "outcome":
            found[name] = OUTCOME
        elif column.role == "time" and name != start:
            found[name] = FOLLOW_UP
        elif column.role == "id" and column.kind != "date":
            found[name] = "is an identifier"
        elif (column.role == "excluded" and by_audit and name != start) or (
            name in doubted and squash(name) in dropped
        ):
            found[name] = "is not known on the day of a prediction"
    return found


def refuse_conditions(steps: Steps, columns: Iterable[str], unusable: Mapping[str, str]) -> None:
    for text in steps.where:
        for name in reversed(steps.sources([parse(text)], columns)):  # the root cause first
            if name in unusable:
                raise BccoreError(
                    f"Patients cannot be chosen by '{name}': it {unusable[name]}.",
                    "Choose them by what describes a new patient on the day of a prediction.",
                    Use("where"),
                )


def inherit_leaks(
    described: Described, steps: Steps, unusable: Mapping[str, str], roles: Roles
) -> Described:
    """Leaves out what is made from an unusable column, and what the outcome is made from."""
    columns, findings, claims = dict(described.columns), list(described.findings), {}
    rests_on = {name: steps.sources([formula], columns) for name, formula in steps.made.items()}
    ends = {name: why for name, why in unusable.items() if why in (OUTCOME, FOLLOW_UP)}
    unusable = dict(unusable)
    for name in ends.keys() & rests_on.keys():
        for source in rests_on[name]:
            if source not in ends and columns[source].kind != "date":
                unusable[source] = claims[source] = f"is part of '{name}', which {ends[name]}"
    for name, sources in rests_on.items():
        if name not in ends and (leak := next((s for s in sources if s in unusable), None)):
            claims[name] = f"is made from '{leak}', which {unusable[leak]}"
    kept = set(map(squash, roles.keep))
    for name, claim in claims.items():
        columns[name] = replace(columns[name], role="excluded", reason=f"It {claim}.")
        if squash(name) in kept:
            message = (
                f"'{name}' is a predictor because you overruled its exclusion. It {claim}. "
                "Results may look far better than they would be in practice."
            )
            findings.append(Finding("overruled", "serious", name, message))
        else:
            message = f"'{name}' is left out: it {claim}."
            findings.append(Handled("known-later", "warning", name, message))
    return replace(described, columns=columns, findings=tuple(findings))
