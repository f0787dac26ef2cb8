"""The published algorithms beside their theorems, with the worst solver that the ratio allows."""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.projection.cutting import CuttingPlanes
from rueless.decide.solving.oracle import Oracle
from rueless.policies import Barycentric, ContinuousWeights, Kkl, MirrorFixed, Policy
from rueless.replay.decisions import replay_decisions
from rueless.reproduce.settings import worst_solver


class Case(NamedTuple):
    """A published policy, and the problem on which to measure it.

    Losses have norm 1: a round charges the first of ``charges`` nine times in ten, and else the second.
    """

    policy: Policy
    rounds: int
    feedback: str = "full"
    domain: Any = "nonnegative"
    solutions: Floats = np.eye(3)
    charges: tuple[tuple[float, ...], ...] = ((1, 1, 0), (0, 0, 1))


def limits(case: Case, ratio: float) -> tuple[float, float]:
    """The theorem's limits on α-regret and on the mean calls a round, for L = 1."""
    policy, rounds, dim, radius = case.policy, case.rounds, case.solutions.shape[1], ratio
    reach = ratio * radius
    if isinstance(policy, MirrorFixed):
        rise = policy.geometry.rise(reach, dim) / policy.geometry.convexity(reach)
        calls = cast(CuttingPlanes, policy.projection).pace(dim) * math.log(
            (6 * rounds**0.5 + 4 * rise**0.5 / reach + 4) * rounds
        )
        return math.sqrt(2 * rise * rounds) + reach, math.ceil(calls)
    if isinstance(policy, ContinuousWeights):
        if case.domain != "any":
            reach += radius
        searches = 1 + 5 * dim * math.log(2 * rounds) / rounds
        regret = 2 * reach * math.sqrt(2 * dim * rounds * math.log(2 * rounds)) + 3 * reach
        return regret, searches * 5 * dim * math.log(6 * rounds)
    if isinstance(policy, Barycentric):
        return reach * (3 * dim * rounds ** (2 / 3) + 1), dim / rounds ** (1 / 3) * 5 * dim * math.log(10 * rounds**1.5)
    steps = rounds if case.feedback == "full" else math.ceil(rounds ** (2 / 3))
    if isinstance(policy, Kkl):
        regret, calls = (ratio + 2) * radius * steps**0.5, 4 * (ratio + 2) ** 2 * steps + 1
    else:
        regret, calls = 4 * reach * steps**0.5, (3 + 4 * steps**0.5) * 2 * dim * (dim + 1) * math.log(6 * steps**0.5)
    if case.feedback == "full":
        return regret, calls
    # The estimates have norm up to d·R, and each exploration may cost R.
    return rounds / steps * dim * radius * regret + steps * radius, calls * steps / rounds


def measured(case: Case, ratio: float, seed: int = 0) -> dict[str, float]:
    """Run a case, and return its regret and solver calls beside its theorem's limits.

    Beside each solution stands its multiple by the ratio, which the solver prefers. So α-regret is positive.
    """
    solutions = np.vstack([case.solutions, ratio * case.solutions])
    solve = worst_solver(solutions, ratio, "min")
    oracle = Oracle(solve, dim=solutions.shape[1], ratio=ratio, radius=ratio, domain=case.domain)
    charges = case.charges / np.linalg.norm(case.charges, axis=1, keepdims=True)
    costs = charges[(np.arange(case.rounds) % 10 == 9).astype(int)]
    replay = replay_decisions(oracle, costs, policies=[case.policy], feedback=case.feedback, seed=seed)
    (result,), totals = replay.policies.values(), solutions @ costs.sum(axis=0)
    regret, calls = limits(case, ratio)
    return {
        "ratio": ratio,
        "rounds": case.rounds,
        "regret": result.expected - ratio * totals.min(),
        "its limit": regret,
        "worst fixed play": totals.max() - ratio * totals.min(),
        "calls a round": result.solver_calls / case.rounds,
        "their limit": float(calls),
    }
