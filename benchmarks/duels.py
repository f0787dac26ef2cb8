"""Small random games against a hostile solver and hostile costs, scored by brute force."""

from collections import deque
from typing import NamedTuple

import numpy as np

import rueless
from rueless.reproduce.settings import worst_solver


class Outcome(NamedTuple):
    """``true_regret`` is the ratio regret against the best of all solutions."""

    true_regret: float
    summary: rueless.Summary
    scale: float

    @property
    def is_within_bound(self):
        return self.true_regret <= self.summary.bound + 1e-9 * self.scale


def duel(
    seed,
    *,
    sense,
    policy="mirror",
    rounds=60,
    delay=0,
    observing=0.0,
    has_radius=True,
    may_be_signed=True,
    max_calls=None,
    wildness=1.0,
):
    """The costs chase the learner's mixture. Rounds that it only observes are chosen to mislead it.

    The second quarter of the rounds is scaled by ``wildness``.
    """
    random = np.random.default_rng(seed)
    dim = int(random.integers(2, 6))
    solutions = random.integers(0, 3, size=(random.integers(2, 9), dim)).astype(float)
    if random.random() < 0.5:
        solutions = np.vstack([np.eye(dim), random.uniform(1, 1.6) * np.eye(dim)])
    solutions[0, 0] = 1.0
    is_signed = random.random() < 0.25 and may_be_signed
    ratio = 1.0 if is_signed else float(random.choice([1.0, 1.1, 1.5]))
    ratio, sign = (ratio, 1) if sense == "min" else (1 / ratio, -1)
    oracle = rueless.Oracle(
        worst_solver(solutions, ratio, sense),
        dim=dim,
        ratio=ratio,
        sense=sense,
        domain="any" if is_signed else "nonnegative",
        radius=np.linalg.norm(solutions, axis=1).max() if has_radius else None,
    )
    decider = rueless.Decider(oracle, policy=policy, horizon=rounds, max_calls=max_calls, seed=seed)
    unit, noise = 10.0 ** random.integers(-3, 4), random.choice([0.0, 0.1, 1.0])
    patience = int(random.choice([1, 1, 10, rounds]))
    total, waiting = np.zeros(dim), deque()
    for round in range(rounds):
        decision = decider.ask()
        if round % patience == 0:
            favourite = np.eye(dim)[decision.mixture.mean.argmax()]
        hostile = favourite if sense == "min" else 1 - favourite
        costs = unit * (hostile + noise * random.random(dim) - 0.5 * is_signed)
        costs *= wildness if rounds // 4 <= round < rounds // 2 else 1
        total += costs
        waiting.append((decision, costs))
        while len(waiting) > (delay if round < rounds - 1 else 0):
            waiting.rotate(int(random.integers(2)))
            decider.tell(*waiting.popleft())
        for _ in range(random.poisson(observing)):
            decider.observe(unit * (1 - hostile - 0.5 * is_signed))
    summary = decider.summary()
    optimum = (sign * solutions @ total).min()
    return Outcome(sign * summary.expected - ratio * optimum, summary, unit * wildness * rounds)
