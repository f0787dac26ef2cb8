"""The default order."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Ints
from rueless.order.geometry import Geometry
from rueless.order.planner import Planner
from rueless.order.planners.beam import Beam

_WIDEST_BEAM = 64
# Multiplications that the search may spend: about a second's worth.
_BUDGET = 10**9


@dataclass(frozen=True)
class Auto(Planner):
    """Easy rows first, in the way that suits the model.

    Under ``noiseless`` it is the widest beam that stays quick. Under ``kernel`` it sorts by the sum of the
    ranks in ``greedy`` and ``centroid``: variance alone trusts the model too far, and on a grid loses to
    random order.
    """

    name = "auto"
    is_strict = False

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        if geometry.is_exact:
            rows, columns = geometry.points.shape
            width = min(_BUDGET // (rows * (columns + 20) * geometry.depth), _WIDEST_BEAM)
            return Beam(width=width).order(geometry, random) if width > 1 else geometry.complete()
        by_variance = np.argsort(geometry.complete())
        by_centre = np.argsort(geometry.by_centre())
        return np.lexsort((by_variance, by_variance + by_centre))
