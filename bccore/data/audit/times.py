"""Which columns probably give the follow-up time. The user confirms it; nothing is assumed."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from bccore.arrays import Bools, sample_rows
from bccore.data.audit.shapes import starts_early
from bccore.data.columns import Column
from bccore.data.follow_up import as_numbers, filled_for_events, stated_unit
from bccore.data.outcome import Outcome
from bccore.files import names

_MOST_DATES = 50
_SEEN = 0.6  # of the patients without the event, at least this share have a last contact
_SHORTEST_DAYS = 90  # dates that are typically closer than this belong to one episode of care
_LONGEST_DAYS = 25 * 365  # and a start that is typically further back is a birth


def likely_follow_ups(
    frame: pd.DataFrame, columns: Mapping[str, Column], times: Sequence[str], outcome: Outcome
) -> tuple[tuple[str, ...], ...]:
    """Best first, each as `Roles.time` takes it. `times` are numbers that look like durations."""
    dates = [name for name, column in columns.items() if column.kind == "date"][:_MOST_DATES]
    some = frame[list({outcome.column, *times, *dates})].iloc[sample_rows(len(frame), 20_000)]
    event = outcome.occurs_in(some)
    if event.all() or not event.any():
        return ()
    texts = {name: names.words(f"{name} {columns[name].label}") for name in (*times, *dates)}
    topic = outcome.topic

    def fit(name: str) -> int:
        """1 for a column about the outcome's own kind of event, and -1 for one about another."""
        own = names.event_topic(texts[name])
        return 0 if not (own and topic) else 1 if own == topic else -1

    def of_events(among: Sequence[str]) -> tuple[str, ...]:
        """The column that is filled in for the events; for a recurrence, that of death too."""
        filled = {name: filled_for_events(some[name], event) for name in among}
        fitting = [name for name in among if filled[name] + 0.3 * fit(name) >= 0.75]
        best = sorted(fitting, key=lambda name: -filled[name] - 0.3 * fit(name))[:1]
        deaths = [
            name
            for name in among
            if best and topic == "recurrence" and fit(name) < 0 and name not in best
            if names.says_event_itself(texts[name]) and some[name].isna().any()
        ]
        return (*best, *deaths[:1])

    # An age at death has the name of a follow-up time, but does not start near 0.
    times = [name for name in times if starts_early(some[name])] or times
    about = set(names.words(outcome.column).split())
    ranked = sorted(times, key=lambda name: (-fit(name), -len(about & set(texts[name].split()))))
    found: list[tuple[str, ...]] = [(name,) for name in ranked if _complete(some[name] >= 0, event)]
    if own := of_events(times):
        pairs = [
            (*own, name)
            for name in ranked
            if name not in own
            and (some[name][~event] > 0).mean() >= _SEEN
            and len({stated_unit(columns[each]) for each in (*own, name)} - {""}) < 2
        ]
        found = [*pairs[:1], *(each for each in found if each[0] not in own)]
    spans = list(_spans(some[dates], texts, event, of_events(dates), bool(topic)))[:1]
    # A time that somebody worked out goes first, unless it may be the time to something else.
    needed = 1 if spans and len(spans[0]) > 2 else 0
    return (*found, *spans) if found and fit(found[0][0]) >= needed else (*spans, *found)


def _complete(filled: pd.Series, event: Bools) -> bool:
    return bool(filled[event].mean() >= 0.8 and filled[~event].mean() >= 0.8)


def _spans(
    dates: pd.DataFrame, texts: Mapping[str, str], event: Bools, own: Sequence[str], timed: bool
) -> Iterator[tuple[str, ...]]:
    """A start, the event's `own` dates if it has any, and the last contact."""
    others = [name for name in dates if name not in own and not names.says_birth(texts[name])]
    days = pd.DataFrame({name: as_numbers(dates[name]) for name in others})
    complete = [name for name in days if _complete(days[name].notna(), event)]
    starts = sorted(complete, key=lambda name: not names.says_start(texts[name]))
    ends = [name for name in days if days[name][~event].notna().mean() >= _SEEN]
    ends.sort(key=lambda name: (not names.says_outcome(texts[name]), -days[name].median()))
    for end in ends:
        if own or (end in complete and (timed or names.says_outcome(texts[end]))):
            for start in starts:
                gaps = (days[end] - days[start])[~event].dropna()
                if len(gaps) and _SHORTEST_DAYS <= gaps.median() <= _LONGEST_DAYS:
                    yield start, *own, end
