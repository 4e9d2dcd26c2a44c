"""One paper: as published, by its own protocol, and validated honestly."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from bccore.compute.progress import Progress
from bccore.evaluation.statistic import Statistic
from bccore.plots.studies import three_ways_figure
from bccore.server.jobs import Job
from bccore.server.workspace import Workspace
from bccore.studies import wording
from bccore.studies.registry import load_study
from bccore.studies.study import Reproduction, Row, Study
from bccore.ui.widgets import (
    answer,
    caption,
    chart,
    follow,
    plain,
    progress_bar,
    say,
    sections,
    table,
)

ROWS_AT_ONCE = 12
_TOOLTIPS = {
    wording.PUBLISHED: "Cited from the paper; empty where the text at hand does not give it.",
    wording.REPRODUCED: "Computed here as the paper describes, flaws included.",
    wording.SPREAD: "The middle 95% of that figure over random splits.",
    wording.HONEST: "The same method, with nothing learned from a row that is scored.",
}


def show_paper(workspace: Workspace, name: str) -> None:
    study, slot = load_study(name), f"study {name}"
    answer(f"The claim: {study.claim}")

    def start() -> None:
        workspace.jobs.pop(slot, None)
        workspace.job(slot, name, lambda: study.run(workspace.fitter.workers))

    job = workspace.jobs[slot][1] if slot in workspace.jobs else None
    if job is not None:
        job.wait(0.1)
        follow(job, partial(_progress, study, job, _computed(job)))
    result = (job and job.result) or Reproduction()
    if job is not None and job.cancelled:
        st.warning("This run was cancelled. Only the figures that were finished are shown.")
    for sentence in result.skipped:
        st.warning(plain(sentence))
    if job is None or (not job.running and (job.cancelled or job.error or result.skipped)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Run the paper's protocol", type="primary", on_click=start)
            caption("It takes a minute or two, and downloads any public cohort that it lacks.")
    results = {"Results": partial(_results, study, result.rows)} if result.rows else {}
    notes = {"Where the gaps come from": partial(_gaps, study), "Methods": partial(_methods, study)}
    sections(f"{slot} {bool(results)}", results | notes)
    caption(study.citation)


def _computed(job: Job[Progress[Reproduction]]) -> tuple[Row, ...]:
    return job.result.rows if job.result else ()


def _progress(study: Study, job: Job[Progress[Reproduction]], drawn: tuple[Row, ...]) -> None:
    if job.running and _computed(job) != drawn:
        st.rerun()  # more rows are filled in than the page shows
    progress_bar(job, cancel="study")
    if row := wording.headline_row(study, drawn):
        _headline(row)


def _headline(row: Row) -> None:
    spread = wording.show_range(*row.spread, row.metric) if row.spread else ""
    interval = wording.show_range(row.honest.lower, row.honest.upper, row.metric)
    figures = (
        (wording.PUBLISHED, row.published, row.source),
        (wording.REPRODUCED, row.reproduced, spread and f"{wording.SPREAD}: {spread}"),
        (wording.HONEST, row.honest.estimate, interval and f"95% interval: {interval}"),
    )
    for column, (label, value, detail) in zip(st.columns(3), figures, strict=True):
        with column.container(gap=None):
            st.metric(label, wording.show_figure(value, row.metric) or None, help=_TOOLTIPS[label])
            caption(detail)


def _results(study: Study, rows: Sequence[Row]) -> None:
    everything, headline = rows, wording.headline_row(study, rows) or rows[0]
    with st.container(horizontal=True):
        for field in ("dataset", "metric", "model"):
            rows = _narrowed(study, rows, field, getattr(headline, field))
    metric = rows[0].metric
    frame = wording.rows_table(study, rows)
    columns = {
        wording.PUBLISHED: [Statistic(row.published) for row in rows],
        wording.REPRODUCED: [Statistic(row.reproduced, *(row.spread or ())) for row in rows],
        wording.HONEST: [row.honest for row in rows],
    }
    labels = list(frame["Scenario"] + ": " + frame["Model"])
    if frame["Model"].nunique() == 1:
        labels = list(frame["Scenario"])
    x_title, percent = wording.label(study, metric), wording.is_percentage(metric)
    chart(
        three_ways_figure(labels, columns, x_title, percent),
        "Published and computed figures",
        room="wide",
    )
    caption(f"Bars span 95% of splits, or the 95% interval. {wording.CAUTION}")
    table(
        frame.drop(columns=["Dataset", "Metric"]),
        f"{study.title} paper",
        tooltips=_TOOLTIPS,
        download=lambda: wording.rows_table(study, everything),
    )
    caption(f"{wording.HONEST}: {study.validation}")


def _narrowed(study: Study, rows: Sequence[Row], field: str, usual: str) -> Sequence[Row]:
    """The rows with the chosen dataset, metric or model. Where they all fit, no model is chosen."""
    options = list(dict.fromkeys(getattr(row, field) for row in rows))
    if len(options) == 1 or (field == "model" and len(rows) <= ROWS_AT_ONCE):
        return rows
    if field == "model":
        options = ["All", *options]
    chosen = st.selectbox(
        field.capitalize(),
        options,
        options.index(usual) if usual in options else 0,
        format_func=partial(wording.label, study),
        key=f"{study.title} {field}",
        width=240,
    )
    return [row for row in rows if chosen in ("All", getattr(row, field))]


def _gaps(study: Study) -> None:
    for note in study.gaps:
        st.markdown(f"**{plain(note.title)}.** {plain(note.text)}")


def _methods(study: Study) -> None:
    for title, text in ((wording.REPRODUCED, study.protocol), (wording.HONEST, study.validation)):
        st.markdown(f"**{title}.** {plain(text)}")
    say("What the paper leaves open, and what is done here:")
    st.markdown("\n".join(f"- {plain(detail)}" for detail in study.left_open))
