"""The page for one model, wherever that model came from."""

from html import escape
from pathlib import Path

import streamlit as st

from bccore.errors import BccoreError
from bccore.explanations.shapley import explain
from bccore.models.model import Model
from bccore.models.prevalence import lacks_prevalence
from bccore.patients.scoring import Scored, one_patient, score_patients
from bccore.reports import patient_wording as wording
from bccore.reports.patient import patient_summary, risk_card
from bccore.server.workspace import Workspace
from bccore.ui.patient import details
from bccore.ui.patient.desk import Entry, own_desk
from bccore.ui.patient.file import file_section
from bccore.ui.patient.form import MOST_FIELDS, entry_for, patient_form, result_of
from bccore.ui.patient.prevalence import ask_prevalence
from bccore.ui.widgets import part, plain, say, sections, show_error
from bccore.validation.comparison import Comparison

SHORT_FORM_FIELDS = 18
_SUMMARY_BUTTON = '<button class="patient-button patient-summary">Summary to print</button>'


def patient_page(workspace: Workspace, model: Model, comparison: Comparison | None = None) -> None:
    """It needs no table in the workspace. A comparison adds what its other models say."""
    st.html(Path(__file__).with_name("page.css"))
    if model.outcome.case_control:
        model = ask_prevalence(workspace, model)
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
    desk = own_desk(workspace)
    entry = entry_for(desk, model)
    page = st.container(key="patient-one")
    halves = page.grid(2, min_column_width=340, gap="medium")
    form = halves.container()
    # A long form leaves room for the reasons beside it. By a short one, the risk stays in sight.
    is_long = count > SHORT_FORM_FIELDS
    side = halves.container(key=None if is_long else "patient-side")

    # The risk is drawn first, then the form, and the slower reasons last.
    with side.container(key="patient-risk", border=True, gap=None):
        title = escape(model.outcome.title)
        st.html(f'<div class="patient-heading"><b>Risk of {title}</b>{_SUMMARY_BUTTON}</div>')
        with result_of(entry, "risk"):
            scored = _risk(model, entry)
    summary = ""
    if scored and entry.summary:
        others = details.fitted_others(workspace, comparison, scored)
        summary = patient_summary(scored, explain(model, scored.x), others, entry.example)
    with form:
        patient_form(workspace, desk, model, "patient form", summary)
    with side if is_long else page, result_of(entry, "details"):
        if scored:
            details.show_details(workspace, scored, comparison)
        else:
            st.header(f"The model: {model.title}", anchor=False)
            details.about_model(model)


def _risk(model: Model, entry: Entry) -> Scored | None:
    """Show the entry's risk, or say why it has none."""
    if entry.is_empty:
        say(
            "No risk is shown until something is entered. Fill in what is known about the "
            "patient, and leave the rest as unknown."
        )
        return None
    try:
        scored = score_patients(model, one_patient(model.fields.schema, entry.texts))
    except BccoreError as error:
        show_error(error)
        return None
    if scored.refused[0] or lacks_prevalence(model):
        _no_risk(scored)
        return None
    care = ", to be read with care" * bool(wording.cautions(scored))
    reminder = f"Risk: {wording.percent(scored.risk[0])}{care}{' (made up)' * entry.example}"
    st.html(f'{risk_card(scored, entry.example)}<p class="risk-reminder">{escape(reminder)}</p>')
    return scored


def _no_risk(scored: Scored) -> None:
    if not scored.refused[0]:
        say(f"No risk can be given without the prevalence. {wording.ratio_sentence(scored)}")
    for finding in scored.findings(0):
        if finding.severity == "serious":
            remedy = "" if finding.column is None else " Correct it, or clear the field."
            st.error(plain(f"No risk can be given. {finding.message}{remedy}"))
    for caution in wording.cautions(scored):
        st.warning(plain(caution))
