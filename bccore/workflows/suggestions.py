"""The columns and cohorts that a menu offers, or starts on, before the user has chosen."""

from bccore.cohorts import COHORTS
from bccore.cohorts.known import LAYOUTS
from bccore.data.audit.times import likely_follow_ups
from bccore.data.dataset import Dataset
from bccore.data.described import NEEDS_GENE_TEST, Described
from bccore.data.outcome import Outcome
from bccore.files.names import is_bare_duration, says_follow_up_time, words
from bccore.patients.reading import match_columns
from bccore.validation.folds import MOST_SPLIT_VALUES
from bccore.workflows.analysing import Study

_ROWS_A_VALUE = 10  # on average; with fewer, a column is a measurement and not a place
_FEW_GROUPS = range(2, 6)


def split_columns(data: Dataset) -> dict[str, str]:
    """Complete columns with few values. A place or a year comes first, then the categories."""
    most = min(MOST_SPLIT_VALUES, len(data) / _ROWS_A_VALUE)
    usable = [
        column
        for column in data.columns[:300]
        if column.role in ("predictor", "excluded")
        and data.frame[column.name].notna().all()
        and 2 <= data.frame[column.name].nunique() <= most
    ]
    places = ("hospital", "site", "centre", "center", "cohort", "year")
    usable.sort(key=lambda column: column.kind != "category")
    usable.sort(key=lambda column: not any(word in column.name.casefold() for word in places))
    return {column.name: column.title for column in usable}


def companions(data: Dataset) -> list[str]:
    """The other built-in cohorts that have all of its predictors."""
    predictors = data.predictors
    if data.shaping:
        raw = (
            c for c in (*predictors, *data.shaping.sources) if c.name not in data.shaping.steps.made
        )
        predictors = tuple({column.name: column for column in raw}.values())
    return [
        name
        for layout in LAYOUTS
        if len(match_columns((f.name for f in layout.fields), predictors)) == len(predictors)
        for name in layout.cohorts
        if COHORTS[name].title != data.name and COHORTS[name].rows != len(data)
    ]


def likely_follow_up(described: Described, outcome: Outcome) -> tuple[str, ...]:
    durations = [
        name
        for name, column in described.columns.items()
        if column.kind == "number"
        and name != outcome.column
        and (says_follow_up_time(words(name)) or is_bare_duration(words(name)))
    ]
    return next(iter(likely_follow_ups(described.frame, described.columns, durations, outcome)), ())


def first_addition(study: Study) -> str:
    """A subtype from a gene test, where there is one: that is the usual question."""
    columns = (c for c in study.data.columns if c.reason == NEEDS_GENE_TEST)
    subtypes = [c for c in columns if "subtype" in c.label and study.can_use(c.name)]
    return (subtypes[0] if subtypes else study.data.predictors[-1]).name


def first_grouping(data: Dataset) -> str:
    """A predictor with a few groups, and if possible in order, as a grade has."""
    few = [c for c in data.predictors[:50] if data.frame[c.name].nunique() in _FEW_GROUPS]
    return max(few or data.predictors[:1], key=lambda c: (c.kind == "number", c.ordered)).name
