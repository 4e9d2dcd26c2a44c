"""The Nottingham Prognostic Index, ready-made: finding its columns, and saying what it assumed."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from bccore.data.audit.verdict import Handled
from bccore.data.columns import Column
from bccore.data.steps.formula import Formula, named
from bccore.data.steps.operations import evaluate, in_cm, size_in_mm
from bccore.data.steps.terms import Term
from bccore.errors import BccoreError, Finding
from bccore.files.names import words
from bccore.phrases import joined, listing

PARTS = {
    "Tumour size": r"\bsize|diamet",
    "Positive nodes": r"^nodes$|(?=.*(node|\bln\b))(?=.*(\bpos|involved))",
    "Grade": r"\bgrad",
}
LEAST_MEDIAN_MM = 7  # a cohort's median tumour is larger in mm, and smaller in cm


def likely_parts(columns: Mapping[str, Column]) -> dict[str, str | None]:
    """The column for each part of the index, where just one is named like it."""
    found = {
        part: [
            name
            for name, column in columns.items()
            if any(re.search(pattern, words(text)) for text in (name, column.label))
        ]
        for part, pattern in PARTS.items()
    }
    return {part: names[0] if len(names) == 1 else None for part, names in found.items()}


def written_out(definition: str, columns: Mapping[str, Column]) -> str:
    """The bare word NPI as a definition. Any other is returned as it is."""
    if (name := definition.strip()).lower() != "npi":
        return definition
    parts = likely_parts(columns)
    if unclear := [part.lower() for part, column in parts.items() if column is None]:
        raise BccoreError(
            f"It is not clear which column holds the {joined(unclear)} for the NPI.",
            "Name the columns, as in NPI = npi(size, nodes, grade).",
        )
    return f"{name} = npi({', '.join(named(str(column)) for column in parts.values())})"


def assumptions(
    name: str, formula: Formula, terms: Mapping[str, Term], rows: int
) -> Iterator[Finding]:
    """Of each npi( ) and middle( ) in a column's formula."""
    for call in ast.walk(formula.tree):
        match call:
            case ast.Call(ast.Name("npi" | "middle" as function), [first, *_]):
                size = evaluate(replace(formula, tree=first), terms, rows)
            case _:
                continue
        if size.column.kind != "number":
            taken = joined(f"{band} as {middle:g}" for band, middle in size.middles.items())
            message = f"'{size.column.name}' is in bands, so '{name}' takes {taken}."
            yield Handled("derived", "warning", name, message)
        if function != "npi":
            continue
        known = (mm := size_in_mm(size))[~np.isnan(mm)]
        if len(known) and np.median(known) < LEAST_MEDIAN_MM:
            raise BccoreError(
                f"The NPI takes the tumour's size in mm, and {listing(formula.columns[:1])} has a "
                f"median of {np.median(known):g}.",
                "If it is in cm, multiply it by 10 in the formula.",
            )
        message = (
            f"In '{name}', the index is 0.2 × the size in cm, plus the grade, plus 1 for no "
            "positive node, 2 for one to three, or 3 for more. The table's sizes are taken "
            f"to be in {'cm' if in_cm(size) else 'mm'}."
        )
        yield Handled("derived", "note", name, message)
