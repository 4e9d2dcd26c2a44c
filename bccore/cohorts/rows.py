"""Whether a table holds a known cohort's own patients, or only has its columns' names.

`rows.npy` has a checksum of a few numbers from each row of each cohort, so that the answer needs no
download. `python -m bccore.cohorts.rows` writes it again.
"""

import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bccore.arrays import sample_rows

_FILE = Path(__file__).with_name("rows.npy")
_SHARE = 0.6  # other copies of METABRIC have a quarter more patients than ours
_TELLING = {  # by a layout's first cohort: the fields that tell its patients from others
    "wdbc": ("radius_mean", "texture_mean", "area_mean"),
    "seer": ("Age", "Tumor Size", "Regional Node Examined", "Reginol Node Positive"),
    "rotterdam": ("age", "nodes", "pgr", "er"),
    "metabric": ("age_at_diagnosis", "nottingham_prognostic_index"),
    "coimbra": ("Age", "Glucose"),
    "gamma": ("marker_1", "marker_2"),
}


def holds_cohort(frame: pd.DataFrame, cohort: str, names: Mapping[str, str]) -> bool:
    """`names` gives the frame's column for each of the cohort's fields."""
    found = _checksums(frame.iloc[sample_rows(len(frame), 500)], cohort, names)
    return bool(found) and np.isin(found, _known()).mean() >= _SHARE


def _checksums(frame: pd.DataFrame, cohort: str, names: Mapping[str, str]) -> list[int]:
    columns = [names.get(field) for field in _TELLING[cohort]]
    if not all(name and frame[name].dtype.kind == "f" for name in columns):
        return []
    rows = frame[columns].dropna().itertuples(index=False)
    return [zlib.crc32(f"{cohort} {[f'{value:.6g}' for value in row]}".encode()) for row in rows]


@cache
def _known() -> np.ndarray:
    return np.load(_FILE)


if __name__ == "__main__":
    from bccore.cohorts.known import LAYOUTS
    from bccore.cohorts.sources import read_cohort
    from bccore.files.names import squash
    from bccore.files.table import ReadOptions

    checksums = []
    for layout in LAYOUTS:
        for name in layout.cohorts:
            frame = read_cohort(name, ReadOptions()).frame
            own = {squash(column): column for column in frame}
            fields = {field: own[squash(field)] for field in _TELLING[layout.cohorts[0]]}
            checksums += _checksums(frame, layout.cohorts[0], fields)
    np.save(_FILE, np.unique(np.array(checksums, dtype=np.uint32)))
