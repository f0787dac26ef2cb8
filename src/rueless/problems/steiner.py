"""A cheap tree that joins the terminals."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csgraph

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.decide.oracle import Solution
from rueless.problems.graph import lightest_forest
from rueless.problems.graph_input import Edges, undirected_graph
from rueless.problems.problem import GraphProblem, certified, checked_search, unit_free

# Edges passed over by one effort's trials, on a large graph.
_WORK = 20_000_000


class Steiner(GraphProblem):
    """A tree through the terminals and any other nodes that help, by Mehlhorn's algorithm (1988) and local search.

    For t terminals the ratio is 2 − 2/t, and 1 where every node is a terminal. The answer is the list
    of the tree's edges.

    Args:
        terminals: The nodes to join.
        nodes: Nodes that have no edge, if there are any.

    Example:
        >>> Steiner(["a--b", "b--c", "a--c"], terminals=["a", "c"]).solve([1, 1, 3]).answer
        ['a--b', 'b--c']
    """

    def __init__(
        self, edges: Edges, *, terminals: Iterable[object], nodes: Iterable[object] = (), effort: int = 1, seed: int = 0
    ) -> None:
        super().__init__(graph := undirected_graph(edges, "Steiner tree", nodes))
        if isinstance(terminals, str):
            raise InputError(f"terminals must be a list of nodes, not the text {quoted(terminals)}.")
        self._terminals = np.unique(graph.numbers(list(terminals)))
        if self._terminals.size < 2:
            raise InputError("A Steiner tree needs at least two different terminals.")
        components = graph.components()[self._terminals]
        main = components == np.bincount(components).argmax()
        if not main.all():
            raise InputError(
                f"Terminal {listed(self._nodes(self._terminals[~main]))} cannot be reached "
                f"from {quoted(graph.nodes[self._terminals[main][0]])}. Add an edge, or leave that terminal out."
            )
        self._effort, self._seed = checked_search(effort, seed)
        self.ratio: float = 1.0 if self._terminals.size == graph.size else 2 - 2 / self._terminals.size
        self.radius = math.sqrt(graph.size - 1)

    def _solve(self, weights: Floats) -> Solution:
        graph, weights = self._graph, unit_free(weights)
        visited = np.zeros(graph.size, dtype=bool)
        nodes, span = self._visited_nodes(weights)
        visited[nodes] = True
        # Spanning those nodes afresh, then cutting bare branches, can only make the tree cheaper.
        tree = graph.spanning_forest(np.flatnonzero(visited[graph.tails] & visited[graph.heads]), weights)
        tree = tree[graph.marks_below(tree, self._terminals) > 0]
        if self._effort and self.ratio > 1:
            from rueless.problems.search.trees import rebuild

            used = np.bincount(tree, minlength=weights.size)
            trials = min(tree.size * min(tree.size // 4 + 1, 20), 1 + _WORK // (weights.size + 10 * graph.size))
            rebuild(*graph.arcs, weights, self._terminals, used, self._effort * trials, self._seed)
            tree = np.flatnonzero(used)
        return self._using(tree, ratio=certified(float(weights[tree].sum()), span / self.ratio, self.ratio))

    def _visited_nodes(self, weights: Floats) -> tuple[Ints, float]:
        """The nodes on the shortest paths that span the terminals, and those paths' length, from one search."""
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
        return np.fromiter(visited, dtype=np.intp), float(lengths[chosen].sum())
