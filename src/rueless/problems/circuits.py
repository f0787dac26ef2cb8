"""Orders that visit every node once, on a full matrix of distances: what `Tour` and `RoundTrip` share."""

import math

import numpy as np
import scipy

from rueless.core.arrays import Floats, Ints
from rueless.problems.graph import Graph, lightest_forest
from rueless.problems.matching import best_pairs
from rueless.problems.search.tours import one_tree_bound, shorten

_NEIGHBOURS = 10
_BOUND_STEPS = 40
# Past this many nodes, pairing them all with all takes seconds.
_MOST_PAIRED_AT_ONCE = 100


def metric_ratio(size: int, directed: bool) -> float:
    """What `first_order` promises where the triangle inequality holds."""
    return float(math.floor(math.log2(size))) if directed else 1.5


def first_order(distances: Floats, directed: bool, *, is_exact: bool = True) -> Ints:
    """An order with a proven ratio, by Christofides (1976) or, if directed, Frieze, Galbiati and Maffioli (1982).

    Unless ``is_exact``, a large pairing tries only near neighbours, which gives up the proof.
    """
    links = _cycle_covers(distances) if directed else _christofides(distances, is_exact)
    return np.array(list(dict.fromkeys(euler_walk(links, directed))), dtype=np.intp)


def shortened(distances: Floats, order: Ints, *, directed: bool, effort: int, seed: int) -> Ints:
    """An order that is no longer, and starts at node 0."""
    if effort and order.size > 2:
        order = order.copy()
        kicks = effort * order.size * min(1 + order.size // 20, 10) * (4 if directed else 1)
        shorten(distances, _nearest(distances), order, symmetric=not directed, kicks=kicks, seed=seed)
    return np.roll(order, -int(order.argmin()))


def length(distances: Floats, order: Ints) -> float:
    return float(distances[order, np.roll(order, -1)].sum())


def lower_bound(distances: Floats, known: float, directed: bool) -> float:
    """No order is shorter than this. ``known`` is one order's length."""
    if len(distances) == 2:
        return known
    if not directed:
        return one_tree_bound(distances, known, _BOUND_STEPS)
    cover = float(distances[np.arange(len(distances)), _successors(distances)].sum())
    return max(cover, one_tree_bound(np.minimum(distances, distances.T), known, _BOUND_STEPS))


def euler_walk(links: list[tuple[int, int]], directed: bool, start: int = 0) -> list[int]:
    """A closed walk from ``start`` that takes every link once (Hierholzer)."""
    exits: dict[int, list[tuple[int, int]]] = {}
    for number, (tail, head) in enumerate(links):
        exits.setdefault(tail, []).append((head, number))
        if not directed:
            exits.setdefault(head, []).append((tail, number))
    taken = [False] * len(links)
    trail, walk = [start], []
    while trail:
        if not exits[trail[-1]]:
            walk.append(trail.pop())
            continue
        head, number = exits[trail[-1]].pop()
        if not taken[number]:
            taken[number] = True
            trail.append(head)
    return walk[::-1]


def walk_with(graph: Graph, uses: Floats, start: int) -> list[int] | None:
    """A closed walk from ``start`` that takes each edge so many times, or None if there is none."""
    counts = np.rint(uses)
    if not np.allclose(uses, counts, rtol=0, atol=1e-6) or counts.min() < 0 or counts.max() > graph.size:
        return None
    edges = np.repeat(np.arange(counts.size), counts.astype(np.intp))
    tails, heads = graph.tails[edges], graph.heads[edges]
    leaving, arriving = (np.bincount(ends, minlength=graph.size) for ends in (tails, heads))
    if (
        not leaving[start] + arriving[start]
        or (leaving - arriving if graph.directed else (leaving + arriving) % 2).any()
    ):
        return None
    walk = euler_walk(list(zip(tails.tolist(), heads.tolist(), strict=True)), graph.directed, start)
    return walk if len(walk) == edges.size + 1 else None


def _christofides(distances: Floats, is_exact: bool) -> list[tuple[int, int]]:
    tails, heads = np.triu_indices(len(distances), 1)
    tree = lightest_forest(len(distances), tails, heads, distances[tails, heads])
    tails, heads = tails[tree], heads[tree]
    odd = np.flatnonzero(np.bincount(np.append(tails, heads)) % 2)
    among = distances[np.ix_(odd, odd)]
    tried = np.full(among.shape, is_exact or odd.size <= _MOST_PAIRED_AT_ONCE)
    if not tried.all():
        np.put_along_axis(tried, _nearest(among), True, axis=1)
        # These make sure that all can be paired.
        tried[np.arange(0, odd.size, 2), np.arange(1, odd.size, 2)] = True
    ones, others = np.nonzero(np.triu(tried | tried.T, 1))
    ones, others = best_pairs(ones, others, among[ones, others], largest=True)
    return list(zip(np.append(tails, odd[ones]).tolist(), np.append(heads, odd[others]).tolist(), strict=True))


def _cycle_covers(distances: Floats) -> list[tuple[int, int]]:
    """Cover the nodes with cycles, keep one node of each, and repeat. No cover costs more than the optimum."""
    links: list[tuple[int, int]] = []
    nodes = np.arange(len(distances))
    while nodes.size > 1:
        successor = _successors(distances[np.ix_(nodes, nodes)])
        links.extend(zip(nodes.tolist(), nodes[successor].tolist(), strict=True))
        # scipy's connected_components would double the time of a small round trip.
        seen, kept = set(), []
        for node in range(nodes.size):
            if node not in seen:
                kept.append(node)
            while node not in seen:
                seen.add(node)
                node = int(successor[node])
        nodes = nodes[kept]
    return links


def _successors(distances: Floats) -> Ints:
    return scipy.optimize.linear_sum_assignment(_without_loops(distances))[1]


def _nearest(distances: Floats) -> Ints:
    count = min(_NEIGHBOURS, len(distances) - 1)
    return np.ascontiguousarray(np.argsort(_without_loops(distances), axis=1, kind="stable")[:, :count])


def _without_loops(distances: Floats) -> Floats:
    return np.where(np.eye(len(distances), dtype=bool), np.inf, distances)
