"""The directions not yet ruled out, as a cutting-plane method tracks them."""

from abc import ABC, abstractmethod

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Cone
from rueless.decide.geometry.sampling import HitAndRun


class Body(ABC):
    """At first, the part of a cone within the unit ball."""

    @abstractmethod
    def centre(self) -> Floats:
        """The next direction to try: in the cone, not 0, and of norm at most 1."""

    @abstractmethod
    def cut(self, normal: Floats, level: float, witness: Floats) -> None:
        """Keep the w with normal·w ≥ level. ``witness`` is one of them that has passed every cut."""


class SampledBody(Body):
    """The body itself, known through walkers."""

    def __init__(self, cone: Cone, dim: int, random: np.random.Generator) -> None:
        self._crowd, self._random = HitAndRun.within(cone, dim, 1.0, 48 + 8 * dim), random

    def centre(self) -> Floats:
        self._crowd, mean = self._crowd.walked(self._random)
        return mean

    def cut(self, normal: Floats, level: float, witness: Floats) -> None:
        self._crowd = self._crowd.cut(normal, level, witness)


class EnclosingEllipsoid(Body):
    """The points ``middle + axes @ u`` with ‖u‖ ≤ 1. Keeping the factor, not its square, keeps it convex."""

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
        """To the least ellipsoid around the part that stays."""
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
