"""Finding near rows, and small Gaussian processes on them alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import Floats, Ints, with_room
from rueless.core.compiled import compiled_sums, compiled_unless
from rueless.core.seeds import generator

Singles = NDArray[np.float32]

_CANDIDATES = 1_024


def anchors_among(points: Floats, most: int) -> Floats:
    """Distinct rows, drawn at random."""
    drawn = points[generator(0).permutation(len(points))[: 8 * most]]
    return np.asarray(drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[:most]])


class NeighbourIndex:
    """Finds the approximate nearest neighbours of a point, among points that are added over time.

    Each is filed under the nearest of a few fixed anchors, and a search reads the nearest anchors' points until it has
    seen enough. So its time does not grow with the points, and it is exact while they are few.
    """

    def __init__(self, anchors: int, capacity: int, columns: int) -> None:
        self.points: Singles = np.empty((capacity, columns), np.float32)
        self._latest, self._earlier, self._count = np.full(anchors, -1), np.empty(capacity, np.intp), 0

    def make_room(self, capacity: int) -> None:
        self.points, self._earlier = with_room(self.points, capacity), with_room(self._earlier, capacity)

    def add(self, points: Floats, to_anchors: Floats) -> None:
        start, self._count = self._count, self._count + len(points)
        self.points[start : self._count] = points
        _file(self._latest, self._earlier, to_anchors.astype(np.float32).argmin(axis=1), start)

    def nearest(self, points: Floats, to_anchors: Floats, limits: Ints, count: int) -> Ints:
        """For each point, the nearest among the first ``limits`` filed, nearest first, and −1 where they run out."""
        found, cells = np.empty((len(points), count), np.intp), np.argsort(to_anchors.astype(np.float32), axis=1)
        _search(self.points, self._latest, self._earlier, points.astype(np.float32), cells, limits, found)
        return found


@compiled_unless(lambda *given: given[2].size < 5_000)
def _file(latest: Ints, earlier: Ints, cells: Ints, start: int) -> None:
    for offset in range(cells.size):
        earlier[start + offset], latest[cells[offset]] = latest[cells[offset]], start + offset


@compiled_unless(lambda *given: given[3].size < 100)
def _search(
    points: Singles, latest: Ints, earlier: Ints, queries: Singles, cells: Ints, limits: Ints, found: Ints
) -> None:
    count = found.shape[1]
    squares = np.zeros(count)
    for query in range(len(queries)):
        seen = 0
        for place in range(count):
            squares[place], found[query, place] = np.inf, -1
        for rank in range(cells.shape[1]):
            other = latest[cells[query, rank]]
            while other >= 0 and seen < _CANDIDATES:
                if other < limits[query]:
                    seen, square, place = seen + 1, squared_distance(queries, query, points, other), count - 1
                    if square < squares[place]:
                        while place and square < squares[place - 1]:
                            squares[place], found[query, place] = squares[place - 1], found[query, place - 1]
                            place -= 1
                        squares[place], found[query, place] = square, other
                other = earlier[other]
            if seen == _CANDIDATES:
                break


@compiled_sums
def squared_distance(points: Singles, one: int, others: Singles, other: int) -> Any:
    square = np.float32(0)
    for column in range(points.shape[1]):
        square += (points[one, column] - others[other, column]) ** 2
    return square


@compiled_sums
def matern(distance: float) -> float:
    return (1 + distance) * math.exp(-distance)


@compiled_sums
def kriged(matrix: Floats, size: int, noise: float, factor: Floats, weights: Floats) -> float:
    """The weights of ``size`` points in the prediction of the next one in ``matrix``. Returns its variance.

    Only the lower triangle is read, and ``factor`` is scratch.
    """
    for row in range(size + 1):
        for column in range(row + 1):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            # The diagonal holds reciprocals.
            factor[row, column] = rest * factor[column, column] if column < row else (max(rest, 0.0) + noise) ** -0.5
    for row in range(size):
        weights[row] = factor[size, row]
    for row in range(size - 1, -1, -1):
        weights[row] *= factor[row, row]
        for column in range(row):
            weights[column] -= factor[row, column] * weights[row]
    return float(factor[size, size] ** -2)
