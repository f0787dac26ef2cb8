"""Beliefs about w, where a label is max(0, w·x) exactly."""

import math

import numpy as np
import scipy

from rueless.core.arrays import Floats
from rueless.order.linear.filters import moments, narrow

# The first positive label is often near the boundary, so most of the sizes tried for w lie far above it.
_SIZES = 2.0 ** np.arange(-2, 10, 0.5)
# Relative to the prior's: a smaller variance is rounding.
_SETTLED = 1e-18


class ReluPosterior:
    """An approximate posterior over w for labels max(0, w·x), kept as a mixture of Gaussians.

    The prior is N(0, s²I), with every size s alike on a log scale. There is one Gaussian belief for each size.

    A positive label is conditioned on exactly. A zero truncates the belief, which then takes on the truncation's mean
    and variance. Zeros say nothing of s, so one belief serves until a label is positive.
    """

    def __init__(self, width: int) -> None:
        self.means, self.roots = np.zeros((1, width)), np.eye(width)[None].copy()
        self._sizes, self._evidence = np.ones(1), np.zeros(1)

    @property
    def likeliest(self) -> int:
        return int(self._evidence.argmax())

    def predict(self, point: Floats) -> tuple[float, float]:
        """The label's mean and deviation. Until one is positive, 0 and the root mean square where w has length 1."""
        means, variances, _ = self._moments(point)
        deviations = np.sqrt(variances) + 1e-300
        scores = np.clip(means / deviations, -40, 40)
        above, density = scipy.special.ndtr(scores), deviations * np.exp(-0.5 * scores**2) / math.sqrt(2 * math.pi)
        firsts, seconds = means * above + density, (means**2 + variances) * above + means * density
        if self._sizes.size == 1:
            return 0.0, math.sqrt(max(seconds[0], 0.0) / point.size)
        # The error that matters is relative to s; the plain mean would be ruled by the largest sizes.
        shares = np.exp((logs := self._evidence - 2 * np.log(self._sizes)) - logs.max())
        shares /= shares.sum()
        mean = float(shares @ firsts)
        return max(mean, 0.0), math.sqrt(max(shares @ seconds - mean**2, 0.0))

    def learn(self, point: Floats, label: float) -> None:
        means, variances, spreads = self._moments(point)
        if (variances <= _SETTLED * self._sizes**2 * (point @ point)).any():
            return
        if label > 0 and self._sizes.size == 1:
            self._sizes, self._evidence = label / math.sqrt(variances[0] + means[0] ** 2) * _SIZES, 0.0 * _SIZES
            self.means, self.roots = self._sizes[:, None] * self.means, self._sizes[:, None, None] * self.roots
            means, variances, spreads = self._moments(point)
        if label > 0:
            self._evidence -= 0.5 * (np.log(variances) + (label - means) ** 2 / variances)
            shifts, kept = label - means, np.zeros(means.size)
        else:
            # A zero far beyond belief is taken as one at the edge of it, where the formulas still hold digits.
            scores = np.maximum(-means / np.sqrt(variances), -100.0)
            self._evidence += (below := scipy.special.log_ndtr(scores))
            hazards = np.exp(-0.5 * scores**2 - below) / math.sqrt(2 * math.pi)
            shifts, kept = -hazards * np.sqrt(variances), np.clip(1 - hazards * (scores + hazards), 1e-4, 1.0)
        for belief in range(means.size):
            narrow(
                self.means[belief], self.roots[belief], spreads[belief], variances[belief], shifts[belief], kept[belief]
            )

    def _moments(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        spreads, found = np.empty(self.means.shape), np.empty((2, len(self.means)))
        moments(self.means, self.roots, point, spreads, found)
        return found[0], found[1], spreads
