"""The page on a deciding replay."""

from collections.abc import Iterator

import numpy as np

from rueless.core.arrays import Floats, evenly_spaced
from rueless.core.wording import amount, counted
from rueless.problems.problem import GraphProblem, problem_behind
from rueless.replay.decisions import DecisionReplay
from rueless.report.page import Chart, Page, PageTable, Series

_MOST_ITEMS = 12
_MOST_DRAWN = 3_000


def page(result: DecisionReplay, source: str) -> Page:
    subject = f"{source}: {counted(result.rounds, 'round')} of {counted(result.items, 'item')}."
    missing = [] if result.missing or result.hindsight is None else ["No cost was missing."]
    return Page(subject, result.conclusion, [_totals(result), *_parts(result)], [subject, *result.notes, *missing])


def _totals(result: DecisionReplay) -> PageTable:
    rows = [["policy", "expected", "realized", "regret", "solver calls"]]
    for name, each in result.policies.items():
        regret = "" if each.regret is None else amount(each.regret)
        rows.append([name, amount(each.expected), amount(each.realized), regret, f"{each.solver_calls:,}"])
        rows[-1] += [] if each.fees is None else [f"{each.switches:,}", amount(each.fees)]
    rows[0] += ["switches", "fees"] * (len(rows[1]) > len(rows[0]))
    caption = "Expected is the mean over a policy's random draws, and realized is for the draws that it made."
    if result.hindsight is not None:
        caption += (
            f" Regret is against the solver's best fixed solution in hindsight, {amount(result.hindsight)}; below 0 "
            "beats it."
        )
    if result.foresight is not None:
        caption += f" With foresight of each round's costs, the total would have been {amount(result.foresight)}."
    return PageTable("Totals", rows, caption)


def _parts(result: DecisionReplay) -> Iterator[Chart | PageTable]:
    name = "auto" if "auto" in result.policies else next(iter(result.policies))
    ours, noun = result.policies[name], "cost" if result.oracle.sense == "min" else "payoff"
    sums = {each: np.cumsum(result.policies[each].by_round) for each in dict.fromkeys([name, *result.policies])}
    yield Chart(f"Total {noun} so far", "round", noun, [Series.along(each, total) for each, total in sums.items()])
    if len(sums) > 1:
        caption = f"Above 0, {name} is doing {'better' if noun == 'cost' else 'worse'}."
        differences = [Series.along(each, total - sums[name]) for each, total in sums.items()]
        yield Chart(f"Each policy's {noun} less that of {name}", "round", "difference so far", differences, caption)
    if ours.trace is None:
        return
    if ours.bound is not None and (stages := ours.trace.summaries(result.oracle)):
        rounds = [stage.rounds for stage in stages]
        series = [Series("regret", rounds, [stage.regret or 0.0 for stage in stages])]
        if stages[-1].ratio != 1 and stages[-1].ratio_regret is not None:
            series.append(Series("allowing for the ratio", rounds, [stage.ratio_regret or 0.0 for stage in stages]))
        series.append(Series("proven bound", rounds, [stage.bound or 0.0 for stage in stages], "guide"))
        caption = (
            "Whatever the costs, the bound limits the regret once the solver's ratio, "
            f"{amount(stages[-1].ratio or 1)}, is allowed for."
        )
        yield Chart(f"Regret of {name} and its bound", "round", "regret", series, caption)
    traces = {each: trace for each in sums if (trace := result.policies[each].trace) is not None}
    yield Chart(
        "Solver calls so far", "round", "calls", [Series.along(each, trace.calls) for each, trace in traces.items()]
    )
    if caution := ours.trace.caution:
        series = [Series.along("forecast", 1 - np.array(caution)), Series.along("mirror", caution)]
        caption = "Forecast wins on ordinary costs. Mirror takes over when costs turn against the forecasts."
        yield Chart(f"Whom {name} trusted", "round", "share of the decision", series, caption, y_range=(-0.03, 1.03))
    usage = ours.trace.usage / len(ours.trace.calls)
    most = [item for item in np.argsort(-np.abs(usage), kind="stable")[:_MOST_ITEMS].tolist() if usage[item]]
    yield PageTable(
        f"What {name} used most",
        [["item", "amount a round"], *([result.names[item], f"{usage[item]:.3g}"] for item in most)],
    )
    yield from _map(result, name, usage)


def _map(result: DecisionReplay, name: str, usage: Floats) -> Iterator[Chart]:
    graph = problem.graph if isinstance(problem := problem_behind(result.oracle), GraphProblem) else None
    if graph is None or graph.places is None or graph.tails.size != usage.size or not usage.any():
        return
    edges = np.argsort(-usage, kind="stable")[:_MOST_DRAWN]
    edges = edges[usage[edges] > 0.02 * usage.max()]
    ends, nodes = (
        graph.places[[graph.tails[edges], graph.heads[edges]]],
        graph.places[evenly_spaced(graph.size, _MOST_DRAWN)],
    )
    links = Series(
        "edges, thicker if used more", ends[..., 0].T, ends[..., 1].T, "links", strengths=usage[edges] / usage.max()
    )
    yield Chart(f"Where {name} went", "", "", [links, Series("nodes", nodes[:, 0], nodes[:, 1], "dots")])
