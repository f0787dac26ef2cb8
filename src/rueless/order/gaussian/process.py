"""One Gaussian process with a flat prior on its mean.

With K = LLᵀ on the labelled rows, a = L⁻¹1 and b = L⁻¹y, the mean's estimate is a·b / a·a. A new row
whose row of the factor would be (l, d) is predicted as l·b + (1 − l·a)·a·b / a·a, with variance
d² + (1 − l·a)² / a·a.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, solve_triangular

from rueless.core.arrays import Floats
from rueless.order.gaussian.covariance import with_noise


class Extension(NamedTuple):
    """A row's prediction, and what is needed to add the row."""

    mean: float
    variance: float
    factor_row: Floats
    pivot: float


class Process:
    """Grows by one label at a time. The factor is packed by rows, and its buffer doubles when full."""

    def __init__(self, noise: float) -> None:
        self.noise = noise
        self.packed = np.empty(0)
        self.ones = np.empty(0)
        self.labels = np.empty(0)

    @classmethod
    def given(cls, matrix: Floats, noise: float, labels: Floats) -> "Process":
        process = cls(noise)
        factor, process.ones, process.labels = _factored(matrix, noise, labels)
        process.packed = factor[np.tri(len(factor), dtype=bool)]
        return process

    def extension(self, covariances: Floats) -> Extension:
        """``covariances`` are a row's with the labelled rows and, last, with itself."""
        count = self.ones.size
        if count == 0:
            return Extension(np.nan, np.nan, np.empty(0), float(np.sqrt(covariances[0] + self.noise)))
        row = blas.dtpsv(count, self.packed, covariances[:count], trans=1)
        pivot_squared = max(covariances[count] - row @ row, 0.0) + self.noise
        unexplained, precision = 1.0 - row @ self.ones, self.ones @ self.ones
        mean = row @ self.labels + unexplained * (self.ones @ self.labels) / precision
        variance = pivot_squared + unexplained**2 / precision
        return Extension(float(mean), float(variance), row, float(np.sqrt(pivot_squared)))

    def add(self, extension: Extension, label: float) -> None:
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
        self.labels = np.append(self.labels, (label - row @ self.labels) / pivot)


def one_step_ahead(matrix: Floats, noise: float, labels: Floats) -> tuple[Floats, Floats]:
    """Each row's mean and variance given the rows before it, all from one factor. The first row's are NaN."""
    factor, ones, whitened = _factored(matrix, noise, labels)
    pivots = factor.diagonal().copy()
    factor[np.diag_indices(len(factor))] = 0.0
    precisions = np.append(np.nan, np.cumsum(ones * ones)[:-1])
    levels = np.append(np.nan, np.cumsum(ones * whitened)[:-1]) / precisions
    unexplained = pivots * ones
    return blas.dtrmv(factor, whitened, lower=1) + unexplained * levels, pivots**2 + unexplained**2 / precisions


def _factored(matrix: Floats, noise: float, labels: Floats) -> tuple[Floats, Floats, Floats]:
    # The transpose of a symmetric matrix is itself, in the layout that LAPACK can overwrite.
    factor = cholesky(with_noise(matrix.copy(), noise).T, lower=True, overwrite_a=True, check_finite=False)
    ones, whitened = (
        solve_triangular(factor, side, lower=True, check_finite=False) for side in (np.ones(labels.size), labels)
    )
    return factor, ones, whitened
