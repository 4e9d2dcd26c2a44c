"""The closed list of what a formula can do. Each row's result depends on that row alone."""

import ast
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from bccore.arrays import Floats
from bccore.data.columns import Column, as_category
from bccore.data.outcome import PER_YEAR
from bccore.data.roles import find_column
from bccore.data.steps.formula import Formula
from bccore.data.steps.terms import Term
from bccore.errors import BccoreError
from bccore.files.numbers import unit_in_name
from bccore.files.words import cell_text, natural_order
from bccore.phrases import joined

_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, Any] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_OF_A_NUMBER: dict[str, Any] = {
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
}


def evaluate(formula: Formula, terms: Mapping[str, Term], rows: int) -> Term:
    """What has no answer, as log(0) or a sum with an unknown part, is unknown."""
    with np.errstate(all="ignore"):
        return _Walk(terms, rows).term(formula.tree)


def truth(term: Term) -> Floats:
    """1, 0 or NaN."""
    values = term.numbers
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise BccoreError("A condition must be true or false.", "Compare two things: nodes > 0.")
    return values


def in_cm(size: Term) -> bool:
    return (size.column.unit or unit_in_name(size.column.name, "")).lower() == "cm"


def size_in_mm(size: Term) -> Floats:
    return size.measured * (10 if in_cm(size) else 1)


@dataclass(frozen=True)
class _Walk:
    terms: Mapping[str, Term]
    rows: int

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(name):
                return self.terms[find_column(name, list(self.terms))]
            case ast.Constant(str(label)):
                labels = pd.Categorical.from_codes(np.zeros(self.rows, int), [label])
                return Term(Column(label, "category"), pd.Series(labels), strict=True)
            case ast.Constant(int() | float()):
                return Term.of(np.full(self.rows, float(_literal(node))))
            case ast.UnaryOp(ast.USub(), operand):
                return Term.of(-self.numbers(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return Term.of(1 - truth(self.term(operand)))
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return _where_known(_ARITHMETIC[type(sign)], *map(self.numbers, (left, right)))
            case ast.BoolOp(sign, parts):
                return _connected([truth(self.term(p)) for p in parts], isinstance(sign, ast.Or))
            case ast.Compare(first, signs, others):
                pairs = zip(signs, pairwise([first, *others]), strict=True)
                return _connected([self.compared(sign, *pair) for sign, pair in pairs], False)
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                try:
                    inspect.signature(FUNCTIONS[name]).bind(self, *arguments)
                except TypeError:
                    raise BccoreError(f"{name}( ) has too few or too many values.") from None
                return FUNCTIONS[name](self, *arguments)
            case ast.Call(ast.Name(name), _, []):
                what = f"{name}( )"
            case _:
                what = "that"
        raise BccoreError(
            f"A formula cannot do {what}.",
            f"It has + - * / ^, comparisons, and, or, not, in, and {joined(FUNCTIONS)}.",
        )

    def numbers(self, node: ast.expr) -> Floats:
        return self.term(node).numbers

    def compared(self, sign: ast.cmpop, left: ast.expr, right: ast.expr) -> Floats:
        term = self.term(left)
        if isinstance(sign, ast.In | ast.NotIn):
            found = _among(term, _literals(right))
            return found if isinstance(sign, ast.In) else 1 - found
        if type(sign) not in _COMPARISONS:
            raise BccoreError("A formula cannot compare in that way.")
        if term.column.kind == "date":
            sides = term.days, self.days(right)
        elif isinstance(sign, ast.Eq | ast.NotEq) and isinstance(right, ast.Constant):
            found = _among(term, [_literal(right)])
            return found if isinstance(sign, ast.Eq) else 1 - found
        else:
            sides = term.numbers, self.numbers(right)
        return _where_known(_COMPARISONS[type(sign)], *sides).numbers

    def days(self, node: ast.expr) -> Floats:
        if not isinstance(node, ast.Constant):
            return self.term(node).days
        day = pd.to_datetime(_literal(node), format="%Y-%m-%d", errors="coerce")
        if pd.isna(day):
            raise BccoreError(f"'{_literal(node)}' is not a date.", 'Write it as "2015-12-31".')
        return np.full(self.rows, (day - pd.Timestamp(0)).days, dtype=float)


def _literal(node: ast.expr) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(int() | float() as number) if abs(number) < 1e300:
            return cell_text(float(number))
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float()) as number):
            return f"-{_literal(number)}"
    raise BccoreError("A number or a value in quotes is needed here.")


def _literals(node: ast.expr) -> list[str]:
    return [*map(_literal, node.elts if isinstance(node, ast.List | ast.Tuple) else [node])]


def _where_known(operation: Callable[..., Any], *sides: Floats) -> Term:
    return Term.of(np.where(np.isnan(sides).any(axis=0), np.nan, operation(*sides)))


def _connected(parts: list[Floats], either: bool) -> Term:
    """Kleene's logic: "no and unknown" is no, and "yes or unknown" is yes."""
    open_ = np.where(np.isnan(parts).any(axis=0), np.nan, float(not either))
    return Term.of(np.where((np.array(parts) == either).any(axis=0), float(either), open_))


def _among(term: Term, wanted: list[str]) -> Floats:
    if term.column.kind != "number":
        meant = set(map(term.label_for, wanted))
        return term.by_label({label: float(label in meant) for label in term.labels.cat.categories})
    numbers = np.asarray(pd.to_numeric(wanted, errors="coerce"), dtype=float)
    if np.isnan(numbers).any():
        raise BccoreError(f"'{term.column.name}' holds numbers.", "Compare it with a number.")
    return _where_known(partial(np.isin, test_elements=numbers), term.numbers).numbers


def _category(values: pd.Series | pd.Categorical) -> Term:
    """Words are put in the order in which the reader would put them."""
    if isinstance(values, pd.Series):
        values = pd.Categorical(values, sorted(values.dropna().unique(), key=natural_order))
    return Term(Column("", "category"), as_category(pd.Series(values)))


def _of_a_number(operation: Any, walk: _Walk, value: ast.expr) -> Term:
    return Term.of(operation(walk.numbers(value)))


def _extreme(operation: Any, walk: _Walk, first: ast.expr, *others: ast.expr) -> Term:
    return Term.of(reduce(operation, map(walk.numbers, (first, *others))))


def _between(unit: str, walk: _Walk, start: ast.expr, end: ast.expr) -> Term:
    span = (walk.days(end) - walk.days(start)) / (PER_YEAR["days"] / PER_YEAR[unit])
    return replace(Term.of(span), column=Column("", "number", unit=unit))


def _missing(walk: _Walk, value: ast.expr) -> Term:
    return Term.of(walk.term(value).values.isna().to_numpy(float))


def _ifelse(walk: _Walk, condition: ast.expr, then: ast.expr, otherwise: ast.expr) -> Term:
    holds, yes, no = truth(walk.term(condition)), walk.term(then), walk.term(otherwise)
    if yes.column.kind == no.column.kind == "number":
        return Term.of(np.select([holds == 1, holds == 0], [yes.numbers, no.numbers], np.nan))
    chosen = yes.labels.astype("str").where(holds == 1, no.labels.astype("str"))
    return _category(chosen.mask(np.isnan(holds)))


def _bands(walk: _Walk, value: ast.expr, first: ast.expr, *others: ast.expr) -> Term:
    """A cut belongs to the band below it."""
    texts = [_literal(cut) for cut in (first, *others)]
    cuts = np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=float)
    if np.isnan(cuts).any() or (np.diff(cuts) <= 0).any():
        raise BccoreError("The cuts of bands( ) must be numbers, from the lowest to the highest.")
    labels = [f"<={texts[0]}", *(f"{a}-{b}" for a, b in pairwise(texts)), f">{texts[-1]}"]
    return _category(pd.cut(walk.numbers(value), [-np.inf, *cuts, np.inf], labels=labels))


def _merge(walk: _Walk, value: ast.expr, name: ast.expr, old: ast.expr, *more: ast.expr) -> Term:
    """Each new name is followed by the values that take it. Other values stay as they are."""
    term, pairs = walk.term(value), (name, old, *more)
    if len(pairs) % 2:
        raise BccoreError("In merge( ), each new name is followed by the list of its values.")
    merged = term.labels.astype("str")
    for new, members in zip(pairs[::2], pairs[1::2], strict=True):
        merged = merged.mask(_among(term, _literals(members)) == 1, _literal(new))
    return _category(merged)


def _middle(walk: _Walk, value: ast.expr) -> Term:
    return Term.of(walk.term(value).measured)


def _npi(walk: _Walk, size: ast.expr, nodes: ast.expr, grade: ast.expr) -> Term:
    """0.2 x size in cm + node stage (1: none, 2: one to three, 3: more) + grade (Galea 1992)."""
    count, level = walk.numbers(nodes), walk.numbers(grade)
    stage = np.select([count > 3, count > 0, count == 0], [3, 2, 1], np.nan)
    level = np.where(np.isin(level, (1, 2, 3)), level, np.nan)
    index = Term.of(0.02 * size_in_mm(walk.term(size)) + stage + level)
    return replace(index, column=Column("", "number", label="Nottingham Prognostic Index"))


FUNCTIONS: dict[str, Callable[..., Term]] = {
    **{name: partial(_of_a_number, operation) for name, operation in _OF_A_NUMBER.items()},
    "min": partial(_extreme, np.minimum),
    "max": partial(_extreme, np.maximum),
    **{unit: partial(_between, unit) for unit in PER_YEAR},
    "missing": _missing,
    "ifelse": _ifelse,
    "bands": _bands,
    "merge": _merge,
    "middle": _middle,
    "npi": _npi,
}
