"""The few elements that every page is made of. Whatever they are given is shown as typed."""

import logging
import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import date
from functools import partial
from typing import Any, Literal, ParamSpec, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bccore.compute.progress import Progress
from bccore.errors import BccoreError, Finding, describe_without_values
from bccore.evaluation.catalogue import METRICS
from bccore.files.export import to_download
from bccore.plots import images
from bccore.plots.paper import COLUMNS, Width, is_wide
from bccore.server.jobs import UNEXPECTED, Job
from bccore.workflows.wording import on_page

P = ParamSpec("P")
T = TypeVar("T")
Room = Literal["any", "wide", "grid"]  # the width that a plot needs; see assets/style.css

EARLIEST, LATEST = date(1880, 1, 1), date(2100, 1, 1)  # that a calendar offers
POLL_SECONDS = 0.4
_ROW_HEIGHT = 32
_MOST_FITTED, _WIDEST_FITTED = 100, 300  # rows, and pixels
_PIXELS = dict.fromkeys(" .,()", 3.2) | dict.fromkeys(string.ascii_uppercase, 8) | {"%": 11}
_FIRST_WIDE = "\u2e80"  # Chinese, Japanese and Korean letters begin here
_DOWNLOAD = ":material/download:"
# Punctuation that Markdown, or Streamlit's additions to it, could read as more than text.
_MARKUP = re.compile(
    rf"[{re.escape(''.join(set(string.punctuation) - set(',.%();?')))}]"
    r"|(?<=[A-Za-z])\.(?=\w)|(?<=\])\(|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )"
)
_SIGNS = re.compile(r"(?<=\w)['-](?=\w)|:(?= [^:]*$)| [=+/] ")


def plain(text: object) -> str:
    """For wherever Streamlit reads Markdown: labels, captions, alerts, options, `st.metric`."""
    # The word joiners keep Streamlit from making links and arrows of what is escaped.
    pieces, signs = _SIGNS.split(str(text)), _SIGNS.findall(str(text))
    escaped = (_MARKUP.sub(lambda mark: f"\u2060\\{mark[0]}\u2060", piece) for piece in pieces)
    return "".join(piece + sign for piece, sign in zip(escaped, [*signs, ""], strict=True))


def say(text: str) -> None:
    st.markdown(plain(text))


def caption(text: str) -> None:
    st.caption(plain(text))


def answer(text: str) -> None:
    """The sentence that a page or a section opens on."""
    st.info(plain(text))


def line(key: str, align: Literal["top", "center"]) -> DeltaGenerator:
    """A sentence with a badge or a control beside it; on a phone, above or below it."""
    return st.container(key=f"line {key}", horizontal=True, vertical_alignment=align, wrap=False)


def show_error(error: BccoreError) -> None:
    st.error(plain(on_page(error)), icon=":material/error:")


@contextmanager
def guarded() -> Iterator[None]:
    """An error becomes a message on the page, and its log entry holds none of the user's values."""
    try:
        yield
    except BccoreError as error:
        show_error(error)
    except Exception as error:
        logging.getLogger("bccore").error(describe_without_values(error))
        show_error(BccoreError(UNEXPECTED))


def part(draw: Callable[P, None], every: float | None = None) -> Callable[P, None]:
    """A part of a page that its own widgets redraw alone, which is quicker than the whole page."""
    return st.fragment(guarded()(draw), run_every=every)


def show_findings(findings: Iterable[Finding]) -> None:
    alerts = {"serious": st.error, "warning": st.warning}
    for finding in findings:
        if finding.severity in alerts:
            alerts[finding.severity](plain(on_page(finding)))
        else:
            caption(on_page(finding))


def chart(
    figure: go.Figure, name: str, key: str | None = None, room: Room = "any", **options: Any
) -> Any:
    """A plot with an image download. `name` is read by screen readers and names the file."""
    config = {"displaylogo": False, "modeBarButtons": [["zoom2d", "resetScale2d"]]}
    key = key or f"chart {name}"
    # A plot that stretches must stand directly in the column whose height it takes.
    with nullcontext() if "height" in options else st.container(gap=None):
        place = st if room == "any" else st.container(key=f"room {room} {key}")
        chosen = place.plotly_chart(figure, key=key, config=config, alt=name, **options)
        with st.container(horizontal=True, horizontal_alignment="right"):
            image_menu(
                "Download figure",
                key,
                lambda kind, width: images.draw([figure], kind, width)[0],
                _file_name(name),
                narrow=room == "any" and not is_wide(figure),
            )
    return chosen


def image_menu(
    label: str,
    key: str,
    draw: Callable[[images.Format, Width], bytes],
    name: str,
    zipped: bool = False,
    narrow: bool = True,
) -> None:
    """A button for each format. Nothing is drawn until one is pressed.

    `narrow` where a single column has room for it.
    """

    def show() -> None:
        looks: dict[str, Any] = {"type": "secondary" if zipped else "tertiary", "icon": _DOWNLOAD}
        menu = st.popover(label, key=f"images {key}", on_change="rerun", **looks)
        if not menu.open:
            return
        with menu, guarded():
            images.require_browser()
            width = st.radio(
                "Width",
                list(COLUMNS),
                index=1,
                horizontal=True,
                label_visibility="collapsed",
                disabled=not narrow,
                format_func=lambda each: f"{each.title()} column, {COLUMNS[each].millimetres} mm",
                key=f"width {key}",
            )
            with st.container(horizontal=True):
                for kind, mime in images.MIME_TYPES.items():
                    st.download_button(
                        kind.upper(),
                        partial(draw, kind, width),
                        f"{name}.{'zip' if zipped else kind}",
                        "application/zip" if zipped else mime,
                        key=f"{kind} {key}",
                        on_click="ignore",
                    )
            caption(f"On white. PNG and TIFF have {images.DPI} dpi. It takes a few seconds.")

    with st.container(width="content"):
        part(show)()


def download(
    label: str, content: Callable[[], str | bytes], file: str, mime: str, **options: Any
) -> None:
    """The content is made when the button is pressed."""
    st.download_button(
        label, content, f"bccore-{file}", mime, on_click="ignore", icon=_DOWNLOAD, **options
    )


def table(
    frame: pd.DataFrame,
    name: str,
    columns: Mapping[str, Any] | None = None,
    download: Callable[[], pd.DataFrame] | None = None,
    most_rows: int = 15,
    tooltips: Mapping[str, str] | None = None,
) -> None:
    """A table with a CSV download. A column that is named for a metric gets its tooltip."""
    tips = {metric.label: metric.tooltip for metric in METRICS.values()} | dict(tooltips or {})
    looks = {
        name: st.column_config.Column(help=tips.get(str(name)), width=_width(cells))
        for name, cells in frame.items()
    }
    with st.container(gap=None):
        st.dataframe(
            frame,
            hide_index=True,
            column_config=looks | dict(columns or {}),
            **rows_in_view(len(frame), most_rows),
            placeholder="",
            alt=name,
        )
        with st.container(horizontal=True, horizontal_alignment="right"):
            st.download_button(
                "Download CSV",
                lambda: to_download(download() if download else frame),
                f"{_file_name(name)}.csv",
                "text/csv",
                key=f"download {name}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def rows_in_view(rows: int, most: int) -> dict[str, Any]:
    """A table's heights. One that scrolls ends on half a row, which shows that there is more."""
    height = "content" if rows <= most else int(_ROW_HEIGHT * (most + 1.65))
    return {"height": height, "row_height": _ROW_HEIGHT}


def _width(cells: pd.Series) -> int | None:
    """That of the longest text, where it is short. Streamlit would cut the odd long one."""
    texts = [cells.name, *cells.dropna()] if len(cells) <= _MOST_FITTED else [None]
    if not all(isinstance(text, str) and max(text, default="") < _FIRST_WIDE for text in texts):
        return None
    pixels = max(sum(_PIXELS.get(letter, 6.4) for letter in str(text)) for text in texts)
    return int(pixels) + 20 if pixels < _WIDEST_FITTED else None


def bound(
    widget: Callable[..., Any],
    label: str,
    key: str,
    value: Any,
    store: Callable[[Any], object],
    /,
    **options: Any,
) -> Any:
    """A widget that shows a value kept elsewhere, and hands each change to `store`."""

    def changed() -> None:
        try:
            store(st.session_state[key])
        except BccoreError as error:
            st.toast(plain(on_page(error)), icon=":material/error:")

    st.session_state[key] = value
    return widget(label, key=key, on_change=changed, **options)


def sections(key: str, draws: Mapping[str, Callable[[], object]]) -> None:
    """Tabs, of which only the open one is computed."""
    tabs = st.tabs(list(draws), key=f"{key} sections", on_change="rerun", bind="query-params")
    for tab, draw in zip(tabs, draws.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def follow(job: Job[T], draw: Callable[[], object]) -> None:
    """Draw now, and again and again while the job runs. When it ends, the whole page is redrawn."""

    def show() -> None:
        if job.error:
            show_error(job.error)
        draw()

    def poll() -> None:
        if not job.running:
            st.rerun()
        show()

    # As two functions they are two parts, and the browser's timer ends with the one that it serves.
    (part(poll, POLL_SECONDS) if job.running else part(show))()


def progress_bar(job: Job[Progress[T]], cancel: str = "", doing: str = "") -> None:
    """While the job runs. `cancel` is the key of a button that stops it, if one is wanted."""
    if not job.running:
        return
    step = job.latest or Progress(0, "Starting")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.progress(min(float(step.share), 1.0), plain(doing or step.doing))
        if cancel:
            st.button("Cancel", key=f"cancel {cancel}", on_click=job.cancel)


def _file_name(name: str) -> str:
    return "bccore-" + re.sub(r"\W+", "-", name.lower()).strip("-")[:60]
