"""Figures as image files, drawn by this computer's own Chrome, Edge or Chromium.

The figure reaches the browser through a pipe, and the image comes back the same way. The one
temporary page holds only the paths of two local scripts.
"""

import asyncio
import io
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Literal

import plotly.graph_objects as go

from bccore.errors import BccoreError
from bccore.plots.paper import Width, column_for, on_paper

Format = Literal["svg", "pdf", "png", "tiff"]

MIME_TYPES: dict[Format, str] = {
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "png": "image/png",
    "tiff": "image/tiff",
}
DPI = 600
_SCREEN_DPI = 96
_OFFLINE = (
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_SHARES_MEMORY_ON_DISK = "--disable-dev-shm-usage"
_REMEDY = (
    "Install Chrome, Edge or Chromium on the computer that runs bccore, or set BROWSER_PATH to "
    "one. The HTML report needs none."
)
_one_browser = Lock()


def require_browser() -> str:
    """The browser's path."""
    from choreographer.browsers import Chromium

    path = os.environ.get("BROWSER_PATH") or Chromium.find_browser(skip_local=False)
    if path and shutil.which(path):
        return path
    raise BccoreError("Figures are drawn for print by a browser, and none was found.", _REMEDY)


def draw(
    figures: Sequence[go.Figure], kind: Format, width: Width = "double", dpi: int = DPI
) -> list[bytes]:
    """Each figure's file. Starting the browser takes longest, so give them all at once."""
    if not figures:
        return []
    path, vector = require_browser(), kind in ("svg", "pdf")
    per_millimetre = (_SCREEN_DPI if vector else dpi) / 25.4
    papers = [
        (on_paper(figure, width), per_millimetre * column_for(figure, width).millimetres)
        for figure in figures
    ]
    # A thread of its own has no event loop yet, as a notebook's has.
    with _one_browser, ThreadPoolExecutor(1) as thread:
        drawing = _in_browser(path, papers, kind if vector else "png")
        try:
            images = thread.submit(asyncio.run, drawing).result()
        except Exception as error:  # its message could quote the figure's values
            problem = f"The browser could not draw the figures ({type(error).__name__})."
            raise BccoreError(problem, _REMEDY) from None
    return images if vector else [_for_print(image, kind, dpi) for image in images]


async def _in_browser(path: str, figures: list[tuple[go.Figure, float]], kind: str) -> list[bytes]:
    """Each figure comes with the width of its image, in pixels."""
    from choreographer.browsers import Chromium
    from kaleido import Kaleido

    class Offline(Chromium):
        def get_cli(self) -> list[str]:
            return [*(f for f in super().get_cli() if f != _SHARES_MEMORY_ON_DISK), *_OFFLINE]

    async with Kaleido(path=path, browser_cls=Offline, mathjax=False) as browser:
        return [
            await browser.calc_fig(
                figure,
                {
                    "format": kind,  # type: ignore[typeddict-item]
                    "width": figure.layout.width,
                    "height": figure.layout.height,
                    "scale": pixels / figure.layout.width,
                },
            )
            for figure, pixels in figures
        ]


def _for_print(png: bytes, kind: Format, dpi: int) -> bytes:
    """Without transparency, and marked with its resolution, as journals' checks require."""
    from PIL import Image

    file = io.BytesIO()
    lossless = {"compression": "tiff_lzw"} if kind == "tiff" else {}
    Image.open(io.BytesIO(png)).convert("RGB").save(file, kind, dpi=(dpi, dpi), **lossless)
    return file.getvalue()
