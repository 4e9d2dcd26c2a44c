"""Getting a cohort's rows: bundled, generated, or downloaded once and kept."""

import os
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd

from bccore.cohorts.catalogue import COHORTS, Download
from bccore.cohorts.known import WDBC_FEATURES
from bccore.errors import BccoreError
from bccore.files.reading import read_table
from bccore.files.table import ReadOptions, Table


def read_cohort(name: str, options: ReadOptions) -> Table:
    cohort = COHORTS[name]
    source: Path | pd.DataFrame
    if cohort.download:
        source = _local_copy(cohort.download) or _fetch(cohort.title, cohort.download)
    elif name == "wdbc":
        source = _wdbc()
    elif name == "gamma":
        source = _gamma(cohort.rows)
    else:
        source = Path(__file__).with_name(f"{name}.csv")
    return replace(read_table(source, options=options), name=cohort.title)


def is_at_hand(name: str) -> bool:
    """Whether the cohort opens without a download."""
    download = COHORTS[name].download
    return not download or bool(_local_copy(download)) or (_cache() / download.file).is_file()


def _local_copy(download: Download) -> Path | None:
    folder = os.environ.get("BCCORE_DATA_DIR")
    names = (download.file, f"{download.file}.gz")
    paths = [Path(folder).expanduser() / name for name in names] if folder else []
    return next((path for path in paths if path.is_file()), None)


def _cache() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("bccore")


def _fetch(title: str, download: Download) -> Path:
    import pooch

    try:
        return Path(pooch.retrieve(download.url, download.sha256, download.file, _cache()))
    except (OSError, ValueError) as error:
        cause = (
            "the file could not be fetched or saved"
            if isinstance(error, OSError)
            else "the file that arrived is not the expected one"
        )
        raise BccoreError(
            f"{title} could not be downloaded: {cause}.",
            f"Check the connection, or fetch {download.url} elsewhere and upload it, or save it "
            f"as {download.file} in a folder named by BCCORE_DATA_DIR.",
        ) from error


def _wdbc() -> pd.DataFrame:
    # Reading scikit-learn's file spares the second that importing scikit-learn takes.
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/breast_cancer.csv")
    names = [field.name for field in WDBC_FEATURES]
    frame = pd.read_csv(str(path), skiprows=1, names=[*names, "diagnosis"])
    return frame.assign(diagnosis=frame["diagnosis"].map({0: "Malignant", 1: "Benign"}))


def _gamma(rows: int) -> pd.DataFrame:
    # RandomState's stream, unlike Generator's, is the same in every NumPy release.
    random = np.random.RandomState(0)
    first, second = random.gamma(2, 2, rows).round(4), random.gamma(2, 3, rows).round(4)
    log_odds = -8.2 + 2.5 * np.log(first) + 1.75 * np.log(second)
    event = np.where(random.logistic(size=rows) < log_odds, "Yes", "No")
    return pd.DataFrame({"marker_1": first, "marker_2": second, "synthetic_event": event})
