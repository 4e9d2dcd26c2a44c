"""Building the shown run's report, and its preview and downloads."""

from dataclasses import replace

import streamlit as st

from bccore.analyses.summary import Analysis, summarise
from bccore.phrases import joined
from bccore.reports.results import usual_groupings
from bccore.reports.study import StudyReport
from bccore.server.runs import Run
from bccore.server.workspace import Workspace
from bccore.ui.analyses.common import for_report
from bccore.ui.kept import PREFIX
from bccore.ui.needs import choose_model
from bccore.ui.widgets import answer, bound, caption, follow, progress_bar
from bccore.validation.comparison import Comparison

_SLOT, _SUBGROUPS = "report", f"{PREFIX}report subgroups"
_MOST_SUBGROUPS, _MOST_OFFERED = 8, 500


def show_report(workspace: Workspace, comparison: Comparison) -> None:
    run = workspace.run
    assert run is not None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choose_model(workspace, comparison)
        columns = _choose_subgroups(workspace, comparison)
    others = workspace.others_tried(run)
    analyses = _ticked_analyses(workspace, run)
    key = comparison, name, columns, others, analyses

    def start() -> None:
        if job and job.error:  # or the failed job would be taken for this one
            del workspace.jobs[_SLOT]
        report = StudyReport(
            comparison, run.choices, name, others, workspace.fitter, columns, analyses=analyses
        )
        workspace.job(_SLOT, key, report.steps).wait(1)

    built, job = workspace.jobs.get(_SLOT, (None, None))
    job = job if built == key else None
    html = job.result if job else None
    with st.container(horizontal=True, vertical_alignment="center"):
        if html:
            _download("Download the report", html, "bccore-report.html", "text/html", primary=True)
        else:
            running = job is not None and job.running
            st.button("Build the report", type="primary", on_click=start, disabled=running)
        recipe = _recipe_json(run, comparison)
        _download("Download the recipe", recipe, "bccore-recipe.json", "application/json")
    if html:
        caption("For a PDF, open the downloaded report in a browser and print it.")
        st.iframe(html, height=720, alt="Preview of the report")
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
    chosen = workspace.state.get(_SUBGROUPS, usual)
    return tuple(
        bound(
            st.multiselect,
            "Subgroups by",
            _SUBGROUPS,
            chosen if set(chosen) <= set(titles) else usual,
            lambda names: workspace.state.update({_SUBGROUPS: names}),
            options=list(titles),
            format_func=titles.get,
            max_selections=_MOST_SUBGROUPS,
            placeholder="No subgroups",
            help="The report shows how well the model does within each group of these columns.",
            width=560,
        )
    )


def _recipe_json(run: Run, comparison: Comparison) -> bytes:
    """A cancelled run is repeated with the models that it finished."""
    models = run.recipe.models if comparison.complete else tuple(comparison.results)
    return replace(run.choices, recipe=replace(run.recipe, models=models)).to_json()


def _download(
    label: str, content: str | bytes, file: str, mime: str, primary: bool = False
) -> None:
    st.download_button(
        label,
        lambda: content,
        file,
        mime,
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )
