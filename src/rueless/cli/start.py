"""``rueless decide start``, and what every start prints."""

import csv
import shlex
from argparse import Namespace
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from rueless.cli.output import CommandOutput, Section, gathered_warnings, progress_bar
from rueless.cli.runs import gap_notes
from rueless.cli.tables import hints_and_closures, names_in, open_costs, open_table, reading_from, switch_cost
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.formats.histories.history import CostHistory
from rueless.runs.opening import open_live, start_run
from rueless.runs.store.journal import check_unused


def decide(options: Namespace) -> CommandOutput:
    from rueless.cli.order import one_policy
    from rueless.cli.problems import check_problem_flags
    from rueless.decide.forecasting.choice import MOST_LEARNED_ITEMS
    from rueless.problems.problem import problem_behind
    from rueless.runs.deciding.notes import doubts_of
    from rueless.runs.deciding.zones import zone_notes

    check_unused(Path(options.run))
    check_problem_flags(options)
    settings = {
        name: getattr(options, name) for name in ("feedback", "forecaster", "horizon", "max_calls", "seed", "zone")
    }
    settings["_layout"] = {**notations(options), "slots": options.slots, "every": options.every}
    with ExitStack() as stack:
        warned, _ = stack.enter_context(gathered_warnings()), stack.enter_context(progress_bar("Starting"))
        oracle, history, notes = _oracle(options, stack)
        if theirs := _own_order(oracle, history, options):
            settings["_layout"]["item_order"] = theirs
        settings["switch_cost"] = switch_cost(options, oracle.items or getattr(problem_behind(oracle), "items", ()))
        tables = [open_table(path, options) for path in options.features or ()]
        settings |= {
            "history": history,
            "features": tables or None,
            "policy": one_policy(options),
            "period": options.period,
        }
        start_run(options.run, oracle, **settings, **hints_and_closures(options)).close()
        notes += [f"{table.source}: {note}" for table in tables for note in table.notes]
    with closing(open_live(options.run)) as run, run.transaction(writes=False):
        assert run.job == "decide"
        period = run.setup["options"]["period"]
        notes += [*gap_notes(run.gaps()), *doubts_of(run.caught_up()), *zone_notes(run.timeline, run.names)]
        if tables or oracle.dim > MOST_LEARNED_ITEMS:
            notes += run.caught_up().notes()
    if run.feedback != (options.feedback or "full"):
        notes.append(
            "The history has only some items' costs in each round, so the run expects to be told only those of the "
            "items that it uses. If you will know them all, start it with --feedback full."
        )
    rounds = len(history.rounds) if history else 0
    if period:
        notes.append(
            f"The costs are taken to repeat every {period:,} rounds. Give each ask its date as --time or --key, "
            "so that the cycle follows the calendar. Without one, each ask and each added round counts as one step."
        )
    again = "" if options.problem else f" {'--solver' if options.solver else '--solver-command'} ..."
    heading = f"{options.run}: {counted(oracle.dim, 'item')}, with {counted(rounds, 'past round')}."
    return started(options, heading, [*notes, *warned], again, items=oracle.dim, rounds=rounds, period=period)


def _oracle(options: Namespace, stack: ExitStack) -> tuple[Any, CostHistory | None, list[str]]:
    from rueless.cli.problems import built, named_by, problem_over
    from rueless.cli.solvers import own_oracle
    from rueless.formats.histories.reader import costs_from
    from rueless.formats.instances.reader import instance_in

    if bool(options.items) == bool(options.costs or options.instance):
        raise InputError("Say what the items are: give --history or --instance, or else their names as --items a,b,c.")
    if options.problem == "matrix":
        raise InputError("The problem 'matrix' is replayed from the command line. Start its live runs in Python.")
    history, items = (
        None,
        [name.strip() for row in csv.reader([options.items or ""], skipinitialspace=True) for name in row],
    )
    if options.problem is None:
        history = options.costs and costs_from(open_costs(options.costs, options), directed=options.directed)
        oracle = stack.enter_context(own_oracle(history.items if history else items, options))
        return oracle, history, list(history.notes if history else ())
    if options.costs:
        problem, history = problem_over(open_costs(options.costs, options), options)
    elif options.instance:
        instance = instance_in(options.instance, options.problem, reading_from(options), directed=options.directed)
        problem = built(instance, options, options.instance)
    else:
        problem = built(named_by(items, "--items", options), options, "--items")
    return problem.oracle(), history, list((history or problem).notes)


def _own_order(oracle: Any, history: CostHistory | None, options: Namespace) -> list[str] | None:
    """The items as the user listed them, where the problem has put them in another order."""
    from rueless.replay.inputs import item_positions

    if history is not None:
        is_kept = item_positions(history, oracle) == list(range(oracle.dim))
        return None if is_kept else list(history.items)
    theirs = names_in(options.items or "")
    return theirs if theirs and list(map(item_key, theirs)) != list(map(item_key, oracle.items or theirs)) else None


def notations(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("decimal", "thousands", "date_format", "missing")}


def started(options: Namespace, heading: str, notes: list[str], flags: str, **data: Any) -> CommandOutput:
    conclusion = f"Go on with 'rueless ask {shlex.quote(options.run)}{flags}'."
    data = {"run": options.run, **data, "notes": notes, "conclusion": conclusion}
    return CommandOutput(data, [Section(heading, notes, conclusion=conclusion)])
