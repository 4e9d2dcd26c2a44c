"""A patient whom some column singles out cannot be read back from a model's covariances."""

import numpy as np
import pandas as pd
import pytest

from bccore.data.roles import Roles
from bccore.store.models import load_model, save_model
from tests.patients.clinic import dataset, trained

ROWS, MARKERS = 300, 6


def reopened(how):
    """Row 0 is the only carrier, or the only patient whose two tests disagree."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, MARKERS))).add_prefix("marker_")
    frame["first_test"] = np.append(0, rng.integers(0, 2, ROWS - 1))
    frame["second_test"] = (frame.index == 0) + frame["first_test"] * (how == "disagrees")
    frame["died"] = np.where(rng.normal(size=ROWS) < frame["marker_0"], "yes", "no")
    roles = Roles(outcome="died", event=("yes",), keep=("first_test", "second_test"))
    model = load_model(save_model(trained(dataset(frame, roles), "logistic")))
    return model, model.schema.encode(frame)


def read_back(products, rows):
    """Her markers, times her weight, if her row is among those behind these sums of products."""
    marks_her = np.linalg.lstsq(rows, np.arange(ROWS) == 0)[0]
    return (products @ marks_her)[:MARKERS]


@pytest.mark.parametrize("how", ["carries", "disagrees"])
def test_the_intervals_covariance_hides_her(how):
    model, x = reopened(how)
    z, root = model.pipeline.preparation.apply(x), model.uncertainty.root
    kept = [*range(z.shape[1]), -1]
    information = np.linalg.inv(root @ root.T)[np.ix_(kept, kept)]
    assert np.abs(read_back(information, np.column_stack([z, np.ones(ROWS)]))).max() < 1e-3


def test_the_copula_has_no_column_that_one_patient_alone_has():
    margins = reopened("carries")[0].pipeline.preparation.imputation.margins
    assert [margin.column for margin in margins] == list(range(MARKERS + 1))


def test_the_copula_hides_her_when_two_columns_single_her_out():
    model, x = reopened("disagrees")
    copula = model.pipeline.preparation.imputation
    variables = np.hstack([margin.variables(x) for margin in copula.margins])
    products = ROWS * np.linalg.inv(copula.precision)
    assert np.abs(read_back(products, variables - variables.mean(axis=0))).max() < 1e-3
