"""A file of patients in, and the same file back with a risk and flags for each row."""

import numpy as np
import pandas as pd
import streamlit as st

from bccore.errors import BccoreError
from bccore.files.export import to_download, to_excel
from bccore.models.model import Model
from bccore.models.prevalence import lacks_prevalence
from bccore.patients.reading import read_for
from bccore.patients.scoring import Scored, score_patients
from bccore.patients.template import allowed_values, empty_table
from bccore.reports.patient_wording import file_sentence, percent, row_sentence
from bccore.server.workspace import Workspace
from bccore.ui.patient.desk import Desk, own_desk
from bccore.ui.widgets import answer, bound, caption, plain, say, show_error, show_findings, table
from bccore.workflows.options import find_option

SHOWN_ROWS, SHOWN_COLUMNS = 500, 60
NAMED_ROWS = 4  # in sentences, which a phone does not cut off
EXCEL_CELLS = 5_000_000  # a larger workbook takes minutes to write
_DECIMAL_MARKS = {".": "Point, as in 2.5", ",": "Comma, as in 2,5"}


def file_section(workspace: Workspace, model: Model) -> None:
    desk = own_desk(workspace)
    say(
        "Give a table with a row for each patient. Its columns may be in any order and letter "
        "case, and extra columns are kept. Leave a cell empty where the value is not known."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        # A new key empties the box, so that a corrected file of the same name can be chosen.
        key = f"patient upload {desk.uploads}"
        file = st.file_uploader("A file of patients", key=key, label_visibility="collapsed")
        st.download_button(
            "Empty table to fill in",
            lambda: to_download(empty_table(model)),
            "patients.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
        if desk.file:
            st.button("Remove this file", on_click=desk.remove_file, icon=":material/close:")
    if file is not None:
        desk.remove_file()
        desk.file = file.getvalue(), file.name
        st.rerun()
    with st.container(key="patient-file"):
        if desk.file is None:
            table(allowed_values(model), "Units and allowed values")
        elif lacks_prevalence(model):
            say(f"{desk.file[1]} will be scored once the prevalence is given.")
        else:
            _score(desk, model, *desk.file)


def _score(desk: Desk, model: Model, content: bytes, name: str) -> None:
    try:
        if desk.file_result is None or desk.file_result[0].model is not model:
            with st.spinner("Scoring the patients"):
                patients = read_for(model, content, name, desk.reading)
                desk.read_as(sheet=desk.reading.sheet or patients.sheet)
                desk.sheets = patients.sheets
                scored = score_patients(model, patients).require_any()
                desk.file_result = scored, _preview(scored)
    except BccoreError as error:
        _reading_menus(desk, ask_decimal=any(use.option == "decimal" for use in error.remedy))
        show_error(error)
        return
    _reading_menus(desk)
    _results(f"{name}, sheet {desk.reading.sheet}" if desk.sheets[1:] else name, *desk.file_result)


def _reading_menus(desk: Desk, ask_decimal: bool = False) -> None:
    """Only what this file leaves open."""
    if desk.sheets[1:]:
        bound(
            *(st.selectbox, "Sheet", "patient sheet", desk.reading.sheet),
            lambda sheet: desk.read_as(sheet=sheet, decimal=None),
            options=desk.sheets,
            width=260,
        )
        caption(f"This file has {len(desk.sheets)} sheets. Only the chosen one is scored.")
    if ask_decimal or desk.reading.decimal:
        bound(
            *(st.selectbox, find_option("decimal").label, "patient decimal", desk.reading.decimal),
            lambda mark: desk.read_as(decimal=mark),
            options=list(_DECIMAL_MARKS),
            format_func=_DECIMAL_MARKS.get,
            width=260,
        )


def _preview(scored: Scored) -> pd.DataFrame:
    """Refused and flagged rows come first, so that a few among thousands are seen."""
    order = np.lexsort((~scored.warned, ~scored.refused))
    frame = scored.to_frame().iloc[order[:SHOWN_ROWS]]
    shown = frame.iloc[:, :-2].iloc[:, :SHOWN_COLUMNS]
    shown.insert(0, "flags", frame["flags"])
    shown.insert(0, "risk", frame["risk"].map(percent, na_action="ignore"))
    return shown.set_axis(pd.Index(shown.index + 1, name="Row"))


def _results(name: str, scored: Scored, preview: pd.DataFrame) -> None:
    model = scored.model
    answer(f"{name}: risk of {model.outcome.title}, by {model.title}. {file_sentence(scored)}")
    show_findings(finding for finding in scored.patients.findings if finding.severity != "note")
    formats = {"CSV": (to_download, "csv"), "Excel": (to_excel, "xlsx")}
    if scored.patients.original.size > EXCEL_CELLS:
        del formats["Excel"]
    with st.container(horizontal=True):
        for title, (write, extension) in formats.items():
            st.download_button(
                f"Download as {title}",
                lambda write=write: write(scored.to_frame(interval=True)),  # type: ignore[misc]
                f"risks-{model.name}.{extension}",
                on_click="ignore",
                icon=":material/download:",
            )
    for row in np.append(np.flatnonzero(scored.refused), np.flatnonzero(scored.warned))[
        :NAMED_ROWS
    ]:
        (st.error if scored.refused[row] else st.warning)(plain(row_sentence(scored, row)))
    st.dataframe(
        preview,
        column_config={
            "risk": st.column_config.Column("Risk"),
            "flags": st.column_config.Column("Flags", width="large" if scored.flags else "small"),
        },
        row_height=70 if scored.warned.any() or scored.refused.any() else None,  # flags wrap
        placeholder="",
        alt="Each patient's risk and flags",
    )
    caption(
        f"Up to {SHOWN_ROWS} rows are shown, with flagged ones first. The download has every row "
        "in the file's order, with risks from 0 to 1 and their 95% intervals."
    )
