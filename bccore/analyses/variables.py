"""A table's columns as the terms of an ordinary regression: straight numbers, and indicators."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bccore.arrays import Bools, Floats
from bccore.data.columns import Column, as_category
from bccore.data.dataset import Dataset
from bccore.data.roles import find_column, find_label
from bccore.errors import BccoreError, Use
from bccore.validation.effects import number_contrast, usual_reference

MOST_TERMS = 100
MOST_LEVELS_OF_A_NUMBER = 12
_ROWS_A_TERM = 3  # among fewer rows, columns may determine one another by chance


@dataclass(frozen=True, eq=False)
class Variable:
    column: Column
    values: Floats  # a category's are positions in `levels`; NaN where missing
    contrasts: tuple[str, ...]  # one for each term
    levels: tuple[str, ...] = ()
    reference: int = 0
    step: float | None = None

    @property
    def missing(self) -> Bools:
        return np.isnan(self.values)

    @property
    def compared(self) -> list[int]:
        """The level of each of a category's terms."""
        return [code for code in range(len(self.levels)) if code != self.reference]

    def terms(self, values: Floats) -> Floats:
        """In units such that a coefficient is the log of the contrast's ratio."""
        if self.step:
            return values[:, None] / self.step
        return (values[:, None] == self.compared).astype(float)


def find_columns(data: Dataset, names: Iterable[str], option: str) -> list[Column]:
    known = [column.name for column in data.columns]
    columns = [data.column(name) for name in dict.fromkeys(find_column(n, known) for n in names)]
    for column in columns:
        if column.role != "predictor":
            problem = f"'{column.name}' cannot be analysed. {column.reason}".strip()
            raise BccoreError(problem, "Choose another column.", Use(option))
    return columns


def variables_of(
    data: Dataset,
    columns: Sequence[Column],
    references: Mapping[str, str] | None = None,
    steps: Mapping[str, float] | None = None,
) -> list[Variable]:
    """A number that is given a reference, such as a grade, is taken as categories."""
    names = [column.name for column in columns]
    reference = {find_column(n, names, "regression"): v for n, v in (references or {}).items()}
    step = {find_column(name, names, "regression"): v for name, v in (steps or {}).items()}
    variables = [
        _variable(data, column, reference.get(column.name), step.get(column.name))
        for column in columns[: MOST_TERMS + 1]
    ]
    if sum(len(each.contrasts) for each in variables) > min(MOST_TERMS, len(data) // 2):
        widest = max(variables, key=lambda each: len(each.levels))
        many = f" '{widest.column.name}' has {len(widest.levels):,} levels."
        raise BccoreError(
            f"A regression on these rows takes at most {min(MOST_TERMS, len(data) // 2)} terms: "
            "one for each number, and one for each further level of a category.",
            "Choose fewer columns." + many * (len(widest.levels) > MOST_LEVELS_OF_A_NUMBER),
        )
    return variables


def design(variables: Sequence[Variable], values: Mapping[Variable, Floats]) -> Floats:
    """`values` stand in for those of some of the variables."""
    return np.hstack([each.terms(values.get(each, each.values)) for each in variables])


def complete_rows(variables: Sequence[Variable]) -> Bools:
    return ~np.logical_or.reduce([each.missing for each in variables])


def distinct(variables: Sequence[Variable]) -> list[Variable]:
    """Without those that earlier ones determine, in whole or in part, as T and N do a stage."""
    x, rows = design(variables, {}), complete_rows(variables)
    if rows.sum() >= _ROWS_A_TERM * x.shape[1] or rows.all():
        x = x[rows]
    else:
        x = np.where(np.isnan(x), np.nanmean(x, axis=0), x)
    products, kept, taken, start = correlations(x), [], list[int](), 0

    def rank(terms: list[int]) -> int:
        return len(independent(products[np.ix_(terms, terms)]))

    for each in variables:
        own = list(range(start, start := start + len(each.contrasts)))
        if rank(taken + own) == rank(taken) + rank(own):
            kept.append(each)
            taken += own
    return kept


def correlations(x: Floats) -> Floats:
    """A constant column has 0 with every column, itself included."""
    x = np.where(np.ptp(x, axis=0) > 0, x - x.mean(axis=0), 0.0)
    x = x / np.linalg.norm(x, axis=0).clip(1e-300)
    return x.T @ x


def independent(products: Floats) -> list[int]:
    """The terms that those before them do not determine, by Gaussian elimination."""
    rest, kept = products.copy(), []
    for at in range(len(rest)):
        if rest[at, at] > 1e-9:
            kept.append(at)
            rest -= np.outer(rest[at], rest[at]) / rest[at, at]
    return kept


def _variable(data: Dataset, column: Column, reference: str | None, step: float | None) -> Variable:
    series, name = data.frame[column.name], column.name
    if series.nunique() < 2:
        raise BccoreError(f"'{name}' does not vary among these patients.", "Leave it out.")
    if column.kind == "number" and reference is None:
        if step is not None and not 0 < step < np.inf:
            raise BccoreError(f"The step of '{name}' must be above 0.", "", Use("step"))
        values = series.to_numpy(dtype=float, na_value=np.nan)
        contrast, (low, high) = number_contrast(values[~np.isnan(values)], column.unit, step=step)
        return Variable(column, values, (contrast,), step=step or float(f"{high - low:.9g}"))
    if step is not None:
        raise BccoreError(f"'{name}' is taken as categories, which have no step.", "", Use("step"))
    if column.kind == "number" and series.nunique() > MOST_LEVELS_OF_A_NUMBER:
        problem = f"'{name}' is a number with too many values to have a reference level."
        raise BccoreError(problem, "Give it a step instead.", Use("step"))
    series = as_category(series)
    levels = tuple(series.cat.categories)
    chosen = find_label(reference, levels, name) if reference else usual_reference(data, column)
    contrasts = tuple(f"{level} against {chosen}" for level in levels if level != chosen)
    codes = series.cat.codes.to_numpy(dtype=float)
    codes = np.where(codes < 0, np.nan, codes)
    return Variable(column, codes, contrasts, levels, levels.index(chosen))
