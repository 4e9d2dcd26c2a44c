"""Arithmetic that is stated once, and can be computed, printed, or written as a cell's formula."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bccore.arrays import Floats

Operator = Literal["+", "−", "×", "/", "^", "exp", "ln", "min", "max"]

_COMPUTE: dict[Operator, Callable[..., Any]] = {
    "+": np.add,
    "−": np.subtract,
    "×": np.multiply,
    "/": np.divide,
    "^": np.power,
    "exp": np.exp,
    "ln": np.log,
    "min": np.minimum,
    "max": np.maximum,
}
_BINDING = {"+": 1, "−": 1, "×": 2, "/": 2, "^": 3}
_IN_A_CELL = str.maketrans({"−": "-", "×": "*", " ": None})


@dataclass(frozen=True)
class Is:
    """1 if a column has this category, or with `or_higher` any from it upwards; otherwise 0."""

    symbol: str
    code: int
    level: str
    or_higher: bool = False


@dataclass(frozen=True)
class Apply:
    operator: Operator
    operands: tuple["Expression", ...]


Expression = float | str | Is | Apply  # a string is the symbol of a value


def apply(operator: Operator, *operands: Expression) -> Apply:
    return Apply(operator, operands)


def total(terms: Iterable[tuple[float, Expression]]) -> Expression:
    """The sum of coefficient × term, without any factor of 1 or term of 0."""
    found: Expression | None = None
    for coefficient, term in terms:
        if coefficient == 0:
            continue
        factor = float(coefficient if found is None else abs(coefficient))
        product = factor if term == 1 else _times(factor, term)
        found = product if found is None else apply("+" if coefficient > 0 else "−", found, product)
    return 0.0 if found is None else found


def _times(factor: float, term: Expression) -> Expression:
    return (
        term if factor == 1 else apply("−", 0.0, term) if factor == -1 else apply("×", factor, term)
    )


def shifted(term: Expression, by: float) -> Expression:
    return total([(1, term), (by, 1.0)])


def rounded(expression: Expression, digits: int) -> Expression:
    match expression:
        case Apply(operator, operands):
            return Apply(operator, tuple(rounded(each, digits) for each in operands))
        case str() | Is():
            return expression
    return float(f"{expression:.{digits}g}")


def symbols_in(expression: Expression) -> set[str]:
    match expression:
        case Apply(_, operands):
            return set().union(*map(symbols_in, operands))
        case Is(symbol) | str(symbol):
            return {symbol}
    return set()


def categories_in(expression: Expression) -> set[tuple[str, str]]:
    """Each symbol with a level of it that the expression names."""
    if isinstance(expression, Apply):
        return set().union(*map(categories_in, expression.operands))
    return {(expression.symbol, expression.level)} if isinstance(expression, Is) else set()


def computed(expression: Expression, values: Mapping[str, Floats]) -> Any:
    """A category's value is its position among the levels."""
    match expression:
        case Apply(operator, operands):
            return _COMPUTE[operator](*(computed(each, values) for each in operands))
        case Is(symbol, code, _, or_higher):
            return 1.0 * (values[symbol] >= code if or_higher else values[symbol] == code)
        case str():
            return values[expression]
    return expression


def printed(expression: Expression) -> str:
    def leaf(value: str | Is) -> str:
        if isinstance(value, str):
            return value
        return f"[{value.symbol} is {value.level}{' or higher' * value.or_higher}]"

    return _written(expression, leaf, 0)


def formula(expression: Expression, cells: Mapping[str, str]) -> str:
    """With each symbol's cell, in which a category is numbered from 1. No user's text enters it."""

    def leaf(value: str | Is) -> str:
        if isinstance(value, str):
            return cells[value]
        return f"({cells[value.symbol]}{'>=' if value.or_higher else '='}{value.code + 1})"

    return _written(expression, leaf, 0).translate(_IN_A_CELL).upper()


def _written(expression: Expression, leaf: Callable[[str | Is], str], binding: int) -> str:
    """In brackets if it binds less tightly than `binding`."""
    if isinstance(expression, str | Is):
        return leaf(expression)
    if not isinstance(expression, Apply):
        number = f"{abs(expression):.15g}"
        return number if expression >= 0 else f"(−{number})" if binding > 2 else f"−{number}"
    operator, operands = expression.operator, expression.operands
    if operator not in _BINDING:
        return f"{operator}({', '.join(_written(each, leaf, 0) for each in operands)})"
    if operator == "−" and operands[0] == 0:
        text = f"−{_written(operands[1], leaf, 4)}"
        return f"({text})" if binding else text
    own, gap = _BINDING[operator], "" if operator == "^" else " "
    left = _written(operands[0], leaf, own + (operator == "^"))
    text = f"{left}{gap}{operator}{gap}{_written(operands[1], leaf, own + 1)}"
    return f"({text})" if own < binding else text
