"""Leaks that show in a column's values, whatever it is called and however weak it is alone."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, sample_rows
from bccore.data.audit.profile import Profile
from bccore.data.audit.verdict import Verdict, doubt
from bccore.data.observed import Observed
from bccore.files import names

_MOST_SEARCHED = 500
_MOST_SUMS, _MOST_PARTS = 8, 40
_FEWEST_QUOTED = 10  # rows of a category whose name a finding, and so a report, may give
_SAME_RATIO = 0.004  # on a log scale: the rounding of a time that was put in another unit


def starts_early(times: pd.Series) -> bool:
    """As a follow-up does, and an age does not."""
    early, usual = times.quantile([0.02, 0.5])
    return bool(early <= 0.5 * usual)


def partial_times(
    some: pd.DataFrame, profiles: Sequence[Profile], time: Floats
) -> Iterator[Verdict]:
    """The time to a second endpoint, and its flag: without that event, it is the follow-up time."""
    if not starts_early(pd.Series(time)):
        return  # counted from birth, so that whatever happened at diagnosis equals it
    numbers = [p for p in profiles if p.column.kind == "number" and p.distinct > 6 and p.p5 >= 0]
    flags = [p for p in profiles if p.distinct == 2][:_MOST_SEARCHED]
    shuffled = np.random.default_rng(0).permutation(time)
    for profile in numbers[:_MOST_SEARCHED]:
        values = some[profile.name].to_numpy()
        same, filled = _in_step(values, time), ~np.isnan(values) & (time > 0)
        if same.sum() < max(15, 0.1 * filled.sum()) or len(np.unique(time[same])) < 5:
            continue
        if same.sum() < 3 * _in_step(values, shuffled).sum():
            continue
        claim = (
            f"equals the follow-up time in {same.sum() / filled.sum():.0%} of the rows, so it is "
            "not known on the day of a prediction."
        )
        yield Verdict("follow-up-time", "warning", profile.name, claim, "excluded")
        earlier = filled & ~same
        if earlier.sum() < 15:
            continue
        # What happens at the very start, such as surgery, may be known on the day: so it is asked.
        at_start = np.median(values[earlier]) < 0.1 * np.median(values[same])
        for flag in flags:
            on = pd.factorize(some[flag.name])[0] == 0
            if abs(on[earlier].mean() - on[same].mean()) < 0.8:
                continue
            claim = f"says whether the event that '{profile.name}' times has happened"
            if at_start or names.says_severity(flag.text):
                leave_out = not names.says_severity(flag.text)
                yield doubt("suspected-leak", flag.name, f"{claim}.", leave_out)
            else:
                claim += ", so it is a second endpoint."
                yield Verdict("known-later", "warning", flag.name, claim, "excluded")


def times_within(
    some: pd.DataFrame, profiles: Sequence[Profile], time: Floats
) -> Iterator[Verdict]:
    """The time of something that happened later never exceeds the follow-up, as others do."""
    if not starts_early(pd.Series(time)):
        return
    for profile in [p for p in profiles if p.is_measurement and p.low >= 0][:_MOST_SEARCHED]:
        values = some[profile.name].to_numpy()
        filled = ~np.isnan(values) & (time > 0)
        values, ends = values[filled], time[filled]
        by_chance = np.sort(ends).searchsorted(values).sum() / max(len(ends), 1)
        if by_chance < 14 + 15 * (values > ends).sum():
            continue
        claim = "never exceeds the follow-up time, so it seems to be the time of a later event"
        if np.median(values) < 0.1 * np.median(ends):
            yield doubt("suspected-leak", profile.name, f"{claim}.", leave_out=True)
        else:
            yield Verdict("known-later", "warning", profile.name, f"{claim}.", "excluded")


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _in_step(values: Floats, time: Floats) -> Bools:
    """The largest set of rows in which `values` is one multiple of `time`."""
    ratios = np.log(values / time)
    ordered = np.sort(ratios[np.isfinite(ratios)])
    if not len(ordered):
        return np.zeros(len(values), dtype=bool)
    within = ordered.searchsorted(ordered + _SAME_RATIO, "right") - np.arange(len(ordered))
    start = ordered[within.argmax()]
    return (ratios >= start) & (ratios <= start + _SAME_RATIO)


def one_class_levels(
    frame: pd.DataFrame, profiles: Sequence[Profile], observed: Observed, followed: bool
) -> Iterator[Verdict]:
    """A category, such as "palliative care", that far too many rows of one class alone have."""
    found = []
    for profile in profiles:
        if profile.column.kind != "category" and profile.distinct != 2:
            continue  # the far end of a scale is often pure
        events, others = profile.filled_events, profile.filled - profile.filled_events
        for with_event, pure, size in (
            (True, profile.only_events, events),
            (False, profile.only_others, others),
        ):
            # The log of the chance that so many rows, drawn at random, are all of that class.
            drawn = np.arange(pure)
            chance = np.log((size - drawn) / (profile.filled - drawn)).sum()
            unlikely = chance + math.log(len(profiles)) < (-15 if with_event else -30)
            if unlikely and pure >= _FEWEST_QUOTED:
                found.append((profile, with_event, pure, chance))
    for profile, with_event, pure, chance in found:
        values, inside = frame[profile.name], observed.event == with_event
        level = values[inside & ~values.isin(values[~inside].unique())].mode().iloc[0]
        claim = (
            f"is {f'{level:g}' if isinstance(level, float) else repr(level)} in {pure:,} rows "
            f"{'with' if with_event else 'without'} the event and in none of the others"
        )
        # Stage IV may be fatal to all, and many signs of one disease are pure together.
        alone = len(found) <= 2 and not names.says_severity(profile.text)
        others = profile.filled - profile.filled_events
        sweeping = profile.distinct == 2 and pure >= profile.filled_events / 2 and others >= 500
        if with_event and (sweeping or (alone and chance < -40 and others >= 200)):
            claim += ", so it gives the outcome away."
            yield Verdict("filled-by-outcome", "warning", profile.name, claim, "excluded")
        elif alone or (with_event and chance < -60):
            yield doubt("suspected-leak", profile.name, f"{claim}.", leave_out=alone and followed)


def sums_with_outcome(
    frame: pd.DataFrame, profiles: Sequence[Profile], outcome: pd.Series
) -> Iterator[Verdict]:
    """A score that the other columns give almost exactly, but only with the outcome among them."""
    usable = [p for p in profiles if p.distinct > 1 and p.filled >= len(frame) / 2]
    usable = [p for p in usable if p.column.kind == "number" or p.distinct <= 12]
    scores = [p for p in usable if p.column.kind == "number" and p.distinct > 4]
    scores = sorted(scores, key=lambda p: -abs(p.auc - 0.5))[:_MOST_SUMS]
    if not scores:
        return
    rows = sample_rows(len(frame), 1000)
    parts = [*scores, *(p for p in usable[:_MOST_PARTS] if p not in scores)]
    steps = len(rows) >= 20 * len(parts)
    terms = [_terms(frame[part.name].iloc[rows], steps) for part in parts]
    classes = _terms(outcome.iloc[rows], steps)
    owner = np.repeat(np.arange(len(parts) + 1), [t.shape[1] for t in (*terms, classes)])
    design = np.hstack([*terms, classes])
    if len(rows) < 2 * len(owner) + 20:
        return
    products = design.T @ design

    def unexplained(part: int, last: int) -> float:
        """The share of a part's variance that the other parts, up to `last`, leave."""
        target, used = owner.searchsorted(part), (owner != part) & (owner <= last)
        cross = products[used, target]
        square = products[np.ix_(used, used)] + 1e-9 * np.eye(used.sum())
        return float(1 - cross @ np.linalg.solve(square, cross))

    shares = {at: unexplained(at, len(parts)) for at in range(len(scores))}
    sums = [
        at
        for at, left in shares.items()
        if left < 0.05 and max(left, 1e-5) < 0.15 * unexplained(at, len(parts) - 1)
    ]
    if sums:
        # Each part of a sum follows from the rest too, but only the sum follows the outcome.
        claim = "is worked out from other columns and the outcome itself, as a score is."
        yield Verdict("determines-outcome", "warning", scores[sums[0]].name, claim, "excluded")


@np.errstate(over="ignore", invalid="ignore")  # an absurd value gives no term
def _terms(values: pd.Series, steps: bool) -> Floats:
    """Centred terms of length 1. A number comes first, then the steps that a score gives points."""
    if values.dtype.kind != "f":
        codes = pd.factorize(values)[0]
        terms = np.equal.outer(codes, np.unique(codes)).astype(float)
    else:
        numbers = values.fillna(values.median()).to_numpy()
        cuts = np.unique(np.quantile(numbers, np.arange(1, 6) / 6, method="lower"))
        if steps and cuts[0] <= 1:  # a count, which is banded at its low end
            cuts = np.union1d(cuts, [0, 1, 2, 3, 4, 9])
        terms = np.column_stack([numbers, np.greater.outer(numbers, cuts if steps else [])])
    terms = terms - terms.mean(axis=0)
    return np.nan_to_num(terms / np.maximum(np.linalg.norm(terms, axis=0), 1e-12))
