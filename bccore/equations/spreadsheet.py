"""An equation as a workbook of live formulas, with no macro and no patient's row."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from bccore.equations import wording
from bccore.equations.equation import RISK, Equation, Input
from bccore.equations.expressions import formula
from bccore.files.export import literal_text
from bccore.files.output import sealed

ROWS = 100  # ready for patients
INCOMPLETE, OUTSIDE = "Needs every value", "Outside the training patients' range"
_FIRST_INPUT = 4  # the calculator's row


def spreadsheet(equation: Equation) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        writer = _Writer(book, equation)
        writer.one_patient(book.add_worksheet("One patient"))
        writer.many_patients(book.add_worksheet("Many patients"))
        writer.categories(book.add_worksheet("Categories"))
    return sealed(buffer.getvalue())


class _Writer:
    """A patient's cells come in one order: inputs, risk, check, categories' numbers, lines."""

    def __init__(self, book: Any, equation: Equation) -> None:
        self.equation, self.inputs = equation, equation.inputs
        self.categorical = [each for each in equation.inputs if each.levels]
        entry = {"bg_color": "#eef5f8", "border": 1, "border_color": "#c5d3da", "align": "right"}
        self.number, self.category = book.add_format(entry), book.add_format(entry)
        self.category.set_num_format("@")  # or 1-3 would become a date
        self.title = book.add_format({"bold": True, "font_size": 13})
        self.bold = book.add_format({"bold": True})
        self.heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
        self.wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        self.risk = book.add_format({"bold": True, "num_format": "0.0%", "align": "right"})
        self.working = book.add_format({"font_color": "#4d5a66", "indent": 1})

    def one_patient(self, sheet: Any) -> None:
        equation, count, profile = self.equation, len(self.inputs), self.equation.model.profile
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for at, width in enumerate((44, 20, 70)):
            sheet.set_column(at, at, width)
        sheet.write_string(0, 0, literal_text(wording.purpose(equation)), self.title)
        sheet.merge_range(1, 0, 1, 2, "", self.wrapped)
        sheet.set_row(1, 48)
        advice = (
            f"The shaded cells hold a made-up patient: type over them. {wording.NEEDS_EVERY_VALUE} "
            "Made with bccore, a research and teaching tool, not a medical device."
        )
        sheet.write_string(1, 0, advice, self.wrapped)
        sheet.write_row(_FIRST_INPUT - 1, 0, ["Predictor", "Value", "Trained on"], self.heading)

        def place(at: int) -> tuple[int, int]:
            return _FIRST_INPUT + at + (at >= count) + 2 * (at >= count + 2), 1

        x = np.where(np.isnan(profile.examples[:1]), profile.low, profile.examples[:1])

        for at, each in enumerate(self.inputs):
            row, value = place(at)[0], x[0, each.at]
            sheet.write_string(row, 0, literal_text(wording.meaning(equation, each)))
            if each.levels:
                sheet.write_string(row, 1, literal_text(each.levels[int(value)]), self.category)
                sheet.data_validation(row, 1, row, 1, self._menu(each))
            else:
                sheet.write_number(row, 1, value, self.number)
            span = f"{profile.low[each.at]:g} to {profile.high[each.at]:g}"
            sheet.write_string(row, 2, literal_text("; ".join(each.levels) or span), self.working)
        sheet.write_row(place(count + 2)[0] - 1, 0, ["Working", "", ""], self.heading)
        texts = ["", "", *[""] * len(self.categorical), *equation.printed()]
        for at, (label, text) in enumerate(zip(self._labels(), texts, strict=True), count):
            sheet.write_string(place(at)[0], 0, label, self.bold if at == count else self.working)
            sheet.write_string(place(at)[0], 2, literal_text(text), self.working)
        sheet.print_area(0, 0, place(count + 1)[0], 2)
        # A preview shows these stored results; a spreadsheet program works them out afresh.
        values = {symbol: float(value[0]) for symbol, value in equation.values(x).items()}
        codes = [values[each.symbol] + 1 for each in self.categorical]
        stored = [values[RISK], "", *codes, *(values[symbol] for symbol, _ in equation.lines)]
        self._formulas(sheet, place, stored)

    def many_patients(self, sheet: Any) -> None:
        titles = [*(each.column.title_with_unit for each in self.inputs), *self._labels()]
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(titles) - 1, 17)
        for at, title in enumerate(titles):
            sheet.write_string(0, at, literal_text(title), self.heading)
        for at, each in enumerate(self.inputs):
            for row in range(1, ROWS + 1):
                sheet.write_blank(row, at, None, self.category if each.levels else self.number)
            if each.levels:
                sheet.data_validation(1, at, ROWS, at, self._menu(each))
        for row in range(1, ROWS + 1):
            self._formulas(sheet, lambda at, row=row: (row, at), [""] * len(titles))  # type: ignore[misc]
        sheet.write_string(ROWS + 1, 0, "For more patients, insert copies of a row.", self.working)

    def categories(self, sheet: Any) -> None:
        for at, each in enumerate(self.categorical):
            for row, text in enumerate((each.column.title, *each.levels)):
                sheet.write_string(row, at, literal_text(text), None if row else self.heading)
        sheet.set_column(0, len(self.categorical), 24)
        if not self.categorical:
            sheet.hide()

    def _labels(self) -> list[str]:
        numbered = (f"{each.symbol}, numbered" for each in self.categorical)
        return ["Risk", "Check", *numbered, *(symbol for symbol, _ in self.equation.lines)]

    def _levels(self, each: Input) -> str:
        at = self.categorical.index(each)
        return f"Categories!{xl_range_abs(1, at, len(each.levels), at)}"

    def _menu(self, each: Input) -> dict[str, str]:
        return {"validate": "list", "source": f"={self._levels(each)}"}

    def _formulas(
        self, sheet: Any, place: Callable[[int], tuple[int, int]], stored: list[Any]
    ) -> None:
        """An empty cell would count as 0, so nothing is worked out until all are filled in."""
        count, lines, profile = len(self.inputs), self.equation.lines, self.equation.model.profile
        typed = {each: xl_rowcol_to_cell(*place(at)) for at, each in enumerate(self.inputs)}
        later = [*(each.symbol for each in self.categorical), *(symbol for symbol, _ in lines)]
        cells = {each.symbol: cell for each, cell in typed.items()}
        cells |= {name: xl_rowcol_to_cell(*place(at)) for at, name in enumerate(later, count + 2)}
        check = xl_rowcol_to_cell(*place(count + 1))
        given = [
            f"{cells[each.symbol]}>0" if each.levels else f"ISNUMBER({cell})"
            for each, cell in typed.items()
        ]
        inside = [
            f"AND({cell}>={profile.low[each.at]:.15G},{cell}<={profile.high[each.at]:.15G})"
            for each, cell in typed.items()
            if not each.levels
        ]
        complete, usual = (f"AND({','.join(tests or ['TRUE'])})" for tests in (given, inside))
        # MATCH would read * and ? in a category as wildcards.
        codes = (
            f'SUMPRODUCT(EXACT({self._levels(each)},{typed[each]}&"")*(ROW({self._levels(each)})-1))'
            for each in self.categorical
        )
        formulas = [
            cells[RISK],
            f'IF({complete},IF({usual},"","{OUTSIDE}"),"{INCOMPLETE}")',
            *codes,
            *(f'IF({check}="{INCOMPLETE}","",{formula(line, cells)})' for _, line in lines),
        ]
        for at, (text, value) in enumerate(zip(formulas, stored, strict=False)):
            look = (self.risk, None, self.working)[min(at, 2)]
            sheet.write_formula(*place(count + at), f"={text}", look, value)
