import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import bccore
from tests.tables import patients


@parametrize_with_checks(
    [
        bccore.Classifier("logistic", transform="box-cox"),
        bccore.Classifier(settings={"random-forest": {"trees": 5}, "xgboost": {"trees": 5}}),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def table():
    frame = patients()
    return frame.drop(columns=["outcome", "months"]), frame["outcome"]


def test_a_raw_frame_gets_the_risks_of_bccore_train(table):
    X, y = table
    X = X.drop(columns="stage")
    fitted = bccore.Classifier("logistic", transform="box-cox").fit(X, y)
    model = bccore.train(X.assign(outcome=y), "logistic", event="dead", transform="box-cox")
    assert list(fitted.classes_) == ["alive", "dead"]
    np.testing.assert_allclose(fitted.predict_proba(X)[:, 1], bccore.predict(model, X)["risk"])


def test_it_works_inside_a_search_and_a_pipeline(table):
    search = GridSearchCV(bccore.Classifier("logistic"), {"transform": ["none", "auto"]}, cv=2)
    assert search.fit(*table).best_params_ == {"transform": "auto"}
    scores = cross_val_score(make_pipeline(search.best_estimator_), *table, cv=2, scoring="roc_auc")
    assert scores.mean() > 0.65


def test_an_unseen_category_counts_as_unknown(table):
    X, y = table
    fitted = bccore.Classifier("logistic").fit(X, y)
    new = pd.concat([X.head(1).assign(stage=stage) for stage in ("IX", None, "III")])
    unseen, unknown, known = fitted.predict_proba(new)[:, 1]
    assert unseen == unknown < known
