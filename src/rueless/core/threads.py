"""Threads: ours, and those of the linear algebra libraries."""

import ctypes
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_GRACE_SECONDS = 0.1


def in_threads(work: Callable[[_Job], _Result], jobs: Sequence[_Job], threads: int) -> Generator[_Result, None, None]:
    """The results in the jobs' order. On Ctrl-C, an error or closing, the jobs under way are stopped too."""
    if min(threads, len(jobs)) <= 1:
        yield from map(work, jobs)
        return
    results = [Future[_Result]() for _ in jobs]
    waiting = deque(zip(jobs, results, strict=True))

    def serve() -> None:
        with suppress(IndexError):
            while True:
                job, result = waiting.popleft()
                try:
                    found = work(job)
                except BaseException as error:
                    result.set_exception(error)
                    return
                result.set_result(found)

    # An executor would finish the jobs under way first. In a replay of 20,000 rows, Ctrl-C then takes 17 s, not 0.1 s.
    workers = [threading.Thread(target=serve) for _ in range(threads)]
    with one_blas_thread():
        try:
            for worker in workers:
                worker.start()
            for result in results:
                # A signal that comes just as a wait begins is noticed only when that wait ends.
                while not wait([result], _GRACE_SECONDS).done:
                    pass
                yield result.result()
        finally:
            waiting.clear()
            _stop(workers)


def _stop(workers: list[threading.Thread]) -> None:
    """End the threads, by raising SystemExit in each at its next line of Python.

    Python gives Ctrl-C to the main thread alone, and only its C API can raise in another. The exception is raised
    again until they end, since a callback from a library may swallow it.
    """
    while workers := [worker for worker in workers if worker.is_alive()]:
        workers[0].join(_GRACE_SECONDS)
        for worker in workers:
            if worker.is_alive():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit)
                )


def cores() -> int:
    """How many threads to start: as many as BLAS may use, so that whatever limits its threads limits ours."""
    return max((each.num_threads for each in _blas().lib_controllers), default=os.cpu_count() or 1)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread. On small matrices, numpy's and scipy's idle threads only fight for the cores."""
    if cores() == 1:
        # Another thread may have set this limit. To save it now and put it back later would make it last for good.
        return nullcontext()
    limits: AbstractContextManager[Any] = _blas().limit(limits=1)
    return limits


@cache
def _blas() -> Any:
    """Kept, since finding the libraries takes milliseconds, which is longer than a round of ordering."""
    return ThreadpoolController().select(user_api="blas")
