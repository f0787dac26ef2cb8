"""Algorithm 2 of the paper: projection and decomposition, by a cutting-plane search over directions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Cone, Orthant
from rueless.decide.geometry.maps import MirrorMap
from rueless.decide.projection.bodies import Body, EnclosingEllipsoid, SampledBody
from rueless.decide.projection.dominance import nearest_mixture


@dataclass(frozen=True, eq=False)
class Task:
    """What a `Projection` works with.

    Attributes:
        solve: The oracle: for w in the cone, a vector v with w·v ≤ w·z for every comparator z.
        cone: W, in which the losses lie.
        geometry: φ.
        tolerance: ε.
        radius: R, a limit on the norms of the comparators and of the oracle's vectors.
        calls: The most calls allowed, or infinity.
        random: The source of any randomness.
    """

    solve: Callable[[Floats], Floats]
    cone: Cone
    geometry: MirrorMap
    tolerance: float
    radius: float
    calls: float
    random: np.random.Generator


@dataclass(frozen=True, eq=False)
class Projected:
    """The answer of Definition 3.3, with the certificate of Lemma 3.8.

    Attributes:
        point: No farther than the target from any comparator, in the geometry's divergence.
        vectors: The oracle's answers, one row a call.
        probabilities: The mixture over them.
        shift: A vector of the dual cone, which no loss counts as a gain.
    """

    point: Floats
    vectors: Floats
    probabilities: Floats
    shift: Floats

    @property
    def distance(self) -> float:
        """‖Σ p·v + shift − point‖: how much more than the point the mixture can lose, for a loss of norm 1."""
        return float(np.linalg.norm(self.probabilities @ self.vectors + self.shift - self.point))


class Projection(ABC):
    """A projection-and-decomposition oracle. Subclass it to give Algorithm 1 your own."""

    most_items: ClassVar[float] = math.inf

    @abstractmethod
    def project(self, target: Floats, task: Task) -> Projected: ...


class SeparationResult(NamedTuple):
    """A unit w with w·(z − point) ≥ margin for every comparator z, or else a mixture within three margins."""

    separator: Floats | None
    vectors: Floats
    probabilities: Floats


class CuttingPlanes(Projection):
    """The base of Algorithm 2's variants, which differ in how they track the directions not yet ruled out."""

    @abstractmethod
    def body(self, cone: Cone, dim: int, random: np.random.Generator) -> Body: ...

    @abstractmethod
    def pace(self, dim: int) -> int:
        """The cuts that are sure to shrink the body's width by a factor of e."""

    def project(self, target: Floats, task: Task) -> Projected:
        body, point, vectors = self.body(task.cone, target.size, task.random), target, np.empty((0, target.size))
        nearest = None
        while True:
            direction = body.centre()
            vectors = np.vstack([vectors, task.solve(direction)])
            point = task.geometry.onto_halfspace(point, direction, float(direction @ vectors[-1]))
            nearest = nearest_mixture(vectors, point, task.cone, task.tolerance, nearest)
            limit = self.pace(point.size) * math.log(2 * (task.radius + np.linalg.norm(point)) / task.tolerance)
            if nearest.distance <= task.tolerance or len(vectors) >= min(limit, task.calls):
                return Projected(point, vectors, nearest.probabilities, nearest.shift)
            body.cut(vectors[-1] - point, 0.0, nearest.witness / 2)

    def separate_or_decompose(
        self,
        point: Floats,
        solve: Callable[[Floats], Floats],
        margin: float,
        radius: float,
        random: np.random.Generator,
    ) -> SeparationResult:
        """The search for losses of any sign, which leaves the point where it is."""
        everything = Orthant(0)
        body, vectors = self.body(everything, point.size, random), np.empty((0, point.size))
        nearest = None
        limit = self.pace(point.size) * math.log(2 * (radius + np.linalg.norm(point)) / margin)
        while True:
            direction = body.centre()
            direction = direction / np.linalg.norm(direction)
            vectors = np.vstack([vectors, solve(direction)])
            if direction @ (vectors[-1] - point) >= margin:
                return SeparationResult(direction, vectors, np.empty(0))
            nearest = nearest_mixture(vectors, point, everything, 3 * margin, nearest)
            if nearest.distance <= 3 * margin or len(vectors) >= limit:
                return SeparationResult(None, vectors, nearest.probabilities)
            body.cut(vectors[-1] - point, margin, 2 * nearest.witness / 3)


@dataclass(frozen=True)
class CentreOfGravity(CuttingPlanes):
    """Algorithm 2 as published: at most 5d·ln(2(R + ‖z‖)/ε) calls. Centres are sampled, so d is at most 30."""

    most_items = 30

    def body(self, cone: Cone, dim: int, random: np.random.Generator) -> Body:
        return SampledBody(cone, dim, random)

    def pace(self, dim: int) -> int:
        return 5 * dim


@dataclass(frozen=True)
class Ellipsoid(CuttingPlanes):
    """Algorithm 2 by the ellipsoid method: no sampling, and 2d(d + 1) in place of 5d. d is at most 50."""

    most_items = 50

    def body(self, cone: Cone, dim: int, random: np.random.Generator) -> Body:
        return EnclosingEllipsoid(cone, dim)

    def pace(self, dim: int) -> int:
        return 2 * dim * (dim + 1)
