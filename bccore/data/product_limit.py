"""Product-limit estimates: Kaplan-Meier's, and Aalen and Johansen's for competing events."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Moments:
    """The distinct times at which patients leave follow-up."""

    times: Floats
    rank: Ints  # each row's place among them

    @classmethod
    def of(cls, time: Floats) -> "Moments":
        return cls(*np.unique(time, return_inverse=True))

    def count(self, rows: Bools | Floats) -> Floats:
        """The rows, or their sum, at each time."""
        return np.bincount(self.rank, rows, len(self.times)).astype(float)

    @property
    def at_risk(self) -> Floats:
        return remaining(np.bincount(self.rank).astype(float))


def remaining(leaving: Floats) -> Floats:
    """How many are still there at each time, from how many leave at each."""
    return leaving[::-1].cumsum()[::-1]


def staying(events: Floats, at_risk: Floats) -> Floats:
    """The chance of no event before each time, and then after the last (Kaplan and Meier 1958)."""
    return np.append(1.0, np.cumprod(1 - events / np.maximum(at_risk, 1)))


def incidence(events: Floats, competing: Floats, at_risk: Floats) -> Floats:
    """The chance of the event by each time (Aalen and Johansen 1978).

    Where nothing competes, it is 1 minus the Kaplan-Meier estimate.
    """
    return np.cumsum(staying(events + competing, at_risk)[:-1] * events / np.maximum(at_risk, 1))
