"""Covariance functions: a linear term, plus a Matérn 3/2 term of some sharpness."""

import numpy as np

from rueless.core.arrays import Floats

# None is the linear term alone. An array gives each column its own sharpness.
Sharpness = float | Floats | None

_BLOCK_CELLS = 65_536


def scaled_distances(points: Floats, others: Floats, sharpness: float | Floats) -> Floats:
    """r = sqrt(1.5·g·‖z − z′‖²), for each of ``points`` against each of ``others``."""
    stretch = np.sqrt(1.5 * sharpness)
    points, others = points * stretch, others * stretch
    squares = points @ (-2.0 * others.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.sqrt(np.maximum(squares, 0.0, out=squares), out=squares)


def covariance(points: Floats, others: Floats, sharpness: Sharpness) -> Floats:
    """z·z′ + (1 + r)·exp(−r), without noise."""
    matrix = points @ others.T
    if sharpness is not None:
        # Blocks keep the temporaries in cache, but must be tall enough to repay the stretching of ``others``.
        height = max(_BLOCK_CELLS // len(others), 4 * points.shape[1], 1)
        for start in range(0, len(points), height):
            distances = scaled_distances(points[start : start + height], others, sharpness)
            decay = np.negative(distances)
            distances += 1.0
            distances *= np.exp(decay, out=decay)
            matrix[start : start + height] += distances
    return matrix


def with_noise(matrix: Floats, noise: float) -> Floats:
    """Add the noise variance to the diagonal, in place."""
    matrix[np.diag_indices(len(matrix))] += noise
    return matrix
