"""Work as jobs that can run anywhere and in any order, and again if a worker dies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rueless.core.threads import one_blas_thread

# Called with the steps done and the steps in all.
Progress = Callable[[int, int], object]
Job = Callable[..., Any]
# Gives the jobs' results, in the jobs' order.
Runner = Callable[[Sequence[Job], Progress | None], list[Any]]

_Result = TypeVar("_Result", covariant=True)


@dataclass(frozen=True)
class JobSet(Generic[_Result]):
    """A piece of work as independent jobs. ``join`` makes its result from theirs."""

    jobs: Sequence[Job]
    join: Callable[[list[Any]], _Result]


def in_turn(jobs: Sequence[Job], progress: Progress | None) -> list[Any]:
    """Run the jobs in this process. BLAS has one thread, as on a worker, so that it rounds alike."""
    results = []
    for job in jobs:
        with one_blas_thread():
            results.append(job())
        if progress is not None:
            progress(len(results), len(jobs))
    return results
