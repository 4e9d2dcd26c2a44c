"""CatBoost's trees as plain arrays, so that a prediction need not wait for its turn in CatBoost."""

import struct
from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Splits:
    """A symmetric tree asks one question at each level, and the answers are its leaf's bits."""

    columns: Ints  # of each question
    borders: np.ndarray
    levels: Ints  # (depth, trees): the question asked
    first_leaves: Ints  # of each tree
    leaves: Floats

    def total(self, z: Floats) -> Floats:
        answers = z.T.astype(np.float32)[self.columns] > self.borders[:, None]
        kind = np.min_scalar_type(2 ** len(self.levels) - 1)
        leaf = np.zeros((len(self.first_leaves), len(z)), kind)
        for questions in self.levels[::-1]:
            leaf += leaf
            leaf += answers[questions]
        return self.leaves.take(leaf + self.first_leaves[:, None]).sum(axis=0)


def read_symmetric_trees(content: bytes) -> Splits:
    """From a model's bytes. CatBoost checks their layout, but not the positions in them.

    The slots are those of TModelCore, TModelTrees and TFloatFeature in CatBoost's model.fbs.
    """
    core = content[8:]  # after the signature and the length
    trees = _Table(core, _follow(core, 0)).table(1)
    splits, depths, starts = (trees.vector(slot, "<i4") for slot in (1, 2, 3))
    columns = trees.tables(5)
    by_column = [column.vector(3, "<f4") for column in columns]
    borders = np.array([len(each) for each in by_column])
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
    # Shallower trees are padded with a split that no value passes.
    padded = np.full((depths.max(initial=1), len(depths)), -1)
    padded.T[np.arange(len(padded)) < depths[:, None]] = splits
    used, places = np.unique(padded, return_inverse=True)
    every_border = [*by_column, np.array([np.inf], "<f4")]
    return Splits(
        columns=np.append(np.repeat(np.arange(len(columns)), borders), 0)[used],
        borders=np.concatenate(every_border)[used],
        levels=places.reshape(padded.shape),
        first_leaves=np.cumsum(2**depths) - 2**depths,
        leaves=trees.vector(8, "<f8"),
    )


@dataclass(frozen=True)
class _Table:
    """A FlatBuffers table. Reading past the buffer's end raises ValueError."""

    buffer: bytes
    start: int

    def integer(self, slot: int) -> int | None:
        return _number(self.buffer, at, "<i") if (at := self._field(slot)) else None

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
        return _number(self.buffer, at, "<I"), at + 4

    def _field(self, slot: int) -> int:
        """Its position, or 0 if it is absent."""
        index = self.start - _number(self.buffer, self.start, "<i")
        if 4 + 2 * slot >= _number(self.buffer, index, "<H"):
            return 0
        offset = _number(self.buffer, index + 4 + 2 * slot, "<H")
        return offset and self.start + offset


def _follow(buffer: bytes, at: int) -> int:
    return at + _number(buffer, at, "<I")


def _number(buffer: bytes, at: int, layout: str) -> int:
    if not 0 <= at <= len(buffer) - struct.calcsize(layout):
        raise ValueError("past the buffer's end")
    return int(struct.unpack_from(layout, buffer, at)[0])
