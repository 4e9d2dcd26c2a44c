"""The augmentation paper: five models on WDBC, with and without synthetic training rows."""

from dataclasses import replace
from functools import partial

from bccore.models.recipe import Recipe
from bccore.studies import protocols, published
from bccore.studies.experiments import Experiment, run_experiments
from bccore.studies.study import Note, Study

HEADLINE = ("wdbc", "augmented", "svm", "accuracy")
SPLITS = 20

ORIGINAL = Recipe(
    transform="none",
    models=("adaboost", "knn", "naive-bayes", "random-forest", "svm"),
    # A setting that is given here is not tuned.
    settings=(
        ("adaboost", "trees", 100),
        ("adaboost", "depth", 14),
        ("adaboost", "learning_rate", 0.1),
        ("random-forest", "trees", 500),
        ("random-forest", "depth", 16),
        ("random-forest", "leaf_rows", 1),
    ),
    tune=True,
)
RECIPES = {"original": ORIGINAL, "augmented": replace(ORIGINAL, resample="augment")}
EXPERIMENTS = tuple(
    Experiment(
        "wdbc", scenario, recipe, protocols.AUGMENTATION_METRICS, protocols.augmentation, SPLITS
    )
    for scenario, recipe in RECIPES.items()
)

STUDY = Study(
    title="Augmentation",
    citation="Acet A, Akkaya AE (2026). Performance Analysis of Machine Learning Algorithms on "
    "Wisconsin Diagnostic Breast Cancer Data Set Enriched with Data Augmentation Technique. "
    "IJAMEC 14(2):70–80, doi:10.58190/ijamec.2026.171.",
    claim="Making the training rows four times as many raises an SVM's accuracy for malignancy "
    "from 98.94% to 99.47%.",
    protocol="381 training rows and 188 test rows, 67 of them malignant. Noise, scaling and "
    "operations between features each add a copy of the training rows. k, γ and the cost are "
    f"chosen on the test rows. The figure is the mean of {SPLITS} random splits.",
    validation="Malignancy, by 5-fold cross-validation of all 569 rows. Augmentation, scaling and "
    "the tuning of kNN, naive Bayes and the SVM (on bccore's shorter grids) happen inside the "
    "fold. Risks are calibrated, and 50% or more counts as positive.",
    gaps=(
        Note(
            "The gain is one patient",
            "98.94% is 2 errors among 188 test rows and 99.47% is 1. The choice of split moves "
            "the figure by more than that. The paper rightly augments the training rows only.",
        ),
        Note(
            "Settings are chosen on the test rows",
            "The best of 100 values of k is reported on the rows that chose it, which flatters it. "
            "The honest column chooses within the training rows.",
        ),
        Note(
            "kNN needs scaled columns",
            "Unscaled, distance is mostly a matter of area. The honest column scales, which can "
            "lift kNN above the paper's protocol.",
        ),
        Note(
            "Its AUC is balanced accuracy",
            "The paper defines AUC as the mean of sensitivity and specificity at one threshold, "
            "so it is listed here under that name.",
        ),
    ),
    left_open=(
        "The split, of which only the counts are given.",
        "Tables 2 and 3 were not in the text at hand. Only the figures that its prose quotes are "
        "cited.",
        "The operations between features. Here a value moves up to 10% of the way to what its most "
        "correlated column predicts.",
        "The rows on which the SVM's grid is judged. No third set is described, so here they are "
        "the test rows, as for k. The cost, printed as “20-25”, is read as 2⁰ to 2⁵.",
        "Scaling. kNN is unscaled, as its low published sensitivity suggests; the SVM is scaled.",
        "The Laplace correction, which does nothing to continuous columns. Naive Bayes is "
        "Gaussian.",
        "The paper used R. Here XGBoost grows the trees of Gentle AdaBoost and of the forest.",
    ),
    labels={
        "original": "Original rows",
        "augmented": "Augmented ×4",
        "balanced_accuracy": "Balanced accuracy (its “AUC”)",
    },
    headline=HEADLINE,
    run=partial(run_experiments, EXPERIMENTS, published.AUGMENTATION, HEADLINE),
)
