"""Gaussian beliefs about the weights of a line, kept as a mean and a square root S of the covariance.

Updating the root (Potter, 1963; Andrews, 1968, for blocks) keeps the covariance positive however small the noise.
"""

import math

import numpy as np
from scipy.linalg import cholesky, qr, solve_triangular

from rueless.core.arrays import Floats
from rueless.core.compiled import compiled_sums


@compiled_sums
def moments(means: Floats, roots: Floats, point: Floats, spreads: Floats, found: Floats) -> None:
    """Each belief's mean and variance at the point, into ``found``. ``spreads`` takes S·x, which `narrow` needs."""
    for belief in range(len(means)):
        mean, variance = 0.0, 0.0
        for row in range(point.size):
            spread, entries = 0.0, roots[belief, row]
            for column in range(point.size):
                spread += entries[column] * point[column]
            spreads[belief, row] = spread
            mean, variance = mean + means[belief, row] * point[row], variance + spread * spread
        found[0, belief], found[1, belief] = mean, variance


@compiled_sums
def narrow(mean: Floats, root: Floats, spread: Floats, variance: float, shift: float, kept: float) -> None:
    """Move the belief's mean at a point by ``shift``, and keep that share of its variance there."""
    gain = np.zeros(mean.size)
    for row in range(mean.size):
        entries, weight = root[row], spread[row]
        for column in range(mean.size):
            gain[column] += entries[column] * weight
    for row in range(mean.size):
        mean[row] += gain[row] * (shift / variance)
        entries, step = root[row], spread[row] * (1 - math.sqrt(kept)) / variance
        for column in range(mean.size):
            entries[column] -= step * gain[column]


@compiled_sums
def condition(means: Floats, roots: Floats, spreads: Floats, found: Floats, label: float, noises: Floats) -> None:
    """Learn the label of the point whose `moments` were found."""
    for belief in range(len(means)):
        variance = found[1, belief]
        if variance > 1e-200:
            kept = noises[belief] / (variance + noises[belief])
            shift = (label - found[0, belief]) * (1 - kept)
            narrow(means[belief], roots[belief], spreads[belief], variance, shift, kept)


def condition_on_block(mean: Floats, root: Floats, points: Floats, labels: Floats, *, noise: float) -> Floats:
    """Learn the labels in place, and return each point's mean and variance, noise included, given those before it."""
    spreads = points @ root.T
    factor = cholesky(spreads @ spreads.T + noise * np.eye(len(points)), lower=True, check_finite=False)
    prior = points @ mean
    solved = solve_triangular(factor, np.column_stack([labels - prior, spreads @ root]), lower=True, check_finite=False)
    mean += solved[:, 0] @ solved[:, 1:]
    shifted = factor + math.sqrt(noise) * np.eye(len(points))
    root -= solve_triangular(shifted, spreads, lower=True, check_finite=False).T @ solved[:, 1:]
    return np.array([prior + np.tril(factor, -1) @ solved[:, 0], factor.diagonal() ** 2])


def narrowest(points: Floats) -> Floats:
    """Rows with the same inner products, in no more columns than rows, and at least one."""
    if points.shape[1] > len(points):
        return np.ascontiguousarray(qr(points.T, mode="r", check_finite=False)[0][: len(points)].T)
    return np.ascontiguousarray(points) if points.size else np.zeros((len(points), 1))
