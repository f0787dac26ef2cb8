"""Solutions as learners hold them, and distributions over them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.json_values import as_json

_CERTAIN: Floats = read_only(np.ones(1))


@dataclass(frozen=True, eq=False)
class Point:
    """One solution, stored sparsely, with the user's answer and the ratio of the call that found it.

    A policy gets these from its `Solver`. ``dot(losses)`` is the loss, and ``dense()`` the vector.
    """

    dim: int
    used: Ints
    amounts: Floats
    answer: Any
    ratio: float | None

    @classmethod
    def of(cls, vector: Floats, answer: Any = None) -> "Point":
        """A solution that no solver call gave."""
        used = np.flatnonzero(vector)
        return cls(vector.size, used, vector[used], answer, None)

    @cached_property
    def key(self) -> bytes:
        """Bytes that are equal for equal vectors, by which to compare solutions or look them up."""
        return self.used.tobytes() + self.amounts.tobytes()

    @cached_property
    def vector(self) -> Floats:
        """As ``dense()``, but made only once, and so not to be changed."""
        return read_only(self.dense())

    def dot(self, weights: Floats) -> float:
        return float(weights[self.used] @ self.amounts)

    def is_like(self, other: "Point") -> bool:
        """Whether both are the same solution, but for rounding."""
        if self.key == other.key:
            return True
        one, another = (each.widened(max(self.dim, other.dim)).dense() for each in (self, other))
        return bool(np.abs(one - another).max() <= 1e-9 * np.abs(one).max())

    def times(self, other: "Point") -> float | None:
        """The positive factor by which this solution is a multiple of the other, if it is one."""
        if not self.used.size or not np.array_equal(self.used, other.used):
            return None
        factors = self.amounts / other.amounts
        return float(factors[0]) if np.ptp(factors) < 1e-9 * factors[0] else None

    def dense(self) -> Floats:
        vector = np.zeros(self.dim)
        vector[self.used] = self.amounts
        return vector

    def as_plain_data(self) -> "Point":
        """With its answer as JSON holds it, so that it can be stored."""
        return replace(self, answer=as_json(self.answer))

    def widened(self, dim: int) -> "Point":
        """The same solution among more items."""
        return replace(self, dim=dim)


class Mixture:
    """The distribution from which a decision is drawn.

    A policy makes one from its solver's answers and their ``weights``, which are equal by default.

    Attributes:
        probabilities: One for each distinct solution; positive, with sum 1.
    """

    def __init__(self, points: Sequence[Point], weights: Sequence[float] | Floats | None = None) -> None:
        self.points, self.probabilities = tuple(points), _CERTAIN
        if weights is None and len(points) == 1:
            return
        weights = [1.0] * len(points) if weights is None else weights
        distinct: dict[bytes, Point] = {}
        shares: dict[bytes, float] = {}
        for point, weight in zip(points, np.asarray(weights).tolist(), strict=True):
            if weight > 0:
                distinct.setdefault(point.key, point)
                shares[point.key] = shares.get(point.key, 0.0) + weight
        self.points = tuple(distinct.values())
        probabilities = np.array(list(shares.values()))
        self.probabilities = read_only(probabilities / probabilities.sum())

    @property
    def vectors(self) -> Floats:
        """The distinct solutions, one a row."""
        return np.array([point.dense() for point in self.points])

    @cached_property
    def mean(self) -> Floats:
        """How much of each item is used on average."""
        if len(self.points) == 1:
            return read_only(self.points[0].dense())
        used, amounts, starts = side_by_side(self.points)
        mean = np.bincount(used, amounts * np.repeat(self.probabilities, np.diff(starts)), self.points[0].dim)
        return read_only(mean.astype(np.float64, copy=False))

    def widened(self, dim: int) -> "Mixture":
        """The same distribution among more items."""
        return Mixture([point.widened(dim) for point in self.points], self.probabilities)

    def __repr__(self) -> str:
        return f"Mixture(solutions={len(self.points)}, likeliest={self.probabilities.max():.3g})"


def side_by_side(points: Sequence[Point]) -> tuple[Ints, Floats, Ints]:
    """The points as compressed rows: all their items, the amounts, and where each point starts and the last ends."""
    used = [point.used for point in points]
    starts = np.array([0, *accumulate(map(len, used))])
    return np.concatenate(used), np.concatenate([point.amounts for point in points]), starts


def blend(mixtures: Sequence[Mixture], weights: Sequence[float]) -> Mixture:
    """The mixture of mixtures."""
    if len(trusted := [mixture for mixture, weight in zip(mixtures, weights, strict=True) if weight]) == 1:
        return trusted[0]
    points = [point for mixture in mixtures for point in mixture.points]
    shares = [weight * mixture.probabilities for mixture, weight in zip(mixtures, weights, strict=True)]
    return Mixture(points, np.concatenate(shares))


def draw(mixture: Mixture, random: np.random.Generator) -> Point:
    position = np.searchsorted(np.cumsum(mixture.probabilities)[:-1], random.random(), side="right")
    return mixture.points[position]
