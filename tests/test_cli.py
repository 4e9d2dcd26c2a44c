import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from bccore.cli.main import main
from bccore.errors import BccoreError
from bccore.store.recipes import RecipeFile
from tests.tables import patients

STATISTICS = (
    *("auc", "brier", "log_loss", "calibration_slope", "calibration_in_the_large", "oe_ratio"),
    *("accuracy", "sensitivity", "specificity", "ppv", "npv", "fdr", "f1", "mcc"),
    *("lr_pos", "lr_neg", "dor", "net_benefit"),
)

# As a user saved it with format 1. It must open, with these values, in every later release.
FORMAT_1 = b"""{"bccore_recipe": 1,
"recipe": {"models": ["svm"], "members": ["knn", "mlp"], "settings": [["svm", "cost", 2.0]],
  "tune": true, "search": "papers", "transform": "box-cox", "lam": 0.5, "transform_on": "chosen",
  "transform_columns": ["age"], "clip": 0.01, "encoding": "label", "select": "anova",
  "features": 3, "resample": "augment", "noise": 0.1, "scaling": 0.2, "mixing": 0.3, "copies": 2,
  "folds": 4, "repeats": 2, "holdout": null, "split_by": "site", "seed": 7,
  "threshold": {"kind": "sensitivity", "value": 0.9}},
"roles": {"outcome": "outcome", "event": ["dead"], "time": "months", "horizon": 60.0,
  "time_unit": "months", "patient_id": null, "drop": ["nodes"], "keep": [], "yes_no": false,
  "apply": [], "waive": []},
"reading": {"sheet": null, "encoding": "utf-8", "separator": ",", "decimal": ".", "header_row": 1,
  "kinds": [["smoker", "category"]]}}"""


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def table(tmp_path):
    patients().to_csv(tmp_path / "patients.csv", index=False)
    return tmp_path / "patients.csv"


def test_compare_has_the_promised_keys_and_predictions(run, table, tmp_path):
    status, out, _ = run(
        *("compare", table, "--time", "months", "--horizon", 60, "--split-by", "SITE"),
        *("--models", "cox,logistic", "--predictions", tmp_path / "risks.csv", "--json"),
    )
    result = json.loads(out)
    assert (status, result["rows"]) == (0, 300)
    assert result["predictors"] == ["age", "marker", "nodes", "stage", "smoker"]
    assert result["recommended"] in result["models"] and isinstance(result["findings"], list)
    metrics = result["models"]["cox"]
    assert {"threshold", "tp", "fn", "fp", "tn"} <= set(metrics)
    for name in [*STATISTICS, "harrell_c"]:
        assert metrics[name]["lower"] < metrics[name]["estimate"] < metrics[name]["upper"], name
    predictions = pd.read_csv(tmp_path / "risks.csv")
    assert list(predictions)[:4] == ["fold", "logistic", "cox", "row"]
    assert predictions.fold.tolist() == patients().site.tolist()


def test_a_saved_recipe_gives_the_same_numbers(run, table, tmp_path):
    recipe = tmp_path / "recipe.json"
    _, first, _ = run(
        *("compare", table, "--models", "logistic", "--transform", "box-cox", "--lambda", "-0.5"),
        *("--drop", "nodes", "--seed", 3, "--set", "logistic.penalty=30", "--resample", "smote"),
        *("--threshold", "sensitivity=0.9", "--save-recipe", recipe, "--json"),
    )
    assert run("compare", table, "--recipe", recipe, "--json")[1] == first
    assert run("compare", table, "--recipe", recipe, "--lambda", "mle", "--json")[1] != first


@pytest.mark.parametrize("time", [b'"months"', b'["surgery", "relapse", "last seen"]'])
def test_a_format_1_recipe_opens_whole(time):
    content = FORMAT_1.replace(b'"time": "months"', b'"time": ' + time)
    written, given = json.loads(RecipeFile.from_json(content).to_json()), json.loads(content)
    for section in ("recipe", "roles", "reading"):
        assert given[section].items() <= written[section].items()


def test_every_key_of_a_recipe_is_documented():
    manual = (Path(__file__).parents[1] / "docs" / "formats.md").read_text("utf-8")
    written = json.loads(RecipeFile().to_json())
    keys = [key for section in ("recipe", "roles", "reading") for key in written[section]]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{", "cannot be read"),
        (b"\x89PNG", "cannot be read"),
        (b"{}", "not a bccore recipe"),
        (b'{"bccore_recipe": 3}', "Upgrade"),
        (b'{"bccore_recipe": "1"}', "cannot be read"),
        (b'{"bccore_recipe": 1, "recipe": {"fold": 3}}', "unknown key, 'fold'"),
        (b'{"bccore_recipe": 1, "recipe": {"folds": 1}}', "between 2 and 20"),
    ],
)
def test_a_bad_recipe_is_refused(content, message):
    with pytest.raises(BccoreError, match=message):
        RecipeFile.from_json(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--models", "logistic,deep"], "no model called 'deep'"),
        (["--transform", "box-cox", "--lambda", "half"], "a number or 'mle' (--lambda)"),
        (["--transform", "box-cox", "--lambda", "nan"], "must be between"),
        (["--set", "knn.neighbours"], "Give MODEL.SETTING=VALUE (--set)"),
        (["--sheet", "2019"], "no sheet"),
        (["--time-unit", "days"], "(--time-unit, --time)"),
        (["--threshold", "youden=nan"], "threshold cannot be"),
        (["--predictions", "twice", "--save-recipe", "twice"], "different files"),
        (["--folds", "1"], "between 2 and 20"),
        (["--set", "knn.neighbours=2.5"], "whole number"),
        (["--recipe", "absent.json"], "absent.json"),
        (["--predictions", "no/such/folder.csv"], "cannot be written"),
    ],
)
def test_bad_input_gets_one_plain_message(run, table, options, message):
    status, out, error = run("compare", table, *options)
    assert (status, out) == (2, "")
    assert message in error and len(error.splitlines()) == 1


def test_the_input_is_never_overwritten(run, table):
    before = table.read_bytes()
    assert run("compare", table, "--predictions", table)[0] == 2
    assert table.read_bytes() == before


def test_only_what_bccore_wrote_is_replaced(run, table, tmp_path):
    recipe, risks, model = (tmp_path / name for name in ("recipe", "risks", "model"))
    compare = ("compare", table, "--models", "logistic")
    train = ("train", table, "--model", "logistic", "--output")
    for _ in range(2):
        assert run(*compare, "--save-recipe", recipe, "--predictions", risks)[0] == 0
        assert run(*train, model)[0] == 0
    assert "is an input" in run(*compare, "--recipe", recipe, "--predictions", recipe)[2]
    (other := tmp_path / "other.csv").write_text("age,size\n50,20\n")
    for command in (train, (*compare, "--predictions"), (*compare, "--save-recipe")):
        assert "not a file that bccore wrote" in run(*command, other)[2]
    assert other.read_text() == "age,size\n50,20\n"


def test_a_closed_pipe_is_not_called_a_fault():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "bccore", "compare", "--help"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "bccore", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported and "compare" in done.stdout
    assert not imported & {"numpy", "pandas", "sklearn", "xgboost", "catboost", "streamlit"}


def test_a_loop_over_methods_may_always_pass_their_options(run, table):
    compare = ("compare", table, "--models", "logistic", "--json")
    idle = ("--transform", "none", "--lambda", "mle", "--select", "none", "--features", "2")
    given, plain = (
        json.loads(run(*compare, *options)[1])["models"] for options in (idle, idle[:2])
    )
    assert given == plain


def test_a_report_is_written_where_its_path_was_checked(run, table, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    paths = ("--output=~/report.html", "--save-recipe=~/recipe.json")
    assert run("report", table, "--models", "logistic", *paths)[0] == 0
    assert (tmp_path / "report.html").is_file() and (tmp_path / "recipe.json").is_file()


def test_a_model_is_not_replaced_by_what_is_made_from_it(run, table, tmp_path):
    model = tmp_path / "model.bccore"
    assert run("train", table, "--model", "logistic", "--output", model)[0] == 0
    before = model.read_bytes()
    assert "is an input" in run("equation", model, "--spreadsheet", model)[2]
    assert "is an input" in run("recalibrate", model, table, "--output", model)[2]
    assert model.read_bytes() == before
