"""Running the jobs of many pieces of work together."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from rueless.core.checks import whole_number
from rueless.core.errors import InputError, RuelessError
from rueless.core.wording import quoted
from rueless.parallel.cluster import cluster
from rueless.parallel.jobs import Job, JobSet, Progress

MAX_SEEDS = 1_000

_Result = TypeVar("_Result")


def checked_seeds(seeds: Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise InputError(f"seeds must be a list or a range, such as range(5), not {quoted(seeds)}.")
    found = [whole_number("A seed", seed, least=0) for seed in islice(seeds, MAX_SEEDS + 1)]
    if not 0 < len(found) <= MAX_SEEDS:
        raise InputError(f"A sweep takes 1 to {MAX_SEEDS:,} seeds.")
    return list(dict.fromkeys(found))


def run_all(
    works: Sequence[tuple[object, JobSet[_Result]]],
    workers: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> list[_Result]:
    """Run the jobs of all the works on one cluster. Each work comes with a name, to put before its errors."""
    jobs = [partial(named, str(name), job) for name, work in works for job in work.jobs]
    with cluster(workers, scheduler, len(jobs)) as runner:
        results = iter(runner(jobs, progress))
    return [work.join(list(islice(results, len(work.jobs)))) for _, work in works]


def named(name: object, job: Job) -> Any:
    """Run the job, and put the name of its case before the message of any error."""
    try:
        return job()
    except RuelessError as error:
        error.args = (f"{name}: {error}",)
        raise
