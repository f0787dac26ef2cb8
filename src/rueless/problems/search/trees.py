"""Finding a Steiner tree, and improving it."""

import heapq

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.compiled import compiled
from rueless.problems.graph import Arcs


@compiled
def regions(arcs: Arcs, weights: Floats, terminals: Ints) -> tuple[Floats, Ints, Ints]:
    """Each node's distance from the nearest terminal, the next node on the way there, and that terminal or −1."""
    starts, heads, edges = arcs
    size = starts.size - 1
    distance, wholes = np.zeros(size), np.zeros((2, size), np.intp)
    previous, nearest = wholes[0], wholes[1]
    for node in range(size):
        distance[node], previous[node], nearest[node] = np.inf, node, -1
    # This first entry gives the heap its type, and is passed over.
    heap = [(-1.0, terminals[0])]
    for node in terminals:
        distance[node], nearest[node] = 0.0, node
        heapq.heappush(heap, (0.0, node))
    while heap:
        reach, node = heapq.heappop(heap)
        if reach == distance[node]:
            for arc in range(starts[node], starts[node + 1]):
                head, further = heads[arc], reach + weights[edges[arc]]
                if further < distance[head]:
                    distance[head], previous[head], nearest[head] = further, node, nearest[node]
                    heapq.heappush(heap, (further, head))
    return distance, previous, nearest


@compiled
def bridged(
    tails: Ints, heads: Ints, lengths: Floats, order: Ints, previous: Ints, nearest: Ints
) -> tuple[Ints, float]:
    """Kruskal's algorithm on the edges between `regions`: a mark for each node on the paths taken, and their length."""
    wholes, span = np.zeros((2, nearest.size), np.intp), 0.0
    leaders, visited = wholes[0], wholes[1]
    for node in range(nearest.size):
        leaders[node] = node
    for bridge in order:
        one, other = _leader(leaders, nearest[tails[bridge]]), _leader(leaders, nearest[heads[bridge]])
        if one != other:
            leaders[one], span = other, span + lengths[bridge]
            for node in (tails[bridge], heads[bridge]):
                while not visited[node]:
                    visited[node], node = 1, previous[node]
    return visited, span


@compiled
def _leader(leaders: Ints, node: int) -> int:
    while leaders[node] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node


@compiled
def pruned(arcs: Arcs, weights: Floats, terminals: Ints, allowed: Ints) -> Ints:
    """A mark for each edge of the lightest tree on the allowed nodes, less the branches without a terminal."""
    wholes = np.zeros((4, allowed.size), np.intp)
    used: Ints = np.zeros((1, weights.size), np.intp)[0]
    is_needed, joined, parent, link = wholes[0], wholes[1], wholes[2], wholes[3]
    for node in terminals:
        is_needed[node] = 1
    count = _grow(arcs, weights, root=terminals[0], wanted=allowed, allowed=allowed, tree=(joined, parent, link))
    for position in range(count - 1, 0, -1):
        if is_needed[joined[position]]:
            is_needed[parent[joined[position]]], used[link[joined[position]]] = 1, 1
    return used


@compiled
def rebuild(arcs: Arcs, weights: Floats, terminals: Ints, used: Ints, trials: int, seed: int) -> None:
    """Tear down a part of the tree and join it up again, ``trials`` times. ``used`` marks its edges, in place.

    The rest of the tree is free meanwhile, the part costs about what it really does, and a node beside it may be
    made a terminal. The nodes so found are spanned afresh at the true weights, and kept unless they cost more.
    """
    np.random.seed(seed)
    starts, heads, edges = arcs
    size = starts.size - 1
    wholes, offered = np.zeros((8, size), np.intp), np.zeros(weights.size)
    is_terminal, wanted, inside, joined = wholes[0], wholes[1], wholes[2], wholes[3]
    parent, link, queue, allowed = wholes[4], wholes[5], wholes[6], wholes[7]
    tree = joined, parent, link
    for node in terminals:
        is_terminal[node] = 1
    best = 0.0
    for edge in range(weights.size):
        best += weights[edge] * used[edge]
    for _ in range(trials):
        noise, count = 0.6 * np.random.random(), 0
        for edge in range(weights.size):
            offered[edge] = 0.0 if used[edge] else weights[edge]
        for node in range(size):
            wanted[node], allowed[node], inside[node] = is_terminal[node], 1, 0
            for arc in range(starts[node], starts[node + 1]):
                if used[edges[arc]]:
                    queue[count] = node
                    count += 1
                    break
        centre = queue[int(np.random.random() * count)]
        queue[0], inside[centre], reached = centre, 1, 1
        for position in range(int((count + 1) ** np.random.random())):
            node = queue[position]
            for arc in range(starts[node], starts[node + 1]):
                offered[edges[arc]] = weights[edges[arc]] * (1 + noise * np.random.random())
                if used[edges[arc]] and not inside[heads[arc]]:
                    queue[reached], inside[heads[arc]] = heads[arc], 1
                    reached += 1
        root = terminals[int(np.random.random() * terminals.size)]
        if np.random.random() < 0.5:
            root = centre
            for _ in range(1 + int(2 * np.random.random())):
                root = heads[starts[root] + int(np.random.random() * (starts[root + 1] - starts[root]))]
        count = _grow(arcs, offered, root=root, wanted=wanted, allowed=allowed, tree=tree)
        for node in range(size):
            allowed[node], inside[node] = 0, is_terminal[node]
        for position in range(count):
            allowed[joined[position]] = 1
        count = _grow(arcs, weights, root=terminals[0], wanted=allowed, allowed=allowed, tree=tree)
        cost = 0.0
        for position in range(count - 1, 0, -1):
            if inside[joined[position]]:
                inside[parent[joined[position]]] = 1
                cost += weights[link[joined[position]]]
        if cost <= best:
            best = cost
            for edge in range(weights.size):
                used[edge] = 0
            for position in range(1, count):
                used[link[joined[position]]] = inside[joined[position]]


@compiled
def _grow(arcs: Arcs, weights: Floats, root: int, wanted: Ints, allowed: Ints, tree: tuple[Ints, Ints, Ints]) -> int:
    """Join the nearest wanted node by a shortest path, until all are in (Takahashi and Matsuyama, 1980).

    Where every allowed node is wanted, that is Prim's algorithm. ``tree`` is filled with the nodes as they join, and
    with each one's parent and the edge to it. Returns how many nodes joined.
    """
    starts, heads, edges = arcs
    joined, parent, link = tree
    distance, missing = np.zeros(wanted.size), -wanted[root]
    for node in range(wanted.size):
        distance[node] = np.inf
        missing += wanted[node]
    # A distance of −1 marks a node of the tree.
    distance[root], joined[0], count, heap = -1.0, root, 1, [(-1.0, root)]
    while missing:
        reach, node = heapq.heappop(heap)
        if reach > distance[node]:
            continue
        if reach >= 0 and wanted[node]:
            while distance[node] >= 0:
                distance[node], joined[count] = -1.0, node
                heapq.heappush(heap, (-1.0, node))
                count, missing, node = count + 1, missing - wanted[node], parent[node]
            continue
        for arc in range(starts[node], starts[node + 1]):
            head, further = heads[arc], max(reach, 0.0) + weights[edges[arc]]
            if further < distance[head] and allowed[head]:
                distance[head], parent[head], link[head] = further, node, edges[arc]
                heapq.heappush(heap, (further, head))
    return count
