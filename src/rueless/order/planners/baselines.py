"""The orders to compare with."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Ints
from rueless.order.geometry import Geometry
from rueless.order.planner import Planner


@dataclass(frozen=True)
class Random(Planner):
    """A uniformly random order: the baseline by which the gain is defined."""

    name = "random"
    is_random = True

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        return random.permutation(len(geometry.points))


@dataclass(frozen=True)
class Given(Planner):
    """The rows as they stand in the file."""

    name = "given"

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        return np.arange(len(geometry.points))


@dataclass(frozen=True)
class Centroid(Planner):
    """Nearest the mean row first."""

    name = "centroid"

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        return geometry.by_centre()


@dataclass(frozen=True)
class Uncertain(Planner):
    """Most variance first: active learning's order, and a stand-in for the paper's worst order."""

    name = "uncertain"

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        return geometry.complete(most=True)
