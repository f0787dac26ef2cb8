"""Under partial feedback, what each side would have lost in a round in which only one of them was played.

Each estimate is doubly robust. It is the forecast, plus the error that was seen over the chance of seeing it. So it is
right on average whatever the forecast, and a good forecast makes it steady. Arrays have the policy's side first.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.asks import Sides


class Estimate(NamedTuple):
    """One round's estimates, and what is needed to calibrate its forecast later.

    Attributes:
        losses: Each side's.
        inputs: For each side, the forecast and the amount of the part that is seen only if that side is played.
        weights: For the side that was played, 1 over its chance, and 0 for the other.
        error: That of the forecast, on the part that was seen.
    """

    losses: Floats
    inputs: Floats
    weights: Floats
    error: float

    @property
    def controls(self) -> Floats:
        """By how much each side's loss moves with each term of its calibration. On average that is 0."""
        return (1 - self.weights)[:, None] * self.inputs


def by_items(sides: Sides, losses: Floats, forecast: Floats) -> Estimate:
    """From the played items' losses. Others may have been told too, but not by a chance that is known."""
    amounts = np.array([each.widened(losses.size).dense() for each in (sides.own, sides.current)])
    is_shared = amounts.all(axis=0)
    parts = np.where(is_shared, 0.0, amounts)
    played = parts[int(sides.assignment.is_current)]
    seen = float(played @ np.where(played != 0, np.nan_to_num(losses), 0.0))
    return _estimate(sides, amounts[:, is_shared] @ losses[is_shared], parts, seen, forecast)


def by_totals(sides: Sides, total: float, forecast: Floats) -> Estimate:
    """From the total of the side that was played."""
    amounts = np.array([each.widened(forecast.size).dense() for each in (sides.own, sides.current)])
    if sides.agree:
        return _estimate(sides, np.full(2, total), 0 * amounts, 0.0, forecast)
    return _estimate(sides, np.zeros(2), amounts, total, forecast)


def _estimate(sides: Sides, known: Floats, parts: Floats, seen: float, forecast: Floats) -> Estimate:
    chance, expected = sides.assignment.chance, parts @ forecast
    weights = np.array([0.0, 1 / chance] if sides.assignment.is_current else [1 / (1 - chance), 0.0])
    error = seen - float(expected[weights.argmax()])
    return Estimate(known + expected + weights * error, np.column_stack([expected, parts.sum(axis=1)]), weights, error)


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each side, a regression of the forecast's errors on the forecast and the amount.

    The policy forecasts for its own choices, and may be far out on the items that only the user's rule plays. On
    network latencies, that made the plain estimate err three times as much as comparing the two groups' means.

    Attributes:
        played: The summed products of the inputs where the side was played, and ``offered`` those in every round.
        errors: The summed products of the inputs and the errors.
    """

    played: Floats = field(default_factory=lambda: np.zeros((2, 2, 2)))
    offered: Floats = field(default_factory=lambda: np.zeros((2, 2, 2)))
    errors: Floats = field(default_factory=lambda: np.zeros((2, 2)))

    def plus(self, estimate: Estimate) -> Self:
        inputs, is_played = estimate.inputs, estimate.weights[:, None] > 0
        products = inputs[:, :, None] * inputs[:, None, :]
        return type(self)(
            played=self.played + is_played[:, None] * products,
            offered=self.offered + products,
            errors=self.errors + is_played * inputs * estimate.error,
        )

    def slopes(self, rounds: int) -> Floats:
        """One average round with no error is added, which keeps a few rounds from giving wild slopes."""
        products = self.played + self.offered / rounds
        sizes = np.sqrt(products.diagonal(axis1=1, axis2=2))
        sizes = np.where(sizes > 0, sizes, 1.0)
        inverses = np.linalg.pinv(products / sizes[:, :, None] / sizes[:, None, :], rcond=1e-10, hermitian=True)
        return np.asarray(np.einsum("sij,sj->si", inverses, self.errors / sizes) / sizes)
