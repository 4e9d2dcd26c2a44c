"""What a check says about one column, and how that is worded as findings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from bccore.data.columns import Role
from bccore.errors import Finding, Severity
from bccore.phrases import listing

ALSO = "The finding on"  # opens a finding that stands for many columns
ASK = "Is it known on the day of a prediction? If not, leave it out."
BY_USER = "You left it out."
# The codes of columns that are surely leaks, and of those that the user is asked about.
LEAKS = ("follow-up-time", "known-later", "determines-outcome", "filled-by-outcome")
DOUBTS = ("suspected-time", "suspected-leak", "suspected-blanks", "suspected-date")
_MOST_OF_A_KIND = 12


class Handled(Finding):
    """A finding that has been acted on, and needs no answer."""


@dataclass(frozen=True)
class Verdict:
    code: str
    severity: Severity
    column: str
    claim: str  # a sentence without its subject: "has the same value in every row."
    role: Role = "predictor"  # anything else takes the column out of the predictors

    @property
    def finding(self) -> Finding:
        kind, link = (Finding, "") if self.role == "predictor" else (Handled, "is left out: it ")
        return kind(self.code, self.severity, self.column, f"'{self.column}' {link}{self.claim}")


def doubt(code: str, column: str, claim: str, leave_out: bool) -> Verdict:
    """A question for the user. Until she answers, the column is left out or stays."""
    if leave_out:
        return Verdict(code, "warning", column, claim, "excluded")
    return Verdict(code, "warning", column, f"{claim} {ASK}")


def condense(findings: Iterable[Finding]) -> list[Finding]:
    """A wide table can repeat one finding thousands of times: show a few and count the rest."""
    kinds: dict[tuple[type[Finding], str, Severity], list[Finding]] = defaultdict(list)
    for finding in findings:
        kinds[type(finding), finding.code, finding.severity].append(finding)
    shown = []
    for (kind, code, severity), alike in kinds.items():
        shown += alike[:_MOST_OF_A_KIND]
        if rest := [str(finding.column) for finding in alike[_MOST_OF_A_KIND:]]:
            message = f"{ALSO} '{shown[-1].column}' also holds for {listing(rest, most=8)}."
            shown.append(kind(code, severity, None, message))
    return shown
