"""The regret bound of mirror descent, summed as the run goes. ``docs/deciding.md`` derives it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Certificate:
    """For every z in α·K, with h the metric, the played rounds' losses f satisfy

        Σ f·x − Σ f·z ≤ ½A − B·z + ½ Σ h·z² + stability + slack.

    Attributes:
        metric: h.
        squares: A, the sum of Δh·x² over steps and items.
        pull: B, the sum of Δh·x over steps, less the losses of rounds that were only observed.
        stability: The sum of ½ f²/h.
        slack: By how much the projections may have moved away from z, each at its own call's ratio.
        stepped_loss: Σ f·x, at the points stepped from.
        answered: Σ w·v over the projections' solver calls.
        floor: The same, each divided by its call's ratio: at most Σ w·z for every solution z.
    """

    metric: Floats
    pull: Floats
    squares: float = 0.0
    stability: float = 0.0
    slack: float = 0.0
    stepped_loss: float = 0.0
    answered: float = 0.0
    floor: float = 0.0

    def after_step(self, point: Floats, losses: Floats, metric: Floats) -> Self:
        shift = (metric - self.metric) * point
        return replace(
            self,
            metric=metric,
            pull=self.pull + shift,
            squares=self.squares + float(shift @ point),
            stability=self.stability + 0.5 * float(losses @ (losses / metric)),
            stepped_loss=self.stepped_loss + float(losses @ point),
        )

    def after_projection(self, slack: float, answered: float, ratio: float | None) -> Self:
        return replace(
            self,
            slack=self.slack + slack,
            answered=self.answered + answered,
            floor=self.floor + answered / (ratio or 1.0),
        )

    def without(self, losses: Floats) -> Self:
        """Take a round that was learnt from, but not played, off the comparator's account."""
        return replace(self, pull=self.pull - losses)

    def lag(self, expected: float) -> float:
        """What the mixtures really played lost beyond the points stepped from.

        It covers late tells and the hedge, and takes observed rounds off the learner's account.
        """
        return expected - self.stepped_loss

    def bound(self, expected: float, ratio: float, radius: float | None, hindsight: Floats) -> float:
        """A limit on ``expected`` less ``ratio`` times a solution's total loss.

        It holds for every solution if ``radius`` is known, and otherwise for ``hindsight``.
        """
        if radius is None:
            rival = ratio * hindsight
            distance = 0.5 * (self.metric * rival) @ rival - self.pull @ rival
        else:
            reach = ratio * radius
            distance = 0.5 * reach**2 * self.metric.max() + reach * np.linalg.norm(self.pull)
        # Restates each call's slack at the worst ratio; zero where all calls had the same one.
        slack = self.slack + self.answered - ratio * self.floor
        return float(0.5 * self.squares + distance + self.stability + slack + self.lag(expected))
