"""``rueless decide solve``."""

import time
from argparse import Namespace
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rueless.cli.output import CommandOutput, Section, gathered_warnings
from rueless.cli.problems import built, check_problem_flags
from rueless.cli.solvers import own_oracle
from rueless.cli.tables import open_table, reading_from
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted
from rueless.decide.rounds.costs import cost_vector
from rueless.decide.solving.oracle import loss_sign
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.formats.instances.lines import TextLines
from rueless.formats.instances.reader import instance_in
from rueless.formats.instances.tables import column_for, one_round, read_edges
from rueless.formats.instances.tsplib import read_tour
from rueless.formats.text import opening, plain_suffix
from rueless.problems.graph import Graph

_MOST_SHOWN = 60


def run(options: Namespace) -> CommandOutput:
    check_problem_flags(options)
    if options.tour is not None and options.problem != "tour":
        raise InputError("--tour applies only to --problem tour. Leave it out.")
    started = time.perf_counter()
    with gathered_warnings() as warned:
        summary, found = _by_own_solver(options) if options.problem is None else _by_problem(options)
    found["notes"] += warned
    objective, ratio = f"{found['objective']:,.12g}", found["ratio"]
    if ratio is None:
        verdict = "no ratio is known for these weights, so a better solution may exist"
    elif ratio == 1:
        verdict = "no solution is better"
    else:
        limit = f"at {'least' if ratio > 1 else 'most'} {amount(found['objective'] / ratio)}"
        verdict = f"the optimum is proven to be {limit} (ratio {ratio:.5g})"
    conclusion = f"The solution {'costs' if found['sense'] == 'min' else 'earns'} {objective}, and {verdict}."
    section = Section(f"{options.instance}: {summary}.", found["notes"], (), _shown(found["solution"]), conclusion)
    return CommandOutput({**found, "seconds": time.perf_counter() - started, "conclusion": conclusion}, [section])


def _by_problem(options: Namespace) -> tuple[str, dict[str, Any]]:
    instance = instance_in(options.instance, options.problem, reading_from(options), directed=options.directed)
    problem = built(instance, options, options.instance)
    given = {} if options.tour is None else {"tour_length": _tour_length(instance.arguments["edges"], options)}
    try:
        found = problem.solve()
    except InputError as error:
        raise InputError(f"{options.instance}: {error}") from None
    notes = [*problem.notes, *(f"The tour in {options.tour} has length {length:,.12g}." for length in given.values())]
    offset, ratio = getattr(problem, "offset", 0.0), found.ratio
    if offset:
        notes.append(f"The objective includes the model's constant, {amount(offset)}.")
    return instance.summary, {
        "objective": float(np.asarray(problem.weights) @ np.asarray(found.vector)) + offset,
        # Taking a constant off the objective would widen the ratio.
        "ratio": ratio if offset >= 0 or ratio == 1 else None,
        "solution": _plain(found.answer, str),
        "sense": problem.sense,
        "items": problem.dim,
        **given,
        "notes": notes,
    }


def _by_own_solver(options: Namespace) -> tuple[str, dict[str, Any]]:
    if plain_suffix(Path(options.instance)) in (".tsp", ".atsp", ".stp", ".gr", ".lp", ".mps"):
        raise InputError(f"{options.instance}: your own solver takes a table, of item,cost or source,target,cost.")
    table = open_table(options.instance, options)
    if column_for(table, "source") is None:
        costs = one_round(table)
    else:
        graph: Graph = read_edges(table, directed=options.directed).arguments["edges"]
        costs = dict(zip(graph.items, np.asarray(graph.weights).tolist(), strict=True))
    with own_oracle(list(costs), options) as oracle:
        weights = cost_vector(oracle, costs)
        found = Solver(oracle, SolverUsage())(loss_sign(oracle) * weights)
    used = dict(zip(np.array(list(costs))[found.used].tolist(), found.amounts.tolist(), strict=True))
    return f"a table, {counted(len(costs), 'item')}", {
        "objective": found.dot(weights),
        "ratio": found.ratio,
        "solution": used if found.answer is None else _plain(found.answer, int),
        "sense": oracle.sense,
        "items": oracle.dim,
        "notes": table.notes,
    }


def _tour_length(graph: Graph, options: Namespace) -> float:
    with opening(path := Path(options.tour)):
        tour = read_tour(TextLines(path, options.encoding))
    if sorted(map(str, tour)) != sorted(map(str, graph.nodes)):
        raise InputError(f"{path}: its {len(tour):,} stops are not the instance's {graph.size:,} nodes, once each.")
    weights, stops = np.asarray(graph.weights), graph.numbers([*tour, tour[0]])
    joined = graph.matrix(np.ones(weights.size))
    for a, b in pairwise(stops.tolist()):
        if not joined[a, b]:
            raise InputError(f"{path}: the instance has no edge from {graph.nodes[a]} to {graph.nodes[b]}.")
    return float(weights[graph.edges_between(stops[:-1], stops[1:], weights)].sum())


def _plain(answer: Any, whole: type) -> Any:
    """An answer as JSON takes it. In a built-in problem's, a whole number is a name."""
    answer = answer.tolist() if isinstance(answer, np.ndarray | np.generic) else answer
    if isinstance(answer, Mapping):
        return {str(key): _plain(value, whole) for key, value in answer.items()}
    if isinstance(answer, list | tuple | set | frozenset):
        return [_plain(each, whole) for each in answer]
    if answer is None or isinstance(answer, bool | float):
        return answer
    return whole(answer) if isinstance(answer, int) else str(answer)


def _shown(answer: Any) -> str:
    if isinstance(answer, dict):
        parts, separator = [f"{key}: {_shown(value)}" for key, value in answer.items()], "\n"
    elif isinstance(answer, list):
        parts, separator = [*map(_shown, answer)], "\n" if answer and isinstance(answer[0], list) else ", "
    else:
        return f"{answer:.10g}" if isinstance(answer, float) else str(answer)
    rest = [f"and {len(parts) - _MOST_SHOWN:,} more, which --json lists"] * (len(parts) > _MOST_SHOWN)
    return separator.join(parts[:_MOST_SHOWN] + rest) or "(nothing)"
