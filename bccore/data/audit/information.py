"""Columns that carry little or nothing, and tables too small for their predictors."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from bccore.arrays import sample_rows
from bccore.data.audit.profile import Profile
from bccore.data.audit.verdict import BY_USER, Verdict, doubt
from bccore.data.columns import Column
from bccore.data.observed import Observed
from bccore.data.sample_size import STRONG_SIGNAL, TYPICAL_SIGNAL, largest_r2, riley_sample_size
from bccore.errors import BccoreError, Finding
from bccore.files import names
from bccore.files.words import counted
from bccore.phrases import listing

_MOST_NUMBERS_PAIRED = 1000
_MOST_CATEGORIES_PAIRED = 60


def unusable(profiles: Sequence[Profile], rows: int) -> Iterator[Verdict]:
    from_redcap = any(profile.name.startswith("redcap_") for profile in profiles)
    for profile in profiles:
        name, kind, filled = profile.name, profile.column.kind, profile.filled
        if from_redcap and _is_bookkeeping(name):
            claim = "is REDCap's own bookkeeping, which does not describe the patient."
            yield Verdict("bookkeeping", "note", name, claim, "excluded")
        elif kind == "date" or (_is_in_range_of_dates(profile) and names.says_date(profile.text)):
            claim = "is a date. To use it, make a column of the time between two dates."
            yield Verdict("date", "note", name, claim, "excluded")
        elif kind == "text" or (kind == "category" and profile.distinct > max(20, filled / 2)):
            claim = (
                f"is free text, with {profile.distinct:,} different values. To use it, sort them "
                "into a few categories in the file."
            )
            yield Verdict("free-text", "note", name, claim, "excluded")
        elif filled < min(0.05 * rows, 100) or filled < min(0.5 * rows, 10):
            claim = f"is almost empty: {filled:,} of {rows:,} rows have a value."
            yield Verdict("almost-empty", "note", name, claim, "excluded")
        elif profile.distinct == 1:
            claim = "has the same value in every row, so nothing is lost without it."
            if filled < rows:
                claim = (
                    "has the same value wherever it is filled in. If a blank means no, "
                    "write that in the file."
                )
            yield Verdict("constant", "note", name, claim, "excluded")
        elif (
            _is_in_range_of_dates(profile)
            and profile.low > 29_000
            and not names.says_measured(profile.text)
        ):
            claim = "may be a date that was saved as a number."
            yield doubt("suspected-date", name, claim, leave_out=True)


def outcome_in_other_rows(
    frame: pd.DataFrame, outcome: str, columns: Sequence[Column]
) -> BccoreError | None:
    """A table with a row for each form or visit, whose outcome rows lack the baseline values."""
    from_redcap = frame.columns.str.startswith("redcap_").any()
    ids = frame.columns[:1] if from_redcap else [c.name for c in columns if c.role == "id"]
    stated = frame[outcome].notna().to_numpy()
    if stated.mean() > 0.7 or not len(ids):
        return None
    later = frame[ids[0]].duplicated().to_numpy()
    usable = any(column.role == "predictor" for column in columns)
    if not later.any() or (usable and later[stated].mean() < 0.5):
        return None
    wanted = [c.name for c in columns if c.reason != BY_USER and not _is_bookkeeping(c.name)]
    filled = frame[wanted].notna()
    apart = filled.columns[(filled[stated].mean() < 0.05) & (filled[~later].mean() >= 0.5)]
    if apart.empty:
        return None
    cause = "a patient has several rows"
    if from_redcap:
        cause = "this REDCap export has a row for each event or repeated form"
    return BccoreError(
        f"The rows that have '{outcome}' lack {listing([*apart], most=4)}, because {cause}.",
        f"In the file, look up each patient's outcome and follow-up by '{ids[0]}', copy them into "
        "her first row, and delete her other rows.",
    )


def _is_bookkeeping(name: str) -> bool:
    return name.startswith("redcap_") or name.endswith("_complete")


def _is_in_range_of_dates(profile: Profile) -> bool:
    """As a spreadsheet's count of days since 1900, or as 20240131."""
    if not profile.whole or not profile.is_measurement:
        return False
    return (366 < profile.low < profile.high < 51_000) or (19e6 < profile.low < profile.high < 21e6)


def mostly_missing(profiles: Sequence[Profile], rows: int) -> Iterator[Verdict]:
    for profile in profiles:
        if profile.filled < rows / 2:
            claim = (
                f"is missing in {1 - profile.filled / rows:.0%} of the rows, so it is mostly "
                "imputed."
            )
            yield Verdict("mostly-missing", "note", profile.name, claim)


def near_copies(frame: pd.DataFrame, profiles: Sequence[Profile]) -> Iterator[Verdict]:
    """Predictors that an earlier one all but repeats, judged on a sample of the rows."""
    numbers = [p.name for p in profiles if p.column.kind == "number"][:_MOST_NUMBERS_PAIRED]
    categories = [p.name for p in profiles if p.column.kind == "category"][:_MOST_CATEGORIES_PAIRED]
    some = frame[numbers + categories].iloc[sample_rows(len(frame), 2000)]
    effect = "The two will share their importance, and their effects cannot be told apart."

    ranks = some[numbers].rank(pct=True)
    scores = (ranks - ranks.mean()).fillna(0).to_numpy()
    scores = scores / np.maximum(np.linalg.norm(scores, axis=0), 1e-12)
    alike = np.tril(np.abs(scores.T @ scores), -1)
    for later in np.flatnonzero(alike.max(axis=1, initial=0) >= 0.99).tolist():
        earlier = alike[later].argmax()
        claim = (
            f"nearly repeats '{numbers[earlier]}' (rank correlation {alike[later, earlier]:.3f})."
        )
        yield Verdict("near-copy", "note", numbers[later], f"{claim} {effect}")

    codes = [pd.factorize(some[name], use_na_sentinel=False)[0] for name in categories]
    for later, name in enumerate(categories):
        for other, other_codes in zip(categories[:later], codes, strict=False):
            if _same_partition(codes[later], other_codes):
                yield Verdict("near-copy", "note", name, f"nearly repeats '{other}'. {effect}")
                break


def _same_partition(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether each column removes 98% of the errors in guessing the other (Goodman-Kruskal λ)."""
    width = second.max() + 1
    table = np.bincount(first * width + second, minlength=(first.max() + 1) * width)
    table = table.reshape(-1, width)
    return all(
        len(first) - table.max(axis=axis).sum() < 0.02 * (len(first) - table.sum(axis=axis).max())
        for axis in (0, 1)
    )


def too_few_events(profiles: Sequence[Profile], observed: Observed) -> Iterator[Finding]:
    """Riley's sample size, for a typical and for a strong signal since the true one is unknown."""
    parameters = sum(1 if p.column.kind == "number" else p.distinct - 1 for p in profiles)
    rate = observed.event_rate
    if parameters < 1 or not 1e-9 < rate < 1 - 1e-9:
        return
    typical, strong = (
        riley_sample_size(parameters, rate, signal * largest_r2(rate))
        for signal in (TYPICAL_SIGNAL, STRONG_SIGNAL)
    )
    # Censoring hides events, so the patients count for as many as would give the events seen.
    events = int(observed.labels.sum())
    patients = len(observed) if observed.groups is None else int(observed.groups.max()) + 1
    worth = events / rate * patients / len(observed)
    if worth < typical:
        supported = bisect_right(
            range(1, parameters),
            worth,
            key=lambda count: riley_sample_size(count, rate, TYPICAL_SIGNAL * largest_r2(rate)),
        )
        fewer = f", or at most {counted(supported, 'parameter')}, chosen on clinical grounds"
        message = (
            f"{patients:,} patients with {events:,} events are few for "
            f"{counted(parameters, 'predictor parameter')}. A typical prognostic model needs "
            f"{typical * patients / worth:,.0f} patients ({typical * rate:,.0f} events), and one "
            f"with predictors as strong as a diagnostic test {strong * patients / worth:,.0f} "
            "(Riley 2020). Expect unstable risks. No setting cures this: it takes more patients"
            f"{fewer if supported else ''}."
        )
        yield Finding("sample-size", "warning" if worth < strong else "note", None, message)
