from dataclasses import replace

import pytest

from bccore.compute.workers import Threads
from bccore.models.training import Trainer
from bccore.validation.crossfit import Fitter
from bccore.validation.duration import tuning_seconds
from tests.tables import dataset, quick


def test_a_slow_first_fit_does_not_inflate_the_tuning_time(monkeypatch):
    fit, clock = Trainer.fit, iter([3.0, 0.01, 0.01, 0.01])
    monkeypatch.setattr(Trainer, "fit", lambda *given: replace(fit(*given), seconds=next(clock)))
    data, recipe = dataset(), quick(models=("logistic",), tune=True)
    cold, warm = (tuning_seconds(data, recipe, Fitter(Threads(1))) for _ in range(2))
    assert cold == pytest.approx(warm)
