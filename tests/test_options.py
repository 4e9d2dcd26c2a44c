"""Each option means the same on the command line, in Python and on the pages."""

import ast
import json
import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import bccore
from bccore.cli.main import COMMANDS, main
from bccore.data.roles import Roles
from bccore.errors import BccoreError, Finding, Use, in_python
from bccore.files.table import ReadOptions
from bccore.models.recipe import Recipe
from bccore.paths import APP_FOLDER
from bccore.server.workspace import Workspace
from bccore.store.project import Source
from bccore.store.recipes import RecipeFile
from bccore.ui.data.draft import accept, open_source, shown_table
from bccore.ui.recipe_controls import change
from bccore.ui.report.repeat import run_recipe
from bccore.workflows import training
from bccore.workflows.option import options_of
from bccore.workflows.recipe_options import PARTS
from bccore.workflows.wording import flag_of, on_command_line, on_page
from tests.tables import patients

PACKAGE = Path(bccore.__file__).parent


@dataclass
class Case:
    flags: str
    keywords: dict
    stored: dict = field(default_factory=dict)  # in a recipe file, where not as the keywords are
    refusal: str = ""
    file: str = "patients.csv"


BOX_COX = {"transform": "box-cox"}
CASES = [
    Case("--sheet second", {"sheet": "second"}, file="patients.xlsx"),
    Case("--encoding cp1250", {"encoding": "cp1250"}),
    Case("--separator , --decimal .", {"separator": ",", "decimal": "."}),
    Case("--header-row 1", {"header_row": 1}),
    Case("--as-cohort", {"as_cohort": True}),
    Case("--outcome SMOKER --event 0", {"outcome": "SMOKER", "event": 0}, {"event": ["0"]}),
    Case(
        "--time months --horizon 60 --time-unit months",
        {"time": "months", "horizon": 60, "time_unit": "months"},
    ),
    Case(
        "--time months --horizon 60 --competing smoker=1",
        {"time": "months", "horizon": 60, "competing": ["smoker=1"]},
    ),
    Case("--yes-no", {"yes_no": True}),
    Case("--patient-id months", {"patient_id": "months"}),
    Case("--drop age --drop site --keep nodes", {"drop": ["age", "site"], "keep": ["nodes"]}),
    Case(
        "--derive 'load=age * nodes' --where 'age > 45'",
        {"derive": ["load=age * nodes"], "where": ["age > 45"]},
    ),
    Case(
        "--treatment smoker --not-treatment age --case-control",
        {"treatment": ["smoker"], "not_treatment": ["age"], "case_control": True},
    ),
    Case("--weight nodes", {"weight": "nodes"}),
    Case("--folds 3 --repeats 2 --seed 7", {"folds": 3, "repeats": 2, "seed": 7}),
    Case("--models voting --members knn,svm", {"models": ["voting"], "members": ["knn", "svm"]}),
    Case(
        "--set svm.cost=2 --set logistic.splines=true",
        {"settings": {"svm": {"cost": 2}, "logistic": {"splines": True}}},
        {"settings": [["logistic", "splines", True], ["svm", "cost", 2]]},
    ),
    Case("--tune --search papers", {"tune": True, "search": "papers"}),
    Case("--transform Box-Cox --lambda -0.5", {"transform": "Box-Cox", "lam": -0.5}, BOX_COX),
    Case("--transform box-cox --lambda mle", BOX_COX | {"lam": "mle"}, {"lam": None}),
    Case(
        "--transform box-cox --transform-column age",
        BOX_COX | {"transform_column": "age"},
        {"transform_on": "chosen", "transform_columns": ["AGE"]},
    ),
    Case(
        "--transform box-cox --transform-all --label-encode",
        BOX_COX | {"transform_all": True, "label_encode": True},
        {"transform_on": "all", "encoding": "label"},
    ),
    Case("--clip 0.01", {"clip": 0.01}),
    Case(
        "--resample augment --copies 2 --noise 0.2 --scaling 0.3 --mixing 0.4",
        {"resample": "augment", "copies": 2, "noise": 0.2, "scaling": 0.3, "mixing": 0.4},
    ),
    Case("--select anova --features 3", {"select": "anova", "features": 3}),
    Case("--holdout 0.2", {"holdout": 0.2}),
    Case("--split-by site", {"split_by": "site"}, {"split_by": "SITE"}),
    Case("--threshold 0.3", {"threshold": 0.3}, {"threshold": {"kind": "fixed", "value": 0.3}}),
    *(
        Case(flags, keywords, refusal=refusal)
        for flags, keywords, refusal in [
            ("--folds 2.5", {"folds": 2.5}, "whole number"),
            ("--folds 1", {"folds": 1}, "between 2 and 20"),
            ("--transform cube", {"transform": "cube"}, "'box-cox'"),
            ("--threshold often", {"threshold": "often"}, "threshold cannot be"),
            ("--drop agee", {"drop": ["agee"]}, "Did you mean 'age'"),
            ("--horizon 60", {"horizon": 60}, "needs a follow-up time"),
            ("--where 'outcome > 0'", {"where": ["outcome > 0"]}, "it is the outcome"),
            ("--lambda 0.5", {"lam": 0.5}, "no effect"),
            ("--transform-all", {"transform_all": True}, "no effect"),
            ("--transform-column age", {"transform_column": "age"}, "no effect"),
            ("--features 3", {"features": 3}, "no effect"),
            ("--search papers", {"search": "papers"}, "no effect"),
            ("--noise 0.2", {"noise": 0.2}, "no effect"),
            ("--holdout 0.2 --folds 3", {"holdout": 0.2, "folds": 3}, "no effect"),
            ("--split-by site --repeats 3", {"split_by": "site", "repeats": 3}, "no effect"),
            (
                "--models knn --members knn,svm",
                {"models": "knn", "members": ["knn", "svm"]},
                "no effect",
            ),
            (
                "--models knn --set svm.cost=2",
                {"models": "knn", "settings": {"svm": {"cost": 2}}},
                "no effect",
            ),
            (
                "--transform box-cox --transform-column age --transform-all",
                BOX_COX | {"transform_column": "age", "transform_all": True},
                "no effect",
            ),
            (
                "--transform box-cox --transform-column stage",
                BOX_COX | {"transform_column": "stage"},
                "it is a category",
            ),
        ]
    ),
]


class Started(BaseException):
    """Stops a run before its first fit, with the rows and the recipe that it was given."""


def start(data, recipe, _fitter):
    raise Started(data.fingerprint, recipe.resolved(data))


def ending(call):
    with pytest.raises((Started, BccoreError)) as stopped:
        call()
    return stopped.value


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    patients(120).to_csv(folder / "patients.csv", index=False)
    with pd.ExcelWriter(folder / "patients.xlsx") as book:
        for seed, sheet in enumerate(("first", "second")):
            patients(120, seed).to_excel(book, sheet_name=sheet, index=False)
    return folder


@pytest.fixture(autouse=True)
def no_fitting(monkeypatch):
    monkeypatch.setattr(training, "cross_fit", start)
    monkeypatch.setattr("bccore.server.workspace.cross_fit", start)


def opened(path):
    workspace = Workspace()
    open_source(workspace, Source(path.read_bytes(), path.name), ReadOptions(), Roles())
    accept(workspace, shown_table(workspace), follow_up=True)
    return workspace


def by_widgets(path, keywords, recipe=None):
    workspace = opened(path)
    workspace.recipe = recipe or Recipe()
    change(workspace, **keywords)
    workspace.start_run()


def by_upload(path, case):
    """With a recipe file that is written out here, and not by the code under test."""
    part = next(
        part for part, group in PARTS.items() if set(case.keywords) <= set(options_of(group))
    )
    known = json.loads(RecipeFile().to_json())[part]
    fields = {name: value for name, value in (case.keywords | case.stored).items() if name in known}
    choices = RecipeFile.from_json(json.dumps({"bccore_recipe": 1, part: fields}).encode())
    run_recipe(Workspace(), Source(path.read_bytes(), path.name), choices)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.flags)
def test_every_interface_starts_the_same_run_or_gives_the_same_refusal(case, folder, capsys):
    path, arguments = folder / case.file, shlex.split(case.flags)
    in_recipe = set(case.keywords) <= set(options_of(PARTS["recipe"]))
    python = ending(lambda: bccore.compare(path, **case.keywords))
    page = ending(lambda: by_widgets(path, case.keywords) if in_recipe else by_upload(path, case))
    if not case.refusal:
        command = ending(lambda: main(["compare", str(path), *arguments]))
        upload = ending(lambda: by_upload(path, case))
        assert isinstance(python, Started), python
        assert python.args == command.args == page.args == upload.args
        return
    with pytest.raises(SystemExit, match="2"):
        main(["compare", str(path), *arguments])
    assert case.refusal in python.message and "--" not in str(python) + on_page(page)
    assert (page.message, page.remedy) == (python.message, python.remedy)
    assert str(python) == in_python(python)
    assert capsys.readouterr().err == f"Error: {on_command_line(python)}\n"


def test_every_option_of_a_recipe_has_a_case():
    accepted = [case for case in CASES if not case.refusal]
    names = {name for group in PARTS.values() for name in options_of(group)}
    assert names == {name for case in accepted for name in case.keywords}
    assert set(map(flag_of, names)) <= {word for case in accepted for word in case.flags.split()}


def test_every_option_is_in_the_manual():
    manual = " ".join(page.read_text("utf-8") for page in (PACKAGE.parent / "docs").glob("*.md"))
    parameters = (each for command in COMMANDS for each in command.params)
    flags = {flag for each in parameters for flag in each.opts if flag.startswith("--")}
    assert flags - set(re.findall(r"--[a-z-]+", manual)) == set()


def test_a_setting_is_laid_over_those_of_a_saved_recipe(folder, tmp_path):
    path, saved = folder / "patients.csv", tmp_path / "recipe.json"
    recipe = Recipe(settings=(("logistic", "penalty", 100),))
    saved.write_bytes(RecipeFile(recipe).to_json())
    settings = {"logistic": {"splines": True}}
    for call in (
        lambda: main(["compare", str(path), f"--recipe={saved}", "--set=logistic.splines=true"]),
        lambda: bccore.compare(path, recipe=saved, settings=settings),
        lambda: by_widgets(path, {"settings": settings}, recipe),
    ):
        assert ending(call).args[1].settings == (*recipe.settings, ("logistic", "splines", True))


def test_the_widgets_carry_the_options_labels_and_give_their_recipe(folder, monkeypatch):
    workspace = opened(folder / "patients.csv")
    monkeypatch.setattr("bccore.ui.shell.open_page", lambda: workspace)
    app = AppTest.from_file(APP_FOLDER / "pages/compare.py", default_timeout=120)
    keywords = {"folds": 3, "repeats": 2, "seed": 7}
    for name, value in {**keywords, None: None}.items():
        app.session_state["settings"] = True
        assert not app.run().exception
        if name:
            label = options_of(PARTS["recipe"])[name].label
            next(box for box in app.number_input if box.label == label).set_value(value)
    python = ending(lambda: bccore.compare(folder / "patients.csv", **keywords))
    assert ending(workspace.start_run).args == python.args
    assert workspace.recipe == replace(Recipe(), **keywords)


def test_a_remedy_is_worded_for_its_reader():
    error = BccoreError("No time.", "Choose one.", Use("time", "a"), Use("time", "b"), Use("lam"))
    assert on_command_line(error) == "No time. Choose one (--time 'a', --time 'b', --lambda)."
    assert in_python(error) == "No time. Choose one (time=['a', 'b'], lam=)."
    assert str(Finding("code", "note", None, error.message, error.remedy)) == in_python(error)
    assert on_page(error) == "No time. Choose one (see “Follow-up time” and “λ”)."


def test_only_the_command_line_spells_a_flag_and_every_remedy_is_an_option():
    parameters = [each for command in COMMANDS for each in command.params]
    flags = {flag for each in parameters for flag in each.opts if flag.startswith("--")}
    spelt, remedies = [], set()
    for path in PACKAGE.rglob("*.py"):
        if path.parent.name == "cli" or path == PACKAGE / "workflows" / "recipe_options.py":
            continue
        source = path.read_text("utf-8")
        remedies |= set(re.findall(r'\bUse\("(\w+)"', source))
        if "--" in source:
            nodes = list(ast.walk(ast.parse(source)))
            docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
            texts = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
            found = flags.intersection(re.findall(r"--[a-z-]+", " ".join(map(str, texts))))
            spelt += [(path.name, flag) for flag in found]
    assert spelt == []
    assert remedies and set(map(flag_of, remedies)) <= flags


def test_columns_that_differ_only_in_case_can_each_be_named():
    frame = patients(120).assign(Age=patients(120, seed=1).age)
    for name in ("age", "Age"):
        run = ending(
            lambda name=name: bccore.compare(frame, transform="log1p", transform_column=name)
        )
        assert run.args[1].transform_columns == (name,)
