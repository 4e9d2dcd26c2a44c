"""The Box-Cox paper: six models on SEER, a synthetic table and Coimbra."""

from dataclasses import replace
from functools import partial

from bccore.models.recipe import Recipe
from bccore.studies import protocols, published
from bccore.studies.experiments import Experiment, run_experiments
from bccore.studies.study import Note, Study

HEADLINE = ("seer", "box-cox-1", "stacking", "accuracy")
SINGLE_MODELS = ("logistic", "svm", "random-forest", "xgboost")
MODELS = (*SINGLE_MODELS, "voting", "stacking")
SPLITS, SEER_HEADLINE_SPLITS = 20, 10  # a split of SEER takes seconds

_LAMBDAS = (0.0, 0.5, 1.0)
SCENARIOS = {
    "untransformed": ("Untransformed", Recipe(transform="none")),
    "box-cox-mle": ("Box–Cox, λ by likelihood", Recipe(transform="box-cox")),
    **{
        f"box-cox-{lam:g}": (f"Box–Cox, λ = {lam:g}", Recipe(transform="box-cox", lam=lam))
        for lam in _LAMBDAS
    },
    "log1p": ("log(x+1)", Recipe(transform="log1p")),
    "smote": ("SMOTE", Recipe(transform="none", resample="smote")),
    **{
        f"box-cox-{lam:g}-all": (
            f"All columns, λ = {lam:g}",
            Recipe(transform="box-cox", lam=lam, transform_on="all", encoding="label"),
        )
        for lam in _LAMBDAS
    },
}


def experiment(
    dataset: str, scenario: str, splits: int, models: tuple[str, ...] = MODELS
) -> Experiment:
    recipe = replace(SCENARIOS[scenario][1], models=models)
    protocol = partial(protocols.box_cox, protocols.EVENT_IN_FILE[dataset])
    metrics = (*published.BOX_COX_METRICS, "auc")
    papers_rows = dataset != "gamma"
    return Experiment(dataset, scenario, recipe, metrics, protocol, splits, papers_rows)


EXPERIMENTS = (
    *(
        experiment("seer", scenario, SEER_HEADLINE_SPLITS if scenario in HEADLINE else 1)
        for scenario in SCENARIOS
    ),
    *(
        experiment("gamma", scenario, SPLITS, SINGLE_MODELS)
        for scenario in ("untransformed", "box-cox-mle", "box-cox-0.5", "box-cox-1")
    ),
    experiment("coimbra", "box-cox-mle", SPLITS),
)

STUDY = Study(
    title="Box–Cox",
    citation="Machine Learning Techniques Improving the Box–Cox Transformation in Breast Cancer "
    "Prediction.",
    claim="Box–Cox with λ = 1 raises a stacked model's accuracy for death in SEER from 90.56% to "
    "94.53%.",
    protocol="Every column of the file is a predictor, SEER's Survival Months too. Categories are "
    "label-encoded, nothing is scaled, and all rows are transformed before one 80/20 split. The "
    "forest and XGBoost have 146 trees and seed 16. The spread is over other random splits; on "
    "SEER it is computed for λ = 1 only.",
    validation="The same outcome (in SEER, dead at last follow-up) without Survival Months, by "
    "5-fold cross-validation with every step inside the fold. The models have bccore's settings "
    "and are calibrated, and a risk of 50% or more counts as positive.",
    gaps=(
        Note(
            "The baseline reproduces; the gain from λ does not",
            "Box–Cox with λ = 1 only subtracts 1, and no transform that keeps the order of values "
            "changes the splits that a tree can make. In the paper, all six models gain the same "
            "20 of 805 test patients from λ by likelihood to λ = 0.5. Nothing in its methods "
            "accounts for that.",
        ),
        Note(
            "Follow-up time is among the predictors",
            "Survival Months is short because a patient died, and is unknown on the day of a "
            "prediction. This is most of the gap between the reproduced and the honest figures, "
            "and shows best in the AUC.",
        ),
        Note(
            "Accuracy starts high",
            "3,408 of the 4,024 patients were alive, so calling everyone alive is 84.7% accurate.",
        ),
        Note(
            "Precision and F1 have truth and prediction swapped",
            "Only then do they follow from the paper's own confusion matrix. The reproduced column "
            "swaps them too; the honest one does not.",
        ),
        Note(
            "The small tables move with the split",
            "One patient is 4 points of accuracy among Coimbra's 24 test rows. The synthetic table "
            "is not the paper's, so only the pattern across λ can be compared.",
        ),
    ),
    left_open=(
        "The split. An unstratified one with seed 42 gives the paper's test counts for SEER, and "
        "is used for Coimbra too.",
        "The rule that labels the synthetic rows. bccore's gamma cohort stands in, and its figure "
        f"is the mean of {SPLITS} splits.",
        "“λ = None”, which is taken as λ by maximum likelihood. It is also used for Coimbra, whose "
        "λ is not given.",
        "The results for λ = 0 and for Box–Cox on all columns, which are described but not "
        "reported. Category codes start at 1 there.",
        "The settings of logistic regression and the SVM: scikit-learn's defaults, run to "
        "convergence.",
        "Scaling, which is not mentioned and not done. On Coimbra the SVM needs it.",
        "SMOTE's settings: 5 neighbours, with new values cut to whole numbers as in the file.",
        "Coimbra's size. The paper speaks of 166 people and 8 features; the public file has 116 "
        "and 9.",
    ),
    labels={scenario: label for scenario, (label, _) in SCENARIOS.items()},
    headline=HEADLINE,
    run=partial(run_experiments, EXPERIMENTS, published.BOX_COX, HEADLINE),
)
