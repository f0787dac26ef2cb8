"""Picking the row whose labelled neighbours leave least doubt of its class."""

import math

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.compiled import compiled_sums
from rueless.order.features.encoding import Features
from rueless.order.gaussian.covariance import scaled_distances
from rueless.order.gaussian.neighbours import NeighbourIndex, Singles, anchors_among, kriged, matern, squared_distance
from rueless.order.geometry import relative_weights
from rueless.order.pickers import Picker

_NEIGHBOURS = 24
_NOISE = 0.05
_SHARPNESS = 6.0
_SHELF = 256
_BLOCK = 2_048


class LargestMargin(Picker):
    """Picks the row whose class is surest, as judged by a Gaussian process on its labelled neighbours.

    Sureness is (1 + best score − second best)/variance. Without the 1, noisy rows would all be put off, and the labels
    so far would be a flattering sample.

    A label changes only the rows that have it for a neighbour. The best of each shelf, a stretch of 256 rows, is
    kept at hand, so that a pick does not read them all.
    """

    def __init__(self, features: Features, weights: Floats) -> None:
        points = features.moderated[0]
        self._near = features.cache.get("neighbours", lambda: _neighbours(points).astype(np.int32)).astype(np.intp)
        self._points = (points * _stretch(points)).astype(np.float32)
        by_target = np.argsort(self._near.ravel(), kind="stable")
        self._watchers = by_target // self._near.shape[1]
        self._starts = np.searchsorted(self._near.ravel()[by_target], np.arange(len(points) + 1))
        self._classes, self._changed = np.full(len(points), -1), set[int]()
        self._lightness = 1 / relative_weights(weights)
        # With no labelled neighbour, the rows nearest the centre come first.
        floors = (-(1 + (points**2).sum(axis=1)) / self._lightness).astype(np.float32)
        self._sureness = np.full((-(-len(points) // _SHELF), _SHELF), -np.inf, np.float32)
        self._sureness.ravel()[: len(points)] = floors
        self._tops = self._sureness.max(axis=1)

    def pick(self, is_waiting: Flags) -> int:
        rows, self._changed = np.fromiter(self._changed, np.intp), set()
        rows = rows[is_waiting[rows]]
        found = _sureness(self._points, self._near, self._classes, rows)
        self._sureness.ravel()[rows] = found * self._lightness[rows]
        self._tops[rows // _SHELF] = self._sureness[rows // _SHELF].max(axis=1)
        while True:
            shelf = int(self._tops.argmax())
            row = shelf * _SHELF + int(self._sureness[shelf].argmax())
            if is_waiting[row]:
                return row
            self._sureness.ravel()[row] = -np.inf
            self._tops[shelf] = self._sureness[shelf].max()

    def learn(self, row: int, label: float) -> None:
        self._classes[row] = label
        self._changed.update(self._watchers[self._starts[row] : self._starts[row + 1]].tolist())


def _stretch(points: Floats) -> float:
    sample = anchors_among(points, 256)
    squares = scaled_distances(sample, sample, 1 / 1.5)[np.triu_indices(len(sample), 1)] ** 2
    return math.sqrt(_SHARPNESS / (np.median(squares) or 1.0)) if squares.size else 1.0


def _neighbours(points: Floats) -> Ints:
    """The nearest rows of each, itself mostly among them."""
    anchors = anchors_among(points, min(1 + len(points) // 40, 4_096))
    cells, blocks = NeighbourIndex(len(anchors), *points.shape), np.split(points, range(_BLOCK, len(points), _BLOCK))
    for block in blocks:
        cells.add(block, scaled_distances(block, anchors, 1.0))
    count, limits = min(_NEIGHBOURS + 1, len(points)), np.full(_BLOCK, len(points))
    return np.concatenate(
        [cells.nearest(block, scaled_distances(block, anchors, 1.0), limits, count) for block in blocks]
    )


@compiled_sums
def _sureness(points: Singles, near: Ints, classes: Ints, rows: Ints) -> Floats:
    most = near.shape[1] + 1
    found, work, weights = np.empty(rows.size), np.zeros((2, most, most)), np.zeros(most)
    members = np.empty(most, np.intp)
    for place in range(rows.size):
        size = 0
        for other in near[rows[place]]:
            if classes[other] >= 0:
                members[size], size = other, size + 1
        members[size] = rows[place]
        for one in range(size + 1):
            for other in range(one + 1):
                work[0, one, other] = matern(math.sqrt(squared_distance(points, members[one], points, members[other])))
        variance = kriged(work[0], size, _NOISE, work[1], weights)
        best, second = 0.0, 0.0
        for one in range(size):
            # A class's score gathers at its first member.
            score = weights[one]
            for other in range(one + 1, size):
                if classes[members[other]] == classes[members[one]]:
                    score, weights[other] = score + weights[other], 0.0
            best, second = max(best, score), max(second, min(best, score))
        found[place] = (1 + best - second) / variance
    return found
