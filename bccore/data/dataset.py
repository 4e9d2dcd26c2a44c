"""A table with its column roles and outcome settled: what every analysis starts from."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from bccore.data.columns import Column
from bccore.data.observed import Observed
from bccore.data.outcome import Outcome
from bccore.data.steps.plan import Shaping
from bccore.errors import Finding


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that are used, in input order, under a plain 0..n-1 index."""

    name: str
    frame: pd.DataFrame
    columns: tuple[Column, ...]
    outcome: Outcome
    observed: Observed
    findings: tuple[Finding, ...] = ()
    left_out: tuple[tuple[str, int], ...] = ()  # why rows of the file are not used, and how many
    population: str = ""  # whom the rows describe, in a sentence
    source_rows: pd.Index | None = None  # see `Table`
    shaping: Shaping | None = None  # where steps were carried out

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def predictors(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == "predictor")

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two datasets exactly when a model would see the same rows and outcome."""
        numbers = [column.name for column in self.predictors if column.kind == "number"]
        others = [column.name for column in self.predictors if column.kind != "number"]
        # A horizon or a limit of 5 comes back from a file as 5.0.
        described = re.sub(r"\.0(?=[,)])", "", repr((self.predictors, self.outcome)))
        digest = hashlib.sha256(described.encode())
        if self.shaping:  # a condition that leaves nobody out is still the model's
            digest.update(repr(self.shaping.steps).encode())
        # In one block: column by column, thousands of genes would take seconds.
        digest.update(self.frame[numbers].to_numpy(float).T.ravel().data)
        if others:
            digest.update(pd.util.hash_pandas_object(self.frame[others]).to_numpy().tobytes())
        observed = self.observed
        for values in (observed.event, observed.time, observed.groups, observed.competing):
            digest.update(b"-" if values is None else values.tobytes())
        return digest.hexdigest()

    @property
    def flow(self) -> list[tuple[str, int]]:
        """From the rows that were read, by those left out, to the rows that are analysed."""
        weight = self.shaping and self.shaping.steps.weight
        read = f"Read from the table, counted by '{weight}'" if weight else "Read from the table"
        return [
            (read, len(self) + sum(count for _, count in self.left_out)),
            *((f"Left out because {why}", count) for why, count in self.left_out),
            ("Analysed", len(self)),
        ]

    def column(self, name: str) -> Column:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}
