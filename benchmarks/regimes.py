"""Generated problems, shared with the tests."""

from itertools import combinations

import numpy as np

import rueless
from rueless.reproduce.settings import sphere


def complete_steiner(nodes=30, every=5):
    names = [f"n{node:02}" for node in range(nodes)]
    return rueless.problems.Steiner(combinations(names, 2), terminals=names[::every]).oracle()


def steady_costs(dim, rounds=1000, seed=0):
    """Each cost is its own mean, from U(0.2, 1), times Exp(1)."""
    random = np.random.default_rng(seed)
    return random.uniform(0.2, 1, dim) * random.exponential(size=(rounds, dim))


def jammed(oracle, policy, rounds=1000, seed=0, max_calls=None):
    """Costs in U(0.05, 0.15), plus 1 on the five items that this policy is likeliest to play."""
    random = np.random.default_rng(seed)
    decider = rueless.Decider(oracle, policy=policy, max_calls=max_calls, seed=seed)
    for _ in range(rounds):
        decision = decider.ask()
        costs = random.uniform(0.05, 0.15, oracle.dim)
        costs[np.argsort(-decision.mixture.mean, kind="stable")[:5]] += 1
        decider.tell(decision, costs)
    return decider.summary()


def simple_rules(period=None):
    ewmas = [rueless.policies.Ewma(memory=memory) for memory in (0.5, 0.8, 0.95)]
    return ["last", *ewmas, "average", *["seasonal"] * (period is not None)]


def spanning_cost(points, order):
    """Each point's squared distance from the span of those before it, summed. Points must be in general position."""
    return float((np.linalg.qr(points[order[: points.shape[1]]].T, mode="r").diagonal() ** 2).sum())


def noisy_sphere(seed, rows=300, dim=10, noise=1e-5):
    random = np.random.default_rng(seed)
    points = sphere(random, rows, dim)
    return points, points @ sphere(random, 1, dim)[0] + noise * random.normal(size=rows)
