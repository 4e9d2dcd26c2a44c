"""The default comparison against PyCaret, and against the same estimators in plain scikit-learn."""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import bccore
from bccore.cohorts.loading import load_dataset
from bccore.data.roles import Roles
from bccore.models.learners import kernels, trees
from bccore.models.recipe import Recipe
from bccore.validation.crossfit import compare
from benchmarks.measuring import BCCORE, heading, line, process, seconds

COHORTS = ("wdbc", "seer")
PEER = ("pycaret==3.3.2", "xgboost-cpu<3", "catboost")


def against_pycaret(folder, options):
    """PyCaret has no censoring weights, so AUCs are compared on SEER's plain status."""
    python = options.pycaret or _install_pycaret(folder)
    heading("PyCaret", "cohort", "bccore", "PyCaret", "ratio", "best AUC", "PyCaret's")
    for cohort in COHORTS:
        comparison = bccore.compare(cohort, yes_no=True)
        data, risks = comparison.data, comparison.predictions()
        table = data.frame[[column.name for column in data.predictors]]
        table = table.assign(label=data.observed.labels.astype(int), fold=risks.fold.astype(int))
        table.to_csv(folder / "peer.csv", index=False)
        # PyCaret reports the mean of the folds' AUCs.
        best = max(
            np.mean(
                [roc_auc_score(table.label[f.index], f[name]) for _, f in risks.groupby("fold")]
            )
            for name in comparison.results
        )
        theirs = process(
            python, Path(__file__).with_name("pycaret_peer.py"), "peer.csv", cwd=folder
        )
        ours = process(*BCCORE, "compare", cohort)
        ratio = f"{theirs.seconds / ours.seconds:.1f}×"
        line(cohort, ours, theirs, ratio, f"{best:.4f}", theirs.output.split()[-1])


def against_scikit_learn(folder, options):
    """The ten models that have a library estimator, with both sides' imports and workers warm."""
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    heading("Plain scikit-learn", "cohort", "bccore", "scikit-learn", "ratio")
    for cohort in COHORTS:
        data = load_dataset(cohort, Roles(yes_no=True))
        x, y = data.frame[[column.name for column in data.predictors]], data.observed.labels
        estimators = _estimators(data)
        recipe = Recipe(models=tuple(estimators))
        folds = PredefinedSplit(pd.factorize(compare(data, recipe).predictions().fold)[0])

        def plain(estimators=estimators, x=x, y=y, folds=folds):
            for estimator in estimators.values():
                cross_val_predict(estimator, x, y, cv=folds, method="predict_proba", n_jobs=2)

        with warnings.catch_warnings(action="ignore"):
            plain()
            theirs = seconds(plain, 3)
        ours = seconds(lambda data=data, recipe=recipe: compare(data, recipe), 3)
        line(cohort, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×")


def _estimators(data):
    from catboost import CatBoostClassifier
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import StackingClassifier, VotingClassifier
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.svm import SVC, LinearSVC
    from xgboost import XGBClassifier, XGBRFClassifier

    named = {k: [c.name for c in data.predictors if c.kind == k] for k in ("number", "category")}
    prepare = make_column_transformer(
        (StandardScaler(), named["number"]),
        (OneHotEncoder(drop="if_binary", sparse_output=False), named["category"]),
    )
    rows, width = int(0.65 * len(data)), prepare.fit_transform(data.frame).shape[1]
    own = {name: Recipe().settings_of(name) for name in Recipe().resolved(data).models}
    forest, boost, cat, mlp = (own[n] for n in ("random-forest", "xgboost", "catboost", "mlp"))
    hist = {"max_bin": trees.BINS, "n_jobs": 1}
    svm = {"C": own["svm"]["cost"], "class_weight": "balanced"}
    steps = {
        "logistic": [LogisticRegression(C=1 / own["logistic"]["penalty"])],
        "naive-bayes": [GaussianNB(var_smoothing=own["naive-bayes"]["smoothing"])],
        "knn": [KNeighborsClassifier(round(min(2 * rows**0.5, rows / 12)))],
        "svm": [SVC(gamma=0.12 / width, **svm)]
        if len(data) <= kernels.EXACT_SVM_ROWS
        else [
            Nystroem(gamma=0.12 / width, n_components=kernels.SVM_LANDMARKS),
            LinearSVC(dual=False, tol=1e-2, **svm),
        ],
        "random-forest": [
            XGBRFClassifier(
                n_estimators=forest["trees"],
                max_depth=forest["depth"],
                objective="reg:squarederror",
                min_child_weight=rows**0.5 / 4,
                subsample=0.632,
                colsample_bynode=width**-0.5,
                **hist,
            )
        ],
        "xgboost": [
            XGBClassifier(
                n_estimators=boost["trees"],
                max_depth=boost["depth"],
                learning_rate=boost["learning_rate"],
                reg_lambda=5,
                subsample=0.8,
                colsample_bytree=0.5,
                **hist,
            )
        ],
        "catboost": [
            CatBoostClassifier(
                iterations=cat["trees"],
                depth=cat["depth"],
                learning_rate=cat["learning_rate"],
                border_count=trees.BINS // 2,
                bootstrap_type="No",
                leaf_estimation_iterations=1,
                rsm=0.3,
                thread_count=1,
                allow_writing_files=False,
                silent=True,
            )
        ],
        "mlp": [
            MLPClassifier(
                (mlp["units"],),
                alpha=mlp["penalty"] / 4,
                batch_size=rows // 4,
                learning_rate_init=0.02,
                max_iter=mlp["epochs"],
            )
        ],
    }
    pipelines = {name: make_pipeline(prepare, *each) for name, each in steps.items()}
    models = {n: CalibratedClassifierCV(p, cv=4, ensemble=False) for n, p in pipelines.items()}
    members = Recipe.members
    return models | {
        "voting": VotingClassifier([(name, models[name]) for name in members], voting="soft"),
        "stacking": StackingClassifier(
            [(name, pipelines[name]) for name in members], LogisticRegression(), cv=4
        ),
    }


def _install_pycaret(folder):
    """PyCaret 3.3 needs Python 3.11, and older libraries than bccore's."""
    subprocess.run([sys.executable, "-m", "venv", folder / "pycaret"], check=True)
    python = folder / "pycaret/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER], check=True)
    return python
