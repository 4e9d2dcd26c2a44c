"""XGBoost's and CatBoost's own model formats, which each library promises to go on reading."""

from typing import Any

import msgspec
import numpy as np

from bccore.compute.libraries import catboost_alone, library
from bccore.models.learners.symmetric import read_symmetric_trees


def write_xgboost(booster: Any) -> bytes:
    return bytes(booster.save_raw("json"))


def read_xgboost(content: bytes) -> Any:
    learner = msgspec.json.decode(content)["learner"]
    _check_trees(learner)
    booster = library("xgboost").Booster()
    booster.load_model(bytearray(content))
    booster.set_param("nthread", 1)
    return booster


def write_catboost(booster: Any) -> bytes:
    # The public save_model writes only to a path; these are the same bytes.
    with catboost_alone():
        return bytes(booster._serialize_model())


def read_catboost(content: bytes) -> Any:
    read_symmetric_trees(content)  # which checks it
    with catboost_alone() as catboost:
        return catboost.CatBoost().load_model(blob=content)


def _check_trees(learner: dict[str, Any]) -> None:
    """XGBoost follows a file's positions without checking them, and a wrong one would crash it."""
    forest, about = learner["gradient_booster"]["model"], learner["learner_model_param"]
    trees = forest["trees"]
    sound = (
        learner["gradient_booster"]["name"] == "gbtree"
        and (about["num_class"], about["num_target"]) == ("0", "1")
        and forest["tree_info"] == [0] * len(trees)
        and forest["iteration_indptr"] == sorted(forest["iteration_indptr"])
        and (forest["iteration_indptr"][0], forest["iteration_indptr"][-1]) == (0, len(trees))
        and [tree["id"] for tree in trees] == list(range(len(trees)))
        and all(_is_tree(tree, int(about["num_feature"])) for tree in trees)
    )
    if not sound:
        raise ValueError("not a forest that bccore grows")


def _is_tree(tree: dict[str, Any], features: int) -> bool:
    left, right, columns, parents = (
        np.array(tree[key], dtype=np.int64)
        for key in ("left_children", "right_children", "split_indices", "parents")
    )
    splits = np.flatnonzero(left != -1)
    return (
        len(left) == int(tree["tree_param"]["num_nodes"]) == 2 * len(splits) + 1
        and tree["tree_param"]["size_leaf_vector"] == "1"
        and not any(tree["split_type"])
        and not tree["categories_nodes"]
        and bool((left[splits] > splits).all() and (right[splits] == left[splits] + 1).all())
        and bool(
            (parents[left[splits]] == splits).all() and (parents[right[splits]] == splits).all()
        )
        and bool(((columns >= 0) & (columns < features)).all())
    )
