"""The gene test's input and settings, and its run in the background."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st
from cachetools import LRUCache

from bccore.cohorts.loading import inspect_table, load_table
from bccore.cohorts.sources import is_at_hand
from bccore.compute.progress import Progress
from bccore.data.dataset import Dataset
from bccore.errors import BccoreError
from bccore.files.table import Table
from bccore.files.words import counted
from bccore.genomics.analysis import GeneTest, run_gene_test
from bccore.genomics.columns import PAPERS_PANEL
from bccore.genomics.loading import GeneColumns, load_genes
from bccore.genomics.stages import Plan
from bccore.genomics.table import GeneTable
from bccore.genomics.wording import origin_sentence, stage_names
from bccore.phrases import listing
from bccore.server.jobs import Job
from bccore.server.workspace import Workspace
from bccore.store.project import TableKey
from bccore.ui.genes.results import FUNNEL
from bccore.ui.needs import need_data
from bccore.ui.widgets import (
    bound,
    caption,
    follow,
    plain,
    progress_bar,
    say,
    show_error,
    show_findings,
)

QUESTION = (
    "A gene assay is costly and takes weeks. How much of it can be told from the clinical record? "
    "This page predicts a panel of genes from the record, and tests that on held-out patients."
)
_FUNNEL, _PAPER, _OWN = "Chosen by the funnel", "The paper's five", "Named by me"
_SOURCES_HELP = (
    "The panel is the few genes to be predicted. The funnel narrows all genes down to a panel in "
    "three steps. The paper is Gupta et al.'s gene test, which Learn reproduces under Papers."
)
_RUNS_HELP = "Names with commas between them. FIRST:LAST stands for a run of columns."


@dataclass(eq=False)
class Setup:
    """What the user has chosen for one table. It holds one copy of the expression, not many."""

    of: TableKey | None
    columns: GeneColumns = field(default_factory=GeneColumns)
    matrix: Table | None = None
    uploads: int = 0
    refusal: BccoreError | None = None  # of the last upload
    source: str = _FUNNEL
    named: tuple[str, ...] = ()
    sizes: tuple[int, int, int] = Plan.sizes
    pca: bool = Plan.pca
    loaded: tuple[object, GeneTable | BccoreError] | None = None
    asked: tuple[GeneTable, Plan, object] | None = None  # the last token lets a run be repeated
    finished: LRUCache = field(default_factory=lambda: LRUCache(6))

    def table(self, data: Dataset) -> GeneTable | BccoreError:
        key = data, self.columns, self.matrix
        if self.loaded is None or self.loaded[0] != key:
            self.loaded = self.asked = None
            self.finished.clear()
            try:
                self.loaded = key, load_genes(data, self.columns, self.matrix)
            except BccoreError as error:
                self.loaded = key, error.detached()
        return self.loaded[1]

    def plan(self, workspace: Workspace) -> Plan:
        panel = {_FUNNEL: (), _PAPER: PAPERS_PANEL, _OWN: self.named}[self.source]
        recipe = workspace.recipe
        plan = Plan(panel, folds=recipe.folds, repeats=recipe.repeats, seed=recipe.seed)
        return plan if panel else replace(plan, sizes=self.sizes, pca=self.pca)


def need_gene_test(workspace: Workspace) -> GeneTest:
    """The controls, and the result for what they say. The page stops until there is one."""
    if workspace.inspection is None:
        say(QUESTION)
        _metabric_button(workspace)
        caption(
            "METABRIC is a public cohort with 489 genes. Or load your own table on the Data page; "
            "if its genes are in a second file, you can then add that here."
        )
        st.stop()
    data = need_data(workspace)
    setup = _setup(workspace)
    with st.spinner("Finding the genes"):
        table = setup.table(data)
    if isinstance(table, BccoreError):
        if workspace.jobs.get("genes"):
            workspace.jobs.pop("genes")[1].cancel()
        say(QUESTION)
        st.info(plain(table.problem if setup.matrix is None else table))
        _choose_input(setup)
        _metabric_button(workspace)
        st.stop()

    _controls(workspace, setup, table)
    show_findings(finding for finding in table.findings if finding.severity != "note")
    _warn_of_the_audit(data)
    if setup.source == _OWN and not setup.named:
        st.info("Type the panel's genes, with commas between them.")
        st.stop()
    plan = setup.plan(workspace)
    table.positions(plan.panel)
    if plan not in setup.finished:
        _await(workspace, setup, table, plan)
    caption(origin_sentence(setup.finished[plan]))
    return setup.finished[plan]


def _warn_of_the_audit(data: Dataset) -> None:
    for finding in data.findings:
        if finding.code == "horizon-unset":
            message = (
                f"This predicts the event at any time. If '{finding.column}' is the follow-up "
                "time, confirm it on the Data page to predict the risk by a horizon."
            )
            st.warning(plain(message))
    show_findings(finding for finding in data.findings if finding.severity == "serious")


def _setup(workspace: Workspace) -> Setup:
    """Another table's matrix and corrections must not be applied to this one."""
    setup = workspace.state.get("genes")
    if setup is None or setup.of != workspace.table_key:
        setup = workspace.state["genes"] = Setup(workspace.table_key)
    return setup


def _ask(workspace: Workspace, setup: Setup, table: GeneTable) -> None:
    setup.asked = table, setup.plan(workspace), object()


def _await(workspace: Workspace, setup: Setup, table: GeneTable, plan: Plan) -> None:
    job: Job[Progress[GeneTest]] | None = None
    if setup.asked and setup.asked[:2] == (table, plan):
        start = partial(run_gene_test, table, plan, workspace.fitter)
        job = workspace.job("genes", setup.asked, start)
        if job.running:
            follow(job, lambda: progress_bar(job, cancel="genes"))
            caption("You can use the other pages meanwhile.")
            st.stop()
        if job.result:
            setup.finished[plan] = job.result
            return
    say(QUESTION)
    if not plan.panel:
        stages = ", then ".join(f"{size:,}" for size in plan.sizes)
        say(f"The funnel chooses that panel in three steps, which keep at most {stages} genes.")
    _describe(table)
    if job and job.error:
        show_error(job.error)
    st.button("Run the gene test", type="primary", on_click=_ask, args=(workspace, setup, table))
    st.stop()


def _metabric_button(workspace: Workspace) -> None:
    download = "" if is_at_hand("metabric") else " (downloads it)"
    instead = f", in place of {workspace.table.name}" if workspace.table else ""
    label = plain(f"Run it on METABRIC{download}{instead}")
    if not st.button(label, type="secondary" if instead else "primary"):
        return
    with st.spinner("Reading METABRIC"):
        cohort = load_table("metabric")
        workspace.open_table(cohort, inspect_table(cohort))
    data = need_data(workspace)
    setup = workspace.state["genes"] = Setup(workspace.table_key, source=_PAPER)
    if isinstance(table := setup.table(data), GeneTable):
        _ask(workspace, setup, table)
    st.rerun()


def _controls(workspace: Workspace, setup: Setup, table: GeneTable) -> None:
    sources = [_FUNNEL, *[_PAPER] * table.has(PAPERS_PANEL), _OWN]
    if setup.source not in sources:
        setup.source = _FUNNEL

    def choose(source: str) -> None:
        setup.source = source
        if source == _PAPER:
            _ask(workspace, setup, table)

    def name(text: str) -> None:
        setup.named = _split(text)
        if setup.named:
            _ask(workspace, setup, table)

    with st.container(horizontal=True, vertical_alignment="center"):
        hidden = {"label_visibility": "collapsed"}
        st.markdown("Panel of genes", help=_SOURCES_HELP, width="content")
        bound(
            st.segmented_control,
            "Panel of genes",
            "genes source",
            setup.source,
            choose,
            options=sources,
            required=True,
            **hidden,
        )
        if setup.source == _OWN:
            text, example = ", ".join(setup.named), ", ".join(table.genes[:3])
            options = {"placeholder": f"Such as {example}", "width": 300, **hidden}
            bound(st.text_input, "The panel's genes", "genes named", text, name, **options)
        if setup.source == _FUNNEL:
            with st.popover("Funnel settings", type="tertiary"):
                _choose_sizes(setup)
        with st.popover("Genes and clinical record", type="tertiary"):
            _describe(table)
            _choose_input(setup)


def _choose_sizes(setup: Setup) -> None:
    caption(FUNNEL)
    label = "End with the paper's PCA step"
    bound(st.checkbox, label, "genes pca", setup.pca, partial(setattr, setup, "pca"))
    with st.form("genes sizes", border=False):
        first, second, third = (
            st.number_input(f"Genes kept by {stage}", min_value=1, value=size)
            for stage, size in zip(stage_names(setup.pca), setup.sizes, strict=True)
        )
        if st.form_submit_button("Use these sizes"):
            try:
                setup.sizes = Plan(sizes=(first, second, third)).sizes
            except BccoreError as error:
                show_error(error)


def _describe(table: GeneTable) -> None:
    record = [column.title for column in table.clinical.predictors]
    st.markdown(f"**{counted(len(table.genes), 'gene')}:** {plain(listing(table.genes, most=8))}.")
    st.markdown(f"**Clinical record:** {plain(listing(record, most=40))}.")
    show_findings(finding for finding in table.findings if finding.severity == "note")


def _choose_input(setup: Setup) -> None:
    def correct(label: str, part: str, widget: Callable[..., object], **options: object) -> None:
        value = getattr(setup.columns, part)
        is_text = isinstance(value, tuple)

        def store(new: str) -> None:
            setup.columns = replace(setup.columns, **{part: _split(new) if is_text else new})  # type: ignore[arg-type]

        shown = ", ".join(value) if is_text else value
        bound(widget, label, f"genes {part}", shown, store, **options)

    with st.container(horizontal=True):
        correct("Count these columns as genes", "added", st.text_input, help=_RUNS_HELP)
        correct("Do not count these as genes", "removed", st.text_input, help=_RUNS_HELP)
    why = "Such as PAM50. They need the assay that this test is meant to replace."
    correct("Count results of a gene assay as clinical", "subtypes", st.checkbox, help=why)
    if setup.matrix is not None:
        label = plain(f"Remove {setup.matrix.name}")
        st.button(label, on_click=setattr, args=(setup, "matrix", None), icon=":material/close:")
        return
    label = "An expression matrix, with a row for each gene and a column for each sample"
    # A new key empties the box, which frees the file's bytes.
    if file := st.file_uploader(label, key=f"genes matrix {setup.uploads}"):
        setup.uploads, setup.refusal = setup.uploads + 1, None
        try:
            with st.spinner("Reading the matrix"):
                setup.matrix = load_table(file.getvalue(), file.name)
        except BccoreError as error:
            setup.refusal = error.detached()
        st.rerun()  # or the next file would go to a box that no longer exists
    if setup.refusal:
        show_error(setup.refusal)


def _split(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))
