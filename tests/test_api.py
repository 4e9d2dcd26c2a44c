import doctest
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bccore
from bccore.cli.main import main
from tests.tables import patients


@pytest.fixture(scope="module")
def model():
    return bccore.train(patients(), "logistic", drop="site", transform="box-cox")


def test_a_frame_gives_the_command_lines_numbers(tmp_path, capsys):
    patients().to_csv(tmp_path / "table.csv", index=False)
    options = "--models logistic --set logistic.penalty=9 --threshold 0.3 --label-encode --json"
    with pytest.raises(SystemExit):
        main(["compare", str(tmp_path / "table.csv"), *options.split()])
    comparison = bccore.compare(
        patients(),
        models="logistic",
        settings={"logistic": {"penalty": 9}},
        threshold=0.3,
        label_encode=True,
    )
    printed = json.loads(capsys.readouterr().out)["models"]["logistic"]
    metrics = comparison.results["logistic"].metrics()
    assert (printed["threshold"], printed["tp"]) == (0.3, metrics.tp)
    assert printed["brier"]["estimate"] == pytest.approx(metrics["brier"].estimate)
    assert bccore.recommend(comparison).model == "logistic"
    assert bccore.leaderboard(comparison).Model[0] == "Logistic regression"


def test_predictions_and_explanations_keep_the_frames_index(model, tmp_path):
    new = patients(4, seed=1).set_axis(list("wxyz"))
    new.loc["x", "age"] = -4
    bccore.save(model, tmp_path / "model.bccore")
    scored = bccore.predict(bccore.load(tmp_path / "model.bccore"), new)
    assert scored[new.columns].equals(new)
    assert scored.risk.isna().tolist() == [False, True, False, False]
    reasons = bccore.explain(model, new)
    total = reasons.drop(columns="risk").sum(axis=1, skipna=False)
    assert total.index.equals(new.index) and np.allclose(total, scored.risk, equal_nan=True)


def test_held_out_risks_line_up_with_a_frame_that_lost_rows():
    frame = patients().sample(frac=1, random_state=0)
    whole = bccore.compare(frame.iloc[5:].reset_index(drop=True), models="logistic").predictions()
    frame.iloc[:2] = None
    frame.loc[frame.index[2:5], "outcome"] = None
    frame["risk"] = bccore.compare(frame, models="logistic").predictions()["logistic"]
    assert frame.risk.iloc[:5].isna().all()
    assert frame.risk.iloc[5:].tolist() == whole.logistic.tolist()


def test_validation_agrees_with_evaluating_the_predictions(model):
    new = patients(seed=2)
    validated = bccore.validate(model, new).metrics
    evaluated = bccore.evaluate(bccore.predict(model, new), "risk", outcome="outcome").risks["risk"]
    assert validated["auc"] == evaluated["auc"]


def test_inspect_names_the_outcome():
    assert bccore.inspect(patients()).outcome.event == ("dead",)


@pytest.mark.parametrize(
    "options", [{"modles": "svm"}, {"transform": "cube"}, {"threshold": "often"}, {"folds": 1}]
)
def test_a_wrong_keyword_is_named(options):
    with pytest.raises(bccore.BccoreError, match=r"modles|cube|often|folds"):
        bccore.compare(patients(), **options)


def test_columns_may_be_numbered_and_options_come_from_numpy():
    named = patients()
    numbered = named.convert_dtypes().set_axis(range(named.shape[1]), axis=1)
    at = named.columns.get_loc
    plain = {"outcome": "outcome", "time": "months", "drop": ["site", "age"], "folds": 3}
    odd = {"outcome": at("outcome"), "time": at("months"), "folds": np.int64(3), "seed": None}
    odd["drop"] = pd.Index([at("site"), at("age")])
    first, second = (
        bccore.compare(frame, models="logistic", event="dead", horizon=60, **options).predictions()
        for frame, options in ((named, plain), (numbered, odd))
    )
    pd.testing.assert_frame_equal(first, second)


def test_keywords_are_named_as_the_options_are():
    def recipe(**options):
        return bccore.compare(patients(), models="logistic", transform="log1p", **options).recipe

    assert recipe(transform_all=True).transform_on == "all"
    chosen = recipe(transform_column="age")
    assert (chosen.transform_on, chosen.transform_columns) == ("chosen", ("age",))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: bccore.predict(patients(), model), "Give a model"),
        (lambda model: bccore.explain(model, {"age": 50}), "Give a pandas frame"),
        (lambda model: bccore.leaderboard(model), "Give a comparison"),
        (lambda model: bccore.save(model, "no/such/folder"), "cannot be written"),
        (lambda _: bccore.load("absent.bccore"), "absent.bccore cannot be used"),
        (lambda _: bccore.compare(patients(), folds=2.5), "whole number"),
        (lambda _: bccore.compare(patients(), tune="no"), "True or False"),
        (
            lambda _: bccore.compare(patients(), settings={"svm.cost": 2}),
            r"dictionary .* \(settings=\)",
        ),
        (lambda _: bccore.compare(patients(), jobs=-1), "1 or more"),
        (lambda _: bccore.compare(patients(), lam=0.5), r"no effect .* \(lam=, transform=\)"),
        (lambda _: bccore.compare(patients(), features=2), r"no effect .* \(features=, select=\)"),
    ],
)
def test_a_mistake_is_a_plain_error(model, call, message):
    with pytest.raises(bccore.BccoreError, match=message):
        call(model)


def test_a_case_control_models_trees_are_explained_without_a_prevalence():
    plain, marked = (
        bccore.tree_explanation(
            bccore.train(patients(100), "XGBoost", models="XGBoost", folds=2, repeats=1, **study),
            patients(3),
        )
        for study in ({}, {"case_control": True})
    )
    assert plain.contributions.any() and (plain.contributions == marked.contributions).all()


def test_a_report_never_overwrites_its_table(tmp_path):
    patients().to_csv(table := tmp_path / "table.csv", index=False)
    with pytest.raises(bccore.BccoreError, match="is an input"):
        bccore.report(table, str(table), models="logistic")
    assert len(pd.read_csv(table)) == len(patients())


def test_a_column_called_risk_is_not_mistaken_for_the_risk():
    frame = patients().rename(columns={"marker": "risk"})
    model = bccore.train(frame, "logistic", keep="risk")
    reasons = bccore.explain(model, frame.head(3))
    assert "risk (in file)" in reasons
    assert np.allclose(reasons["risk"], bccore.predict(model, frame.head(3))["risk"])


@pytest.mark.parametrize("name", sorted(set(bccore.__all__) - {"BccoreError"}))
def test_a_verb_documents_its_parameters_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(bccore, name)
    assert f"import {name} as {name}\n" in Path(bccore.__file__).read_text("utf-8")  # for mypy
    assert "Parameters\n" in function.__doc__ and "**options" not in function.__doc__
    names = {"bccore": bccore, "pd": pd}
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, name, None, 0)
    assert example.examples and not doctest.DocTestRunner().run(example).failed


def test_what_the_verbs_return_prints_in_a_line(model):
    comparison = bccore.compare(patients(), models="logistic")
    result = comparison.results["logistic"]
    evaluation = bccore.evaluate(bccore.predict(model, patients()), "risk", outcome="outcome")
    validation, inspection = bccore.validate(model, patients(seed=2)), bccore.inspect(patients())
    for each in (comparison, result, result.metrics(), model, inspection, validation, evaluation):
        assert re.fullmatch(f"<{type(each).__name__}.{{10,110}}>", repr(each))


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[1] / "docs" / "commands.md").read_text("utf-8")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", manual, re.DOTALL)
    assert {language for language, _ in blocks} == {"sh", "python"}
    monkeypatch.chdir(tmp_path)
    for language, block in blocks:
        if language == "python":
            exec(block, {})
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "printf":
                Path(arguments[-1]).write_text(arguments[0].replace("\\n", "\n"))
                continue
            if arguments[0] == "compare" and "--models" not in arguments:
                arguments += ["--models", "logistic"]  # all of them would take ten times as long
            with pytest.raises(SystemExit, match=r"^0$"):
                main(arguments)
