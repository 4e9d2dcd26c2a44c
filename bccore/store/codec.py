"""Between objects in memory and the stored schema, whose types alone can be built from a file."""

import hashlib
import io
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, cached_property, partial
from types import UnionType
from typing import Any, get_args

import msgspec
import numpy as np

from bccore.data.columns import Column
from bccore.data.outcome import Outcome
from bccore.data.steps.plan import Steps
from bccore.evaluation.censoring import Division, FollowUp, Ranges
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.thresholds import ThresholdRule
from bccore.files.table import Join
from bccore.models.calibration import Calibration
from bccore.models.fields import Fields
from bccore.models.hazards import Hazards
from bccore.models.learners.base import Screened
from bccore.models.learners.kernels import Kernel, Neighbours
from bccore.models.learners.linear import Bayes, Linear
from bccore.models.learners.networks import BoostedNetwork, Network
from bccore.models.learners.trees import SymmetricTrees, Trees
from bccore.models.model import Model, Origin
from bccore.models.pipeline import Pipeline
from bccore.models.profile import Gap, Profile
from bccore.models.recipe import Recipe
from bccore.models.terms import Spline
from bccore.models.uncertainty import Uncertainty
from bccore.preparation.categories import Indicators, Rungs
from bccore.preparation.columns import Preparation
from bccore.preparation.departures import Departures
from bccore.preparation.imputation import Imputation, Margin
from bccore.preparation.power import Power
from bccore.preparation.schema import Schema
from bccore.store import boosters
from bccore.store import schema as stored

IN_MEMORY: dict[type[stored.Stored], type] = {
    stored.Spline: Spline,
    stored.Linear: Linear,
    stored.Bayes: Bayes,
    stored.Kernel: Kernel,
    stored.Neighbours: Neighbours,
    stored.Network: Network,
    stored.Trees: Trees,
    stored.SymmetricTrees: SymmetricTrees,
    stored.BoostedNetwork: BoostedNetwork,
    stored.Hazards: Hazards,
    stored.Screened: Screened,
    stored.Rungs: Rungs,
    stored.Departures: Departures,
    stored.Margin: Margin,
    stored.Imputation: Imputation,
    stored.Uncertainty: Uncertainty,
    stored.Ranges: Ranges,
    stored.Division: Division,
    stored.FollowUp: FollowUp,
    stored.Power: Power,
    stored.Indicators: Indicators,
    stored.Preparation: Preparation,
    stored.Calibration: Calibration,
    stored.Pipeline: Pipeline,
    stored.ThresholdRule: ThresholdRule,
    stored.Recipe: Recipe,
    stored.Column: Column,
    stored.Schema: Schema,
    stored.Outcome: Outcome,
    stored.Origin: Origin,
    stored.Statistic: Statistic,
    stored.Gap: Gap,
    stored.Profile: Profile,
    stored.Join: Join,
    stored.Steps: Steps,
    stored.Fields: Fields,
    stored.Model: Model,
}
NODE = "node.json"


def _write_array(dtype: str, array: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), np.asarray(array, dtype=dtype), allow_pickle=False)
    return buffer.getvalue()


def _read_array(dtype: str, content: bytes) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    if array.dtype != dtype:
        raise TypeError(array.dtype)
    return array


@dataclass(frozen=True)
class MemberFormat:
    extension: str
    write: Callable[[Any], bytes]
    read: Callable[[bytes], Any]

    @classmethod
    def array(cls, dtype: str) -> "MemberFormat":
        return cls("npy", partial(_write_array, dtype), partial(_read_array, dtype))


MEMBERS: dict[object, MemberFormat] = {
    stored.FloatArray: MemberFormat.array("<f8"),
    stored.IntArray: MemberFormat.array("<i8"),
    stored.BoolArray: MemberFormat.array("|b1"),
    stored.XGBoostFile: MemberFormat("xgboost.json", boosters.write_xgboost, boosters.read_xgboost),
    stored.CatBoostFile: MemberFormat("cbm", boosters.write_catboost, boosters.read_catboost),
}


class LaterRelease(Exception):
    """The file names a type or a field that this release does not have."""


@dataclass(frozen=True)
class Vocabulary:
    """All that one kind of file may hold."""

    in_memory: Mapping[type[stored.Stored], type]
    members: Mapping[object, MemberFormat]
    # Objects that are a member of their own, so that one which many refer to is held once.
    nodes: Mapping[object, type[stored.Stored]] = field(default_factory=dict)

    @cached_property
    def on_disk(self) -> dict[type, type[stored.Stored]]:
        return {kind: form for form, kind in self.in_memory.items()}


OF_MODELS = Vocabulary(IN_MEMORY, MEMBERS)
_stored_fields = cache(msgspec.structs.fields)


@dataclass(frozen=True)
class Writer:
    vocabulary: Vocabulary = OF_MODELS
    parts: dict[str, bytes] = field(default_factory=dict)  # each named by its own checksum
    # By form and identity: the name, and the value, which keeps that identity from being reused.
    _written: dict[tuple[object, int], tuple[str, Any]] = field(default_factory=dict)

    def write(self, value: Any, form: object = None) -> Any:
        """As plain JSON. Only what becomes a member needs its stored `form` to be given."""
        if value is None:
            return None
        inner = get_args(form) or (None,)
        form = inner[0] if isinstance(form, UnionType) else form
        if form in self.vocabulary.members or form in self.vocabulary.nodes:
            return self._member(value, form)
        if kind := self.vocabulary.on_disk.get(type(value)):
            public = (each for each in fields(value) if not each.name.startswith("_"))
            return {"$type": kind.__struct_config__.tag} | {
                theirs.name: self.write(getattr(value, ours.name), theirs.type)
                for theirs, ours in zip(_stored_fields(kind), public, strict=True)
            }
        if isinstance(value, Mapping):
            return {key: self.write(each, inner[-1]) for key, each in value.items()}
        if isinstance(value, tuple | list | frozenset):
            items = sorted(value) if isinstance(value, frozenset) else value
            return [self.write(each, inner[0]) for each in items]
        value = value.item() if isinstance(value, np.generic) else value
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    def _member(self, value: Any, form: object) -> str:
        if (form, id(value)) not in self._written:
            if member := self.vocabulary.members.get(form):
                content, extension = member.write(value), member.extension
            else:
                content, extension = msgspec.json.encode(self.write(value)), NODE
            self.parts[name := f"{checksum(content)}.{extension}"] = content
            self._written[form, id(value)] = name, value
        return self._written[form, id(value)][0]


@dataclass(frozen=True)
class Reader:
    parts: Mapping[str, bytes]
    vocabulary: Vocabulary = OF_MODELS
    _members: dict[tuple[type, str], stored.Member] = field(default_factory=dict)

    def read(self, tree: Any, form: type) -> Any:
        """The object in memory, if the JSON has the stored `form`."""
        try:
            return self._built(msgspec.convert(tree, form, strict=False, dec_hook=self._member))
        except msgspec.ValidationError as error:
            if re.match("Object contains unknown field|Invalid (enum )?value", str(error)):
                raise LaterRelease from None
            raise

    def _member(self, form: type, name: str) -> stored.Member:
        """One that is named many times takes its memory once."""
        if (form, name) not in self._members:
            member = self.vocabulary.members.get(form)
            if not name.endswith(f".{member.extension if member else NODE}"):
                raise ValueError(name)
            if member:
                content = member.read(self.parts[name])
            else:
                tree = msgspec.json.decode(self.parts[name])
                content = self.read(tree, self.vocabulary.nodes[form])
            self._members[form, name] = form(content)
        return self._members[form, name]

    def _built(self, value: Any) -> Any:
        if isinstance(value, stored.Stored):
            kind = self.vocabulary.in_memory[type(value)]
            return kind(*map(self._built, msgspec.structs.astuple(value)))
        if isinstance(value, tuple):
            return tuple(map(self._built, value))
        if isinstance(value, dict):
            return {key: self._built(each) for key, each in value.items()}
        return value.content if isinstance(value, stored.Member) else value


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
