"""Columns that give the outcome away. Only near-certain leaks are removed; the rest are queried."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Floats, sample_rows
from bccore.data.audit.profile import Profile, number_blocks, profile_columns
from bccore.data.audit.shapes import partial_times, times_within
from bccore.data.audit.verdict import ASK, Verdict
from bccore.data.observed import Observed
from bccore.data.outcome import PER_YEAR
from bccore.errors import Severity
from bccore.files import names

_BEYOND_CHANCE = math.log(1e-3)  # for all the columns of a table together
_MOST_QUESTIONS = 3
_MOST_PAIRED = 60
_LEADING = 6
_TIME_TO = re.compile(r"\b(?:time|days|months) (?:to|until) (?!birth|(?:\w+ )*diagnos)")
_FOLLOW_UP = "is a follow-up time, which is not known on the day of a prediction."


def leaks_by_name(
    profiles: Sequence[Profile], outcome: str, labels: Iterable[str]
) -> Iterator[Verdict]:
    """`labels` are the outcome's values."""
    about = names.words(" ".join([outcome, *labels]))
    over_time = names.says_outcome(about) or "status" in about.split()
    returns = names.event_topic(about) == "recurrence"
    for profile in profiles:
        timed = profile.column.kind == "number" and profile.distinct > 6
        for text in filter(None, (profile.text, names.words(profile.column.label))):
            # A bare "time" is the follow-up in a table of deaths, and anything at all elsewhere.
            bare = (
                over_time and names.is_bare_duration(text) and profile.low >= 0 > profile.high - 1e5
            )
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
            if returns and names.says_spread(text) and profile.distinct == 2 <= profile.only_events:
                claim = "is a metastasis that only patients with the event have: a part of it."
                yield Verdict("known-later", "warning", profile.name, claim, "excluded")
                break
            if over_time and (names.says_undated(text) or _TIME_TO.search(text)):
                claim = f"may have been recorded during follow-up. {ASK}"
                yield Verdict("suspected-leak", "warning", profile.name, claim)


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
            claim = f"has a value that speaks of follow-up. {ASK}"
            yield Verdict("suspected-leak", "warning", profile.name, claim)


def leaks_by_content(
    frame: pd.DataFrame, profiles: Sequence[Profile], observed: Observed
) -> Iterator[Verdict]:
    """Columns whose values, or blanks, all but determine the outcome."""
    yield from _determining(profiles)
    for profile in profiles:
        yield from _telling_blanks(profile, observed, len(profiles))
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
    times = [some[name].to_numpy() for name in likely[:_MOST_QUESTIONS]]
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
        for each in [v for v in partial if v.code == "follow-up-time"][:_MOST_QUESTIONS]:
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


def suspects(profiles: Sequence[Profile], observed: Observed) -> Iterator[Verdict]:
    """Questions about the predictors that remain: strength alone cannot tell a leak."""
    ranked = sorted(filter(_is_judgeable, profiles), key=lambda profile: -profile.strength)
    # In a wide table some weak measurement always has that shape, and a real time is strong.
    strong = [p for rank, p in enumerate(ranked) if rank < _LEADING or p.strength >= 0.7]
    times = [profile for profile in strong if _shaped_like_follow_up(profile)]
    times = times[:_MOST_QUESTIONS] if observed.time is None else []
    for profile in times:
        side = "lower" if profile.auc < 0.5 else "higher"
        claim = (
            f"may be a follow-up time: it starts near 0 and is {side} "
            f"with the event (AUC {profile.strength:.2f} alone). {ASK}"
        )
        yield Verdict("suspected-time", "warning", profile.name, claim)

    ranked = [profile for profile in ranked if profile not in times]
    strengths = [profile.strength for profile in ranked] + [0.5] * (_MOST_QUESTIONS + 1)
    # The strongest few are suspect where a wide gap parts them from all the others.
    apart = max(
        (
            top
            for top in range(1, _MOST_QUESTIONS + 1)
            if strengths[top - 1] - strengths[top] >= 0.1
        ),
        default=0,
    )
    doubtful = [
        profile
        for rank, profile in enumerate(ranked)
        if (rank < apart and profile.strength >= 0.8)
        or profile.strength >= (0.99 if profile.distinct > 5 else 0.95)
        or (profile.distinct == 2 and profile.strength >= 0.78)
        or (
            profile.column.kind == "number"
            and profile.distinct > 2
            and profile.only_events * math.log(profile.filled_events / profile.filled) < -30
        )
    ]
    for profile in doubtful[: 2 * _MOST_QUESTIONS]:
        claim = f"follows the outcome closely (AUC {profile.strength:.2f} alone). {ASK}"
        yield Verdict("suspected-leak", "warning", profile.name, claim)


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


def _telling_blanks(profile: Profile, observed: Observed, columns: int) -> Iterator[Verdict]:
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
                f"is filled in for {shares}. Was it recorded because of the outcome? If so, "
                "leave it out."
            )
            yield Verdict("suspected-blanks", "warning", profile.name, claim)


def _only_for_events(
    frame: pd.DataFrame, profiles: Sequence[Profile], observed: Observed
) -> Iterator[Verdict]:
    """What only events have, with 0 or "no" typed in place of the blanks."""
    for profile in profiles:
        others = profile.filled - profile.filled_events
        # No honest sign is seen in half of the events and in none of 500 others.
        flags = profile.distinct == 2 and profile.only_events >= max(profile.filled_events / 2, 20)
        if flags and others >= 500:
            claim = (
                f"has a value that {profile.only_events:,} rows with the event have and none "
                "without it, so it gives the outcome away."
            )
            yield Verdict("filled-by-outcome", "warning", profile.name, claim, "excluded")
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


def _is_judgeable(profile: Profile) -> bool:
    """Whether the column's strength is more than noise, or a category's many levels, would give."""
    events, others = profile.filled_events, profile.filled - profile.filled_events
    if min(events, others) < 5:
        return False
    z = (profile.strength - 0.5) * math.sqrt(12 * events * others / (profile.filled + 1))
    return z >= 3 + (0 if profile.is_measurement else math.sqrt(profile.distinct - 1) - 1)


def _shaped_like_follow_up(profile: Profile) -> bool:
    """From near 0 over a wide, fairly even range, as follow-up is and lab values are not."""
    if not profile.is_measurement or profile.low < 0 or profile.high < 3 or profile.strength < 0.6:
        return False
    said = f"{profile.name} {profile.column.label} {profile.column.unit}"
    share = re.search("%|pct|percent", said.lower()) or (profile.low, profile.p95) == (0, 100)
    if share or names.says_measured(names.words(said)):
        return False
    if profile.p5 > 0.25 * profile.median and profile.high > 2 * profile.p95:
        return False  # a bell with a long tail, where a study's end would cut a time short
    # Events end follow-up early. The reverse needs survival to be the event, so it must fit better.
    first, early, last = (0.15, 0.55, 8.0) if profile.auc < 0.5 else (0.03, 0.3, 3.5)
    return (
        profile.low <= first * profile.median
        and profile.p5 <= early * profile.median
        and profile.high <= last * profile.median
    )
