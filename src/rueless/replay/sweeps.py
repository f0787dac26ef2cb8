"""Many replays at once: every policy on every case under every seed."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.parallel.batches import checked_seeds, named, run_all
from rueless.parallel.cluster import check_cluster
from rueless.parallel.jobs import JobSet, Progress
from rueless.replay.decisions import divided_decisions, replay_decisions
from rueless.replay.ordering import divided_order, replay_order

_Replay = TypeVar("_Replay")
_Name = TypeVar("_Name", bound=Hashable)
_DIVIDED: dict[Any, Callable[..., JobSet[Any]]] = {replay_decisions: divided_decisions, replay_order: divided_order}


def sweep(
    replay: Callable[..., _Replay],
    cases: Mapping[_Name, tuple[Any, Any]],
    *,
    seeds: Iterable[int] = (0,),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> dict[tuple[_Name, int], _Replay]:
    """Replay several cases under several seeds, with the policies in parallel. The numbers are those of one by one.

    In a script, call it under ``if __name__ == "__main__":``, since each local process imports the script.

    Args:
        replay: `replay_decisions` or `replay_order`.
        cases: By any name, the replay's first two arguments: ``(oracle, costs)`` or ``(X, y)``.
        seeds: Each case is replayed under each.
        workers: The number of local processes; by default one a core, if Dask is installed.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        progress: Called with the steps done and the steps in all.
        options: The replay's other arguments, such as ``policies``.

    Returns:
        Each replay, by its case's name and its seed.

    Example:
        >>> cases = {"may": (rueless.problems.Choose(["bus", "train"]).oracle(), [[3, 1], [3, 1], [3, 1]])}
        >>> sweep(rueless.replay_decisions, cases, seeds=[1, 2], workers=1)["may", 2].rounds
        3
    """
    if replay not in _DIVIDED:
        raise InputError(f"A sweep takes rueless.replay_decisions or rueless.replay_order first, not {quoted(replay)}.")
    if not (isinstance(cases, Mapping) and cases and all(type(c) is tuple and len(c) == 2 for c in cases.values())):
        raise InputError("cases must be a dict that gives each name a pair: (oracle, costs) or (X, y).")
    if "seed" in options:
        raise InputError("A sweep takes seeds, as seeds=[0, 1, 2], in place of seed.")
    check_cluster(workers, scheduler)
    seeds = checked_seeds(seeds)
    keys = [(name, seed) for name in cases for seed in seeds]
    divided = partial(_DIVIDED[replay], **options)
    works = [(name, named(name, partial(divided, *cases[name], seed=seed))) for name, seed in keys]
    return dict(zip(keys, run_all(works, workers, scheduler, progress), strict=True))
