"""One file for a project. It holds each table, fold and risk as it was.

So it opens with the same results after the reader, the audit or the dealing of folds has changed.
"""

import io

import msgspec

from bccore.analyses.added_value import AddedValue
from bccore.analyses.curves import Curves
from bccore.analyses.inference import Test
from bccore.analyses.markers import Marker, MarkerTable
from bccore.analyses.ratios import RegressionTable, Term
from bccore.analyses.variables import Variable
from bccore.cohorts.loading import Other
from bccore.data.audit.verdict import Handled
from bccore.data.choice import Question
from bccore.data.dataset import Dataset
from bccore.data.inspection import Inspection
from bccore.data.observed import Observed
from bccore.data.splits import Split
from bccore.data.steps.plan import Shaping
from bccore.errors import Finding, Use
from bccore.evaluation.censoring import Judged
from bccore.evaluation.influence import Sampling
from bccore.evaluation.metrics import Metrics, Refitted
from bccore.files.table import Table
from bccore.models.catalogue import CATALOGUE
from bccore.models.training import Tuning
from bccore.preparation.selection import Selection
from bccore.store import project_schema as stored
from bccore.store.archive import Archive
from bccore.store.codec import IN_MEMORY, LaterRelease, Reader, Vocabulary, Writer
from bccore.store.project import (
    ForReport,
    Project,
    SavedRun,
    SavedSweep,
    Source,
    TableKey,
    Tried,
    Upload,
)
from bccore.store.project_members import PROJECT_MEMBERS
from bccore.store.schema import Stored
from bccore.validation.comparison import Comparison, Result
from bccore.validation.external import SecondCohort
from bccore.validation.folds import Fold
from bccore.validation.leaderboard import RunDifference
from bccore.validation.plan import FoldPlan
from bccore.validation.sweep import Differences

EXTENSION = "bccore-project"
ARCHIVE = Archive(
    "project",
    format=1,
    max_bytes=2_000_000_000,
    max_tree_bytes=200_000_000,
    if_foreign="Choose a file made by Save my work. A saved model opens on the Patient page.",
    if_damaged="Copy it again from where it was saved.",
    if_large="Download each run's report and recipe instead.",
)
_QUICKEST = 1  # risks hardly compress, however long it is tried

OWN_TYPES: dict[type[Stored], type] = {
    stored.Use: Use,
    stored.Finding: Finding,
    stored.Handled: Handled,
    stored.Table: Table,
    stored.Observed: Observed,
    stored.Shaping: Shaping,
    stored.Dataset: Dataset,
    stored.Question: Question,
    stored.Inspection: Inspection,
    stored.Split: Split,
    stored.Fold: Fold,
    stored.Judged: Judged,
    stored.Plan: FoldPlan,
    stored.Tuning: Tuning,
    stored.Result: Result,
    stored.Selection: Selection,
    stored.Comparison: Comparison,
    stored.Variable: Variable,
    stored.Term: Term,
    stored.RegressionTable: RegressionTable,
    stored.Test: Test,
    stored.Sampling: Sampling,
    stored.Refitted: Refitted,
    stored.Metrics: Metrics,
    stored.AddedValue: AddedValue,
    stored.Marker: Marker,
    stored.MarkerTable: MarkerTable,
    stored.Curves: Curves,
    stored.SecondCohort: SecondCohort,
    stored.ForReport: ForReport,
    stored.TableKey: TableKey,
    stored.Run: SavedRun,
    stored.Tried: Tried,
    stored.Other: Other,
    stored.Source: Source,
    stored.Upload: Upload,
    stored.RunDifference: RunDifference,
    stored.Differences: Differences,
    stored.Sweep: SavedSweep,
    stored.Project: Project,
}
_VOCABULARY = Vocabulary(
    IN_MEMORY | OWN_TYPES,
    PROJECT_MEMBERS,
    nodes={
        stored.SharedTable: stored.Table,
        stored.SharedDataset: stored.Dataset,
        stored.SharedSplit: stored.Split,
        stored.SharedPlan: stored.Plan,
        stored.SharedVariable: stored.Variable,
    },
)


def save_project(project: Project) -> bytes:
    """The file's bytes, which hold patients' data."""
    writer = Writer(_VOCABULARY)
    return ARCHIVE.pack(writer.write(project), writer.parts, _QUICKEST)


def load_project(content: bytes) -> Project:
    with ARCHIVE.opening():
        _, parts = ARCHIVE.unpack(io.BytesIO(content))
        tree = msgspec.json.decode(parts[ARCHIVE.tree])
        project: Project = Reader(parts, _VOCABULARY).read(tree, stored.Project)
        for run in project.runs:
            _check(run.comparison)
    return project


def _check(comparison: Comparison) -> None:
    """Parts that do not belong together are found here, and not first on a page."""
    design, data = comparison.design, comparison.data
    if not comparison.results.keys() <= CATALOGUE.keys():
        raise LaterRelease
    shape = design.folds[-1].repeat + 1, len(design.scored)
    inner = [fold.calibrating.shape for fold in design.folds]
    if not len(data) == len(data.observed) == len(design.all_observed) or not all(
        result.held_out.shape == shape and [risks.shape for risks in result.inner_risks] == inner
        for result in comparison.results.values()
    ):
        raise ValueError
