"""HiGHS's tolerances are absolute, so a model is put in units where its numbers are near 1."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from rueless.core.arrays import Floats
from rueless.problems.linear.model import LinearModel

# Numbers in this range need no scaling. A bound may be larger, as it often stands for "no limit".
_SMALLEST, _LARGEST, _LARGEST_BOUND = 1e-4, 1e7, 1e10
# HiGHS is also believed with a coefficient this small, since a few in any large table of measurements are.
_SMALLEST_COEFFICIENT = 1e-6
# The spread within a row up to which it is believed, and up to which its usual tolerances serve.
_WIDEST_SPREAD, _NARROW_SPREAD = 1e8, 1e4


def is_trustworthy(model: LinearModel) -> bool:
    is_in_range = _is_in_range(model, least_coefficient=_SMALLEST_COEFFICIENT)
    return is_in_range and (model.is_linear or _spread(model) <= _WIDEST_SPREAD)


def is_delicate(model: LinearModel) -> bool:
    """Whether, as it stands, HiGHS's usual tolerances could hide a whole term of a row."""
    return not _is_in_range(model, largest_bound=_LARGEST) or _spread(model) > _NARROW_SPREAD


def scaled(model: LinearModel) -> tuple[LinearModel, Floats]:
    """The same model in other units, and each variable's unit. These are powers of two, so nothing is rounded.

    The logarithms of the coefficients, limits and bounds are brought near 0 by least squares. Integers keep their unit.
    """
    (height, width), entries = model.matrix.shape, model.matrix.tocoo()
    if _is_in_range(model):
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


def _is_in_range(
    model: LinearModel, *, least_coefficient: float = _SMALLEST, largest_bound: float = _LARGEST_BOUND
) -> bool:
    ranges = [
        (np.abs(model.matrix.data), least_coefficient, _LARGEST),
        (_sizes(model.row_bounds), _SMALLEST, _LARGEST),
        (_sizes(model.bounds), _SMALLEST, largest_bound),
    ]
    return all(((least <= sizes) & (sizes <= most)).all() for sizes, least, most in ranges)


def _spread(model: LinearModel) -> float:
    """The greatest ratio between two terms of a row, with each variable at the least amount that matters.

    For an integer that is 1. For another it is its smallest bound, or what alone would reach a row's limit.
    """
    entries = model.matrix.tocoo()
    sizes = np.abs(entries.data)
    amounts, limits = (
        np.abs(np.where(each == 0, np.inf, each)).min(axis=0) for each in (model.bounds, model.row_bounds)
    )
    np.minimum.at(amounts, entries.col, limits[entries.row] / sizes)
    terms = sizes * np.where(model.is_whole, 1.0, np.where(np.isinf(amounts), 1.0, amounts))[entries.col]
    least = np.full(limits.size, np.inf)
    np.minimum.at(least, entries.row, terms)
    return float((terms / least[entries.row]).max(initial=1.0))


def _sizes(bounds: Floats) -> Floats:
    return np.asarray(np.abs(bounds[np.isfinite(bounds) & (bounds != 0)]))


def _log_sums(bounds: Floats) -> tuple[Floats, Floats]:
    has_size = np.isfinite(bounds) & (bounds != 0)
    return np.log2(np.abs(np.where(has_size, bounds, 1.0))).sum(axis=0), has_size.sum(axis=0)
