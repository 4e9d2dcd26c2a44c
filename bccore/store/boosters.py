"""XGBoost's and CatBoost's own model formats, which each library promises to go on reading."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from bccore.compute.libraries import catboost_alone, library


def write_xgboost(booster: Any) -> bytes:
    return bytes(booster.save_raw("json"))


def read_xgboost(content: bytes) -> Any:
    learner = msgspec.json.decode(content)["learner"]
    _check_trees(learner)
    booster = library("xgboost").Booster()
    booster.load_model(bytearray(content))
    booster.set_param("nthread", 1)
    return booster


def write_catboost(booster: Any) -> bytes:
    # The public save_model writes only to a path; these are the same bytes.
    with catboost_alone():
        return bytes(booster._serialize_model())


def read_catboost(content: bytes) -> Any:
    _check_symmetric_trees(content)
    with catboost_alone() as catboost:
        return catboost.CatBoost().load_model(blob=content)


def _check_trees(learner: dict[str, Any]) -> None:
    """XGBoost follows a file's positions without checking them, and a wrong one would crash it."""
    forest, about = learner["gradient_booster"]["model"], learner["learner_model_param"]
    trees = forest["trees"]
    sound = (
        learner["gradient_booster"]["name"] == "gbtree"
        and (about["num_class"], about["num_target"]) == ("0", "1")
        and forest["tree_info"] == [0] * len(trees)
        and forest["iteration_indptr"] == sorted(forest["iteration_indptr"])
        and (forest["iteration_indptr"][0], forest["iteration_indptr"][-1]) == (0, len(trees))
        and [tree["id"] for tree in trees] == list(range(len(trees)))
        and all(_is_tree(tree, int(about["num_feature"])) for tree in trees)
    )
    if not sound:
        raise ValueError("not a forest that bccore grows")


def _is_tree(tree: dict[str, Any], features: int) -> bool:
    left, right, columns, parents = (
        np.array(tree[key], dtype=np.int64)
        for key in ("left_children", "right_children", "split_indices", "parents")
    )
    splits = np.flatnonzero(left != -1)
    return (
        len(left) == int(tree["tree_param"]["num_nodes"]) == 2 * len(splits) + 1
        and tree["tree_param"]["size_leaf_vector"] == "1"
        and not any(tree["split_type"])
        and not tree["categories_nodes"]
        and bool((left[splits] > splits).all() and (right[splits] == left[splits] + 1).all())
        and bool(
            (parents[left[splits]] == splits).all() and (parents[right[splits]] == splits).all()
        )
        and bool(((columns >= 0) & (columns < features)).all())
    )


def _check_symmetric_trees(content: bytes) -> None:
    """CatBoost checks a file's layout, but not the positions in it either.

    The slots are those of TModelCore, TModelTrees and TFloatFeature in CatBoost's model.fbs.
    """
    core = content[8:]  # after the signature and the length
    trees = _Table(core, _follow(core, 0)).table(1)
    splits, depths, starts = (trees.vector(slot, "<i4") for slot in (1, 2, 3))
    columns = trees.tables(5)
    borders = np.array([len(column.vector(3, "<f4")) for column in columns])
    bins = trees.vector(17, "<u4") & 0xFFFF  # for each split, its column's place among those used
    other_kinds = (4, 6, 7, 10, 11, 12, 13, 18)  # of column and of tree
    sound = (
        trees.integer(0) == 1
        and len(trees.vector(16, "<f8")) <= 1
        and not any(len(trees.vector(slot, "u1")) for slot in other_kinds)
        and all(each.integer(1) == each.integer(2) == at for at, each in enumerate(columns))
        and ((depths >= 0) & (depths <= 16)).all()
        and np.array_equal(starts, depths.cumsum() - depths)
        and len(splits) == depths.sum()
        and len(trees.vector(8, "<f8")) == (2**depths).sum()
        and ((splits >= 0) & (splits < borders.sum())).all()
        and len(bins) in (0, len(splits))
        and (bins < np.ceil(borders / 254).sum()).all()
    )
    if not sound:
        raise ValueError("not trees that bccore grows")


@dataclass(frozen=True)
class _Table:
    """A FlatBuffers table. Reading past the buffer's end raises ValueError."""

    buffer: bytes
    start: int

    def integer(self, slot: int) -> int | None:
        return _number(self.buffer, at, "<i4") if (at := self._field(slot)) else None

    def table(self, slot: int) -> "_Table":
        return _Table(self.buffer, _follow(self.buffer, self._field(slot)))

    def vector(self, slot: int, dtype: str) -> np.ndarray:
        return np.frombuffer(self.buffer, dtype, *self._items(slot))

    def tables(self, slot: int) -> list["_Table"]:
        count, first = self._items(slot)
        return [_Table(self.buffer, _follow(self.buffer, first + 4 * at)) for at in range(count)]

    def _items(self, slot: int) -> tuple[int, int]:
        """A vector's length, and the position of its first item."""
        if not (field := self._field(slot)):
            return 0, 0
        at = _follow(self.buffer, field)
        return _number(self.buffer, at, "<u4"), at + 4

    def _field(self, slot: int) -> int:
        """Its position, or 0 if it is absent."""
        index = self.start - _number(self.buffer, self.start, "<i4")
        if 4 + 2 * slot >= _number(self.buffer, index, "<u2"):
            return 0
        offset = _number(self.buffer, index + 4 + 2 * slot, "<u2")
        return offset and self.start + offset


def _follow(buffer: bytes, at: int) -> int:
    return at + _number(buffer, at, "<u4")


def _number(buffer: bytes, at: int, dtype: str) -> int:
    return int(np.frombuffer(buffer, dtype, 1, at)[0])
