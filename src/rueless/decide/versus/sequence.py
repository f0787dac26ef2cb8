"""A 95% confidence sequence: an interval that holds in every round at once, however often one looks at it.

It is Lai's (1976) mixture for a mean of unknown variance, in the form that Wang and Ramdas (2023) give. It is exact for
independent normal values. For others it holds as the rounds grow many (Waudby-Smith and others, 2021).
"""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats

UNBOUNDED = (-math.inf, math.inf)
_MISS = 0.05
# The mixture's prior weighs as much as so many rounds. That makes the interval tightest near 80, and finite from 10.
_PRIOR_ROUNDS = 10.0
_MOST_CORRELATION = 0.9
# However alike the rounds are, they count as so many, or a large saving that drifts a little would get no interval.
_LEAST_INDEPENDENT = 15.0


def squared_margin(rounds: float, persistence: float = 1.0) -> float:
    """That of a mean, in units of one round's variance. ``persistence`` rounds are worth one independent round."""
    rounds = max(rounds / persistence, min(rounds, _LEAST_INDEPENDENT))
    limit = (rounds + _PRIOR_ROUNDS) * -math.expm1(math.log(_MISS**2 / (1 + rounds / _PRIOR_ROUNDS)) / rounds)
    return limit / (rounds - limit) if limit < rounds else math.inf


@dataclass(frozen=True, eq=False)
class Savings:
    """The running moments of each round's saving and of its base, which is what the user's rule lost.

    Attributes:
        means: Those of the saving, of the base, and of any further terms that may be added to them later.
        scatter: The summed products of their deviations.
        steps: The summed squares of the saving's changes from one round to the next, and ``last`` the latest saving.
    """

    rounds: int = 0
    means: Floats = field(default_factory=lambda: np.zeros(1))
    scatter: Floats = field(default_factory=lambda: np.zeros((1, 1)))
    steps: float = 0.0
    last: float = 0.0

    def plus(self, saving: float, base: float, *terms: float) -> Self:
        rounds, deviations = self.rounds + 1, np.array([saving, base, *terms]) - self.means
        return type(self)(
            rounds=rounds,
            means=self.means + deviations / rounds,
            scatter=self.scatter + np.outer(deviations, deviations) * self.rounds / rounds,
            steps=self.steps + (saving - self.last) ** 2 if self.rounds else 0.0,
            last=saving,
        )

    def combined(self, factors: Floats, inflation: float) -> Self:
        """With a saving and a base that are these two combinations of the values, and a larger variance."""
        return replace(self, means=factors @ self.means, scatter=inflation * factors @ self.scatter @ factors.T)

    @property
    def variance(self) -> float:
        return max(float(self.scatter[0, 0]), 0.0) / self.rounds

    @property
    def persistence(self) -> float:
        """How many rounds are worth one independent round, to judge by how alike neighbouring savings are."""
        if not self.variance:
            return 1.0
        correlation = min(max(1 - self.steps / (2 * self.variance * self.rounds), 0.0), _MOST_CORRELATION)
        return (1 + correlation) / (1 - correlation)

    def total_interval(self, persistence: float) -> tuple[float, float]:
        """For the sum of the savings."""
        if math.isinf(factor := squared_margin(self.rounds, persistence)):
            return UNBOUNDED
        mean, margin = float(self.means[0]), math.sqrt(factor * self.variance)
        return self.rounds * (mean - margin), self.rounds * (mean + margin)

    def share_interval(self, persistence: float) -> tuple[float, float]:
        """For the savings over the size of the bases, by Fieller's method.

        A share is inside if the interval for the savings less that share of the bases holds 0. That leaves it unbounded
        while the sign of the bases' sum is in doubt.
        """
        factor, (saving, base) = squared_margin(self.rounds, persistence), self.means.tolist()
        if math.isinf(factor) or not base:
            return UNBOUNDED
        share, signs = saving / abs(base), np.array([1.0, math.copysign(1.0, base)])
        spread = factor * np.outer(signs, signs) * (self.scatter / self.rounds / abs(base)) / abs(base)
        if (room := 1 - spread[1, 1]) <= 0:
            return UNBOUNDED
        centre = (share - spread[0, 1]) / room
        margin = math.sqrt(max(centre**2 - (share**2 - spread[0, 0]) / room, 0.0))
        return min(float(centre - margin), share), max(float(centre + margin), share)
