"""Lemma 3.8: the mixture that comes nearest to dominating a point, and the direction in which it fails to."""

from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Cone, cone_weights, dual_rays

_MOST_ROUNDS = 100
_SETTLED = 0.9


class NearestMixture(NamedTuple):
    """The mixture of some vectors that comes nearest to dominating a point.

    For every unit w in W, the mixture loses at most ``distance`` more than the point.

    Attributes:
        shift: c in W°, with ‖Σ p·v + c − point‖ = ``distance``.
        witness: A unit w in W along which every v loses nearly that much: the next direction worth trying.
        rays: Members of W° that the next search starts from.
    """

    probabilities: Floats
    shift: Floats
    distance: float
    witness: Floats
    rays: Floats


def nearest_mixture(
    vectors: Floats, point: Floats, cone: Cone, *, enough: float, before: NearestMixture | None
) -> NearestMixture:
    """The least distance over the simplex and W°, or one that is ``enough``, starting from the last search.

    It takes in vectors as they prove useful and, on a curved cone, rays of W° too.
    """
    offsets, rays = vectors - point, before.rays if before else dual_rays(cone, point.size)
    size, goal = float(np.abs(offsets).max()) or 1.0, np.append(np.zeros(point.size), 1.0)
    working = np.append(np.flatnonzero(before.probabilities) if before else [], len(offsets) - 1).astype(np.intp)
    is_curved = cone.rays(point.size) is None
    for _ in range(_MOST_ROUNDS):
        # Charging (Σp − 1)² in place of Σp = 1 changes only the length of the solution, which is then restored.
        rows = np.vstack([offsets[working] / size, rays])
        weights = cone_weights(np.column_stack([rows, np.arange(len(rows)) < working.size]), goal)
        probabilities = np.zeros(len(offsets))
        probabilities[working] = weights[: working.size] / weights[: working.size].sum()
        excess, residual = probabilities @ offsets, weights @ rows
        gap, inside = cone.project(excess), cone.project(residual)
        distance, witness = float(np.linalg.norm(gap)), inside / (np.linalg.norm(inside) or 1.0)
        # No mixture comes nearer than the least excess along a direction in W.
        if distance <= enough or (offsets @ witness).min() >= _SETTLED * distance:
            break
        working = np.union1d(working, np.argsort(offsets @ residual)[:4])
        if is_curved:
            found = np.array([inside - residual, gap - excess])
            lengths = np.linalg.norm(found, axis=1, keepdims=True)
            real = lengths[:, 0] > 1e-9 * np.linalg.norm([residual, excess], axis=1)
            rays = np.vstack([rays[weights[len(rows) - len(rays) :] > 0], found[real] / lengths[real]])
    return NearestMixture(probabilities, shift=gap - excess, distance=distance, witness=witness, rays=rays)
