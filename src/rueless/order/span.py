"""The paper's geometry: a row's variance is its squared distance from the span of those before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.geometry import Geometry, Uncertainty, greatest, least

# Relative to the row's norm: a shorter residual is rounding.
_IN_SPAN = 1e-10
# Relative to its squared norm: subtraction has left a variance below this with too few digits.
_CANCELLED = 1e-11


def residual(basis: Floats, point: Floats) -> Floats:
    """The part of ``point`` outside the span of the orthonormal rows of ``basis``; zero if only rounding."""
    if len(basis) == point.size:
        return np.zeros(point.size)
    # Near the span, one pass leaves an error as large as the residual itself.
    rest = point - (basis @ point) @ basis
    rest -= (basis @ rest) @ basis
    return rest if rest @ rest > _IN_SPAN**2 * (point @ point) else np.zeros(point.size)


@dataclass(frozen=True, eq=False)
class _Distances(Uncertainty):
    points: Floats
    norms: Floats
    basis: Floats
    variances: Floats

    def after(self, row: int) -> Self:
        rest = residual(self.basis, self.points[row])
        if not rest.any():
            variances = self.variances.copy()
            variances[row] = np.inf
            return replace(self, variances=variances)
        direction = rest / np.linalg.norm(rest)
        basis = np.vstack([self.basis, direction])
        if len(basis) == direction.size:
            variances = np.where(np.isinf(self.variances), np.inf, 0.0)
            variances[row] = np.inf
            return replace(self, basis=basis, variances=variances)
        variances = self.variances - (self.points @ direction) ** 2
        variances[row] = np.inf
        variances[self.variances == 0] = 0.0
        doubtful = np.flatnonzero((variances < _CANCELLED * self.norms) & (self.variances > 0))
        if doubtful.size:
            rests = self.points[doubtful] - (self.points[doubtful] @ basis.T) @ basis
            squares = (rests**2).sum(axis=1)
            variances[doubtful] = np.where(squares > _IN_SPAN**2 * self.norms[doubtful], squares, 0.0)
        return replace(self, basis=basis, variances=variances)


class Span(Geometry):
    is_exact = True

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.depth = min(points.shape)

    def start(self) -> Uncertainty:
        norms = np.einsum("ij,ij->i", self.points, self.points)
        return _Distances(self.points, norms, np.empty((0, self.points.shape[1])), norms)

    def complete(self, opening: Sequence[int] = (), *, most: bool = False) -> Ints:
        left = self.start()
        placed = np.zeros(len(self.points), dtype=bool)
        parts: list[Ints] = []
        planned = list(reversed(opening))
        while True:
            costly = np.where(left.variances > 0, left.variances, np.inf)
            finished = np.isinf(costly).all()
            if finished or not most:
                # Rows in the span cost nothing and teach nothing, so they go in one batch.
                parts.append(np.flatnonzero((left.variances == 0) & ~placed))
                placed[parts[-1]] = True
            if finished:
                return np.concatenate(parts)
            row = planned.pop() if planned else greatest(costly) if most else least(costly)
            if not placed[row]:
                parts.append(np.array([row], dtype=np.intp))
                placed[row] = True
                left = left.after(row)
