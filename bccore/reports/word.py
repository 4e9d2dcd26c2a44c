"""A document as an editable Word file, and its figures as files of their own."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from bccore.files.output import sealed
from bccore.plots import images, theme
from bccore.plots.paper import COLUMNS, INK, Width
from bccore.reports.document import (
    BRACKETED_FIGURES,
    Document,
    Figure,
    Lines,
    Points,
    Table,
    Text,
    cells_of,
)

_TEXT_WIDTH = COLUMNS["double"].millimetres
_PICTURE_DPI = 300
_TALLEST_PICTURE = 215  # millimetres, which leaves room for its caption and note
_ROWS_KEPT_TOGETHER = 25
_LETTER, _PADDING = 1.45, 2.4  # millimetres in a table
_FOOTER = "Made with bccore, a research and teaching tool, not a medical device."
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT_STYLES = {"lead": "Lead", "alert": "Alert", "note": "Note", "heading": "Heading 2"}
_GREY = "#4d5a66"
# Style -> points, bold, colour, and the points before and after.
_STYLES = {
    "Normal": (10, False, INK, 0, 6),
    "Title": (20, True, INK, 0, 4),
    "Subtitle": (10, False, _GREY, 0, 10),
    "Heading 1": (13, True, theme.ACCENT, 16, 6),
    "Heading 2": (10.5, True, INK, 10, 3),
    "Caption": (9.5, True, INK, 10, 4),
    "Lead": (10, True, INK, 0, 6),
    "Alert": (10, True, "#a34700", 0, 6),
    "Note": (8.5, False, _GREY, 4, 8),
    "Table Text": (8, False, INK, 1, 1),
    "Equation": (8.5, False, INK, 0, 2),
    "Footer": (7.5, False, _GREY, 0, 0),
}


def word_file(document: Document) -> bytes:
    """Users' text goes only into plain runs, so none of it can become a field or a link."""
    pictures = iter(images.draw([f.figure for f in document.figures], "png", dpi=_PICTURE_DPI))
    file, tables, figures = _blank(document.title), count(1), count(1)
    _paragraph(file, document.title, "Title")
    _paragraph(file, document.subtitle, "Subtitle")
    for section in document.sections:
        _paragraph(file, section.title, "Heading 1")
        for at, block in enumerate(section.blocks):
            match block:
                case Text():
                    text = _paragraph(file, block.text, _TEXT_STYLES.get(block.style, "Normal"))
                    if at == 0 and section.blocks[1:]:  # or a page could end on a bare opening
                        text.paragraph_format.keep_with_next = True
                case Lines():
                    for line in block.lines:
                        _paragraph(file, line, "Equation")
                case Points():
                    for head, rest in block.items:
                        point = _paragraph(file, head, "List Bullet" if block.bullets else "Normal")
                        for run in point.runs:
                            run.bold = True
                        point.add_run(_clean(f" {rest}"))
                case Table():
                    _caption(file, "Table", tables if block.numbered else None, block.title)
                    _table(file, block)
                case Figure():
                    _caption(file, "Figure", figures, block.title)
                    _picture(file, block, next(pictures))
    buffer = io.BytesIO()
    file.save(buffer)
    return sealed(buffer.getvalue())


def figures_zip(document: Document, kind: images.Format, width: Width) -> bytes:
    """A file for each figure, numbered as in the document, and their legends as text."""
    drawn = images.draw([each.figure for each in document.figures], kind, width)
    legends = (f"Figure {n}. {f.title}. {f.note}" for n, f in enumerate(document.figures, 1))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("legends.txt", "\n\n".join(legends) + "\n")
        for number, image in enumerate(drawn, 1):
            archive.writestr(f"figure-{number:02}.{kind}", image)
    return sealed(buffer.getvalue())


def _blank(title: str) -> Any:
    file = docx.Document()
    about, page = file.core_properties, file.sections[0]
    about.title, about.author, about.comments = _clean(title)[:250], "", _FOOTER
    about.created = about.modified = datetime.now(UTC)
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm((210 - _TEXT_WIDTH) / 2)
    page.top_margin, page.bottom_margin, page.footer_distance = Mm(18), Mm(20), Mm(10)
    for name, (points, bold, colour, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        for theme_font in style.element.xpath(".//w:rFonts"):  # which would overrule the name
            theme_font.getparent().remove(theme_font)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.italic = "Arial", Pt(points), bold, False
        font.color.rgb = RGBColor.from_string(colour[1:])
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1 if name == "Normal" else 1.0
    hanging = file.styles["Equation"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Mm(12), Mm(-8)
    file.styles["Caption"].paragraph_format.keep_with_next = True
    footer = page.footer.paragraphs[0]
    footer.add_run(f"{_FOOTER} Page ")
    _field(footer, "PAGE", "1")
    return file


def _paragraph(file: Any, text: str, style: str) -> Paragraph:
    return file.add_paragraph(_clean(text), style)


def _caption(file: Any, kind: str, numbers: Iterator[int] | None, title: str) -> None:
    """The number is a field, which Word counts afresh when the author moves or deletes one."""
    caption = _paragraph(file, f"{kind} " if numbers else title, "Caption")
    if numbers:
        _field(caption, f"SEQ {kind} \\* ARABIC", str(next(numbers)))
        caption.add_run(_clean(f". {title}"))


def _picture(file: Any, block: Figure, png: bytes) -> None:
    holder = file.add_paragraph()
    holder.paragraph_format.keep_with_next = bool(block.note)
    holder.paragraph_format.space_after = 0
    picture = holder.add_run().add_picture(io.BytesIO(png), width=Mm(_TEXT_WIDTH))
    if (shrink := Mm(_TALLEST_PICTURE) / picture.height) < 1:
        picture.width, picture.height = int(picture.width * shrink), Mm(_TALLEST_PICTURE)
    holder._p.xpath(".//wp:docPr")[0].set("descr", _clean(block.title))
    _paragraph(file, block.note, "Note")


def _table(file: Any, block: Table) -> None:
    """Three rules, as journals set a table. The heading is repeated on each page."""
    rows = [list(map(str, block.frame.columns)), *cells_of(block.frame)]
    # A figure's interval goes to the next line whole.
    rows = [[BRACKETED_FIGURES.sub(_unbroken, text) for text in row] for row in rows]
    table, widths = file.add_table(len(rows), len(rows[0])), _widths(rows)
    table.autofit = False
    table._tbl.tblPr.insert_element_before(
        _borders("w:tblBorders", "top", "bottom"), "w:tblLayout", "w:tblLook"
    )
    margins = OxmlElement("w:tblCellMar")
    for side, twips in (("left", "0"), ("right", "100")):
        margins.append(OxmlElement(f"w:{side}", {qn("w:w"): twips, qn("w:type"): "dxa"}))
    table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    style = file.styles["Table Text"].style_id  # a name would be looked up for every cell
    for at, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
        flags = ("w:cantSplit", "w:tblHeader") if at == 0 else ("w:cantSplit",)
        row._tr.get_or_add_trPr().extend(map(OxmlElement, flags))
        continued = at + 1 < len(rows) and not rows[at + 1][0]
        stays = len(rows) <= _ROWS_KEPT_TOGETHER or at in (0, 1, len(rows) - 1) or continued
        for cell, text, width in zip(row.cells, texts, widths, strict=True):
            cell.width, paragraph = width, cell.paragraphs[0]
            paragraph._p.style = style
            paragraph.paragraph_format.keep_with_next = stays
            paragraph.add_run(_clean(text)).bold = at == 0 or None
            if at == 0:
                cell._tc.get_or_add_tcPr().append(_borders("w:tcBorders", "bottom"))
    _paragraph(file, block.note, "Note")


def _unbroken(found: re.Match[str]) -> str:
    return found[0].replace(" ", "\u00a0")


def _widths(rows: list[list[str]]) -> list[Mm]:
    """Each column gets room for its longest word. The rest goes to those with the longest cells."""
    columns = list(zip(*rows, strict=True))
    words = np.array([max(map(len, " ".join(each).split(" ")), default=1) for each in columns])
    cells = np.array([max(len(each[0]) // 2, *map(len, each[1:]), 1) for each in columns])
    least = _PADDING + _LETTER * np.maximum(words, 1.2 * words.clip(max=9)).clip(max=20)
    wanted = np.maximum(_PADDING + _LETTER * cells, least)
    # Short cells, such as a figure with its interval, are the last to be wrapped.
    caps = (np.maximum(np.minimum(wanted, cap), least) for cap in range(_TEXT_WIDTH, 0, -1))
    widths = next((each for each in caps if each.sum() <= _TEXT_WIDTH), least)
    return [Mm(width) for width in widths * _TEXT_WIDTH / widths.sum()]


def _borders(tag: str, *sides: str) -> Any:
    borders = OxmlElement(tag)
    line = {qn("w:val"): "single", qn("w:sz"): "6", qn("w:color"): INK[1:]}
    borders.extend(OxmlElement(f"w:{side}", line) for side in sides)
    return borders


def _field(paragraph: Paragraph, instruction: str, shown: str) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(shown)._r)
    paragraph._p.append(field)


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
