"""One split of each paper's protocol, flaws included. Nothing here may inform a patient's risk."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bccore.arrays import Bools, Floats, squared_distances
from bccore.compute.libraries import library
from bccore.data.splits import Split
from bccore.models.learners.base import Training
from bccore.models.learners.networks import mlp_epochs
from bccore.models.learners.trees import fit_adaboost, fit_catboost, fit_forest
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Trainer, candidates
from bccore.studies.experiments import Cohort, Figures, judge
from bccore.studies.published import BOX_COX_METRICS

BOX_COX_SPLIT_SEED = 42  # not printed, but it gives the paper's 672 alive and 133 dead
BOX_COX_TREES = {"n_estimators": 146, "random_state": 16, "n_jobs": 1}
EVENT_IN_FILE = {"seer": "Dead", "coimbra": 2, "gamma": "Yes"}

AUGMENTATION_TEST_ROWS = {False: 121, True: 67}  # benign and malignant
AUGMENTATION_METRICS = ("accuracy", "sensitivity", "ppv", "f1", "fdr", "mcc", "balanced_accuracy")

CATBOOST_MLP_METRICS = ("accuracy", "ppv", "sensitivity", "f1", "mcc", "dor", "auc")
CATBOOST_MLP_EPOCHS = 30


def box_cox(event: object, cohort: Cohort, recipe: Recipe, split: int) -> Figures:
    """Every column of the file is a predictor, and all rows are transformed before the split."""
    frame = cohort.table.frame
    labels = (frame.iloc[:, -1] == event).to_numpy()
    x = np.column_stack([_transformed(frame[name], recipe) for name in frame.columns[:-1]])
    train, test = library("sklearn.model_selection").train_test_split(
        np.arange(len(x)), test_size=0.2, random_state=BOX_COX_SPLIT_SEED + split
    )
    rows, outcomes = x[train], labels[train]
    if recipe.resample == "smote":
        # imbalanced-learn gives new rows the table's type, and the paper's table is of integers.
        table = rows.astype(int) if (rows % 1 == 0).all() else rows
        smote = library("imblearn.over_sampling").SMOTE(random_state=BOX_COX_SPLIT_SEED + split)
        rows, outcomes = smote.fit_resample(table, outcomes)

    figures: Figures = {}
    for model, odds in _box_cox_scores(rows, outcomes, x[test], recipe.models).items():
        swapped = judge(odds > 0, labels[test], 0.5)  # as the paper's precision and F1 must be
        figures |= {(model, metric): swapped[metric].estimate for metric in BOX_COX_METRICS}
        figures[model, "auc"] = judge(labels[test], odds, 0)["auc"].estimate
    return figures


def _transformed(column: Any, recipe: Recipe) -> Floats:
    if column.dtype == float:
        values = column.to_numpy()
    else:
        values = np.unique(column.astype(str), return_inverse=True)[1].astype(float)
        if recipe.transform_on != "all":
            return values
        values += 1  # Box-Cox refuses the code 0
    if recipe.transform == "box-cox":
        stats = library("scipy.stats")
        return stats.boxcox(values)[0] if recipe.lam is None else stats.boxcox(values, recipe.lam)
    return np.log1p(values) if recipe.transform == "log1p" else values


def _box_cox_scores(
    rows: Floats, labels: Bools, test: Floats, models: tuple[str, ...]
) -> dict[str, Floats]:
    """Above 0 where a model calls the event."""
    ensemble, linear = library("sklearn.ensemble"), library("sklearn.linear_model")
    # The default solver stops short on unscaled columns, at a point that depends on the machine.
    logistic = linear.LogisticRegression(solver="newton-cholesky").fit(rows, labels)
    scores = {
        "logistic": logistic.decision_function(test),
        "svm": library("sklearn.svm").SVC().fit(rows, labels).decision_function(test),
    }
    members = {
        "random-forest": ensemble.RandomForestClassifier(**BOX_COX_TREES),
        "xgboost": library("xgboost").XGBClassifier(**BOX_COX_TREES),
    }
    if "stacking" in models:
        stack = ensemble.StackingClassifier(list(members.items()), cv=5).fit(rows, labels)
        scores["stacking"], members = stack.decision_function(test), stack.named_estimators_
    else:
        members = {name: member.fit(rows, labels) for name, member in members.items()}
    scores |= {name: member.predict_proba(test)[:, 1] - 0.5 for name, member in members.items()}
    scores["voting"] = scores["random-forest"] + scores["xgboost"]
    return {model: scores[model] for model in models}


def augmentation_trainer(encoded: EncodedData, recipe: Recipe, split: int) -> Trainer:
    """A random split with as many benign and malignant test rows as the paper's."""
    rng, labels = np.random.default_rng(split), encoded.observed.labels
    held = np.zeros(len(labels), dtype=bool)
    for label, count in AUGMENTATION_TEST_ROWS.items():
        held[rng.choice(np.flatnonzero(labels == label), count, replace=False)] = True
    part = Split(np.flatnonzero(~held), np.flatnonzero(held))
    return Trainer(encoded, part, replace(recipe, seed=split))


def augmentation(cohort: Cohort, recipe: Recipe, split: int) -> Figures:
    """kNN and the SVM keep whichever setting does best on the test rows."""
    trainer = augmentation_trainer(EncodedData.of(cohort.data), recipe, split)
    (rows, test), scale = trainer.prepared(), trainer.learned()[0].scale
    truth = cohort.data.observed.labels[trainer.split.scored]

    def luckiest(calls: Iterable[Bools]) -> Bools:
        return max(calls, key=lambda called: (called == truth).sum())

    nearest = squared_distances(test * scale, rows.z * scale).argsort(axis=1)[:, :100]
    votes = rows.labels[nearest].cumsum(axis=1) / np.arange(1, 101)
    bayes = library("sklearn.naive_bayes").GaussianNB().fit(rows.z, rows.labels > 0)
    calls = {
        "adaboost": fit_adaboost(rows, **_settings(recipe, "adaboost")).score(test) > 0,
        "knn": luckiest(votes.T > 0.5),
        "naive-bayes": bayes.predict(test),
        "random-forest": fit_forest(rows, **_settings(recipe, "random-forest")).score(test) > 0,
        "svm": luckiest(_svm_grid_calls(rows, test)),
    }
    return _figures(truth, calls, 0.5, AUGMENTATION_METRICS)


def _svm_grid_calls(rows: Training, test: Floats) -> Iterable[Bools]:
    within, between = squared_distances(rows.z, rows.z), squared_distances(test, rows.z)
    gamma = None
    for setting in candidates("svm", Recipe(search="papers")):
        if setting["gamma"] != gamma:
            gamma = setting["gamma"]
            kernel, test_kernel = np.exp(-gamma * within), np.exp(-gamma * between)
        svm = library("sklearn.svm").SVC(C=setting["cost"], kernel="precomputed")
        yield svm.fit(kernel, rows.labels > 0).predict(test_kernel)


def catboost_mlp(cohort: Cohort, recipe: Recipe, split: int) -> Figures:
    """The network learns from CatBoost's scores for the very rows that CatBoost was fitted on."""
    labels = cohort.data.observed.labels
    shuffled = np.random.default_rng(split).permutation(len(labels))
    train, validation, test = np.split(shuffled, [round(len(labels) * at) for at in (0.7, 0.8)])
    part = Split(np.sort(train), np.append(validation, test))
    rows, scored = Trainer(
        EncodedData.of(cohort.data), part, replace(recipe, seed=split)
    ).prepared()
    network = _settings(recipe, "mlp") | {"epochs": CATBOOST_MLP_EPOCHS}
    signs = np.where(labels[validation], -1, 1)

    def at_best_epoch(rows: Training, scored: Floats) -> Floats:
        each = (fitted.score(scored) for fitted in mlp_epochs(rows, **network))
        best = min(each, key=lambda odds: np.logaddexp(0, signs * odds[: len(signs)]).sum())
        return best[len(signs) :]

    booster = fit_catboost(rows, **_settings(recipe, "catboost"))
    trained, held = (np.column_stack([z, booster.score(z)]) for z in (rows.z, scored))
    scores = {
        "mlp": at_best_epoch(rows, scored),
        "catboost-mlp": at_best_epoch(replace(rows, z=trained), held),
    }
    return _figures(labels[test], scores, 0, CATBOOST_MLP_METRICS)


def _settings(recipe: Recipe, model: str) -> dict[str, Any]:
    """As keywords for the model's own function, whose types are narrower."""
    return recipe.settings_of(model)


def _figures(
    truth: Bools, scores: Mapping[str, Floats | Bools], threshold: float, metrics: tuple[str, ...]
) -> Figures:
    judged = {model: judge(truth, each, threshold) for model, each in scores.items()}
    return {(model, name): judged[model][name].estimate for model in judged for name in metrics}
