"""Threads: ours, and those of the linear algebra libraries."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def in_threads(work: Callable[[_Job], _Result], jobs: Sequence[_Job], threads: int) -> Iterator[_Result]:
    """The results in the jobs' order."""
    if min(threads, len(jobs)) <= 1:
        yield from map(work, jobs)
        return
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, jobs)


def cores() -> int:
    """As many as BLAS may use, so that whatever limits its threads limits ours."""
    return max(
        (each["num_threads"] for each in _controller().select(user_api="blas").info()), default=os.cpu_count() or 1
    )


def one_blas_thread() -> AbstractContextManager[Any]:
    """For loops over small matrices, where numpy's and scipy's idle threads fight for the cores."""
    limits: AbstractContextManager[Any] = _controller().limit(limits=1, user_api="blas")
    return limits


@cache
def _controller() -> Any:
    return ThreadpoolController()
