"""The page on a deciding replay."""

from collections.abc import Iterator

import numpy as np

from rueless.core.arrays import Floats, evenly_spaced
from rueless.core.wording import amount, counted, listed
from rueless.decide.solving.oracle import loss_sign, solver_name
from rueless.problems.problem import GraphProblem, problem_behind
from rueless.replay.decision_results import DecisionReplay
from rueless.replay.words import decision_words, feedback_words, form_of, is_telling, policy_words, sentence
from rueless.report.going_live import in_python
from rueless.report.page import NEXT, Callout, Chart, Heading, Page, PageTable, Series

_MOST_ITEMS = 12
_MOST_DRAWN, _MOST_NAMED = 3_000, 80
_PROBLEMS = {
    "Choose": "the best few items",
    "Path": "a route",
    "RoundTrip": "a round trip",
    "Tour": "a tour",
    "SpanningTree": "a network that joins every node",
    "Steiner": "a network that joins given nodes",
    "Matching": "pairs",
    "SetCover": "a cover",
    "VertexCover": "a cover",
    "Facility": "sites to open",
    "Knapsack": "what to pack",
    "Battery": "a battery's schedule",
    "MaxCut": "a cut",
    "CutGame": "a cut",
    "SparsestCut": "a cut",
    "Milp": "a solution of your model",
}
_AFTER_RULES = {
    "adopt": "Keep this run going.",
    "prefer_rule": "Start a run with the rule that did better as its policy.",
}
_AFTER_TRIAL = {
    "better": "Let rueless decide every round.",
    "worse": "Keep your own rule, or give rueless what that rule knows, as features or hints.",
    "level": "Use whichever of the two is less work.",
    "open": "Keep the trial running, and make this report again later.",
}


def page(result: DecisionReplay, source: str) -> Page:
    name = "auto" if "auto" in result.policies else next(iter(result.policies))
    parts = [*_versus(result), totals(result), *_course(result, name), *_use(result, name), *_theory(result, name)]
    return Page(
        f"{subject_of(result, source)} {feedback_words(result.feedback, _noun(result))}",
        result.conclusion,
        parts,
        result.notes,
        findings=findings(result),
        decision=next_decision(result),
        next_step=_what_next(result) if result.going_live is None else in_python(result.going_live, result.advice),
    )


def subject_of(result: DecisionReplay, source: str) -> str:
    kind = _PROBLEMS.get(solver_name(result.oracle), "a decision of your own solver")
    return f"{source}: choosing {kind}, in {counted(result.rounds, 'round')} with {counted(result.items, 'item')}."


def _what_next(result: DecisionReplay) -> Callout:
    if result.versus_current is not None:
        return Callout(NEXT, _AFTER_TRIAL[result.versus_current.verdict])
    step = _AFTER_RULES.get(result.advice, "Do not count on a gain yet.")
    return Callout(NEXT, f"{step} To compare it with your own rule, give each ask that rule's decision as 'current'.")


def _versus(result: DecisionReplay) -> Iterator[Chart]:
    if len(result.savings) > 1:
        rounds, saved, low, high = np.transpose(result.savings)
        band = np.where(np.isfinite(low), low, np.nan), np.where(np.isfinite(high), high, np.nan)
        series = [
            Series("saving", rounds.astype(int), saved, band=band),
            Series("level", [1, int(rounds[-1])], [0, 0], "guide"),
        ]
        caption = "The band is the 95% interval, which holds however often you look. Above 0, rueless is ahead."
        yield Chart("Saving against your own rule", "rounds compared", "saved so far", series, caption)


def findings(result: DecisionReplay) -> list[str]:
    """What foresight could have done."""
    ours, sign = result.policies.get("auto") or next(iter(result.policies.values())), loss_sign(result.oracle)
    if result.foresight is None or result.advice == "cannot_tell":
        return []
    lead = sign * (ours.expected - result.foresight)
    if lead <= 1e-9 * abs(ours.expected):
        return ["Knowing each round in advance would have gained nothing more."]
    fees = "" if ours.fees is None else " and paying no fees"
    noun, way = _as_gain(result, ours.expected)
    return [
        f"Its total {noun} is {amount(way * ours.expected)}. Perfect foresight, knowing each round's {_noun(result)}s "
        f"in advance{fees}, would have made that {amount(way * result.foresight)}, which no method can expect to reach."
    ]


def next_decision(result: DecisionReplay) -> Callout | None:
    if result.next is None:
        return None
    expected, request = result.next["expected"], result.next["request"]
    said = []
    if expected is not None:
        noun, way = _as_gain(result, expected)
        said.append(f"Its expected {noun} is {amount(way * expected)}.")
    if request and not result.is_live:
        said.append("It is for the same request as the last round.")
    if closed := result.next.get("closed"):
        said.append(f"It takes {listed(closed)} to be still closed.")
    if result.going_live and (lacking := " and ".join(result.going_live.each_round)):
        said.append(f"It was made without that round's {lacking}, with which a live run may decide otherwise.")
    words = decision_words(form_of(solver_name(result.oracle)), result.next["solution"], result.next["items"])
    return Callout("The open decision" if result.is_live else "The next decision", " ".join(said), words)


def totals(result: DecisionReplay) -> PageTable:
    sign = loss_sign(result.oracle)
    has_fees = any(each.fees is not None for each in result.policies.values())
    noun, way = _as_gain(result, max(each.expected for each in result.policies.values()))
    rows = [["way of deciding", f"total {noun}", f"{noun} a round"]]
    if has_fees:
        rows[0] += ["switches", "fees"]
    for name, each in sorted(result.policies.items(), key=lambda pair: sign * pair[1].expected):
        rows.append([_called(result, name), amount(way * each.expected), amount(way * each.expected / result.rounds)])
        if has_fees:
            rows[-1] += [f"{each.switches or 0:,}", amount(each.fees or 0.0)]
    caption = f"A round is one decision. The best comes first: {'less' if sign * way > 0 else 'more'} is better."
    if any(each.trace and each.trace.features for each in result.policies.values()):
        caption += " The simple rules make no use of your features."
    if sign > 0 and way > 0 and any(each.expected < 0 for each in result.policies.values()):
        caption += " A negative cost is a profit."
    if result.versus_current is not None:
        caption += " The total of rueless includes the rounds in which it followed your rule, or was overridden."
    if has_fees:
        caption += " The totals include the fees for switching."
    return PageTable("Totals", rows, caption)


def _noun(result: DecisionReplay) -> str:
    return "cost" if result.oracle.sense == "min" else "payoff"


def _as_gain(result: DecisionReplay, total: float) -> tuple[str, int]:
    """What to call this total, and the sign to show it with: a negative cost is a profit."""
    return ("profit", -1) if result.oracle.sense == "min" and total < 0 else (_noun(result), 1)


def _called(result: DecisionReplay, name: str) -> str:
    return sentence(policy_words(name, result.oracle.sense))


def _course(result: DecisionReplay, name: str) -> Iterator[Chart]:
    if result.rounds < 2:
        return
    sums, sign = {each: np.cumsum(found.by_round) for each, found in result.policies.items()}, loss_sign(result.oracle)
    if others := [each for each in sums if each != name]:
        series = [Series.along(_called(result, each), sign * (sums[each] - sums[name])) for each in others]
        we = policy_words(name, result.oracle.sense)
        yield Chart(f"Gain of {we} over each alternative", "round", "gain so far", series, f"Above 0, {we} is ahead.")
    else:
        yield Chart(
            f"Total {_noun(result)} so far", "round", _noun(result), [Series.along(_called(result, name), sums[name])]
        )


def _use(result: DecisionReplay, name: str) -> Iterator[Chart | PageTable | Heading]:
    if (trace := result.policies[name].trace) is None:
        return
    usage, noun = trace.usage / result.rounds, _noun(result)
    if most := [item for item in np.argsort(-np.abs(usage), kind="stable")[:_MOST_ITEMS].tolist() if usage[item]]:
        is_schedule = form_of(solver_name(result.oracle)) == "schedule"
        rows = [[result.names[item], f"{usage[item]:.3g}"] for item in (sorted(most) if is_schedule else most)]
        caption = "In order of time. A negative amount is sold." if is_schedule else ""
        yield PageTable("The items used most", [["item", "how much is used in an average round"], *rows], caption)
    yield from _map(result, policy_words(name, result.oracle.sense), usage)
    ranges, held = trace.ranges.tolist()
    if ranges:
        yield Heading(
            "How often the ranges held",
            f"The decision's total lay within its 90% range in {held:,} of the {counted(ranges, 'round')} that had "
            f"one, which is {held / ranges:.0%}.",
        )
    ours, latest, count = trace.misses.tolist()
    if count:
        sources, aside = [f"past {noun}s"], ""
        if trace.cycles:
            sources.append("their cycles in time")
        if trace.features:
            sources.append(f"your features {listed(trace.features, most=12)}")
        if ours >= latest:
            aside = " A forecast that errs more can still rank the items better, which is what counts."
        yield Heading(
            "How good the forecasts were",
            f"Each decision was made on a forecast, which drew on {' and '.join(sources)}. On the items that were "
            f"used, its root mean squared error was {amount((ours / count) ** 0.5)}, where that of the latest {noun} "
            f"was {amount((latest / count) ** 0.5)}.{aside}",
        )


def _theory(result: DecisionReplay, name: str) -> Iterator[Chart | PageTable | Heading]:
    yield Heading(
        "For specialists: regret, its bound and solver calls",
        "Regret is how much worse a policy did than the best single decision, chosen afterwards and kept throughout; "
        "with requests, one for each request. Below 0, it beat that decision. The bound is a proven limit on the "
        "regret that holds however the rounds turn out. It is a safety net, and no forecast of the gain. Where a "
        "policy draws its decisions at random, the expected total is the mean over those draws, and the realized "
        "total is for those it made.",
    )
    rows, ours = [["policy", "expected", "realized", "regret", "bound", "solver calls"]], result.policies[name]
    for each, found in result.policies.items():
        bound = found.bound if is_telling(found.bound, found.expected) else None
        figures = (
            "" if value is None else amount(value) for value in (found.expected, found.realized, found.regret, bound)
        )
        rows.append([f"{_called(result, each)} ({each})", *figures, f"{found.solver_calls:,}"])
    is_loose = ours.bound is not None and not is_telling(ours.bound, ours.expected)
    yield PageTable(
        "By policy", rows, "A bound of half the total or more says little, and is left out." if is_loose else ""
    )
    if ours.trace is None or result.rounds < 2:
        return
    if is_telling(ours.bound, ours.expected) and (stages := ours.trace.summaries(result.oracle)):
        rounds = [stage.rounds for stage in stages]
        series = [Series("regret", rounds, [stage.regret or 0.0 for stage in stages])]
        if stages[-1].ratio != 1 and stages[-1].ratio_regret is not None:
            series.append(Series("allowing for the ratio", rounds, [stage.ratio_regret or 0.0 for stage in stages]))
        series.append(Series("proven bound", rounds, [stage.bound or 0.0 for stage in stages], "guide"))
        ratio = stages[-1].ratio or 1
        caption = (
            f"The solver's answers are within a factor of {amount(ratio)} of the best, and the bound allows for that."
        )
        yield Chart("Regret and its bound", "round", "regret", series, "" if ratio == 1 else caption)
    if caution := ours.trace.caution:
        series = [Series.along("the forecast", 1 - np.array(caution)), Series.along("the cautious learner", caution)]
        caption = "The cautious learner, which carries the bound, takes over when the forecasts keep failing."
        yield Chart("Who made the decisions", "round", "share of the decision", series, caption, y_range=(-0.03, 1.03))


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
    labels = [str(node)[:20] for node in graph.nodes] if graph.size <= _MOST_NAMED else []
    yield Chart(f"Where {name} went", "", "", [links, Series("nodes", nodes[:, 0], nodes[:, 1], "dots", labels=labels)])
