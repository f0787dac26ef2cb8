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
from rueless.decide.geometry.sampling import HitAndRun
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
    """What a `Projection` returns: the projected point, and a mixture of solutions that all but dominates it.

    It is the answer of Definition 3.3, with the certificate of Lemma 3.8.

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


class Body(ABC):
    """The directions that a cutting-plane search has not yet ruled out: at first, the cone within the unit ball."""

    @abstractmethod
    def centre(self) -> Floats:
        """The next direction to try: in the cone, not 0, and of norm at most 1."""

    @abstractmethod
    def cut(self, normal: Floats, level: float, witness: Floats) -> None:
        """Keep the w with normal·w ≥ level. ``witness`` is one of them that has passed every cut."""


class SampledBody(Body):
    """A body whose centre of gravity is estimated by random walks inside it."""

    def __init__(self, cone: Cone, dim: int, random: np.random.Generator) -> None:
        self._crowd, self._random = HitAndRun.within(cone, dim, 1.0, 48 + 8 * dim), random

    def centre(self) -> Floats:
        self._crowd, mean = self._crowd.walked(self._random)
        return mean

    def cut(self, normal: Floats, level: float, witness: Floats) -> None:
        self._crowd = self._crowd.cut(normal, level, witness)


class EnclosingEllipsoid(Body):
    """A body tracked by an ellipsoid around it: the points ``middle + axes @ u`` with ‖u‖ ≤ 1.

    Keeping the factor ``axes``, and not its square, keeps it convex under rounding.
    """

    def __init__(self, cone: Cone, dim: int) -> None:
        inside = cone.interior(dim)
        self._cone, self._witness = cone, inside / np.linalg.norm(inside)
        # Off the origin, since 0 is no direction.
        self._middle, self._axes = 0.01 * self._witness, 1.01 * cone.basis(dim).T

    def centre(self) -> Floats:
        # Cuts that bring the middle into the body need no solver call.
        for _ in range(200 * self._axes.shape[1] ** 2):
            nearest, norm = self._cone.project(self._middle), np.linalg.norm(self._middle)
            if norm > 1:
                self._shrink(-self._middle / norm, -1.0)
            elif np.linalg.norm(nearest - self._middle) > 1e-9 * norm:
                self._shrink(nearest - self._middle, 0.0)
            else:
                return nearest if norm else self._witness
        return self._witness

    def cut(self, normal: Floats, level: float, witness: Floats) -> None:
        self._witness = witness
        self._shrink(normal, level)

    def _shrink(self, normal: Floats, level: float) -> None:
        """Shrink to the least ellipsoid around the part with normal·w ≥ level."""
        rank, across = self._axes.shape[1], normal @ self._axes
        width = float(np.linalg.norm(across))
        if width == 0:
            return
        across = across / width
        depth = min(max((level - float(normal @ self._middle)) / width, 0.0), 0.99)
        move = self._axes @ across
        along = rank * (1 - depth) / (rank + 1)
        sideways = rank * np.sqrt((1 - depth**2) / (rank**2 - 1)) if rank > 1 else along
        self._middle = self._middle + (1 - along) * move
        self._axes = sideways * self._axes + (along - sideways) * np.outer(move, across)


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
            nearest = nearest_mixture(vectors, point, task.cone, enough=task.tolerance, before=nearest)
            limit = self.pace(point.size) * math.log(2 * (task.radius + np.linalg.norm(point)) / task.tolerance)
            if nearest.distance <= task.tolerance or len(vectors) >= min(limit, task.calls):
                return Projected(point, vectors, nearest.probabilities, nearest.shift)
            body.cut(vectors[-1] - point, 0.0, nearest.witness / 2)

    def separate_or_decompose(
        self,
        point: Floats,
        solve: Callable[[Floats], Floats],
        *,
        margin: float,
        radius: float,
        random: np.random.Generator,
    ) -> SeparationResult:
        """Find a direction that separates the point from the comparators, or else a mixture near the point.

        It serves losses of any sign, and leaves the point where it is.
        """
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
            nearest = nearest_mixture(vectors, point, everything, enough=3 * margin, before=nearest)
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
