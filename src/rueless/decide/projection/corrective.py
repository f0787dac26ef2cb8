"""The corrective projection: reuse old solutions, and call the solver only to measure what is left."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.compiled import compiled_unless
from rueless.decide.geometry.cones import Cone, Orthant
from rueless.decide.solving.mixture import Mixture, Point, side_by_side
from rueless.decide.solving.solver import Solver

_CORRECTIONS = 30


@dataclass(frozen=True, eq=False)
class ActiveSet:
    """Solutions found so far, oldest first, with their weights. Those of weight 0 wait for another use."""

    points: tuple[Point, ...]
    weights: Floats

    def plus(self, point: Point, capacity: int) -> "ActiveSet":
        if point.key in [known.key for known in self.points]:
            return self
        points, weights = self.points, self.weights
        if len(points) >= capacity:
            lightest = int(weights.argmin())
            points, weights = points[:lightest] + points[lightest + 1 :], np.delete(weights, lightest)
        return ActiveSet((*points, point), np.append(weights / weights.sum(), 0.0))


class CorrectiveResult(NamedTuple):
    """A projected point, the mixture to play for it, and the slack by which the projection is inexact.

    ``mixture`` loses no more than ``point`` for every loss in the cone, and for every z in α·K

        D(z, point) ≤ D(z, target) + slack.

    ``answered`` and ``ratio`` are the objective and the ratio of the call that shows it.
    """

    point: Floats
    mixture: Mixture
    pool: ActiveSet
    slack: float
    answered: float = 0.0
    ratio: float | None = None


@dataclass(frozen=True)
class CorrectiveProjection:
    """Projects in a diagonal metric, keeping ``capacity`` solutions and making at most ``calls`` calls.

    Unless the cone is an orthant, the metric must be the same for every item.
    """

    capacity: int
    calls: int

    def project(
        self, target: Floats, solver: Solver, *, metric: Floats, cone: Cone, pool: ActiveSet, allowance: float
    ) -> CorrectiveResult:
        """Stop once the slack is within ``allowance``. Whatever stops it, the slack reported is true."""
        for _ in range(int(min(self.calls, solver.calls_left))):
            pool = _corrected(pool, target, metric, cone)
            mixture = Mixture(pool.points, pool.weights)
            gap = cone.project(mixture.mean - target)
            point, normal = target + gap, metric * gap
            if not normal.any():
                return CorrectiveResult(point, mixture, pool, slack=0.0)
            found = solver(normal)
            answered = found.dot(normal)
            slack = float(normal @ (point - 0.5 * gap)) - answered
            pool = pool.plus(found, self.capacity)
            if slack <= allowance or answered >= normal @ mixture.mean:
                break
        return CorrectiveResult(point, mixture, pool, slack, answered, found.ratio)


def _corrected(pool: ActiveSet, target: Floats, metric: Floats, cone: Cone) -> ActiveSet:
    """Pairwise Frank-Wolfe steps on the weights, in an orthant over just the items that some solution uses."""
    if len(pool.points) == 1:
        return pool
    used, amounts, starts = side_by_side(pool.points)
    in_use = np.full(target.size, not isinstance(cone, Orthant))
    in_use[used] = True
    items, place = np.flatnonzero(in_use), np.empty(target.size, np.intp)
    place[items] = np.arange(items.size)
    columns, metric, weights = place[used], metric[items], pool.weights.copy()
    excess = np.bincount(columns, amounts * np.repeat(weights, np.diff(starts)), items.size) - target[items]
    for _ in range(_CORRECTIONS):
        if not _shift(columns, amounts, starts, metric, metric * cone.project(excess), weights, excess):
            break
    return ActiveSet(pool.points, weights)


@compiled_unless(lambda columns, *_: columns.size < 10_000, is_strict=True)
def _shift(
    columns: Ints, amounts: Floats, starts: Ints, metric: Floats, pull: Floats, weights: Floats, excess: Floats
) -> bool:
    """Move weight, in place, from the solution that the pull charges most to the one it charges least, if that pays."""
    slopes, least, most, size = np.zeros(weights.size), np.inf, -np.inf, 0.0
    for point in range(weights.size):
        slope = 0.0
        for entry in range(starts[point], starts[point + 1]):
            slope += amounts[entry] * pull[columns[entry]]
        slopes[point], least = slope, min(least, slope)
        if weights[point] > 0:
            most, size = max(most, slope), max(size, abs(slope))
    # Exact line searches leave ties, which rounding, and so the unit of cost, must not decide.
    tolerance, best, worst = 1e-9 * size, 0, 0
    for point in range(weights.size - 1, -1, -1):
        if slopes[point] <= least + tolerance:
            best = point
        if weights[point] > 0 and slopes[point] >= most - tolerance:
            worst = point
    if slopes[worst] - slopes[best] <= 4 * tolerance:
        return False
    direction, curvature = np.zeros(excess.size), 0.0
    for point, sign in ((best, 1.0), (worst, -1.0)):
        for entry in range(starts[point], starts[point + 1]):
            direction[columns[entry]] += sign * amounts[entry]
    for column in range(excess.size):
        curvature += metric[column] * direction[column] * direction[column]
    step = (slopes[worst] - slopes[best]) / curvature
    if step > weights[worst] - 1e-12:
        step = weights[worst]
    weights[best], weights[worst] = weights[best] + step, weights[worst] - step
    for column in range(excess.size):
        excess[column] += step * direction[column]
    return True
