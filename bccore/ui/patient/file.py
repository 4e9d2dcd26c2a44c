"""A file of patients in, and the same file back with a risk and flags for each row."""

import numpy as np
import pandas as pd
import streamlit as st

from bccore.errors import BccoreError
from bccore.files.export import to_download, to_excel
from bccore.models.model import Model
from bccore.patients.reading import read_for
from bccore.patients.scoring import Scored, score_patients
from bccore.reports.patient_wording import file_sentence, percent
from bccore.server.workspace import Workspace
from bccore.ui.widgets import answer, caption, say, show_error, show_findings

SHOWN_ROWS, SHOWN_COLUMNS = 500, 60
EXCEL_CELLS = 5_000_000  # a larger workbook takes minutes to write
_FILE, _SCORED, _UPLOADS = "patient file", "patient file scored", "patient uploads"


def file_section(workspace: Workspace, model: Model) -> None:
    state = workspace.state
    say(
        "Give a table with a row for each patient. Its columns may be in any order and letter "
        "case, and extra columns are kept. Leave a cell empty where the value is not known."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        # A new key empties the box, so that a corrected file of the same name can be chosen.
        key = f"patient upload {state.get(_UPLOADS, 0)}"
        file = st.file_uploader("A file of patients", key=key, label_visibility="collapsed")
        st.download_button(
            "Empty table to fill in",
            lambda: to_download(pd.DataFrame(columns=model.fields.schema.names)),
            "patients.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
    if file is not None:
        state[_FILE], state[_UPLOADS] = (file.getvalue(), file.name), state.get(_UPLOADS, 0) + 1
        state.pop(_SCORED, None)
        st.rerun()
    if _FILE not in state:
        return
    content, name = state[_FILE]
    try:
        if _SCORED not in state or state[_SCORED][0].model is not model:
            with st.spinner("Scoring the patients"):
                patients = read_for(model, content, name)
                scored = score_patients(model, patients).require_any()
                state[_SCORED] = scored, _preview(scored)
    except BccoreError as error:
        show_error(error)
        return
    _results(name, *state[_SCORED])


def _preview(scored: Scored) -> pd.DataFrame:
    """Refused and flagged rows come first, so that a few among thousands are seen."""
    order = np.lexsort((~scored.warned, ~scored.refused))
    frame = scored.to_frame().iloc[order[:SHOWN_ROWS]]
    shown = frame.iloc[:, :-2].iloc[:, :SHOWN_COLUMNS]
    shown.insert(0, "flags", frame["flags"])
    shown.insert(0, "risk", frame["risk"].map(percent, na_action="ignore"))
    return shown.set_axis(pd.Index(shown.index + 1, name="Row"))


def _results(name: str, scored: Scored, preview: pd.DataFrame) -> None:
    answer(f"{name}: risk of {scored.model.outcome.title}. {file_sentence(scored)}")
    show_findings(finding for finding in scored.patients.findings if finding.severity != "note")
    formats = {"CSV": (to_download, "csv"), "Excel": (to_excel, "xlsx")}
    if scored.patients.original.size > EXCEL_CELLS:
        del formats["Excel"]
    with st.container(horizontal=True):
        for title, (write, extension) in formats.items():
            st.download_button(
                f"Download as {title}",
                lambda write=write: write(scored.to_frame(interval=True)),  # type: ignore[misc]
                f"risks.{extension}",
                on_click="ignore",
                icon=":material/download:",
            )
    st.dataframe(
        preview,
        column_config={
            "risk": st.column_config.Column("Risk"),
            "flags": st.column_config.Column("Flags", width="large" if scored.flags else "small"),
        },
        placeholder="",
        alt="Each patient's risk and flags",
    )
    caption(
        f"Up to {SHOWN_ROWS} rows are shown, with flagged ones first. The download has every row "
        "in the file's order, with risks from 0 to 1 and their 95% intervals."
    )
