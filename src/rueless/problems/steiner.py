"""A cheap tree that joins the terminals."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csgraph

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.decide.oracle import Solution
from rueless.problems.graph import Edge, Graph, lightest_forest
from rueless.problems.problem import Problem


class Steiner(Problem):
    """A tree through the terminals and any other nodes that help, by Mehlhorn's algorithm (1988).

    For t terminals the ratio is 2 − 2/t, and 1 where every node is a terminal. The answer is the list
    of the tree's edges.

    Args:
        edges: Undirected edges, as names ``"a--b"`` or as pairs of nodes.
        terminals: The nodes to join.
        nodes: Nodes that have no edge, if there are any.

    Example:
        >>> Steiner(["a--b", "b--c", "a--c"], terminals=["a", "c"]).solve(np.array([1, 1, 3])).answer
        ['a--b', 'b--c']
    """

    def __init__(self, edges: Iterable[Edge], *, terminals: Iterable[object], nodes: Iterable[object] = ()) -> None:
        self._graph = graph = Graph(edges, nodes=nodes)
        if graph.directed:
            raise InputError(
                "The problem 'steiner' needs undirected edges, 'a--b'. Give each pair of nodes one cost, "
                "such as the mean of its two directions."
            )
        if isinstance(terminals, str):
            raise InputError(f"terminals must be a list of nodes, not the text {quoted(terminals)}.")
        self._terminals = np.unique([graph.number(name) for name in terminals])
        if self._terminals.size < 2:
            raise InputError("A Steiner tree needs at least two different terminals.")
        components = graph.components()[self._terminals]
        main = components == np.bincount(components).argmax()
        if not main.all():
            raise InputError(
                f"Terminal {listed(graph.nodes[node] for node in self._terminals[~main])} cannot be reached "
                f"from {quoted(graph.nodes[self._terminals[main][0]])}. Add an edge, or leave that terminal out."
            )
        self.items = graph.items
        self.ratio = 1.0 if self._terminals.size == graph.size else 2 - 2 / self._terminals.size
        self.radius = math.sqrt(graph.size - 1)

    def solve(self, weights: Floats) -> Solution:
        graph, weights = self._graph, np.asarray(weights, dtype=float)
        visited = np.zeros(graph.size, dtype=bool)
        visited[self._visited_nodes(weights)] = True
        # Spanning those nodes afresh, then cutting bare branches, can only make the tree cheaper.
        tree = graph.spanning_forest(np.flatnonzero(visited[graph.tails] & visited[graph.heads]), weights)
        tree = np.sort(tree[graph.marks_below(tree, self._terminals) > 0])
        vector = np.zeros(len(self.items))
        vector[tree] = 1.0
        return Solution(vector, answer=[self.items[edge] for edge in tree])

    def _visited_nodes(self, weights: Floats) -> Ints:
        """The nodes on the shortest paths that span the terminals, from one search out of all of them."""
        graph = self._graph
        distance, previous, sources = csgraph.dijkstra(
            graph.matrix(weights), indices=self._terminals, return_predecessors=True, min_only=True
        )
        nearest = sources.astype(np.intp)
        bridges = np.flatnonzero(nearest[graph.tails] != nearest[graph.heads])
        tails, heads = graph.tails[bridges], graph.heads[bridges]
        lengths = distance[tails] + weights[bridges] + distance[heads]
        chosen = lightest_forest(graph.size, nearest[tails], nearest[heads], lengths)
        visited = set(self._terminals.tolist())
        for node in np.append(tails[chosen], heads[chosen]).tolist():
            while node not in visited:
                visited.add(node)
                node = int(previous[node])
        return np.fromiter(visited, dtype=np.intp)
