"""The compiled libraries: each is imported when first needed, and shared safely between threads."""

import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType

from threadpoolctl import threadpool_limits

# They import one another in circles, which fails when two threads start at once.
_IMPORTING = threading.Lock()
_IN_CATBOOST = threading.RLock()
_ready: set[str] = set()
_hidden_from: dict[str, str] = {}


def library(name: str) -> ModuleType:
    if name not in _ready:
        with _IMPORTING:
            with _hiding(_hidden_from.get(name)):
                importlib.import_module(name)
            _ready.add(name)
    return sys.modules[name]


def skip_xgboost_wrappers() -> None:
    """For a process that is bccore's own. XGBoost imports scikit-learn, which takes longer than
    most of its fits, only to offer estimator classes."""
    _hidden_from["xgboost"] = "sklearn"


@contextmanager
def _hiding(package: str | None) -> Iterator[None]:
    if package is None or package in sys.modules:
        yield
        return
    sys.modules[package] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[package]


@contextmanager
def catboost_alone() -> Iterator[ModuleType]:
    """CatBoost, for one thread at a time. Every call into it belongs inside.

    It has one logger for the whole process, which a fit or a new Pool destroys and replaces. A
    thread that is using the old one then crashes the process.
    """
    catboost = library("catboost")
    with _IN_CATBOOST:
        yield catboost


class _OneBlasThread:
    """On a busy machine, each small product would wait for a thread that has no core.

    The limit is the whole process's, so the first run to start sets it and the last lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._limit, self._runs = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._runs:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._runs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._runs -= 1
            if not self._runs:
                self._limit.close()


one_blas_thread = _OneBlasThread()
