"""Which model the page is for: one trained here, or one opened from a file. And saving it."""

import re
from dataclasses import dataclass, replace
from datetime import date

import streamlit as st

from bccore.errors import BccoreError
from bccore.models.model import Model
from bccore.patients.scoring import Values, as_typed
from bccore.server.runs import Run
from bccore.server.workspace import Workspace
from bccore.store.models import EXTENSION, load_model, rows_warning, save_model
from bccore.ui.needs import choose_model, need_comparison
from bccore.ui.patient.desk import Entry, own_desk
from bccore.ui.shell import go_to
from bccore.ui.widgets import caption, plain, say, show_error
from bccore.validation.comparison import Comparison

_OPENED, _UPLOADS = "saved model", "model uploads"
_SENT = "patients sent"  # how many have come from other pages


@dataclass(frozen=True, eq=False)
class _Opened:
    """A saved model gives way to a new run, and to a patient sent over from another page."""

    model: Model
    file_name: str
    run: Run | None
    patient: object  # see `_SENT`


def open_model(workspace: Workspace, content: bytes, file_name: str) -> None:
    """Make a saved model the Patient page's, with an empty form. A bad file changes nothing."""
    model = load_model(content)
    own_desk(workspace).clear()
    workspace.state[_OPENED] = _Opened(model, file_name, workspace.run, workspace.state.get(_SENT))


def send_patient(workspace: Workspace, model: Model, values: Values) -> None:
    """From another page: put a patient in this tab's form, under the model trained here."""
    own_desk(workspace).entry = Entry(as_typed(model.fields.schema, values))
    workspace.state[_SENT] = workspace.state.get(_SENT, 0) + 1


def model_uploader(workspace: Workspace) -> None:
    """For any page: a box for a saved model, which leads straight to its form."""
    # A new key empties the box, so that the same file can be chosen again.
    count = workspace.state.get(_UPLOADS, 0)
    file = st.file_uploader("Open a saved model", key=f"model upload {count}")
    if file is None:
        return
    try:
        with st.spinner("Opening the model"):
            open_model(workspace, file.getvalue(), file.name)
    except BccoreError as error:
        show_error(error)
        return
    workspace.state[_UPLOADS] = count + 1
    go_to("patient")


def need_model(workspace: Workspace) -> tuple[Model, Comparison | None]:
    """The model, under a bar to change or save it; and its comparison, if it was trained here."""
    opened: _Opened | None = workspace.state.get(_OPENED)
    if opened and (
        workspace.run is None
        or (opened.run is workspace.run and opened.patient == workspace.state.get(_SENT))
    ):
        _saved_bar(workspace, opened)
        return opened.model, None

    top = st.container()
    if workspace.comparison is None:
        with st.container(width=520):
            model_uploader(workspace)
    with top:
        comparison = need_comparison(workspace)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choose_model(workspace, comparison)
        with st.spinner("Fitting the model on all rows"):
            model = workspace.model(comparison, name)
        _save_button(model)
        _open_button(workspace)
        if opened:
            again = replace(opened, run=workspace.run, patient=workspace.state.get(_SENT))
            label = f"Back to {plain(opened.file_name)}"
            st.button(
                label, type="tertiary", on_click=workspace.state.update, args=({_OPENED: again},)
            )
    return model, comparison


def _saved_bar(workspace: Workspace, opened: _Opened) -> None:
    model = opened.model
    caption(
        f"Saved model {opened.file_name}: {model.title}, for {model.outcome.title}. "
        f"{model.recipe.summary}."
    )
    with st.container(horizontal=True):
        _open_button(workspace)
        st.button("Close this model", on_click=_close, args=(workspace,), icon=":material/close:")


def _close(workspace: Workspace) -> None:
    workspace.state.pop(_OPENED, None)
    own_desk(workspace).clear()


def _open_button(workspace: Workspace) -> None:
    # A new key closes the panel once a model has been opened.
    key = f"open model {workspace.state.get(_UPLOADS, 0)}"
    with st.popover("Open a saved model", icon=":material/folder_open:", key=key):
        model_uploader(workspace)


def _save_button(model: Model) -> None:
    with st.popover("Save this model", icon=":material/save:"), st.container(width=380):
        accepted = False
        if model.keeps_rows:
            st.warning(plain(rows_warning(model.name)))
            key = f"accept rows {model.origin.fingerprint} {hash(model.recipe)}"
            accepted = st.checkbox("Save it with those rows", key=key)
        else:
            say("One file, which opens here without the training data. It holds no patient's row.")
        st.download_button(
            "Download the model",
            lambda: save_model(model, accepted),
            _file_name(model),
            "application/octet-stream",
            on_click="ignore",
            type="primary",
            disabled=model.keeps_rows and not accepted,
        )


def _file_name(model: Model) -> str:
    """Not the table's name, which may be a ward's or a person's."""
    words = re.findall(r"[^\W_]+", f"{model.outcome.title[:60]} {model.name} {date.today()}")
    return f"{'-'.join(words).lower()}.{EXTENSION}"
