"""The extended oracle (after Kakade, Kalai and Ligett, 2009), which answers weights outside the solver's cone."""

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Cone, cone_weights
from rueless.decide.solving.mixture import Mixture, Point
from rueless.decide.solving.solver import Solver


class OutsideSpan(Exception):
    """The solver returned ``point``, which lies outside the subspace in which the learner works."""

    def __init__(self, point: Point) -> None:
        self.point = point


class ExtendedOracle:
    """Answers any weights w, even outside the cone, with a vector v to compute with and a solution s to play.

    w·v ≤ w·z for every comparator z of norm at most ``radius``, and s loses no more than v for every loss in
    the cone. With a the weights in the cone nearest w, and r = a − w, which is in the dual cone,

        s = O(a),    v = s + (radius + max(0, −r̂·s))·r̂.

    Given ``basis``, orthonormal rows that span the solutions, w and v are coordinates in it, and a is the
    point of the cone whose coordinates are nearest w.
    """

    def __init__(self, solver: Solver, cone: Cone, radius: float, basis: Floats | None = None) -> None:
        self._solver, self._cone, self._radius, self._basis = solver, cone, radius, basis
        self._rays = None if basis is None else cone.rays(basis.shape[1])
        self._behind: dict[bytes, Point] = {}

    def __call__(self, weights: Floats) -> Floats:
        vector, point = self.answer(weights)
        self._behind[vector.tobytes()] = point
        return vector

    def answer(self, weights: Floats) -> tuple[Floats, Point]:
        """The vector v for these weights, and the solution s behind it."""
        basis = self._basis
        if basis is None:
            allowed = self._cone.project(weights)
        else:
            allowed = (
                weights @ basis if self._rays is None else cone_weights(self._rays @ basis.T, weights) @ self._rays
            )
        point = self._solver(allowed)
        vector = point.dense()
        if basis is not None:
            allowed, vector = basis @ allowed, basis @ vector
            if np.linalg.norm(vector @ basis - point.dense()) > 1e-5 * max(self._radius, float(np.linalg.norm(vector))):
                raise OutsideSpan(point)
        rest = allowed - weights
        length = float(np.linalg.norm(rest))
        if length > 1e-10 * np.linalg.norm(weights):
            vector = vector + (self._radius + max(0.0, -float(rest @ vector) / length)) / length * rest
        return vector, point

    def mixture(self, vectors: Floats, probabilities: Floats) -> Mixture:
        """What to play for a mixture of the vectors that calls returned."""
        return Mixture([self._behind[vector.tobytes()] for vector in vectors], probabilities)
