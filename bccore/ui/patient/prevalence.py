"""Asking for the prevalence, without which a case-control model gives no risk."""

import streamlit as st

from bccore.data.columns import Column
from bccore.errors import BccoreError
from bccore.models.model import Model
from bccore.models.prevalence import with_prevalence
from bccore.patients.scoring import one_patient, show_value
from bccore.preparation.schema import Schema
from bccore.server.workspace import Workspace
from bccore.ui.kept import PREFIX
from bccore.ui.widgets import say, show_error

_FIELD = Schema((Column("Prevalence", "number", unit="%"),), ((),))


def ask_prevalence(workspace: Workspace, model: Model) -> Model:
    """The model, adjusted once there is an answer. The box then goes, so the two cannot differ."""
    given = workspace.state
    study = f"{PREFIX}prevalence {model.origin.fingerprint}"  # so that a project holds it
    with st.container(border=True, horizontal=study in given, vertical_alignment="center"):
        if prevalence := given.get(study):
            say(f"Risks are adjusted to a prevalence of {show_value(100 * prevalence)}%.")
            st.button("Change the prevalence", on_click=given.pop, args=(study, None))
            key = ("adjusted", model, prevalence)
            return workspace.remember(key, lambda: with_prevalence(model, prevalence))
        say(
            "This model is from a case-control study, which chose its own share of cases. For a "
            f"risk, say how common {model.outcome.title} is among people like your patients."
        )
        row = st.form("prevalence", border=False).container(
            horizontal=True, vertical_alignment="bottom"
        )
        text = row.text_input("Prevalence (%)", width=160, autocomplete="off")
        submitted = row.form_submit_button("Adjust the risks", type="primary")
        if submitted:
            try:
                given[study] = _share(text)
            except BccoreError as error:
                show_error(error)
            else:
                st.rerun()
    return model


def _share(text: str) -> float:
    read = one_patient(_FIELD, {"Prevalence": text})
    percent = float(read.values.iloc[0, 0])  # type: ignore[arg-type]
    if read.problems[0] or not 0 < percent < 100:
        raise BccoreError("The prevalence must be a number above 0 and below 100.")
    return percent / 100
