"""The easiest row first."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Ints
from rueless.order.geometry import Geometry
from rueless.order.planner import Planner


@dataclass(frozen=True)
class Greedy(Planner):
    """Always take the row of least variance in the whole pool.

    On a factorial grid it can exhaust one slice and then face a far row unprepared; ``auto`` guards
    against that.
    """

    name = "greedy"

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        return geometry.complete()
