"""Between objects in memory and the stored schema, whose types alone can be built from a file."""

import hashlib
import io
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import msgspec
import numpy as np

from bccore.data.columns import Column
from bccore.data.outcome import Outcome
from bccore.data.steps.plan import Steps
from bccore.evaluation.censoring import FollowUp, Standardised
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
    stored.Margin: Margin,
    stored.Imputation: Imputation,
    stored.Uncertainty: Uncertainty,
    stored.Standardised: Standardised,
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
_ON_DISK = {kind: form for form, kind in IN_MEMORY.items()}


def _write_array(dtype: str, array: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), np.asarray(array, dtype=dtype), allow_pickle=False)
    return buffer.getvalue()


def _read_array(dtype: str, content: bytes) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    if array.dtype != dtype:
        raise TypeError(array.dtype)
    return array


@dataclass(frozen=True)
class _MemberFormat:
    extension: str
    write: Callable[[Any], bytes]
    read: Callable[[bytes], Any]

    @classmethod
    def array(cls, dtype: str) -> "_MemberFormat":
        return cls("npy", partial(_write_array, dtype), partial(_read_array, dtype))


_MEMBERS: dict[object, _MemberFormat] = {
    stored.FloatArray: _MemberFormat.array("<f8"),
    stored.FloatArray | None: _MemberFormat.array("<f8"),
    stored.IntArray: _MemberFormat.array("<i8"),
    stored.BoolArray: _MemberFormat.array("|b1"),
    stored.XGBoostFile: _MemberFormat(
        "xgboost.json", boosters.write_xgboost, boosters.read_xgboost
    ),
    stored.CatBoostFile: _MemberFormat("cbm", boosters.write_catboost, boosters.read_catboost),
}


class LaterRelease(Exception):
    """The file names a type or a field that this release does not have."""


@dataclass(frozen=True)
class Writer:
    parts: dict[str, bytes] = field(default_factory=dict)  # each named by its own checksum

    def write(self, value: Any, form: object = None) -> Any:
        """As plain JSON. Only an array or a booster needs its stored `form` to be given."""
        if value is not None and (member := _MEMBERS.get(form)):
            content = member.write(value)
            self.parts[name := f"{checksum(content)}.{member.extension}"] = content
            return name
        if kind := _ON_DISK.get(type(value)):
            pairs = zip(msgspec.structs.fields(kind), fields(value), strict=True)
            return {"$type": kind.__struct_config__.tag} | {
                theirs.name: self.write(getattr(value, ours.name), theirs.type)
                for theirs, ours in pairs
            }
        if isinstance(value, Mapping):
            return {key: self.write(each) for key, each in value.items()}
        if isinstance(value, tuple | list):
            return [self.write(each) for each in value]
        value = value.item() if isinstance(value, np.generic) else value
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Reader:
    parts: Mapping[str, bytes]
    _members: dict[tuple[type, str], stored.Member] = field(default_factory=dict)

    def read(self, tree: Any, form: type) -> Any:
        """The object in memory, if the JSON has the stored `form`."""
        try:
            return _built(msgspec.convert(tree, form, strict=False, dec_hook=self._member))
        except msgspec.ValidationError as error:
            if re.match("Object contains unknown field|Invalid (enum )?value", str(error)):
                raise LaterRelease from None
            raise

    def _member(self, form: type, name: str) -> stored.Member:
        """One that is named many times takes its memory once."""
        if (form, name) not in self._members:
            self._members[form, name] = form(_MEMBERS[form].read(self.parts[name]))
        return self._members[form, name]


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _built(value: Any) -> Any:
    if isinstance(value, stored.Stored):
        return IN_MEMORY[type(value)](*map(_built, msgspec.structs.astuple(value)))
    if isinstance(value, tuple):
        return tuple(map(_built, value))
    if isinstance(value, dict):
        return {key: _built(each) for key, each in value.items()}
    return value.content if isinstance(value, stored.Member) else value
