"""The matrices of bounded trace norm."""

from itertools import product

import numpy as np
from scipy.sparse.linalg import svds

from rueless.core.arrays import Floats
from rueless.core.checks import positive_number, whole_number
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.core.threads import one_blas_thread
from rueless.decide.solving.oracle import Solution
from rueless.problems.problem import Problem

MAX_CELLS = 1_000_000
_MOST_DENSE_SIDE = 300


class Matrix(Problem):
    """The items are the cells, row by row, and a solution is a matrix whose singular values sum to at most ``radius``.

    The solver returns −radius·uvᵀ for the weights' top singular pair, which is exact. So it also beats every
    low-rank matrix within the radius, which is the paper's improper case. The answer is the matrix. To predict a
    table's cells, use `MatrixGame`.

    Example:
        >>> Matrix(2, 2, radius=3).solve([0, -1, 0, 0]).answer.tolist()
        [[0.0, 3.0], [0.0, 0.0]]
    """

    ratio = 1.0
    domain = "any"
    is_named = False

    def __init__(self, rows: int, columns: int, *, radius: float) -> None:
        self._shape = checked_shape(rows, columns)
        self.radius: float = positive_number("radius", radius)
        self._labels = [f"{row},{column}" for row, column in product(range(rows), range(columns))]
        self.arguments = {"rows": rows, "columns": columns, "radius": radius}

    def _solve(self, weights: Floats) -> Solution:
        matrix = 0.0 - self.radius * top_direction(weights.reshape(self._shape))
        return Solution(matrix.ravel(), answer=matrix)


def checked_shape(rows: int, columns: int) -> tuple[int, int]:
    shape = whole_number("rows", rows, least=1), whole_number("columns", columns, least=1)
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(f"{rows:,} rows by {columns:,} columns are past the limit of {MAX_CELLS:,} cells.")
    return shape


def top_direction(matrix: Floats) -> Floats:
    """uvᵀ for the largest singular value; 0 for a matrix of zeros."""
    if len(matrix) < matrix.shape[1]:
        return top_direction(matrix.T).T
    if not matrix.any():
        return np.zeros(matrix.shape)
    matrix, side = matrix / np.abs(matrix).max(), matrix.shape[1]
    with one_blas_thread():
        if side <= _MOST_DENSE_SIDE:
            right = np.linalg.eigh(matrix.T @ matrix)[1][:, -1]
        else:
            right = svds(matrix, k=1, tol=1e-6, v0=generator(0).normal(size=side))[2][0]
    left = matrix @ right
    return np.outer(left / np.linalg.norm(left), right)
