"""The button that gives a document as a Word file."""

from collections.abc import Callable

import streamlit as st

from bccore.errors import BccoreError
from bccore.plots.images import require_browser
from bccore.reports.document import Document
from bccore.ui.widgets import download, plain

_LABEL = "Download for Word"
_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


def word_button(document: Callable[[], Document], name: str) -> None:
    def write() -> bytes:
        from bccore.reports.word import word_file

        return word_file(document())

    try:
        require_browser()
    except BccoreError as error:
        st.button(_LABEL, disabled=True, help=plain(error.message), key=f"word {name}")
    else:
        download(_LABEL, write, f"{name}.docx", _TYPE, key=f"word {name}")
