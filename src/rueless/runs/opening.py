"""Starting and opening runs. Each job's code is loaded only for its own runs."""

import os
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rueless.core.errors import InputError
from rueless.runs.layout import Layout
from rueless.runs.run import Run
from rueless.runs.store.journal import Journal, check_unused

if TYPE_CHECKING:
    from rueless.runs.run import AnyRun

__all__ = ["check_unused", "open_live", "open_run", "start_run"]

PathLike = str | os.PathLike[str]


def start_run(path: PathLike, subject: Any, **options: Any) -> Run:
    """Begin a run in a new file, and open it.

    Args:
        path: The file to make. It is never written over.
        subject: An `Oracle` or a problem, to decide; or X, to order.
        **options: To decide: the options of `Decider`; past rounds as ``history``, with their
            ``features``, ``hints`` and ``closed`` items, as for `replay_decisions`; and ``zone``, the name of the time
            zone in which the run's days begin. To order: the arguments of `Orderer`, and ``keys``, a name for each
            row, by default from a pandas index that does more than count.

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

        oracle = subject if isinstance(subject, Oracle) else subject.oracle()
        chosen = deciding.start(Path(path), oracle, Layout(), **options)
        return open_run(path, solver=oracle, policy=chosen.policy, forecaster=chosen.forecaster)
    from rueless.order.given import RowValues
    from rueless.order.options import OrderingOptions
    from rueless.runs.ordering import starting as ordering

    names = [each.name for each in fields(RowValues)]
    given = RowValues(**{name: options.pop(name, None) for name in names})
    ordering.start(Path(path), subject, given, settings := OrderingOptions.of(options, beside=names))
    return open_run(
        path, model=settings.model, policy=settings.policy, embed=settings.embed if callable(settings.embed) else None
    )


def open_run(
    path: PathLike,
    *,
    solver: Any = None,
    policy: Any = None,
    model: Any = None,
    forecaster: Any = None,
    zone: str | None = None,
    embed: Any = None,
) -> Run:
    """Go on with a run. A file never names code to load, so what is your own must be given again.

    Args:
        path: The run's file.
        solver: Your own solver, as its `Oracle` or just its function. Only asks need it. Built-in problems are stored.
        policy: Your own policy. Built-in ones are stored, with their options.
        model: Your own `models.Estimator`.
        forecaster: Your own regressor, unfitted. The run fits it again on all its rounds.
        zone: The time zone of a deciding run that does not know it yet, such as ``"Europe/Berlin"``. It is stored.
        embed: Your own function from texts to vectors. Only added rows need it.
    """
    return Run(
        open_live(path, solver=solver, policy=policy, model=model, forecaster=forecaster, zone=zone, embed=embed)
    )


def open_live(
    path: PathLike,
    *,
    solver: Any = None,
    policy: Any = None,
    model: Any = None,
    forecaster: Any = None,
    zone: str | None = None,
    embed: Any = None,
) -> "AnyRun":
    """As `open_run`, but it gives the run of the file's own job."""
    journal = Journal(Path(path))
    try:
        with journal.transaction(writes=False):
            setup = journal.entry(1).record
        if setup.job == "order":
            from rueless.runs.ordering.run import OrderingRun

            _check_not_given(path, setup.job, solver=solver, forecaster=forecaster)
            return OrderingRun(journal, setup, model=model, policy=policy, embed=embed)
        from rueless.runs.deciding.run import DecidingRun

        _check_not_given(path, setup.job, model=model, embed=embed)
        run = DecidingRun(journal, setup, solver=solver, policy=policy, forecaster=forecaster)
        run.use_solver(solver)
        if zone is not None:
            run.set_zone(zone)
        return run
    except BaseException:
        journal.close()
        raise


def _check_not_given(path: PathLike, job: str, **foreign: Any) -> None:
    for name, given in foreign.items():
        if given is not None:
            raise InputError(f"{path} is a run of '{job}', which takes no {name}.")
