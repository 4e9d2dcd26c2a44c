"""Columns that name a row or a patient, and the rows that belong together."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from bccore.arrays import Ints
from bccore.data.audit.profile import Profile
from bccore.data.audit.verdict import Verdict
from bccore.files import names

_FEWEST_PATIENTS = 10
MOST_ROWS_A_PATIENT = 20  # on average; a column with more is a place or a category
_COLUMNS_SEARCHED = 40
_MOST_RECORD_NUMBERS = 6


def find_identifiers(frame: pd.DataFrame, profiles: Sequence[Profile]) -> list[Verdict]:
    """By name, or by values that no measurement has."""

    @cache
    def different() -> float:
        head = frame.iloc[:, :_COLUMNS_SEARCHED]
        return pd.util.hash_pandas_object(head, index=False).nunique() / len(frame)

    found = [
        profile
        for profile in profiles
        if is_named(profile) or _looks_like_one(profile, frame, different)
    ]
    long = [profile for profile in profiles if _is_long_number(profile, len(frame))]
    if len(long) <= _MOST_RECORD_NUMBERS:  # more are an assay's counts
        found += [p for p in long if p not in found and _is_issued(frame[p.name], p)]
    if not any(profile.distinct < profile.filled and names_patients(profile) for profile in found):
        taken = {profile.name for profile in found}
        found += unnamed_patient(frame, [each for each in profiles if each.name not in taken])
    return [_verdict(profile) for profile in found]


def names_patients(profile: Profile) -> bool:
    """Whether an identifier stands for patients, and not for hospitals or studies."""
    if profile.distinct < _FEWEST_PATIENTS or _is_shared_detail(profile):
        return False
    if names.says_place(profile.text):
        return profile.filled <= 3 * profile.distinct  # a hospital number is a patient's
    return (
        names.says_patient(profile.text) or profile.filled <= MOST_ROWS_A_PATIENT * profile.distinct
    )


def patient_codes(values: pd.Series) -> Ints:
    """One code for each patient. A row without an identifier is a patient of its own."""
    codes, labels = pd.factorize(values)
    counts = np.bincount(codes[codes >= 0], minlength=1)
    # So is one with a placeholder, such as the 0 that many rows share.
    most = max(MOST_ROWS_A_PATIENT, len(codes) / 20, 10 * np.median(counts))
    alone = (codes < 0) | (counts[codes] > most)
    return np.where(alone, len(labels) + np.arange(len(codes)), codes)


def join_groups(groupings: Sequence[Ints]) -> Ints | None:
    """Rows that any grouping puts together stay together. None when every row stands alone."""
    if not groupings:
        return None
    rows = np.arange(len(groupings[0]))
    if len(groupings) > 1:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        firsts = []
        for codes in groupings:
            _, first, position = np.unique(codes, return_index=True, return_inverse=True)
            firsts.append(first[position])
        links = np.tile(rows, len(firsts)), np.concatenate(firsts)
        graph = coo_array((np.ones(len(links[0]), dtype=bool), links), shape=(len(rows),) * 2)
        groupings = [connected_components(graph, directed=False)[1]]
    codes, labels = pd.factorize(groupings[0])
    return codes if len(labels) < len(rows) else None


def _verdict(profile: Profile) -> Verdict:
    if abs(profile.auc - 0.5) > 0.15:
        claim = "is an identifier, and its order tracks the outcome, which a model would exploit."
        return Verdict("identifier", "warning", profile.name, claim, "id")
    claim = "is an identifier, which says nothing about a new patient."
    return Verdict("identifier", "note", profile.name, claim, "id")


def is_named(profile: Profile) -> bool:
    kind, text = profile.column.kind, profile.text
    # 12.1 may be a patient's second lesion, but "glcm_Id" is a measure of texture.
    surely = text == "id" or (text.endswith("id") and names.says_patient(text))
    return (
        profile.distinct >= min(_FEWEST_PATIENTS, max(profile.filled / 2, 3))
        and kind != "date"
        and (kind != "number" or profile.whole or surely)
        and (names.says_identifier(profile.text) or _is_shared_detail(profile))
    )


def _is_shared_detail(profile: Profile) -> bool:
    """A surname or a postcode helps to identify a patient, but others have it too."""
    named = names.says_name_part(profile.text) or names.says_contact(profile.text)
    return named and (profile.column.kind != "number" or profile.high >= 1000)


def _looks_like_one(profile: Profile, frame: pd.DataFrame, different: Callable[[], float]) -> bool:
    """`different` gives the share of rows that are no copies, which takes a while to count."""
    if profile.distinct < max(16, len(frame) / 100) or (
        profile.column.kind == "number" and not profile.whole
    ):
        return False
    rows = profile.filled * different()
    if rows < 20 or profile.distinct < 0.8 * rows or profile.filled < 0.9 * len(frame):
        return False
    if profile.column.kind in ("text", "category"):
        return frame[profile.name].head(1000).astype("str").str.count(" ").mean() < 0.5
    if not profile.whole or profile.low < 0 or _is_amount(profile):
        return False
    if profile.name == frame.columns[0] and profile.median >= 10_000:
        return True
    # Measurements tie by chance, and least often when they are spread evenly over their range.
    ties_by_chance = rows - (span := profile.p95 - profile.p5 + 1) / 0.9 * -np.expm1(
        -0.9 * rows / span
    )
    if ties_by_chance >= 7 and rows - profile.distinct <= 0.1 * ties_by_chance:
        return True
    in_order = profile.distinct == profile.filled and frame[profile.name].is_monotonic_increasing
    return in_order and (profile.name == frame.columns[0] or profile.low >= 1000)


def _is_long_number(profile: Profile, rows: int) -> bool:
    return (
        profile.whole
        and profile.low >= 0
        and profile.median >= 10_000
        and profile.distinct >= max(30, 0.4 * profile.filled)
        and profile.filled >= rows / 2
        and not 19e6 < profile.low < profile.high < 21e6  # 20240131 is a date
    )


def _is_issued(values: pd.Series, profile: Profile) -> bool:
    """Record numbers lie evenly or in blocks. Measurements are rounded, or thin out at each end."""
    from scipy.special import ndtri

    if profile.column.unit or names.says_measured(profile.text) or _is_amount(profile):
        return False
    numbers = np.unique(values.dropna())
    if (numbers % 10 == 0).mean() > 0.4:
        return False
    if names.says_number(profile.text):
        return True
    ranks = (np.arange(len(numbers)) + 0.5) / len(numbers)
    even = np.corrcoef(numbers, ranks)[0, 1]
    scales = (numbers, np.cbrt(numbers), np.log1p(numbers))
    bell = max(np.corrcoef(scale, ndtri(ranks))[0, 1] for scale in scales)
    if profile.median >= 1e6 or (bell < 0.95 and profile.p5 >= 10_000):
        return bool(bell < max(even, 0.96))
    top = 10 ** len(f"{profile.high:.0f}")
    fills_its_digits = profile.p5 < 0.2 * top and profile.p95 > 0.85 * top
    platelets = 1e5 < profile.median < 4e5 and profile.p95 > 1.5 * profile.p5
    days = profile.p5 > 25_000 and profile.p95 < 47_000  # dates, as a spreadsheet counts them
    plain = len(numbers) >= 100 and not platelets and not days
    return bool(even > max(bell, 0.99) and (fills_its_digits or plain))


def unnamed_patient(frame: pd.DataFrame, profiles: Sequence[Profile]) -> list[Profile]:
    """The code-like column, if any, whose repeats share values that its neighbours do not."""
    head = frame.iloc[:, :_COLUMNS_SEARCHED]
    candidates = [
        profile
        for profile in profiles
        if profile.name in head
        and profile.filled >= 0.8 * len(frame)
        and max(20, profile.filled / MOST_ROWS_A_PATIENT) <= profile.distinct <= profile.filled - 10
        and _is_code(profile, first=profile.name == head.columns[0])
    ]
    for profile in sorted(candidates, key=lambda profile: -profile.distinct):
        codes = pd.factorize(head[profile.name], sort=True)[0]
        order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :][:20_000]
        same = np.diff(codes[order]) == 0
        others = head.drop(columns=profile.name).iloc[order]
        differs = np.array([np.diff(pd.factorize(values)[0]) != 0 for _, values in others.items()])
        if not len(differs) or same.sum() < 10 or differs[:, same].any(axis=0).mean() < 0.5:
            continue  # plain copies of rows, which say nothing about this column
        within, between = differs[:, same].mean(axis=1), differs[:, ~same].mean(axis=1)
        telling = (between >= 0.25) & (between * min(same.sum(), profile.distinct) >= 12)
        if (telling & (within <= 0.05 * between)).any():
            return [profile]
    return []


def _is_code(profile: Profile, first: bool) -> bool:
    if profile.column.kind != "number":
        return profile.column.kind != "date"
    consecutive = profile.distinct >= 0.9 * (profile.high - profile.low + 1)
    return (
        profile.whole
        and (first or consecutive or profile.median >= 10_000)
        and not _is_amount(profile)
    )


def _is_amount(profile: Profile) -> bool:
    return names.says_never_negative(profile.text) or bool(names.time_unit_of(profile.text))
