"""The weighted mean of several forecasts that has erred least."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.geometry.cones import cone_weights

_MEMORY = 0.995
_PRIOR_ROUNDS = 5.0


@dataclass(frozen=True, eq=False)
class Stack:
    """Weights that are not negative and add up to 1, by least squares on errors made before the losses were known.

    The errors are not damped by their own size, since that would favour forecasts of the median. A decision needs the
    mean. Until there is evidence, the weight stays on the first forecast.

    Attributes:
        products: The fading sum of the products of the forecasts' errors.
        mass: The fading count of rounds.
    """

    products: Floats
    weights: Floats
    mass: float = 0.0

    @classmethod
    def unfitted(cls, count: int) -> Self:
        return cls(np.zeros((count, count)), np.eye(count)[0])

    def plus(self, errors: Floats, importance: Floats) -> Self:
        """Refit the weights after one more round. ``errors`` has a row for each forecast and a column an item."""
        products, mass = _MEMORY * self.products + (errors * importance) @ errors.T, _MEMORY * self.mass + 1
        if not (size := products[0, 0]) > 1e-200:
            return evolve(self, products=products, mass=mass)
        # Each forecast is charged for its distance from the first, as if the first had been exact in some rounds.
        apart = products - products[0] - products[:, :1] + size
        charged = (products + _PRIOR_ROUNDS / mass * apart) / size
        charged.flat[:: len(charged) + 1] *= 1 + 1e-7
        # The non-negative w of least wᵀCw + (1 − Σw)² is a multiple of the best weights that add up to 1.
        root = dpotrf(charged + 1e-9 * np.eye(len(charged)))[0]
        weights = cone_weights(np.hstack([root.T, np.ones((len(root), 1))]), np.eye(len(root) + 1)[-1])
        return evolve(self, products=products, weights=weights / weights.sum(), mass=mass)
