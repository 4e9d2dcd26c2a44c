"""The CatBoost + MLP paper: a network on WDBC, with and without CatBoost and ANOVA selection."""

from dataclasses import replace

import numpy as np

from bccore.arrays import Floats
from bccore.compute.progress import Progress, Steps
from bccore.compute.workers import Workers
from bccore.evaluation.influence import Sampling
from bccore.models.recipe import Recipe
from bccore.studies import protocols, published
from bccore.studies.experiments import Experiment, Finished, cited_row, over_splits, run_experiments
from bccore.studies.study import Note, Reproduction, Row, Study

HEADLINE = ("wdbc", "anova", "catboost-mlp", "accuracy")
SPLITS = 100
KEPT_FEATURES = 25  # as many as pass the paper's F test at the 5% level

_ALL = Recipe(models=("mlp", "catboost-mlp"), transform="none")
RECIPES = {"all-features": _ALL, "anova": replace(_ALL, select="anova", features=KEPT_FEATURES)}
EXPERIMENTS = tuple(
    Experiment(
        "wdbc", scenario, recipe, protocols.CATBOOST_MLP_METRICS, protocols.catboost_mlp, SPLITS
    )
    for scenario, recipe in RECIPES.items()
)

Arm = tuple[Finished, str]  # an experiment, and one of its models


def run(workers: Workers) -> Steps[Reproduction]:
    last, (anova, plain) = yield from run_experiments(
        EXPERIMENTS, published.CATBOOST_MLP, HEADLINE, workers
    )
    gains = (
        *(gain("gain-from-anova", (anova, model), (plain, model)) for model in _ALL.models),
        gain("gain-from-catboost", (anova, "catboost-mlp"), (anova, "mlp")),
    )
    yield Progress(1, "Done", replace(last, rows=last.rows + gains))


def gain(scenario: str, after: Arm, before: Arm) -> Row:
    """A difference in accuracy, paired by split in one column and by patient in the other."""
    row = cited_row(("wdbc", scenario, after[1], "accuracy_gain"), published.CATBOOST_MLP)
    row = over_splits(row, list(_accuracies(*after) - _accuracies(*before)))
    sampling = Sampling(after[0].comparison.observed)
    return replace(row, honest=sampling.wald(sampling.mean(_right(*after) - _right(*before))))


def _accuracies(finished: Finished, model: str) -> Floats:
    return np.array([split[model, "accuracy"] for split in finished.figures], dtype=float)


def _right(finished: Finished, model: str) -> Floats:
    """How often each patient is classed correctly."""
    metrics = finished.comparison.results[model].metrics()
    return (metrics.confusion.positive == metrics.observed.labels).mean(axis=0)


STUDY = Study(
    title="CatBoost + MLP",
    citation="Srinivasu et al. (2024). Scientific Reports 14:28674, "
    "doi:10.1038/s41598-024-79620-8.",
    claim="A neural network fed by CatBoost, after ANOVA selection, is 99.3% accurate for "
    "malignancy, 2.7 points above the network alone.",
    protocol="A random 70/10/20 split into training, validation and 114 test rows. CatBoost is "
    "fitted on the training rows, and its scores for those same rows feed the network. The figure "
    f"is the mean of {SPLITS} random splits.",
    validation="Malignancy, by 5-fold cross-validation of all 569 rows, with selection inside the "
    "fold. The network learns from CatBoost's scores for rows that CatBoost has not seen. Risks "
    "are calibrated, and 50% or more counts as positive.",
    gaps=(
        Note(
            "99.3% cannot occur on 114 test rows",
            "No error gives 100% and one gives 99.1%. The figure may come from other rows, or be "
            "an average; the text does not say.",
        ),
        Note(
            "The gains are a few patients in one split",
            "0.013, 0.027 and 0.040 are about 1.5, 3 and 4.5 of 114 patients. The paper reports a "
            "single round; the spread here shows what another split can give.",
        ),
        Note(
            "CatBoost has no category to work on",
            "The paper brings it in for categorical features, and all 30 of this table's are "
            "numbers. On its own training rows it also partly remembers the labels, so the network "
            "trusts it too much.",
        ),
    ),
    left_open=(
        "Tables 4 and 5 were not in the text at hand. Only the figures that its prose quotes are "
        "cited.",
        f"How many features ANOVA keeps, and on which rows. Here it keeps the best {KEPT_FEATURES} "
        "on the training rows, which is how many are significant at 5% in the whole table.",
        "What CatBoost hands on. Here it is its log-odds, beside the scaled columns.",
        "The network and CatBoost's settings, which here are bccore's. The validation rows choose "
        f"the best of {protocols.CATBOOST_MLP_EPOCHS} epochs.",
        "Whether the gain from CatBoost was measured after ANOVA. Here it is.",
    ),
    labels={
        "all-features": "All 30 features",
        "anova": "ANOVA selection",
        "gain-from-anova": "Gain from ANOVA",
        "gain-from-catboost": "Gain from CatBoost",
        "accuracy_gain": "Gain in accuracy",
    },
    headline=HEADLINE,
    run=run,
)
