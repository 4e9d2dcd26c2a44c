"""Shapley values of a model's calibrated risk."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bccore.arrays import Floats
from bccore.compute.workers import Threads
from bccore.errors import BccoreError
from bccore.explanations.explanation import Explanation
from bccore.explanations.games import Games, Reference
from bccore.models.model import Model
from bccore.models.prevalence import prevalence_of

TOLERANCE = 0.02
MOST_COLUMNS = 2_000
BLOCK_CELLS = 600  # patients x columns worked on together

Split = tuple[Floats, Floats, Floats]  # a block's risks, contributions and errors


def explain(
    model: Model, x: Floats, tolerance: float = TOLERANCE, jobs: int | None = None
) -> Explanation:
    """Interventional Shapley values (Lundberg and Lee 2017) against the model's background.

    `x` has rows encoded by the model's schema. Each is refined until its estimated absolute errors
    add up to `tolerance` of its absolute contributions, or until its budget is spent.
    """
    reference = _reference(model)

    def finish(block: Floats) -> Split:
        games = Games(reference, block, tolerance)
        while games.refine():
            pass
        return games.risks, *games.result()

    tasks = [partial(finish, block) for block in _blocks(x, reference)]
    splits = [tasks[0]()] if len(tasks) == 1 else list(Threads(jobs).run(tasks))
    return _join(model, x, reference, splits)


def sharpen(model: Model, x: Floats, tolerance: float = TOLERANCE) -> Iterator[Explanation]:
    """Rough explanations of ever more of the first rows, then ever sharper ones of all rows.

    The last is that of `explain`.
    """
    reference = _reference(model)
    unfinished: dict[int, Games] = {}
    splits: list[Split] = []
    for at, block in enumerate(_blocks(x, reference)):
        games = unfinished[at] = Games(reference, block, tolerance)
        splits.append((games.risks, *games.result()))
        yield _join(model, x, reference, splits)
    while unfinished:
        for at, games in list(unfinished.items()):
            if games.refine():
                splits[at] = games.risks, *games.result()
                yield _join(model, x, reference, splits)
            else:
                del unfinished[at]


def _reference(model: Model) -> Reference:
    used = len(np.unique(model.pipeline.preparation.sources))
    if used > MOST_COLUMNS:
        raise BccoreError(
            f"This model uses {used:,} columns, and at most {MOST_COLUMNS:,} can be explained.",
            "Turn on feature selection, and train again.",
        )
    return Reference(model)


def _blocks(x: Floats, reference: Reference) -> list[Floats]:
    rows = max(1, BLOCK_CELLS // max(len(reference.used), 10))
    return [x[at : at + rows] for at in range(0, max(len(x), 1), rows)]


def _join(model: Model, x: Floats, reference: Reference, splits: Sequence[Split]) -> Explanation:
    risks, *of_used = (np.concatenate(arrays) for arrays in zip(*splits, strict=True))
    of_all = np.zeros((2, len(risks), x.shape[1]))
    of_all[:, :, reference.used] = of_used
    if prevalence_of(model):
        # It averages over unknowns before it adjusts, and the games after. They share the gap.
        unknown, adjusted = np.isnan(x[: len(risks)]), model.pipeline.risk(x[: len(risks)])
        of_all[0] += unknown * ((adjusted - risks) / unknown.sum(axis=1).clip(1))[:, None]
        risks = adjusted
    base = float(reference.risks.mean())
    return Explanation(model.schema, x[: len(risks)], base, risks, of_all[0], of_all[1])
