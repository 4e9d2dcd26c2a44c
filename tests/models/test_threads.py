"""What the compiled libraries share between threads."""

import subprocess
import sys
import threading

import catboost.core
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from bccore.compute.progress import Progress, finish
from bccore.compute.workers import Threads
from bccore.models.learners.trees import fit_catboost
from bccore.server.jobs import Job
from bccore.validation.crossfit import Fitter, compare
from tests.models.test_learners import training
from tests.tables import dataset, quick


def test_no_two_threads_are_inside_catboost_at_once(monkeypatch):
    """Each entry replaces its logger, under the feet of any other thread that is inside."""
    loggers, inside, together = catboost.core._custom_loggers_stack, [], []
    push, pop = loggers.push, loggers.pop

    def enter(*streams):
        inside.append(threading.get_ident())
        together.append(len(set(inside)))
        push(*streams)

    def leave():
        pop()
        inside.remove(threading.get_ident())

    monkeypatch.setattr(loggers, "push", enter)
    monkeypatch.setattr(loggers, "pop", leave)
    comparison = compare(dataset(), quick(models=("catboost", "catboost-mlp")), Fitter(Threads(3)))
    assert not comparison.failures
    assert set(together) == {1}


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_long_work_has_one_thread_outside_its_fits_too():
    def steps():
        yield Progress(1, "Done", blas_threads())

    job = Job(steps())
    job.wait(60)
    assert job.result == {1}
    with threadpool_limits(2, "blas"):
        assert finish(steps()) == {1}
        assert blas_threads() == {2}


def test_overlapping_runs_give_the_threads_back():
    with threadpool_limits(2, "blas"):
        first, second = (Threads(1).run([blas_threads] * 2) for _ in range(2))
        assert next(first) == next(second) == {1}
        first.close()
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}


@pytest.mark.parametrize("depth", [1, 4, 9])
def test_catboosts_trees_as_arrays_give_catboosts_own_scores(depth):
    rows, new = training(columns=12), training(columns=12, seed=1).z
    rows.z[:, [0, 5]] = 0  # columns without a border
    new[:100] = rows.z[:100]
    fitted = fit_catboost(rows, 25, depth, 0.2)
    expected = fitted.booster.predict(new, prediction_type="RawFormulaVal")
    assert fitted.score(new) == pytest.approx(expected, abs=1e-12)
    assert fitted.score(new[:0]).shape == (0,)


def test_a_command_grows_trees_without_importing_scikit_learn_and_can_still_import_it():
    script = """
import sys
from bccore.compute.libraries import library, skip_xgboost_wrappers
skip_xgboost_wrappers()
import bccore
assert not bccore.compare("gbsg", models="xgboost").failures
assert "sklearn" not in sys.modules
library("sklearn.svm").SVC()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
