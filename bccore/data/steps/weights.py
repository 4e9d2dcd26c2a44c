"""Rows that stand for several people."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from bccore.arrays import Ints, sample_rows
from bccore.errors import BccoreError, Use
from bccore.files.names import words

_MOST_COLUMNS = 40
_SAMPLE = 2_000
_EXPECTED_TWINS = 10  # pairs of equal rows that chance would give; none at all is then no chance
_NAMED = re.compile(r"(n |no of |num |number of )?(n|counts?|freq|frequency|women|patients|people)")


def people_in_rows(values: pd.Series) -> Ints:
    """0 where the count is missing."""
    counts = values.fillna(0).to_numpy() if values.dtype.kind == "f" else None
    if counts is None or (counts < 0).any() or (counts % 1 > 0).any():
        raise BccoreError(
            f"'{values.name}' cannot count the people in each row: it does not hold whole numbers "
            "of 0 or more.",
            "Survey and propensity weights are no counts, and would make intervals too narrow.",
            Use("weight"),
        )
    return counts.clip(max=1e12).astype(np.int64)


def is_named_as_count(name: str) -> bool:
    return bool(_NAMED.fullmatch(words(name)))


def likely_count(frame: pd.DataFrame, spoken_for: Collection[str | None]) -> str | None:
    """The column of a frequency table that counts its people.

    In such a table no two rows agree in all other columns, though those have so few values that
    among single patients many would.
    """
    if frame.shape[1] > _MOST_COLUMNS or len(frame) < 4:
        return None
    some = frame.iloc[sample_rows(len(frame), _SAMPLE)]
    ties = {}
    for name in some:
        sizes = some[name].value_counts(dropna=False).to_numpy(float)
        ties[name] = sizes @ (sizes - 1) / (len(some) * (len(some) - 1))
    found = []
    for name in some.select_dtypes("float"):
        counts, others = some[name], [other for other in some if other != name and ties[other]]
        twins = len(frame) * (len(frame) - 1) / 2 * np.prod([ties[other] for other in others])
        if (
            name not in spoken_for
            and twins >= (0.5 if is_named_as_count(name) else _EXPECTED_TWINS)
            and counts.nunique() > 3
            # A designed experiment has that shape too, but its measurements vary far less.
            and (is_named_as_count(name) or (ties[name] and counts.max() >= 10 * counts.min()))
            and ((counts >= 0) & (counts % 1 == 0)).all()
            and others
            and not some.duplicated(others).any()
            and not frame.duplicated(others).any()
        ):
            found.append(name)
    return max(found, key=lambda name: (is_named_as_count(name), -ties[name]), default=None)
