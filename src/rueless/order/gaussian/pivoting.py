"""Cholesky with the smallest pivot first, in place."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.blas import dgemv, dsyrk

from rueless.core.arrays import Floats, Ints
from rueless.order.geometry import greatest, least

_PANEL = 96
# Rows that are done stay in the matrix until the others are this share of it: closing up costs more than a panel.
_CLOSE_UP = 0.85


def pivots(matrix: Floats, opening: Sequence[int], most: bool) -> Ints:
    """Order the rows of a covariance matrix: the opening, then always the least (or ``most``) variance that is left.

    It reads the lower triangle, and overwrites it. The rest is updated once a panel, by one matrix product. All
    products are scipy's, since numpy's threads would fight them for the cores.
    """
    size, order = len(matrix), list[int]()
    rows, variances = np.arange(size), matrix.diagonal().copy()
    while len(order) < size:
        panel = np.empty((min(_PANEL, size - len(order)), rows.size))
        for step, column in enumerate(panel):
            if len(order) < len(opening):
                pivot = int(np.searchsorted(rows, opening[len(order)]))
            else:
                pivot = greatest(variances) if most else least(variances)
            column[:pivot], column[pivot:] = matrix[pivot, :pivot], matrix[pivot:, pivot]
            scale = variances[pivot] ** -0.5
            if step:
                dgemv(-scale, panel[:step].T, panel[:step, pivot], scale, column, overwrite_y=True)
            else:
                column *= scale
            variances -= column * column
            variances[pivot] = np.inf
            order.append(rows[pivot])
        if size - len(order) < _CLOSE_UP * rows.size:
            kept = np.flatnonzero(np.isfinite(variances))
            matrix, panel = _closed_up(matrix, kept), panel.take(kept, axis=1)
            rows, variances = rows[kept], variances[kept]
        if rows.size:
            dsyrk(-1.0, panel.T, 1.0, matrix.T, overwrite_c=True)
    return np.array(order, dtype=np.intp)


def _closed_up(matrix: Floats, kept: Ints) -> Floats:
    """The lower triangle of the kept rows and columns, moved to the front of the same memory."""
    smaller = matrix.reshape(-1)[: kept.size**2].reshape(kept.size, kept.size)
    for count, row in enumerate(kept.tolist(), start=1):
        # Under its default mode, take would copy twice.
        matrix[row].take(kept[:count], out=smaller[count - 1, :count], mode="wrap")
    return smaller
