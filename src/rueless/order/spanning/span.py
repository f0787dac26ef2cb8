"""The paper's geometry: a row's variance is its squared distance from the span of those before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.features.encoding import Features
from rueless.order.geometry import Geometry, PoolProgress, Uncertainty, greatest, least

# Relative to the row's norm: a shorter residual is rounding.
_IN_SPAN = 1e-10
# Relative to its squared norm: subtraction has left a variance below this with too few digits.
CANCELLED = 1e-11


def residual(basis: Floats, point: Floats) -> Floats:
    """The part of ``point`` outside the span of the orthonormal rows of ``basis``; zero if only rounding."""
    if len(basis) == point.size:
        return np.zeros(point.size)
    # Near the span, one pass leaves an error as large as the residual itself.
    rest = point - (basis @ point) @ basis
    rest -= (basis @ rest) @ basis
    return rest if rest @ rest > _IN_SPAN**2 * (point @ point) else np.zeros(point.size)


def spanned(points: Floats, basis: Floats | None = None) -> tuple[Floats, Floats]:
    """An orthonormal basis grown by each point in turn, and each one's squared distance from the span before it."""
    basis, squares, step = np.empty((0, points.shape[1])) if basis is None else basis, np.zeros(len(points)), 0
    while step < len(points) and len(basis) < points.shape[1]:
        if (rest := residual(basis, points[step])).any():
            squares[step], basis = rest @ rest, np.vstack([basis, rest / np.linalg.norm(rest)])
            step += 1
        else:
            outside = np.flatnonzero(squared_distances(basis, points[step + 1 : step + 256]))
            step += 1 + int(outside[0]) if outside.size else 256
    return basis, squares


def squared_distances(basis: Floats, points: Floats) -> Floats:
    if len(basis) == points.shape[1]:
        return np.zeros(len(points))
    squares = ((points - (points @ basis.T) @ basis) ** 2).sum(axis=1)
    return np.where(squares > _IN_SPAN**2 * (points**2).sum(axis=1), squares, 0.0)


@dataclass(frozen=True, eq=False)
class _Distances(Uncertainty):
    """Each row's squared distance from the span of the rows known or picked so far."""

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
        doubtful = np.flatnonzero((variances < CANCELLED * self.norms) & (self.variances > 0))
        if doubtful.size:
            variances[doubtful] = squared_distances(basis, self.points[doubtful])
        return replace(self, basis=basis, variances=variances)


class SpanGeometry(Geometry):
    """The waiting rows' squared distances from the span of the known ones, for a planner to order them by.

    ``basis`` spans the known rows, and ``scaled`` holds the waiting ones, each times the root of its weight.
    ``norms`` are the squared lengths of those.
    """

    def __init__(self, features: Features, outlook: PoolProgress) -> None:
        super().__init__(points := features.matrix, outlook)
        self.basis = spanned(points[outlook.known])[0]
        self.scaled = self.points * outlook.scales[:, None] if outlook.scales.min() < 1 else self.points
        self.norms = features.squares if self.scaled is points else np.vecdot(self.scaled, self.scaled)
        self.depth = max(min(len(self.points), points.shape[1] - len(self.basis)), 1)

    def start(self) -> Uncertainty:
        variances = squared_distances(self.basis, self.scaled) if self.basis.size else self.norms
        return _Distances(points=self.scaled, norms=self.norms, basis=self.basis, variances=variances)

    def vectors(self, rows: Ints) -> Floats:
        return np.array([residual(self.basis, point) for point in self.scaled[rows]])

    def variances_along(self, rows: Ints) -> Floats:
        return spanned(self.scaled[rows], self.basis)[1]

    def complete(self, opening: Sequence[int] = (), *, most: bool = False) -> Ints:
        left = self.start()
        placed = np.zeros(len(self.points), dtype=bool)
        parts: list[Ints] = []
        planned = list(reversed(opening))
        while True:
            costly = left.prices()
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
