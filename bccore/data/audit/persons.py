"""Rows of one patient in a table with no patient number, told by her name and date of birth."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from bccore.arrays import Floats, Ints
from bccore.data.audit.identifiers import MOST_ROWS_A_PATIENT, patient_codes, unnamed_patient
from bccore.data.audit.profile import Profile
from bccore.data.follow_up import as_numbers
from bccore.files import names

_WINDOW_DAYS = 5 * 365
_COLUMNS_COMPARED = 40
_NUMBERED_SAMPLE = r"^(?P<stem>.*\d)[-_./ ][A-Za-z]{0,6}(?P<number>\d\d?)$"


def person_codes(frame: pd.DataFrame, profiles: Sequence[Profile]) -> tuple[list[str], Ints] | None:
    """The columns that together tell patients apart, and one code for each patient.

    Many share a name or a birthday, so these count only where they repeat far beyond chance.
    """
    births = _births(profiles)
    parts = [p.name for p in profiles if p.distinct >= 10 and names.says_name_part(p.text)]
    key = [*parts, *births]
    if not births and len(parts) < 2:
        alone = unnamed_patient(frame, [p for p in profiles if p.name in parts])
        return (key, patient_codes(frame[key[0]])) if alone else None
    person = frame.groupby(key, observed=True, sort=False).ngroup()
    # A placeholder, such as 1 January 1900, is nobody's birthday.
    person = person.mask(person.map(person.value_counts()) > MOST_ROWS_A_PATIENT)
    if parts:
        if_unrelated = math.prod(_share_of_ties(frame[name]) for name in key)
        repeated = _share_of_ties(person) >= 4 * if_unrelated
    else:
        repeated = _repeat_beyond_chance(as_numbers(frame[births[0]])[person.notna()])
    return (key, patient_codes(person)) if repeated else None


def without_namesakes(
    frame: pd.DataFrame, profiles: Sequence[Profile], keys: Sequence[tuple[list[str], Ints]]
) -> Iterator[tuple[list[str], Ints]]:
    """The `keys`, but rows of one name are two patients if their birthdays or numbers differ."""
    by_name = {profile.name: profile for profile in profiles}
    texts = [by_name[key[0]].text for key, _ in keys]
    numbered = any(
        (names.says_patient(text) or names.says_place(text)) and not names.says_full_name(text)
        for text in texts
    )
    for (key, codes), text in zip(keys, texts, strict=True):
        if not names.says_full_name(text):
            yield key, codes
        elif births := _births(profiles):
            person = frame.groupby([*key, *births], observed=True, sort=False, dropna=False)
            yield [*key, *births], patient_codes(person.ngroup().where(frame[key[0]].notna()))
        elif not numbered or unnamed_patient(frame, [by_name[key[0]]]):
            yield key, codes


def filled_down(frame: pd.DataFrame, name: str) -> pd.Series:
    """An identifier that only a patient's first row has, as when merged cells are saved as CSV."""
    blank = frame[name].isna()
    if blank.mean() < 0.1 or blank.iloc[0]:
        return frame[name]
    others = frame.iloc[:, :_COLUMNS_COMPARED].drop(columns=name, errors="ignore")
    for _, values in others.items():
        codes = pd.Series(pd.factorize(values)[0], frame.index)
        goes_on = (codes < 0) | (codes == codes.shift())
        if goes_on[blank].mean() >= 0.95 and goes_on[~blank].mean() <= 0.5:
            return frame[name].ffill()
    return frame[name]


def stem_codes(labels: pd.Series) -> Ints | None:
    """The patients of samples that are numbered within each, as in "P017_1" and "P017_2"."""
    if labels.dtype.kind == "f":
        return None
    parts = labels.dropna().astype("str").str.extract(_NUMBERED_SAMPLE)
    if parts.empty or parts["stem"].isna().any():
        return None
    numbers = parts["number"].astype(int)
    firsts = numbers.groupby(parts["stem"]).min()
    from_one = len(firsts) >= 10 and (firsts <= 1).mean() >= 0.8
    if not from_one or numbers.max() > MOST_ROWS_A_PATIENT:
        return None
    return patient_codes(parts["stem"].reindex(labels.index))


def _births(profiles: Sequence[Profile]) -> list[str]:
    return [p.name for p in profiles if p.column.kind == "date" and names.says_birth(p.text)][:1]


def _share_of_ties(values: pd.Series) -> float:
    """The chance that two rows have the same value."""
    counts = values.value_counts().to_numpy(dtype=float)
    return float(counts @ (counts - 1) / max(counts.sum() * (counts.sum() - 1), 1))


def _repeat_beyond_chance(days: Floats) -> bool:
    """Whether equal dates are four times as common as dates that are one step apart.

    The step is a day, or a month or a year where the dates were rounded to those.
    """
    values, counts = np.unique(days[~np.isnan(days)], return_counts=True)
    if len(values) < 10:
        return False
    running = counts.cumsum()
    near = counts @ (running[values.searchsorted(values + _WINDOW_DAYS, "right") - 1] - running)
    by_chance = near * np.diff(values).min() / (2 * _WINDOW_DAYS)
    repeated = np.count_nonzero(counts > 1)
    return bool(repeated >= 10 and counts @ (counts - 1) / 2 >= 4 * by_chance)
