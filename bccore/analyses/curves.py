"""The event over time in groups of patients: by a column, or by cut-points of predicted risk."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bccore.analyses.inference import Test
from bccore.analyses.rank_tests import gray, log_rank
from bccore.arrays import Ints
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.data.roles import find_column
from bccore.errors import BccoreError, Use
from bccore.evaluation.subgroups import NOT_RECORDED, divide
from bccore.evaluation.survival import at_risk, incidence_curve, observed_risk
from bccore.validation.comparison import Comparison

MOST_GROUPS = 12


@dataclass(frozen=True, eq=False)
class Curves:
    data: Dataset
    title: str  # of what divides the patients
    rows: dict[str, Ints]  # each group's, one for each patient
    unrecorded: int = 0

    def __repr__(self) -> str:
        return f"<Curves of {len(self.rows)} groups by {self.title}>"

    @cached_property
    def groups(self) -> dict[str, Observed]:
        return {name: self.data.observed.take(rows) for name, rows in self.rows.items()}

    @cached_property
    def log_rank(self) -> Test | None:
        return log_rank(self.data.observed, list(self.rows.values()))

    @cached_property
    def test(self) -> Test | None:
        """The one that matches the curves: where events compete, Gray's."""
        if self.data.observed.competes.any():
            return gray(self.data.observed, list(self.rows.values()))
        return self.log_rank

    def to_json(self) -> dict[str, Any]:
        def described(group: Observed) -> dict[str, Any]:
            curve = incidence_curve(group)
            steps = {name: values.tolist() for name, values in vars(curve).items()}
            return {
                "rows": len(group),
                "events": int(group.event.sum()),
                "risk": observed_risk(group).to_json(),
                "curve": steps | {"at_risk": at_risk(group, curve.times).tolist()},
            }

        return {
            "test": self.test and asdict(self.test),
            "log_rank": self.log_rank and asdict(self.log_rank),
            "groups": {name: described(group) for name, group in self.groups.items()},
        }


def need_follow_up(data: Dataset) -> None:
    if data.observed.time is None:
        raise BccoreError("Curves need a follow-up time.", "", Use("time"), Use("horizon"))


def curves_by_column(data: Dataset, by: str, cut: Sequence[float] = ()) -> Curves:
    """A number with many values is cut near its quartiles, unless cut-points are given."""
    need_follow_up(data)
    column = data.column(find_column(by, [each.name for each in data.columns]))
    if not column.makes_subgroups or column.name in data.outcome.columns:
        problem = f"'{column.name}' is the outcome, an identifier or free text."
        raise BccoreError(problem, "Choose a column that describes the patients.", Use("by"))
    if cut and column.kind == "category":
        raise BccoreError(f"'{column.name}' is a category, so it cannot be cut.", "", Use("cut"))
    return _curves(data, column.title_with_unit, data.frame[column.name], cut)


def curves_by_risk(comparison: Comparison, name: str, cut: Sequence[float] = ()) -> Curves:
    """By the first repeat's held-out risks. The cut-points run from 0 to 1."""
    need_follow_up(comparison.data)
    check_risk_cuts(cut)
    result = comparison.results[name]
    percent = pd.Series(100 * result.held_out[0], comparison.design.scored)
    cuts = [round(100 * each, 10) for each in cut]
    return _curves(comparison.data, f"held-out risk in % ({result.title})", percent, cuts)


def check_risk_cuts(cut: Sequence[float]) -> None:
    if not all(0 < each < 1 for each in cut):
        raise BccoreError("A cut-point of risk must lie between 0 and 100%.", "", Use("cut"))


def _curves(data: Dataset, title: str, values: pd.Series, cut: Sequence[float]) -> Curves:
    if not np.isfinite(cut).all():
        raise BccoreError("A cut-point must be a number.", "", Use("cut"))
    if data.observed.groups is not None:
        first = ~pd.Series(data.observed.groups[values.index]).duplicated().to_numpy()
        if values[first].nunique() < 2 <= values.nunique():
            raise BccoreError(
                f"{title} differs only within patients. Curves count each patient once, by her "
                "first row, so they cannot compare one of her rows with another.",
                "The regression table can, since it allows for repeated patients.",
                Use("by"),
            )
        values = values[first]
    rows = {name: values.index.to_numpy()[at] for name, at in divide(values, cut).items()}
    unrecorded = len(rows.pop(NOT_RECORDED)) if values.isna().any() else 0
    if not 2 <= len(rows) <= MOST_GROUPS:
        span = f", from {values.min():.3g} to {values.max():.3g}" if cut else ""
        raise BccoreError(
            f"Curves need between 2 and {MOST_GROUPS} groups, and this makes {len(rows)}.",
            f"Choose cut-points among the values{span}." if cut else "Choose another column.",
            Use("cut" if cut else "by"),
        )
    return Curves(data, title, rows, unrecorded)
