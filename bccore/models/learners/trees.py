"""Tree ensembles. XGBoost's tree builder grows the forest and Gentle AdaBoost too.

It runs outside Python's global lock, and gives all three one stored format.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bccore.arrays import Floats, in_blocks
from bccore.compute.libraries import catboost_alone, library
from bccore.models.learners.base import Training, soft_logit
from bccore.models.learners.symmetric import Splits, read_symmetric_trees

BINS = 64
BOOSTED_SHARE = 0.5  # of the rows, for each of AdaBoost's trees, as in R's ada package


@dataclass(frozen=True, eq=False)
class Trees:
    booster: Any  # an xgboost.Booster
    votes: bool  # the trees add up to a share of events, not to log-odds

    def score(self, z: Floats) -> Floats:
        if not len(z):
            return np.empty(0)
        total = self.booster.inplace_predict(
            z.astype(np.float32), predict_type="margin", validate_features=False
        ).astype(float)
        return soft_logit(total.clip(0, 1)) if self.votes else total


@dataclass(frozen=True, eq=False)
class SymmetricTrees:
    booster: Any  # a catboost.CatBoost

    def score(self, z: Floats) -> Floats:
        splits, scale, bias = self._as_arrays
        return scale * in_blocks(splits.total, z, len(splits.first_leaves)) + bias

    @cached_property
    def _as_arrays(self) -> tuple[Splits, float, float]:
        with catboost_alone():
            scale, bias = self.booster.get_scale_and_bias()
            return read_symmetric_trees(bytes(self.booster._serialize_model())), scale, bias


def fit_forest(rows: Training, trees: int, depth: int, leaf_rows: int) -> Trees:
    """Each tree sees 63% of the rows, and each split the square root of the columns.

    Least squares on a 0/1 label chooses the same splits as the Gini index.
    """
    columns = rows.z.shape[1]
    parameters = {
        "objective": "reg:squarederror",
        "num_parallel_tree": trees,
        "max_depth": depth,
        "min_child_weight": leaf_rows or max(1, np.sqrt(len(rows.z)) / 4),
        "subsample": 0.632,
        "colsample_bynode": min(1.0, (round(np.sqrt(columns)) + 0.5) / columns),
        "eta": 1,
        "lambda": 0,
        "base_score": rows.event_rate,
    }
    return Trees(_grow(rows, parameters, 1), votes=True)


def fit_xgboost(rows: Training, trees: int, depth: int, learning_rate: float) -> Trees:
    parameters = {
        "objective": "binary:logistic",
        "max_depth": depth,
        "eta": learning_rate,
        "lambda": 5,
        "subsample": 0.8,
        "colsample_bytree": min(1.0, max(0.5, 6 / rows.z.shape[1])),
        "base_score": rows.event_rate,
    }
    return Trees(_grow(rows, parameters, trees), votes=False)


def fit_adaboost(rows: Training, trees: int, depth: int, learning_rate: float) -> Trees:
    """Gentle AdaBoost (Friedman, Hastie and Tibshirani 2000).

    A Newton step on the exponential loss is their weighted least-squares tree. With these labels
    and weights, XGBoost's own Tweedie loss of power 1.5 is that loss, in twice their score.
    """
    weights = (1 - rows.labels).clip(1e-6)
    parameters = {
        "objective": "reg:tweedie",
        "tweedie_variance_power": 1.5,
        "max_depth": depth,
        "eta": learning_rate,
        "lambda": 0,
        "min_child_weight": min(1, len(rows.z) / 100),
        "subsample": BOOSTED_SHARE,
        "base_score": 1,
    }
    return Trees(
        _grow(replace(rows, labels=rows.labels / weights), parameters, trees, weights), votes=False
    )


def fit_catboost(rows: Training, trees: int, depth: int, learning_rate: float) -> SymmetricTrees:
    parameters = {
        "loss_function": "CrossEntropy",
        "iterations": trees,
        "depth": depth,
        "learning_rate": learning_rate,
        "border_count": BINS // 2,
        "boosting_type": "Plain",
        "bootstrap_type": "No",
        "boost_from_average": True,
        "leaf_estimation_iterations": 1,
        "rsm": min(1.0, max(0.3, 8 / rows.z.shape[1])),
        "metric_period": trees,
        "random_seed": rows.seed,
        "thread_count": 1,
        "allow_writing_files": False,
        "logging_level": "Silent",
    }
    z = np.asfortranarray(rows.z, dtype=np.float32)
    with catboost_alone() as catboost:
        booster = catboost.CatBoost(parameters)
        # `fit` would end by working out importances, on every core, and nothing reads them.
        booster.get_feature_importance = lambda **_: None
        booster.fit(catboost.Pool(z, rows.labels, thread_count=1))
        del booster.get_feature_importance
    return SymmetricTrees(booster)


def _grow(
    rows: Training, parameters: dict[str, Any], rounds: int, weights: Floats | None = None
) -> Any:
    xgboost = library("xgboost")
    matrix = xgboost.DMatrix(rows.z, rows.labels, weight=weights, nthread=1)
    fixed = {"tree_method": "hist", "max_bin": BINS, "nthread": 1, "seed": rows.seed}
    booster = xgboost.Booster(parameters | fixed, [matrix])
    # Every round would check the columns' names again, which takes as long as a small tree.
    booster._assign_dmatrix_features = lambda _: None
    for index in range(rounds):
        booster.update(matrix, index)
    del booster._assign_dmatrix_features
    return booster.reset()  # lets go of the training rows
