"""Noticing that what was learnt of the features no longer holds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats

# A round counts for as far as its errors were larger with the correction than without, less an allowance for noise.
_ALLOWANCE, _ENOUGH = 0.15, 4.5
_GAIN_MEMORY, _LEAST_GAIN, _SIZE_MEMORY = 0.99, 5.0, 0.95


@dataclass(frozen=True)
class ReversalWatch:
    """A CUSUM test (Page, 1954) on whether a correction that used to help a forecast has begun to harm it.

    Attributes:
        harm: The evidence that it has.
        gain: A fading sum of how much it helped before.
        size: The usual size of the two errors. Judged by one round's alone, a single item's luck would be evidence.
    """

    harm: float = 0.0
    gain: float = 0.0
    size: float = 0.0

    @property
    def has_reversed(self) -> bool:
        return self.harm > _ENOUGH and self.gain > _LEAST_GAIN

    def after(self, plain: Floats, corrected: Floats) -> Self:
        """One round's errors of the forecast without the correction, and with it."""
        without, with_it = float(np.abs(plain).sum()), float(np.abs(corrected).sum())
        size = self.size + (1 - _SIZE_MEMORY) * (with_it + without - self.size) if self.size else with_it + without
        excess = (with_it - without) / (max(size, with_it + without) or 1.0)
        harm = max(self.harm + 2 * excess - _ALLOWANCE, 0.0)
        return type(self)(harm, self.gain if harm > 1 else _GAIN_MEMORY * self.gain - 2 * excess, size)
