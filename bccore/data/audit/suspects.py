"""What a column's shape, strength or place suggests, where its name says nothing.

A suspect that looks like part of the follow-up is left out until the user keeps it. One that is
merely strong stays, and is asked about: age is as strong as that in a long study.
"""

import math
import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby

import numpy as np
import pandas as pd

from bccore.arrays import Bools
from bccore.data.audit.profile import Profile, profile_columns
from bccore.data.audit.verdict import Verdict, doubt
from bccore.data.columns import Column
from bccore.files import names

MOST_QUESTIONS = 3
_LEADING = 6
_SHORTEST_BLOCK = 3
_FEW_MEASUREMENTS = 50  # among more, one may have a time's shape by chance


def times_by_shape(
    frame: pd.DataFrame, profiles: Sequence[Profile], event: Bools, expected: bool
) -> Iterator[Verdict]:
    """In a table where no name says so. `expected`: the outcome calls for a follow-up time."""
    ranked = _ranked(profiles)
    # In a wide table some weak measurement always has that shape, and a real time is strong.
    strong = [p for rank, p in enumerate(ranked) if rank < _LEADING or p.strength >= 0.7]
    possible = [p for p in strong if _may_be_time(p, len(frame))][: 10 * _LEADING]
    sure = [p for p in possible if _is_censored_time(p, frame[p.name], event)]
    loose = [] if sure else [p for p in possible if _starts_near_zero(p)][:1]
    few = sum(profile.is_measurement for profile in profiles) <= _FEW_MEASUREMENTS
    for profile in (*sure[:MOST_QUESTIONS], *loose):
        side = "lower" if profile.auc < 0.5 else "higher"
        claim = (
            f"may be a follow-up time: it starts near 0 and is {side} with the event "
            f"(AUC {profile.strength:.2f} alone)."
        )
        leave_out = (few or expected) if sure else (few and expected and profile.auc <= 0.3)
        yield doubt("suspected-time", profile.name, claim, leave_out)


def _may_be_time(profile: Profile, rows: int) -> bool:
    if not profile.is_measurement or profile.low < 0 or profile.high < 3 or profile.strength < 0.6:
        return False
    said = f"{profile.name} {profile.column.label} {profile.column.unit}"
    share = re.search("%|pct|percent", said.lower()) or (profile.low == 0 and profile.high == 100)
    return not share and profile.filled >= 0.8 * rows and not names.says_measured(names.words(said))


def _is_censored_time(profile: Profile, values: pd.Series, event: Bools) -> bool:
    """Events gather early, and the study's end cuts off the long tail that a lab value has."""
    events, others = values[event], values[~event]
    usual, late = others.quantile([0.5, 0.9])
    return bool(
        profile.auc <= 0.38
        and profile.low <= 0.1 * usual
        and events.quantile(0.05) <= 0.25 * usual
        and events.quantile(0.25) > 0
        and events.skew() > -0.2
        and profile.high <= (1.9 if profile.auc <= 0.3 else 1.5) * late
    )


def _starts_near_zero(profile: Profile) -> bool:
    """From near 0 over a wide, fairly even range."""
    if re.search(r"[a-z]{4} [a-z]{4}", profile.text) and not names.says_duration(profile.text):
        return False  # a name that is spelt out would say so
    if profile.p5 > 0.25 * profile.median and profile.high > 2 * profile.p95:
        return False  # a bell with a long tail
    # Events end follow-up early. The reverse needs survival to be the event, so it must fit better.
    first, early, last = (0.15, 0.55, 8.0) if profile.auc < 0.5 else (0.03, 0.3, 3.5)
    return (
        profile.low <= first * profile.median
        and profile.p5 <= early * profile.median
        and profile.high <= last * profile.median
    )


def too_strong(profiles: Sequence[Profile], followed: bool) -> Iterator[Verdict]:
    """A diagnostic sign may be this strong, but no yes/no fact foretells a `followed` event so."""
    ranked = _ranked(profiles)
    strengths = [profile.strength for profile in ranked] + [0.5] * (MOST_QUESTIONS + 1)
    # The strongest few are suspect where a wide gap parts them from all the others.
    gaps = (n for n in range(1, MOST_QUESTIONS + 1) if strengths[n - 1] - strengths[n] >= 0.1)
    apart, asked = max(gaps, default=0), 0
    for rank, profile in enumerate(ranked):
        flag = profile.distinct == 2
        pure = profile.only_events * math.log(profile.filled_events / profile.filled) < -30
        if (
            (rank < apart and profile.strength >= 0.8)
            or profile.strength >= (0.78 if flag else 0.99 if profile.distinct > 5 else 0.95)
            or (profile.column.kind == "number" and not flag and pure)
        ):
            leave_out = followed and (flag or profile.strength >= 0.93)
            asked += not leave_out
            if leave_out or asked <= 2 * MOST_QUESTIONS:
                claim = f"follows the outcome closely (AUC {profile.strength:.2f} alone)."
                yield doubt("suspected-leak", profile.name, claim, leave_out)


def second_endpoints(
    frame: pd.DataFrame, profiles: Sequence[Profile], event: Bools, later: Set[str], followed: bool
) -> Iterator[Verdict]:
    """Flags that go with the event, and stand behind a column that is known `later`.

    Whoever makes a table keeps its endpoints together, after the facts of the first day.
    """
    pairs = (p for p in profiles if p.distinct == 2 and not names.says_measured(p.text))
    flags = {p.name: p for p in pairs if not names.says_at_start(p.text)}
    odds = {name: _least_odds_ratio(frame[name], event) for name in flags}
    close = [
        name
        for name, profile in flags.items()
        if odds[name] >= 5 and profile.strength >= 0.65 and not names.says_severity(profile.text)
    ]
    runs = [list(run) for _, run in groupby(frame.columns, key=flags.__contains__)]
    for before, run, after in zip(runs, runs[1:], [*runs[2:], [""]], strict=False):
        if run[0] not in flags or before[-1] not in later:
            continue
        late = frame.columns.get_indexer(run)[0] > len(frame.columns) / 3
        block = after[0] in later or (late and not after[0] and len(run) >= _SHORTEST_BLOCK)
        linked = block and np.mean([odds[name] > 1.5 for name in run]) > 0.5
        for name in run:
            if linked or (late and name in close):
                claim = "may be a second endpoint: it goes with the event, and stands beside it."
                yield doubt("suspected-leak", name, claim, leave_out=True)
    if followed and len(close) == 1:  # several are the signs of one grave state
        claim = "may be a second endpoint: it goes with the event as few risk factors do."
        yield doubt("suspected-leak", close[0], claim, leave_out=True)


def statuses_beside(
    frame: pd.DataFrame, profiles: Sequence[Profile], times: Sequence[str]
) -> Iterator[Verdict]:
    """The code next to a follow-up time that says how it ended: early, or with the study."""
    few = (p for p in profiles if 2 <= p.distinct <= 4 and not names.says_at_start(p.text))
    coded = {p.name for p in few if not names.says_severity(p.text)}
    for time in frame.columns.get_indexer(pd.Index(times)):
        for name in coded.intersection(frame.columns[max(time - 1, 0) : time + 2]):
            first, second = frame[name].value_counts().index[:2]
            pair = frame.iloc[:, [time]][frame[name].isin([first, second])]
            column = Column(pair.columns[0], "number")
            [found] = profile_columns(pair, [column], (frame[name][pair.index] == first).to_numpy())
            if found.strength >= 0.75 and _is_judgeable(found):
                claim = f"may be a second endpoint: it seems to say how '{column.name}' ended."
                yield doubt("suspected-leak", name, claim, leave_out=True)


def _least_odds_ratio(flag: pd.Series, event: Bools) -> float:
    """The lower end of Woolf's 95% interval, whichever of the two values goes with the event."""
    codes = pd.factorize(flag)[0]
    cells = np.bincount(2 * codes[codes >= 0] + event[codes >= 0], minlength=4) + 0.5
    return math.exp(abs(np.log(cells) @ [1, -1, -1, 1]) - 1.96 * math.sqrt((1 / cells).sum()))


def _ranked(profiles: Sequence[Profile]) -> list[Profile]:
    return sorted(filter(_is_judgeable, profiles), key=lambda profile: -profile.strength)


def _is_judgeable(profile: Profile) -> bool:
    """Whether the column's strength is more than noise, or a category's many levels, would give."""
    events, others = profile.filled_events, profile.filled - profile.filled_events
    if min(events, others) < 5:
        return False
    z = (profile.strength - 0.5) * math.sqrt(12 * events * others / (profile.filled + 1))
    return z >= 3 + (0 if profile.is_measurement else math.sqrt(profile.distinct - 1) - 1)
