"""The linear model's geometry: a row's variance is its predictive variance under one Bayesian line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from rueless.core.arrays import Floats, Ints
from rueless.core.threads import one_blas_thread
from rueless.order.gaussian.covariance import with_noise
from rueless.order.geometry import Geometry, PoolProgress, Uncertainty, greatest, least, without_rounding
from rueless.order.linear.filters import condition_on_block

_MOST_DEPTH = 32
_BLOCK = 128


@dataclass(frozen=True, eq=False)
class _RidgeUncertainty(Uncertainty):
    """Each row's predictive variance under ridge regression, given the rows picked so far.

    The points are whitened by the known rows. ``panel`` holds a direction for each pick so far.
    """

    points: Floats
    scales: Floats
    noise: float
    panel: Floats
    variances: Floats

    def after(self, row: int) -> Self:
        point = self.points[row]
        gain = point - (self.panel @ point) @ self.panel
        direction = gain / np.sqrt(max(gain @ point, 0.0) + self.noise)
        variances = self.variances - (self.scales * (self.points @ direction)) ** 2
        variances[row] = np.inf
        return replace(self, panel=np.vstack([self.panel, direction]), variances=variances)


class RidgeGeometry(Geometry):
    """The waiting rows' predictive variances under Bayesian ridge regression, for a planner to order them by.

    The weights have unit prior variance. ``level`` is the prior deviation of the intercept, or 0 for none.
    """

    def __init__(self, points: Floats, outlook: PoolProgress, noise: float, level: float) -> None:
        super().__init__(points, outlook)
        whole = np.column_stack([points, np.full(len(points), level)])
        self._noise = noise
        self._whitened = _whitened(outlook.among(whole), self._information(whole[outlook.known]))
        self.depth = min(len(self.points), whole.shape[1], _MOST_DEPTH)

    def start(self) -> Uncertainty:
        points, scales = self._whitened, self._outlook.scales
        panel, variances = np.empty((0, points.shape[1])), self._variances(points, scales)
        return _RidgeUncertainty(points=points, scales=scales, noise=self._noise, panel=panel, variances=variances)

    def complete(self, opening: Sequence[int] = (), *, most: bool = False) -> Ints:
        """The first rows go one by one. Then each ranking yields a quarter as many as are done, or left."""
        left, order, size = self.start(), [], len(self.points)
        for step in range(max(len(opening), min(size, 2 * self._whitened.shape[1] + 16, 256))):
            order.append(opening[step] if step < len(opening) else (greatest if most else least)(left.variances))
            left = left.after(order[-1])
        parts, rest = [np.array(order, dtype=np.intp)], np.flatnonzero(np.isfinite(left.variances))
        information = self._information(self._whitened[parts[0]])
        while rest.size:
            variances = self._variances(_whitened(self._whitened[rest], information), self._outlook.scales[rest])
            ranked = np.argsort(without_rounding(-np.log(variances) if most else np.log(variances)), kind="stable")
            count = max(1, min(size - rest.size, rest.size) // 4)
            parts.append(rest[ranked[:count]])
            rest, taken = np.delete(rest, ranked[:count]), self._whitened[parts[-1]]
            information += taken.T @ taken / self._noise
        return np.concatenate(parts)

    def vectors(self, rows: Ints) -> Floats:
        vectors = np.column_stack([self._whitened[rows], np.sqrt(self._noise) * np.eye(rows.size)])
        return vectors * self._outlook.scales[rows, None]

    def variances_along(self, rows: Ints) -> Floats:
        width, found = self._whitened.shape[1], []
        mean, root = np.zeros(width), np.eye(width)
        with one_blas_thread():
            for block in np.array_split(rows, -(-rows.size // _BLOCK)):
                points, labels = self._whitened[block], np.zeros(block.size)
                found.append(condition_on_block(mean, root, points, labels, noise=self._noise)[1])
        return np.asarray(np.concatenate(found) * self._outlook.scales[rows] ** 2)

    def _information(self, points: Floats) -> Floats:
        return with_noise(points.T @ points / self._noise, 1.0)

    def _variances(self, whitened: Floats, scales: Floats) -> Floats:
        return np.asarray((np.einsum("ij,ij->i", whitened, whitened) + self._noise) * scales**2)


def _whitened(points: Floats, information: Floats) -> Floats:
    # Rounding must not outweigh the prior, where the noise is tiny.
    factor = cholesky(information + np.diag(1e-13 * information.diagonal()), lower=True, check_finite=False)
    return np.asarray(points @ solve_triangular(factor, np.eye(len(factor)), lower=True, check_finite=False).T)
