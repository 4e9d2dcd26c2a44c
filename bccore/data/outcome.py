"""What is predicted, and what was observed of it in each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bccore.arrays import Bools, Floats, Ints
from bccore.data.columns import as_category
from bccore.errors import BccoreError
from bccore.files import names

PER_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0}
DATED = "filled in"


def statuses(values: pd.Series) -> pd.Series:
    """An outcome column as categories. A date, such as that of death, is filled in or blank."""
    if values.dtype.kind == "M":
        codes = values.notna().to_numpy(dtype=int)
        values = pd.Series(pd.Categorical.from_codes(codes, ["blank", DATED]), values.index)
    return as_category(values)


@dataclass(frozen=True)
class Outcome:
    """A yes/no column, or an event with its follow-up time and a horizon."""

    column: str
    event: tuple[str, ...]  # the column's values that count as the event
    time: str | None = None  # the time or date of the last contact, or of whatever came first
    horizon: float | None = None  # in `time_unit`, which is the time column's
    time_unit: str = ""  # a key of PER_YEAR, or empty when not known
    label: str = ""  # a noun for the event, such as "death"
    start: str | None = None  # the date on which follow-up starts, where `time` is a date
    event_times: tuple[str, ...] = ()  # columns for the event's own time or date, and for death's

    @property
    def times(self) -> tuple[str, ...]:
        """The columns that give the follow-up time, as `Roles.time` takes them."""
        return tuple(name for name in (self.start, *self.event_times, self.time) if name)

    def occurs_in(self, frame: pd.DataFrame) -> Bools:
        return statuses(frame[self.column]).isin(self.event).to_numpy()

    @property
    def event_name(self) -> str:
        return self.label or f"{self.column} = {' or '.join(self.event)}"

    @property
    def topic(self) -> str:
        """Death or recurrence, where the wording says which."""
        return names.event_topic(names.words(self.event_name))

    @property
    def title(self) -> str:
        """Completes "the risk of ...", as in "death within 5 years"."""
        if self.horizon is None:
            return self.event_name
        years = self.horizon / PER_YEAR.get(self.time_unit, np.nan)
        if years >= 1 and years.is_integer():
            return f"{self.event_name} within {years:g} year{'s' if years > 1 else ''}"
        if self.time_unit:
            return f"{self.event_name} within {self.horizon:g} {self.time_unit}"
        return f"{self.event_name} by {self.times[0]} = {self.horizon:g}"


@dataclass(frozen=True, eq=False)
class Observed:
    """Each row's outcome. `time` and `horizon` are given together or not at all."""

    event: Bools  # at any time during follow-up
    time: Floats | None = None
    horizon: float | None = None
    groups: Ints | None = None  # rows with one code belong to one patient

    def __len__(self) -> int:
        return len(self.event)

    def take(self, rows: Ints | Bools) -> "Observed":
        """Some of the rows. Their censoring weights are learned afresh, from them alone."""
        return Observed(
            self.event[rows],
            None if self.time is None else self.time[rows],
            self.horizon,
            None if self.groups is None else self.groups[rows],
        )

    @cached_property
    def labels(self) -> Bools:
        """True where the event is known to have happened by the horizon."""
        if self.time is None or self.horizon is None:
            return self.event
        return self.event & (self.time <= self.horizon)

    @cached_property
    def known(self) -> Bools:
        """False for rows censored by the horizon, whose label says nothing."""
        if self.time is None or self.horizon is None:
            return np.ones(len(self), dtype=bool)
        beyond = self.time > self.horizon
        at_horizon = (self.time == self.horizon) & ~self.event
        # R's riskRegression counts a row that ends exactly at the horizon as censored. Where
        # follow-up was cut off there, that would leave almost no one without the event.
        return self.labels | beyond | (at_horizon & (at_horizon.sum() > beyond.sum()))

    @cached_property
    def weights(self) -> Floats:
        """Inverse-probability-of-censoring weights (Graf et al. 1999); 1 without follow-up time.

        G is the Kaplan-Meier curve of censoring, with events before censorings at tied times.
        An event weighs 1/G(time-), a row known to be free of it 1/G(horizon), any other row 0.
        """
        if self.time is None or self.horizon is None:
            return np.ones(len(self))
        times, position = np.unique(self.time, return_inverse=True)
        lost = np.bincount(position, ~self.known)
        at_risk = np.bincount(position)[::-1].cumsum()[::-1] - np.bincount(position, self.labels)
        followed = np.append(1.0, np.cumprod(1 - lost / np.maximum(at_risk, 1)))
        chance = np.where(self.labels, followed[position], followed[len(times)])
        return np.divide(1.0, chance, out=np.zeros(len(self)), where=self.known)

    @cached_property
    def event_rate(self) -> float:
        """The share with the event by the horizon; equals 1 minus the Kaplan-Meier estimate."""
        return float(self.weights @ self.labels / len(self))

    def check_horizon(self) -> None:
        """Refuse a horizon that no patient's follow-up reaches."""
        if self.time is None or self.horizon is None:
            return
        if not 0 < self.horizon < np.inf:
            raise BccoreError("The horizon must be a number above 0.")
        if not (self.known & ~self.labels).any():
            raise BccoreError(
                f"The horizon, {self.horizon:g}, is beyond the follow-up: no patient was followed "
                f"that long without the event (the longest time is {self.time.max():g}).",
                "Choose an earlier horizon, in the same unit as that time.",
            )
