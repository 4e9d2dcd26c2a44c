"""All that the gene test learns before a classifier, from one set of training rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.errors import BccoreError
from bccore.genomics.expression import GeneModel, fit_gene
from bccore.genomics.funnel import Funnel, Imputer, run_funnel
from bccore.genomics.table import Expression, GeneTable
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData
from bccore.preparation.columns import Preparation, fit_preparation
from bccore.preparation.schema import Schema

LARGEST_PANEL = 50
LARGEST_SHORTLIST = 1_000
CLASSIFIERS = ("random-forest", "knn", "svm", "mlp")
FEATURE_SETS = {
    "clinical": "Clinical record",
    "predicted": "Predicted genes",
    "states": "Predicted states",
    "measured": "Measured genes",
    "combined": "Clinical record + measured genes",
}


@dataclass(frozen=True)
class Plan:
    """Every choice that affects the gene test."""

    panel: tuple[str, ...] = ()  # empty: the funnel chooses, afresh in each fold
    sizes: tuple[int, int, int] = (120, 18, 5)  # after SVM-RFE, mutual information, and F or PCA
    folds: int = Recipe.folds
    repeats: int | None = None
    seed: int = Recipe.seed
    pca: bool = False  # the funnel's last step is the paper's

    def __post_init__(self) -> None:
        first, second, third = self.sizes
        if not first >= second >= third >= 1:
            raise BccoreError(
                f"The funnel cannot keep {first}, then {second}, then {third} genes.",
                "Each stage keeps at least one gene, and no more than the stage before.",
            )
        for size, most, what in (
            (len(self.panel) or third, LARGEST_PANEL, "A panel"),
            (second, LARGEST_SHORTLIST, "The funnel's second stage"),
        ):
            if size > most:
                raise BccoreError(f"{what} can have {most:,} genes at most, not {size:,}.")
        _ = self.recipe  # which checks the folds, repeats and seed

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            models=(*CLASSIFIERS, "voting", "stacking"),
            members=CLASSIFIERS,
            settings=(("voting", "hard", True),),
            select="none",
            folds=self.folds,
            repeats=self.repeats,
            seed=self.seed,
        )


@dataclass(frozen=True, eq=False)
class Stages:
    funnel: Funnel | None
    panel: Ints
    measured: Expression  # the panel in every patient, with gaps filled from the training rows
    preparation: Preparation  # of the clinical record
    models: Mapping[int, GeneModel]  # by position in the table: the panel, and any others asked for

    def features(self, name: str, x: Floats) -> Floats:
        """One of the feature sets that need only the encoded clinical rows."""
        z, models = self.preparation.apply(x), [self.models[gene] for gene in self.panel]
        columns = [m.predict(z) if name == "predicted" else m.likeliest_state(z) for m in models]
        return np.column_stack(columns).astype(float)

    def state_chances(self, gene: int, x: Floats) -> Floats:
        """Of each state, for encoded clinical rows. An unknown value's doubt is passed on."""
        return self.averaged(self.models[gene].probabilities, x)

    def averaged(self, answer: Callable[[Floats], Floats], x: Floats) -> Floats:
        """The `answer` to prepared rows, averaged over the likely values of any unknown."""
        prepare = self.preparation.apply_by_column
        answers = answer(prepare(x))
        for rows, drawn in self.preparation.draws(x):
            each = answer(prepare(drawn.reshape(-1, x.shape[1])))
            answers[rows] = each.reshape(len(drawn), len(rows), *each.shape[1:]).mean(axis=0)
        return answers

    def predicted_dataset(self, data: Dataset, x: Floats) -> Dataset:
        """These patients, with their predicted genes in place of the clinical record."""
        schema = panel_schema(len(self.panel))
        frame = schema.decode(self.features("predicted", x))
        return replace(data, frame=frame, columns=schema.columns)


def panel_schema(count: int) -> Schema:
    """Places in the panel, since each fold may fill them with other genes."""
    return Schema(tuple(Column(f"gene {at + 1}", "number") for at in range(count)), ((),) * count)


def learn_stages(
    table: GeneTable, clinical: EncodedData, plan: Plan, train: Ints, also: Ints | None = None
) -> Stages:
    """`also` names genes to predict beside the panel; no classifier sees them."""
    imputer, observed = Imputer(table.expression, train), clinical.observed.take(train)
    funnel = None if plan.panel else run_funnel(imputer, observed, plan.sizes, plan.pca)
    panel = funnel.panel if funnel else table.positions(plan.panel)
    preparation = fit_preparation(clinical.x[train], clinical.schema, plan.recipe)
    z = preparation.apply(clinical.x[train])
    models = {
        int(gene): fit_gene(
            z, table.expression[gene, train].astype(float), observed.groups, plan.seed
        )
        for gene in (panel if also is None else np.union1d(panel, also))
    }
    measured = imputer.filled(panel, np.arange(len(clinical.x)))
    return Stages(funnel, panel, measured, preparation, models)


def derive(name: str, x: Floats, stages: Mapping[bytes, Stages], train: Ints) -> Floats:
    """Every row's predictors in a feature set, as learned from these training rows."""
    learned = stages[train.tobytes()]
    if name == "combined":
        return np.hstack([x, learned.measured.T])
    return learned.measured.T.astype(float) if name == "measured" else learned.features(name, x)
