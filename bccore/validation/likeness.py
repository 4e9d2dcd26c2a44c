"""Whether a second cohort's columns hold what the model's did, checked before it is judged."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Floats
from bccore.data.columns import Column
from bccore.data.steps.formula import named
from bccore.errors import BccoreError, Use
from bccore.files.numbers import Number, in_unit, unit_in_name, unit_key
from bccore.models.fields import Fields
from bccore.patients.scoring import show_range
from bccore.phrases import listing

FEWEST_VALUES = 5
FAR_SHARE = 0.1  # of the values, beyond the training range by more than its whole width
MOST_UNREAD = 0.5
OTHER_SCALE = 7  # the 95th percentiles differ by this factor or more
STRETCHED = 1.9  # or the 5th and the 95th both move, and by this factor on average
_FEWEST_STRETCHED = 20
_FACTORS = (10, 100, 1000)
_INCHES, _POUNDS = (2.54, 25.4), (2.20462,)
_TIME_FACTORS = (10, 12, 365.25)  # an age in decades, months or days
_MOST_SAID = 5


@dataclass(frozen=True)
class Doubt:
    column: str  # the model's
    theirs: str
    cause: str
    convertible: bool = True
    conversion: str = ""  # the likeliest, as the end of a formula: "* 10"

    def definition(self, conversion: str) -> str:
        return f"{named(self.theirs)} = {named(self.theirs)} {conversion}"


class Unlike(BccoreError):
    """The table is not judged until each doubt is converted away or confirmed."""

    def __init__(self, doubts: Sequence[Doubt]) -> None:
        self.doubts, said = tuple(doubts), doubts[:_MOST_SAID]
        causes = [doubt.cause for doubt in said]
        if rest := [doubt.theirs for doubt in doubts[_MOST_SAID:]]:
            causes.append(f"Also in doubt: {listing(rest)}.")
        super().__init__(
            " ".join(causes),
            "Convert the column or match another, or else confirm that it is right.",
            *(Use("derive", d.definition(d.conversion)) for d in said if d.conversion),
            *[Use("derive")] * (not any(doubt.conversion for doubt in said)),
            Use("match"),
            *(Use("confirm", doubt.column) for doubt in said),
        )


def matched_twice(matched: Mapping[str, str]) -> Iterator[Doubt]:
    first: dict[str, str] = {}
    for ours, theirs in matched.items():
        if first.setdefault(theirs, ours) != ours:
            cause = f"'{theirs}' is matched twice: to {listing([first[theirs], ours])}."
            yield Doubt(ours, theirs, cause, convertible=False)


def unread(lost: Mapping[str, float], matched: Mapping[str, str]) -> Iterator[Doubt]:
    """`lost` is the share of rows whose value means nothing to the model, by its field."""
    for ours, share in lost.items():
        if share > MOST_UNREAD:
            cause = (
                f"In {share:.0%} of rows, '{matched[ours]}' has a value that the model does not "
                f"know for '{ours}', so it would count as unknown."
            )
            yield Doubt(ours, matched[ours], cause, convertible=False)


def unlike_values(
    fields: Fields, values: pd.DataFrame, matched: Mapping[str, str], units: Mapping[str, str]
) -> Iterator[Doubt]:
    """`values` and the `units` that the table states are under the model's names."""
    profile = fields.profile
    for at, column in enumerate(fields.schema.columns):
        if column.name not in values or values[column.name].dtype.kind != "f":
            continue
        theirs, found = matched[column.name], values[column.name].dropna().to_numpy()
        ours, stated = column.unit or unit_in_name(column.name, ""), units.get(column.name)
        if ours and stated and unit_key(ours) != unit_key(stated):
            factor = in_unit(Number(1.0, censored=False, unit=stated), ours)
            cause = f"'{theirs}' is in {stated}, and the model takes {column.title} in {ours}."
            yield Doubt(column.name, theirs, cause, conversion=_times(factor))
        elif len(found) < FEWEST_VALUES:
            continue
        elif column.bands:
            cut, top = column.bands[1][0], np.quantile(found, 0.95)
            if top <= cut / 2 or np.quantile(found, 0.25) > 2 * column.bands[-1][0]:
                seen = f"the model has the bands {listing(band for _, band in column.bands)}"
                yield _doubt(column, theirs, found, seen, 2 * cut / max(top, 1e-300))
        elif column.kind == "number":
            typical = profile.typical_low[at], profile.typical_high[at]
            if _is_far(found, (profile.low[at], profile.high[at]), typical):
                seen = f"most training patients had {show_range(*typical, column.unit)}"
                ratio = typical[1] / max(np.quantile(found, 0.95), 1e-300)
                yield _doubt(column, theirs, found, seen, ratio)


def _is_far(found: Floats, extremes: tuple[float, float], typical: tuple[float, float]) -> bool:
    """A cohort that is merely older or sicker still overlaps with the training patients."""
    (low, high), (typical_low, typical_high) = extremes, typical
    if low == high:
        return False
    bottom, lower, upper, top = np.quantile(found, [0.05, 0.25, 0.75, 0.95])
    far = (found < 2 * low - high) | (found > 2 * high - low)
    measured = low >= 0 < min(top, typical_high) and len(np.unique(found)) > FEWEST_VALUES
    if measured and min(bottom, typical_low) > 0 and len(found) >= _FEWEST_STRETCHED:
        # Sicker patients lengthen one tail, where another unit moves both ends alike.
        moves = np.log([bottom / typical_low, top / typical_high])
        if abs(moves.mean()) >= np.log(STRETCHED) and (moves / moves.mean()).min() >= 0.5:
            return True
    return bool(
        far.mean() >= FAR_SHARE
        or (typical_low < typical_high and (upper < typical_low or lower > typical_high))
        or (measured and not 1 / OTHER_SCALE < top / typical_high < OTHER_SCALE)
    )


def _doubt(column: Column, theirs: str, found: Floats, seen: str, ratio: float) -> Doubt:
    low, high = (float(f"{each:.3g}") for each in np.quantile(found, [0.05, 0.95]))
    cause = (
        f"Most values of '{theirs}' run from {show_range(low, high)}, where {seen}: it may be in "
        "another unit, or hold something else."
    )
    timed = column.unit == "years" or column.name.lower().startswith("age")
    imperial = _POUNDS if re.search("weight|kg|lb", column.title_with_unit.lower()) else _INCHES
    factors = np.array(_TIME_FACTORS if timed else (*_FACTORS, *imperial), dtype=float)
    # Ages are seldom kept in tenths of a year, or in dozens of years.
    factors = np.append(factors[:1], 1 / factors[1:]) if timed else np.append(factors, 1 / factors)
    misses = np.abs(np.log(factors) - np.log(max(ratio, 1e-300)))
    factor = factors[misses.argmin()] if misses.min() < np.log(2) else np.nan
    return Doubt(column.name, theirs, cause, conversion=_times(factor))


def _times(factor: float) -> str:
    return "" if np.isnan(factor) else f"* {factor:g}" if factor >= 1 else f"/ {1 / factor:g}"
