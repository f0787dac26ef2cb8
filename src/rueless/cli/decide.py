"""``rueless decide replay``."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import replace

from rueless.cli.completion import completion_report
from rueless.cli.output import Report, Section, gathered_warnings, progress_bar
from rueless.cli.pages import check_page, with_page
from rueless.cli.problems import check_problem_flags, problem_over
from rueless.cli.solvers import own_oracle
from rueless.cli.tables import open_table
from rueless.core.wording import amount, counted
from rueless.formats.costs import costs_from
from rueless.replay.decisions import DecisionReplay, replay_decisions
from rueless.report.writing import page_for


def replay(options: Namespace) -> Report:
    check_problem_flags(options)
    check_page(options.report)
    table = open_table(options.costs, options)
    if options.problem == "matrix":
        return completion_report(costs_from(table, directed=False), options)
    current, hints = (path and open_table(path, options) for path in (options.current, options.hints))
    with ExitStack() as stack:
        warned, progress = stack.enter_context(gathered_warnings()), stack.enter_context(progress_bar("Replaying"))
        if options.problem is None:
            history = costs_from(table, directed=options.directed)
            oracle = stack.enter_context(own_oracle(history.items, options))
        else:
            problem, history = problem_over(table, options)
            oracle = problem.oracle()
        result = replay_decisions(
            oracle,
            history,
            policies=options.policy,
            feedback=options.feedback,
            period=options.period,
            max_calls=options.max_calls,
            delay=options.delay,
            hints=hints,
            current=current,
            seed=options.seed,
            progress=progress,
        )
        # The report asks the solver for the best solution so far, so it is made while a program still runs.
        page = options.report and page_for(result, options.costs)
    result = replace(result, notes=(*result.notes, *warned))
    return with_page(
        replay_report(result, options.costs), page and replace(page, notes=[*page.notes, *warned]), options
    )


def replay_report(result: DecisionReplay, source: str) -> Report:
    table = [["policy", "expected", "realized", "regret", "solver calls", "seconds"]]
    for name, each in result.policies.items():
        work = [f"{each.solver_calls:,}", f"{each.seconds:.1f}"] if each.solver_calls else ["", ""]
        table.append([name, amount(each.expected), amount(each.realized), amount(each.regret or 0.0), *work])
    legend = [
        "Regret is against the solver's best fixed solution in hindsight, which totals "
        f"{amount(result.hindsight or 0.0)}; "
        "below 0 beats it."
    ]
    legend += [
        f"Allowing for the solver's ratio, the regret of {name} is {amount(each.ratio_regret)}, "
        f"and its proven bound {amount(each.bound)}."
        for name, each in result.policies.items()
        if each.bound is not None and each.ratio_regret is not None
    ]
    heading = f"{source}: {counted(result.rounds, 'round')} of {counted(result.items, 'item')}."
    section = Section(heading, result.notes, table, "\n".join(legend), result.conclusion)
    return Report(result._as_json(), [section])
