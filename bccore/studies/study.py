"""What a study is, and what running it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bccore.compute.progress import Steps
from bccore.compute.workers import Workers
from bccore.evaluation.statistic import Statistic
from bccore.studies.published import Key

NOT_COMPUTED = Statistic(None, reason="Not computed.")


@dataclass(frozen=True)
class Row:
    """One figure of a paper, three ways. Proportions run from 0 to 1."""

    dataset: str  # a cohort's name
    scenario: str  # a key of the study's `labels`, as is any model or metric that is its own
    model: str
    metric: str
    published: float | None  # cited; None where the paper's text does not give it
    reproduced: float | None  # by the paper's protocol, flaws included
    honest: Statistic = NOT_COMPUTED
    spread: tuple[float, float] | None = None  # the middle 95% of `reproduced` over splits
    source: str = ""  # where the paper gives the published figure
    splits: int | None = None  # how many are behind `spread`

    def to_json(self) -> dict[str, Any]:
        spread = dict(zip(("lower", "upper"), self.spread, strict=True)) if self.spread else None
        return {**vars(self), "honest": self.honest.to_json(), "spread": spread}


@dataclass(frozen=True)
class Reproduction:
    """The rows so far."""

    rows: tuple[Row, ...] = ()
    skipped: tuple[str, ...] = ()  # a sentence for each dataset that could not be had


@dataclass(frozen=True)
class Note:
    title: str
    text: str


@dataclass(frozen=True, eq=False)
class Study:
    title: str  # a few words
    citation: str
    claim: str  # what the paper reports, in a sentence
    protocol: str  # how the reproduced column is made
    validation: str  # how the honest column is made: the outcome, the folds and the threshold
    gaps: tuple[Note, ...]  # where each difference between the columns comes from
    left_open: tuple[str, ...]  # what the paper does not say, and what is done here
    labels: dict[str, str]  # of its scenarios, and of models and metrics outside the catalogues
    headline: Key  # the claim's row
    run: Callable[[Workers], Steps[Reproduction]]
