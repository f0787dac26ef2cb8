"""Gaussian processes with a flat prior on their mean. Labels have a row for each point, and any number of columns.

With K = LLᵀ on the labelled rows, a = L⁻¹1 and b = L⁻¹y, the mean's estimate is a·b / a·a. A new row
whose row of the factor would be (l, d) is predicted as l·b + (1 − l·a)·a·b / a·a, with variance
d² + (1 − l·a)² / a·a.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, lapack, solve_triangular

from rueless.core.arrays import Floats
from rueless.order.gaussian.covariance import with_noise


class Extension(NamedTuple):
    """A row's prediction, and what is needed to add the row."""

    mean: Floats
    variance: float
    factor_row: Floats
    pivot: float


class GaussianProcess:
    """Starts from some labels, and grows by one at a time. The factor is packed by rows, in a buffer that doubles."""

    def __init__(self, noise: float, factor: Floats, ones: Floats, labels: Floats) -> None:
        self.noise, self.ones, self.labels = noise, ones, labels
        self.packed: Floats = lapack.dtrttp(factor.T)[0]

    def extension(self, covariances: Floats) -> Extension:
        """``covariances`` are a row's with the labelled rows and, last, with itself."""
        count = self.ones.size
        row = blas.dtpsv(count, self.packed, covariances[:count], trans=1)
        pivot_squared = max(covariances[count] - row @ row, 0.0) + self.noise
        unexplained, precision = 1.0 - row @ self.ones, self.ones @ self.ones
        mean = (row + unexplained / precision * self.ones) @ self.labels
        return Extension(mean, float(pivot_squared + unexplained**2 / precision), row, float(np.sqrt(pivot_squared)))

    def add(self, extension: Extension, label: Floats) -> None:
        count, row, pivot = self.ones.size, extension.factor_row, extension.pivot
        start = count * (count + 1) // 2
        if start + count >= self.packed.size:
            # np.empty takes no memory until it is written.
            grown = np.empty(2 * (start + count + 1))
            grown[:start] = self.packed[:start]
            self.packed = grown
        self.packed[start : start + count] = row
        self.packed[start + count] = pivot
        self.ones = np.append(self.ones, (1.0 - row @ self.ones) / pivot)
        self.labels = np.vstack([self.labels, (label - row @ self.labels) / pivot])


def fitted(matrix: Floats, noise: float, labels: Floats) -> tuple[GaussianProcess, Floats, Floats]:
    """The process, and each row's mean and variance given the rows before it, all from one factor.

    The first row's are NaN.
    """
    # The transpose of a symmetric matrix is itself, in the layout that LAPACK can overwrite.
    factor = cholesky(with_noise(matrix.copy(), noise).T, overwrite_a=True, check_finite=False).T
    solved = solve_triangular(factor, np.column_stack([np.ones(len(labels)), labels]), lower=True, check_finite=False)
    ones, whitened, pivots = solved[:, 0].copy(), solved[:, 1:].copy(), factor.diagonal().copy()
    process = GaussianProcess(noise, factor, ones, whitened)
    factor[np.diag_indices(len(factor))] = 0.0
    precisions = np.append(np.nan, np.cumsum(ones * ones)[:-1])
    levels = np.roll(np.cumsum(ones[:, None] * whitened, axis=0), 1, axis=0) / precisions[:, None]
    unexplained = pivots * ones
    means = blas.dtrmm(1.0, factor.T, whitened, trans_a=1) + unexplained[:, None] * levels
    return process, means, pivots**2 + unexplained**2 / precisions
