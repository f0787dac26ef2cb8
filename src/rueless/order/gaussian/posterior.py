"""The kernel model's geometry: a row's variance is its posterior variance under one fixed process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.gaussian.covariance import covariance, with_noise
from rueless.order.geometry import Geometry, Uncertainty, greatest, least

_SHARPNESS = 1.0
_NOISE = 0.05
_MEAN_VARIANCE = 10.0
_PANEL = 256
_MOST_DEPTH = 32


@dataclass(frozen=True, eq=False)
class _Conditioned(Uncertainty):
    """``panel`` holds the rows of the Cholesky factor that the picks so far have made."""

    matrix: Floats
    panel: Floats
    variances: Floats

    def after(self, row: int) -> Self:
        variances = self.variances.copy()
        column = _eliminate(self.matrix, self.panel, variances, row)
        return replace(self, panel=np.vstack([self.panel, column]), variances=variances)


class Posterior(Geometry):
    is_exact = False

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.depth = min(len(points), points.shape[1] + 1, _MOST_DEPTH)

    @cached_property
    def _matrix(self) -> Floats:
        matrix = with_noise(covariance(self.points, self.points, _SHARPNESS), _NOISE)
        matrix += _MEAN_VARIANCE
        return matrix

    def start(self) -> Uncertainty:
        return _Conditioned(self._matrix, np.empty((0, len(self.points))), self._matrix.diagonal())

    def complete(self, opening: Sequence[int] = (), *, most: bool = False) -> Ints:
        """Cholesky with the smallest pivot first. The rest is updated once a panel, by one matrix product."""
        matrix, rows = self._matrix, np.arange(len(self.points))
        order: list[int] = []
        while rows.size:
            variances = matrix.diagonal().copy()
            panel = np.empty((min(_PANEL, rows.size), rows.size))
            for step in range(len(panel)):
                if len(order) < len(opening):
                    pivot = int(np.searchsorted(rows, opening[len(order)]))
                else:
                    pivot = greatest(variances) if most else least(variances)
                panel[step] = _eliminate(matrix, panel[:step], variances, pivot)
                order.append(int(rows[pivot]))
            rest = np.isfinite(variances)
            rows, panel, matrix = rows[rest], panel[:, rest], matrix[rest].compress(rest, axis=1)
            matrix -= panel.T @ panel
        return np.array(order, dtype=np.intp)


def _eliminate(matrix: Floats, panel: Floats, variances: Floats, pivot: int) -> Floats:
    """One step of Cholesky: return the factor's next row, and lower ``variances`` in place."""
    column: Floats = (matrix[pivot] - panel[:, pivot] @ panel) / np.sqrt(variances[pivot])
    variances -= column**2
    variances[pivot] = np.inf
    return column
