"""The part of a recipe that says how rows are prepared."""

from dataclasses import dataclass
from typing import Literal

# The command line takes its choices from these, so this module imports no library.
Transform = Literal["auto", "none", "box-cox", "yeo-johnson", "log1p"]
SelectionMethod = Literal["auto", "none", "anova", "mutual-info", "svm-rfe"]
Resampling = Literal["none", "smote", "borderline-smote", "adasyn", "undersample", "augment"]

RESAMPLINGS = {
    "none": "None",
    "smote": "SMOTE",
    "borderline-smote": "Borderline-SMOTE",
    "adasyn": "ADASYN",
    "undersample": "Under-sampling",
    "augment": "Augmentation",
}
SELECTIONS = {
    "auto": "Automatic",
    "none": "None",
    "anova": "ANOVA F",
    "mutual-info": "Mutual information",
    "svm-rfe": "SVM-RFE",
}


@dataclass(frozen=True)
class PreparationRecipe:
    transform: Transform = "auto"
    lam: float | None = None  # λ; None: by maximum likelihood, for each column
    transform_on: Literal["continuous", "chosen", "all"] = "continuous"
    transform_columns: tuple[str, ...] = ()
    clip: float = 0.0  # the share of each tail that is pulled in
    encoding: Literal["one-hot", "label"] = "one-hot"
    select: SelectionMethod = "auto"
    features: int = 10

    resample: Resampling = "none"
    noise: float = 0.05
    scaling: float = 0.10
    mixing: float = 0.10
    copies: int = 3

    seed: int = 0

    @property
    def selects(self) -> bool:
        return self.select not in ("auto", "none")
