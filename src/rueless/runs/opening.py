"""Starting and opening runs. Each job's code is loaded only for its own runs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rueless.core.checks import one_of
from rueless.core.errors import InputError
from rueless.runs.run import Run
from rueless.runs.store.journal import Journal, check_unused

if TYPE_CHECKING:
    from rueless.runs.deciding.run import DecidingRun
    from rueless.runs.ordering.run import OrderingRun

    # A test of ``job`` tells the type checker which of the two a run is.
    AnyRun = DecidingRun | OrderingRun

PathLike = str | os.PathLike[str]


def start_run(path: PathLike, subject: Any, **options: Any) -> Run:
    """Begin a run in a new file, and open it.

    Args:
        path: The file to make. It is never written over.
        subject: An `Oracle` or a problem, to decide; or X, to order.
        **options: Those of `Decider`, and past rounds as ``history`` with their ``features``, ``hints`` and
            ``closed`` items, as for `replay_decisions`, and ``zone``, the name of the time zone in which the run's days
            begin. Or those of `Orderer`, and ``keys``: a name for each row, by default from a pandas index that
            does more than count.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     with start_run(f"{folder}/quotes.run", [[1.0], [2.0], [3.0]]) as run:
        ...         run.tell(run.ask(), 7.0)
        ...     with open_run(f"{folder}/quotes.run") as run:
        ...         run.ask().prediction
        True
        7.0
    """
    from rueless.decide.solving.oracle import Oracle

    check_unused(Path(path))
    if isinstance(subject, Oracle) or callable(getattr(subject, "oracle", None)):
        from rueless.runs.deciding import starting as deciding

        _check_options(
            options,
            "history features hints closed policy feedback forecaster period horizon max_calls seed switch_cost zone",
        )
        given = deciding.start(Path(path), subject if isinstance(subject, Oracle) else subject.oracle(), **options)
    else:
        from rueless.runs.ordering import run as ordering

        _check_options(
            options,
            "model policy seed labels weights keys guesses guess_confidence embed max_error confidence tolerance "
            "budget blind_audit",
        )
        given = ordering.start(Path(path), subject, **options)
    return open_run(path, **given)


def open_run(
    path: PathLike,
    *,
    solver: Any = None,
    policy: Any = None,
    model: Any = None,
    forecaster: Any = None,
    zone: str | None = None,
) -> Run:
    """Go on with a run. A file never names code to load, so what is your own must be given again.

    Args:
        path: The run's file.
        solver: Your own solver, as its `Oracle` or just its function. Only asks need it. Built-in problems are stored.
        policy: Your own policy. Built-in ones are stored, with their options.
        model: Your own `models.Estimator`.
        forecaster: Your own regressor, unfitted. The run fits it again on all its rounds.
        zone: The time zone of a deciding run that does not know it yet, such as ``"Europe/Berlin"``. It is stored.
    """
    return Run(open_live(path, solver=solver, policy=policy, model=model, forecaster=forecaster, zone=zone))


def open_live(
    path: PathLike,
    *,
    solver: Any = None,
    policy: Any = None,
    model: Any = None,
    forecaster: Any = None,
    zone: str | None = None,
) -> "AnyRun":
    journal = Journal(Path(path))
    try:
        with journal.transaction(writes=False):
            setup = journal.setup()
        foreign = {"solver": solver, "forecaster": forecaster} if setup["job"] == "order" else {"model": model}
        for name in [name for name, given in foreign.items() if given is not None]:
            raise InputError(f"{path} is a run of '{setup['job']}', which takes no {name}.")
        if setup["job"] == "decide":
            from rueless.runs.deciding.run import DecidingRun

            run = DecidingRun(journal, setup, solver=solver, policy=policy, forecaster=forecaster)
            with run.transaction(writes=False):
                run.solver.use(solver)
            if zone is not None:
                run.set_zone(zone)
            return run
        from rueless.runs.ordering.run import OrderingRun

        return OrderingRun(journal, setup, model=model, policy=policy)
    except BaseException:
        journal.close()
        raise


def _check_options(options: dict[str, Any], known: str) -> None:
    for name in options.keys() - {"_layout"}:
        one_of("option", name, known.split())
