"""What the analyses' tabs share: menus of columns, the wait, and the way a result is laid out."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import streamlit as st

from bccore.analyses.summary import Analysis, Summary, summarise
from bccore.compute.progress import Steps
from bccore.data.dataset import Dataset
from bccore.reports.document import Document
from bccore.server.workspace import Workspace
from bccore.ui.kept import kept
from bccore.ui.report.word import word_button
from bccore.ui.widgets import answer, bound, follow, plain, progress_bar, show_findings, table
from bccore.workflows.analysing import Study, plain_recipe
from bccore.workflows.options import find_option

T = TypeVar("T")

_MOST_OFFERED = 2000
_PATIENCE = 1.5  # seconds before a progress bar is drawn


def study_of(workspace: Workspace, data: Dataset) -> Study:
    assert workspace.table is not None and workspace.inspection is not None
    return Study(workspace.table, workspace.inspection.roles, data, plain_recipe(workspace.recipe))


def offered(study: Study) -> dict[str, str]:
    """Names and titles: the predictors, and then the columns that models leave out."""
    columns = sorted(study.data.columns, key=lambda c: (c.role != "predictor", not c.label))
    return {c.name: c.title for c in columns[:_MOST_OFFERED] if study.can_use(c.name)}


def choose_columns(
    workspace: Workspace, study: Study, option: str, key: str, default: list[str], **more: Any
) -> tuple[str, ...]:
    titles, label = offered(study), find_option(option).label
    more |= {"options": list(titles), "format_func": titles.get, "select_all": False, "wrap": True}
    return tuple(kept(workspace, st.multiselect, label, default, f"{key} {option}", **more))


def computed(
    workspace: Workspace, study: Study, slot: str, key: Hashable, start: Callable[[], Steps[T]]
) -> T | None:
    """The result, or else None under its progress or its error."""
    job = workspace.job(slot, (study.data, study.recipe, key), start)
    job.wait(_PATIENCE)
    if job.running or job.result is None:
        follow(job, lambda: progress_bar(job))
        return None
    return job.result


def show_result(
    workspace: Workspace,
    source: Dataset,
    result: Analysis,
    above: Callable[[], object] = lambda: None,
    below: Callable[[], object] = lambda: None,
    tooltips: Mapping[str, str] | None = None,
) -> None:
    """`source` is the dataset whose report may hold the result."""
    summary = workspace.remember(("summary", result), lambda: summarise(result))
    answer(summary.sentence)
    show_findings(f for f in result.data.findings if f.code == "overruled")
    above()
    table(summary.frame, summary.title, most_rows=40, tooltips=tooltips)
    key, chosen = _as_read(summary), for_report(workspace, source)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        word_button(lambda: _document(result), type(result).__name__.lower())
        bound(
            st.checkbox,
            "Include this in the report",
            f"report {type(result).__name__}",
            key in chosen,
            lambda wanted: chosen.update({key: result}) if wanted else chosen.pop(key, None),
        )
    st.caption("\n".join(f"- {plain(note)}" for note in summary.notes))
    below()


def _document(result: Analysis) -> Document:
    from bccore.reports.analyses import analysis_sections

    title, rows = f"An analysis of {result.data.outcome.title}", f"{len(result.data):,} rows."
    return Document(title, rows, analysis_sections([result]))


def for_report(workspace: Workspace, data: Dataset) -> dict[Hashable, Analysis]:
    """What the user has ticked, for these rows and this outcome."""
    return workspace.state.setdefault(f"analyses for the report of {data.fingerprint}", {})


def add_to_report(workspace: Workspace, data: Dataset, result: Analysis) -> None:
    for_report(workspace, data)[_as_read(summarise(result))] = result


def _as_read(summary: Summary) -> Hashable:
    """Results that read the same are the same, though they were computed twice."""
    return summary.sentence, summary.frame.to_csv()
