"""Long work is an iterator of `Progress`: it can be shown, and it stops when nobody iterates."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from bccore.compute.libraries import one_blas_thread

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, eq=False)
class Progress(Generic[T]):
    share: float  # of the whole work, from 0 to 1
    doing: str
    result: T | None = None  # so far; the last step has the whole of it


Steps = Iterator[Progress[T]]


def finish(steps: Steps[T], watch: Callable[[Progress[T]], object] | None = None) -> T:
    """Run to the end, showing each step to `watch`."""
    result = None
    with one_blas_thread:
        for step in steps:
            result = step.result
            if watch:
                watch(step)
    assert result is not None
    return result


def stage(
    steps: Steps[T], start: float, end: float, doing: str = "", so_far: U | None = None
) -> Generator[Progress[U], None, T]:
    """One stretch of a longer work. Use it as `result = yield from stage(...)`."""
    result = None
    for step in steps:
        result = step.result
        yield Progress(start + (end - start) * step.share, doing or step.doing, so_far)
    assert result is not None
    return result
