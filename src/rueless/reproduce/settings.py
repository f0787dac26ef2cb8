"""Pools, solvers and costs that are made to test a claim."""

from collections.abc import Callable

import numpy as np

from rueless.core.arrays import Floats


def sphere(random: np.random.Generator, rows: int, dim: int) -> Floats:
    points = random.normal(size=(rows, dim))
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def worst_solver(solutions: Floats, ratio: float, sense: str) -> Callable[[Floats], Floats]:
    """Of the listed solutions, the worst that the ratio allows."""

    def solve(weights: Floats) -> Floats:
        values = solutions @ weights
        if sense == "min":
            allowed = values <= max(ratio * values.min(), values.min())
            return np.asarray(solutions[np.where(allowed, values, -np.inf).argmax()])
        allowed = values >= min(ratio * values.max(), values.max())
        return np.asarray(solutions[np.where(allowed, values, np.inf).argmin()])

    return solve


def greedy_cover(weights: Floats) -> list[int]:
    """Of the sets A = {1}, B = {2} and C = {1, 2}, take the least weight for each new element, until all are in."""
    one, other, both = weights
    if both / 2 <= min(one, other):
        return [0, 0, 1]
    if max(one, other) <= both:
        return [1, 1, 0]
    return [1, 0, 1] if one <= other else [0, 1, 1]


def cover_trap(rounds: int) -> Floats:
    """Costs under which `greedy_cover` on the totals so far always holds the set that is being charged."""
    charged: list[int] = []
    totals, size = [0, 0, 0], 20
    while len(charged) < rounds:
        for item, goal in ((0, round(0.95 * size)), (2, 2 * size), (1, 2 * size)):
            charged += [item] * (goal - totals[item])
            totals[item] = goal
        size *= 2
    return np.eye(3)[charged[:rounds]]
