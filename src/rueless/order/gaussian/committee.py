"""One prediction from many, weighted by how each has done on the labels so far."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats

_MEMORY = 0.99


@dataclass(frozen=True, eq=False)
class Committee:
    """Labels and means are measured from the first label, so ``low`` ≤ 0 ≤ ``high``.

    Attributes:
        errors: Each member's fading sum of squared errors, C.
        scales: The same with each divided by the member's own variance, D: what turns that variance into
            the labels' units.
        mass: The fading count of those errors.
    """

    errors: Floats
    scales: Floats
    mass: float = 0.0
    low: float = 0.0
    high: float = 0.0

    @classmethod
    def of(cls, members: int) -> Self:
        return cls(np.zeros(members), np.zeros(members))

    def verdict(self, means: Floats, variances: Floats, origin: float) -> tuple[float, float]:
        """The weighted mean, with weights C⁻⁴·(v·D)⁻², and the standard deviation of the mixture."""
        if not self.errors.all() or not self.scales.all():
            # All labels are equal, which says nothing of their spread. Their size stands in for it.
            return origin, (abs(origin) or 1.0) / (1.0 + self.mass)
        means = self._clipped(means)
        variances = variances * self.scales / self.mass
        logs = -4.0 * np.log(self.errors) - 2.0 * np.log(variances)
        weights = np.exp(logs - logs.max())
        weights /= weights.sum()
        mean = float(weights @ means)
        return origin + mean, float(np.sqrt(weights @ (variances + (means - mean) ** 2)))

    def scored(self, means: Floats, variances: Floats, label: float) -> Self:
        squares = (self._clipped(means) - label) ** 2
        return replace(
            self,
            errors=_MEMORY * self.errors + squares,
            scales=_MEMORY * self.scales + squares / variances,
            mass=_MEMORY * self.mass + 1.0,
            low=min(self.low, label),
            high=max(self.high, label),
        )

    def _clipped(self, means: Floats) -> Floats:
        """Within the labels' range, widened by half on each side: early fits can extrapolate wildly."""
        margin = 0.5 * (self.high - self.low)
        return np.minimum(np.maximum(means, self.low - margin), self.high + margin)
