"""What the compiled libraries share between threads."""

import threading

import catboost.core
from threadpoolctl import threadpool_info, threadpool_limits

from bccore.compute.workers import Threads
from bccore.validation.crossfit import Fitter, compare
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


def test_overlapping_runs_give_the_threads_back():
    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = (Threads(1).run([blas_threads] * 2) for _ in range(2))
        assert next(first) == next(second) == {1}
        first.close()
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}
