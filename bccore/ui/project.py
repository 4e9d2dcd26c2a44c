"""Saving a workspace as one file, and opening that again."""

from collections.abc import Callable, Iterator

import streamlit as st

from bccore.data.review import open_questions
from bccore.errors import BccoreError
from bccore.server.runs import Run, Sweep
from bccore.server.workspace import Workspace
from bccore.store.project import ForReport, Project, Upload
from bccore.store.project_file import EXTENSION, load_project, save_project
from bccore.ui.analyses.common import add_to_report, for_report
from bccore.ui.data.draft import Shown, opened_table, show_table
from bccore.ui.evaluate.second import last_second_cohort, note_second_cohort
from bccore.ui.kept import kept_values
from bccore.ui.widgets import caption, guarded, say


def project_of(workspace: Workspace) -> Project | None:
    shown = opened_table(workspace)
    if shown is None:
        return None
    return Project(
        source=shown.source,
        table=shown.table,
        inspection=shown.inspection,
        accepted=shown.accepted if workspace.waiting else open_questions(shown.inspection),
        recipe=workspace.recipe,
        runs=tuple(filter(None, (run.saved() for run in workspace.runs))),
        shown=workspace.run.number if workspace.run else None,
        model_name=workspace.model_name,
        tried=tuple(sorted(workspace.tried, key=repr)),
        for_reports=tuple(_for_reports(workspace)),
        uploads={key: held for key, held in workspace.state.items() if isinstance(held, Upload)},
        sweep=workspace.sweep.saved() if workspace.sweep else None,
        settings=kept_values(workspace),
    )


def _for_reports(workspace: Workspace) -> Iterator[ForReport]:
    datasets = filter(None, [workspace.data, *(run.data for run in workspace.runs)])
    for data in {each.fingerprint: each for each in datasets}.values():
        analyses, second = for_report(workspace, data), last_second_cohort(workspace, data)
        if analyses or second:
            yield ForReport(data, tuple(analyses.values()), second)


def workspace_of(project: Project) -> Workspace:
    workspace = Workspace(tried=set(project.tried), state={**project.uploads, **project.settings})
    show_table(
        workspace, Shown(project.source, project.table, project.inspection, project.accepted)
    )
    workspace.recipe, workspace.model_name = project.recipe, project.model_name
    workspace.runs = [Run.restored(saved) for saved in project.runs]
    workspace.run = next((run for run in workspace.runs if run.number == project.shown), None)
    workspace.sweep = Sweep.restored(project.sweep) if project.sweep else None
    for each in project.for_reports:
        for analysis in each.analyses:
            add_to_report(workspace, each.data, analysis)
        if each.second:
            note_second_cohort(workspace, each.data, each.second)
    return workspace


@st.dialog("Save my work")
@guarded()
def save_dialog(workspace: Workspace) -> None:
    project = project_of(workspace)
    if project is None:
        say("There is nothing to save yet. Choose a table on the Data page.")
        return
    runs = {0: "no run yet", 1: "one run"}.get(len(project.runs), f"{len(project.runs)} runs")
    say(f"One file with your table, your choices, any second cohort or sweep, and {runs}.")
    caption(
        "It does not keep patients entered on the Patient page, the results on Genes and Learn, "
        "or analyses that are not ticked for the report."
    )
    st.warning(
        "This file holds patients' data: the whole of each file that you uploaded, without "
        "encryption. Keep it as safely as you keep those."
    )
    if any(run.job.running for run in workspace.runs):
        caption("Training is still going on. Only the models that have finished are saved.")
    with st.spinner("Packing"):
        content = save_project(project)
    if len(content) > st.get_option("server.maxUploadSize") * 2**20:
        raise BccoreError("This project is larger than an upload may be, so it would not open.")
    st.download_button(
        f"Download the project ({max(len(content) / 1e6, 0.1):,.1f} MB)",
        content,
        f"{project.table.name.rsplit('.', 1)[0]}.{EXTENSION}",
        "application/octet-stream",
        on_click="ignore",
        type="primary",
    )


@st.dialog("Open saved work")
@guarded()
def open_dialog(current: Workspace, take: Callable[[Workspace], None]) -> None:
    """A bad file changes nothing."""
    file = st.file_uploader("A file made by Save my work")
    if file is None:
        caption("Its results come back without training. No code in the file is run.")
        return
    with st.spinner("Opening the project"):
        workspace = workspace_of(load_project(file.getvalue()))
    if current.table is not None:
        st.warning("This takes the place of the table and the runs that you have now.")
        if not st.button("Replace them", type="primary"):
            return
    take(workspace)
