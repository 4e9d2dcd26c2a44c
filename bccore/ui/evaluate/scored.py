"""What the page judges: sets of risks for the same patients, from wherever they came."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd
from cachetools import LRUCache

from bccore.arrays import Floats, Ints
from bccore.data.observed import Observed
from bccore.data.outcome import Outcome
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.recalibration import held_out_thresholds
from bccore.evaluation.thresholds import ThresholdRule, untuned_threshold
from bccore.validation.comparison import Comparison
from bccore.validation.timeline import Timeline

T = TypeVar("T")

_KEPT = 16


@dataclass(frozen=True, eq=False)
class Entry:
    """One model's or one column's risks."""

    label: str
    metrics: Metrics  # for what does not depend on the threshold
    thresholds: Callable[[ThresholdRule], float | Floats]
    chosen_on: str  # completes "The threshold was chosen ..."
    _kept: LRUCache = field(default_factory=lambda: LRUCache(_KEPT))

    def under(self, rule: ThresholdRule) -> Metrics:
        return self.derived(self._at, rule)

    def derived(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(metrics, *arguments)`, remembered."""
        key = (compute, *arguments)
        result: Any = self._kept.get(key)
        if result is None:
            result = self._kept[key] = compute(self.metrics, *arguments)
        return result

    def _at(self, metrics: Metrics, rule: ThresholdRule) -> Metrics:
        return metrics.at(self.thresholds(rule))


@dataclass(frozen=True, eq=False)
class Scored:
    entries: Mapping[str, Entry]  # the one in focus comes first
    outcome: Outcome
    frame: pd.DataFrame
    rows: Ints  # the scored rows' positions in the frame
    groupings: Mapping[str, str]  # the columns that can make subgroups, and their titles
    default_rule: ThresholdRule
    comparison: Comparison | None = None  # where the risks are its own held-out ones
    ranks_only: bool = False  # the entry in focus holds the percentiles of a score
    timeline: Callable[[], Timeline] | None = None  # of the entry in focus, if it has a course
    unshown: Mapping[str, Entry] = field(default_factory=dict)  # for views that compare them all

    @property
    def name(self) -> str:
        return next(iter(self.entries))

    @property
    def focus(self) -> Entry:
        return self.entries[self.name]

    @property
    def every(self) -> dict[str, Entry]:
        return {**self.entries, **self.unshown}

    @property
    def observed(self) -> Observed:
        return self.focus.metrics.observed

    @property
    def labels(self) -> dict[str, str]:
        return {name: entry.label for name, entry in self.entries.items()}


def supplied_entry(label: str, observed: Observed, risk: Floats) -> Entry:
    return Entry(
        label,
        measure(observed, risk, untuned_threshold(risk)),
        lambda rule: held_out_thresholds(observed, risk, rule),
        "for each tenth of the rows from the other nine tenths",
    )
