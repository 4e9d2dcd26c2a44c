"""Building the shown run's report, and its preview and downloads."""

from dataclasses import replace

import streamlit as st

from bccore.analyses.summary import Analysis, summarise
from bccore.phrases import joined
from bccore.plots.images import Format
from bccore.plots.paper import Width
from bccore.reports.document import Document
from bccore.reports.results import usual_groupings
from bccore.reports.study import StudyReport
from bccore.server.runs import Run
from bccore.server.workspace import Workspace
from bccore.store.project import TableKey
from bccore.ui.analyses.common import for_report
from bccore.ui.evaluate.second import last_second_cohort
from bccore.ui.kept import kept
from bccore.ui.needs import choose_model
from bccore.ui.report.word import word_button
from bccore.ui.widgets import (
    answer,
    caption,
    download,
    follow,
    image_menu,
    plain,
    progress_bar,
)
from bccore.validation.comparison import Comparison
from bccore.validation.external import SecondCohort

_SLOT = "report"
_MOST_SUBGROUPS, _MOST_OFFERED = 8, 500


def show_report(workspace: Workspace, comparison: Comparison) -> None:
    run = workspace.run
    assert run is not None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choose_model(workspace, comparison)
        columns = _choose_subgroups(workspace, comparison)
    others = workspace.others_tried(run)
    analyses = _ticked_analyses(workspace, run)
    second = _second_cohort(workspace, run)
    key = comparison, name, columns, others, analyses, second

    def start() -> None:
        if job and job.error:  # or the failed job would be taken for this one
            del workspace.jobs[_SLOT]
        report = StudyReport(
            comparison, run.choices, name, others, workspace.fitter, columns, analyses, second
        )
        workspace.job(_SLOT, key, report.steps).wait(1)

    built, job = workspace.jobs.get(_SLOT, (None, None))
    job = job if built == key else None
    document = job.result if job else None
    with st.container(horizontal=True, vertical_alignment="center"):
        if document:
            _downloads(document)
        else:
            running = job is not None and job.running
            st.button("Build the report", type="primary", on_click=start, disabled=running)
        recipe = _recipe_json(run, comparison)
        download("Download the recipe", lambda: recipe, "recipe.json", "application/json")
    if document:
        caption(
            "For a PDF, open the downloaded report in a browser and print it. The Word file and "
            "the figures take some seconds to draw."
        )
        st.iframe(document.html, height=720, alt="Preview of the report")
    elif job:
        follow(job, lambda: progress_bar(job))
    else:
        answer(
            "The report is one file for a paper or a colleague: the patients, the methods, the "
            "results with their figures, the limitations, and the TRIPOD+AI checklist that "
            "journals ask for. It opens offline, and holds no patient's data."
        )
        caption(
            "It uses the run's threshold rule, as the leaderboard does. The recipe holds every "
            "choice behind the run, and gives the same numbers again from the same table."
        )


def _downloads(document: Document) -> None:
    def figures(kind: Format, width: Width) -> bytes:
        from bccore.reports.word import figures_zip

        return figures_zip(document, kind, width)

    html = document.html
    download("Download the report", lambda: html, "report.html", "text/html", type="primary")
    word_button(lambda: document, "report")
    image_menu("Download the figures", "report", figures, "bccore-figures", zipped=True)


def _second_cohort(workspace: Workspace, run: Run) -> SecondCohort | None:
    second = last_second_cohort(workspace, run.data)
    if second is None:
        caption("To add an external validation, first choose “A second cohort” on Evaluate.")
        return None
    name = second.table.name + TableKey.of(second.table, None).of_sheet
    label = plain(f"Include the external validation on {name}")
    return second if kept(workspace, st.checkbox, label, True, "report second cohort") else None


def _ticked_analyses(workspace: Workspace, run: Run) -> tuple[Analysis, ...]:
    ticked = for_report(workspace, run.data)
    if ticked:
        titles = joined(summarise(each).title for each in ticked.values())
        with st.container(horizontal=True, vertical_alignment="center"):
            caption(f"From the Analyses page: {titles}.")
            st.button("Leave these out", type="tertiary", on_click=ticked.clear)
    return tuple(ticked.values())


def _choose_subgroups(workspace: Workspace, comparison: Comparison) -> tuple[str, ...]:
    data = comparison.data
    usual = workspace.remember(("usual groupings", data), lambda: usual_groupings(data))
    possible = [column for column in data.columns if column.makes_subgroups]
    offered = [*possible[:_MOST_OFFERED], *map(data.column, usual)]
    titles = {column.name: column.title_with_unit for column in offered}
    return tuple(
        kept(
            *(workspace, st.multiselect, "Subgroups by", usual, "report subgroups"),
            options=list(titles),
            format_func=titles.get,
            max_selections=_MOST_SUBGROUPS,
            placeholder="No subgroups",
            help="The report shows how well the model does within each group of these columns.",
            width=480,
        )
    )


def _recipe_json(run: Run, comparison: Comparison) -> bytes:
    """A cancelled run is repeated with the models that it finished."""
    models = run.recipe.models if comparison.complete else tuple(comparison.results)
    return replace(run.choices, recipe=replace(run.recipe, models=models)).to_json()
