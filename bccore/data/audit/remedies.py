"""The one click that acts on a finding, or takes back what was done about it."""

from dataclasses import dataclass, replace

from bccore.data.audit.verdict import DOUBTS, LEAKS, Handled
from bccore.data.inspection import Inspection
from bccore.data.roles import Roles
from bccore.errors import Finding
from bccore.files.table import Kind

_LEFT_OUT = (*LEAKS, *DOUBTS, "almost-empty", "free-text", "date", "bookkeeping")
_DOUBTED = (*DOUBTS, "mostly-missing", "near-copy")
_REPAIRS = {  # code -> how to carry the repair out, and how to take it back
    "missing-code": ("Read as missing", "Keep the values"),
    "impossible-values": ("Read as missing", "Keep the values"),
    "outliers": ("Read as missing", "Keep the values"),
    "decimals-as-thousands": ("Divide by 1,000", "Keep the values"),
    "ranges-as-dates": ("Restore the ranges", "Keep the values"),
    "rare-categories": ("Merge them", "Keep them apart"),
    "numbered-classes": ("Read as categories", "Keep as numbers"),
    "oversampled": ("Leave them out", "Keep all rows"),
    "repeated-patients": ("Keep in one fold", "Treat as independent"),
    "duplicate-rows": ("Keep in one fold", "Treat as independent"),
}
_KINDS: dict[str, tuple[str, Kind]] = {  # code -> another way to read the column
    "mixed-column": ("Read as numbers", "number"),
    "numbers-as-dates": ("Read as numbers", "number"),
    "suspected-date": ("Read as dates", "date"),
}


@dataclass(frozen=True)
class Remedy:
    label: str
    roles: Roles  # the roles with the remedy carried out
    undoes: bool = False  # the finding has been dealt with, and this takes that back
    kind: Kind | None = None  # the file is read again, with the finding's column as this kind


def remedies(finding: Finding, inspection: Inspection) -> list[Remedy]:
    """Where no click can help, as with a constant, the finding says what would."""
    name, roles = finding.column or "", inspection.roles
    key = finding.code, name
    if finding.code in _REPAIRS and (name or finding.code in ("oversampled", "duplicate-rows")):
        do, undo = _REPAIRS[finding.code]
        apply, waive = (tuple(k for k in keys if k != key) for keys in (roles.apply, roles.waive))
        if isinstance(finding, Handled):
            return [Remedy(undo, replace(roles, apply=apply, waive=(*waive, key)), undoes=True)]
        return [Remedy(do, replace(roles, apply=(*apply, key), waive=waive))]
    if not name:
        return []
    as_kind = [
        Remedy(label, roles.without(name), kind=kind)
        for code, (label, kind) in _KINDS.items()
        if code == finding.code
    ]
    if finding.code in _DOUBTED and not isinstance(finding, Handled):
        return [
            *as_kind,
            Remedy("Leave it out", roles.with_role(name, "excluded")),
            Remedy("Keep it", roles.with_role(name, "predictor")),
        ]
    if finding.code == "event-assumed":
        return [Remedy("Make 0 the event", replace(roles, outcome=name, event=("0",)), undoes=True)]
    if finding.code == "overruled":
        return [Remedy("Leave it out", roles.without(name))]
    usable = (c.name == name and c.kind in ("number", "category") for c in inspection.columns)
    if finding.code in (*_LEFT_OUT, "identifier") and any(usable):
        return [*as_kind, Remedy("Use it anyway", roles.with_role(name, "predictor"), undoes=True)]
    return as_kind
