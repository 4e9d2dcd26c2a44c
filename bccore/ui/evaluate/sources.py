"""Whose risks the page judges."""

import streamlit as st

from bccore.server.workspace import Workspace
from bccore.ui.evaluate.elsewhere import file_of_risks, score_in_table
from bccore.ui.evaluate.own import own_patients
from bccore.ui.evaluate.scored import Scored
from bccore.ui.evaluate.second import second_cohort
from bccore.ui.kept import kept

SOURCES = {
    "Held-out patients": own_patients,
    "A second cohort": second_cohort,
    "An existing score": score_in_table,
    "A file of risks": file_of_risks,
}


def choose_risks(workspace: Workspace) -> Scored:
    """Stops the page, with what to do, while the chosen source has no risks."""
    source = kept(
        workspace,
        st.segmented_control,
        "What to evaluate",
        next(iter(SOURCES)),
        options=list(SOURCES),
        required=True,
        label_visibility="collapsed",
    )
    return SOURCES[source](workspace)
