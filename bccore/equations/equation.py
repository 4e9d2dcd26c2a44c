"""A logistic or Cox model, calibration included, as lines that lead from raw values to a risk."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from bccore.arrays import Floats
from bccore.data.columns import Column
from bccore.equations.columns import Part, Regression, category_part, number_part
from bccore.equations.expressions import (
    Expression,
    apply,
    computed,
    printed,
    rounded,
    symbols_in,
    total,
)
from bccore.errors import BccoreError, Use
from bccore.models.hazards import Hazards
from bccore.models.learners.linear import Linear
from bccore.models.model import Model

REGRESSIONS = ("logistic", "cox")
MOST_PREDICTORS = 100
PREDICTOR, RISK = "LP", "risk"
_TOLERANCE = 4e-4  # in log-odds, which is at most 0.0001 in risk
_DIGITS = range(4, 16)
_PROBES = 2_000
_NEGLIGIBLE = 1e-9
_OWN_SYMBOLS = re.compile(r"(LP|LC|[EDSF])\d*|risk|exp|ln|min|max|[tf]_.*|\d.*|")

Line = tuple[str, Expression]


@dataclass(frozen=True)
class Input:
    symbol: str
    at: int  # among the model's columns
    column: Column
    levels: tuple[str, ...]  # empty for a number


@dataclass(frozen=True, eq=False)
class Equation:
    """Its numbers are rounded once, so print, spreadsheet and nomogram share every digit."""

    model: Model
    inputs: tuple[Input, ...]
    lines: tuple[Line, ...]  # each uses the inputs and the lines above it; the last is the risk

    def __repr__(self) -> str:
        return f"<Equation of {self.model.title} for {self.model.outcome.title}>"

    def __str__(self) -> str:
        return "\n".join(self.printed())

    def printed(self) -> list[str]:
        return [f"{symbol} = {printed(expression)}" for symbol, expression in self.lines]

    def values(self, x: Floats, given: Mapping[str, Floats] | None = None) -> dict[str, Floats]:
        """Of every symbol, for complete rows encoded by the schema. Lines `given` are not used."""
        values = {each.symbol: x[:, each.at] for each in self.inputs} | dict(given or {})
        with np.errstate(all="ignore"):
            for symbol, expression in self.lines:
                values.setdefault(symbol, computed(expression, values) + np.zeros(len(x)))
        return values

    @property
    def has_one_score(self) -> bool:
        """Whether the risk depends on the inputs through LP alone, as a nomogram needs."""
        known: set[str] = {PREDICTOR}
        for symbol, expression in self.lines:
            known |= {symbol} if symbols_in(expression) <= known else set()
        return RISK in known


def equation_of(model: Model, extremes: bool = True) -> Equation:
    """With the fewest digits that give the model's risks; see `number_part` for `extremes`."""
    scorer, preparation = model.pipeline.scorers[0], model.pipeline.preparation
    if model.name not in REGRESSIONS:
        raise BccoreError(
            f"{model.title} has no equation: only logistic regression and the Cox model have one.",
            "Train the regression of the same recipe, which is often about as good.",
            Use("model", "cox" if model.outcome.horizon else "logistic"),
        )
    used = np.unique(preparation.sources).tolist()
    if len(used) > MOST_PREDICTORS or not isinstance(scorer, Linear | Hazards):
        problem = f"An equation is written for at most {MOST_PREDICTORS} predictors."
        raise BccoreError(problem, "Select fewer.", Use("select"))
    inputs, (slope, intercept) = tuple(_inputs(model, used)), model.pipeline.calibration.line
    if isinstance(scorer, Linear):
        regression = Regression(model, scorer.splines, slope * scorer.coefficients[:, None])
        symbols, constant = [PREDICTOR], slope * scorer.intercept + intercept
        risk = [(RISK, _expit(PREDICTOR))]
    else:
        periods = int(scorer.periods[scorer.before_horizon - 1]) + 1
        by_predictor = np.hstack(list(scorer.coefficients[:, :, :periods]))
        regression, constant = Regression(model, scorer.splines, by_predictor), 0.0
        names = [_numbered(name, periods) for name in (PREDICTOR, "LC")]
        symbols = [symbol for cause in names[: len(scorer.coefficients)] for symbol in cause]
        risk = [*_incidence(scorer, names), _calibrated(slope, intercept)]

    x = _probes(model, extremes)
    parts = {
        each.symbol: category_part(regression, each.at, each.symbol)
        if each.column.kind == "category"
        else number_part(regression, each.at, each.symbol, extremes)
        for each in inputs
    }
    bare = Equation(model, inputs, tuple(_predictors(parts, symbols, np.zeros(len(symbols)))))
    # Whatever the centring, the transforms and the splines add is gathered in one constant.
    found = np.column_stack([bare.values(x[:1])[symbol] for symbol in symbols])
    constants = constant + (regression.predictors(x[:1]) - found)[0]
    lines = (*_predictors(parts, symbols, constants), *risk)
    expected = _odds(model.pipeline.risk(x))
    for digits in _DIGITS:
        equation = replace(bare, lines=tuple((s, rounded(e, digits)) for s, e in lines))
        if np.abs(_odds(equation.values(x)[RISK]) - expected).max() < _TOLERANCE:
            return equation
    raise BccoreError("No equation gives this model's risks closely enough.", "Share its file.")


def _inputs(model: Model, used: list[int]) -> Iterator[Input]:
    taken = set()
    for at in used:
        column = model.schema.columns[at]
        symbol = re.sub(r"\W+", "_", column.name).strip("_")
        symbol = f"x_{symbol}" if _OWN_SYMBOLS.fullmatch(symbol) else symbol
        while symbol in taken:
            symbol += "_2"
        taken.add(symbol)
        yield Input(symbol, at, column, model.schema.levels[at])


def _numbered(name: str, periods: int) -> list[str]:
    return [name, *(f"{name}{period + 1}" for period in range(1, periods))]


def _predictors(parts: Mapping[str, Part], symbols: list[str], constants: Floats) -> Iterator[Line]:
    """A later period's is a multiple of the first's, but for the few terms that change alone."""
    for part in parts.values():
        yield from part.definitions
    terms = [term for part in parts.values() for term in part.terms]
    coefficients = np.array([constants, *(each for each, _ in terms)])
    for at, symbol in enumerate(symbols):
        if symbol[-1].isdigit():
            first = symbols.index(symbol[:2])
            own, base = coefficients[:, at], coefficients[:, first]
            ratio = _commonest(own[base != 0] / base[base != 0])
            rest = np.where(np.isclose(own, ratio * base, _NEGLIGIBLE, 0), 0, own - ratio * base)
            rest[0] *= abs(rest[0]) > _NEGLIGIBLE
            left = zip(rest, [1.0, *(term for _, term in terms)], strict=True)
            yield symbol, total([(ratio, symbols[first]), *left])
            continue
        added: list[tuple[float, Expression]] = [(constants[at], 1.0)]
        for name, part in parts.items():
            own_terms = [(each[at], term) for each, term in part.terms]
            if len(own_terms) > 2:
                function = f"f_{name}" if symbol == PREDICTOR else f"f_{symbol}_{name}"
                yield function, total(own_terms)
                own_terms = [(1, function)]
            added += own_terms
        yield symbol, total(added)


def _commonest(values: Floats) -> float:
    alike = np.isclose(values[:, None], values, _NEGLIGIBLE, 0).sum(axis=0)
    return float(values[alike.argmax()]) if len(values) else 1.0


def _incidence(hazards: Hazards, names: list[list[str]]) -> Iterator[Line]:
    """F, the chance of the event by the horizon. `names` has each cause's predictors by period."""
    periods = hazards.periods[: hazards.before_horizon]
    baseline = np.exp(hazards.baseline[:, : hazards.before_horizon])
    if len(baseline) == 1:
        built_up = np.bincount(periods, baseline[0])
        hazard = total((-h, apply("exp", lp)) for h, lp in zip(built_up, names[0], strict=True))
        yield "F", apply("−", 1.0, apply("exp", hazard))
        return
    ratios = [_numbered(name, len(names[0])) for name in "ED"]
    for cause, predictors in zip(ratios, names, strict=True):
        yield from ((e, apply("exp", lp)) for e, lp in zip(cause, predictors, strict=True))
    before: Expression = 1.0
    for number, (period, own, other) in enumerate(zip(periods, *baseline, strict=True), 1):
        event, competing, free = ratios[0][period], ratios[1][period], f"S{number}"
        stays = apply("exp", total([(-own, event), (-other, competing)]))
        yield free, stays if number == 1 else apply("×", before, stays)
        shares = total([(1, 1.0), (1, apply("/", total([(other / own, competing)]), event))])
        yield f"F{number}", apply("/", apply("−", before, free), shares)
        before = free
    yield "F", total((1, f"F{number + 1}") for number in range(len(periods)))


def _calibrated(slope: float, intercept: float) -> Line:
    # 1 / (1 + exp(-intercept - slope × logit F)), in a form that holds at F = 1 too.
    odds_against = apply("^", apply("−", apply("/", 1.0, "F"), 1.0), slope)
    return RISK, apply("/", 1.0, total([(1, 1.0), (np.exp(-intercept), odds_against)]))


def _expit(odds: Expression) -> Expression:
    return apply("/", 1.0, apply("+", 1.0, apply("exp", apply("−", 0.0, odds))))


def _odds(risk: Floats) -> Floats:
    return logit(risk.clip(1e-4, 1 - 1e-4))


def _probes(model: Model, extremes: bool) -> Floats:
    """Complete synthetic rows, in which about two columns take any value in the training range."""
    random, profile, preparation = (
        np.random.default_rng(0),
        model.profile,
        model.pipeline.preparation,
    )
    low, high = np.nan_to_num([profile.low, profile.high])
    if not extremes:  # the profile's range is rounded outwards
        powered = preparation.numbers[preparation.powered]
        low[powered], high[powered] = preparation.power.low, preparation.power.high
    shape = _PROBES, len(low)
    anywhere = low + (high - low) * random.uniform(-0.2, 1.2, shape).clip(0, 1)
    usual = model.background[random.integers(len(model.background), size=_PROBES)].clip(low, high)
    x = np.where(np.isnan(usual) | (random.random(shape) < 2 / len(low)), anywhere, usual)
    return np.where(model.schema.categorical, x.round(), x)
