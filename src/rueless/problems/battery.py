"""Charging a battery when power is cheap, and selling when it is dear."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import positive_number, whole_number
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import MAX_ITEMS, Solution
from rueless.decide.solving.variant import Request
from rueless.problems.problem import Problem, unit_free

_MOST_STATES = 20_000_000
# As a share of the power: people give a schedule to about three decimals.
_TYPED_ROUNDING = 5e-3


class Battery(Problem):
    """When to buy and when to sell, given a price for each time slot. Exact, for prices of any sign.

    The vector is the energy bought in each slot, and is negative where energy is sold. So a negative total is a profit.
    The answer gives that amount for each slot in which the battery acts. It never charges and discharges in one slot,
    even at a negative price.

    Args:
        slots: The slots' names in order of time, or their number.
        capacity: The most energy that the battery holds.
        power: The most by which its charge may rise or fall in one slot.
        efficiency: The share of the energy that is left after storing it. The rest is lost on selling.
        start: The charge before the first slot.
        end: The charge that it must have after the last. By default it is the charge with which that round starts.

    Example:
        >>> Battery(["night", "noon", "evening"], capacity=1, power=1, efficiency=0.9).solve([20, 30, 50]).answer
        {'night': 1.0, 'evening': -0.9}
    """

    ratio = 1.0
    domain = "any"
    request_keys: ClassVar[dict[str, str]] = {"start": "start", "end": "end"}

    def __init__(
        self,
        slots: Iterable[object] | int,
        *,
        capacity: float,
        power: float,
        efficiency: float = 1.0,
        start: float = 0.0,
        end: float | None = None,
    ) -> None:
        if isinstance(slots, Integral | int):
            self.is_named, slots = False, range(whole_number("slots", slots, least=1, most=MAX_ITEMS))
        self._label(slots)
        capacity, power = positive_number("capacity", capacity), positive_number("power", power)
        self._efficiency = positive_number("efficiency", efficiency)
        if self._efficiency > 1:
            raise InputError(f"efficiency is a share of at most 1, such as 0.9 for 90%, not {efficiency:g}.")
        has_end, end = end is not None, start if end is None else end
        for name, charge in (("start", start), ("end", end)):
            if not (isinstance(charge, Real) and 0 <= float(charge) <= capacity):
                raise InputError(f"{name} must be a charge from 0 to the capacity, {capacity:g}, not {charge!r}.")
        options = {"capacity": capacity, "power": power, "efficiency": self._efficiency}
        self.arguments = {"slots": self._labels if self.is_named else self.dim, **options}
        self._charges = {"start": float(start), "end": float(end)} if has_end else {"start": float(start)}
        self.arguments |= self._charges
        power = min(power, capacity)
        if abs(end - start) > self.dim * power * (1 + 1e-12):
            raise InputError(
                f"The charge cannot get from {start:g} to {end:g} in {self.dim:,} slots at a power of {power:g}."
            )
        self.radius = power * math.sqrt(self.dim)
        levels = _levels(self.dim, capacity=capacity, power=power, start=float(start), end=float(end))
        self._first, self._last = (int(np.abs(levels - charge).argmin()) for charge in (start, end))
        # Staying comes first, so that it wins a tie. At most four levels lie within one slot's power on either side.
        steps = np.array(sorted(range(-4, 5), key=abs))
        self._next = np.clip(np.arange(levels.size)[:, None] + steps, 0, levels.size - 1)
        rises = levels[self._next] - levels[:, None]
        self._barred = np.where(np.abs(rises) > power * (1 + 1e-9), np.inf, 0.0)
        rises = np.where(np.abs(rises) > power * (1 - 1e-9), np.sign(rises) * power, rises)
        self._bought = np.where(rises < 0, self._efficiency * rises, rises)
        self._power, self._capacity = power, capacity

    def carried_over(self, before: Request, request: Request, override: Point | None) -> dict[str, Any]:
        """A round can start with no more charge than the round before it left."""
        previous, start = self._charges | (before or {}), (self._charges | (request or {}))["start"]
        left = previous.get("end", previous["start"])
        if override is not None:
            left = round(float(np.clip(previous["start"] + self._rises(override.amounts).sum(), 0, self._capacity)), 9)
        # A charge that is no number is refused when its own round is posed.
        return {"start": left} if isinstance(left, Real) and isinstance(start, Real) and left < start else {}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        """In a closed slot the battery rests."""
        slots = np.flatnonzero(is_open)
        return self._remade(slots=self._labels_at(slots), **changes), slots

    def answer_for(self, vector: Floats) -> dict[Any, float]:
        rises, slack = self._rises(vector), _TYPED_ROUNDING * self._power
        charges, end = self._charges["start"] + np.cumsum(rises), self._charges.get("end", self._charges["start"])
        for is_wrong, fault in (
            (np.abs(rises) > self._power + slack, f"changes the charge by more than the power, {self._power:g}"),
            (charges < -slack, "sells more than the battery holds"),
            (charges > self._capacity + slack, f"takes the charge past the capacity, {self._capacity:g}"),
        ):
            if is_wrong.any():
                raise InputError(f"In the slot {quoted(self.items[int(is_wrong.argmax())])}, it {fault}.")
        if abs(charges[-1] - end) > slack:
            raise InputError(f"It leaves a charge of {charges[-1]:.4g}, and this round must leave {end:g}.")
        return self._schedule(vector)

    def _rises(self, bought: Floats) -> Floats:
        return np.where(bought < 0, bought / self._efficiency, bought)

    def _schedule(self, bought: Floats) -> dict[Any, float]:
        return {self._labels[slot]: float(bought[slot]) for slot in np.flatnonzero(bought)}

    def _solve(self, weights: Floats) -> Solution:
        levels, shares = np.arange(len(self._next)), self._bought / self._power
        to_go = np.where(levels == self._last, 0.0, np.inf)
        choices = np.empty((self.dim, levels.size), dtype=np.int8)
        for slot, price in reversed(list(enumerate(unit_free(weights).tolist()))):
            totals = price * shares + to_go[self._next] + self._barred
            to_go = totals.min(axis=1)
            choices[slot] = (totals <= to_go[:, None] + 1e-14 * np.abs(to_go[:, None])).argmax(axis=1)
        bought, level = np.empty(self.dim), self._first
        for slot, choice in enumerate(choices):
            bought[slot], level = self._bought[level, choice[level]], self._next[level, choice[level]]
        return Solution(bought, answer=self._schedule(bought))


def _levels(slots: int, *, capacity: float, power: float, start: float, end: float) -> Floats:
    """The charges that an optimal plan needs.

    With each slot's direction fixed the problem is linear. At a vertex, every charge lies a whole number of slots at
    full power from empty, full, the start or the end.
    """
    reach = math.ceil(min(capacity / power, slots))
    if 4 * slots * reach > _MOST_STATES:
        raise InputError(
            f"A battery that takes {reach:,} slots to fill is too large to plan over {slots:,} slots. Plan a shorter "
            "time, or use longer slots."
        )
    levels = np.add.outer([0.0, capacity, start, end], power * np.arange(-reach, reach + 1))
    levels = np.sort(np.clip(levels, 0, capacity), axis=None)
    return np.asarray(levels[np.diff(levels, prepend=-np.inf) > 1e-8 * power])
