"""Switching costs: what a change of decision costs, and how to draw from a mixture without needless changes."""

from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import InputError
from rueless.decide.rounds.costs import item_vector
from rueless.decide.solving.mixture import Mixture, Point
from rueless.decide.solving.oracle import Oracle


class Fees(NamedTuple):
    """The switching costs of one round or of many: those paid, their mean over the mixtures, and the switches."""

    realized: float = 0.0
    expected: float = 0.0
    switches: int = 0

    def plus(self, other: "Fees") -> "Fees":
        return Fees(self.realized + other.realized, self.expected + other.expected, self.switches + other.switches)

    def less(self, other: "Fees") -> "Fees":
        return self.plus(Fees(-other.realized, -other.expected, -other.switches))


class Holding(NamedTuple):
    """The policy's latest draw and the mixture that it proposed for it, from which its next draw follows."""

    point: Point
    proposed: Mixture

    def kept_in(self, mixture: Mixture) -> Mixture:
        """The distribution that keeps the latest decision as often as it can, and averages to the new ``mixture``.

        This is the maximal coupling of the two mixtures.
        """
        before, now = _shares(self.proposed), _shares(mixture)
        gains = np.array([max(share - before.get(key, 0.0), 0.0) for key, share in now.items()])
        if len(now) == 1 or (key := self.point.key) not in before:
            return mixture
        kept = min(now.get(key, 0.0) / before[key], 1.0)
        weights = (1 - kept) * gains / (gains.sum() or 1.0) + [kept if each == key else 0.0 for each in now]
        return Mixture(mixture.points, weights) if weights.any() else mixture


def switching_fee(before: Floats, after: Floats, fees: Floats) -> Floats:
    """What it costs to go from the amounts ``before`` to those ``after``: each item's fee on every unit that it rises.

    An amount also rises where a negative one, such as a sale, is given up. Given one solution a row in ``after``, it
    returns the fee for each.
    """
    return np.maximum(after - before, 0.0) @ fees


def fee_between(held: Point | None, point: Point, fees: Floats | None) -> Fees:
    """What one switch really costs. The first decision pays nothing."""
    if held is None or fees is None or held.is_like(point):
        return Fees()
    before, after = (each.widened(fees.size).dense() for each in (held, point))
    return Fees(realized=float(switching_fee(before, after, fees)), switches=1)


def fees_of(held: Point | None, drawn: Point, mixture: Mixture, fees: Floats | None) -> Fees:
    """What it costs to go on to ``drawn``, and what it costs on average over the ``mixture`` that it was drawn from."""
    if held is None or fees is None:
        return Fees()
    before = held.widened(fees.size).dense()
    each = [switching_fee(before, point.dense(), fees) for point in mixture.points]
    return fee_between(held, drawn, fees)._replace(expected=float(mixture.probabilities @ each))


def checked_fees(oracle: Oracle, switch_cost: Any) -> Floats | None:
    """Each item's fee, from the user's ``switch_cost``: one number, or one for each item."""
    if switch_cost is None:
        return None
    try:
        is_one = not hasattr(switch_cost, "keys") and np.ndim(switch_cost) == 0
        fees = item_vector(oracle, [switch_cost] * oracle.dim if is_one else switch_cost, is_partial=False)
    except InputError as error:
        raise InputError(f"The switching cost is one number, or one for each item. {error}") from None
    if not (is_fine := (fees >= 0) & (fees <= LARGEST_NUMBER)).all():
        item = int(is_fine.argmin())
        which = "" if is_one else f" of item {oracle.items[item] if oracle.items else item!r}"
        raise InputError(f"The switching cost{which} is {fees[item]:g}. Give a finite one of 0 or more.")
    return read_only(fees)


def _shares(mixture: Mixture) -> dict[bytes, float]:
    return dict(zip([point.key for point in mixture.points], mixture.probabilities.tolist(), strict=True))
