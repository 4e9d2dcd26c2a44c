"""What is predicted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bccore.arrays import Bools
from bccore.data.columns import as_category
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
    competing: tuple[str, ...] = ()  # the values of `competing_column` that rule the event out
    competing_column: str | None = None  # `column` itself, or one of deaths
    competing_time: str | None = None  # when those came, unless `times` says so
    competing_label: str = ""  # a noun for them, such as "death from another cause"
    case_control: bool = False  # the study chose how many with and without the event it took

    @property
    def times(self) -> tuple[str, ...]:
        """The columns that give the follow-up time, as `Roles.time` takes them."""
        return tuple(name for name in (self.start, *self.event_times, self.time) if name)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the outcome is read from."""
        named = self.column, *self.times, self.competing_column, self.competing_time
        return tuple(dict.fromkeys(filter(None, named)))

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
