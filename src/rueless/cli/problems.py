"""The problem that the flags describe."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rueless.cli.tables import reading_from
from rueless.core.catalogue import PROBLEMS
from rueless.core.checks import folded
from rueless.core.edge_names import item_key, split_edge
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted, listed, quoted
from rueless.formats.histories.history import CostHistory, with_constants
from rueless.formats.histories.pairs import cut_rounds, holds_pairs
from rueless.formats.histories.reader import costs_from
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.reader import instance_in, problem_from
from rueless.formats.tables.reader import is_workbook
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.text import names_in
from rueless.problems import Problem
from rueless.problems.by_name import from_names, made_of, parameters
from rueless.problems.graph_input import as_graph
from rueless.replay.inputs import by_number

_OPTIONS = (
    "k",
    "source",
    "target",
    "terminals",
    "capacity",
    "power",
    "efficiency",
    "start",
    "end",
    "gap",
    "effort",
    "time_limit",
    "domain",
    "radius",
    "ratio",
    "takes_forecast",
)
_FLAGS = {"source": "from", "target": "to", "time_limit": "time-limit", "takes_forecast": "takes-forecast"}


def check_problem_flags(options: Namespace) -> None:
    """Refuse, before any file is read, a flag that would otherwise be silently ignored."""
    if [options.problem, options.solver, options.solver_command].count(None) != 2:
        raise InputError(
            f"Give one of --problem ({', '.join(PROBLEMS)}) and, for your own solver, --solver module:function "
            "or --solver-command CMD."
        )
    chosen, allowed = "--solver", {"ratio", "domain", "radius"}
    if options.solver_command is not None:
        chosen, allowed = "--solver-command", {*allowed, "time_limit", "takes_forecast"}
    elif options.problem is not None:
        chosen, allowed = f"--problem {options.problem}", set(parameters(options.problem))
    for option in _OPTIONS:
        if option not in allowed and getattr(options, option) is not None:
            raise InputError(f"--{_FLAGS.get(option, option)} does not apply to {chosen}. Leave it out.")
    if options.problem is None and options.instance is not None and hasattr(options, "costs"):
        raise InputError(f"--instance does not apply to {chosen}, whose items are the history's. Leave it out.")


def built(instance: Instance, options: Namespace, source: str, **defaults: Any) -> Problem:
    given = {key: value for key in (*_OPTIONS, "sense", "seed") if (value := getattr(options, key)) is not None}
    if options.terminals is not None:
        given["terminals"] = names_in(options.terminals)
    problem = problem_from(instance, options.problem, {**defaults, **given}, source)
    if options.sense not in (None, problem.sense):
        raise InputError(f"The problem {quoted(options.problem)} has no --sense {options.sense}. Leave it out.")
    return problem


def problem_over(table: Table, options: Namespace) -> tuple[Problem, CostHistory]:
    """The problem, and the history of its items' costs."""
    name = options.problem
    if name == "max-cut" and holds_pairs(table):
        if options.instance is not None or options.sense == "min":
            raise InputError("--instance and --sense min do not apply to rounds of one pair each. Leave them out.")
        return cut_rounds(table, effort=1 if options.effort is None else options.effort, seed=options.seed)
    instance, directed = None, options.directed
    if options.instance is not None:
        instance = instance_in(options.instance, name, _instance_reading(table, options), directed=directed)
        directed = getattr(instance.arguments.get("edges"), "directed", directed) and name != "vertex-cover"
    history = costs_from(table, directed=directed)
    if instance is None:
        return built(
            named_by(history.items, options.costs, options), options, options.costs, **_domain(name, history)
        ), history
    if made_of(name) == "sites" and any(map(split_edge, history.items)):
        instance = _sites_named_by(history, instance, options)
    problem = built(instance, options, options.instance, **_domain(name, history))
    if name == "milp":
        history = _with_model_costs(history, problem)
        used = {item_key(item) for item in history.items}
        items = [item for item in problem.items if item_key(item) in used] or problem.items
        problem = built(instance, options, options.instance, items=items, **_domain(name, history))
    notes = [f"{options.instance}: {note}" for note in (f"{instance.summary}.", *instance.notes)]
    if not problem.is_named:
        rule = "position" if by_number(history) is None else "the numbers in their names"
        notes.append(f"The instance only numbers its items, so the columns are matched to them by {rule}.")
    if offset := getattr(problem, "offset", 0.0):
        notes.append(f"The objective's constant, {amount(offset)}, is not charged.")
    return problem, replace(history, notes=(*history.notes, *notes))


def _domain(name: str, history: CostHistory) -> dict[str, str]:
    """To promise that no weight is negative gives a cut its ratio, and keeps a model bounded."""
    if name not in ("max-cut", "milp"):
        return {}
    return {"domain": "any" if any((block < 0).any() for block in history.blocks) else "nonnegative"}


def _instance_reading(table: Table, options: Namespace) -> ReadOptions:
    """One set of flags serves two files: a column that the history has is the history's, and so is its sheet."""
    reading, names = reading_from(options), {folded(name) for name in table.names}
    ours = [(role, name) for role, name in reading.columns if folded(name) in names or folded(role) == "round"]
    table.reading = replace(reading, columns=ours)
    sheet = None if is_workbook(options.costs) else reading.sheet
    return replace(reading, sheet=sheet, columns=[each for each in reading.columns if each not in ours])


def named_by(items: Sequence[str], source: str, options: Namespace) -> Instance:
    try:
        arguments = from_names(options.problem, items)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if arguments is None:
        raise InputError(f"The problem {quoted(options.problem)} is more than its costs. Give its file as --instance.")
    return Instance("", {**arguments, "directed": options.directed})


def _sites_named_by(history: CostHistory, instance: Instance, options: Namespace) -> Instance:
    """A history that names sites and links is the whole problem, and the instance can only be checked against it."""
    named = named_by(history.items, options.costs, options)
    ours, theirs = (
        f"{counted(len(parts['sites']), 'site')} and {counted(as_graph(parts['links']).tails.size, 'link')}"
        for parts in (named.arguments, instance.arguments)
    )
    if ours != theirs:
        raise InputError(
            f"{options.costs} has {ours}, but {options.instance} has {theirs}. "
            "Complete the history, or leave out --instance."
        )
    return replace(named, summary=instance.summary)


def _with_model_costs(history: CostHistory, model: Problem) -> CostHistory:
    """A variable that the history leaves out keeps its cost in the model."""
    given, costs = {item_key(item) for item in history.items}, np.asarray(model.weights).tolist()
    kept = {item: cost for item, cost in zip(model.items, costs, strict=True) if cost and item_key(item) not in given}
    if not kept:
        return history
    note = (
        f"Without a column, and so at the model's own cost: {counted(len(kept), 'variable')}, {listed(kept, most=4)}."
    )
    return replace(with_constants(history, kept), notes=(*history.notes, note))
