"""Runs in PyCaret's own environment: compare, blend and stack.

With "ours" it takes the file's rows and folds. With "own" it makes five folds of its own 70% split.
"""

import sys

import pandas as pd
from pycaret.classification import ClassificationExperiment
from sklearn.model_selection import PredefinedSplit

FAMILIES = ["lr", "rbfsvm", "rf", "xgboost", "catboost", "ada", "knn", "nb", "mlp"]

table = pd.read_csv(sys.argv[1])
folds = PredefinedSplit(table.pop("fold"))
experiment = ClassificationExperiment()
setup = {"fold": 5}
if sys.argv[2] == "ours":
    # PyCaret insists on test rows. Giving it copies keeps every row in the folds.
    copies = table.groupby("label").head(10)
    setup = {"test_data": copies, "index": False, "fold_strategy": folds, "normalize": True}
experiment.setup(table, target="label", session_id=0, verbose=False, **setup)
models = experiment.compare_models(FAMILIES, n_select=len(FAMILIES), sort="AUC", verbose=False)
aucs = list(experiment.pull()["AUC"])
members = [m for m in models if type(m).__name__ in ("RandomForestClassifier", "XGBClassifier")]
assert len(aucs) == len(FAMILIES) and len(members) == 2
for combine in (experiment.blend_models, experiment.stack_models):
    combine(members, verbose=False)
    aucs.append(experiment.pull().loc["Mean", "AUC"])
print(max(aucs))
