"""Formulas, written from what was picked in menus."""

import re
from collections.abc import Sequence
from datetime import date

from bccore.data.steps.formula import listed, named, quoted
from bccore.errors import BccoreError
from bccore.files.words import cell_text

NUMBER_TESTS = {
    "is above": ">",
    "is at least": ">=",
    "is below": "<",
    "is at most": "<=",
    "equals": "==",
    "differs from": "!=",
}
DATE_TESTS = {"is on or after": ">=", "is before": "<"}
CATEGORY_TESTS = {"is": "in", "is not": "not in"}
IS_KNOWN = "is known"
SIGNS = {"times": "*", "divided by": "/", "plus": "+", "minus": "-"}
SHAPES = {"As it is": "{}", "Logarithm": "log({})", "Logarithm of 1 more": "log({} + 1)"}
SHAPES |= {"Square root": "sqrt({})", "Square": "{}^2"}
CONVERSIONS = {
    "cm to mm": "* 10",
    "mm to cm": "/ 10",
    "m to cm": "* 100",
    "cm to m": "/ 100",
    "inches to cm": "* 2.54",
    "pounds to kg": "* 0.45359237",
    "days to years": "/ 365.25",
    "months to years": "/ 12",
    "decades to years": "* 10",
    "years to months": "* 12",
    "fraction to percent": "* 100",
    "percent to fraction": "/ 100",
}


def condition(column: str, test: str, value: float | date | Sequence[str] | None = None) -> str:
    if value is None:
        return f"not missing({named(column)})"
    if isinstance(value, date):
        return f"{named(column)} {DATE_TESTS[test]} {quoted(value.isoformat())}"
    if isinstance(value, int | float):
        return f"{named(column)} {NUMBER_TESTS[test]} {cell_text(value)}"
    if len(value) == 1:
        return f"{named(column)} {'==' if test == 'is' else '!='} {quoted(value[0])}"
    return f"{named(column)} {CATEGORY_TESTS[test]} {listed(value)}"


def call(function: str, *columns: str) -> str:
    return f"{function}({', '.join(map(named, columns))})"


def bands(column: str, cuts: str) -> str:
    numbers = re.split(r"[;\s]+|,\s*", cuts.strip(" ,;"))
    try:
        ordered = sorted({float(number) for number in numbers})
    except ValueError:
        raise BccoreError("The cuts must be numbers, such as 20, 50.") from None
    return f"bands({named(column)}, {', '.join(map(cell_text, ordered))})"


def merged(column: str, groups: Sequence[tuple[str, Sequence[str]]]) -> str:
    parts = (f"{quoted(name)}, {listed(labels)}" for name, labels in groups)
    return f"merge({named(column)}, {', '.join(parts)})"
