"""A closed walk through every node."""

import math
from collections.abc import Iterable

import numpy as np
import rustworkx
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csgraph

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.oracle import Solution
from rueless.problems.graph import Edge, Graph
from rueless.problems.problem import Problem

MAX_NODES = 2_000


class RoundTrip(Problem):
    """A cheap closed walk that visits every node, passing nodes and edges again where that pays.

    It works on shortest-path distances, so its ratio holds for all non-negative weights, with or without
    the triangle inequality: 1.5 on undirected edges (Christofides, 1976), and log2 of the number of nodes,
    rounded down, on directed ones (Frieze, Galbiati and Maffioli, 1982). The vector counts each edge's
    uses. The answer lists the nodes as walked, ending where it starts.

    Args:
        edges: Names ``"a--b"`` or ``"a->b"``, or pairs of nodes.
        directed: Whether pairs have a direction.

    Example:
        >>> RoundTrip(["a--b", "b--c", "a--c"]).solve(np.array([1, 1, 3])).answer
        ['a', 'b', 'c', 'b', 'a']
    """

    def __init__(self, edges: Iterable[Edge], *, directed: bool = False) -> None:
        self._graph = graph = Graph(edges, directed=directed)
        if not 2 <= graph.size <= MAX_NODES:
            raise InputError(f"A round trip takes 2 to {MAX_NODES:,} nodes, and this graph has {graph.size:,}.")
        components = graph.components()
        if components.max() > 0:
            stranded = graph.nodes[int((components != components[0]).argmax())]
            raise InputError(
                f"No round trip exists: no walk leads from {quoted(graph.nodes[0])} to {quoted(stranded)} "
                "and back. Add the edges that join them, and check that each node has one spelling."
            )
        self.items = graph.items
        self.ratio = float(math.floor(math.log2(graph.size))) if graph.directed else 1.5
        # The norm of a doubled spanning tree. A directed walk may use one arc many times.
        self.radius = None if graph.directed else 2 * math.sqrt(graph.size - 1)

    def solve(self, weights: Floats) -> Solution:
        graph, weights = self._graph, np.asarray(weights, dtype=float)
        distances, previous = csgraph.shortest_path(graph.matrix(weights), return_predecessors=True)
        links = _cycle_covers(distances) if graph.directed else self._christofides(weights, distances)
        stops = list(dict.fromkeys(_euler_walk(links, graph.directed)))
        walk = [stops[0]]
        for start, end in zip(stops, [*stops[1:], stops[0]], strict=True):
            leg = [end]
            while (node := int(previous[start, leg[-1]])) != start:
                leg.append(node)
            walk.extend(reversed(leg))
        uses = np.bincount(graph.edges_between(np.array(walk[:-1]), np.array(walk[1:])), minlength=weights.size)
        if self.radius is not None and np.linalg.norm(uses) > self.radius:
            edges = self._without_detours(uses, weights)
            uses, walk = np.bincount(edges, minlength=weights.size), _euler_walk(self._ends(edges), False)
        return Solution(uses.astype(float), answer=[graph.nodes[node] for node in walk])

    def _christofides(self, weights: Floats, distances: Floats) -> list[tuple[int, int]]:
        tree = self._graph.spanning_forest(np.arange(weights.size), weights)
        odd = self._odd_nodes(tree)
        pairs = _cheapest_pairing(distances[np.ix_(odd, odd)])
        return self._ends(tree) + [(int(odd[one]), int(odd[other])) for one, other in pairs]

    def _without_detours(self, uses: Ints, weights: Floats) -> Ints:
        """Two forests within a walk that still make a round trip, and so keep it inside the radius."""
        graph = self._graph
        tree = graph.spanning_forest(np.flatnonzero(uses), weights)
        rest = graph.spanning_forest(np.flatnonzero(uses - np.bincount(tree, minlength=uses.size)), weights)
        return np.append(tree, rest[graph.marks_below(rest, self._odd_nodes(tree)) % 2 == 1])

    def _odd_nodes(self, edges: Ints) -> Ints:
        return np.flatnonzero(np.bincount(np.append(self._graph.tails[edges], self._graph.heads[edges])) % 2)

    def _ends(self, edges: Ints) -> list[tuple[int, int]]:
        return list(zip(self._graph.tails[edges].tolist(), self._graph.heads[edges].tolist(), strict=True))


def _cheapest_pairing(distances: Floats) -> list[tuple[int, int]]:
    # The matching takes whole numbers and maximises. Nine digits of the longest distance are kept, and
    # a round trip is at least twice that long.
    scores = 2**30 + 1 - np.rint(distances / (distances.max() or 1.0) * 2**30)
    np.fill_diagonal(scores, 0.0)
    graph = rustworkx.PyGraph.from_adjacency_matrix(scores)
    pairs = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    return sorted((min(pair), max(pair)) for pair in pairs)


def _cycle_covers(distances: Floats) -> list[tuple[int, int]]:
    """Cover the nodes with cycles, keep one node of each, and repeat. No cover costs more than the optimum."""
    links: list[tuple[int, int]] = []
    nodes = np.arange(len(distances))
    while nodes.size > 1:
        costs = distances[np.ix_(nodes, nodes)]
        np.fill_diagonal(costs, np.inf)
        successor = linear_sum_assignment(costs)[1]
        links.extend(zip(nodes.tolist(), nodes[successor].tolist(), strict=True))
        seen, kept = set(), []
        for node in range(nodes.size):
            if node not in seen:
                kept.append(node)
            while node not in seen:
                seen.add(node)
                node = int(successor[node])
        nodes = nodes[kept]
    return links


def _euler_walk(links: list[tuple[int, int]], directed: bool) -> list[int]:
    """A closed walk from node 0 that takes every link once (Hierholzer)."""
    exits: dict[int, list[tuple[int, int]]] = {}
    for number, (tail, head) in enumerate(links):
        exits.setdefault(tail, []).append((head, number))
        if not directed:
            exits.setdefault(head, []).append((tail, number))
    taken = [False] * len(links)
    trail, walk = [0], []
    while trail:
        if not exits[trail[-1]]:
            walk.append(trail.pop())
            continue
        head, number = exits[trail[-1]].pop()
        if not taken[number]:
            taken[number] = True
            trail.append(head)
    return walk[::-1]
