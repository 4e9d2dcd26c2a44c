"""Risks that were computed elsewhere, read from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import logit

from bccore.arrays import Floats, Ints
from bccore.cohorts.recognition import describe
from bccore.data.choice import Question, choose_outcome, class_labels
from bccore.data.described import Described
from bccore.data.inspection import FEWEST_IN_A_CLASS, observe, on_outcome
from bccore.data.observed import Observed
from bccore.data.outcome import Outcome
from bccore.data.roles import Roles, find_column
from bccore.errors import BccoreError, Finding, Use
from bccore.evaluation.censoring import NOT_FOLLOWED, judged
from bccore.evaluation.metrics import Metrics, measure
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.survival import observed_risk
from bccore.evaluation.thresholds import ThresholdRule, choose_threshold, untuned_threshold
from bccore.files.table import Table
from bccore.phrases import listing

_NO, _YES = ("0", "no", "false"), ("1", "yes", "true")


@dataclass(frozen=True, eq=False)
class Supplied:
    """The rows of a table that have an outcome and every one of the risks."""

    outcome: Outcome
    observed: Observed
    risks: Mapping[str, Floats]
    rows: Ints  # positions in the table
    left_out: tuple[tuple[str, int], ...]  # why other rows are not used, and how many
    findings: tuple[Finding, ...] = ()  # on how the outcome was read


@dataclass(frozen=True, eq=False)
class Evaluation:
    supplied: Supplied
    risks: Mapping[str, Metrics]
    comparisons: Mapping[tuple[str, str], Paired]
    findings: tuple[Finding, ...] = ()  # from reading the file, and the columns that are used

    def __repr__(self) -> str:
        return f"<Evaluation of {listing(self.risks)} on {len(self.supplied.observed):,} rows>"

    @property
    def adjusted_p(self) -> list[float | None]:
        return holm([paired.p for paired in self.comparisons.values()])

    def to_json(self) -> dict[str, object]:
        """`youden_threshold` describes these rows, and no statistic is computed at it."""
        observed = self.supplied.observed
        both = observed.labels.any() and (observed.known & ~observed.labels).any()
        youden = {
            name: choose_threshold(observed, risk, ThresholdRule()) if both else None
            for name, risk in self.supplied.risks.items()
        }
        return {
            "rows": len(observed),
            "left_out": dict(self.supplied.left_out),
            "outcome": self.supplied.outcome.title,
            "horizon": observed.horizon,
            "competing_events": int(observed.competes.sum()),
            "observed_risk": observed_risk(observed).to_json(),
            "risks": {
                name: metrics.to_json() | {"youden_threshold": youden[name]}
                for name, metrics in self.risks.items()
            },
            "comparisons": [
                {"a": a, "b": b, **paired.to_json(), "p_holm": p}
                for ((a, b), paired), p in zip(
                    self.comparisons.items(), self.adjusted_p, strict=True
                )
            ],
        }


def evaluate_table(
    table: Table,
    roles: Roles,
    columns: Sequence[str],
    threshold: float | None = None,
    percent: bool = False,
) -> Evaluation:
    """Each column's metrics, and each pair's comparison. Without a threshold, a column's mean risk
    is used, which no outcome has a say in.
    """
    if threshold is not None:
        ThresholdRule("fixed", threshold)  # refuses what is no risk
    supplied = read_supplied(table, roles, columns, percent)
    risks = {
        name: measure(
            supplied.observed, risk, untuned_threshold(risk) if threshold is None else threshold
        )
        for name, risk in supplied.risks.items()
    }
    pairs = {(a, b): Paired(risks[a], risks[b]) for a, b in combinations(risks, 2)}
    used = {None, *supplied.outcome.columns, *risks}
    findings = tuple(finding for finding in table.findings if finding.column in used)
    return Evaluation(supplied, risks, pairs, (*findings, *supplied.findings))


def read_supplied(
    table: Table, roles: Roles, columns: Sequence[str], percent: bool = False
) -> Supplied:
    """Unlike a table for training, this one may be tiny or hold rows that look alike."""
    described = describe(table.including([*roles.named, *columns]))
    frame, names = described.frame, list(described.columns)
    roles = roles.matched_to(names)
    columns = [name if name in frame else find_column(name, names) for name in columns]
    risks = {
        name: as_risks(frame[name], percent or table.units.get(name) == "%") for name in columns
    }
    outcome = _outcome(described, roles)
    observed, usable, left_out = observe(frame, outcome, table.unreadable)
    left_out[:0] = table.skipped
    rows, complete = np.flatnonzero(usable), np.ones(len(observed), dtype=bool)
    for name, risk in risks.items():
        missing = complete & np.isnan(risk[rows])
        if missing.any():
            left_out.append((f"'{name}' is missing", int(missing.sum())))
        complete &= ~missing
    if not complete.any():
        raise BccoreError(f"No row has both an outcome and a value in {listing(columns)}.")
    rows, observed = rows[complete], observed.take(complete)
    if roles.patient_id:
        codes = pd.factorize(frame[roles.patient_id].iloc[rows])[0]
        # A row without an identifier is a patient of its own.
        own = codes.max() + 1 + np.arange(len(rows))
        observed = replace(observed, groups=np.where(codes < 0, own, codes))
    observed.check_horizon()
    # The risks stand for the predictors behind them, on which follow-up may depend.
    odds = logit(np.column_stack([risk[rows] for risk in risks.values()]).clip(1e-4, 1 - 1e-4))
    some = judged(odds, np.zeros(len(risks), dtype=bool), observed, FEWEST_IN_A_CLASS)
    if count := len(rows) - len(some.rows):
        left_out.append((NOT_FOLLOWED, count))
    rows, observed = rows[some.rows], some.observed
    kept = {name: risk[rows] for name, risk in risks.items()}
    return Supplied(outcome, observed, kept, rows, tuple(left_out), (*on_outcome(outcome, frame),))


def as_risks(values: pd.Series, percent: bool = False) -> Floats:
    """A column as risks from 0 to 1, with NaN where it is blank."""
    if not pd.api.types.is_numeric_dtype(values):
        raise BccoreError(
            f"'{values.name}' does not hold numbers, so it cannot be a risk.",
            "Choose a column of probabilities, from 0 to 1.",
        )
    risks = values.to_numpy(dtype=float, na_value=np.nan) / (100 if percent else 1)
    if ((risks < 0) | (risks > 1)).any():
        raise BccoreError(
            f"'{values.name}' runs from {values.min():g} to {values.max():g}, but a risk lies "
            f"between 0 and {100 if percent else 1}.",
            "" if percent else "If these are percentages, say so.",
            *([] if percent else [Use("percent")]),
        )
    return risks


def _outcome(described: Described, roles: Roles) -> Outcome:
    outcome = choose_outcome(described, roles)
    if isinstance(outcome, Question):
        raise outcome.as_error()
    name = outcome.column
    labels = class_labels(described.frame[name], described.columns[name])
    if len(labels) > 1:
        return outcome
    only = labels[0].casefold()
    if roles.event:
        named = only in (label.casefold() for label in roles.event)
        return replace(outcome, event=labels if named else roles.event)
    if only not in _NO + _YES:
        raise BccoreError(
            f"'{name}' is '{labels[0]}' in every row.", "Name the event.", Use("event")
        )
    return replace(outcome, event=(_YES[_NO.index(only)],)) if only in _NO else outcome
