"""Shortening a tour, and bounding the shortest from below."""

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.compiled import compiled


@compiled
def shorten(distances: Floats, near: Ints, order: Ints, symmetric: bool, kicks: int, seed: int) -> None:
    """Iterated local search on ``order``, in place. ``near`` lists each node's nearest successors.

    A kick swaps two short stretches. The descent after it looks only at nodes whose edges have changed.
    """
    np.random.seed(seed)
    size = order.size
    work = np.zeros((5, size), np.intp)
    tour, place, waiting, is_waiting, ends = work[0], work[1], work[2], work[3], np.zeros(6, np.intp)
    for position in range(size):
        tour[position] = waiting[position] = order[position]
        place[order[position]], is_waiting[position] = position, 1
    count, best = size, np.inf
    for _ in range(kicks + 1):
        while count:
            count -= 1
            node = waiting[count]
            is_waiting[node] = 0
            for end in range(_improve(distances, near, tour, place, node, symmetric, ends)):
                if not is_waiting[ends[end]]:
                    waiting[count], is_waiting[ends[end]] = ends[end], 1
                    count += 1
        length = distances[tour[size - 1], tour[0]]
        for position in range(1, size):
            length += distances[tour[position - 1], tour[position]]
        if length <= best:
            best = length
            for position in range(size):
                order[position] = tour[position]
        else:
            for position in range(size):
                tour[position], place[order[position]] = order[position], position
        start, reach = int(np.random.random() * size), min(30, (size - 1) // 3)
        first = 1 + int(np.random.random() * reach)
        second, third = first + 1 + int(np.random.random() * reach), 1 + int(np.random.random() * reach)
        # Three stretches in reverse order: a double bridge, which no single move undoes.
        for cut in (start, start + first, start + second, start + second + third):
            for node in (tour[(cut - 1) % size], tour[cut % size]):
                if not is_waiting[node]:
                    waiting[count], is_waiting[node] = node, 1
                    count += 1
        if reach:
            _swap(tour, place, start, first, second - first)
            _swap(tour, place, start, second, third)


@compiled
def _improve(distances: Floats, near: Ints, tour: Ints, place: Ints, a: int, symmetric: bool, ends: Ints) -> int:
    """Make the first move that shortens the tour at node a. Returns how many ``ends`` it changed."""
    size = tour.size
    for way in range(1, -2 if symmetric else 0, -2):
        b = tour[(place[a] + way) % size]
        for d in near[a]:
            if distances[a, d] >= distances[a, b]:
                break
            to_d = way * (place[d] - place[a]) % size
            c, beyond = tour[(place[d] - way) % size], tour[(place[d] + way) % size]
            ends[0], ends[1], ends[2], ends[3] = a, b, d, beyond
            if symmetric and _is_less(distances[a, d] + distances[b, beyond], distances[a, b] + distances[d, beyond]):
                start = place[b] if way > 0 else place[d]
                if 2 * to_d > size:
                    start, to_d = start + to_d, size - to_d
                _reverse(tour, place, start, to_d)
                return 4
            # a b…c d…e f becomes a d…e b…c f. On symmetric distances, b…c may also be turned round.
            removed = distances[a, b] + distances[c, d]
            for turned in range(2 if symmetric else 1):
                last, first = (b, c) if turned else (c, b)
                for f in near[last]:
                    added = distances[a, d] + distances[last, f]
                    if added >= removed:
                        break
                    to_f, e = way * (place[f] - place[b]) % size + 1, tour[(place[f] - way) % size]
                    if to_f > to_d and _is_less(added + distances[e, first], removed + distances[e, f]):
                        moved, passed = to_d - 1, to_f - to_d
                        if turned:
                            _reverse(tour, place, place[b] if way > 0 else place[c], moved)
                        if way > 0:
                            _swap(tour, place, place[a] + 1, moved, passed)
                        else:
                            _swap(tour, place, place[e], passed, moved)
                        ends[3], ends[4], ends[5] = c, e, f
                        return 6
    return 0


@compiled
def _is_less(added: float, removed: float) -> bool:
    return added < removed - 1e-10 * abs(removed)


@compiled
def _swap(tour: Ints, place: Ints, start: int, first: int, second: int) -> None:
    """Exchange two neighbouring stretches of these lengths. On a cycle, any two of the three serve."""
    third = tour.size - first - second
    if first > max(second, third):
        start, first, second = start + first, second, third
    elif second > third:
        start, first, second = start + first + second, third, first
    _reverse(tour, place, start, first)
    _reverse(tour, place, start + first, second)
    _reverse(tour, place, start, first + second)


@compiled
def _reverse(tour: Ints, place: Ints, start: int, length: int) -> None:
    left, right = start % tour.size, (start + length - 1) % tour.size
    for _ in range(length // 2):
        tour[left], tour[right] = tour[right], tour[left]
        place[tour[left]], place[tour[right]] = left, right
        left = left + 1 if left + 1 < tour.size else 0
        right = right - 1 if right else tour.size - 1


@compiled
def one_tree_bound(distances: Floats, length: float, steps: int) -> float:
    """Held and Karp's bound (1970) on symmetric distances, by subgradient steps towards a known tour's ``length``."""
    size = len(distances)
    reals, wholes = np.zeros((3, size)), np.zeros((3, size), np.intp)
    penalty, gap, drift, excess, link, outside = reals[0], reals[1], reals[2], wholes[0], wholes[1], wholes[2]
    best, pace = -np.inf, 1.0
    for _ in range(steps):
        bound = 0.0
        for node in range(size):
            gap[node], excess[node], outside[node] = np.inf, -2, node
            # The second term allows for rounding, where the penalties dwarf the bound.
            bound -= 2 * penalty[node] + 1e-14 * abs(penalty[node])
        # Prim's tree on all but the last node, which then takes its two cheapest edges.
        newest = size - 2
        for left in range(size - 2, 0, -1):
            pick = 0
            for position in range(left):
                node = outside[position]
                cost = distances[newest, node] + penalty[newest] + penalty[node]
                if cost < gap[node]:
                    gap[node], link[node] = cost, newest
                if gap[node] < gap[outside[pick]]:
                    pick = position
            newest, outside[pick] = outside[pick], outside[left - 1]
            bound += gap[newest]
            excess[newest] += 1
            excess[link[newest]] += 1
        taken = -1
        for _ in range(2):
            least, pick = np.inf, 0
            for node in range(size - 1):
                if node != taken and distances[size - 1, node] + penalty[node] < least:
                    least, pick = distances[size - 1, node] + penalty[node], node
            bound, taken = bound + least, pick
            excess[pick] += 1
        excess[size - 1] = 0
        best, pace, norm = max(best, bound), pace if bound > best else 0.8 * pace, 0.0
        for node in range(size):
            drift[node] = excess[node] + 0.6 * drift[node]
            norm += drift[node] ** 2
        if norm == 0 or best >= length:
            break
        for node in range(size):
            penalty[node] += pace * (length - bound) / norm * drift[node]
    return best
