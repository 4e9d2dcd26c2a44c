"""LIME: a straight-line copy of the model around one patient, as a second opinion on SHAP."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Bools, Floats, Ints
from bccore.explanations.explanation import strongest_first
from bccore.models.model import Model
from bccore.preparation.schema import Schema

SAMPLES = 4_000
CHECKED_SAMPLES = 1_000  # of those; the copy is judged on them and not fitted to them
MOST_COLUMNS = 100
KERNEL_WIDTH = 0.75
RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class LocalFit:
    schema: Schema
    x: Floats  # the patient's encoded row
    weights: Floats  # the risk with a value like the patient's, less the risk with another
    r2: float  # the share of the risk's variance near the patient that the copy reproduces

    @property
    def ranking(self) -> Ints:
        """The columns that have a weight, the strongest first."""
        return strongest_first(self.weights)


def lime(model: Model, row: Floats) -> LocalFit:
    """Tabular LIME (Ribeiro, Singh and Guestrin 2016) for one row encoded by the model's schema.

    Each value is drawn from the background, and counts as like the patient's if it is in the same
    quartile or category. A ridge regression on that, weighted by likeness, copies the risk.
    """
    row = np.ravel(row)
    pipeline, rng = model.pipeline, np.random.default_rng(0)
    sources = pipeline.preparation.sources
    # The patient joins the pool, so that a rare or an unknown value is drawn too.
    pool = pipeline.preparation.apply(np.vstack([model.background, row]))
    used, owner = np.unique(sources, return_inverse=True)
    alike = _alike(pool, pipeline.preparation.continuous, owner)

    drawn = rng.integers(len(pool), size=(SAMPLES, len(used)), dtype=np.uint8)
    risks = np.concatenate(
        [
            pipeline.risk_of_prepared(np.take_along_axis(pool, block[:, owner], axis=0))
            for block in np.array_split(drawn, 20)
        ]
    )
    design = np.take_along_axis(alike, drawn, axis=0)
    nearness = np.exp(-(~design).mean(axis=1) / (2 * KERNEL_WIDTH**2))

    fitted, checked = slice(CHECKED_SAMPLES, None), slice(CHECKED_SAMPLES)
    kept = _strongest(design[fitted], risks[fitted])
    terms = np.column_stack([design[:, kept], np.ones(SAMPLES)])
    weighted = terms[fitted].T * nearness[fitted]
    penalty = np.diag(np.append(np.full(len(kept), RIDGE), 0))
    line = np.linalg.solve(weighted @ terms[fitted] + penalty, weighted @ risks[fitted])

    risks, nearness = risks[checked], nearness[checked]
    missed = nearness @ (risks - terms[checked] @ line) ** 2
    spread = nearness @ (risks - np.average(risks, weights=nearness)) ** 2
    weights = np.zeros(len(row))
    weights[used[kept]] = line[:-1]
    r2 = max(0.0, 1 - missed / spread) if np.ptp(risks) > 0 else 0.0
    return LocalFit(model.schema, row, weights, float(r2))


def _alike(pool: Floats, continuous: Bools, owner: Ints) -> Bools:
    """For each row of the pool and each column in use, whether it is like the last row."""
    quartiles = (pool[:, :, None] > np.quantile(pool[:-1], [0.25, 0.5, 0.75], axis=0).T).sum(axis=2)
    bins = np.where(continuous, quartiles, pool)
    alike = np.ones((len(pool), owner.max(initial=-1) + 1), dtype=bool)
    np.logical_and.at(alike.T, owner, (bins == bins[-1]).T)
    return alike


def _strongest(design: Bools, risks: Floats) -> Ints:
    """The columns that vary, or on a wide table those that go most closely with the risk."""
    shares = design.mean(axis=0)
    varies = np.flatnonzero((shares > 0) & (shares < 1))
    moments = np.einsum("i,ij->j", risks - risks.mean(), design)[varies]
    strength = np.abs(moments) / np.sqrt(shares * (1 - shares))[varies]
    return varies[np.argsort(-strength, kind="stable")[:MOST_COLUMNS]]
