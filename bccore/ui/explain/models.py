"""Whether the run's models rely on the same columns."""

import streamlit as st

from bccore.explanations.cohort import compare_importances
from bccore.explanations.wording import consensus_sentence
from bccore.plots.explain_cohort import importances_figure
from bccore.ui.explain.subject import Subject
from bccore.ui.widgets import answer, caption, chart, follow, table


def across_models(subject: Subject) -> None:
    workspace, comparison = subject.workspace, subject.comparison
    names = list(comparison.results)
    if len(names) < 2:
        st.info("This run has one model. Train more on the Compare page to set them side by side.")
        return
    models = (workspace.model(comparison, name) for name in names)
    job = workspace.job(
        "explain models", comparison, lambda: compare_importances(comparison.data, models)
    )

    def draw() -> None:
        found = job.latest
        if job.running:
            done = found.table.shape[1] if found else 0
            st.progress(done / len(names), f"Explained {done} of {len(names)} models")
        elif found:
            answer(consensus_sentence(found))
        if found is None:
            return
        chart(
            importances_figure(found, subject.shown_columns),
            "Importance in each model",
            room="grid",
        )
        caption(
            f"The average size of each column's contribution, in percentage points, for the same "
            f"{found.patients:,} patients. Where columns carry the same information, models are "
            "free to lean on different ones."
        )
        if not job.running:
            with st.expander("All columns, as a table"):
                frame = (100 * found.table).round(2).rename(index=found.titles)
                table(frame.reset_index(names="Column"), "Importance by model")

    follow(job, draw)
