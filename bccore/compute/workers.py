"""Where fits run."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from bccore.compute.libraries import one_blas_thread

T = TypeVar("T")

_LARGE_BLOCK_BYTES = 16_000_000


class Workers(Protocol):
    def run(self, tasks: Sequence[Callable[[], T]]) -> Generator[T]:
        """Results in the tasks' order. Closing the generator drops the tasks not yet begun."""


@dataclass(frozen=True)
class Threads:
    """Threads share the patients' rows in memory; processes would copy them, often to disk."""

    jobs: int | None = None  # None: every core

    def run(self, tasks: Sequence[Callable[[], T]]) -> Generator[T]:
        # Once glibc has freed one large block, it keeps smaller ones for reuse, where it would
        # otherwise ask the system for fresh pages at every step of a fit.
        np.empty(_LARGE_BLOCK_BYTES, np.uint8)
        # One thread in each fit makes the numbers independent of how many workers there are.
        with one_blas_thread:
            pool = ThreadPoolExecutor(self.jobs or os.cpu_count(), "bccore-fit")
            try:
                yield from pool.map(lambda task: task(), tasks)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
