"""A model's uncertainty about a pool, which is all that a planner needs to know of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class PoolProgress:
    """Where the work on a pool stands.

    Attributes:
        waiting: The rows to order.
        known: The rows whose labels are in hand, or asked for.
        scales: The root of each waiting row's weight. Scaling a row's label changes nothing that it teaches, so a
            geometry weighs a row by scaling its covariances.
    """

    waiting: Ints
    known: Ints
    scales: Floats

    @classmethod
    def of(cls, is_waiting: Flags, weights: Floats) -> Self:
        shares = relative_weights(weights[is_waiting])
        return cls(np.flatnonzero(is_waiting), np.flatnonzero(~is_waiting), scales=np.sqrt(shares, out=shares))

    def among(self, points: Floats) -> Floats:
        return points[self.waiting] if self.waiting.size < len(points) else points


class Uncertainty(ABC):
    """What stays unknown once some rows are labelled. It is never changed in place.

    Attributes:
        variances: Each row's expected squared error if it came next; infinite for rows already taken.
    """

    variances: Floats

    @abstractmethod
    def after(self, row: int) -> Self: ...

    def prices(self) -> Floats:
        """The variances, infinite also for rows that cost nothing: those are no step forward."""
        return np.where(self.variances > 0, self.variances, np.inf)


class Geometry(ABC):
    """The waiting rows of a pool under one model, given the known ones. They are numbered from 0 among themselves.

    Attributes:
        points: Those rows as the model sees them.
        depth: How many opening picks are worth a search.
    """

    points: Floats
    depth: int

    def __init__(self, points: Floats, outlook: PoolProgress) -> None:
        self._pool, self._outlook, self.points = points, outlook, outlook.among(points)

    @abstractmethod
    def start(self) -> Uncertainty: ...

    @abstractmethod
    def complete(self, opening: Sequence[int] = (), *, most: bool = False) -> Ints:
        """A whole order: the opening, and then always the row of least (or ``most``) variance."""

    @abstractmethod
    def vectors(self, rows: Ints) -> Floats:
        """One for each of a few rows, such that their inner products are the rows' covariances."""

    @abstractmethod
    def variances_along(self, rows: Ints) -> Floats:
        """Each row's variance, given those before it."""

    def by_centre(self) -> Ints:
        """The rows, nearest the pool's mean first. A weight counts as distance."""
        distances = ((self.points - self._pool.mean(axis=0)) ** 2).sum(axis=1)
        if (scales := self._outlook.scales).min() < 1:
            distances = scales**2 * (distances + (distances.mean() or 1.0))
        return np.argsort(without_rounding(distances), kind="stable")


def relative_weights(weights: Floats, heaviest: float | None = None) -> Floats:
    """Each weight as a share of the heaviest. No share is 0, since a row that counts for nothing still teaches."""
    shares = weights / (heaviest or weights.max(initial=0.0) or 1.0)
    return np.maximum(shares, 1e-12, out=shares)


def least(values: Floats) -> int:
    """The first position that holds the least value, give or take rounding.

    Grids and duplicates make exact ties, which must not be settled by the order of a sum.
    """
    smallest = values[values.argmin()]
    return int((values <= smallest + 1e-10 * abs(smallest)).argmax())


def greatest(variances: Floats) -> int:
    return least(np.where(np.isinf(variances), np.inf, -variances))


def without_rounding(values: Floats) -> Floats:
    """Values cut to single precision, relative to the largest, so that near ties become ties."""
    scale = np.abs(values[np.isfinite(values)]).max(initial=0.0) or 1.0
    return (values / scale).astype(np.float32).astype(np.float64)
