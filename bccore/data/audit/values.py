"""Cells that are not what they seem: codes for missing, typing errors, a spreadsheet's damage."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bccore.data.audit.profile import Profile
from bccore.data.audit.verdict import Handled
from bccore.data.columns import Column, as_category
from bccore.data.roles import Roles
from bccore.errors import Finding, Severity
from bccore.files import names
from bccore.files.dates import as_range
from bccore.files.words import RANGE, counted
from bccore.phrases import joined, listing

_HIGH_CODES = frozenset(
    [77, 88, 98, 99, 99.9, 777, 888, 997, 998, 999, 999.9, 8888, 9998, 9999, 99999, 999999]
)
_LOW_CODES = frozenset([-1, -7, -8, -9, -88, -98, -99, -888, -999, -9999, -99999])
_NEVER_CODES = frozenset(10.0**power for power in range(4, 10))
_REGISTRY_CODES = ((95, 99), (988, 999), (9988, 9999))
_RARE = 5  # a category with fewer rows than this
_OLDEST = 120


@dataclass(frozen=True, eq=False)
class _Fault:
    code: str
    claim: str  # a sentence without its subject
    done: str  # what the repair does, as a sentence
    column: Column  # the column and its values after the repair
    values: pd.Series
    certain: bool = False  # repaired unless the user says otherwise
    severity: Severity = "warning"


def check_values(
    frame: pd.DataFrame, profile: Profile, roles: Roles, doubt: bool
) -> tuple[Column, pd.Series | None, list[Finding]]:
    """The column, its values if they were changed, and the findings.

    Without `doubt`, only codes for missing and impossible values are looked for.
    """
    column = _with_limits(profile)
    checks = _checks_for(profile, column, doubt)
    values, changed, findings = frame[column.name] if checks else None, False, []
    for check in checks:
        for fault in check(column, values):
            key = fault.code, column.name
            repair = key in roles.apply or (fault.certain and key not in roles.waive)
            if repair:
                column, values, changed = fault.column, fault.values, True
            elif fault.code == "impossible-values":
                column = replace(column, lowest=None, highest=None)
            if doubt or repair or fault.certain:
                message = f"'{column.name}' {fault.claim} {fault.done if repair else ''}".strip()
                kind = Handled if repair else Finding
                findings.append(kind(fault.code, fault.severity, key[1], message))
    return column, values if changed else None, findings


def _checks_for(
    profile: Profile, column: Column, doubt: bool
) -> list[Callable[..., Iterator[_Fault]]]:
    """Only the checks that the summary leaves open, so that 25,000 sound columns cost nothing."""
    if column.kind == "category":
        # A rare stage or grade goes with its neighbour, and must never become "Other".
        return [_ranges_as_dates, _rare_categories] if doubt and not column.ordered else []
    span = profile.p95 - profile.p5
    on_log_scale = profile.p95 * profile.p95 / profile.p5 if profile.p5 > 0 else -np.inf
    far = profile.high > max(profile.p95 + 5 * span, on_log_scale)
    far = far or profile.low < profile.p5 - 5 * span
    few_codes = doubt and profile.whole and not profile.is_measurement
    wanted = {
        _registry_codes: profile.whole and _first_registry_code(profile.high) is not None,
        _never_code: doubt and profile.high in _NEVER_CODES,
        _missing_codes: profile.high in _HIGH_CODES or profile.low in _LOW_CODES,
        _nine_code: few_codes and profile.high == 9 and profile.low >= 0,
        _zero_code: doubt and profile.is_measurement and profile.low == 0 and profile.high > 1,
        _heaped_code: doubt and profile.low < 999 < profile.high,
        _impossible: (column.lowest is not None and profile.low < column.lowest)
        or (column.highest is not None and profile.high > column.highest),
        _thousands: doubt
        and not profile.whole
        and profile.high >= 1000
        and 0 <= profile.low < 1000,
        _outliers: doubt and far and profile.distinct > 5,
        _numbered_classes: few_codes
        and profile.distinct > 2
        and names.says_class_code(profile.text),
    }
    return [check for check, open_question in wanted.items() if open_question]


def _with_limits(profile: Profile) -> Column:
    """Possible values, where the name states them and the values agree."""
    column = profile.column
    if column.kind != "number" or column.lowest is not None:
        return column
    is_amount = profile.p5 >= 0 or (
        profile.p5 in _LOW_CODES and profile.median > 0 and profile.whole
    )
    if not is_amount or not names.says_never_negative(profile.text):
        return column
    in_years = names.time_unit_of(profile.text) in ("", "years") and 18 <= profile.median <= 90
    is_age = "age" in profile.text.split() and in_years and not _OLDEST < profile.p95 < 777
    return replace(column, lowest=0, highest=_OLDEST if is_age else None)


def _missing_codes(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """999 or -1 at the very end of the range, set apart from the real values."""
    counts = values.value_counts()
    real = counts[~counts.index.isin(_HIGH_CODES | _LOW_CODES)]
    if len(real) < (1 if counts.index.min() < -1 else 2):  # -1 and 1 may be a yes/no column
        return
    low, high = real.index.min(), real.index.max()
    # Each is certain where a long tail, or a scale such as -1, 0, 1, cannot explain it.
    found = {}
    for code, count in counts.drop(real.index).items():
        heaped = count >= max(3, 5 * real.sort_index().iloc[-5:].median())
        if code > high and code - high > (high - low) / 2:
            apart = code - high > 2 * (high - low)
            repeated = count > 1 and (heaped or apart or len(real) < 20)
            found[code] = repeated or (apart and (code > 100 or len(real) == 2))
        elif code > high and heaped:
            found[code] = code > 100
        elif code == -1 and names.says_relative(names.words(column.name)):
            continue
        elif code < 0 <= low and (len(real) > 3 or code < -1):
            found[code] = code < -1 or count > 1 or low > 0
        elif code < low - 2 * (high - low):
            found[code] = True
    if found:
        certain = any(found.values())
        yield _as_missing(
            column, values, [c for c in sorted(found) if found[c] == certain], certain
        )


def _first_registry_code(highest: float) -> int | None:
    return next((first for first, last in _REGISTRY_CODES if first <= highest <= last), None)


def _registry_codes(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """Registries keep the top of a field for remarks: 95 to 99 nodes, or a size of 990 to 999."""
    first = _first_registry_code(values.max())
    assert first is not None
    coded, below = values[values >= first], values.between(0.7 * first, first - 1)
    apart = len(coded) >= max(5, 5 * below.sum()) and values[values < first].median() < first / 3
    if apart and len(coded) < 0.6 * values.count() and values[values < first].nunique() > 5:
        yield _as_missing(column, values, sorted(coded.unique()), certain=True)


def _never_code(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """1,000,000 for "never", again and again, and far above every real value."""
    code = values.max()
    real = values[values < code]
    if (values == code).sum() >= 3 and real.nunique() > 5 and code > 50 * real.max():
        yield _as_missing(column, values, [code], certain=True)


def _nine_code(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """Registries give 9 for "not known" in a grade or a yes/no column."""
    real, nines = values[values < 9].value_counts().sort_index(), (values == 9).sum()
    if len(real) > 1 and real.index[-1] <= 5:
        # Counts thin out towards their highest values, and 9 may be one more of those.
        tail = len(real) > 3 and real.is_monotonic_decreasing and nines < real.iloc[-1]
        yield _as_missing(column, values, [9], certain=nines >= 3 and not tail)


def _zero_code(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """0 where nothing was measured, with a gap between it and the real values."""
    real, text = values[values > 0], names.words(column.name)
    least = real.quantile(0.01)
    if least < 5 * np.diff(np.unique(real)).min():
        return  # a count, which starts at 0
    gap = least / real.median()
    if names.says_never_zero(text) and gap >= 0.1:
        yield _as_missing(column, values, [0], certain=True)
    elif gap >= 0.3 and (values == 0).sum() >= 3:
        yield _as_missing(column, values, [0], certain=False)


def _heaped_code(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """999 inside the range of real values, but far more often than its neighbours."""
    count = (values == 999).sum()
    if count >= 5 and count > 2 * values.between(979, 1019).sum() / 3:
        yield _as_missing(column, values, [999], certain=False)


def _as_missing(column: Column, values: pd.Series, codes: list[float], certain: bool) -> _Fault:
    coded = replace(column, missing_codes=(*column.missing_codes, *map(float, codes)))
    shown = joined((f"{code:.10g}" for code in codes), "or")
    claim = (
        f"is {shown} in {_rows(values.isin(codes))}, which {'looks like' if certain else 'may be'} "
        "a code for a missing value."
    )
    return _Fault(
        "missing-code", claim, "It is read as missing.", coded, coded.recode(values), certain
    )


def _impossible(column: Column, values: pd.Series) -> Iterator[_Fault]:
    lowest = -np.inf if column.lowest is None else column.lowest
    wrong = (values < lowest) | (values > (np.inf if column.highest is None else column.highest))
    if wrong.any():
        claim = f"has an impossible value in {_rows(wrong)} ({_examples(values[wrong])})."
        done = "Such values are read as missing."
        yield _Fault("impossible-values", claim, done, column, values.mask(wrong), certain=True)


def _thousands(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """2.707 saved as 2707: whole numbers, far above the rest, that fit once divided by 1,000."""
    large = values >= 1000
    rest = values[values < 1000]
    if (
        not large.any()
        or len(rest) < 10
        or (values[large] % 1).any()
        or (rest % 1 > 0).mean() < 0.5
    ):
        return
    fitting = (values[large] / 1000).between(rest.min() / 2, rest.max() * 2).mean()
    if values[large].min() > 5 * rest.max() and fitting >= 0.9:
        claim = (
            f"is about 1,000 times too large in {_rows(large)} "
            f"({_examples(values[large])}), as when "
            "a spreadsheet takes a decimal point for a thousands separator."
        )
        repaired = values.mask(large, values / 1000)
        done = "Those values are divided by 1,000."
        yield _Fault("decimals-as-thousands", claim, done, column, repaired, large.sum() >= 3)


def _outliers(column: Column, values: pd.Series) -> Iterator[_Fault]:
    """Far outside the middle 90% of the values, also on a log scale, where lab values are even."""
    p5, p95 = values.quantile([0.05, 0.95], interpolation="nearest")
    if not p5 < p95:
        return
    upper = p95 + 5 * (p95 - p5)
    if p5 >= 0:
        upper = max(upper, p95 * p95 / (p5 or values[values > 0].quantile(0.05)))
    far = (values > upper) | (values < p5 - 5 * (p95 - p5))
    if far.any():
        claim = (
            f"is far from its usual {p5:.4g} to {p95:.4g} in {_rows(far)} "
            f"({_examples(values[far])}). Check for a typing error or another unit."
        )
        # Markers and genes have long tails of their own: only a slip of a digit is worth a warning.
        slip = values.max() > 10 * upper / 3 or 0 < 5 * values.min() < p5
        done = "Those values are read as missing."
        severity: Severity = "warning" if slip else "note"
        yield _Fault("outliers", claim, done, column, values.mask(far), severity=severity)


def _numbered_classes(column: Column, values: pd.Series) -> Iterator[_Fault]:
    claim = "may hold codes for categories, which as numbers would be taken to have an order."
    category = replace(column, kind="category", lowest=None, highest=None)
    done = "They are read as categories."
    yield _Fault("numbered-classes", claim, done, category, as_category(values), severity="note")


def _ranges_as_dates(column: Column, values: pd.Series) -> Iterator[_Fault]:
    labels = list(values.cat.categories)
    if not any(map(RANGE.fullmatch, labels)):
        return
    if codes := [(label, as_range(label)) for label in labels if as_range(label)]:
        restored = replace(column, codes=(*column.codes, *codes))
        claim = (
            f"holds ranges that a spreadsheet turned into dates: {listing([c for c, _ in codes])}."
        )
        done = f"They are read as {listing([shown for _, shown in codes])}."
        yield _Fault(
            "ranges-as-dates", claim, done, restored, restored.recode(values), True, "note"
        )


def _rare_categories(column: Column, values: pd.Series) -> Iterator[_Fault]:
    counts = values.value_counts(ascending=True).loc[lambda counts: counts > 0]
    rare = list(counts.index[counts < _RARE])
    merged = list(counts.index[: max(len(rare), 2)])
    if rare and len(merged) < len(counts):
        codes = tuple((code, "Other" if shown in merged else shown) for code, shown in column.codes)
        pooled = replace(column, codes=(*codes, *((label, "Other") for label in merged)))
        claim = f"has fewer than {_RARE} rows, too few to learn from, for {listing(rare, most=5)}."
        done = f"{listing(merged, most=5)} are merged as 'Other'."
        yield _Fault("rare-categories", claim, done, pooled, pooled.recode(values), severity="note")


def _rows(chosen: pd.Series) -> str:
    return counted(int(chosen.sum()), "row")


def _examples(values: pd.Series) -> str:
    shown = values.unique()
    return ", ".join(f"{value:.6g}" for value in shown[:3]) + (", …" if len(shown) > 3 else "")
