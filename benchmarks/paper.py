"""The published algorithms beside their theorems, with the worst solver that the ratio allows."""

import math
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

import rueless
from benchmarks.regimes import worst_solver
from rueless.policies import Barycentric, ContinuousWeights, Garber, Kkl, MirrorFixed
from rueless.research import Ellipsoid, Entropy, Lorentz, Quadratic, Semidefinite

SHEAR = np.array([[1, 0, 0], [0.3, 1, 0], [0, 0.3, 1]])


class Case(NamedTuple):
    """Losses have norm 1: a round charges the first of ``charges`` nine times in ten, and else the second."""

    policy: rueless.policies.Policy
    rounds: int
    feedback: str = "full"
    domain: object = "nonnegative"
    solutions: np.ndarray = np.eye(3)
    charges: tuple = ((1, 1, 0), (0, 0, 1))


def fixed(rounds=200, domain="nonnegative", **parts):
    return Case(MirrorFixed(loss_bound=1, **parts), rounds, domain=domain)


def exploring(policy, rounds):
    return Case(policy, rounds, "total", solutions=np.eye(2), charges=((1, 0), (0, 1)))


CASES = {
    "mirror-fixed": fixed(),
    "mirror-fixed, ellipsoid": fixed(projection=Ellipsoid()),
    "mirror-fixed, entropy": fixed(400, geometry=Entropy()),
    "mirror-fixed, quadratic": fixed(geometry=Quadratic(SHEAR), domain=Quadratic(SHEAR).cone),
    "mirror-fixed, Lorentz": fixed(domain=Lorentz())._replace(
        solutions=np.array([[1, 0, 1], [-1, 0, 1], [0, 1, 1]]) / 2**0.5, charges=((1, 0, 1), (-1, 0, 1))
    ),
    "mirror-fixed, semidefinite": fixed(domain=Semidefinite())._replace(
        solutions=np.array([[1, 0, 0, 0], [0, 0, 0, 1], [0.5] * 4]), charges=((1, 0, 0, 0), (0, 0, 0, 1))
    ),
    "continuous-weights": Case(ContinuousWeights(loss_bound=1), 4000, solutions=np.eye(2), charges=((1, 0), (0, 1))),
    "continuous-weights, any sign": Case(
        ContinuousWeights(loss_bound=1), 1000, domain="any", solutions=np.eye(2), charges=((1, -1), (-1, 1))
    ),
    "kkl": Case(Kkl(loss_bound=1), 150),
    "garber": Case(Garber(loss_bound=1), 400),
    "barycentric": exploring(Barycentric(loss_bound=1), 8000),
    "kkl, total": exploring(Kkl(loss_bound=1), 8000),
    "garber, total": exploring(Garber(loss_bound=1), 27_000),
}


def limits(case, ratio):
    """The theorem's limits on α-regret and on the mean calls a round, for L = 1."""
    policy, rounds, dim, radius = case.policy, case.rounds, case.solutions.shape[1], ratio
    reach = ratio * radius
    if isinstance(policy, MirrorFixed):
        rise = policy.geometry.rise(reach, dim) / policy.geometry.convexity(reach)
        calls = policy.projection.pace(dim) * math.log((6 * rounds**0.5 + 4 * rise**0.5 / reach + 4) * rounds)
        return math.sqrt(2 * rise * rounds) + reach, math.ceil(calls)
    if isinstance(policy, ContinuousWeights):
        reach += radius * (case.domain != "any")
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


def theorem(name, ratio):
    """Beside each solution stands its multiple by the ratio, which the solver prefers: so α-regret is positive."""
    case = CASES[name]
    solutions = np.vstack([case.solutions, ratio * case.solutions])
    solve = worst_solver(solutions, ratio, "min")
    oracle = rueless.Oracle(solve, dim=solutions.shape[1], ratio=ratio, radius=ratio, domain=case.domain)
    charges = case.charges / np.linalg.norm(case.charges, axis=1, keepdims=True)
    costs = charges[(np.arange(case.rounds) % 10 == 9).astype(int)]
    replay = rueless.replay_decisions(oracle, costs, policies=[case.policy], feedback=case.feedback)
    (result,), totals = replay.policies.values(), solutions @ costs.sum(axis=0)
    regret, calls = limits(case, ratio)
    return {
        "policy": name,
        "ratio": ratio,
        "rounds": case.rounds,
        "regret": result.expected - ratio * totals.min(),
        "its limit": regret,
        "worst fixed play": totals.max() - ratio * totals.min(),
        "calls a round": result.solver_calls / case.rounds,
        "their limit": float(calls),
    }


def theorems():
    """α-regret and calls beside the theorem's limits. A limit means something where the worst fixed play passes it."""
    for name, ratio in product(CASES, (1.0, 1.2)):
        if ratio == 1 or CASES[name].domain != "any":
            yield theorem(name, ratio)


def chased(policy, ratio, rounds=2000, seed=0):
    """α-regret over the limit of Corollary 3.2, and calls a round."""
    subsets = np.array([np.isin(range(12), subset) for subset in combinations(range(12), 4)], dtype=float)
    solutions = np.random.default_rng(seed).permutation(subsets)[:60]
    decider = rueless.Decider(rueless.Oracle(worst_solver(solutions, ratio, "min"), dim=12, ratio=ratio), policy=policy)
    total = np.zeros(12)
    for _ in range(rounds):
        decision = decider.ask()
        costs = np.eye(12)[decision.mixture.mean.argmax()]
        decider.tell(decision, costs)
        total += costs
    summary = decider.summary()
    regret = summary.expected - ratio * (solutions @ total).min()
    return regret / (ratio * 2 * (rounds**0.5 + 1)), summary.solver_calls / rounds


def subsets():
    """60 random 4-subsets of 12 items. Each of 2,000 rounds charges 1 to the likeliest item. The worst of 3 seeds."""
    for policy, ratio in product(("mirror", "auto", "last"), (1.0, 1.5)):
        share, calls = np.max([chased(policy, ratio, seed=seed) for seed in range(3)], axis=0)
        yield {"policy": policy, "ratio": ratio, "regret/Corollary 3.2": share, "calls a round": calls}


def greedy_cover(weights):
    """Of the sets A = {1}, B = {2} and C = {1, 2}, take the least weight for each new element, until all are in."""
    one, other, both = weights
    if both / 2 <= min(one, other):
        return [0, 0, 1]
    if max(one, other) <= both:
        return [1, 1, 0]
    return [1, 0, 1] if one <= other else [0, 1, 1]


def trapped(policy, rounds=25_344):
    """Cost over the optimum's, where greedy is always led to pay for the set that is being charged."""
    charged, totals, size = [], np.zeros(3, dtype=int), 20
    while len(charged) < rounds:
        for item, goal in ((0, round(0.95 * size)), (2, 2 * size), (1, 2 * size)):
            charged += [item] * (goal - totals[item])
            totals[item] = goal
        size *= 2
    costs = np.eye(3)[charged[:rounds]]
    replay = rueless.replay_decisions(rueless.Oracle(greedy_cover, dim=3, ratio=1.5), costs, policies=[policy])
    return replay.policies[policy].expected / min(costs[:, :2].sum(), costs[:, 2].sum())


def trap():
    """Greedy set cover has ratio 1.5 here. Cost over the optimum's after 25,344 rounds."""
    for policy in ("perturbed", "average", "mirror", "auto"):
        yield {"policy": policy, "cost/optimum": trapped(policy)}


BENCHMARKS = [theorems, subsets, trap]
