import io
import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.models.catalogue import CATALOGUE
from bccore.models.learners import symmetric
from bccore.models.recipe import Recipe
from bccore.store import boosters, models
from bccore.store.codec import checksum
from bccore.store.models import ARCHIVE, load_model, save_model
from tests.patients.clinic import RARE_SITE, clinic, dataset, model_named, score, trained


@cache
def saved(name="logistic"):
    return save_model(model_named(name), accept_rows=True)


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def edited(content, change):
    """With correct checksums, so that only the reader's own checks can refuse it."""
    parts = parts_of(content)
    tree = json.loads(parts[ARCHIVE.tree])
    change(tree["model"], parts)
    parts[ARCHIVE.tree] = json.dumps(tree).encode()
    parts[ARCHIVE.manifest] = json.dumps(
        {"format": models.FORMAT, "sha256": checksum(parts[ARCHIVE.tree])}
    ).encode()
    return zipped(parts)


def added(parts, content, extension):
    parts[name := f"{checksum(content)}.{extension}"] = content
    return name


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_reopened_model_is_the_same_model(name):
    model, reopened, patients = model_named(name), load_model(saved(name)), clinic(40, seed=2)
    before, after = score(model, patients), score(reopened, patients)
    pd.testing.assert_frame_equal(before.to_frame(True), after.to_frame(True), atol=1e-9, rtol=0)
    for field in ("recipe", "outcome", "threshold", "performance"):
        assert getattr(reopened, field) == getattr(model, field)
    assert load_model(save_model(reopened, accept_rows=True)).name == name


def rows_held(name):
    """How many patients have both of their finely measured values in the file, in any form."""
    model, parts = model_named(name), parts_of(saved(name))
    x = model.schema.encode(dataset(clinic()).frame)
    fine = [model.schema.names.index(column) for column in ("size", "marker")]
    forms = [x[:, fine]]
    for pipeline in (model.pipeline, *model.uncertainty.replicas):
        forms.append(pipeline.preparation.apply(x)[:, np.isin(pipeline.preparation.sources, fine)])
    held = np.zeros(len(x), dtype=bool)
    for part, content in parts.items():
        if part.endswith(".npy") and (array := np.load(io.BytesIO(content))).ndim == 2:
            for form in forms:
                close = np.isclose(form[:, :, None, None], array, rtol=1e-7, atol=0)
                held |= close.any(axis=3).all(axis=1).any(axis=1)
    return held.sum()


@pytest.mark.parametrize("name", ["logistic", "catboost-mlp", "stacking", "knn", "svm"])
def test_only_the_models_that_say_so_hold_rows(name):
    assert rows_held(name) > 100 if model_named(name).keeps_rows else rows_held(name) == 0


@pytest.mark.parametrize("name", ["xgboost", "catboost"])
def test_a_booster_does_not_grow_with_the_patients(name):
    def size(model):
        parts = parts_of(save_model(model))
        return sum(len(parts[part]) for part in parts if part.endswith((".cbm", ".xgboost.json")))

    small = model_named(name)
    large = trained(dataset(clinic(2000)), name, settings=small.recipe.settings)
    assert 0 < size(large) < 1.2 * size(small)


def test_names_that_could_identify_someone_are_left_out():
    model, patient = model_named("logistic"), clinic().head(1)
    assert "Private" in model.origin.name
    assert RARE_SITE in dict(model.schema.columns[-1].codes)
    everything = b"".join(parts_of(saved()).values()).lower()
    assert b"private.csv" not in everything and b"ward 7" not in everything
    assert b"mrs rare" not in everything
    as_trained = model.schema.encode(dataset(clinic()).frame.head(1))
    assert score(load_model(saved()), patient).risk == model.pipeline.risk(as_trained)


def test_a_table_of_few_values_gives_away_no_rare_row():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (500, 5)), columns=list("abcde"))
    rare = {row for row, count in frame.value_counts().items() if count < 5}
    frame["died"] = np.where(rng.random(500) < 0.1 + 0.2 * frame["a"], "yes", "no")
    model = trained(dataset(frame, Roles(outcome="died", event=("yes",))), "logistic")
    kept = model.schema.decode(np.vstack([model.background, model.profile.examples]))
    assert len(rare) > 100
    assert not rare & set(map(tuple, kept.astype(float).to_numpy()))


def test_rows_are_saved_only_when_accepted():
    with_knn = replace(model_named("voting"), recipe=Recipe(members=("logistic", "knn")))
    for model in (model_named("knn"), model_named("svm"), with_knn):
        with pytest.raises(BccoreError, match="made of training patients' rows"):
            save_model(model)


@pytest.mark.parametrize(
    "content", [b"", b"age,size\n1,2\n", pickle.dumps({"a": 1}), zipped({"sheet.xml": b"<a/>"})]
)
def test_a_foreign_file_is_named_as_such(content):
    with pytest.raises(BccoreError, match="not a bccore model"):
        load_model(content)


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(BccoreError, match=r"format 99.*Upgrade"):
        load_model(zipped({ARCHIVE.manifest: b'{"format": 99}'}))
    with pytest.raises(BccoreError, match="later release"):
        load_model(edited(saved(), lambda model, _: model["pipeline"].update(new_step=1)))


@given(st.floats(0.01, 0.99))
def test_a_file_cut_short_is_damaged(share):
    with pytest.raises(BccoreError, match="damaged"):
        load_model(saved()[: int(share * len(saved()))])


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_never_changes_a_risk(place, bits):
    content = bytearray(saved())
    content[int(place * len(content))] ^= bits
    try:
        model = load_model(bytes(content))
    except BccoreError:
        return
    assert parts_of(save_model(model)) == parts_of(save_model(load_model(saved())))


def test_a_part_edited_by_hand_fails_its_checksum():
    parts = parts_of(saved())
    with pytest.raises(BccoreError, match="damaged"):
        load_model(zipped(parts | {ARCHIVE.tree: parts[ARCHIVE.tree].replace(b"North", b"Norse")}))


def test_a_model_whose_risks_have_moved_is_refused():
    content = edited(saved(), lambda model, _: model["pipeline"]["scorers"][0].update(intercept=3))
    with pytest.raises(BccoreError, match="no longer gives the risks"):
        load_model(content)


def test_only_listed_types_are_built_and_nothing_is_unpickled(monkeypatch):
    def with_objects(model, parts):
        np.save(buffer := io.BytesIO(), np.array([{}]), allow_pickle=True)
        model["background"] = added(parts, buffer.getvalue(), "npy")

    changes = (
        with_objects,
        lambda model, _: model["outcome"].update({"$type": "pathlib.Path"}),
        lambda model, _: model.update(outcome=model["origin"]),
        lambda model, _: model.update(threshold="high"),
        lambda model, _: model["schema"].update(levels=[]),
        lambda model, _: model["profile"].update(low=model["background"]),
        lambda model, _: model.update(performance={}),
    )
    contents = [edited(saved(), change) for change in changes]
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    for content in contents:
        with pytest.raises(BccoreError):
            load_model(content)


@pytest.mark.parametrize("key", ["left_children", "split_indices"])
def test_a_tree_that_points_outside_itself_is_refused(key):
    def change(model, parts):
        scorer = model["pipeline"]["scorers"][0]
        booster = json.loads(parts[scorer["booster"]])
        booster["learner"]["gradient_booster"]["model"]["trees"][0][key][0] = 10**6
        scorer["booster"] = added(parts, json.dumps(booster).encode(), "xgboost.json")

    with pytest.raises(BccoreError, match="damaged"):
        load_model(edited(saved("xgboost"), change))


@pytest.mark.parametrize(("slot", "value"), [(1, 10**6), (2, 15), (3, 10**6), (17, 60_000)])
def test_a_symmetric_tree_that_points_outside_itself_is_refused(slot, value):
    content = boosters.write_catboost(model_named("catboost").pipeline.scorers[0].booster)
    core = bytearray(content[8:])
    symmetric._Table(core, symmetric._follow(core, 0)).table(1).vector(slot, "<i4")[0] = value
    with pytest.raises(ValueError, match="not trees"):
        boosters.read_catboost(content[:8] + core)


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    content = saved()
    monkeypatch.setattr(models, "ARCHIVE", replace(ARCHIVE, max_bytes=10_000))
    with pytest.raises(BccoreError, match="larger than a model file may be"):
        load_model(content)


def test_predicting_imports_no_model_library(tmp_path):
    (tmp_path / "model").write_bytes(saved("mlp"))
    clinic(3).to_csv(tmp_path / "patients.csv", index=False)
    script = (
        "import sys; from bccore.cli.main import commands; "
        "commands(['predict', 'model', 'patients.csv'], standalone_mode=False); "
        "print({'sklearn', 'xgboost', 'catboost', 'streamlit'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.stdout.decode().splitlines()[4:] == ["set()"], run.stderr
