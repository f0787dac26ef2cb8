"""Running jobs on Dask's workers."""

import logging
import pickle
import queue
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from multiprocessing import resource_tracker
from typing import Any

from rueless import __version__
from rueless.core.checks import whole_number
from rueless.core.errors import ClusterError, InputError, RuelessError, RuelessWarning
from rueless.core.threads import one_blas_thread
from rueless.core.wording import quoted
from rueless.parallel.jobs import Job, Progress, Runner, in_turn

MAX_WORKERS = 1_024
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
# Warnings and BLAS limits belong to a whole process, so a worker with several threads still runs one job at a time.
_one_at_a_time = threading.Lock()


def check_cluster(workers: int | None, scheduler: str | None) -> None:
    if workers is not None:
        whole_number("workers", workers, least=1, most=MAX_WORKERS)
    if workers is not None and scheduler is not None:
        raise InputError("Give workers for local processes, or a scheduler for a cluster, but not both.")
    if scheduler is not None and not (isinstance(scheduler, str) and ":" in scheduler):
        raise InputError(f"The scheduler is an address, such as tcp://127.0.0.1:8786, not {quoted(scheduler)}.")
    if (scheduler is not None or (workers or 1) > 1) and not has_dask():
        raise InputError("Working in parallel needs Dask. Install it: pip install 'rueless[dask]'.")


def has_dask() -> bool:
    return find_spec("distributed") is not None


@contextmanager
def cluster(workers: int | None, scheduler: str | None, jobs: int) -> Iterator[Runner]:
    """The scheduler's workers, or local processes: by default one a core, or without Dask just this one."""
    check_cluster(workers, scheduler)
    if scheduler is None and (workers == 1 or jobs == 1 or not has_dask()):
        yield in_turn
        return
    import dask.config
    import distributed
    from dask.system import CPU_COUNT

    with ExitStack() as stack:
        # Its failures are explained here, and need no traceback in the log as well.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        # A job carries its data, so that it outlives any worker that held a copy.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        local = scheduler is None and _local(min(workers or CPU_COUNT, jobs), stack)
        try:
            client = distributed.Client(local or scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"No Dask scheduler answers at {quoted(scheduler)} ({error}). Start one with 'dask scheduler', and "
                "give the address that it prints."
            ) from error
        yield partial(_on_workers, stack.enter_context(client))


def _local(workers: int, stack: ExitStack) -> Any:
    import dask.config
    import distributed

    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="rueless-"))
    # A solver may start processes of its own, and may keep its worker from answering for a long time.
    patient = {"distributed.worker.daemon": False, "distributed.scheduler.worker-ttl": None}
    stack.enter_context(dask.config.set({"temporary-directory": folder, **patient}))
    with _interrupts_put_off():
        return stack.enter_context(
            distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                # Dask would pause a worker that a job has filled, and never resume it.
                memory_limit=None,
                silence_logs=logging.CRITICAL,
            )
        )


@contextmanager
def _interrupts_put_off() -> Iterator[None]:
    """Hold back Ctrl-C until the block ends, since a cluster cannot be closed while it starts.

    Its processes inherit the signal mask, and so leave Ctrl-C to this one.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    # Started later, it would lift the mask.
    resource_tracker.ensure_running()
    caught = list[int]()
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _on_workers(client: Any, jobs: Sequence[Job], progress: Progress | None) -> list[Any]:
    import distributed

    results = dict[int, Any]()
    unsent, running, finished = enumerate(jobs), dict[Any, int](), queue.SimpleQueue[Any]()
    while len(results) < len(jobs):
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            # The scheduler holds what is sent, so only enough to keep the workers busy goes at a time.
            for number, job in islice(unsent, max(3 * len(client.nthreads()) - len(running), 0)):
                running[future := client.submit(_run, _packed(job), __version__, pure=False)] = number
                future.add_done_callback(finished.put)
            future = finished.get(timeout=5)
            results[running.pop(future)], cautions = future.result()
        except queue.Empty:
            # The last worker may have gone meanwhile.
            continue
        except distributed.KilledWorker as error:
            raise ClusterError(
                "Every worker that took one of the jobs died. Give each more memory, and see the workers' logs."
            ) from error
        except TimeoutError as error:
            raise ClusterError(
                f"The scheduler has had no running worker for {_WORKER_SECONDS} s. Start some with "
                "'dask worker ADDRESS' or, if they have paused, give them more memory."
            ) from error
        except Exception as error:
            if client.status == "running":
                raise
            raise ClusterError("The scheduler was lost. Start it again, and repeat the command.") from error
        for caution in cautions:
            warnings.warn(caution, RuelessWarning, stacklevel=2)
        if progress is not None:
            progress(len(results), len(jobs))
    return [results[number] for number in range(len(jobs))]


def _packed(job: Job) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(job))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The solver, model or policy cannot be sent to another process: {error}. Define it in a module that the "
            "workers can import, or use one worker."
        ) from error


def _run(packed: bytes, release: str) -> tuple[Any, list[str]]:
    if release != __version__:
        raise ClusterError(f"A worker has rueless {__version__}, and this is {release}. Install one release on all.")
    with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
        try:
            job = pickle.loads(packed)
        except RuelessError:
            raise
        except Exception as error:
            raise ClusterError(
                f"A worker cannot load its job: {type(error).__name__}: {error}. Install your own modules there too."
            ) from None
        warnings.simplefilter("always", RuelessWarning)
        with one_blas_thread():
            result = job()
    return result, list(dict.fromkeys(str(each.message) for each in caught if each.category is RuelessWarning))
