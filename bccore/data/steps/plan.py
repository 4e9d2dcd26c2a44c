"""The steps as data, as a dataset and a saved model keep them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats
from bccore.data.columns import Column
from bccore.data.roles import find_column
from bccore.data.steps.formula import Formula, parse, parse_definition
from bccore.data.steps.operations import evaluate, truth
from bccore.data.steps.terms import Term
from bccore.errors import BccoreError, Use
from bccore.files.table import Join


@dataclass(frozen=True)
class Steps:
    """In the order in which they are carried out."""

    joins: tuple[Join, ...] = ()
    derive: tuple[str, ...] = ()  # each NAME = FORMULA, which may use those before it
    where: tuple[str, ...] = ()  # conditions, all of which a patient meets
    weight: str | None = None

    @property
    def made(self) -> dict[str, Formula]:
        return dict(map(parse_definition, self.derive))

    @property
    def joined(self) -> list[str]:
        """The first column of each join, by which a workbook's sheet for it can be found."""
        return [name for step in self.joins for name in step.columns[:1]]

    def sources(self, formulas: Iterable[Formula], columns: Iterable[str]) -> list[str]:
        """Every column that the formulas rest on, among `columns` and those that are made."""
        made = self.made
        names, waiting, found = [*dict.fromkeys([*columns, *made])], list(formulas), []
        while waiting:
            for typed in waiting.pop(0).columns:
                if (name := find_column(typed, names)) not in found:
                    found.append(name)
                    waiting += [made[name]] if name in made else []
        return found

    def needed_for(self, names: Iterable[str], columns: Iterable[str]) -> "Steps":
        """Only the definitions that these columns or the conditions rest on."""
        made, names = self.made, set(names)
        formulas = [*(made[name] for name in names & made.keys()), *map(parse, self.where)]
        names.update(self.sources(formulas, columns))
        derive = tuple(text for text, name in zip(self.derive, made, strict=True) if name in names)
        return Steps(derive=derive, where=self.where)

    def with_made(self, terms: Mapping[str, Term], rows: int) -> dict[str, Term]:
        """The terms, and after them the new columns."""
        terms, strict = dict(terms), any(term.strict for term in terms.values())
        for text in self.derive:
            with blaming("derive"):
                name, formula = parse_definition(text)
                term = evaluate(formula, terms, rows)
            column = Column(name, term.column.kind)
            if formula.function:
                column = replace(column, label=term.column.label, unit=term.column.unit)
            terms[name] = Term(column, term.values, strict)
        return terms

    def conditions(self, terms: Mapping[str, Term], rows: int) -> dict[str, Floats]:
        """For each condition, whether each row meets it: 1, 0 or NaN."""
        with blaming("where"):
            return {text: truth(evaluate(parse(text), terms, rows)) for text in self.where}


NO_STEPS = Steps()


@dataclass(frozen=True, eq=False)
class Shaping:
    """A dataset's steps, with the table's own columns that their formulas rest on."""

    steps: Steps
    sources: tuple[Column, ...]
    values: pd.DataFrame  # of the sources, in the dataset's rows
    counts: Mapping[str, pd.Series]  # of each category among them, before patients were chosen

    def row(self, at: int) -> dict[str, object]:
        """One row's sources, with a date as days since 1970."""
        terms = (Term(column, self.values[column.name].iloc[[at]]) for column in self.sources)
        return {
            term.column.name: term.days[0] if term.column.kind == "date" else term.values.iloc[0]
            for term in terms
        }


def unmet(condition: str, met: Floats) -> dict[str, Bools]:
    """The rows that a condition leaves out, by reason."""
    return {
        f"they do not meet {condition}": met == 0,
        f"it is not known whether they meet {condition}": np.isnan(met),
    }


@contextmanager
def blaming(option: str) -> Iterator[None]:
    try:
        yield
    except BccoreError as error:
        raise BccoreError(error.problem, error.hint, *(error.remedy or [Use(option)])) from None
