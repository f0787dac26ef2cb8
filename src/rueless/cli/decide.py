"""``rueless decide replay``."""

import uuid
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from rueless.cli import sweeps
from rueless.cli.arguments import options_among
from rueless.cli.going_live import live_decisions
from rueless.cli.matrix_completion import check_matrix_flags, completion_report
from rueless.cli.output import CommandOutput, Section, gathered_warnings, progress_bar
from rueless.cli.pages import check_page, with_page
from rueless.cli.problems import check_problem_flags, problem_over
from rueless.cli.signals import endings_interrupt
from rueless.cli.solvers import ImportedSolver, own_oracle
from rueless.cli.tables import hints_and_closures, open_costs, open_table, switch_cost
from rueless.core.errors import InputError
from rueless.decide.options import NOT_OF_REPLAYS, DecidingOptions
from rueless.formats.histories.reader import costs_from
from rueless.parallel.batches import run_all
from rueless.parallel.jobs import JobSet
from rueless.problems.by_name import parameters
from rueless.problems.matrix_completion.trace_ball import checked_shape
from rueless.replay.decision_results import DecisionReplay
from rueless.replay.decisions import divided_decisions, replay_decisions
from rueless.replay.inputs import lined_up
from rueless.replay.tabular import replay_json
from rueless.report.deciding import findings, next_decision, subject_of, totals
from rueless.report.writing import page_for


@endings_interrupt()
def replay(options: Namespace) -> CommandOutput:
    check_problem_flags(options)
    check_page(options.report)
    cases = sweeps.cases(options, "costs")
    options, is_spread = cases[0], sweeps.is_spread(cases)
    if options.problem == "matrix":
        if is_spread:
            raise InputError("The problem 'matrix' is replayed one file and seed at a time, in one process.")
        check_matrix_flags(options)
        table = open_table(options.costs, options, _check_matrix)
        return completion_report(costs_from(table, directed=False), options)
    with ExitStack() as stack:
        warned, progress = stack.enter_context(gathered_warnings()), stack.enter_context(progress_bar("Replaying"))
        if is_spread:
            results = run_all(list(_divided(cases, stack)), options.workers, options.scheduler, progress)
        else:
            results = [replay_decisions(**_arguments(options, stack), progress=progress)]
        # The next decision and the report ask the solver, so they are made while a program still runs.
        page = options.report and page_for(results[0], options.costs)
        reports = [replay_report(result, case.costs) for case, result in zip(cases, results, strict=True)]
    reports = [report.with_notes(warned) for report in reports]
    if cases[1:]:
        return sweeps.sweep_report(
            cases, "costs", reports, "expected", min if results[0].oracle.sense == "min" else max
        )
    page = page and replace(page, notes=list(dict.fromkeys([*page.notes, *warned])))
    return with_page(reports[0], page, options, live_decisions(options, results[0]))


def _check_matrix(rows: int, columns: int) -> None:
    """One column may only name the rows."""
    checked_shape(max(rows, 1), max(columns - 1, 1))


def _divided(cases: list[Namespace], stack: ExitStack) -> Iterator[tuple[str, JobSet[DecisionReplay]]]:
    """A file's seeds share its history and solver, unless the seed is also the problem's."""
    command, is_seeded = uuid.uuid4().hex, cases[0].problem is not None and "seed" in parameters(cases[0].problem)
    for file, same_file in groupby(cases, attrgetter("costs")):
        arguments: dict[str, Any] = {}
        for case in same_file:
            if is_seeded or not arguments:
                arguments = _arguments(case, stack, command)
            yield file, divided_decisions(**{**arguments, "seed": case.seed})


def _arguments(options: Namespace, stack: ExitStack, sent_as: str | None = None) -> dict[str, Any]:
    table, features = open_costs(options.costs, options), [open_table(path, options) for path in options.features or ()]
    current = options.current and open_costs(options.current, options)
    if options.problem is None:
        history = costs_from(table, directed=options.directed)
        oracle = stack.enter_context(own_oracle(history.items, options))
        if sent_as and options.solver is not None:
            oracle.solve = ImportedSolver(options.solver, Path.cwd(), sent_as)
    else:
        problem, history = problem_over(table, options)
        oracle = problem.oracle()
    flags = options_among(options, DecidingOptions, NOT_OF_REPLAYS) | {"delay": options.delay}
    tables: dict[str, Any] = {"costs": history, "features": features, "current": current, **hints_and_closures(options)}
    tables["requests"] = options.requests and open_table(options.requests, options)
    tables["switch_cost"] = switch_cost(options, oracle.items or lined_up(history, oracle).items)
    return {"oracle": oracle, "policies": options.policy, **flags, **tables}


def replay_report(result: DecisionReplay, source: str) -> CommandOutput:
    table, decision = totals(result), next_decision(result)
    said = [result.conclusion, *findings(result)]
    if decision:
        said += [f"\n{decision.title}: {decision.lead}", decision.caption]
    return CommandOutput(
        replay_json(result) | {"next": result.next},
        [Section(subject_of(result, source), result.notes, table.rows, table.caption, "\n".join(said))],
    )
