"""Algorithm 1 of the paper."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Ints
from rueless.order.geometry import Geometry, least
from rueless.order.planner import Planner


@dataclass(frozen=True)
class Partition(Planner):
    """Split the pool at random into d parts, and take from each the row nearest the span so far.

    With the model ``noiseless`` on n spherical points, its gain is Ω(min(d, n^(2/d))). The split serves the
    proof, and ``greedy`` and ``beam`` do better in practice. Rows that remain follow greedily.
    """

    name = "partition"
    is_random = True

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        left, opening = geometry.start(), []
        for part in np.array_split(random.permutation(len(geometry.points)), geometry.depth):
            opening.append(int(part[least(left.variances[part])]))
            left = left.after(opening[-1])
        return geometry.complete(opening)
