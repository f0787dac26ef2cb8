"""The default order."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.threads import one_blas_thread
from rueless.order.geometry import Geometry
from rueless.order.planner import Planner
from rueless.order.planners.beam import Beam
from rueless.order.spanning.shortlists import LISTED, SpanDistances, sieved_opening
from rueless.order.spanning.span import SpanGeometry

_WIDEST_BEAM = 64
# Multiplications that the search may spend: about a second's worth.
_BUDGET = 10**9


@dataclass(frozen=True)
class Auto(Planner):
    """Easy rows first, in the way that suits the model.

    Under ``noiseless`` it is the widest beam that stays quick and, on a huge pool, a beam among shortlists.
    Under ``kernel`` it sorts by the sum of the ranks in ``greedy`` and ``centroid``: variance alone trusts the model
    too far, and on a grid loses to random order.
    """

    name = "auto"
    is_strict = False

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        if isinstance(geometry, SpanGeometry):
            rows, columns = geometry.points.shape
            if (width := min(_BUDGET // (rows * (columns + 20) * geometry.depth), _WIDEST_BEAM)) > 1:
                return Beam(width=width).order(geometry, random)
            return _sieved(geometry) if rows > 2 * LISTED else geometry.complete()
        by_variance = np.argsort(geometry.complete())
        by_centre = np.argsort(geometry.by_centre())
        return np.lexsort((by_variance, by_variance + by_centre))


def _sieved(span: SpanGeometry) -> Ints:
    sieve = SpanDistances(span.scaled, span.norms)
    with one_blas_thread():
        opening = sieved_opening(sieve.nearest, span.basis)
    return np.append(opening, np.delete(np.arange(len(span.points)), opening))
