from dataclasses import replace

import numpy as np
from scipy.special import expit

from bccore.evaluation.paired import Paired
from bccore.validation.crossfit import compare
from bccore.validation.recommendation import recommend
from tests.tables import dataset, patients, quick


def scored_by(signals, rows=400, overconfident=()):
    """A comparison of fixed risks, whose models follow the outcome by these amounts."""
    comparison = compare(dataset(patients(rows)), quick(models=tuple(signals), holdout=0.5))
    labels = comparison.design.all_observed.labels[comparison.design.scored]
    common, *own = np.random.default_rng(0).normal(size=(len(signals) + 1, 1, len(labels)))
    results = {}
    for (name, result), noise in zip(comparison.results.items(), own, strict=True):
        marker = 0.9 * common + 0.44 * noise + signals[name] * (labels - 0.5)
        odds = max(signals[name], 0.1) * marker * (6 if name in overconfident else 1) - 0.5
        results[name] = replace(result, held_out=expit(odds), _measured={})
    return replace(comparison, results=results)


def test_the_average_stands_against_the_winner_of_a_close_race():
    found = recommend(scored_by({"logistic": 0.6, "knn": 1.25, "average": 1.0}))
    assert (found.model, found.best) == ("average", "knn")
    assert "equation" not in found.sentence


def test_a_measurably_better_model_displaces_it():
    assert recommend(scored_by({"knn": 2.0, "average": 1.0})).model == "knn"


def test_a_regression_that_is_as_good_is_pointed_out():
    found = recommend(scored_by({"logistic": 1.1, "average": 1.0}))
    assert found.model == "average"
    assert "Logistic regression is about as good" in found.sentence


def test_better_ranking_does_not_make_up_for_wrong_risks():
    comparison = scored_by({"logistic": 1.0, "knn": 1.15}, rows=4000, overconfident=["knn"])
    logistic, knn = (result.metrics() for result in comparison.results.values())
    assert Paired(knn, logistic).auc_difference.lower > 0
    assert recommend(comparison).model == "logistic"


def test_without_the_average_the_simplest_is_taken_only_if_it_is_close():
    assert recommend(scored_by({"logistic": 1.0, "knn": 1.02})).model == "logistic"
    assert recommend(scored_by({"logistic": 1.0, "knn": 1.8}, rows=100)).model == "knn"


def test_without_skill_nothing_is_recommended():
    found = recommend(scored_by({"logistic": 0.0, "average": 0.0}))
    assert (found.model, found.shown) == (None, "average")
    assert "none should be relied on" in found.sentence
