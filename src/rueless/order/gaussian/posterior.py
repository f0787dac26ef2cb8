"""The kernel model's geometry: a row's variance is its posterior variance under one fixed process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from rueless.core.arrays import Floats, Ints, evenly_spaced
from rueless.core.seeds import generator
from rueless.core.threads import cores, in_threads
from rueless.order.gaussian.covariance import covariance, with_noise
from rueless.order.gaussian.pivoting import pivots
from rueless.order.geometry import Geometry, PoolProgress, Uncertainty

MOST_AT_ONCE = 5_000
_PART = 1_000
_MOST_KNOWN = 2_000
_MOST_CELLS = 20_000_000
_SHARPNESS = 1.0
_NOISE = 0.05
_MEAN_VARIANCE = 10.0
_TILE = 250
_MOST_DEPTH = 32


@dataclass(frozen=True, eq=False)
class _Conditioned(Uncertainty):
    """The variances given the rows picked so far. ``panel`` holds those rows of the Cholesky factor."""

    column: Callable[[int], Floats]
    panel: Floats
    variances: Floats

    def after(self, row: int) -> Self:
        column = (self.column(row) - self.panel[:, row] @ self.panel) / np.sqrt(self.variances[row])
        variances = self.variances - column**2
        variances[row] = np.inf
        return replace(self, panel=np.vstack([self.panel, column]), variances=variances)


class KernelGeometry(Geometry):
    """The waiting rows' posterior variances under a Gaussian process, for a planner to order them by.

    A large pool is split at random into parts, which are ordered alone and then dealt together.
    """

    def __init__(self, points: Floats, outlook: PoolProgress) -> None:
        super().__init__(points, outlook)
        self.depth = min(len(self.points), points.shape[1] + 1, _MOST_DEPTH)

    def start(self) -> Uncertainty:
        points, scales = self.points, self._outlook.scales
        explained = self._explained(points)

        def column(row: int) -> Floats:
            covariances = _prior(points[[row]], points)[0] - explained[:, row] @ explained
            return np.asarray(covariances * scales * scales[row])

        variances = (points**2).sum(axis=1) + 1 + _MEAN_VARIANCE + _NOISE - (explained**2).sum(axis=0)
        return _Conditioned(column, np.empty((0, len(points))), variances * scales**2)

    def complete(self, opening: Sequence[int] = (), *, most: bool = False) -> Ints:
        size = len(self.points)
        if size <= MOST_AT_ONCE:
            return pivots(self._matrix(np.arange(size)), opening, most)
        places = np.empty(size)
        for part in np.array_split(generator(0).permutation(size), -(-size // _PART)):
            places[part[pivots(self._matrix(part), (), most)]] = (np.arange(part.size) + 0.5) / part.size
        places[list(opening)] = np.arange(-len(opening), 0)
        return np.argsort(places, kind="stable")

    def vectors(self, rows: Ints) -> Floats:
        return cholesky(self._matrix(rows).T, overwrite_a=True, check_finite=False).T

    def variances_along(self, rows: Ints) -> Floats:
        return np.asarray(self.vectors(rows).diagonal() ** 2)

    def _matrix(self, rows: Ints) -> Floats:
        """The covariances, noise included, in the lower triangle."""
        points, scales = self.points[rows], self._outlook.scales[rows]
        matrix, explained = np.zeros((rows.size, rows.size)), self._explained(points)

        def fill(tile: tuple[slice, slice]) -> None:
            down, across = tile
            block = _prior(points[down], points[across])
            if down == across:
                with_noise(block, _NOISE)
            if explained.size:
                block -= explained[:, down].T @ explained[:, across]
            matrix[tile] = block * scales[across] * scales[down, None] if scales.min() < 1 else block

        sides = [slice(start, start + _TILE) for start in range(0, rows.size, _TILE)]
        tiles = [(down, across) for place, down in enumerate(sides) for across in sides[: place + 1]]
        list(in_threads(fill, tiles, cores() if rows.size > 2 * _PART else 1))
        return matrix

    def _explained(self, points: Floats) -> Floats:
        """A matrix E such that EᵀE is the covariance that the known rows, or an even sample of them, explain."""
        rows = self._outlook.known
        known = self._pool[rows[evenly_spaced(rows.size, min(_MOST_KNOWN, 1 + _MOST_CELLS // len(points)))]]
        if not rows.size:
            return np.empty((0, len(points)))
        factor = cholesky(with_noise(_prior(known, known), _NOISE), lower=True, check_finite=False)
        return solve_triangular(factor, _prior(points, known).T, lower=True, overwrite_b=True, check_finite=False)


def _prior(points: Floats, others: Floats) -> Floats:
    matrix = covariance(points, others, _SHARPNESS)
    matrix += _MEAN_VARIANCE
    return matrix
