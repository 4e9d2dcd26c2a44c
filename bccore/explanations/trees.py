"""Exact SHAP values and pairwise interactions of a model's trees, by shap's TreeExplainer."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.compute.libraries import catboost_alone, library
from bccore.compute.progress import Progress, Steps
from bccore.errors import BccoreError
from bccore.explanations.explanation import LOG_ODDS, TREES_SHARE, Explanation, Scale
from bccore.models.catalogue import CATALOGUE
from bccore.models.learners.base import Screened
from bccore.models.learners.networks import BoostedNetwork
from bccore.models.learners.trees import SymmetricTrees, Trees
from bccore.models.model import Model

MOST_PAIRED_INPUTS = 100  # a patient's interactions grow with the square of this
BLOCK_ROWS = 50
LARGEST_GAP = 1e-3  # between a sum and its total; the libraries add in single precision


@dataclass(frozen=True, eq=False)
class TreePart:
    """Trees in a model. What is explained is `slope` times their mean output, plus `intercept`."""

    name: str  # of the model, or of its member, in the catalogue
    scorers: tuple[Trees | SymmetricTrees, ...]
    scale: Scale
    slope: float = 1.0
    intercept: float = 0.0
    feeds_network: bool = False
    inputs: Ints | None = None  # the prepared columns that it takes, if not all

    @property
    def title(self) -> str:
        title = CATALOGUE[self.name].title
        return f"The trees in {title}" if self.feeds_network else title


@dataclass(frozen=True, eq=False, repr=False)
class TreeExplanation(Explanation):
    """`interactions` is rows x columns x columns, or None if unasked for or too many.

    A pair's interaction is halved between its two places, and the diagonal has what each column
    does alone, so that a column's line adds up to its contribution.
    """

    interactions: Floats | None = None

    @property
    def pair_sizes(self) -> Floats:
        """Each pair's mean absolute interaction, both halves together; 0 on the diagonal."""
        assert self.interactions is not None
        sizes = 2 * np.abs(self.interactions).mean(axis=0)
        np.fill_diagonal(sizes, 0)
        return sizes

    def strongest_pairs(self, most: int) -> list[tuple[int, int]]:
        """Pairs that interact at all. Within a pair, the more important column is first."""
        order = self.ranking
        sizes = np.triu(self.pair_sizes[np.ix_(order, order)])
        places = np.argsort(-sizes, axis=None, kind="stable")[:most]
        return [
            (int(order[first]), int(order[second]))
            for first, second in zip(*np.unravel_index(places, sizes.shape), strict=True)
            if sizes[first, second] > 1e-6  # less is rounding
        ]

    def of_pair(self, first: int, second: int) -> Explanation:
        """For plotting: the pair's whole interaction, in the place of the first's contribution."""
        assert self.interactions is not None
        contributions = self.contributions.copy()
        contributions[:, first] = 2 * self.interactions[:, first, second]
        return replace(self, contributions=contributions)


def tree_parts(model: Model) -> dict[str, TreePart]:
    """The model itself, or those of its members that are made of trees, by name."""
    parts = {}
    pipeline = model.pipeline
    names = model.recipe.learners_of(model.name, model.outcome.horizon is not None)
    for name, scorer, (slope, intercept) in zip(
        names, pipeline.scorers, pipeline.calibration.member_lines, strict=True
    ):
        inputs = None
        if isinstance(scorer, Screened):
            inputs, scorer = scorer.columns, scorer.scorer
        if isinstance(scorer, BoostedNetwork):
            parts[name] = TreePart(
                name, scorer.boosters, LOG_ODDS, feeds_network=True, inputs=inputs
            )
        elif isinstance(scorer, Trees) and scorer.votes:
            # The calibration is a line in the logit of the share, which is no sum over trees.
            parts[name] = TreePart(name, (scorer,), TREES_SHARE, inputs=inputs)
        elif isinstance(scorer, Trees | SymmetricTrees):
            parts[name] = TreePart(
                name, (scorer,), LOG_ODDS, float(slope), float(intercept), inputs=inputs
            )
    return parts


def can_pair(model: Model) -> bool:
    return len(model.pipeline.preparation.sources) <= MOST_PAIRED_INPUTS


def explain_trees(
    model: Model, part: TreePart, x: Floats, interactions: bool = True
) -> Steps[TreeExplanation]:
    """Path-dependent TreeSHAP (Lundberg et al. 2020) of rows encoded by the model's schema.

    A category's indicators are summed. Interactions take many times as long as the rest.
    """
    yield Progress(0.0, "Loading the shap library, which is slow the first time")
    library("shap")
    yield Progress(0.2, "Working out each patient's contributions")
    preparation = model.pipeline.preparation
    z, sources = preparation.apply(x), preparation.sources
    if part.inputs is not None:
        z, sources = z[:, part.inputs], sources[part.inputs]
    explainers = [_Explainer(scorer) for scorer in part.scorers]

    by_input = np.mean([each.values(z) for each in explainers], axis=0)
    contributions = part.slope * _by_column(by_input, sources, x.shape[1])
    base = part.slope * float(np.mean([each.base for each in explainers])) + part.intercept
    outputs = part.slope * np.mean([_output(each, z) for each in part.scorers], axis=0)
    outputs += part.intercept
    _check_sum(base + contributions.sum(axis=1), outputs)
    errors = np.zeros_like(contributions)
    found = TreeExplanation(model.schema, x, base, outputs, contributions, errors, part.scale)

    if interactions and can_pair(model):
        blocks = []
        for at in range(0, len(z), BLOCK_ROWS):
            yield Progress(0.3 + 0.7 * at / len(z), "Working out how columns interact")
            pairs = np.mean([each.pairs(z[at : at + BLOCK_ROWS]) for each in explainers], axis=0)
            for _ in range(2):
                pairs = _by_column(pairs, sources, x.shape[1]).swapaxes(1, 2)
            blocks.append(part.slope * pairs)
        paired = np.concatenate(blocks)
        _check_sum(paired.sum(axis=2), contributions)
        found = replace(found, interactions=paired)
    yield Progress(1.0, "Done", found)


class _Explainer:
    """A TreeExplainer that is safe while other threads train or predict."""

    def __init__(self, scorer: Trees | SymmetricTrees) -> None:
        self._guard = catboost_alone if isinstance(scorer, SymmetricTrees) else nullcontext
        with self._guard():
            booster = scorer.booster.copy() if isinstance(scorer, Trees) else scorer.booster
            self._shap = library("shap").TreeExplainer(booster)

    @property
    def base(self) -> float:
        """Known once `values` has run."""
        return float(np.squeeze(self._shap.expected_value))

    def values(self, z: Floats) -> Floats:
        with self._guard():
            # The sums are checked afterwards, against bccore's own output.
            return self._shap.shap_values(z.astype(np.float32), check_additivity=False).astype(
                float
            )

    def pairs(self, z: Floats) -> Floats:
        with self._guard():
            return self._shap.shap_interaction_values(z.astype(np.float32)).astype(float)


def _output(scorer: Trees | SymmetricTrees, z: Floats) -> Floats:
    """The plain sum over the trees, which for a forest is the share behind its score."""
    return (replace(scorer, votes=False) if isinstance(scorer, Trees) else scorer).score(z)


def _by_column(values: Floats, sources: Ints, columns: int) -> Floats:
    """Adds up the last axis, from the model's inputs to the columns that they were made from."""
    summed = np.zeros((*values.shape[:-1], columns))
    np.add.at(summed.T, sources, values.T)
    return summed


def _check_sum(sums: Floats, totals: Floats) -> None:
    if not np.allclose(sums, totals, rtol=0, atol=LARGEST_GAP):
        raise BccoreError(
            "shap's values do not add up to the output of these trees, so they are not given.",
            "The explanation of the calibrated risk does not depend on them.",
        )
