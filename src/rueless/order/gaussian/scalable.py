"""Members for many labels: low-rank processes on all of them, and local ones on what those leave.

The time for a label does not grow with their number.
"""

import math

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, cholesky, solve_triangular

from rueless.core.arrays import Floats, Ints, with_room
from rueless.core.compiled import compiled_unless
from rueless.core.threads import one_blas_thread
from rueless.order.gaussian.covariance import scaled_distances, with_noise
from rueless.order.gaussian.neighbours import NeighbourIndex, Singles, anchors_among, kriged, matern, squared_distance
from rueless.order.gaussian.relevance import Relevance

_ANCHORS = 512
_MOST_FEATURE_CELLS = 250_000_000
_BLOCK = 2_048
_NEIGHBOURS = 32
# How much each low-rank member shrinks its weights. The local members work on what the first leaves.
_SHRINKAGES = (1.0, 30.0)
# Two local members have the fitted sharpness, and these multiples of the fitted noise.
_NOISE_FACTORS = (1.0, 10.0)
# The others' sharpness across their neighbourhood, and their noise.
_LOCAL = ((0.3, 1e-5), (1.5, 0.003), (1.5, 0.05), (1.5, 0.5), (6.0, 0.02), (6.0, 0.3), (6.0, 3.0))


class ScalableProcesses:
    """An approximation of `ExactProcesses` for large pools, with the same methods.

    The low-rank weights are solved afresh whenever the labels have grown by 6%.
    """

    _residuals: Floats
    _products: Floats
    _weights: Floats

    members = len(_SHRINKAGES) + 1 + 2 * (len(_NOISE_FACTORS) + len(_LOCAL))

    def __init__(self, points: Floats, relevance: Relevance, rows: Ints, labels: Floats, basis: int | None) -> None:
        self._points, self.relevance, self._count = points, relevance, len(rows)
        self._rows, self._labels = np.empty(len(points), np.intp), np.empty((len(points), labels.shape[1]))
        self._rows[: len(rows)], self._labels[: len(rows)] = rows, labels
        self._anchors = anchors_among(first := points[:basis], min(_ANCHORS, 1 + _MOST_FEATURE_CELLS // len(first)))
        # The Matérn term's features, the linear term's, and a constant.
        self._features: Singles = np.empty((len(points), len(self._anchors) + points.shape[1] + 1), np.float32)
        self._rebuild()

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        stretched, distances, features = self._described(rows)
        return self._moments(stretched, distances, self._bases(features), np.full(rows.size, self._count))

    def add(self, rows: Ints, labels: Floats, is_scored: bool = True) -> tuple[Floats, Floats]:
        parts, done = [(np.empty((0, self.members, labels.shape[1])), np.empty((0, self.members)))], 0
        while done < len(rows):
            start = self._count
            next_fit = 4 ** ((start.bit_length() + 1) // 2)
            block = slice(done, done + min(_BLOCK, self._due - start, next_fit - start))
            done, self._count = block.stop, start + len(rows[block])
            told = slice(start, self._count)
            stretched, distances, self._features[told] = self._described(rows[block])
            bases = self._bases(self._features[told])
            self._rows[told], self._labels[told] = rows[block], labels[block]
            self._residuals[told] = labels[block] - bases[:, 0]
            self._cells.add(stretched, distances)
            if is_scored:
                parts.append(self._moments(stretched, distances, bases, np.arange(start, self._count)))
            if self._count == next_fit > 1_024:
                with one_blas_thread():
                    known = self._points[self._rows[: self._count]], self._labels[: self._count]
                    self.relevance = self.relevance.refitted(*known).tempered(*known)
                self._rebuild()
            elif self._count == self._due:
                self._solve()
        return np.concatenate([means for means, _ in parts]), np.concatenate([variances for _, variances in parts])

    def extend(self, points: Floats) -> None:
        self._points = points
        self._rows, self._labels, self._residuals, self._features = (
            with_room(each, len(points)) for each in (self._rows, self._labels, self._residuals, self._features)
        )
        self._cells.make_room(len(points))

    def widen(self, more: int) -> None:
        self._labels, self._residuals, self._products = (
            np.pad(each, ((0, 0), (0, more))) for each in (self._labels, self._residuals, self._products)
        )
        self._weights = np.pad(self._weights, ((0, 0), (0, 0), (0, more)))

    def _rebuild(self) -> None:
        distances = scaled_distances(self._anchors, self._anchors, self.relevance.sharpness)
        factor = cholesky(with_noise((1 + distances) * np.exp(-distances), 1e-8), lower=True, check_finite=False)
        self._whitening = np.asfortranarray(solve_triangular(factor, np.eye(len(factor)), lower=True))
        self._cells, width = (
            NeighbourIndex(len(factor), len(self._rows), self._points.shape[1]),
            self._features.shape[1],
        )
        for start in range(0, self._count, _BLOCK):
            told = slice(start, min(start + _BLOCK, self._count))
            stretched, distances, self._features[told] = self._described(self._rows[told])
            self._cells.add(stretched, distances)
        self._gram, self._products = np.zeros((width, width), order="F"), np.zeros((width, self._labels.shape[1]))
        self.summed, self._residuals = 0, np.empty(self._labels.shape)
        self._solve()

    def _solve(self) -> None:
        for start in range(self.summed, self._count, _BLOCK):
            told = slice(start, min(start + _BLOCK, self._count))
            features = self._features[told].astype(float)
            # What the anchors miss of a row counts as its noise (Snelson and Ghahramani, 2006).
            missed = np.maximum(1 - (features[:, : len(self._anchors)] ** 2).sum(axis=1), 0.0)
            scales = (missed + self.relevance.noise + 1e-6)[:, None] ** -0.5
            features *= scales
            self._gram = blas.dsyrk(1.0, features.T, beta=1.0, c=self._gram, overwrite_c=True)
            self._products += blas.dgemm(1.0, features.T, scales * self._labels[told])
        self.summed, self._due = self._count, self._count + max(64, self._count // 16)
        self._weights = np.zeros((len(self._gram), len(_SHRINKAGES) + 1, self._labels.shape[1]))
        members = [(0, shrinkage) for shrinkage in _SHRINKAGES] + [(len(self._anchors), 1.0)]
        for member, (first, shrinkage) in enumerate(members):
            gram = with_noise(self._gram[first:, first:].copy(order="F"), shrinkage)
            gram[-1, -1] -= shrinkage
            factor = cho_factor(gram, overwrite_a=True, check_finite=False)
            self._weights[first:, member] = cho_solve(factor, self._products[first:], check_finite=False)
        fitted = self._features[: self._count] @ self._weights[:, 0].astype(np.float32)
        self._residuals[: self._count] = self._labels[: self._count] - fitted
        self._usual = float((self._residuals[: self._count] ** 2).sum(axis=1).mean()) or 1.0

    def _described(self, rows: Ints) -> tuple[Floats, Floats, Singles]:
        """The rows in the fitted metric, their distances to the anchors, and their features."""
        points, sharpness = self._points[rows], self.relevance.sharpness
        distances = scaled_distances(points, self._anchors, sharpness)
        whitened = blas.dtrmm(1.0, self._whitening, ((1 + distances) * np.exp(-distances)).T, lower=1, overwrite_b=1)
        features = np.concatenate([whitened.T, points, np.ones((len(rows), 1))], axis=1, dtype=np.float32)
        return points * np.sqrt(sharpness), distances, features

    def _bases(self, features: Singles) -> Floats:
        return np.tensordot(features.astype(float), self._weights, 1)

    def _moments(self, stretched: Floats, distances: Floats, bases: Floats, limits: Ints) -> tuple[Floats, Floats]:
        near = self._cells.nearest(stretched, distances, limits, _NEIGHBOURS)
        local = np.array([*((0.0, factor * self.relevance.noise) for factor in _NOISE_FACTORS), *_LOCAL])
        means, variances = np.empty((len(near), 2 * len(local), bases.shape[2])), np.ones((len(near), self.members))
        queries = stretched.astype(np.float32)
        _local(self._cells.points, self._labels, self._residuals, queries, near, local, self._usual, means, variances)
        means[:, : len(local)] += bases[:, :1]
        return np.concatenate([bases, means], axis=1), variances


@compiled_unless(lambda *given: given[3].size < 100 and len(given[3]) < 4)
def _local(
    points: Singles,
    labels: Floats,
    residuals: Floats,
    queries: Singles,
    near: Ints,
    members: Floats,
    usual: float,
    means: Floats,
    variances: Floats,
) -> None:
    """Fill in each local member's prediction of each query, from the query's neighbours.

    Every variance is in units of the neighbours' mean squared residual, since noise is seldom even.
    A member of sharpness 0 takes the fitted one, which the points already have. Each member is used twice: on
    the residuals, and on the labels about their local mean, for where the low-rank fit misleads.
    """
    size, first = near.shape[1], variances.shape[1] - 2 * len(members)
    work, weights = np.zeros((3, size + 1, size + 1)), np.zeros(size)
    distances, matrix, factor, held = work[0], work[1], work[2], np.empty((2, labels.shape[1], size))
    for query in range(len(queries)):
        unit = 0.1 * usual
        for one in range(size):
            distances[size, one] = math.sqrt(squared_distance(queries, query, points, near[query, one]))
            for other in range(one):
                distances[one, other] = math.sqrt(
                    squared_distance(points, near[query, one], points, near[query, other])
                )
            for column in range(residuals.shape[1]):
                held[0, column, one] = residuals[near[query, one], column]
                held[1, column, one] = labels[near[query, one], column]
                unit += held[0, column, one] ** 2 / size
        for member in range(len(members)):
            if member == 0 or members[member, 0] != members[member - 1, 0]:
                stretch = members[member, 0] / (distances[size, size - 1] + 1e-30) if members[member, 0] else 1.5**0.5
                for one in range(size + 1):
                    for other in range(one + 1):
                        matrix[one, other] = matern(stretch * distances[one, other])
            variance, twin = kriged(matrix, size, members[member, 1], factor, weights), len(members) + member
            variances[query, first + member] = variances[query, first + twin] = variance
            spare = (1 - weights.sum()) / size
            for column in range(residuals.shape[1]):
                residual, label = 0.0, 0.0
                for one in range(size):
                    residual += weights[one] * held[0, column, one]
                    label += (weights[one] + spare) * held[1, column, one]
                means[query, member, column], means[query, twin, column] = residual, label
        for member in range(variances.shape[1]):
            variances[query, member] *= unit
