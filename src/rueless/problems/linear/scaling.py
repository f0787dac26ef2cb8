"""HiGHS's tolerances are absolute, so a model is put in units where its numbers are near 1."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from rueless.core.arrays import Floats
from rueless.problems.linear.model import LinearModel

# HiGHS's search is believed on numbers in this range. A bound may be larger, as it often stands for "no limit".
SMALLEST, LARGEST, _LARGEST_BOUND = 1e-4, 1e7, 1e10
_WIDEST_ROW = 1e8


def is_well_scaled(model: LinearModel, largest_bound: float = _LARGEST_BOUND) -> bool:
    sizes, bounds = np.abs(model.matrix.data), _sizes(model.bounds)
    numbers = np.append(sizes, _sizes(model.row_bounds))
    starts = model.matrix.indptr[:-1][np.diff(model.matrix.indptr) > 0]
    return bool(
        np.append(numbers, bounds).min(initial=1.0) >= SMALLEST
        and numbers.max(initial=1.0) <= LARGEST
        and bounds.max(initial=1.0) <= largest_bound
        and (np.maximum.reduceat(sizes, starts) <= _WIDEST_ROW * np.minimum.reduceat(sizes, starts)).all()
    )


def scaled(model: LinearModel) -> tuple[LinearModel, Floats]:
    """The same model in other units, and each variable's unit. These are powers of two, so nothing is rounded.

    The logarithms of the coefficients, limits and bounds are brought near 0 by least squares. Integers keep their unit.
    """
    (height, width), entries = model.matrix.shape, model.matrix.tocoo()
    if is_well_scaled(model):
        return model, np.ones(width)
    logs = np.log2(np.abs(entries.data))
    (limit_logs, limit_counts), (bound_logs, bound_counts) = _log_sums(model.row_bounds), _log_sums(model.bounds)
    row_counts = np.maximum(np.bincount(entries.row, minlength=height) + limit_counts, 1)
    column_counts = np.maximum(np.bincount(entries.col, minlength=width) + bound_counts, 1)
    column_logs = np.zeros(width)
    for _ in range(40):
        row_logs = -(np.bincount(entries.row, logs + column_logs[entries.col], height) + limit_logs) / row_counts
        column_logs = (bound_logs - np.bincount(entries.col, logs + row_logs[entries.row], width)) / column_counts
        column_logs[model.is_whole] = 0.0
    factors, units = np.exp2(np.rint(row_logs)), np.exp2(np.rint(column_logs))
    matrix = csr_array(diags_array(factors) @ model.matrix @ diags_array(units))
    return replace(model, matrix=matrix, row_bounds=model.row_bounds * factors, bounds=model.bounds / units), units


def _sizes(bounds: Floats) -> Floats:
    return np.abs(bounds[np.isfinite(bounds) & (bounds != 0)])


def _log_sums(bounds: Floats) -> tuple[Floats, Floats]:
    has_size = np.isfinite(bounds) & (bounds != 0)
    return np.log2(np.abs(np.where(has_size, bounds, 1.0))).sum(axis=0), has_size.sum(axis=0)
