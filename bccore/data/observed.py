"""What was observed of the outcome in each row, and its view at one horizon."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.data.product_limit import Moments, incidence, staying
from bccore.errors import BccoreError


@dataclass(frozen=True, eq=False)
class CensoringCurve:
    """The Kaplan-Meier curve of loss to follow-up in some rows. At a tie, events come first."""

    rows: Ints
    moments: Moments
    lost: Floats  # at each moment
    at_risk: Floats

    @cached_property
    def followed(self) -> Floats:
        """The chance of being followed up to each moment, and lastly up to the horizon."""
        return staying(self.lost, self.at_risk)


@dataclass(frozen=True, eq=False)
class Observed:
    """Each row's outcome: yes or no, or a time and what ended it.

    With a time there is a horizon, and `labels`, `known` and `weights` are the yes/no view "this
    event by this horizon". `at` gives the view at another.
    """

    event: Bools  # at any time during follow-up
    time: Floats | None = None
    horizon: float | None = None
    groups: Ints | None = None  # rows with one code belong to one patient
    competing: Bools | None = None  # follow-up ended in something that rules the event out
    # Rows with one code were followed alike, given their predictors; a higher code, less long.
    strata: Ints | None = None

    def __len__(self) -> int:
        return len(self.event)

    def take(self, rows: Ints | Bools) -> "Observed":
        """Some of the rows. Their censoring weights are learned afresh, from them alone."""
        by_row = {name: value for name in _BY_ROW if (value := getattr(self, name)) is not None}
        return replace(self, **{name: value[rows] for name, value in by_row.items()})

    def at(self, horizon: float) -> "Observed":
        return replace(self, horizon=horizon, strata=None)

    @cached_property
    def competes(self) -> Bools:
        """True where follow-up ended in a competing event, at any time."""
        return np.zeros(len(self), dtype=bool) if self.competing is None else self.competing

    @cached_property
    def labels(self) -> Bools:
        """True where the event is known to have happened by the horizon."""
        return self._by_horizon(self.event)

    @cached_property
    def ended(self) -> Bools:
        """True where the event, or a competing one, happened by the horizon."""
        return self._by_horizon(self.event | self.competes)

    @cached_property
    def known(self) -> Bools:
        """False for rows censored by the horizon, whose label says nothing."""
        if self.time is None or self.horizon is None:
            return np.ones(len(self), dtype=bool)
        beyond = self.time > self.horizon
        at_horizon = (self.time == self.horizon) & ~self.ended
        # R's riskRegression counts a row that ends exactly at the horizon as censored. Where
        # follow-up was cut off there, that would leave almost no one without the event.
        return self.ended | beyond | (at_horizon & (at_horizon.sum() > beyond.sum()))

    @cached_property
    def censoring(self) -> tuple[CensoringCurve, ...]:
        """A curve for each stratum. One in which nobody reaches the horizon joins a neighbour."""
        if self.strata is None or not len(self):
            return (self.censoring_of(np.arange(len(self))),)
        curves: list[CensoringCurve] = []
        rows = np.empty(0, dtype=np.intp)
        for stratum in np.unique(self.strata)[::-1]:
            rows = np.append(rows, np.flatnonzero(self.strata == stratum))
            if (curve := self.censoring_of(rows)).followed[-1] > 0:
                curves, rows = [*curves, curve], rows[:0]
        while len(rows):
            rows = np.append(rows, curves.pop().rows) if curves else rows
            if (curve := self.censoring_of(rows)).followed[-1] > 0 or not curves:
                curves, rows = [*curves, curve], rows[:0]
        return tuple(curves)

    def censoring_of(self, rows: Ints) -> CensoringCurve:
        assert self.time is not None
        moments = Moments.of(self.time[rows])
        at_risk = moments.at_risk - moments.count(self.ended[rows])
        return CensoringCurve(rows, moments, moments.count(~self.known[rows]), at_risk)

    @cached_property
    def weights(self) -> Floats:
        """Inverse-probability-of-censoring weights (Graf et al. 1999); 1 without follow-up time.

        With G the censoring curve of a row's stratum, an event of either kind weighs 1/G(time-),
        a row known to be free of both 1/G(horizon), and any other row 0.
        """
        if self.known.all():
            return np.ones(len(self))
        chance = np.empty(len(self))
        for curve in self.censoring:
            until = np.where(self.ended[curve.rows], curve.moments.rank, -1)
            chance[curve.rows] = curve.followed[until]
        return np.divide(1.0, chance, out=np.zeros(len(self)), where=self.known)

    @cached_property
    def event_rate(self) -> float:
        """The share with the event by the horizon; equals the Aalen-Johansen estimate."""
        return float(self.weights @ self.labels / len(self))

    @cached_property
    def completed(self) -> Floats:
        """The labels, with a censored row's chance of the event by the horizon in place of hers.

        It is that of everyone followed as long, whatever their predictors.
        """
        if self.time is None or self.known.all():
            return self.labels.astype(float)
        moments = Moments.of(self.time)
        events, ended = moments.count(self.labels), moments.count(self.ended)
        risk = incidence(events, ended - events, moments.at_risk)
        to_come = (risk[-1] - risk) / staying(ended, moments.at_risk)[1:].clip(1e-12)
        return np.where(self.known, self.labels, to_come.clip(0, 1)[moments.rank])

    @property
    def smaller_class(self) -> int:
        """The rows with the event by the horizon, or those known to be without, if fewer."""
        return int(min(self.labels.sum(), (self.known & ~self.labels).sum()))

    def check_horizon(self) -> None:
        """Refuse a horizon that no patient's follow-up reaches."""
        if self.time is None or self.horizon is None:
            return
        if not 0 < self.horizon < np.inf:
            raise BccoreError("The horizon must be a number above 0.")
        if not (self.known & ~self.ended).any():
            raise BccoreError(
                f"The horizon, {self.horizon:g}, is beyond the follow-up: no patient was followed "
                f"that long without the event (the longest time is {self.time.max():g}).",
                "Choose an earlier horizon, in the same unit as that time.",
            )

    def _by_horizon(self, happened: Bools) -> Bools:
        if self.time is None or self.horizon is None:
            return happened
        return happened & (self.time <= self.horizon)


_BY_ROW = ("event", "time", "groups", "competing", "strata")
