"""Large cuts. A graph is the three arrays of a symmetric sparse matrix, and a side is 1 or −1."""

import math

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.compiled import compiled


@compiled
def relax(starts: Ints, heads: Ints, weights: Floats, vectors: Floats, sweeps: int, tolerance: float) -> None:
    """Solve the semidefinite relaxation in place, turning each unit vector away from its neighbours in turn.

    This is the mixing method of Wang, Chang and Kolter (2017), over-relaxed.
    """
    size, rank = vectors.shape
    pull = np.zeros(rank)
    for _ in range(sweeps):
        gain = 0.0
        for node in range(size):
            for axis in range(rank):
                pull[axis] = 0.0
            for arc in range(starts[node], starts[node + 1]):
                weight, other = weights[arc], vectors[heads[arc]]
                for axis in range(rank):
                    pull[axis] -= weight * other[axis]
            strength = along = 0.0
            for axis in range(rank):
                strength += pull[axis] ** 2
                along += pull[axis] * vectors[node, axis]
            if strength < 1e-200:
                continue
            strength = math.sqrt(strength)
            gain += strength - along
            length = 0.0
            for axis in range(rank):
                vectors[node, axis] = 1.6 * pull[axis] / strength - 0.6 * vectors[node, axis]
                length += vectors[node, axis] ** 2
            for axis in range(rank):
                vectors[node, axis] /= math.sqrt(length)
        if gain <= tolerance:
            break


@compiled
def anneal(starts: Ints, heads: Ints, weights: Floats, sides: Floats, heat: float, sweeps: int, seed: int) -> None:
    """Move single nodes across while the heat falls to 0, and then until no move gains."""
    np.random.seed(seed)
    pull, stake = np.zeros(sides.size), np.zeros(sides.size)
    for node in range(sides.size):
        for arc in range(starts[node], starts[node + 1]):
            pull[node] += weights[arc] * sides[heads[arc]]
            stake[node] += abs(weights[arc])
    sweep, is_moving = 0, True
    while sweep < sweeps or is_moving:
        warmth, is_moving = heat * (1 - 0.9 * sweep / sweeps) if sweep < sweeps else 0.0, sweep < sweeps
        for node in range(sides.size):
            gain = pull[node] * sides[node]
            if gain > 1e-10 * stake[node] or (
                gain > -10 * warmth and warmth > 0 and np.random.random() < math.exp(gain / warmth)
            ):
                sides[node], is_moving = -sides[node], True
                for arc in range(starts[node], starts[node + 1]):
                    pull[heads[arc]] += 2 * weights[arc] * sides[node]
        sweep += 1
