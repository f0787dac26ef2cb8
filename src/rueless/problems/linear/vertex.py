"""Checking HiGHS's answer to a model without integers."""

from collections.abc import Iterator

import highspy
import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from rueless.core.arrays import Flags, Floats
from rueless.problems.linear.model import LinearModel, is_negligible


def checked_vertex(highs: highspy.Highs, model: LinearModel, costs: Floats) -> tuple[Floats | None, float]:
    """Values that meet the constraints, if there are any, and how far the duals prove them from the least cost."""
    values, gap = None, np.inf
    for found, duals, is_basic in _vertices(highs, model, costs):
        if (candidate := feasible(model, found)) is not None:
            values, gap = candidate, np.inf
            for guess in (*_denoised(duals), 0 * duals):
                if is_negligible(gap := min(gap, model.duality_gap(costs, values, guess, is_basic)), costs, values):
                    return values, gap
    return values, gap


def feasible(model: LinearModel, found: Floats) -> Floats | None:
    """The values within their bounds, or None if they break a row."""
    return next(filter(model.meets_rows, (each.clip(*model.bounds) for each in _denoised(found))), None)


def _vertices(highs: highspy.Highs, model: LinearModel, costs: Floats) -> Iterator[tuple[Floats, Floats, Flags]]:
    """The values and duals as HiGHS gives them, and then with more digits, by iterative refinement on its basis."""
    solution = highs.getSolution()
    values, duals = np.array(solution.col_value), np.array(solution.row_dual)
    if not solution.dual_valid:
        duals = np.zeros(model.matrix.shape[0])
    yield values, duals, np.array(solution.col_dual) == 0
    basis = highs.getBasis()
    is_basic = np.array([status.name == "kBasic" for status in basis.col_status])
    sides = np.array([status.name for status in basis.row_status])
    tight = np.flatnonzero(sides != "kBasic")
    if not basis.valid or not 0 < tight.size == is_basic.sum():
        return
    rows, limits = model.matrix[tight], np.where(sides == "kUpper", model.row_bounds[1], model.row_bounds[0])[tight]
    square = rows[:, is_basic]
    try:
        primal, dual = splu(csc_array(square)), splu(csc_array(square.T))
    except RuntimeError:
        return
    # Residuals need more digits than the numbers that they correct. A free row that is not basic rests at 0.
    long_rows, limits = rows.astype(np.longdouble), np.where(np.isinf(limits), 0.0, limits)
    for _ in range(2):
        values[is_basic] += primal.solve((limits - long_rows @ values).astype(float))
        duals[tight] += dual.solve((costs - long_rows.T @ duals[tight])[is_basic].astype(float))
    yield values, duals, is_basic


def _denoised(numbers: Floats) -> Iterator[Floats]:
    """Guesses at the numbers without the specks that rounding leaves in place of zeros. The caller checks each."""
    sizes = np.abs(numbers)
    for floor in (1e-12, 0.0, 1e-18, 1e-9, 1e-12 * sizes.max(initial=0.0)):
        yield np.where(sizes < floor, 0.0, numbers)
