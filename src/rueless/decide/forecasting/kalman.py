"""Scoring Kalman filters that run side by side, so that the likeliest can make the forecast."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats

_MEMORY = 0.998
# Student's t: one spike must not decide the scale or the choice of filter.
_FREEDOM = 4.0


@dataclass(frozen=True, eq=False)
class FilterScores:
    """How well each filter has predicted. Filters work in unit-free variances, which ``scales`` turn into losses².

    Attributes:
        scores: The fading sum of −2·log likelihood.
        mass: The fading count of the errors behind the scales; 0 while they are only a guess.
    """

    scores: Floats
    scales: Floats
    mass: float = 0.0

    @classmethod
    def unscaled(cls, count: int) -> Self:
        return cls(np.zeros(count), np.ones(count))

    def guessing(self, spread: float) -> Self:
        """Scales to explore with until there is an error to measure them by."""
        return self if self.mass or not spread else replace(self, scales=np.full(self.scales.size, spread**2))

    def after(self, errors: Floats, variances: Floats, size: float) -> Self:
        """The scores after more errors, given with one row a filter and one column an error.

        Beside losses of this ``size``, a tiny error is taken for rounding.
        """
        if not self.mass:
            is_real = np.abs(errors).max(axis=1).min() > max(1e-9 * size, 1e-140)
            return replace(self, scales=(errors**2 / variances).mean(axis=1), mass=2.0) if is_real else self
        sizes = (errors / np.sqrt(self.scales)[:, None]) ** 2 / variances
        scores = (np.log(variances * self.scales[:, None]) + (_FREEDOM + 1) * np.log1p(sizes / _FREEDOM)).sum(axis=1)
        kept, damped = _MEMORY * self.mass, ((_FREEDOM + 1) * sizes / (_FREEDOM + sizes)).sum(axis=1)
        mass = kept + errors.shape[1]
        scales = np.maximum(self.scales * (kept + damped) / mass, 1e-280)
        return replace(self, scores=_MEMORY * self.scores + scores - scores.min(), scales=scales, mass=mass)


def likeliest(scores: Floats) -> int:
    """The filter of least score. Of near ties it is the first, so that the unit of cost does not choose."""
    return int((scores <= scores.min() + 1e-6).argmax())
