"""Files of an earlier format open, with the same risks. Never rewrite them to make this pass."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass, make_dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bccore
from bccore.data.columns import Column
from bccore.models.recipe import Recipe
from bccore.store.codec import IN_MEMORY
from bccore.store.models import FORMAT, load_model
from tests.patients.clinic import score
from tests.store.keep_format import dated_clinic

FOLDER = Path(__file__).parent
KEPT = sorted(FOLDER.glob("format*/*.bccore"))
ALWAYS_DEFAULT = {Column: {"role", "reason"}}  # a model's columns are all predictors
opened = cache(load_model)


def set_fields(value, found):
    """By type, the fields that hold something other than their default."""
    if is_dataclass(value):
        for field in fields(value):
            held = getattr(value, field.name)
            if field.default is MISSING or held != field.default:
                found[type(value)].add(field.name)
            set_fields(held, found)
    elif isinstance(value, tuple | Mapping):
        for each in value.values() if isinstance(value, Mapping) else value:
            set_fields(each, found)
    return found


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name} {path.stem}")
def test_kept_files_give_their_risks(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    scored = score(opened(path), expected)
    assert not scored.refused.any()
    np.testing.assert_allclose(scored.risk, expected["risk"], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("bands", [0.0378838, 0.2435314]),
        ("cox", [0.2854995, 0.4232489]),
        ("hard-voting", [0.0210892, 0.0604736]),
        ("stacking", [0.2634013, 0.5993379]),
    ],
)
def test_format_1_keeps_the_interval_that_its_release_gave(name, limits):
    path = FOLDER / "format1" / f"{name}.bccore"
    first = bccore.predict(opened(path), path.with_suffix(".csv"), interval=True).iloc[0]
    assert [first["risk_lower"], first["risk_upper"]] == pytest.approx(limits, abs=1e-6)


def test_kept_files_use_every_stored_type_and_field():
    """Such a file would not open if one were renamed, or added without a default."""
    assert {path.parent.name for path in KEPT} == {f"format{n + 1}" for n in range(FORMAT)}
    used = set_fields(tuple(map(opened, KEPT)), defaultdict(set))
    assert used.keys() == set(IN_MEMORY.values())
    # Every file names all of the recipe's fields, and they play no part in a risk.
    for kind in used.keys() - {Recipe}:
        unused = {field.name for field in fields(kind)} - used[kind]
        assert unused == ALWAYS_DEFAULT.get(kind, set()), f"Keep a file that sets these of {kind}."


def test_a_kept_model_finds_its_follow_up_in_another_table():
    model, table = opened(FOLDER / "format1" / "dates.bccore"), dated_clinic(200, seed=3)
    assert (model.outcome.start, model.outcome.event_times) == ("diagnosed", ("death date",))
    days = (table["death date"] - table["diagnosed"]).dt.days
    observed = bccore.validate(model, table).metrics.observed
    assert observed.labels.tolist() == (days <= 3 * 365.25).tolist()


@pytest.mark.parametrize("form", IN_MEMORY, ids=lambda form: form.__name__)
def test_a_class_has_its_stored_types_fields_in_their_order(form):
    ours, theirs = [field.name for field in fields(IN_MEMORY[form])], form.__struct_fields__
    assert len(ours) == len(theirs), "Add the field to store/schema.py, in the same place."
    assert all(ours.index(name) == theirs.index(name) for name in set(ours) & set(theirs))


def test_renaming_fields_in_memory_does_not_break_a_kept_file(monkeypatch):
    path = FOLDER / "format1" / "cox.bccore"
    origin = opened(path).origin
    form = next(form for form, kind in IN_MEMORY.items() if kind is type(origin))
    renamed = make_dataclass("Source", [f"its_{field.name}" for field in fields(origin)])
    monkeypatch.setitem(IN_MEMORY, form, renamed)
    assert load_model(path).origin.its_rows == origin.rows == 150
