"""The most valuable items that fit."""

import math
import numbers
from typing import Any, ClassVar

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints, real_array
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import Solution
from rueless.problems.problem import Problem, certified, checked_search, unit_free

# Partial packings that one effort may keep, over all its steps.
_STATES = 2_000_000


class Knapsack(Problem):
    """The 0-1 knapsack. The weights are the items' values, of any sign. The answer is the list of the items packed.

    Greedy has ratio ½. A search outward from the first item that did not fit then usually proves the optimum, and
    otherwise the answer carries its own ratio.

    Args:
        sizes: What each item takes of the capacity, by name or in a list.

    Example:
        >>> Knapsack({"tent": 5, "stove": 3, "rope": 3}, capacity=6).solve([6, 4, 3]).answer
        ['stove', 'rope']
    """

    ratio = 0.5
    sense = "max"
    request_keys: ClassVar[dict[str, str]] = {"capacity": "capacity"}

    def __init__(self, sizes: Any, *, capacity: float, domain: str = "any", effort: int = 1) -> None:
        self.is_named = hasattr(sizes, "keys")
        self._sizes = real_array("sizes", [size for _, size in sizes.items()] if self.is_named else sizes)
        if self._sizes.ndim != 1:
            raise InputError("sizes must hold one number for each item.")
        self._label(sizes.keys() if self.is_named else range(self._sizes.size))
        if (wrong := np.flatnonzero(~((self._sizes >= 0) & (self._sizes <= LARGEST_NUMBER)))).size:
            raise InputError(
                f"Item {quoted(self.items[wrong[0]])} has size {self._sizes[wrong[0]]:g}. Give one of 0 or more."
            )
        if not (isinstance(capacity, numbers.Real) and 0 <= float(capacity) <= LARGEST_NUMBER):
            raise InputError(f"The capacity must be a finite number of 0 or more, not {capacity!r}.")
        # 0.1 and 0.2 fit into 0.3.
        self._capacity: float = float(capacity) * (1 + 1e-12 if (self._sizes % 1).any() else 1)
        self.domain = domain
        sizes = dict(zip(self._labels, self._sizes.tolist(), strict=True)) if self.is_named else self._sizes
        self.arguments = {"sizes": sizes, "capacity": float(capacity), "domain": domain, "effort": effort}
        self._effort: int = checked_search(effort)[0]
        self.radius = math.sqrt(max(np.count_nonzero(np.sort(self._sizes).cumsum() <= self._capacity), 1))

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        items = np.flatnonzero(is_open)
        sizes = dict(zip(self._labels_at(items), self._sizes[items].tolist(), strict=True))
        return self._remade(sizes=sizes, **changes), items

    def _extended(self, items: Any) -> Problem:
        if not hasattr(items, "keys"):
            raise InputError("Give each new item of a knapsack with its size, as in {'lamp': 2}.")
        return self._remade(sizes={**dict(zip(self._labels, self._sizes.tolist(), strict=True)), **items})

    def answer_for(self, vector: Floats) -> list[Any]:
        packed = np.flatnonzero(self._chosen(vector))
        if (load := float(self._sizes[packed].sum())) > self._capacity:
            raise InputError(f"Its items take {load:.10g}, and the capacity is {self._capacity:.10g}.")
        return self._labels_at(packed)

    def _solve(self, weights: Floats) -> Solution:
        sizes, is_useful = self._sizes, (weights > 0) & (self._sizes <= self._capacity)
        values, packed = unit_free(np.where(is_useful, weights, 0.0)), is_useful & (sizes == 0)
        items = np.flatnonzero(is_useful & ~packed)
        items = items[np.argsort(-values[items] / sizes[items], kind="stable")]
        chosen, shortfall = _packed(values[items], sizes[items], self._capacity, self._effort * _STATES)
        packed[items[chosen]] = True
        value = float(values @ packed)
        return self._selection(packed, certified(value, value + shortfall, self.ratio, sense="max"))


def _packed(values: Floats, sizes: Floats, capacity: float, budget: int) -> tuple[Flags, float]:
    """The best packing found, and by how much it may fall short. Items come in order of value for their size.

    Each step lets one more item differ from greedy's choice, and keeps the packings that neither another packing
    nor a bound rules out (Pisinger, 1997).
    """
    count, split = values.size, int(np.searchsorted(sizes.cumsum(), capacity, side="right"))
    greedy, density = np.arange(count) < split, values / sizes
    if split == count:
        return greedy, 0.0
    loads, gains = np.array([sizes @ greedy]), np.array([values @ greedy])
    best = greedy if gains[0] >= values.max() else np.arange(count) == values.argmax()
    most, leader, low, high = float(values @ best), None, split - 1, split
    steps: list[tuple[int, int, Ints]] = []
    while True:
        room = capacity - loads
        hopes = gains + room * np.where(room >= 0, density[high] if high < count else 0.0, density[max(low, 0)])
        promising = np.flatnonzero((hopes > most * (1 + 1e-10)) & ((room >= 0) | (low >= 0)))
        budget -= promising.size + 100
        if not promising.size or budget < 0:
            break
        if high < count and (low < 0 or len(steps) % 2 == 0):
            item, sign, high = high, 1, high + 1
        else:
            item, sign, low = low, -1, low - 1
        before, origins = loads.size, np.append(promising, promising + loads.size)
        loads, gains = np.append(loads, loads + sign * sizes[item]), np.append(gains, gains + sign * values[item])
        origins = origins[np.argsort(loads[origins], kind="stable")]
        origins = origins[np.diff(np.maximum.accumulate(gains[origins]), prepend=-np.inf) > 0]
        loads, gains = loads[origins], gains[origins]
        steps.append((item, before, origins.astype(np.int32)))
        if (fullest := int(np.searchsorted(loads, capacity, side="right")) - 1) >= 0 and gains[fullest] > most:
            most, leader = float(gains[fullest]), (len(steps), fullest)
    if leader is not None:
        best, state = greedy, leader[1]
        for item, before, origins in reversed(steps[: leader[0]]):
            is_flipped, state = divmod(int(origins[state]), before)
            best[item] ^= bool(is_flipped)
    return best, float(hopes[promising].max(initial=most)) - most
