"""The model that is being explained, and its explanation as it sharpens."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import plotly.graph_objects as go
import streamlit as st

from bccore.explanations.cohort import patient_values, sampled_rows, sharpen_cohort
from bccore.explanations.explanation import Explanation
from bccore.explanations.wording import precision_sentence
from bccore.models.model import Model
from bccore.plots.explain_cohort import SHOWN_COLUMNS
from bccore.server.workspace import Workspace
from bccore.ui.kept import kept
from bccore.ui.needs import choose_model
from bccore.ui.patient.source import send_patient
from bccore.ui.shell import go_to
from bccore.ui.widgets import Room, caption, chart, follow
from bccore.validation.comparison import Comparison

CLICK = "Click a point to open that patient."
FIRST_WAIT_SECONDS = 0.3
MOST_SHOWN_COLUMNS = 50


@dataclass(frozen=True, eq=False)
class Subject:
    workspace: Workspace
    comparison: Comparison
    model: Model
    shown_columns: int

    def live(self, draw: Callable[[Explanation], object]) -> None:
        """Draw the explanation as it stands, again as it sharpens, and say how precise it is."""
        # Coming back to a model that was finished before costs nothing.
        finished: list[Explanation] = self.workspace.remember(("explained", self.model), list)

        def steps() -> Iterator[Explanation]:
            for explanation in finished or sharpen_cohort(self.comparison.data, self.model):
                yield explanation
            finished[:] = [explanation]

        job = self.workspace.job("explain", self.model, steps)
        if job.latest is None:
            job.wait(FIRST_WAIT_SECONDS)

        def show() -> None:
            if explanation := job.latest:
                draw(explanation)
                precision = precision_sentence(explanation, len(self.comparison.data))
                caption(f"{'Still sharpening. ' * job.running}{precision}")
            elif job.running:
                st.progress(0, "Working out the first patients' contributions")

        follow(job, show)

    def patients_chart(self, figure: go.Figure, name: str, room: Room = "any") -> None:
        """A click on a point opens that patient on the Patient page."""
        event = chart(figure, name, room=room, on_select="rerun", selection_mode="points")
        for point in event.selection.points:
            data = self.comparison.data
            row = sampled_rows(data, self.model)[point["customdata"][0]]
            send_patient(self.workspace, self.model, patient_values(data, row))
            go_to("patient")


def choose_subject(workspace: Workspace, comparison: Comparison) -> Subject:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choose_model(workspace, comparison)
        with st.spinner("Fitting the model on all rows"):
            model = workspace.model(comparison, name)
        shown = SHOWN_COLUMNS
        if len(model.schema.columns) > SHOWN_COLUMNS:
            shown = kept(
                *(workspace, st.number_input, "Columns shown", SHOWN_COLUMNS),
                min_value=1,
                max_value=MOST_SHOWN_COLUMNS,
                step=5,
                width=150,
            )
    return Subject(workspace, comparison, model, shown)
