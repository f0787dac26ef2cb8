"""``rueless decide start``."""

import csv
import shlex
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from rueless.cli.arguments import options_among
from rueless.cli.deciding_run import gap_notes
from rueless.cli.output import CommandOutput, gathered_warnings, progress_bar
from rueless.cli.problems import built, check_problem_flags, named_by, problem_over
from rueless.cli.solvers import own_oracle
from rueless.cli.tables import (
    hints_and_closures,
    layout_from,
    open_costs,
    open_table,
    reading_from,
    switch_cost,
)
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.wording import counted, listed
from rueless.decide.options import DecidingOptions
from rueless.formats.histories.history import CostHistory
from rueless.formats.histories.reader import costs_from
from rueless.formats.instances.reader import instance_in
from rueless.formats.text import names_in
from rueless.problems.problem import problem_behind
from rueless.replay.inputs import item_positions
from rueless.runs.deciding.starting import start
from rueless.runs.opening import check_unused, open_live


def decide(options: Namespace) -> CommandOutput:
    check_unused(path := Path(options.run))
    check_problem_flags(options)
    with ExitStack() as stack:
        warned, _ = stack.enter_context(gathered_warnings()), stack.enter_context(progress_bar("Starting"))
        oracle, history, notes = _oracle(options, stack)
        layout = replace(layout_from(options), item_order=_own_order(oracle, history, options))
        given = options_among(options, DecidingOptions) | hints_and_closures(options)
        given["switch_cost"] = switch_cost(options, oracle.items or getattr(problem_behind(oracle), "items", ()))
        tables = [open_table(file, options) for file in options.features or ()]
        chosen = start(path, oracle, layout, history=history, features=tables or None, zone=options.zone, **given)
        notes += [f"{table.source}: {note}" for table in tables for note in table.notes]
    with closing(open_live(path)) as run:
        assert run.job == "decide"
        notes += [*gap_notes(run.gaps()), *run.learner_notes(), *run.zone_notes()]
    if chosen.feedback == "total" and options.feedback is None:
        notes.append("The history has only each round's total, so the run expects to be told only totals.")
    elif chosen.feedback != (options.feedback or "full"):
        notes.append(
            "The history has only some items' costs in each round, so the run expects to be told only those of the "
            "items that it uses. If you will know them all, start it with --feedback full."
        )
    if period := chosen.period:
        notes.append(
            f"The costs are taken to repeat every {period:,} rounds. Give each ask its date as --time or --key, "
            "so that the cycle follows the calendar. Without one, each ask and each added round counts as one step."
        )
    if oracle.items and not options.items:
        notes.append(f"The items are {listed(oracle.items)}.")
    rounds = len(history.rounds) if history else 0
    again = "" if options.problem else f" {'--solver' if options.solver else '--solver-command'} ..."
    return CommandOutput.of(
        f"{options.run}: {counted(oracle.dim, 'item')}, with {counted(rounds, 'past round')}.",
        [*notes, *warned],
        f"Go on with 'rueless ask {shlex.quote(options.run)}{again}'.",
        run=options.run,
        items=oracle.dim,
        rounds=rounds,
        period=period,
    )


def _oracle(options: Namespace, stack: ExitStack) -> tuple[Any, CostHistory | None, list[str]]:
    if options.items and (options.costs or options.instance):
        raise InputError("The file names the items. Leave out --items, and add others with 'rueless add --items'.")
    if not (options.items or options.costs or options.instance):
        raise InputError("Say what the items are: give --history or --instance, or else their names as --items a,b,c.")
    if options.problem == "matrix":
        raise InputError("The problem 'matrix' is replayed from the command line. Start its live runs in Python.")
    history = None
    items = [name.strip() for row in csv.reader([options.items or ""], skipinitialspace=True) for name in row]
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
    if history is not None:
        is_kept = item_positions(history, oracle) == list(range(oracle.dim))
        return None if is_kept else list(history.items)
    theirs = names_in(options.items or "")
    return theirs if theirs and list(map(item_key, theirs)) != list(map(item_key, oracle.items or theirs)) else None
