"""The project file's format: every type and field that it may hold, beside those of a model.

As in `schema`, these names are the file's own, and a change needs a default or a migration.
"""

from typing import Literal

from bccore.store.schema import (
    BoolArray,
    Column,
    FloatArray,
    FollowUp,
    Hazards,
    IntArray,
    Member,
    Outcome,
    Preparation,
    Recipe,
    Statistic,
    Steps,
    Stored,
    ThresholdRule,
)


class Frame(Member): ...


class RowNumbers(Member): ...


class Counts(Member): ...


class Content(Member): ...


class Problem(Member): ...


# These three are recipe files, which have a format of their own.
class Choices(Member): ...


class Roles(Member): ...


class Reading(Member): ...


# Each of these is the object of that name below, in a member of its own.
class SharedTable(Member): ...


class SharedDataset(Member): ...


class SharedSplit(Member): ...


class SharedPlan(Member): ...


class SharedVariable(Member): ...


class Cells(Stored):
    """One column of a `Frame`. Its bytes are little-endian."""

    name: str


class Numbers(Cells, tag="numbers"):
    dtype: Literal["<f8", "<i8", "|b1", "<M8[s]", "<M8[ms]", "<M8[us]", "<M8[ns]"]
    values: bytes


class Categories(Cells, tag="categories"):
    labels: list[str]
    ordered: bool
    codes: bytes  # of 32 bits, with -1 for a blank


class Texts(Cells, tag="texts"):
    values: list[str | None]


class Use(Stored, tag="use"):
    option: str
    value: str | None


class Finding(Stored, tag="finding"):
    code: str
    severity: Literal["serious", "warning", "note"]
    column: str | None
    message: str
    remedy: tuple[Use, ...]


class Handled(Finding, tag="handled"): ...


class Table(Stored, tag="table"):
    name: str
    frame: Frame
    kinds: dict[str, Literal["number", "category", "date", "text"]]
    source_rows: RowNumbers
    labels: dict[str, str]
    findings: tuple[Finding | Handled, ...]
    read_as: Reading
    sheets: tuple[str, ...]
    counters: dict[str, float]
    unreadable: dict[str, BoolArray]
    units: dict[str, str]
    skipped: tuple[tuple[str, int], ...]
    ordered: frozenset[str]
    annotations: tuple[str, ...]


class Observed(Stored, tag="observed"):
    event: BoolArray
    time: FloatArray | None
    horizon: float | None
    groups: IntArray | None
    competing: BoolArray | None
    strata: IntArray | None


class Shaping(Stored, tag="shaping"):
    steps: Steps
    sources: tuple[Column, ...]
    values: Frame
    counts: dict[str, Counts]


class Dataset(Stored, tag="dataset"):
    name: str
    frame: Frame
    columns: tuple[Column, ...]
    outcome: Outcome
    observed: Observed
    findings: tuple[Finding | Handled, ...]
    left_out: tuple[tuple[str, int], ...]
    population: str
    source_rows: RowNumbers | None
    shaping: Shaping | None


class Question(Stored, tag="question"):
    text: str
    column: str | None
    choices: tuple[str, ...]
    competing: bool


class Inspection(Stored, tag="inspection"):
    name: str
    frame: Frame
    columns: tuple[Column, ...]
    roles: Roles
    findings: tuple[Finding | Handled, ...]
    outcome: Outcome | None
    observed: Observed | None
    question: Question | None
    problem: Problem | None
    dataset: SharedDataset | None
    likely_times: tuple[tuple[str, ...], ...]


class Split(Stored, tag="split"):
    train: IntArray
    scored: IntArray
    spare: IntArray | None


class Fold(Stored, tag="fold"):
    repeat: int
    name: str
    outer: SharedSplit
    inner: tuple[SharedSplit, ...]


class Judged(Stored, tag="judged"):
    rows: IntArray
    observed: Observed
    follow_up: FollowUp | None


class Plan(Stored, tag="plan"):
    folds: tuple[Fold, ...]
    all_observed: Observed
    judged: Judged
    training: tuple[Judged, ...]
    pooled: bool


class Tuning(Stored, tag="tuning"):
    candidates: tuple[dict[str, bool | int | float], ...]
    losses: FloatArray


class Result(Stored, tag="result"):
    name: str
    design: SharedPlan
    held_out: FloatArray
    inner_risks: tuple[FloatArray, ...]
    rule: ThresholdRule
    tunings: tuple[Tuning, ...]
    seconds: float
    note: str


class Selection(Stored, tag="selection"):
    columns: IntArray
    scores: FloatArray
    kept: IntArray


class Comparison(Stored, tag="comparison"):
    data: SharedDataset
    recipe: Recipe
    design: SharedPlan
    results: dict[str, Result]
    failures: dict[str, str]
    selections: tuple[Selection, ...]
    hazards: tuple[tuple[Preparation, Hazards], ...]


class Variable(Stored, tag="variable"):
    column: Column
    values: FloatArray
    contrasts: tuple[str, ...]
    levels: tuple[str, ...]
    reference: int
    step: float | None


class Term(Stored, tag="term"):
    column: str
    contrast: str
    step: float | None
    crude: Statistic
    crude_p: float | None
    adjusted: Statistic
    p: float | None
    overall_p: float | None
    complete_cases: Statistic
    firth: tuple[str, ...]


class RegressionTable(Stored, tag="regression-table"):
    data: SharedDataset
    variables: tuple[SharedVariable, ...]
    adjusting: tuple[SharedVariable, ...]
    terms: tuple[Term, ...]
    imputations: int
    redundant: tuple[SharedVariable, ...]
    largest: int


class Test(Stored, tag="test"):
    method: str
    statistic: float
    df: int
    p: float


class Sampling(Stored, tag="sampling"):
    observed: Observed


class Refitted(Stored, tag="refitted"):
    risks: FloatArray
    parts: int


class Metrics(Stored, tag="metrics"):
    sampling: Sampling
    risks: FloatArray
    thresholds: float
    refitted: Refitted | None
    folds: IntArray | None


class AddedValue(Stored, tag="added-value"):
    data: SharedDataset
    base: tuple[Column, ...]
    added: tuple[Column, ...]
    test: Test | None
    complete_test: Test | None
    complete: int
    imputations: int
    run: Comparison
    before: Metrics
    after: Metrics
    changes: dict[str, Statistic]
    bent_test: Test | None = None


class Marker(Stored, tag="marker"):
    column: Column
    rows: int
    direction: Literal["higher", "lower"]
    cutoff: float | str
    levels: tuple[str, ...]
    positives: int
    negatives: int
    statistics: dict[str, Statistic]


class MarkerTable(Stored, tag="marker-table"):
    data: SharedDataset
    recipe: Recipe
    markers: dict[str, Marker]
    skipped: dict[str, str]


class Curves(Stored, tag="curves"):
    data: SharedDataset
    title: str
    rows: dict[str, IntArray]
    unrecorded: int


class SecondCohort(Stored, tag="second-cohort"):
    table: SharedTable
    roles: Roles
    columns: dict[str, str] | None
    confirmed: tuple[str, ...]


class ForReport(Stored, tag="for-report"):
    data: SharedDataset
    analyses: tuple[RegressionTable | AddedValue | MarkerTable | Curves, ...]
    second: SecondCohort | None


class TableKey(Stored, tag="table-key"):
    name: str
    sheet: str | None
    digest: str


class Run(Stored, tag="run"):
    number: int
    table: TableKey
    data: SharedDataset
    choices: Choices
    comparison: Comparison


class Tried(Stored, tag="tried"):
    table: TableKey
    fingerprint: str
    recipe: Recipe


class Other(Stored, tag="other"):
    source: Content
    name: str
    sheet: str | None
    on: tuple[str, str] | None


class Source(Stored, tag="source"):
    content: Content
    name: str
    others: tuple[Other, ...]


class Upload(Stored, tag="upload"):
    workbook: Source | None
    table: SharedTable


class RunDifference(Stored, tag="run-difference"):
    run: int
    model: str
    difference: Statistic
    p: float | None


class Differences(Stored, tag="differences"):
    labels: tuple[str, ...]
    cells: tuple[RunDifference, ...]


class Sweep(Stored, tag="sweep"):
    fingerprint: str
    reference: Recipe
    differences: Differences
    finished: bool


class Project(Stored, tag="project"):
    source: Source | None
    table: SharedTable
    inspection: Inspection
    accepted: frozenset[tuple[str, str]]
    recipe: Recipe
    runs: tuple[Run, ...]
    shown: int | None
    model_name: str | None
    tried: tuple[Tried, ...]
    uploads: dict[str, Upload]
    settings: dict[str, bool | int | float | str | list[int | float | str] | None]
    for_reports: tuple[ForReport, ...] = ()
    sweep: Sweep | None = None
