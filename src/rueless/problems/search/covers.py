"""Covering elements with sets. ``starts`` and ``members`` list each set's elements, as in a sparse matrix.

``owner_starts`` and ``owners`` list each element's sets in the same way.
"""

import heapq

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.compiled import compiled


@compiled
def cover(
    set_lists: tuple[Ints, Ints], owner_lists: tuple[Ints, Ints], weights: Floats, best: Ints, steps: int, seed: int
) -> float:
    """Mark a cheap cover in ``best``, and return a lower bound on every cover's weight.

    The first two tried have the proofs: the sets made tight by pricing each element in turn (Bar-Yehuda and Even,
    1981), and greedy (Chvátal, 1979). Then come ``steps`` subgradient steps on the prices. At each, greedy on the
    priced weights completes either nothing or a random part of the latest good cover.
    """
    np.random.seed(seed)
    starts, members = set_lists
    owner_starts, owners = owner_lists
    sets, elements = weights.size, owner_starts.size - 1
    by_set, by_element, marks = np.zeros((2, sets)), np.zeros((3, elements)), np.zeros((2, sets), np.intp)
    slack, chosen, current, prices, drift = by_set[0], marks[0], marks[1], by_element[0], by_element[1]
    for each in range(sets):
        slack[each] = weights[each]
    bound, least, pace = 0.0, np.inf, 2.0
    for element in range(elements):
        prices[element] = np.inf
        for entry in range(owner_starts[element], owner_starts[element + 1]):
            prices[element] = min(prices[element], slack[owners[entry]])
        for entry in range(owner_starts[element], owner_starts[element + 1]):
            slack[owners[entry]] -= prices[element]
        bound += prices[element]
    peak = 0.0
    for step in range(-2, steps):
        kept = 0.0 if step % 4 == 0 else 1 - 0.5 * np.random.random()
        for each in range(sets):
            chosen[each] = (
                slack[each] <= 0 if step == -2 else step >= 0 and current[each] > 0 and np.random.random() < kept
            )
        noise = 0.0 if step < 0 else 0.1 * np.random.random()
        cost = _completed(starts, members, weights, prices if step >= 0 else by_element[2], noise, chosen)
        if cost <= least:
            for each in range(sets):
                current[each] = chosen[each]
                best[each] = chosen[each] if cost < least else best[each]
            least = cost
        if step < 0:
            continue
        value, norm = 0.0, 0.0
        for element in range(elements):
            value += prices[element]
            drift[element] = 1 + 0.7 * drift[element]
        for each in range(sets):
            reduced = weights[each]
            for entry in range(starts[each], starts[each + 1]):
                reduced -= prices[members[entry]]
            if reduced < 0:
                value += reduced
                for entry in range(starts[each], starts[each + 1]):
                    drift[members[entry]] -= 1
        pace = pace if value > peak else pace * (1 - min(0.2, 8 / steps))
        peak, bound = max(peak, value), max(bound, value)
        for element in range(elements):
            norm += drift[element] ** 2 if prices[element] > 0 or drift[element] > 0 else 0.0
        if bound >= least * (1 - 1e-10):
            break
        for element in range(elements):
            prices[element] = max(0.0, prices[element] + pace * (least - value) / max(norm, 1.0) * drift[element])
    return bound


@compiled
def _completed(starts: Ints, members: Ints, weights: Floats, prices: Floats, noise: float, chosen: Ints) -> float:
    """Add sets to ``chosen`` until all is covered, then drop the spare ones, heaviest first. Returns the weight."""
    covered, missing = np.zeros(prices.size, np.intp), prices.size
    # Scores only rise as elements are covered, so a stale one is simply put back.
    heap, taken = [(0.0, 0) for _ in range(0)], [(0.0, 0) for _ in range(0)]
    factors = np.zeros(weights.size)
    for each in range(weights.size):
        if chosen[each]:
            missing -= _mark(starts, members, each, covered, 1)
            heapq.heappush(taken, (-weights[each], each))
    for each in range(weights.size):
        factors[each] = 1 + noise * np.random.random()
        score = _score(starts, members, each, weights[each] * factors[each], prices, covered)
        if score < np.inf:
            heapq.heappush(heap, (score, each))
    while missing:
        stale, each = heapq.heappop(heap)
        score = _score(starts, members, each, weights[each] * factors[each], prices, covered)
        if score <= stale:
            missing -= _mark(starts, members, each, covered, 1)
            heapq.heappush(taken, (-weights[each], each))
        elif score < np.inf:
            heapq.heappush(heap, (score, each))
    cost = 0.0
    while taken:
        each = heapq.heappop(taken)[1]
        chosen[each] = 0
        for entry in range(starts[each], starts[each + 1]):
            if covered[members[entry]] == 1:
                chosen[each] = 1
        cost += weights[each] * chosen[each]
        _mark(starts, members, each, covered, chosen[each] - 1)
    return cost


@compiled
def _score(starts: Ints, members: Ints, each: int, weight: float, prices: Floats, covered: Ints) -> float:
    new = 0
    for entry in range(starts[each], starts[each + 1]):
        if not covered[members[entry]]:
            new, weight = new + 1, weight - prices[members[entry]]
    return np.inf if not new else weight / new if weight > 0 else weight * new


@compiled
def _mark(starts: Ints, members: Ints, each: int, covered: Ints, change: int) -> int:
    """Returns how many of the set's elements were bare."""
    bare = 0
    for entry in range(starts[each], starts[each + 1]):
        bare += covered[members[entry]] == 0
        covered[members[entry]] += change
    return bare
