"""The page for one model, wherever that model came from."""

from html import escape
from pathlib import Path

import streamlit as st

from bccore.models.model import Model
from bccore.patients.scoring import Scored, Values, one_patient, score_patients
from bccore.patients.what_if import example_patient
from bccore.reports.patient import risk_card
from bccore.reports.patient_wording import percent
from bccore.server.workspace import Workspace
from bccore.ui.patient import details
from bccore.ui.patient.file import file_section
from bccore.ui.patient.form import MOST_FIELDS, form_values, patient_form
from bccore.ui.widgets import caption, part, plain, say, sections
from bccore.validation.comparison import Comparison

SHORT_FORM_FIELDS = 18
PATIENT = "patient"  # in the workspace's state: the form's values, by column name


def patient_page(workspace: Workspace, model: Model, comparison: Comparison | None = None) -> None:
    """It needs no table in the workspace. A comparison adds what its other models say."""
    st.html(Path(__file__).with_name("page.css"))
    sections(
        "patient",
        {
            "One patient": lambda: _one_patient(workspace, model, comparison),
            "A file of patients": lambda: file_section(workspace, model),
        },
    )


@part
def _one_patient(workspace: Workspace, model: Model, comparison: Comparison | None) -> None:
    if (count := len(model.fields.schema.columns)) > MOST_FIELDS:
        st.info(
            f"This model takes {count:,} fields, too many for a form. Give it "
            "a file of patients, or select fewer columns and train again."
        )
        return
    kept = workspace.state.setdefault(PATIENT, {})
    example = workspace.remember(("example patient", model), lambda: example_patient(model))

    def fill(values: Values) -> None:
        kept.clear()
        kept.update(values)

    # The risk is drawn first, then the form, and the slower reasons last.
    values = form_values(model.fields.schema, kept)
    scored = score_patients(model, one_patient(model.fields.schema, values))
    halves = st.grid(2, min_column_width=400, gap="medium")
    form = halves.container(key="patient-form", gap="xsmall")
    # A long form leaves room for the reasons beside it. By a short one, the risk stays in sight.
    is_long = count > SHORT_FORM_FIELDS
    side = halves.container(key=None if is_long else "patient-side")
    card = side.container(key="patient-risk", border=True)
    with card:
        if scored.refused[0]:
            _refusal(scored, entered=any(value is not None for value in values.values()))
        else:
            reminder = f'<p class="risk-reminder">Risk: {escape(percent(scored.risk[0]))}</p>'
            st.html(risk_card(scored) + reminder)
    with form:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Fill in an example", on_click=fill, args=(example,))
            st.button("Clear the form", on_click=fill, args=({},), type="tertiary")
        patient_form(model.fields.schema, kept, "patient", model.fields.profile)
    if scored.refused[0]:
        details.about_model(model)
        return

    others = details.other_models(workspace, comparison)
    with card.container(horizontal=True, vertical_alignment="center"):
        details.summary_button(scored, others, values == example)
        if values == example:
            caption("This is a made-up example, not a real patient.")
    lower = st.grid(2, min_column_width=400, gap="medium")
    with (side if is_long else lower).container():
        details.reasons(scored)
    with lower.container():
        details.what_if_section(scored)
    with lower.container():
        details.about_model(model, float(scored.risk[0]))
    if others:
        with lower.container():
            details.agreement(scored, others)


def _refusal(scored: Scored, entered: bool) -> None:
    st.markdown(f"**Risk of {plain(scored.model.outcome.title)}**")
    if not entered:
        say(
            "No risk is shown until something is entered. Fill in what is known about the "
            "patient, and leave the rest as unknown."
        )
        return
    for finding in scored.findings(0):
        if finding.severity == "serious":
            remedy = "" if finding.column is None else " Correct it, or clear the field."
            st.error(plain(f"No risk can be given. {finding.message}{remedy}"))
