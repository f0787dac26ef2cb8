"""The paper's subroutines, run on an `Oracle` outside any policy."""

import math

import numpy as np
from numpy.typing import ArrayLike

from rueless.core.arrays import Floats, real_array
from rueless.core.checks import instance_of, positive_number, whole_number
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.decide.geometry.maps import Euclidean, MirrorMap
from rueless.decide.projection.cutting import CentreOfGravity, Projected, Projection, Task
from rueless.decide.projection.extended_oracle import ExtendedOracle
from rueless.decide.published.spanner import MOST_DIMENSIONS, Spanner, generated_spanner
from rueless.decide.solving.oracle import Oracle, checked_oracle, loss_cone, loss_sign
from rueless.decide.solving.solver import Solver, SolverUsage


def project(
    oracle: Oracle,
    point: ArrayLike,
    *,
    tolerance: float,
    geometry: MirrorMap | None = None,
    projection: Projection | None = None,
    seed: int = 0,
) -> Projected:
    """Algorithm 2: move ``point`` nearer every comparator, until a mixture of solutions all but dominates it.

    Args:
        oracle: It needs a ratio and a radius.
        point: y.
        tolerance: ε.
        geometry: By default `Euclidean`.
        projection: By default `CentreOfGravity`.
        seed: The same seed gives the same answer.

    Example:
        >>> oracle = rueless.Oracle(lambda weights: np.eye(3)[weights.argmin()], dim=3, ratio=1, radius=1)
        >>> project(oracle, [0, 0, 0], tolerance=0.01).distance <= 0.01
        True
    """
    ratio, radius = _promises(oracle)
    geometry, projection, cone = geometry or Euclidean(), projection or CentreOfGravity(), loss_cone(oracle)
    instance_of("geometry", geometry, MirrorMap)
    instance_of("projection", projection, Projection)
    if not geometry.suits(cone, oracle.dim):
        raise InputError(f"{type(geometry).__name__} and this oracle's domain lack the PNIP property.")
    if oracle.dim > projection.most_items:
        raise InputError(f"{type(projection).__name__} takes at most {projection.most_items} items.")
    target = _vector(oracle, "point", point)
    with np.errstate(all="ignore"):
        if not np.isfinite(geometry.gradient(target)).all():
            raise InputError(f"The point must lie inside the domain of {type(geometry).__name__}.")
    solve = ExtendedOracle(Solver(oracle, SolverUsage()), cone, ratio * radius)
    tolerance, random = positive_number("tolerance", tolerance), generator(whole_number("seed", seed, least=0))
    task = Task(solve, cone, geometry, tolerance, radius=max(ratio, 1) * radius, calls=math.inf, random=random)
    return projection.project(target, task)


def extended_oracle(oracle: Oracle, weights: ArrayLike) -> tuple[Floats, Floats]:
    """Answer weights from outside the solver's domain, with one call inside it.

    Returns a vector that is at least as good on these weights as every comparator, and a solution that is at
    least as good as that vector on all costs in the domain.

    Example:
        >>> oracle = rueless.Oracle(lambda weights: np.eye(2)[weights.argmin()], dim=2, ratio=1.5, radius=1)
        >>> extended_oracle(oracle, [1, -1])
        (array([0. , 2.5]), array([0., 1.]))
    """
    ratio, radius = _promises(oracle)
    extended = ExtendedOracle(Solver(oracle, SolverUsage()), loss_cone(oracle), ratio * radius)
    vector, solution = extended.answer(loss_sign(oracle) * _vector(oracle, "weights", weights))
    return vector, solution.dense()


def build_spanner(oracle: Oracle, *, seed: int = 0) -> Spanner:
    """A barycentric spanner of the solutions that the solver can be led to, in a span of up to 50 dimensions.

    Example:
        >>> build_spanner(rueless.problems.Choose(range(3)).oracle()).beta
        1.0
    """
    solver, random = Solver(checked_oracle(oracle), SolverUsage()), generator(whole_number("seed", seed, least=0))
    spanner = generated_spanner(solver, loss_cone(oracle), oracle.dim, random=random, most=MOST_DIMENSIONS + 1)
    if len(spanner.points) > MOST_DIMENSIONS:
        raise InputError(f"The solutions span more than {MOST_DIMENSIONS} dimensions, which is the limit.")
    return spanner


def _promises(oracle: Oracle) -> tuple[float, float]:
    checked_oracle(oracle)
    if oracle.ratio is None or oracle.radius is None:
        raise InputError("The oracle needs a radius and, unless it is improper, a ratio.")
    return oracle.ratio, oracle.radius


def _vector(oracle: Oracle, name: str, values: ArrayLike) -> Floats:
    vector = real_array(name, values)
    if vector.shape != (oracle.dim,) or not np.isfinite(vector).all():
        raise InputError(f"{name} must be {oracle.dim:,} finite numbers.")
    return vector
