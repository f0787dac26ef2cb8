"""The chance that a predicted class is right, learnt from how such predictions have fared."""

import math

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.compiled import compiled_sums


class ConfidenceCalibration:
    """Logistic regression on the lead of the best score over the second, by an extended Kalman filter.

    Its two weights drift, since the rows grow harder as the pool empties.
    """

    def __init__(self) -> None:
        # The level and the slope, then their covariance.
        self.state = np.array([-0.5, 2.0, 1.0, 0.0, 4.0])

    def chances(self, leads: Floats, were_right: Flags | None = None) -> Floats:
        """Each prediction's chance of being right. Any outcomes are learnt in turn, each after its own chance."""
        chances = np.empty(leads.size)
        _follow(self.state, leads, np.empty(0, bool) if were_right is None else were_right, chances)
        return chances


def best_and_lead(scores: Floats) -> tuple[Ints, Floats]:
    """For each row of scores, the first of the best classes, and its lead over the next."""
    ranked = np.sort(np.column_stack([scores, np.zeros(len(scores))]), axis=1)
    best = (scores >= scores.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1)
    return best, np.minimum(ranked[:, -1] - ranked[:, -2], 1.0)


@compiled_sums
def _follow(state: Floats, leads: Floats, were_right: Flags, chances: Floats) -> None:
    for step in range(leads.size):
        lead = leads[step]
        by_level, by_slope = state[2] + state[3] * lead, state[3] + state[4] * lead
        variance = by_level + by_slope * lead
        # Doubt about the weights pulls the chance towards a half (MacKay, 1992).
        chance = 1 / (1 + math.exp(-(state[0] + state[1] * lead) / math.sqrt(1 + math.pi * variance / 8)))
        chances[step] = chance
        if step < were_right.size:
            curvature = chance * (1 - chance)
            share = 1 / (1 + curvature * variance)
            state[0] += by_level * share * (were_right[step] - chance)
            state[1] += by_slope * share * (were_right[step] - chance)
            state[2] += 0.01 * curvature - by_level * by_level * curvature * share
            state[3] -= by_level * by_slope * curvature * share
            state[4] += 0.1 * curvature - by_slope * by_slope * curvature * share
