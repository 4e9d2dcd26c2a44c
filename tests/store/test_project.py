"""A project comes back as it was saved. Never rewrite a kept file to make this pass."""

import io
import json
import pickle
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.errors import BccoreError
from bccore.server.jobs import Job
from bccore.server.workspace import Workspace
from bccore.store import project_file
from bccore.store.codec import checksum
from bccore.store.project import Source
from bccore.store.project_file import ARCHIVE, EXTENSION, OWN_TYPES, load_project, save_project
from bccore.store.project_members import read_frame, write_frame
from bccore.ui.data.draft import shown_table
from bccore.ui.project import project_of, workspace_of
from bccore.validation.crossfit import Fitter, cross_fit
from bccore.validation.leaderboard import leaderboard
from tests.reports.reading import Report
from tests.reports.test_dashboard import open_page
from tests.store.keep_project import FOLDER, QUICK, days_work, open_question, risks, train

KEPT = sorted(FOLDER.glob(f"*.{EXTENSION}"))


@pytest.fixture(scope="module")
def work():
    return days_work()


@pytest.fixture(scope="module")
def content(work):
    return save_project(project_of(work))


def public(kind):
    return [field.name for field in fields(kind) if not field.name.startswith("_")]


def assert_same(ours, theirs, seen=None):
    """Down to each cell and its type. `seen` collects the types that were met."""
    if is_dataclass(ours):
        assert type(ours) is type(theirs)
        for name in public(ours):
            assert_same(getattr(ours, name), getattr(theirs, name), seen)
            if seen is not None:
                seen[type(ours)].add(name)
    elif isinstance(ours, pd.DataFrame):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, check_column_type=False)
    elif isinstance(ours, pd.Series):
        assert ours.to_dict() == theirs.to_dict()
    elif isinstance(ours, np.ndarray | pd.Index):
        np.testing.assert_array_equal(ours, theirs)
    elif isinstance(ours, Mapping):
        assert_same(tuple(ours.items()), tuple(theirs.items()), seen)
    elif isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, seen)
    elif isinstance(ours, BccoreError):
        assert vars(ours) == vars(theirs)
    else:
        assert ours == theirs


def report(workspace):
    page = open_page(workspace, "report")
    assert not page.error
    return Report(workspace.jobs["report"][1].result.html)


def rezipped(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(parts[ARCHIVE.manifest])
    tree = json.loads(parts[ARCHIVE.tree])
    change(manifest, tree, parts)
    parts[ARCHIVE.tree] = json.dumps(tree).encode()
    parts[ARCHIVE.manifest] = json.dumps(manifest | {"sha256": checksum(parts[ARCHIVE.tree])})
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return buffer.getvalue()


def test_everything_comes_back_without_a_read_an_audit_or_a_fit(work, content, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("cohorts.loading.read_table", "cohorts.loading.inspect_shaped"):
            patch.setattr(f"bccore.{name}", None)
        patch.setattr("bccore.validation.crossfit.plan_folds", None)
        patch.setattr(Fitter, "fit", None)
        patch.setattr(pickle, "load", None)
        patch.setattr(pickle, "loads", None)
        again = workspace_of(load_project(content))
        assert_same(project_of(work), project_of(again))
        for ours, theirs in zip(work.runs, again.runs, strict=True):
            assert work.label(ours) == again.label(theirs)
            boards = (leaderboard(run.comparison, intervals=True) for run in (ours, theirs))
            pd.testing.assert_frame_equal(*boards)
    assert not again.stale and not again.busy
    assert again.sweep.job.result.cells and not again.sweep.job.cancelled
    ours, theirs = report(work), report(again)
    assert "Curves by grade" in ours.text and "No external validation" not in ours.text
    assert (ours.text, ours.figures) == (theirs.text, theirs.figures)


def test_work_goes_on_from_a_project(content):
    again = workspace_of(load_project(content))
    shown = shown_table(again)
    assert train(again, shown.source, shown.inspection.roles, again.recipe).number == 2
    assert train(again, shown.source, shown.inspection.roles, QUICK).number == 4


def test_a_cohorts_run_is_still_its_own_after_the_table_is_read_again():
    workspace = Workspace()
    train(workspace, Source("gbsg"), None)
    again = workspace_of(load_project(save_project(project_of(workspace))))
    assert train(again, Source("gbsg"), None).number == 1


def test_runs_share_their_table_and_folds(content):
    _, first, second = load_project(content).runs
    assert first.data is second.data
    assert all(each.design is first.comparison.design for each in first.comparison.results.values())


def test_a_table_with_an_open_question_is_saved_too():
    project = project_of(open_question())
    assert project.inspection.problem
    assert_same(project, load_project(save_project(project)))


def test_an_unfinished_run_comes_back_cancelled(work):
    run = work.run
    steps = cross_fit(run.data, run.recipe, work.fitter)
    half = next(step for step in steps if step.result.results)
    unfinished = replace(run, job=Job.ended(half, cancelled=True)).saved()
    project = replace(project_of(work), runs=(unfinished,))
    again = workspace_of(load_project(save_project(project)))
    assert again.label(again.run).startswith("Run 2 (cancelled)")
    again.start_run()
    again.run.job.wait(300)
    assert (again.run.name, risks(project_of(again)).keys()) == ("Run 2", {"2 logistic", "2 cox"})


@given(
    st.lists(st.tuples(st.floats(), st.none() | st.text(), st.none() | st.datetimes()), max_size=6),
    st.booleans(),
)
def test_any_cells_come_back(rows, ordered):
    numbers, texts, dates = zip(*rows, strict=True) if rows else ((), (), ())
    words = pd.Series(texts, dtype="str")
    frame = pd.DataFrame(
        {
            "number": np.array(numbers, float),
            "text": words,
            "category": pd.Categorical(words, words.dropna().unique(), ordered),
            "date": np.array(dates, "M8[us]"),
        }
    )
    pd.testing.assert_frame_equal(read_frame(write_frame(frame)), frame, check_exact=True)


def test_kept_files_open_whole_and_use_every_type():
    seen = defaultdict(set)
    for path in KEPT:
        project = load_project(path.read_bytes())
        assert risks(project) == pytest.approx(json.loads(path.with_suffix(".json").read_text()))
        assert_same(project, project_of(workspace_of(project)), seen)
        for run in project.runs:
            assert len(leaderboard(run.comparison)) > len(run.comparison.results)
    assert seen.keys() >= set(OWN_TYPES.values())
    assert any(path.name.startswith(f"format{ARCHIVE.format}-") for path in KEPT)


@pytest.mark.parametrize("form", OWN_TYPES, ids=lambda form: form.__name__)
def test_a_class_has_its_stored_types_fields_in_their_order(form):
    ours, theirs = public(OWN_TYPES[form]), form.__struct_fields__
    assert len(ours) == len(theirs), "Add the field to store/project_schema.py, with a default."
    assert all(ours.index(name) == theirs.index(name) for name in set(ours) & set(theirs))


def swap_folds(_, tree, __):
    first, second, _ = (run["comparison"] for run in tree["runs"])
    second["design"] = first["design"]


def test_a_project_cannot_name_a_file_on_the_server(work, tmp_path):
    project = replace(project_of(work), source=Source(str(tmp_path / "mine.csv")))
    with pytest.raises(BccoreError, match="does not know"):
        load_project(save_project(project))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, *_: manifest.update(format=99), "has format 99"),
        (lambda _, tree, __: tree.update(diary=1), "later release"),
        (lambda _, tree, parts: parts.pop(tree["table"]), "damaged"),
        (lambda _, tree, parts: parts.update({tree["table"]: b"{}"}), "damaged"),
        (swap_folds, "damaged"),
    ],
)
def test_a_changed_file_is_refused_in_plain_words(content, change, message):
    with pytest.raises(BccoreError, match=message):
        load_project(rezipped(content, change))


def test_short_foreign_and_oversized_files_are_refused(work, content, monkeypatch):
    model = (FOLDER.parent / "format2" / "cox.bccore").read_bytes()
    for bad, message in ((content[:-99], "damaged"), (b"a,b", "not a"), (model, "Patient page")):
        with pytest.raises(BccoreError, match=message):
            load_project(bad)
    monkeypatch.setattr(project_file, "ARCHIVE", replace(ARCHIVE, max_bytes=len(content)))
    for use in (lambda: load_project(content), lambda: save_project(project_of(work))):
        with pytest.raises(BccoreError, match="larger than a project file may be"):
            use()
