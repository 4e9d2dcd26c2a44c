"""What one column adds to a regression's linear predictors, as terms in its raw value."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats
from bccore.equations.expressions import Expression, Is, apply, shifted, total
from bccore.models.model import Model
from bccore.models.terms import Spline, with_splines
from bccore.preparation.columns import LARGEST_Z
from bccore.preparation.power import Power

_NO_POWER = 1e-9  # at which Box-Cox is the logarithm


@dataclass(frozen=True, eq=False)
class Regression:
    """A model's linear predictors: one, or a Cox model's for each cause and period."""

    model: Model
    splines: tuple[Spline, ...]
    coefficients: Floats  # (terms, predictors)

    def predictors(self, x: Floats) -> Floats:
        z = self.model.pipeline.preparation.apply_by_column(x)
        return with_splines(z, self.splines) @ self.coefficients


@dataclass(frozen=True, eq=False)
class Part:
    """Up to a constant."""

    definitions: list[tuple[str, Expression]]  # of the clipped or transformed value
    terms: list[tuple[Floats, Expression]]  # with the term's coefficient in each predictor


def category_part(regression: Regression, at: int, symbol: str) -> Part:
    """Against the first category, or for ordered ones each step against the one below."""
    schema = regression.model.schema
    levels, ordered = schema.levels[at], schema.columns[at].ordered
    x = np.full((len(levels), len(schema.columns)), np.nan)
    x[:, at] = np.arange(len(levels))
    values = regression.predictors(x)
    changes = np.diff(values, axis=0) if ordered else values[1:] - values[:1]
    terms: list[tuple[Floats, Expression]] = [
        (change, Is(symbol, code, levels[code], ordered and code + 1 < len(levels)))
        for code, change in enumerate(changes, 1)
        if np.abs(change).max() > 1e-12
    ]
    return Part([], terms)


def number_part(regression: Regression, at: int, symbol: str, extremes: bool) -> Part:
    """Without `extremes`, it neither quotes the training patients' range nor holds beyond it."""
    model = regression.model
    preparation, profile = model.pipeline.preparation, model.profile
    place = preparation.numbers.tolist().index(at)
    centre, scale = preparation.centre[place], preparation.scale[place]
    low, high = preparation.low[place], preparation.high[place]
    value = _between(symbol, low, high)
    if place in preparation.powered:
        power, which = preparation.power, preparation.powered.tolist().index(place)
        lowest = model.schema.columns[at].lowest
        reach = max(low, -np.inf if lowest is None else lowest), high
        value, offset = _powered(value, power, which, reach if extremes else None)
        centre += offset
    ends = np.full((2, len(model.schema.columns)), np.nan)
    ends[:, at] = profile.low[at], profile.high[at]
    if np.abs(preparation.apply_by_column(ends)[:, place]).max() >= LARGEST_Z:
        value = _between(value, centre - LARGEST_Z * scale, centre + LARGEST_Z * scale)
    name = symbol if value == symbol else f"t_{symbol}"

    straight, cubes = regression.coefficients[place], []
    start = len(preparation.sources)
    for spline in regression.splines:
        end = start + spline.mix.shape[1]
        if spline.column == place:
            weights = spline.mix @ regression.coefficients[start:end]
            straight = straight + weights[1]
            # Each basis term has a cube at its own knot, and at the last two.
            own = np.vstack([weights[2:], -weights[2:].sum(axis=0)])
            own /= (spline.knots[-1] - spline.knots[:-1])[:, None]
            for knot, weight in zip(spline.knots, [*own, -own.sum(axis=0)], strict=True):
                beyond = apply("max", shifted(name, -round(centre + scale * knot, 12)), 0.0)
                cubes.append((weight / scale**3, apply("^", beyond, 3.0)))
        start = end
    return Part([] if name == symbol else [(name, value)], [(straight / scale, name), *cubes])


def _between(value: Expression, low: float, high: float) -> Expression:
    value = apply("max", value, float(low)) if np.isfinite(low) else value
    return apply("min", value, float(high)) if np.isfinite(high) else value


def _powered(
    value: Expression, power: Power, at: int, reach: tuple[float, float] | None
) -> tuple[Expression, float]:
    """The transform plus a constant, and that constant. It has the tails that can be reached."""
    lam, shift, unit = (float(each[at]) for each in (power.lambdas, power.shift, power.unit))
    low = power.low[at] if reach and reach[0] < power.low[at] else -np.inf
    high = power.high[at] if reach and reach[1] > power.high[at] else np.inf
    inside, offset = _between(value, low, high), 0.0
    if power.signed[at]:
        above, below = (apply("max", total([(sign, inside)]), 0.0) for sign in (1, -1))
        terms = [
            (1.0, _box_cox(shifted(above, 1), lam)),
            (-1, _box_cox(shifted(below, 1), 2 - lam)),
        ]
    elif abs(lam) < _NO_POWER:
        terms, offset = [(1, _box_cox(shifted(inside, shift), 0))], np.log(unit)
    else:
        terms = [(1, _box_cox(apply("/", shifted(inside, shift), unit), lam))]
    for edge, outwards in ((low, -1), (high, 1)):
        if np.isfinite(edge):
            pair = np.tile([[edge], [edge + outwards]], len(power.lambdas))
            with np.errstate(all="ignore"):  # the other columns' values mean nothing
                slope = outwards * np.diff(power.apply(pair)[:, at])[0]
            side = apply("max" if outwards > 0 else "min", shifted(value, -edge), 0.0)
            terms.append((slope, side))
    return total(terms), offset


def _box_cox(value: Expression, lam: float) -> Expression:
    if abs(lam) < _NO_POWER:
        return apply("ln", value)
    raised = apply("^", value, lam)
    return apply("/", apply("−", raised, 1.0) if lam > 0 else apply("−", 1.0, raised), abs(lam))
