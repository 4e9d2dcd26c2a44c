"""Sections of text, tables and figures, and the HTML file that holds them."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import count

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from bccore.plots import theme
from bccore.plots.paper import COLUMNS, on_paper

TEMPLATES = Environment(
    loader=PackageLoader("bccore.reports"), autoescape=True, undefined=StrictUndefined
)
FIGURE_WIDTH = COLUMNS["double"].pixels  # between the margins of an A4 page
_ROWS_ON_A_PAGE = 46
_WRAPPED_LINE = 0.7  # of a row's height
_NEVER_WRAPPED = 14  # letters
_LETTERS_IN_A_LINE = 115
BRACKETED_FIGURES = re.compile(r"([(\[](?:n = )?[-\d][-\d.,% to]{0,24}[)\]])$")


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""  # "lead", "alert", "note" or "heading"


@dataclass(frozen=True)
class Lines:
    lines: Sequence[str]  # of an equation


@dataclass(frozen=True)
class Points:
    items: Sequence[tuple[str, str]]  # a few words in bold, and the rest
    bullets: bool = True


@dataclass(frozen=True, eq=False)
class Table:
    """A row whose first cell is empty belongs to the row above."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    numbered: bool = True


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    figure: go.Figure
    note: str = ""


Block = Text | Lines | Points | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, eq=False)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    @property
    def figures(self) -> list[Figure]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Figure)]

    @cached_property
    def html(self) -> str:
        return render(self.title, self.subtitle, self.sections)


def today() -> str:
    return f"{date.today():%d %B %Y}".lstrip("0")


def cells_of(frame: pd.DataFrame) -> list[list[str]]:
    return frame.astype(object).fillna("").astype(str).to_numpy().tolist()


def render(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    """The file's own policy lets it run its one script, and fetch nothing."""
    script = f"{get_plotlyjs()};\n{TEMPLATES.get_template('study.js').render()}"
    return TEMPLATES.get_template("study.html").render(
        title=title,
        subtitle=subtitle,
        sections=sections,
        theme=theme,
        width=FIGURE_WIDTH,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        kind=lambda block: type(block).__name__,
        table_number=count(1).__next__,
        figure_number=count(1).__next__,
        pages=_pages,
        short=_NEVER_WRAPPED,
        bracketed=BRACKETED_FIGURES.split,
        on_paper=on_paper,
    )


def _pages(frame: pd.DataFrame) -> Iterator[list[list[str]]]:
    """The rows in parts that each fit on a page, cut between variables where they can be."""
    rows = cells_of(frame)
    longest = [max(map(len, cells)) for cells in zip(frame.columns, *rows, strict=True)]
    # Columns share the page's width in proportion to their longest cell.
    room = [max(_NEVER_WRAPPED, most * _LETTERS_IN_A_LINE // sum(longest)) for most in longest]

    def fits(part: list[list[str]]) -> bool:
        wraps = (
            max((len(cell) - 1) // n for cell, n in zip(row, room, strict=True)) for row in part
        )
        return len(part) + _WRAPPED_LINE * sum(wraps) <= _ROWS_ON_A_PAGE

    groups: list[list[list[str]]] = []
    for row in rows:
        if not groups or row[0] or not fits([*groups[-1], row]):
            groups.append([])
        groups[-1].append(row)
    page: list[list[str]] = []
    for group in groups:
        if page and not fits(page + group):
            yield page
            page = []
        page += group
    yield page
