"""Barycentric spanners (Awerbuch and Kleinberg, 2004): a few solutions that give all others with small coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg import qr

from rueless.core.arrays import Floats
from rueless.core.errors import InputError, SolverError
from rueless.decide.geometry.cones import Cone
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.solver import Solver

MOST_DIMENSIONS = 50

# Relative to a solution's norm: a shorter way to the span is rounding.
_IN_SPAN = 1e-7
# The span is taken as whole after this many probes in a row add nothing to it.
_IDLE_PROBES = 60
_SWAP_GAIN = 1.01


@dataclass(frozen=True, eq=False)
class Spanner:
    """Independent solutions q_i, of which every solution in ``measured_on`` is a combination.

    An approximate solver cannot search all solutions, so ``beta`` is proven for ``measured_on`` alone.
    """

    points: tuple[Point, ...] = field(repr=False)
    measured_on: tuple[Point, ...] = field(repr=False)

    @classmethod
    def among(cls, solutions: Sequence[Point]) -> Self:
        """Choose a spanner from these solutions, with β at most 1.01.

        A solution is swapped in while that raises the determinant by over 1%.
        """
        solutions = tuple({point.key: point for point in solutions}.values())
        vectors = _rows(solutions)
        if not vectors.any():
            raise InputError("The solver returns only the empty solution, so there is nothing to explore. Use 'auto'.")
        _, triangle, pivots = qr(vectors.T, mode="economic", pivoting=True)
        lengths = np.abs(triangle.diagonal())
        chosen = pivots[: np.count_nonzero(lengths > _IN_SPAN * lengths[0])].tolist()
        while True:
            # By Cramer's rule, a coefficient is the factor by which that swap changes the determinant.
            sizes = np.abs(vectors @ np.linalg.pinv(vectors[chosen]))
            if sizes.max() <= _SWAP_GAIN:
                return cls(tuple(solutions[position] for position in chosen), solutions)
            solution, place = np.unravel_index(sizes.argmax(), sizes.shape)
            chosen[place] = int(solution)

    @cached_property
    def vectors(self) -> Floats:
        """One q_i a row."""
        return _rows(self.points)

    @cached_property
    def beta(self) -> float:
        """The largest coefficient that a solution in ``measured_on`` needs."""
        return float(np.abs(_rows(self.measured_on) @ np.linalg.pinv(self.vectors)).max(initial=1.0))

    @cached_property
    def basis(self) -> Floats:
        """Orthonormal rows with the same span."""
        return np.asarray(np.linalg.qr(self.vectors.T).Q.T)

    @property
    def matrix(self) -> Floats:
        """M: one q_i a column, in the coordinates of ``basis``."""
        return self.basis @ self.vectors.T

    @cached_property
    def duals(self) -> Floats:
        """One M⁻ᵀe_i a row: the losses that charge 1 for q_i and nothing for the others."""
        return np.asarray(np.linalg.inv(self.matrix))

    def __repr__(self) -> str:
        return f"Spanner(solutions={len(self.points)}, beta={self.beta:.4g}, measured_on={len(self.measured_on)})"


def generated_spanner(solver: Solver, cone: Cone, dim: int, *, random: np.random.Generator, most: int) -> Spanner:
    """Build a spanner of up to ``most`` dimensions from the solutions that the solver gives to probing weights.

    It probes across the span until that stops growing, and then along each coefficient.
    """
    found, basis, idle = [], np.empty((0, dim)), 0
    while idle < _IDLE_PROBES and len(basis) < min(dim, most):
        for weights in _probes(cone, _across(basis, random.normal(size=dim)), random):
            found.append(solver(weights))
            rest = _across(basis, found[-1].dense())
            idle += 1
            if np.linalg.norm(rest) > 10 * _IN_SPAN * np.linalg.norm(found[-1].amounts):
                basis, idle = np.vstack([basis, rest / np.linalg.norm(rest)]), 0
    spanner = Spanner.among(found)
    if len(basis) >= most:
        return spanner
    for _ in range(3):
        found += [solver(w) for dual in spanner.duals @ spanner.basis for w in _probes(cone, dual, random)]
        spanner = Spanner.among(found)
    return spanner


def given_spanner(solutions: Any, solver: Solver, others: Sequence[Point]) -> Spanner:
    """The user's spanner, with β measured on ``others`` too."""
    if isinstance(solutions, Spanner):
        solutions = [Solution(point.dense(), answer=point.answer) for point in solutions.points]
    try:
        points = tuple(map(solver.checked, solutions))
    except (SolverError, TypeError) as error:
        raise InputError(f"A spanner is a list of solutions as the solver would return them. {error}") from error
    if not points or np.linalg.matrix_rank(_rows(points)) < len(points):
        raise InputError("A spanner's solutions must be linearly independent. Leave out those that are not.")
    spanner = Spanner(points, (*points, *others))
    if np.linalg.matrix_rank(_rows(spanner.measured_on), rtol=_IN_SPAN) > len(points):
        raise InputError("The solver has solutions outside the span of this spanner. Complete it, or leave it out.")
    return spanner


def _probes(cone: Cone, direction: Floats, random: np.random.Generator) -> list[Floats]:
    """Weights in the cone that lean each way along a direction, and some that spread over magnitudes."""
    inside = cone.interior(direction.size)
    spread = inside * random.lognormal(0, 2, size=direction.size)
    return [cone.project(weights) for weights in (direction, -direction, spread)]


def _across(basis: Floats, vector: Floats) -> Floats:
    for _ in range(2):
        vector = vector - (basis @ vector) @ basis
    return vector


def _rows(points: Sequence[Point]) -> Floats:
    return np.array([point.dense() for point in points])
