"""Clinic mode: the Patient page alone, for the one model that the server was started with."""

from bccore.models.model import Model
from bccore.server.sessions import current_workspace
from bccore.ui.patient.page import patient_page
from bccore.ui.widgets import caption


def clinic_page(model: Model) -> None:
    caption(f"{model.title}, for {model.outcome.title}.")
    patient_page(current_workspace(), model)
