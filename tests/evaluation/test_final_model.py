"""What the model fitted on all rows says about itself."""

import numpy as np
import pytest
from scipy.special import logit

from bccore.data.observed import Observed
from bccore.models.uncertainty import fit_posterior
from bccore.validation.crossfit import compare
from bccore.validation.final import train_model
from tests.tables import dataset, quick


@pytest.fixture(scope="module")
def trained():
    comparison = compare(dataset(), quick(models=("logistic",)))
    return comparison, train_model(comparison, "logistic")


def test_the_threshold_is_the_one_shown_with_its_sensitivity(trained):
    comparison, model = trained
    assert model.threshold == pytest.approx(comparison.results["logistic"].thresholds().mean())


@pytest.mark.parametrize("copies", [1, 3])
def test_the_covariance_of_two_groups_log_odds_is_woolfs_however_often_a_patient_is_listed(copies):
    patient = np.repeat(np.arange(200), copies)
    z = (patient[:, None] >= 100) * 1.0
    labels = patient % 100 < np.where(patient < 100, 10, 40)
    observed = Observed(labels, groups=patient)
    fit = fit_posterior(z, np.array([False]), labels * 1.0, observed, penalty=1e-6, splines=False)
    for at, events in (([0, 1], 10), ([1, 1], 40)):
        assert at @ fit.covariance @ at == pytest.approx(1 / events + 1 / (100 - events), rel=1e-4)


def test_a_model_that_departs_from_the_regression_gets_a_wider_interval(trained):
    comparison, regression = trained
    bayes = train_model(compare(comparison.data, quick(models=("naive-bayes",))), "naive-bayes")
    x = regression.schema.encode(comparison.data.frame.dropna())
    narrow, wide = (np.diff(logit(model.interval(x)), axis=0) for model in (regression, bayes))
    assert (wide > narrow).all()
