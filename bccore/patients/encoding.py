"""New patients' values as a matrix, after the recoding that the training table had."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, Ints
from bccore.data.columns import Column
from bccore.errors import Finding
from bccore.files import words
from bccore.patients.short_forms import full_forms
from bccore.phrases import listing
from bccore.preparation.schema import Schema

Flag = tuple[Finding, Ints]  # with the rows that it concerns; a serious one refuses them

POOLED = "Other"  # the category into which the audit merges rare ones
BEYOND_BANDS = 6  # this many times the last band's start, a number is a code or a slip


def encode(schema: Schema, values: pd.DataFrame) -> tuple[Floats, list[Flag]]:
    """Infinity stays, to be refused."""
    x = np.empty((len(values), len(schema.columns)), order="F")
    numbers = [column.name for column in schema.columns if column.kind != "category"]
    x[:, ~schema.categorical] = values[numbers].to_numpy(float, na_value=np.nan)
    flags: list[Flag] = []
    for at, (column, levels) in enumerate(zip(schema.columns, schema.levels, strict=True)):
        if column.kind == "category":
            x[:, at], found = encode_category(column, levels, values[column.name])
            flags += found
        elif column.missing_codes:
            x[np.isin(x[:, at], column.missing_codes), at] = np.nan
    return x, flags


def encode_category(
    column: Column, levels: tuple[str, ...], values: pd.Series
) -> tuple[Floats, list[Flag]]:
    rows, distinct = pd.factorize(values)
    column = without_rare_names(column)
    pooled = {code for code, shown in column.codes if shown == POOLED}
    labels = [_digest(text) if pooled and _digest(text) in pooled else text for text in distinct]
    recoded = column.recode(pd.Series(labels, dtype="str")).astype(object).fillna("").tolist()
    codes = Schema((column,), (levels,)).encode(pd.DataFrame({column.name: recoded}))[:, 0]
    unseen = np.isnan(codes) & ~np.array([words.is_missing(t) for t in recoded], dtype=bool)
    # A number that is left after banding lies below the lowest band.
    below = unseen & bool(column.bands) & ~np.isnan(pd.to_numeric(recoded, errors="coerce"))

    def flag(finding: Finding, chosen: Bools) -> Flag:
        return finding, np.flatnonzero(np.append(chosen, False)[rows])

    shortened = full_forms([recoded[at] for at in np.flatnonzero(np.isnan(codes))], levels)
    guessed = np.array([shortened.get(text, -1) for text in recoded], dtype=int)
    codes, unseen = np.where(guessed < 0, codes, guessed), unseen & (guessed < 0)
    read_as = {at: f"{column.title} was read as '{levels[at]}'." for at in shortened.values()}

    known = listing(levels, "or", most=6)
    unknown = f"{column.title} is not one that the model knows ({known}), and counts as unknown."
    negative = f"{column.title} cannot be that low."
    doubts = []
    if column.bands:  # a band hides how odd its measurement was
        measured = np.asarray(pd.to_numeric(labels, errors="coerce"), dtype=float)
        too_large = measured > BEYOND_BANDS * column.bands[-1][0]
        codes = np.where(too_large, np.nan, codes)
        message = f"{column.title} is too large to be a measurement, and counts as unknown."
        doubts = [
            flag(Finding("unseen-category", "warning", column.name, message), too_large),
            may_be_centimetres(column, np.append(measured, np.nan)[rows]),
        ]
    return np.append(codes, np.nan)[rows], [
        *doubts,
        *(
            flag(Finding("short-form", "warning", column.name, message), guessed == at)
            for at, message in read_as.items()
        ),
        flag(Finding("impossible", "serious", column.name, negative), below),
        flag(Finding("unseen-category", "warning", column.name, unknown), unseen & ~below),
    ]


def may_be_centimetres(column: Column, values: Floats) -> Flag:
    """Millimetres are recorded whole, so a small number with a fraction is in doubt."""
    message = f"{column.title} was read in mm. Check that it was not measured in cm."
    doubtful = (column.unit == "mm") & (values < 10) & (np.modf(values)[0] > 0)
    return Finding("doubtful-unit", "warning", column.name, message), np.flatnonzero(doubtful)


def without_rare_names(column: Column) -> Column:
    """The name of a category that one patient had could identify them; its digest still matches."""
    codes = [(_digest(code) if shown == POOLED else code, shown) for code, shown in column.codes]
    return replace(column, codes=tuple(codes))


def _digest(label: str) -> str:
    if label.startswith("sha256:"):
        return label
    return "sha256:" + hashlib.sha256(words.spelling_key(label).encode()).hexdigest()
