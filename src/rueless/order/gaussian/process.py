"""Gaussian processes with a flat prior on their mean. Labels have a row for each point, and any number of columns.

With K = LLᵀ on the labelled rows, a = L⁻¹1 and b = L⁻¹y, the mean's estimate is a·b / a·a. A new row
whose row of the factor would be (l, d) is predicted as l·b + (1 − l·a)·a·b / a·a, with variance
d² + (1 − l·a)² / a·a.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, lapack, solve_triangular

from rueless.core.arrays import Floats, Ints
from rueless.order.gaussian.covariance import with_noise

# For more rows than this, unpacking the factor is repaid by solving for them all together.
_FEW = 4


class Extension(NamedTuple):
    """Some rows' predictions, and their rows of the factor, one a column, from which they can be added."""

    means: Floats
    variances: Floats
    factor_rows: Floats


class GaussianProcess:
    """One process, which takes more labels without a new fit. Its factor is packed by rows, in a growing buffer."""

    def __init__(self, noise: float, factor: Floats, ones: Floats, labels: Floats) -> None:
        self.noise, self.ones, self.labels = noise, ones, labels
        self.packed: Floats = lapack.dtrttp(factor.T)[0]
        # The rows of the latest survey, their l·l, and the labels that there were then.
        self._surveyed: tuple[Ints, Floats, int] = np.empty(0, dtype=np.intp), np.empty(0), 0

    def survey(self, rows: Ints, covariances: Floats, priors: Floats) -> tuple[Floats, Floats]:
        """The means and variances of many rows.

        If the latest survey had them all, only the labels since then are solved for, as l·l just gains their terms.
        """
        (earlier, explained, since), count = self._surveyed, self.ones.size
        upper = lapack.dtpttr(count, self.packed[: count * (count + 1) // 2])[0]
        if since and np.isin(rows, earlier).all():
            order = np.argsort(earlier)
            explained = explained[order[np.searchsorted(earlier, rows, sorter=order)]]
            gained = covariances @ blas.dtrsm(1.0, upper, np.eye(count, count - since, -since))
        else:
            explained, gained = np.zeros(rows.size), blas.dtrsm(1.0, upper, covariances.T, trans_a=1).T
        explained += np.einsum("ij,ij->i", gained, gained)
        self._surveyed = rows.copy(), explained, count
        products = covariances @ blas.dtrsm(1.0, upper, np.column_stack([self.ones, self.labels]))
        return self._moments(products[:, 0], products[:, 1:], priors - explained)

    def _moments(self, with_ones: Floats, with_labels: Floats, left: Floats) -> tuple[Floats, Floats]:
        """From each row's l·a and l·b, and what l·l leaves of its prior variance."""
        unexplained, precision = 1.0 - with_ones, self.ones @ self.ones
        means = with_labels + unexplained[:, None] * (self.ones @ self.labels / precision)
        return means, np.maximum(left, 0.0) + self.noise + unexplained**2 / precision

    def extension(self, covariances: Floats, priors: Floats) -> Extension:
        """Predict some new rows, in a form from which `add` can learn them.

        ``covariances`` have a row for each new row and a column for each labelled one. ``priors`` are their variances.
        """
        count = self.ones.size
        if len(covariances) <= _FEW:
            rows = np.array([blas.dtpsv(count, self.packed, each, trans=1) for each in covariances]).T
        else:
            upper = lapack.dtpttr(count, self.packed[: count * (count + 1) // 2])[0]
            rows = blas.dtrsm(1.0, upper, covariances.T, trans_a=1)
        left = priors - np.einsum("ij,ij->j", rows, rows)
        return Extension(*self._moments(self.ones @ rows, rows.T @ self.labels, left), rows)

    def add(self, extension: Extension, among: Floats, labels: Floats) -> tuple[Floats, Floats]:
        """Add rows whose covariances are ``among``. Returns each one's mean and variance given the rows before it."""
        count, rows, size = self.ones.size, extension.factor_rows, len(labels)
        if size == 1:
            corner = np.sqrt(np.maximum(among - rows.T @ rows, 0.0) + self.noise)
            ones, whitened = (1.0 - self.ones @ rows) / corner[0], (labels - rows.T @ self.labels) / corner
            moments = extension.means, extension.variances
        else:
            corner = cholesky(with_noise(among - rows.T @ rows, self.noise), lower=True, check_finite=False)
            left = np.column_stack([1.0 - self.ones @ rows, labels - (explained := rows.T @ self.labels)])
            solved = solve_triangular(corner, left, lower=True, check_finite=False)
            ones, whitened, pivots = solved[:, 0], solved[:, 1:], corner.diagonal()
            precisions = np.cumsum(np.append(self.ones @ self.ones, ones[:-1] ** 2))
            levels = np.cumsum(np.vstack([self.ones @ self.labels, (ones[:, None] * whitened)[:-1]]), axis=0)
            means = explained + np.tril(corner, -1) @ whitened + (pivots * ones / precisions)[:, None] * levels
            moments = means, pivots**2 + (pivots * ones) ** 2 / precisions
        start, stop = count * (count + 1) // 2, (count + size) * (count + size + 1) // 2
        if stop > self.packed.size:
            # np.empty takes no memory until it is written.
            grown = np.empty(2 * stop)
            grown[:start] = self.packed[:start]
            self.packed = grown
        self.packed[start:stop] = np.hstack([rows.T, corner])[np.tri(size, count + size, count, dtype=bool)]
        self.ones, self.labels = np.append(self.ones, ones), np.vstack([self.labels, whitened])
        return moments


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
