"""Work that goes on in the background, through clicks, page changes and refreshes."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from typing import Generic, TypeVar

from bccore.compute.libraries import one_blas_thread
from bccore.compute.progress import Progress
from bccore.errors import BccoreError, describe_without_values

T = TypeVar("T")
R = TypeVar("R")

NICENESS = 1  # pages come first, and a job still gets most of its share of a busy machine
SWITCH_SECONDS = 0.0005  # a page waits this long each time it wants the interpreter back from a job
UNEXPECTED = "Something went wrong in bccore itself. Your data and results are still here."


class Job(Generic[T]):
    """Steps through an iterator on its own thread, keeping the latest item."""

    def __init__(self, steps: Iterator[T] | None) -> None:
        self.latest: T | None = None
        self.error: BccoreError | None = None
        self._cancelled = threading.Event()
        self._finished = threading.Event()
        if steps is not None:
            threading.Thread(target=self._run, args=[steps], name="bccore-job", daemon=True).start()

    @staticmethod
    def ended(latest: R, cancelled: bool) -> "Job[R]":
        """A job that was done on another day."""
        job: Job[R] = Job(None)
        job.latest = latest
        if cancelled:
            job.cancel()
        job._finished.set()
        return job

    @property
    def result(self: "Job[Progress[R]]") -> R | None:
        """So far."""
        return self.latest.result if self.latest else None

    @property
    def running(self) -> bool:
        return not self._finished.is_set() and not self.cancelled

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        if self.running:
            self._cancelled.set()

    def wait(self, seconds: float) -> None:
        """Give quick work the chance to finish before a page draws its progress."""
        self._finished.wait(seconds if self.running else 0)

    def _run(self, steps: Iterator[T]) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        if sys.platform == "linux":  # elsewhere it would apply to the whole server
            os.nice(NICENESS)
        try:
            with one_blas_thread:
                for step in steps:
                    if self.cancelled:
                        break
                    self.latest = step
        except BccoreError as error:
            self.error = error.detached()
        except Exception as error:
            logging.getLogger("bccore").error(describe_without_values(error))
            self.error = BccoreError(UNEXPECTED)
        finally:
            self._finished.set()
