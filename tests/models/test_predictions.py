"""Every count on the screen can be made again from the file of held-out predictions."""

import numpy as np
import pandas as pd
import pytest

import bccore
from bccore.files.output import check_output
from tests.tables import patients


def unevenly_followed():
    """Hardly anyone with a late year is followed to the horizon, so some rows are not judged."""
    frame = patients(600)
    year = np.random.default_rng(1).uniform(0, 10, len(frame)).round(1)
    until = (125 - 11 * year) * np.random.default_rng(2).uniform(0.4, 1, len(frame))
    outcome = frame.outcome.where(frame.months < until, "alive")
    months = np.where(outcome == "dead", frame.months, until)
    return frame.assign(wave=year, outcome=outcome, months=months)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (patients().drop(columns="months"), {"repeats": 3, "threshold": "sensitivity=0.95"}),
        (patients().drop(columns="months"), {"holdout": 0.3}),
        (unevenly_followed(), {"time": "months", "horizon": 60, "repeats": 2, "keep": "wave"}),
    ],
)
def test_the_counts_follow_from_the_file(frame, options, tmp_path):
    frame = frame.assign(patient_id=[f"P{n}, left" for n in range(len(frame))])
    path, repeats = tmp_path / "held out.csv", options.get("repeats", 1)
    comparison = bccore.compare(frame, models="logistic", event="dead", predictions=path, **options)
    file, metrics = (
        pd.read_csv(path),
        comparison.results["logistic"].metrics(),
    )
    assert file.id.tolist() == frame.patient_id[file.row].tolist()
    if "time" in options:
        assert (file.weight.isna() & file.logistic.notna()).any() and file.weight.max() > 1
    ends = ["", *(f"_{n}" for n in range(2, repeats + 1))]
    for end in ends:
        scored = file[file[f"fold{end}"] != "train"]
        flagged = scored[f"logistic{end}"] >= scored[f"logistic_threshold{end}"]
        assert (flagged == scored[f"logistic_flag{end}"]).all()
    for count, outcome, flag in (("tp", 1, 1), ("fn", 1, 0), ("fp", 0, 1), ("tn", 0, 0)):
        own = file[file.outcome == outcome]
        sums = [own.weight[own[f"logistic_flag{end}"] == flag].sum() for end in ends]
        assert np.mean(sums) == pytest.approx(getattr(metrics, count))

    assert check_output(path) == path
    file.assign(mine=1).to_csv(path, index=False)
    with pytest.raises(bccore.BccoreError, match="not a file that bccore wrote"):
        check_output(path)
