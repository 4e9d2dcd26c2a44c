"""The gene-test paper: five genes predicted from METABRIC's clinical record, then classified."""

from dataclasses import replace
from functools import partial

import numpy as np

from bccore.cohorts.loading import load_dataset
from bccore.compute.progress import Progress, Steps, stage
from bccore.compute.workers import Workers
from bccore.genomics.analysis import GeneTest, run_gene_test
from bccore.genomics.columns import PAPERS_PANEL
from bccore.genomics.expression import adjusted_r_squared
from bccore.genomics.loading import GeneColumns, load_genes
from bccore.genomics.stages import FEATURE_SETS, Plan, learn_stages
from bccore.genomics.wording import PAPERS_R2
from bccore.models.training import EncodedData
from bccore.studies.experiments import LIKELIER_CLASS, cited_row, over_splits
from bccore.studies.published import Key, Published
from bccore.studies.study import Note, Reproduction, Row, Study
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.leaderboard import baseline

HEADLINE = ("metabric", "predicted", "stacking", "accuracy")
VARIANCE = ("metabric", "funnel", "pca", "explained_variance")
SPLITS = 10
METRICS = ("accuracy", "ppv", "sensitivity")
_TABLE_6 = {
    "random-forest": (0.90, 0.81, 0.48),
    "knn": (0.89, 0.80, 0.47),
    "svm": (0.91, 0.88, 0.49),
    "mlp": (0.95, 0.88, 0.51),
    "stacking": (0.98, 0.89, 0.52),
}
PUBLISHED: Published = {
    VARIANCE: (0.985, "Table 2"),
    **{("metabric", gene, "lasso", "r2"): (r2, "Table 5") for gene, r2 in PAPERS_R2.items()},
    **{
        ("metabric", "predicted", model, metric): (figure, "Table 6")
        for model, figures in _TABLE_6.items()
        for metric, figure in zip(METRICS, figures, strict=True)
    },
}
KEYS: tuple[Key, ...] = (
    *PUBLISHED,
    ("metabric", "predicted", "voting", "accuracy"),
    ("metabric", "clinical", "no-skill", "accuracy"),
    *(("metabric", name, "stacking", "auc") for name in FEATURE_SETS),
)


def run(workers: Workers) -> Steps[Reproduction]:
    rows = {key: cited_row(key, PUBLISHED) for key in KEYS}
    cited = Reproduction(tuple(rows.values()))
    yield Progress(0, "Reading the cohort", cited)
    data, fitter = load_dataset("metabric"), Fitter(workers)
    steps = run_gene_test(load_genes(data), Plan(PAPERS_PANEL), fitter)
    test = yield from stage(steps, 0, 0.6, "METABRIC: honest validation", cited)
    rows = {key: _validated(row, test) for key, row in rows.items()}

    so_far, doing = Reproduction(tuple(rows.values())), "METABRIC: the paper's protocol"
    table = load_genes(data, GeneColumns(subtypes=True))
    record = EncodedData.of(table.clinical)
    learn = partial(learn_stages, table, record, train=np.arange(len(record.x)))
    stages, funnel = learn(Plan(PAPERS_PANEL)), learn(Plan(pca=True)).funnel
    assert funnel is not None
    explained = float(funnel.variance[: len(funnel.panel)].sum())
    rows[VARIANCE] = replace(rows[VARIANCE], reproduced=explained)
    z = stages.preparation.apply(record.x)
    for name, gene in zip(PAPERS_PANEL, stages.panel, strict=True):
        key = ("metabric", name, "lasso", "r2")
        r2 = adjusted_r_squared(stages.models[gene], z, table.expression[gene].astype(float))
        rows[key] = replace(rows[key], reproduced=r2)

    predicted, splits = stages.predicted_dataset(table.clinical, record.x), []
    for seed in range(SPLITS):
        yield Progress(0.6 + 0.4 * seed / SPLITS, doing, so_far)
        recipe = replace(Plan(seed=seed).recipe, holdout=0.2, threshold=LIKELIER_CLASS)
        splits.append(compare(predicted, recipe, fitter).results)
    for key, row in rows.items():
        if row.scenario == "predicted":
            figures = [split[row.model].metrics()[row.metric].estimate for split in splits]
            rows[key] = over_splits(row, figures)
    yield Progress(1, "Done", Reproduction(tuple(rows.values())))


def _validated(row: Row, test: GeneTest) -> Row:
    if row.model == "pca":
        return row
    if row.model == "lasso":
        return replace(row, honest=next(g.r2 for g in test.genes if g.name == row.scenario))
    if row.model == "no-skill":
        return replace(row, honest=baseline(test.comparisons[row.scenario])[row.metric])
    result = test.comparisons[row.scenario].results[row.model]
    return replace(row, honest=result.metrics(LIKELIER_CLASS)[row.metric])


STUDY = Study(
    title="Gene test",
    citation="Gupta M, Gupta B, Budhiraja I, Garg D, Kotecha K, Iwendi C. The computer-assisted "
    "genetic test (CAGT). Human-centric Computing and Information Sciences.",
    claim="The clinical record predicts five genes with an R² of 0.87 to 0.98, and a stacked "
    "classifier on those predictions is 98% accurate.",
    protocol="The record includes the subtypes and receptor calls that come from the gene assay. "
    "The LASSO is fitted on all rows, and its adjusted R² is taken on those same rows. Its "
    f"predictions are then classified, and the figure is the mean of {SPLITS} random 80/20 splits.",
    validation="Death within 5 years, by 5-fold cross-validation with the paper's five genes. The "
    "record has no result of a gene assay, and the LASSO, the states and the classifiers all learn "
    "inside the fold. R² is on held-out rows, and a risk of 50% or more counts as positive.",
    gaps=(
        Note(
            "The R² does not reproduce under either protocol",
            "Even with the assay's own subtypes among the predictors, and judged on the rows that "
            "were fitted, the record says next to nothing about PIK3CA and TP53. They matter in "
            "breast cancer through mutation, which is not the same as expression.",
        ),
        Note(
            "98% accuracy cannot go with a recall of 52%",
            "The paper has 491 early deaths among 1,980 patients. Missing 48% of them is an error "
            "in 12% of all patients, so the accuracy could be 88% at most.",
        ),
        Note(
            "Predicted genes cannot know more than the record",
            "They are computed from it. The record itself, given to the same classifiers, shows "
            "how much is lost on the way.",
        ),
    ),
    left_open=(
        "The paper has 1,980 patients and 24,368 genes. The copy of METABRIC here has 1,904 and "
        "489, so its funnel cannot be expected to choose the same five.",
        "What is classified. The text says benign or malignant, and its table says survival under "
        "5 years. Here it is death within 5 years.",
        "Which 27 clinical columns are used. Here the follow-up, the vital status and the cause "
        "of death are never among them.",
        "How PCA, which ranks components, yields genes. Here each leading component gives the "
        "unused gene on which it loads most. That ignores the outcome, so outside this "
        "reproduction the funnel ends with PCA only if asked to.",
        "The split and the classifiers' settings, which here are bccore's, and the states' "
        "cut-offs, which here are the thirds of the training rows.",
    ),
    labels={
        **FEATURE_SETS,
        "funnel": "Five components of 18 genes",
        "pca": "PCA",
        "lasso": "LASSO",
        "voting": "Hard voting",
        "no-skill": "Calling everyone alive",
        "r2": "R²",
        "explained_variance": "Share of the variance",
    },
    headline=HEADLINE,
    run=run,
)
