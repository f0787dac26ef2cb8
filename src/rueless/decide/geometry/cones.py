"""The cones in which weights lie: W in the paper. The dual W° holds what no weight in W makes negative."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rueless.core.arrays import Flags, Floats, invertible_matrix
from rueless.core.errors import InputError

# Relative to a point's norm: a shorter way to the cone is rounding.
_ROUNDING = 1e-9


class Cone(ABC):
    """A closed convex cone, to be an Oracle's ``domain``. A subclass needs only `project` and `interior`.

    Attributes:
        is_acute: Whether any two members have a non-negative inner product.
    """

    is_acute: ClassVar[bool] = False

    @abstractmethod
    def project(self, vector: Floats) -> Floats:
        """The nearest point of the cone."""

    @abstractmethod
    def interior(self, dim: int) -> Floats:
        """A point well inside. It is also the weights that the solver gets while nothing is known."""

    def contains(self, points: Floats) -> Flags:
        """For each row, whether it is inside, give or take rounding."""
        gaps = np.array([self.project(point) for point in points]) - points
        return np.asarray(np.linalg.norm(gaps, axis=1) <= _ROUNDING * np.linalg.norm(points, axis=1))

    def basis(self, dim: int) -> Floats:
        """Orthonormal rows that span the cone."""
        return np.eye(dim)

    def rays(self, dim: int) -> Floats | None:
        """``dim`` independent rows whose non-negative combinations are the cone, where there are such."""
        return None

    def __neg__(self) -> "Cone":
        return _Negated(self)


@dataclass(frozen=True)
class Orthant(Cone):
    """Entries of one sign: ``sign`` is 1 for costs, -1 for negated payoffs, and 0 where any sign may occur."""

    sign: int = 1

    def project(self, vector: Floats) -> Floats:
        """The nearest point in every diagonal metric. It also takes several rows at once."""
        if self.sign == 0:
            return vector
        return np.maximum(vector, 0.0) if self.sign > 0 else np.minimum(vector, 0.0)

    def interior(self, dim: int) -> Floats:
        return np.full(dim, self.sign or 1.0, dtype=float)

    def contains(self, points: Floats) -> Flags:
        return np.asarray((self.sign * points >= 0).all(axis=1))

    def rays(self, dim: int) -> Floats | None:
        return self.sign * np.eye(dim) if self.sign else None

    def __neg__(self) -> Cone:
        return Orthant(-self.sign)


@dataclass(frozen=True)
class Lorentz(Cone):
    """The vectors whose last entry is at least the norm of the others."""

    is_acute = True

    def project(self, vector: Floats) -> Floats:
        width, height = float(np.linalg.norm(vector[:-1])), vector[-1]
        if width <= abs(height):
            return vector if height >= 0 else np.zeros_like(vector)
        return np.asarray(0.5 * (width + height) * np.append(vector[:-1] / width, 1.0))

    def interior(self, dim: int) -> Floats:
        return np.append(np.zeros(dim - 1), 1.0)

    def contains(self, points: Floats) -> Flags:
        return np.asarray(np.linalg.norm(points[:, :-1], axis=1) <= (1 + _ROUNDING) * points[:, -1])


@dataclass(frozen=True)
class Semidefinite(Cone):
    """The positive semidefinite n × n matrices, flattened to n² items."""

    is_acute = True

    def project(self, vector: Floats) -> Floats:
        matrix = vector.reshape(_side(vector.size), -1)
        values, axes = np.linalg.eigh(0.5 * (matrix + matrix.T))
        root = axes * np.sqrt(np.maximum(values, 0.0))
        return np.asarray((root @ root.T).ravel())

    def interior(self, dim: int) -> Floats:
        return np.eye(_side(dim)).ravel()

    def contains(self, points: Floats) -> Flags:
        side = _side(points.shape[1])
        matrices = points.reshape(-1, side, side)
        skews = np.abs(matrices - matrices.mT).max(axis=(1, 2))
        faults = np.maximum(skews, -np.linalg.eigvalsh(matrices)[:, 0])
        return np.asarray(faults <= _ROUNDING * np.linalg.norm(points, axis=1))

    def basis(self, dim: int) -> Floats:
        side = _side(dim)
        rows, columns = np.triu_indices(side)
        matrices = np.zeros((rows.size, side, side))
        entries = np.where(rows == columns, 1.0, 0.5**0.5)
        matrices[np.arange(rows.size), rows, columns] = matrices[np.arange(rows.size), columns, rows] = entries
        return matrices.reshape(-1, dim)


@dataclass(frozen=True, eq=False, init=False)
class Simplicial(Cone):
    """The non-negative combinations of the rows of an invertible matrix."""

    edges: Floats

    def __init__(self, edges: ArrayLike) -> None:
        rows = invertible_matrix("The cone's edges", edges)
        object.__setattr__(self, "edges", rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def project(self, vector: Floats) -> Floats:
        return cone_weights(self.edges, vector) @ self.edges

    def interior(self, dim: int) -> Floats:
        return np.asarray(self.edges.sum(axis=0))

    def rays(self, dim: int) -> Floats:
        return self.edges


@dataclass(frozen=True)
class _Negated(Cone):
    cone: Cone

    def project(self, vector: Floats) -> Floats:
        return -self.cone.project(-vector)

    def interior(self, dim: int) -> Floats:
        return -self.cone.interior(dim)

    def contains(self, points: Floats) -> Flags:
        return self.cone.contains(-points)

    def basis(self, dim: int) -> Floats:
        return self.cone.basis(dim)

    def rays(self, dim: int) -> Floats | None:
        rays = self.cone.rays(dim)
        return None if rays is None else -rays

    def __neg__(self) -> Cone:
        return self.cone


def is_acute(cone: Cone, dim: int) -> bool:
    if (rays := cone.rays(dim)) is not None:
        return bool((rays @ rays.T).min() >= -_ROUNDING)
    return cone.is_acute or (-cone).is_acute


def dual_rays(cone: Cone, dim: int) -> Floats:
    """Unit rows in W°: all of its edges where W has ``dim`` of them, and otherwise none."""
    rays = cone.rays(dim)
    if rays is None:
        return np.empty((0, dim))
    normals = np.linalg.inv(rays).T
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))


def cone_weights(rows: Floats, target: Floats) -> Floats:
    """The non-negative weights whose combination of ``rows`` is nearest ``target``."""
    size = float(np.abs(target).max()) or 1.0
    return np.asarray(size * scipy.optimize.nnls(rows.T, target / size, maxiter=50 * len(rows) + 100)[0])


def _side(dim: int) -> int:
    if math.isqrt(dim) ** 2 != dim:
        raise InputError(f"The semidefinite cone holds square matrices, so it needs n² items, not {dim:,}.")
    return math.isqrt(dim)
