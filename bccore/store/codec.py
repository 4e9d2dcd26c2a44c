"""A model as a tree of JSON, with its arrays and boosters as parts beside it.

Only the types listed here can be built from a file. Their tags and field names are the format.
"""

import hashlib
import io
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.data.columns import Column
from bccore.data.outcome import Outcome
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.thresholds import ThresholdRule
from bccore.models.calibration import Calibration
from bccore.models.learners.base import Scorer
from bccore.models.learners.kernels import Kernel, Neighbours
from bccore.models.learners.linear import Bayes, Linear, Spline
from bccore.models.learners.networks import BoostedNetwork, Network
from bccore.models.learners.trees import SymmetricTrees, Trees
from bccore.models.model import Model, Origin, Pipeline
from bccore.models.profile import Gap, Profile
from bccore.models.recipe import Recipe
from bccore.preparation.columns import Indicators, Preparation
from bccore.preparation.power import Power
from bccore.preparation.schema import Schema
from bccore.store import boosters

SCORERS: dict[str, type] = {
    "linear": Linear,
    "bayes": Bayes,
    "kernel": Kernel,
    "neighbours": Neighbours,
    "network": Network,
    "boosted-network": BoostedNetwork,
    "trees": Trees,
    "symmetric-trees": SymmetricTrees,
}
TYPES: dict[str, type] = SCORERS | {
    "model": Model,
    "recipe": Recipe,
    "threshold-rule": ThresholdRule,
    "schema": Schema,
    "column": Column,
    "outcome": Outcome,
    "origin": Origin,
    "statistic": Statistic,
    "profile": Profile,
    "gap": Gap,
    "pipeline": Pipeline,
    "preparation": Preparation,
    "indicators": Indicators,
    "power": Power,
    "calibration": Calibration,
    "spline": Spline,
}
TAG = "$type"

_TAGS = {kind: tag for tag, kind in TYPES.items()}
_DTYPES: dict[object, str] = {Floats: "<f8", Ints: "<i8", Bools: "|b1"}
_BOOSTERS: dict[type, tuple[str, Callable[[Any], bytes], Callable[[bytes], Any]]] = {
    Trees: ("xgboost.json", boosters.write_xgboost, boosters.read_xgboost),
    SymmetricTrees: ("cbm", boosters.write_catboost, boosters.read_catboost),
}


class LaterRelease(Exception):
    """The file names a type or a field that this release does not have."""


@dataclass(frozen=True)
class Writer:
    parts: dict[str, bytes] = field(default_factory=dict)  # each named by its own checksum

    def write(self, value: Any, hint: Any) -> Any:
        if hint in _DTYPES:
            buffer = io.BytesIO()
            np.save(buffer, np.asarray(value, dtype=_DTYPES[hint]), allow_pickle=False)
            return self._part(buffer.getvalue(), "npy")
        if is_dataclass(value):
            kind: type = type(value)
            return {TAG: _TAGS[kind]} | {
                name: self._field(value, name, hint) for name, hint in _hints(kind).items()
            }
        if isinstance(value, Mapping):
            return {key: self.write(each, None) for key, each in value.items()}
        if isinstance(value, tuple | list):
            return [self.write(each, None) for each in value]
        value = value.item() if isinstance(value, np.generic) else value
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    def _field(self, owner: Any, name: str, hint: Any) -> Any:
        if name != "booster":
            return self.write(getattr(owner, name), hint)
        extension, write, _ = _BOOSTERS[type(owner)]
        return self._part(write(owner.booster), extension)

    def _part(self, content: bytes, extension: str) -> str:
        name = f"{checksum(content)}.{extension}"
        self.parts[name] = content
        return name


@dataclass(frozen=True)
class Reader:
    """Raises whatever comes first when the tree does not have the types that the fields declare."""

    parts: Mapping[str, bytes]
    _built: dict[tuple[str, object], Any] = field(default_factory=dict)

    def read(self, value: Any, hint: Any) -> Any:
        if hint in _DTYPES:
            return self._once(value, hint, lambda content: _array(content, _DTYPES[hint]))
        if hint is Scorer or hint in _TAGS:
            return self._instance(value, hint)
        if get_origin(hint) is Mapping:
            return {key: self.read(each, get_args(hint)[1]) for key, each in value.items()}
        if get_origin(hint) is tuple and get_args(hint)[-1] is Ellipsis and type(value) is list:
            return tuple(self.read(each, get_args(hint)[0]) for each in value)
        return msgspec.convert(value, hint, strict=False)

    def _instance(self, value: dict[str, Any], hint: Any) -> Any:
        given = dict(value)
        kind = TYPES.get(given.pop(TAG))
        if kind is None or given.keys() - _hints(kind).keys():
            raise LaterRelease
        if kind is not hint and not (hint is Scorer and kind in SCORERS.values()):
            raise TypeError(kind)
        return kind(
            **{
                name: self._once(each, kind, _BOOSTERS[kind][2])
                if name == "booster"
                else self.read(each, _hints(kind)[name])
                for name, each in given.items()
            }
        )

    def _once(self, name: str, kind: object, build: Callable[[bytes], Any]) -> Any:
        """A part that is named many times takes its memory once."""
        if (name, kind) not in self._built:
            self._built[name, kind] = build(self.parts[name])
        return self._built[name, kind]


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {each.name: hints[each.name] for each in fields(kind)}


def _array(content: bytes, dtype: str) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    if array.dtype != dtype:
        raise TypeError(array.dtype)
    return array
