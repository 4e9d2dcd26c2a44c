"""What the model fitted on all rows says about itself."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from bccore.data.observed import Observed
from bccore.evaluation.calibration import line_covariance
from bccore.evaluation.influence import Sampling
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
def test_the_calibration_of_two_groups_is_as_sure_as_their_rates(copies):
    patient = np.repeat(np.arange(200), copies)
    risk = np.where(patient < 100, 0.1, 0.4)
    labels = patient % 100 < 100 * risk
    covariance = line_covariance(Sampling(Observed(labels, groups=patient)), risk)
    for rate, events in ((0.1, 10), (0.4, 40)):
        at = np.array([1, logit(rate)])
        assert at @ covariance @ at == pytest.approx(1 / events + 1 / (100 - events))


def test_replicas_that_agree_leave_the_uncertainty_of_the_calibration(trained):
    comparison, model = trained
    x = model.schema.encode(comparison.data.frame)
    lower, upper = replace(model, replicas=(model.pipeline,) * 5).interval(x)
    risk = model.pipeline.risk(x)
    line = np.column_stack([np.ones(len(x)), logit(risk)])
    covariance = np.linalg.inv((line.T * risk * (1 - risk)) @ line)
    expected = 2 * 1.96 * np.sqrt(((line @ covariance) * line).sum(axis=1))
    np.testing.assert_allclose(logit(upper) - logit(lower), expected, rtol=0.15)
