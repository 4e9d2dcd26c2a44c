"""The same fits on a Spark cluster, through joblibspark. pyspark is imported only when used."""

import importlib.metadata
import importlib.util
import os
import pickle
import re
import shutil
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from bccore.compute.libraries import one_blas_thread
from bccore.compute.workers import Threads, Workers
from bccore.errors import BccoreError

T = TypeVar("T")

CONNECT_SECONDS = 5
TASKS_PER_CORE = 4  # in a round; results arrive, and a run can be cancelled, between rounds
_SETTINGS = {
    "spark.app.name": "bccore",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.io.encryption.enabled": "true",  # of the rows in Spark's scratch folders
}
_LOCAL = re.compile(r"local(\[(\*|[1-9]\d*)\])?")
_MASTER = re.compile(r"([\w.-]+):(\d{1,5})")
_STARTING = threading.Lock()


@dataclass(frozen=True)
class Spark:
    url: str  # local[N], or spark://HOST:PORT with any standby masters after commas
    jobs: int | None = None  # None: every core that the cluster grants
    patience: float = 60  # seconds for which the cluster may run nothing

    def run(self, tasks: Sequence[Callable[[], T]]) -> Generator[T]:
        if not tasks:
            return
        context = self._connect()
        from joblib import Parallel, delayed

        # Tasks share their table, so together they pickle it once. Each job then carries a number.
        shipped = context.broadcast(_Pickled((importlib.metadata.version("bccore"), list(tasks))))
        backend, done = _backend(), 0
        try:
            while done < len(tasks):
                # With one job, joblib would run the tasks here in place of sending them.
                jobs = max(self.jobs or context.defaultParallelism, 2)
                numbers = range(done, min(done + TASKS_PER_CORE * jobs, len(tasks)))
                parallel = Parallel(jobs, backend=backend, batch_size=1, pre_dispatch="all")
                calls = [delayed(_run_shipped)(shipped, number) for number in numbers]
                for result in self._watched(context, parallel, calls):
                    if isinstance(result, Exception):
                        raise result
                    yield result
                done = numbers.stop
        finally:
            with suppress(Exception):  # a cluster that has gone has dropped it already
                backend.terminate()
                shipped.destroy()

    def _connect(self) -> Any:
        """A process has one Spark session, which all runs and users share."""
        hosts = self._reachable_hosts()
        if not all(map(importlib.util.find_spec, ("pyspark", "joblibspark"))):
            raise BccoreError(
                "Spark is not installed.", 'In the bccore folder: pip install ".[spark]"'
            )
        if not has_java():
            raise BccoreError("Spark needs Java, which was not found.", "Install Java 17 or 21.")
        if hosts <= {"127.0.0.1", "localhost"}:
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        # joblibspark warns of stage-level scheduling on every cluster, and it is not used here.
        warnings.filterwarnings("ignore", module="joblibspark|pyspark")
        warnings.filterwarnings("ignore", ".*apply_async")
        from pyspark.sql import SparkSession

        builder = SparkSession.builder.master(self.url).config(map=dict(_SETTINGS))
        with _STARTING:
            try:
                session = builder.getOrCreate()
                if session.sparkContext._jsc.sc().isStopped():  # its master has been lost
                    session.stop()
                    session = builder.getOrCreate()
            except Exception:
                raise BccoreError(
                    f"Spark could not be started on {self.url}.",
                    "Check that this is the master's address, not its web page's, that it runs "
                    "the same version of Spark, and that Java is 17 or later.",
                ) from None
        if (master := session.sparkContext.master) != self.url:
            raise BccoreError(
                f"This process is already connected to Spark at {master}.",
                "Use that address, or start bccore again.",
            )
        return session.sparkContext

    def _reachable_hosts(self) -> set[str]:
        """Spark itself would try a dead master for a minute."""
        if _LOCAL.fullmatch(self.url):
            return set()
        scheme, _, addresses = self.url.partition("://")
        found = [_MASTER.fullmatch(address) for address in addresses.split(",")]
        masters = [(each[1], int(each[2])) for each in found if each and int(each[2]) < 2**16]
        if scheme != "spark" or len(masters) < len(found):
            raise BccoreError(
                f"'{self.url}' is not a Spark address.", "Give spark://HOST:PORT, or local[4]."
            )
        for master in masters:
            with suppress(OSError, UnicodeError), socket.create_connection(master, CONNECT_SECONDS):
                return {host for host, _ in masters}
        raise BccoreError(
            f"The Spark master at {self.url} cannot be reached.",
            "Check that it is running, and the host and port. Without Spark, fits run here.",
        )

    def _watched(self, context: Any, parallel: Any, calls: list[Any]) -> list[Any]:
        """Spark waits for ever for a worker, so give up once nothing has run for too long."""
        pool = ThreadPoolExecutor(1, "bccore-spark")
        results = pool.submit(parallel, calls)
        pool.shutdown(wait=False)
        tracker, active = context.statusTracker(), time.monotonic()
        try:
            while not wait([results], timeout=1).done:
                stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
                if any(stage and stage.numActiveTasks for stage in stages):
                    active = time.monotonic()
                if time.monotonic() - active > self.patience:
                    break
            else:
                return results.result()
        except Exception:  # Spark's message holds a Java trace, and perhaps patients' values
            raise BccoreError(
                f"The Spark cluster at {self.url} could not run the fits.",
                "Each worker needs this version of Python with bccore installed (PYSPARK_PYTHON "
                "names it), and memory for the table. The workers' logs say more.",
            ) from None
        raise BccoreError(
            f"The Spark cluster at {self.url} ran nothing for {self.patience:g} seconds.",
            "Check that it has a worker with a free core, which can connect back to this machine.",
        )


def choose_workers(jobs: int | None, url: str | None) -> Workers:
    """Threads on this machine, unless a Spark address is given."""
    if jobs is not None and jobs < 1:
        raise BccoreError(f"jobs must be 1 or more, not {jobs}.", "Leave it out to use every core.")
    return Threads(jobs) if url is None else Spark(url, jobs)


@dataclass(frozen=True)
class _Pickled:
    """Arrives as `value`. pyspark's encrypted channel takes bytes, but not NumPy's buffers."""

    value: object

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (pickle.dumps(self.value, pickle.HIGHEST_PROTOCOL),)


def has_java() -> bool:
    home = os.environ.get("JAVA_HOME")
    return bool(shutil.which("java", path=f"{home}/bin" if home else None))


def _backend() -> Any:
    from joblibspark.backend import SparkDistributedBackend

    class Backend(SparkDistributedBackend):
        """Ends its threads, which joblibspark would keep until the process exits."""

        _pool: Any

        def terminate(self) -> None:
            super().terminate()
            if self._pool:
                self._pool.close()
                self._pool = None

    return Backend()


def _run_shipped(shipped: Any, number: int) -> object:
    """On a worker. An error comes back as a value, so that it reaches no log on the cluster."""
    version, tasks = shipped.value
    if (found := importlib.metadata.version("bccore")) != version:
        return BccoreError(f"A Spark worker has bccore {found}.", f"Install {version} on each.")
    try:
        with one_blas_thread:
            return tasks[number]()
    except Exception as error:
        return error
