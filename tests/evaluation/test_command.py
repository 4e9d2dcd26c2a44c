import json

import numpy as np
import pandas as pd
import pytest

from bccore.cli.main import main
from tests.reference import VALUES, assert_agrees_with_r, inputs


@pytest.fixture
def run(capsys):
    def evaluate(path, options):
        with pytest.raises(SystemExit) as leaving:
            main(["evaluate", str(path), *options.split()])
        out, err = capsys.readouterr()
        if leaving.value.code:
            assert (leaving.value.code, out) == (2, "")
            return err
        return json.loads(out) if "--json" in options else out

    return evaluate


@pytest.fixture
def file(tmp_path):
    def write(**columns):
        pd.DataFrame(columns).to_csv(tmp_path / "risks.csv", index=False)
        return tmp_path / "risks.csv"

    return write


def test_the_json_agrees_with_r(run, file):
    of_binary, of_survival, of_tables = {}, {}, {}
    for threshold in (0.1, 0.3, 0.5):
        common = f"--threshold {threshold} --json --outcome"
        binary = run(VALUES / "binary.csv", f"{common} y --risk p1 --risk p2")
        timed = run(
            VALUES / "survival.csv", f"{common} event --time time --horizon 1826.25 --risk risk"
        )
        first, cox = binary["risks"]["p1"], timed["risks"]["risk"]
        of_binary[f"p1.net_benefit_{threshold}"] = first["net_benefit"]
        of_survival[f"net_benefit_{threshold}"] = cox["net_benefit"]
    for prefix, metrics in (("p1", first), ("p1.at_0.5", first), ("p2", binary["risks"]["p2"])):
        of_binary |= {f"{prefix}.{name}": value for name, value in metrics.items()}
    (pair,) = binary["comparisons"]
    of_binary["delong_test.difference"] = pair["auc_difference"]
    of_binary["delong_test.p"], of_binary["mcnemar_0.5"] = pair["p"], pair["mcnemar_p"]
    of_survival |= {**cox, "km_risk": timed["observed_risk"], "horizon": timed["horizon"]}
    for name, *cells in inputs("tables").itertuples(index=False):
        path = file(y=np.repeat([1, 1, 0, 0], cells), p=np.repeat([1, 0, 1, 0], cells))
        of_tables[f"{name}.dor"] = run(path, f"{common} y --risk p")["risks"]["p"]["dor"]

    assert_agrees_with_r("binary", of_binary)
    assert_agrees_with_r("survival", of_survival, without="cox.")
    assert_agrees_with_r("tables", of_tables)


def test_the_default_threshold_ignores_the_outcomes(run, file):
    risks = [0.02, 0.05, 0.08, 0.1, 0.15, 0.32]
    for y in ([0, 0, 0, 0, 1, 1], [0, 1, 1, 0, 0, 0]):
        metrics = run(file(y=y, p=risks), "--outcome y --risk p --json")["risks"]["p"]
        assert metrics["threshold"] == pytest.approx(0.12)
        assert metrics["tp"] + metrics["fp"] == 2


def test_rows_without_a_value_are_left_out_of_every_column(run, file):
    path = file(y=[0, 1, 0, 1, None], a=[10, 90, None, 70, 50], b=[20, 60, 30, 80, 50])
    result = run(path, "--outcome y --risk a --risk b --percent --json")
    assert result["left_out"] == {"'y' is missing": 1, "'a' is missing": 1}
    assert result["risks"]["b"]["brier"]["estimate"] == pytest.approx(0.08)


@pytest.mark.parametrize(("value", "cells"), [(0, (0, 2)), (1, (2, 0))])
def test_a_single_class_is_not_mistaken_for_the_other(run, file, value, cells):
    result = run(file(y=[value] * 3, p=[0.1, 0.6, 0.7]), "--outcome y --risk p --json")
    metrics = result["risks"]["p"]
    assert (metrics["tp"], metrics["fp"]) == cells
    assert metrics["auc"]["estimate"] is None
    assert "had the event" in metrics["notes"]["auc"]


def test_mcnemar_is_undefined_for_repeated_patients(run, file):
    path = file(y=[0, 0, 1, 1], a=[0.1, 0.6, 0.7, 0.2], b=[0.2, 0.3, 0.9, 0.8], who=list("uuvw"))
    options = "--outcome y --risk a --risk b --threshold 0.5"
    assert run(path, f"{options} --json")["comparisons"][0]["mcnemar_p"] == 0.5
    assert run(path, f"{options} --json --patient-id who")["comparisons"][0]["mcnemar_p"] is None
    assert "a minus b" in run(path, options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--risk absent", "no column 'absent'"),
        ("--risk big", "between 0 and 1"),
        ("--risk word", "does not hold numbers"),
        ("--risk p --threshold 20", "between 0 and 1"),
        ("--risk p --threshold nan", "between 0 and 1"),
        ("--risk p --time t --horizon 99", "beyond the follow-up"),
        ("--risk p --time t", "needs a horizon"),
        ("--risk p --horizon 3", "needs a follow-up time"),
    ],
)
def test_bad_input_is_refused_in_words(run, file, options, message):
    path = file(
        y=[0, 1] * 3, p=[0.1, 0.6, 0.3] * 2, t=range(1, 7), word=list("abcabc"), big=[5, 60] * 3
    )
    assert message in run(path, f"--outcome y {options}")


def test_follow_up_as_dates_gives_the_figures_of_its_length(run, file):
    rng = np.random.default_rng(0)
    days, dead = rng.integers(30, 4000, 200), rng.random(200) < 0.4
    start = pd.Timestamp("2005-01-01") + pd.to_timedelta(rng.integers(0, 1500, 200), "D")
    end = start + pd.to_timedelta(days, "D")
    path = file(
        **{"diagnosed": start, "died": end.where(dead), "seen": end.where(~dead)},
        **{"dead": dead.astype(int), "years": days / 365.25, "risk": rng.random(200)},
    )
    common = "--outcome dead --horizon 5 --risk risk --json --time"
    dated = run(path, f"{common} diagnosed --time died --time seen")["risks"]["risk"]
    timed = run(path, f"{common} years")["risks"]["risk"]
    for name in ("auc", "brier", "harrell_c"):
        assert dated[name] == pytest.approx(timed[name])
