"""The corrective projection: reuse old solutions, and call the solver only to measure what is left."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Cone, Orthant
from rueless.decide.mixture import Mixture, Point
from rueless.decide.solver import Solver

_CORRECTIONS = 30


@dataclass(frozen=True, eq=False)
class Pool:
    """Solutions found so far, oldest first, with their weights. Those of weight 0 wait for another use."""

    points: tuple[Point, ...]
    weights: Floats

    def plus(self, point: Point, capacity: int) -> "Pool":
        if any(known.key == point.key for known in self.points):
            return self
        points, weights = self.points, self.weights
        if len(points) >= capacity:
            lightest = int(weights.argmin())
            points, weights = points[:lightest] + points[lightest + 1 :], np.delete(weights, lightest)
        return Pool((*points, point), np.append(weights / weights.sum(), 0.0))


class Corrected(NamedTuple):
    """``mixture`` loses no more than ``point`` for every loss in the cone, and for every z in α·K

        D(z, point) ≤ D(z, target) + slack.

    ``answered`` and ``ratio`` are the objective and the ratio of the call that shows it.
    """

    point: Floats
    mixture: Mixture
    pool: Pool
    slack: float
    answered: float = 0.0
    ratio: float | None = None


@dataclass(frozen=True)
class Corrective:
    """Projects in a diagonal metric, keeping ``capacity`` solutions and making at most ``calls`` calls.

    Unless the cone is an orthant, the metric must be the same for every item.
    """

    capacity: int
    calls: int

    def project(
        self, target: Floats, metric: Floats, cone: Cone, pool: Pool, solver: Solver, allowance: float
    ) -> Corrected:
        """Stop once the slack is within ``allowance``. Whatever stops it, the slack reported is true."""
        for _ in range(int(min(self.calls, solver.calls_left))):
            pool = _corrected(pool, target, metric, cone)
            mixture = Mixture(pool.points, pool.weights)
            gap = cone.project(mixture.mean - target)
            point, normal = target + gap, metric * gap
            if not normal.any():
                return Corrected(point, mixture, pool, 0.0)
            found = solver(normal)
            answered = found.dot(normal)
            slack = float(normal @ (point - 0.5 * gap)) - answered
            pool = pool.plus(found, self.capacity)
            if slack <= allowance or answered >= normal @ mixture.mean:
                break
        return Corrected(point, mixture, pool, slack, answered, found.ratio)


def _corrected(pool: Pool, target: Floats, metric: Floats, cone: Cone) -> Pool:
    """Pairwise Frank-Wolfe steps on the weights, in an orthant over just the items that some solution uses."""
    if len(pool.points) == 1:
        return pool
    used = np.concatenate([point.used for point in pool.points])
    amounts = np.concatenate([point.amounts for point in pool.points])
    starts = np.cumsum([0, *(point.used.size for point in pool.points)])
    in_use = np.full(target.size, not isinstance(cone, Orthant))
    in_use[used] = True
    columns = (np.cumsum(in_use) - 1)[used]
    target, metric = target[in_use], metric[in_use]
    vectors = csr_array((amounts, columns, starts), shape=(len(pool.points), target.size))

    weights = pool.weights.copy()
    excess = weights @ vectors - target
    for _ in range(_CORRECTIONS):
        slopes = vectors @ (metric * cone.project(excess))
        # Exact line searches leave ties, which rounding, and so the unit of cost, must not decide.
        tolerance = 1e-9 * np.abs(slopes[weights > 0]).max()
        held = np.where(weights > 0, slopes, -np.inf)
        best = int((slopes <= slopes.min() + tolerance).argmax())
        worst = int((held >= held.max() - tolerance).argmax())
        descent = slopes[worst] - slopes[best]
        if descent <= 4 * tolerance:
            break
        direction = np.zeros(target.size)
        gains, loses = slice(starts[best], starts[best + 1]), slice(starts[worst], starts[worst + 1])
        direction[columns[gains]] = amounts[gains]
        direction[columns[loses]] -= amounts[loses]
        step = descent / (direction @ (metric * direction))
        if step > weights[worst] - 1e-12:
            step = weights[worst]
        weights[best] += step
        weights[worst] -= step
        excess += step * direction
    return Pool(pool.points, weights)
