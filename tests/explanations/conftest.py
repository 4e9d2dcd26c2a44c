import pytest

from bccore.validation.crossfit import Fitter, compare
from bccore.validation.final import train_model
from tests.tables import dataset, patients, quick


@pytest.fixture(scope="session")
def train():
    def trained(data, recipe):
        fitter = Fitter()
        comparison = compare(data, recipe, fitter)
        assert not comparison.failures
        return {name: train_model(comparison, name, fitter) for name in comparison.results}

    return trained


@pytest.fixture(scope="session")
def mixed(train):
    """A small table with categories and unknown values, and its stacked model."""
    data = dataset(patients())
    return data, train(data, quick(models=("stacking",)))["stacking"]
