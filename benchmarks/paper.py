"""The published algorithms beside their theorems, with the worst solver that the ratio allows."""

from itertools import combinations, product

import numpy as np

import rueless
from rueless.policies import Barycentric, ContinuousWeights, Garber, Kkl, MirrorFixed
from rueless.reproduce.applications import cost_over_optimum
from rueless.reproduce.settings import worst_solver
from rueless.reproduce.theorems import Case, measured
from rueless.research import Ellipsoid, Entropy, Lorentz, Quadratic, Semidefinite

SHEAR = np.array([[1, 0, 0], [0.3, 1, 0], [0, 0.3, 1]])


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


def theorem(name, ratio):
    return {"policy": name, **measured(CASES[name], ratio)}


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


def trapped(policy, rounds=25_344):
    return cost_over_optimum(policy, rounds, 0)[-1]


def trap():
    """Greedy set cover has ratio 1.5 here. Cost over the optimum's after 25,344 rounds."""
    for policy in ("perturbed", "average", "mirror", "auto"):
        yield {"policy": policy, "cost/optimum": trapped(policy)}


BENCHMARKS = [theorems, subsets, trap]
