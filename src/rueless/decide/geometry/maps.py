"""Mirror maps: φ in the paper, with its Bregman divergence D."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rueless.core.arrays import Floats, invertible_matrix
from rueless.core.errors import InputError
from rueless.decide.geometry.cones import Cone, Orthant, Simplicial, is_acute


class MirrorMap(ABC):
    """The geometry of Algorithm 1: a strongly convex function φ, least where its gradient is 0."""

    @abstractmethod
    def value(self, point: Floats) -> float: ...

    @abstractmethod
    def gradient(self, point: Floats) -> Floats: ...

    @abstractmethod
    def with_gradient(self, gradient: Floats) -> Floats:
        """The point that has this gradient."""

    @abstractmethod
    def convexity(self, radius: float) -> float:
        """μ: the least curvature of φ within the radius."""

    @abstractmethod
    def rise(self, radius: float, dim: int) -> float:
        """A: a limit on how far φ rises from its minimum within the radius."""

    @abstractmethod
    def suits(self, cone: Cone, dim: int) -> bool:
        """Whether φ and the cone have the PNIP property of Definition 2.4."""

    def divergence(self, point: Floats, anchor: Floats) -> float:
        """D(point, anchor)."""
        return self.value(point) - self.value(anchor) - float(self.gradient(anchor) @ (point - anchor))

    def onto_halfspace(self, point: Floats, normal: Floats, level: float) -> Floats:
        """The z with normal·z ≥ level that has the least D(z, point)."""
        shortfall = level - float(normal @ point)
        if shortfall <= 0:
            return point
        gradient = self.gradient(point)

        def excess(length: float) -> float:
            return float(normal @ self.with_gradient(gradient + length * normal)) - level

        if excess(0.0) >= 0:
            return point
        far = 1.0 / float(np.abs(normal).max())
        while excess(far) < 0:
            far *= 2
        return self.with_gradient(gradient + scipy.optimize.brentq(excess, 0.0, far, xtol=1e-15 * far) * normal)


@dataclass(frozen=True)
class Euclidean(MirrorMap):
    """φ(x) = ½‖x‖². It suits any cone inside its own dual: the orthant, `Semidefinite` and `Lorentz`."""

    def value(self, point: Floats) -> float:
        return 0.5 * float(point @ point)

    def gradient(self, point: Floats) -> Floats:
        return point

    def with_gradient(self, gradient: Floats) -> Floats:
        return gradient

    def convexity(self, radius: float) -> float:
        return 1.0

    def rise(self, radius: float, dim: int) -> float:
        return 0.5 * radius**2

    def suits(self, cone: Cone, dim: int) -> bool:
        return is_acute(cone, dim)

    def onto_halfspace(self, point: Floats, normal: Floats, level: float) -> Floats:
        return point + max(level - float(normal @ point), 0.0) / float(normal @ normal) * normal


@dataclass(frozen=True)
class Entropy(MirrorMap):
    """φ(x) = Σ x·(log x − 1). It suits non-negative costs, and needs non-negative solutions.

    Its curvature has no floor. μ is taken within the radius, which a projection may leave, so rely on the
    reported bound and not on Theorem 3.1's constant.
    """

    def value(self, point: Floats) -> float:
        if point.min() < 0:
            raise InputError("The entropy map needs solutions without negative entries. Use Euclidean().")
        return float((scipy.special.xlogy(point, point) - point).sum())

    def gradient(self, point: Floats) -> Floats:
        return np.log(point)

    def with_gradient(self, gradient: Floats) -> Floats:
        # The clip keeps the logarithm finite after a long run of losses, and a search from overflowing.
        return np.exp(np.clip(gradient, -600.0, 600.0))

    def convexity(self, radius: float) -> float:
        return 1 / max(radius, 1.0)

    def rise(self, radius: float, dim: int) -> float:
        # Each term x·log x − x + 1 is at most (x − 1)², and at most 1 + x·log(radius).
        return dim + min(radius**2, float(np.sqrt(dim) * radius * np.log(max(radius, 1.0))))

    def suits(self, cone: Cone, dim: int) -> bool:
        return cone == Orthant(1)


@dataclass(frozen=True, eq=False, init=False)
class Quadratic(MirrorMap):
    """φ(x) = ½·xᵀQ⁻¹x with Q = MMᵀ, for an invertible ``matrix`` M. It suits its own `cone`."""

    matrix: Floats
    inverse: Floats

    def __init__(self, matrix: ArrayLike) -> None:
        object.__setattr__(self, "matrix", invertible_matrix("The quadratic map's matrix", matrix))
        object.__setattr__(self, "inverse", np.linalg.inv(self.matrix))

    @property
    def cone(self) -> Cone:
        """M⁻ᵀ times the orthant: the weights that give no column of M a negative total."""
        return Simplicial(self.inverse)

    def value(self, point: Floats) -> float:
        return 0.5 * float(((self.inverse @ point) ** 2).sum())

    def gradient(self, point: Floats) -> Floats:
        return (self.inverse @ point) @ self.inverse

    def with_gradient(self, gradient: Floats) -> Floats:
        return self.matrix @ (gradient @ self.matrix)

    def convexity(self, radius: float) -> float:
        return float(np.linalg.norm(self.matrix, 2)) ** -2

    def rise(self, radius: float, dim: int) -> float:
        return 0.5 * (radius * float(np.linalg.norm(self.inverse, 2))) ** 2

    def suits(self, cone: Cone, dim: int) -> bool:
        rays = cone.rays(dim)
        return rays is not None and dim == len(self.matrix) and is_acute(Simplicial(rays @ self.matrix), dim)

    def onto_halfspace(self, point: Floats, normal: Floats, level: float) -> Floats:
        direction = self.with_gradient(normal)
        return point + max(level - float(normal @ point), 0.0) / float(normal @ direction) * direction
