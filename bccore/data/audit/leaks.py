"""Columns that give the outcome away: by name, by content or by repeating the follow-up."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Floats, sample_rows
from bccore.data.audit.profile import Profile, number_blocks, profile_columns
from bccore.data.audit.shapes import partial_times, times_within
from bccore.data.audit.suspects import MOST_QUESTIONS
from bccore.data.audit.verdict import Verdict, doubt
from bccore.data.observed import Observed
from bccore.data.outcome import PER_YEAR
from bccore.errors import Severity
from bccore.files import names

_BEYOND_CHANCE = math.log(1e-3)  # for all the columns of a table together
_MOST_PAIRED = 60
_TIME_TO = re.compile(r"\b(?:time|days|months) (?:to|until) (?!birth|(?:\w+ )*diagnos)")
_FOLLOW_UP = "is a follow-up time, which is not known on the day of a prediction."


def leaks_by_name(profiles: Sequence[Profile], about: str, over_time: bool) -> Iterator[Verdict]:
    """`about` is the outcome's name and values, which may say that it comes `over_time`."""
    for profile in profiles:
        timed = profile.column.kind == "number" and profile.distinct > 6
        for text in filter(None, (profile.text, names.words(profile.column.label))):
            # A bare "time" is the follow-up in a table of deaths, and anything at all elsewhere.
            bare = (
                over_time and names.is_bare_duration(text) and profile.low >= 0 > profile.high - 1e5
            )
            bare = bare and (text != "t" or profile.is_measurement)  # or it is the T stage
            # Initials need the values' support: "TTE" is also an echocardiogram.
            spelt_out = names.says_duration(text) or names.says_outcome(text)
            named = names.says_follow_up_time(text) and (
                spelt_out or " " not in text or profile.p5 <= profile.median / 2
            )
            if timed and (named or (bare and profile.p5 < profile.p95 / 2)):
                yield Verdict("follow-up-time", "warning", profile.name, _FOLLOW_UP, "excluded")
                break
            another = over_time and text == "status"
            if names.says_known_later(text) or names.says_aftermath(text, about) or another:
                claim = "is named like something that is only known after the day of a prediction."
                severity: Severity = "note" if profile.column.kind == "date" else "warning"
                yield Verdict("known-later", severity, profile.name, claim, "excluded")
                break
            if over_time and (names.says_undated(text) or _TIME_TO.search(text)):
                claim = "may have been recorded during follow-up."
                yield doubt("suspected-leak", profile.name, claim, leave_out=True)


def leaks_by_wording(frame: pd.DataFrame, profiles: Sequence[Profile]) -> Iterator[Verdict]:
    """Another outcome under a plain name, as "Status" is once recurrence is predicted."""
    for profile in profiles:
        if profile.column.kind != "category":
            continue
        labels = frame[profile.name].cat.categories
        if names.say_fate(profile.text, labels):
            claim = (
                "says what became of the patient, which is not known on the day of a prediction."
            )
            yield Verdict("known-later", "warning", profile.name, claim, "excluded")
        elif len(labels) < 9 and any(names.says_follow_up(names.words(each)) for each in labels):
            claim = "has a value that speaks of follow-up."
            yield doubt("suspected-leak", profile.name, claim, leave_out=True)


def leaks_by_content(
    frame: pd.DataFrame, profiles: Sequence[Profile], observed: Observed, followed: bool
) -> Iterator[Verdict]:
    """Columns whose values, or blanks, all but determine the outcome."""
    yield from _determining(profiles)
    for profile in profiles:
        yield from _telling_blanks(profile, observed, len(profiles), followed)
    yield from _only_for_events(frame, profiles, observed)
    if (observed.labels != observed.event).any():  # a column such as "dead at 5 years"
        coded = [profile.column for profile in profiles if not profile.is_measurement]
        known = frame.loc[observed.known, [column.name for column in coded]]
        yield from _determining(profile_columns(known, coded, observed.labels[observed.known]))


def follow_up_in_disguise(
    frame: pd.DataFrame, profiles: Sequence[Profile], observed: Observed, likely: Sequence[str]
) -> Iterator[Verdict]:
    """Columns that repeat the follow-up time, or a `likely` one, alone or as a difference."""
    rows = sample_rows(len(frame), 500)
    some = frame.iloc[rows]
    times = [some[name].to_numpy() for name in likely[:MOST_QUESTIONS]]
    numbers = [p.column for p in profiles if p.is_measurement]
    paired = [p.name for p in profiles if p.column.kind == "number" and p.distinct > 2]
    searches = [(time, numbers[:_MOST_PAIRED]) for time in times]
    if observed.time is not None:
        searches.append((observed.time[rows], numbers))
    for time, searched in searches:
        for block, values in number_blocks(some, searched):
            for position in np.flatnonzero(np.abs(_correlations(values, time)) >= 0.98).tolist():
                claim = "repeats the follow-up time, which is not known on the day of a prediction."
                yield Verdict("follow-up-time", "warning", block[position].name, claim, "excluded")
        partial = list(partial_times(some, profiles, time))
        yield from partial
        # A stay in hospital may end with the follow-up, and a further time with that stay.
        for each in [v for v in partial if v.code == "follow-up-time"][:MOST_QUESTIONS]:
            others = [p for p in profiles if p.name != each.column and p.is_measurement]
            for verdict in partial_times(some, others, some[each.column].to_numpy()):
                claim = f"often equals '{each.column}', so it {_FOLLOW_UP}"
                yield replace(verdict, claim=claim)
        for later, earlier in _spanning(some[paired[:_MOST_PAIRED]], time):
            claim = (
                f"exceeds '{earlier}' by the follow-up time, so it is not known on the day of a "
                "prediction."
            )
            yield Verdict("known-later", "warning", later, claim, "excluded")
        yield from times_within(some, profiles, time)


def parts_of_endpoints(
    frame: pd.DataFrame, profiles: Sequence[Profile], flags: Sequence[str]
) -> Iterator[Verdict]:
    """The number of readmissions says as much as the flag for one does."""
    coded = [p for p in profiles if p.whole or p.column.kind == "category"][:_MOST_PAIRED]
    columns = [p.column for p in coded if not names.says_severity(p.text)]
    some = frame[[*flags, *(column.name for column in columns)]].iloc[sample_rows(len(frame), 2000)]
    for flag in flags:
        known = some[some[flag].notna()]
        if known[flag].nunique() == 2:
            for found in _determining(
                profile_columns(known, columns, pd.factorize(known[flag])[0] == 0)
            ):
                claim = f"gives away '{flag}', which is not known on the day of a prediction."
                yield replace(found, code="known-later", claim=claim)


def _spanning(numbers: pd.DataFrame, time: Floats) -> Iterator[tuple[str, str]]:
    """Pairs, such as the ages now and at diagnosis, whose difference alone follows the time."""
    values = numbers.to_numpy(dtype=float).T
    unexplained = 1 - _correlations(values, time) ** 2
    for at, later in enumerate(numbers):
        for unit in PER_YEAR.values():  # an age in days may follow one in years
            together = _correlations(values[at] - unit * values, time)
            better = 1 - together**2 < 0.25 * np.minimum(unexplained, unexplained[at])
            for earlier in numbers.columns[(together >= 0.9) & better][:1]:
                yield later, earlier


def _determining(profiles: Sequence[Profile]) -> Iterator[Verdict]:
    found = [
        profile
        for profile in profiles
        if profile.strength >= (0.995 if profile.is_measurement else 0.98)
        and _log_chance(profile) + math.log(len(profiles)) < _BEYOND_CHANCE
    ]
    taken = {profile.name for profile in found}
    next_best = max(
        (p.strength for p in profiles if p.name not in taken and p.is_measurement), default=0
    )
    measurements = sum(profile.is_measurement for profile in found)
    for profile in found:
        smaller_class = min(profile.filled_events, profile.filled - profile.filled_events)
        # Among many strong measurements, or in a small sample, the best may be perfect by luck.
        stands_out = next_best < 0.9 or (profile.strength >= 0.999 and smaller_class >= 100)
        if not profile.is_measurement or (stands_out and measurements <= 5):
            claim = (
                f"all but determines the outcome (AUC {profile.strength:.3f} alone), so it is "
                "most likely derived from it."
            )
            yield Verdict("determines-outcome", "warning", profile.name, claim, "excluded")


def _log_chance(profile: Profile) -> float:
    """The log of a rough bound on the chance that shuffled labels would be told apart so well."""
    events, rows = profile.filled_events, profile.filled
    errors = 2 * (1 - profile.strength) * min(events, rows - events)
    ways_to_split = 1 if profile.is_measurement else profile.distinct
    return ways_to_split * math.log(2) + _log_choose(rows, errors) - _log_choose(rows, events)


def _log_choose(total: float, chosen: float) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _telling_blanks(
    profile: Profile, observed: Observed, columns: int, followed: bool
) -> Iterator[Verdict]:
    rows = len(observed)
    if profile.filled in (0, rows):
        return
    events = int(np.count_nonzero(observed.event))
    filled_others = profile.filled - profile.filled_events
    classes = (
        ("with", profile.filled_events, events, filled_others / (rows - events)),
        ("without", filled_others, rows - events, profile.filled_events / events),
    )
    for word, filled, size, share_elsewhere in classes:
        share = filled / size
        chance = (
            _log_choose(size, filled)
            + _log_choose(rows - size, profile.filled - filled)
            - _log_choose(rows, profile.filled)
        )
        if share <= share_elsewhere or chance + math.log(columns) >= _BEYOND_CHANCE:
            continue
        shares = f"{share:.0%} of the rows {word} the event and {share_elsewhere:.0%} of the others"
        if share_elsewhere <= 0.02 * share:
            claim = f"is filled in for {shares}, so its blanks give the outcome away."
            yield Verdict("filled-by-outcome", "warning", profile.name, claim, "excluded")
        elif share - share_elsewhere >= 0.5:
            claim = (
                f"is filled in for {shares}, so it may have been recorded because of the outcome."
            )
            leave_out = followed or share - share_elsewhere >= 2 / 3
            yield doubt("suspected-blanks", profile.name, claim, leave_out)


def _only_for_events(
    frame: pd.DataFrame, profiles: Sequence[Profile], observed: Observed
) -> Iterator[Verdict]:
    """What only events have, with 0 typed in place of the blanks."""
    for profile in profiles:
        others = profile.filled - profile.filled_events
        # With every other row at 0, an AUC of 0.65 means a value for 30% of the events.
        if profile.is_measurement and profile.low == 0 and profile.auc >= 0.65 and others >= 100:
            given = frame[profile.name].to_numpy() > 0
            if not given[~observed.event].any():
                claim = (
                    f"is 0 in every row without the event, and above 0 in {given.sum():,} rows "
                    "with it, so it gives the outcome away."
                )
                yield Verdict("filled-by-outcome", "warning", profile.name, claim, "excluded")


@np.errstate(over="ignore", invalid="ignore")  # an absurd value gives no correlation
def _correlations(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Pearson's r of each row of `values` with `time`, over the cells that are filled."""
    filled = ~np.isnan(values) & ~np.isnan(time)
    values, time = np.where(filled, values, 0), np.nan_to_num(time)
    count = np.maximum(filled.sum(axis=1, keepdims=True), 1)
    x = np.where(filled, values - values.sum(axis=1, keepdims=True) / count, 0)
    y = np.where(filled, time - (filled @ time)[:, None] / count, 0)
    scale = np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
    usable = (scale > 0) & (count[:, 0] >= 20)
    return np.divide((x * y).sum(axis=1), scale, out=np.zeros(len(values)), where=usable)
