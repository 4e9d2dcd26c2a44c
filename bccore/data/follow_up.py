"""Follow-up time from one column, from several, or from dates: checking it, and working it out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats
from bccore.data.columns import Column
from bccore.data.outcome import DATED, PER_YEAR, Outcome, statuses
from bccore.errors import BccoreError, Use
from bccore.files import names
from bccore.phrases import listing

DEFAULT_YEARS = 5
_MOST_SLIPS = 0.05  # the share of dates that may be typing errors
_NINES = (99, 999, 9999, 99999)
_REAL_DAYS = (-25_000, 47_000)  # from 1901 to 2098, counted from 1970


def with_follow_up(
    outcome: Outcome, frame: pd.DataFrame, columns: Sequence[Column], unit: str = ""
) -> Outcome:
    """`columns` are one to three times, or a start date and one to three end dates."""
    start, ends = _start_and_ends(columns)
    stated = {stated_unit(column) for column in columns} - {""}
    if not start and len(stated) > 1:
        raise BccoreError(
            f"{listing(ends)} are in different units.", "Give them in the same unit in the file."
        )
    if not start and outcome.column in ends:
        raise BccoreError(f"'{outcome.column}' cannot be both the outcome and a follow-up time.")
    if len(ends) > 1:
        ends = _last_contact_last(frame[ends], outcome.occurs_in(frame))
    death_alone = outcome.topic == "death" and len(outcome.event) == 1
    for name in ends[:-1]:
        if death_alone and names.event_topic(names.words(name)) == "recurrence":
            raise BccoreError(
                f"'{name}' is the time of a recurrence, and the event is {outcome.event_name}.",
                "Leave it out of the follow-up, or choose an outcome that counts recurrences.",
            )
    return replace(
        outcome,
        start=start,
        event_times=tuple(ends[:-1]),
        time=ends[-1],
        time_unit=unit or ("years" if start else next(iter(stated), "")),
    )


def _start_and_ends(columns: Sequence[Column]) -> tuple[str | None, list[str]]:
    given, kinds = [column.name for column in columns], {column.kind for column in columns}
    if kinds == {"number"} and len(given) <= 3:
        return None, given
    if kinds == {"date"} and 2 <= len(given) <= 4:
        return given[0], given[1:]
    problem = f"{listing(given)} do not make a follow-up time."
    if kinds == {"date"} and len(given) == 1:
        problem = f"'{given[0]}' is one date, and a follow-up time needs a start and an end."
    elif odd := [column.name for column in columns if column.kind not in ("number", "date")]:
        problem = f"'{odd[0]}' is not a number or a date, so it cannot give the follow-up time."
    raise BccoreError(
        problem,
        "Give the times until the event, death or the last contact, or else the start date and "
        "then those end dates.",
        Use("time"),
    )


def _last_contact_last(ends: pd.DataFrame, event: Bools) -> list[str]:
    """The last contact is what most patients without the event have; of two such, the later."""
    times = pd.DataFrame({name: event_times(ends[name], event) for name in ends})
    filled = times[~event].count()
    fullest = times.loc[:, filled >= 0.9 * filled.max()]
    last = fullest.dropna().sum()[::-1].idxmax()
    own = (name for name in ends if name != last)
    return [*sorted(own, key=lambda name: -filled_for_events(ends[name], event)), str(last)]


def follow_up_times(frame: pd.DataFrame, outcome: Outcome) -> Floats:
    """Each row's time to the event or the last contact, in the outcome's unit; NaN if unknown.

    An event is at the earliest of its own times. Any other patient is followed to the latest of
    them, as when she died of another cause. The last contact counts only where there is none.
    A competing event with a time of its own is at that time.
    """
    assert outcome.time is not None
    end = as_numbers(frame[outcome.time])
    if outcome.event_times:
        event = outcome.occurs_in(frame)
        own = np.array([event_times(frame[name], event) for name in outcome.event_times])
        reached = np.where(event, np.fmin.reduce(own), np.fmax.reduce(own))
        end = np.where(np.isnan(reached), end, reached)
    if outcome.competing_time:
        died = as_numbers(frame[outcome.competing_time])
        end = np.where(competing_rows(frame, outcome) & ~np.isnan(died), died, end)
    if outcome.start:
        return (end - as_numbers(frame[outcome.start])) / (365.25 / PER_YEAR[outcome.time_unit])
    return end


def competing_rows(frame: pd.DataFrame, outcome: Outcome) -> Bools:
    """Where a competing event came, and the event had not."""
    if outcome.competing_column is None:
        return np.zeros(len(frame), dtype=bool)
    values, event = frame[outcome.competing_column], outcome.occurs_in(frame)
    if outcome.competing == (DATED,):
        return ~np.isnan(event_times(values, event)) & ~event
    return statuses(values).isin(outcome.competing).to_numpy() & ~event


def event_times(values: pd.Series, event: Bools) -> Floats:
    """A column that is meant for events, less the 0 or 999 that others may have for a blank."""
    times = as_numbers(values)
    if values.dtype.kind == "M":
        return times
    others = times[~event]
    fillers, counts = np.unique(others[(others <= 0) | np.isin(others, _NINES)], return_counts=True)
    return np.where(np.isin(times, fillers[counts > max(len(others) / 10, 1)]), np.nan, times)


def filled_for_events(values: pd.Series, event: Bools) -> float:
    """The share of the events that have a value, less that share of the other rows."""
    filled = ~np.isnan(event_times(values, event))
    return float(
        filled[event].sum() / max(event.sum(), 1) - filled[~event].sum() / max((~event).sum(), 1)
    )


def as_numbers(values: pd.Series) -> Floats:
    """Times, or dates as whole days so that the hour cannot put an end before its start.

    The year 1900 or 9999, and a 999 far above the real times, stand for a blank.
    """
    if values.dtype.kind == "M":
        days = (values.to_numpy("datetime64[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        return np.where((days > _REAL_DAYS[0]) & (days < _REAL_DAYS[1]), days, np.nan)
    times = values.to_numpy(dtype=float)
    nines = np.isin(times, _NINES)
    return np.where(nines & (times > 2 * values[~nines].max()), np.nan, times)


def unusable_times(frame: pd.DataFrame, outcome: Outcome, times: Floats) -> Mapping[str, Bools]:
    """The rows without a follow-up time, by the reason."""
    ends = [name for name in outcome.times if name != outcome.start]
    missing = {f"{listing(ends)} {'are' if ends[1:] else 'is'} missing": ~np.isfinite(times)}
    if not outcome.start:
        return missing | {f"{listing(ends, 'or')} is negative": times < 0}
    start = as_numbers(frame[outcome.start])
    tomorrow = np.datetime64("today").astype(int) + 1  # which it may be already, further east
    future = np.rint(start + times * 365.25 / PER_YEAR[outcome.time_unit]) > tomorrow
    return {
        f"'{outcome.start}' is missing": np.isnan(start),
        **missing,
        f"{listing(ends, 'or')} is before '{outcome.start}'": times < 0,
        # Where many are, the dates were shifted to hide who the patients are.
        f"{listing(ends, 'or')} is in the future": future & (future.mean() < _MOST_SLIPS),
    }


def days_named_as_dates(frame: pd.DataFrame, columns: Iterable[Column]) -> list[str]:
    """Such as a "date of last contact" that was turned into days since diagnosis."""
    numbers = [each.name for each in columns if each.kind == "number" and each.role == "excluded"]
    return [
        name
        for name in numbers
        if names.says_date(text := names.words(name)) and names.says_outcome(text)
        if frame[name].min() < 1000  # and so is no year
    ]


def guess_unit(frame: pd.DataFrame, outcome: Outcome) -> str:
    """A first offer, for the user to confirm: the stated unit, or the one that the range suits."""
    longest = pd.Series(follow_up_times(frame, outcome)).max()
    return outcome.time_unit or (
        "years" if longest <= 40 else "months" if longest <= 480 else "days"
    )


def suggest_horizon(times: pd.Series, unit: str) -> float:
    """The first of 5, 3, 2 and 1 years that 15% of the patients outlast; else the median."""
    for years in (DEFAULT_YEARS, 3, 2, 1):
        if (times > years * PER_YEAR[unit]).mean() >= 0.15:
            return years * PER_YEAR[unit]
    return float(f"{times.median():.2g}")


def stated_unit(column: Column) -> str:
    return names.time_unit_of(names.words(f"{column.name} {column.label} {column.unit}"))
