"""Choosing a cohort or a file, and saying how the file is read."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from bccore.cohorts import COHORTS
from bccore.cohorts.sources import is_at_hand
from bccore.errors import BccoreError
from bccore.files.table import ReadOptions
from bccore.server.workspace import Workspace
from bccore.store.project import Source
from bccore.ui.data.draft import Shown, attempt, open_source
from bccore.ui.patient.source import model_uploader
from bccore.ui.widgets import caption, plain, say, show_error, show_findings

_FAILED, _UPLOADS = "data.failed", "data.uploads"
_FORMATS = "CSV, text, Excel, SPSS, Stata, SAS, ARFF or Parquet, with one row for each patient."
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Spaces"}
_DECIMALS = {".": "Point: 1.5", ",": "Comma: 1,5"}
_ENCODINGS = (
    "utf-8",
    "utf-16",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "cp1256",
    "gb18030",
    "cp932",
)


def welcome(workspace: Workspace) -> None:
    """The first screen: the cohorts as cards, and the upload."""
    say(
        "Train and compare breast-cancer risk models, see why they decide as they do, and get one "
        "patient's risk. Start with a public cohort or your own table."
    )
    chosen = None
    with st.grid(4, min_column_width=210):
        for name, cohort in COHORTS.items():
            with st.container(border=True, height="stretch", gap="xsmall"):
                if st.button(f"**{cohort.title}**", key=f"cohort {name}", width="stretch"):
                    chosen = name
                st.markdown(plain(cohort.description))
                fetched = "" if is_at_hand(name) else ", downloaded when you choose it"
                caption(f"{cohort.rows:,} {'rows' if name == 'gamma' else 'patients'}{fetched}")
    st.header("Your own table", anchor=False)
    upload = _uploader(workspace)
    caption(f"{_FORMATS} It stays in this server's memory, and is never written to disk.")
    saved_model_button(workspace)
    _open(workspace, Source(chosen) if chosen else upload)


def switcher(workspace: Workspace, shown: Shown) -> None:
    """The same choices in one line, above a table that is open."""
    cohorts, own = st.columns([7, 4], vertical_alignment="center")
    chosen = None
    with cohorts, st.container(horizontal=True, gap="xsmall"):
        for name, cohort in COHORTS.items():
            icon = None if is_at_hand(name) else ":material/download:"
            is_open = name == shown.cohort
            icon = ":material/check:" if is_open else icon
            if (
                st.button(cohort.title, key=f"cohort {name}", icon=icon, size="small")
                and not is_open
            ):
                chosen = name
    with own:
        upload = _uploader(workspace)
    _open(workspace, Source(chosen) if chosen else upload)


def saved_model_button(workspace: Workspace) -> None:
    with st.popover("Open a saved model", icon=":material/folder_open:", type="tertiary"):
        model_uploader(workspace)


def about_source(workspace: Workspace, shown: Shown) -> None:
    if shown.cohort:
        cohort = COHORTS[shown.cohort]
        for label, text in (("Source", cohort.source), ("Licence", cohort.licence)):
            st.markdown(f"**{label}.** {plain(text)}")
        return
    rows, columns = shown.table.frame.shape
    say(f"The file was read as {rows:,} rows and {columns:,} columns.")
    if source := shown.source:
        roles = shown.inspection.roles
        _read_form(
            f"read {shown.version}",
            shown.table.read_as,
            shown.table.sheets,
            lambda options: open_source(workspace, source, options, roles),
        )
    show_findings(shown.table.findings)


def _uploader(workspace: Workspace) -> Source | None:
    # A new key empties the box, so that the same file can be chosen again.
    key = f"upload {workspace.state.get(_UPLOADS, 0)}"
    file = st.file_uploader("Upload your own table", key=key, label_visibility="collapsed")
    if file is None:
        return None
    workspace.state[_UPLOADS] = workspace.state.get(_UPLOADS, 0) + 1
    return Source(file.getvalue(), file.name)


def _open(workspace: Workspace, source: Source | None) -> None:
    """Open what was just chosen, or go on showing why the last choice failed."""

    def read(source: Source, options: ReadOptions) -> None:
        open_source(workspace, source, options)
        workspace.state.pop(_FAILED, None)

    if source:
        try:
            with st.spinner("Reading and checking the table"):
                read(source, ReadOptions())
        except BccoreError as error:
            workspace.state[_FAILED] = source, error.detached()
        st.rerun()
    if _FAILED not in workspace.state:
        return
    failed, why = workspace.state[_FAILED]
    name = failed.name or COHORTS[failed.content].title
    kept = f" {workspace.table.name} is still open." if workspace.table else ""
    show_error(BccoreError(f"{name} was not opened. {why}{kept}"))
    with st.container(horizontal=True):
        if failed.name:
            with st.popover("Read it in another way", type="tertiary"):
                _read_form("read failed", ReadOptions(), (), lambda options: read(failed, options))
        st.button("Dismiss", type="tertiary", on_click=workspace.state.pop, args=(_FAILED, None))


def _read_form(
    key: str, used: ReadOptions, sheets: tuple[str, ...], read: Callable[[ReadOptions], None]
) -> None:
    unread = used == ReadOptions()
    if not (unread or used.separator or used.sheet or used.header_row is not None):
        return  # SPSS, Parquet and their like say how they are to be read
    chosen: dict[str, Any] = {}
    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        if sheets:
            chosen["sheet"] = _menu("Sheet", {sheet: sheet for sheet in sheets}, used.sheet)
        if used.separator or unread:
            chosen["encoding"] = _menu(
                "Encoding", {each: each for each in _ENCODINGS}, used.encoding
            )
            chosen["separator"] = _menu("Separator", _SEPARATORS, used.separator)
        chosen["decimal"] = _menu("Decimal mark", _DECIMALS, used.decimal)
        chosen["header_row"] = st.number_input(
            "Names are in row",
            min_value=0,
            value=used.header_row,
            placeholder="Work it out",
            help="0 if the file has no row of column names.",
            width=160,
        )
        submitted = st.form_submit_button("Read again")
    if submitted:
        options = replace(used, **chosen)
        if options.sheet != used.sheet:  # what was worked out for one sheet says nothing of another
            options = ReadOptions(sheet=options.sheet)
        attempt(lambda: read(options), "Reading the table")


def _menu(label: str, titles: Mapping[str, str], current: str | None) -> str | None:
    options = list(dict.fromkeys([None, *titles, current]))
    return st.selectbox(
        label,
        options,
        options.index(current),
        lambda option: "Work it out" if option is None else titles.get(option, option),
        width=170,
    )
