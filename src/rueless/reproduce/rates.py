"""The oracle paper's rates: Tables 1 and 2, and Theorem 3.4."""

import math
from typing import NamedTuple

import numpy as np

from rueless.core.seeds import generator
from rueless.decide.solving.oracle import Oracle
from rueless.policies import Barycentric, ContinuousWeights, Garber, Kkl, MirrorFixed, Policy
from rueless.report.page import Chart, Series
from rueless.reproduce.finding import Finding, exponent
from rueless.reproduce.settings import sphere, worst_solver
from rueless.reproduce.theorems import Case, measured
from rueless.research import project

_RATIO = 1.2
# What logarithmic factors may add to an exponent at these sizes.
_SLACK = 0.15


class _Row(NamedTuple):
    """A policy in one of the paper's tables, and the exponent of T in its solver calls there."""

    policy: Policy
    calls: float


def full_feedback(large: bool, seed: int) -> Finding:
    rows = {
        "Algorithm 1": _Row(MirrorFixed(loss_bound=1), 0),
        "continuous weights": _Row(ContinuousWeights(loss_bound=1), 0),
        "garber": _Row(Garber(loss_bound=1), 1 / 2),
        "kkl": _Row(Kkl(loss_bound=1), 1),
    }
    claim = "Table 1: regret is limited by √T, and calls a round by log T where the rivals need √T and T."
    horizons = [32 * 2**step for step in range(7 if large else 4)]
    return _table(claim, rows, horizons, feedback="full", rate=1 / 2, seed=seed)


def total_feedback(large: bool, seed: int) -> Finding:
    rows = {
        "Algorithm 3": _Row(Barycentric(loss_bound=1), 2 / 3),
        "garber": _Row(Garber(loss_bound=1), 1),
        "kkl": _Row(Kkl(loss_bound=1), 4 / 3),
    }
    claim = (
        "Table 2: from totals alone regret is limited by T^(2/3), and all calls by T^(2/3) where the rivals need T and "
        "T^(4/3)."
    )
    horizons = [500 * 2**step for step in range(8 if large else 4)]
    return _table(claim, rows, horizons, feedback="total", rate=2 / 3, seed=seed)


def projection(large: bool, seed: int) -> Finding:
    def most_calls(dim: int, tolerance: float) -> int:
        counts = []
        for draw in range(10 if large else 2):
            solutions = np.abs(sphere(generator(seed, dim, draw), 10 * dim, dim))
            oracle = Oracle(worst_solver(solutions, 1, "min"), dim=dim, ratio=1, radius=1)
            counts.append(len(project(oracle, np.zeros(dim), tolerance=tolerance, seed=seed).vectors))
        return max(counts)

    dims, tolerances = [2, 3, 5, 8], [1e-1, 1e-2, 1e-3, 1e-4]
    if large:
        dims, tolerances = [*dims, 12, 20, 30], [*tolerances, 1e-6]
    settings = [
        ("Calls at ε = 0.001", "dimension", np.array(dims), [(dim, 1e-3) for dim in dims]),
        ("Calls in 6 dimensions", "1/ε", 1 / np.array(tolerances), [(6, each) for each in tolerances]),
    ]
    charts, share = [], 0.0
    for title, label, x, cases in settings:
        calls = np.array([most_calls(dim, tolerance) for dim, tolerance in cases])
        # Every solution lies at distance 1 from the origin, so the least divergence is a half.
        limits = [math.ceil(5 * dim * math.log(6 / tolerance)) for dim, tolerance in cases]
        series = [Series("most measured", x, calls, form="marked"), Series("Theorem 3.4", x, limits, form="guide")]
        charts.append(Chart(title, label, "calls", series, logs="xy"))
        share = max(share, (calls / limits).max())
    growth = exponent(dims, charts[0].series[0].y)
    verdict = (
        f"The calls reach {share:.1%} of the limit at most, and grow as d^{growth:.2f}. The "
        "search stops once its certificate is within ε, which on a polytope comes long before the volume argument "
        "needs it to."
    )
    claim = "Theorem 3.4: Algorithm 2 makes at most 5d·log(6R/ε) solver calls here."
    return Finding(claim, holds=share <= 1, verdict=verdict, charts=charts)


def _table(claim: str, rows: dict[str, _Row], horizons: list[int], *, feedback: str, rate: float, seed: int) -> Finding:
    regrets, calls, sentences, holds = [], [], [], True
    for name, (policy, call_rate) in rows.items():
        cases = (Case(policy, rounds, feedback, solutions=np.eye(2), charges=((1, 0), (0, 1))) for rounds in horizons)
        runs = [measured(case, _RATIO, seed) for case in cases]
        regret = [run["regret"] for run in runs]
        count = [run["calls a round"] * (1 if feedback == "full" else run["rounds"]) for run in runs]
        regrets.append(Series(name, horizons, regret, form="marked"))
        calls.append(Series(name, horizons, count, form="marked"))
        share = max(max(run["regret"] / run["its limit"], run["calls a round"] / run["their limit"]) for run in runs)
        growth, call_growth, holds = exponent(horizons, regret), exponent(horizons, count), holds and share <= 1
        sentences.append(
            f"For {name}, regret goes as T^{growth:.2f} and calls as T^{call_growth:.2f}, reaching {share:.0%} of "
            "a limit."
        )
        if growth > rate + _SLACK and runs[-1]["its limit"] > runs[-1]["worst fixed play"]:
            sentences.append(
                "That regret outruns the table's rate: at these sizes its limit still lies above the worst fixed "
                "play, so the rate has not set in."
            )
        elif growth > rate + _SLACK:
            sentences.append("That regret outruns the table's rate, which only its limit must keep to.")
        if abs(call_growth - call_rate) > _SLACK:
            why = (
                "the table gives the worst case, and its search stops early"
                if call_growth < call_rate
                else "logarithmic factors still count"
            )
            sentences.append(f"The table has T^{call_rate:.2f} for those calls: {why}.")
    guide = Series(f"T^{rate:.2f}", horizons, np.array(horizons) ** rate, form="guide")
    charts = [
        Chart("Regret, allowing for the ratio", "horizon T", "regret", [*regrets, guide], logs="xy"),
        Chart("Solver calls", "horizon T", "calls a round" if feedback == "full" else "calls in all", calls, logs="xy"),
    ]
    fewest = min(calls, key=lambda each: np.asarray(each.y)[-1]).name
    if fewest in ("garber", "kkl"):
        sentences.append(
            f"At T = {horizons[-1]:,} it is {fewest} that calls least: the paper's lead is one in the worst case, "
            "and is not seen here."
        )
    opening = "Every run keeps to its theorem's limits." if holds else "A run passes its theorem's limit."
    return Finding(claim, holds, verdict=" ".join([opening, *sentences]), charts=charts)
