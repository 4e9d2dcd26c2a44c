"""Runs in scikit-survival's own environment.

survival_peer.py export FOLDER NAME...   writes SurvSet's cohorts as they are
survival_peer.py risks FILE HORIZON      prints the mean risk of a tuned Cox model and a forest

FILE has the predictors, `died`, `followed`, and a column `fold N` for each repeat.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

TUNING_ROWS = 1_000
FOREST_STEPS = 20  # the forest's memory grows with the number of distinct times


def encoder(x, *shaping):
    numbers = list(x.select_dtypes("number"))
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), *shaping)
    dummies = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    others = [name for name in x if name not in numbers]
    return ColumnTransformer([("numbers", scaled, numbers), ("others", dummies, others)]).fit(x)


def tuned_cox(z, outcome):
    penalties = {"alpha": [3, 30, 300] if z.shape[1] < 60 else [30, 300, 3_000, 30_000]}
    search = GridSearchCV(CoxPHSurvivalAnalysis(n_iter=20), penalties, cv=KFold(3), refit=False)
    search.fit(z[:TUNING_ROWS], outcome[:TUNING_ROWS])
    return CoxPHSurvivalAnalysis(**search.best_params_).fit(z, outcome)


def forest(z, died, followed, horizon):
    step = horizon / FOREST_STEPS
    times = step * np.ceil(np.minimum(followed / step, FOREST_STEPS + 0.2))
    leaf = max(5, int(np.sqrt(len(z)) / 2))
    model = RandomSurvivalForest(200, min_samples_leaf=leaf, random_state=0, n_jobs=-1)
    return model.fit(z, Surv.from_arrays(died & (followed <= horizon), times))


def held_out_risks(table, horizon):
    folds = table.filter(regex=r"^fold \d+$")
    x = table.drop(columns=["died", "followed", *folds])
    died, followed = table["died"].to_numpy() == 1, table["followed"].to_numpy()
    risks = pd.DataFrame(0.0, table.index, folds.columns)
    for repeat, fold in folds.items():
        for held in (fold.to_numpy() == each for each in fold.unique()):
            shaped, plain = encoder(x[~held], PowerTransformer()), encoder(x[~held])
            outcome = Surv.from_arrays(died[~held], followed[~held])
            cox = tuned_cox(shaped.transform(x[~held]), outcome)
            trees = forest(plain.transform(x[~held]), died[~held], followed[~held], horizon)
            for model, steps in ((cox, shaped), (trees, plain)):
                curves = model.predict_survival_function(steps.transform(x[held]))
                risks.loc[held, repeat] += [(1 - curve(horizon)) / 2 for curve in curves]
    return risks


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    task, path, *rest = sys.argv[1:]
    if task == "export":
        from SurvSet.data import SurvLoader

        for name in rest:
            SurvLoader().load_dataset(name)["df"].to_csv(f"{path}/{name}.csv", index=False)
    else:
        print(held_out_risks(pd.read_csv(path), float(rest[0])).to_csv(index=False))
