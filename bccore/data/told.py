"""What became of a table's rows, columns and values on the way to a result, in words."""

from collections import defaultdict

from bccore.data.audit.verdict import Handled
from bccore.data.dataset import Dataset
from bccore.data.outcome import Outcome
from bccore.errors import Finding
from bccore.files.words import counted
from bccore.phrases import listing

_MOST_REASONS = 20
# Notes that change nothing, unless the user acts on them, or that the columns' lines repeat.
_ADVICE = ("near-copy", "mostly-missing", "rare-categories", "outliers", "numbered-classes")
_NO_NEWS = ("sample-size", "gene-columns")


def rows_sentence(data: Dataset, scored: int | None = None) -> str:
    """`scored` is how many of the rows a model that was trained elsewhere could be judged on."""
    used = len(data) if scored is None else scored
    unscored = "the model cannot be judged on them", len(data) - used
    left_out = [(why, count) for why, count in (*data.left_out, unscored) if count]
    if not left_out:
        return f"All {used:,} rows are used."
    read = used + sum(count for _, count in left_out)
    reasons = "; ".join(f"{count:,} because {why}" for why, count in left_out)
    return f"Of {read:,} rows, {used:,} are used. Left out: {reasons}."


def follow_up_sentence(outcome: Outcome) -> str:
    if outcome.time is None:
        return "None is used, so the outcome is a plain yes or no."
    ends = listing([*outcome.event_times, outcome.time], "or")
    unit = f", in {outcome.time_unit}" if outcome.time_unit else ""
    return f"From '{outcome.start}' to {ends}." if outcome.start else f"{ends}{unit}."


def identifier_sentence(data: Dataset) -> str:
    names = [column.name for column in data.columns if column.role == "id"]
    named = f"Identified by {listing(names, most=4)}" if names else "No column identifies a patient"
    if (groups := data.observed.groups) is None:
        return f"{named}; each row counts as one patient."
    return f"{named}; rows that belong together make {counted(int(groups.max()) + 1, 'patient')}."


def column_sentences(data: Dataset) -> list[str]:
    """The columns that are left out, by reason."""
    by_reason = defaultdict(list)
    for column in data.columns:
        if column.role in ("excluded", "id"):
            by_reason[column.reason].append(column.name)
    reasons = list(by_reason.items())
    lines = [f"Left out {listing(names, most=12)}: {why}" for why, names in reasons[:_MOST_REASONS]]
    if rest := [name for _, names in reasons[_MOST_REASONS:] for name in names]:
        lines.append(f"Left out for other reasons: {listing(rest, most=12)}.")
    return lines


def further_findings(data: Dataset) -> list[Finding]:
    """Every warning, and every note of a change, that the sentences above do not give."""
    reasons = {c.name: c.reason for c in data.columns if c.role in ("excluded", "id")}

    def is_news(finding: Finding) -> bool:
        if isinstance(finding, Handled):
            reason = reasons.get(finding.column or "", "").removeprefix("It ")
            if finding.code == "rows-left-out" or (reason and reason in finding.message):
                return False
        elif finding.severity == "note" and finding.code in _ADVICE:
            return False
        return finding.severity != "note" or finding.code not in _NO_NEWS

    return list(filter(is_news, data.findings))
