"""Workspaces that between them use all of a project file. Run it to keep those that are lacking."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import bccore
from bccore.cohorts.loading import Other, load_table
from bccore.data.roles import Roles
from bccore.files.table import ReadOptions
from bccore.models.recipe import Recipe
from bccore.server.workspace import Workspace
from bccore.store.project import Source, Upload
from bccore.store.project_file import ARCHIVE, EXTENSION, save_project
from bccore.ui.analyses.common import add_to_report
from bccore.ui.data.draft import accept, open_source, shown_table
from bccore.ui.evaluate.second import note_second_cohort, second_key
from bccore.ui.project import project_of
from bccore.validation.external import SecondCohort

FOLDER = Path(__file__).parent / "projects"
ROLES = Roles("died", ("yes",), "months", 24, "months", "id")
QUICK = Recipe(models=("logistic",), folds=4, repeats=1)


def clinic(rows=160, seed=0):
    rng = np.random.default_rng(seed)
    age, size = rng.normal(60, 10, rows).round(), rng.lognormal(3, 0.4, rows).round(1)
    death = rng.exponential(40 * np.exp(-(age - 60) / 15 - (size - 20) / 25))
    lost = rng.uniform(10, 90, rows)
    return pd.DataFrame(
        {
            "id": [f"P{n:03}" for n in range(rows)],
            "seen": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "age": age,
            "size": np.where(rng.random(rows) < 0.05, np.nan, size),
            "grade": rng.choice(["I", "II", "III"], rows),
            "months": np.minimum(death, lost).round(1) + 0.1,
            "died": np.where(death < lost, "yes", "no"),
        }
    )


def csv(frame):
    return frame.to_csv(index=False).encode()


def train(workspace, source, roles=ROLES, recipe=QUICK, reading=ReadOptions()):
    open_source(workspace, source, reading, roles)
    accept(workspace, shown_table(workspace), follow_up=True)
    workspace.recipe = recipe
    workspace.start_run()
    workspace.run.job.wait(300)
    assert workspace.run.comparison.complete
    return workspace.run


def days_work():
    """A joined and shaped table, with two runs, a sweep and a second cohort; and another table."""
    workspace, frame = Workspace(), clinic()
    train(workspace, Source(csv(clinic(seed=1)), "pilot.csv"), recipe=replace(QUICK, holdout=0.3))
    lab = Other(csv(frame[["id", "grade"]]), "lab.csv", on=("id", "id"))
    source = Source(csv(frame.drop(columns="grade")), "clinic.csv", (lab,))
    roles = replace(ROLES, derive=("high = grade == 'III'",), where=("age > 40",))
    shown = train(workspace, source, roles, replace(QUICK, models=("logistic", "cox")))
    other = replace(QUICK, models=("knn",), tune=True, select="anova", features=2)
    train(workspace, source, roles, other)
    workspace.run, workspace.recipe, workspace.model_name = shown, shown.recipe, "cox"
    second = load_table(csv(clinic(seed=2)), "elsewhere.csv")
    workspace.state[second_key(shown.table)] = Upload(None, second)
    workspace.start_sweep(shown.data, [QUICK, replace(QUICK, transform="log1p")])
    workspace.sweep.job.wait(300)
    note_second_cohort(workspace, shown.data, SecondCohort(second, ROLES, {}, ("age",)))
    choices = {"outcome": "died", "event": "yes", "time": "months", "horizon": 24}
    for analysis in (
        bccore.regress(frame, imputations=2, **choices),
        bccore.added_value(frame, add="size", imputations=2, repeats=1, **choices),
        bccore.markers(frame, **choices),
        bccore.survival(frame, by="grade", **choices),
    ):
        add_to_report(workspace, shown.data, analysis)
    workspace.state |= {"kept Recalibration": "Intercept", "kept report subgroups": ["grade"]}
    return workspace


def open_question():
    """A workbook whose outcome has yet to be chosen."""
    workspace, book = Workspace(), io.BytesIO()
    clinic(40)[["age", "size", "grade"]].to_excel(book, index=False)
    open_source(workspace, Source(book.getvalue(), "sheet.xlsx"), ReadOptions())
    return workspace


def risks(project):
    """For each run and model, a sum that moves if any risk does, or changes its place."""
    return {
        f"{run.number} {name}": float(result.held_out[0] @ np.arange(result.held_out.shape[1]))
        for run in project.runs
        for name, result in run.comparison.results.items()
    }


if __name__ == "__main__":
    for make in (days_work, open_question):
        path = FOLDER / f"format{ARCHIVE.format}-{make.__name__}.{EXTENSION}"
        if not path.exists():
            project = project_of(make())
            path.write_bytes(save_project(project))
            path.with_suffix(".json").write_text(json.dumps(risks(project), indent=1) + "\n")
