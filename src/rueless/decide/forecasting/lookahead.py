"""Forecasts of the mean loss over the coming rounds, for decisions that will be kept for a while."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve

_MEMORY = 0.999
_PENALTY = 0.01
# An error past this many usual ones counts by its size, not its square.
_OUTLIER = 6.0


@dataclass(frozen=True, eq=False)
class Lookahead:
    """For each span, regresses the losses to come on today's estimates, all as departures from a slow mean.

    The target is the fading mean of the future losses, with memory 1 - 1/span. Eligibility traces give its products
    with the inputs one round at a time, so that no round has to be kept until its future is known (LSTD(1); Boyan,
    2002). Each span learns how far it differs from the next round's forecast, which is its first input.

    Attributes:
        traces: For each span, the fading sum of past inputs, by input and item.
        anchors: For each span, the same sum of the inputs' products with the forecast of their own round.
    """

    spans: Floats
    traces: Floats
    anchors: Floats
    gram: Floats
    moments: Floats
    usual: float = 0.0

    @classmethod
    def unfitted(cls, spans: Floats, shape: tuple[int, ...]) -> Self:
        traces, by_input = np.zeros((spans.size, *shape)), np.zeros((spans.size, shape[0]))
        return cls(spans, traces, anchors=by_input, gram=np.zeros((shape[0], shape[0])), moments=by_input)

    def predict(self, forecast: Floats, inputs: Floats) -> Floats:
        """The forecast of each item's mean loss over each span, with one row a span."""
        if not (size := np.trace(self.gram) / len(self.gram)) > 1e-280:
            return np.tile(forecast, (self.spans.size, 1))
        weights = np.linalg.solve(self.gram / size + _PENALTY * np.eye(len(self.gram)), self.moments.T / size).T
        weights[self.spans == 1] = 0.0
        return np.asarray(forecast + weights @ inputs)

    def plus(self, forecast: Floats, inputs: Floats, losses: Floats, importance: Floats) -> Self:
        size = float(np.sqrt(importance @ (losses - forecast) ** 2 / importance.sum()))
        usual = 0.99 * self.usual + 0.01 * min(size, 10 * self.usual) if self.usual else size
        losses = forecast + np.clip(losses - forecast, -_OUTLIER * usual, _OUTLIER * usual)
        share = importance / importance.sum()
        # What all items share changes no decision.
        weighted = (inputs - (inputs @ share)[:, None]) * share
        rate = 1 / self.spans[:, None]
        traces = (1 - rate[..., None]) * self.traces + rate[..., None] * weighted
        anchors = (1 - rate) * self.anchors + rate * (weighted @ forecast)
        gram, moments = _MEMORY * self.gram + weighted @ inputs.T, _MEMORY * self.moments + traces @ losses - anchors
        return evolve(self, traces=traces, anchors=anchors, gram=gram, moments=moments, usual=usual)
