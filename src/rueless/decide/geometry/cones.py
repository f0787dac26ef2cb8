"""The cones in which losses lie: W in the paper."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats


@dataclass(frozen=True)
class Orthant:
    """Entries of one sign: ``sign`` is 1 for costs, -1 for payoffs, and 0 where any sign may occur."""

    sign: int

    def project(self, vector: Floats) -> Floats:
        """The nearest point of the cone, in every diagonal metric."""
        if self.sign == 0:
            return vector
        return np.maximum(vector, 0.0) if self.sign > 0 else np.minimum(vector, 0.0)
