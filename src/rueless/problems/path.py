"""The cheapest way from one node to another."""

import math

import numpy as np
from scipy.sparse import csgraph

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.oracle import Solution
from rueless.problems.graph_input import Edges, as_graph
from rueless.problems.problem import GraphProblem


class Path(GraphProblem):
    """A shortest path, by Dijkstra's algorithm. Exact. The answer lists the nodes as walked.

    Example:
        >>> Path(["a--b", "b--c", "a--c"], source="a", target="c").solve([1, 1, 3]).answer
        ['a', 'b', 'c']
    """

    ratio = 1.0

    def __init__(self, edges: Edges, *, source: object, target: object, directed: bool = False) -> None:
        super().__init__(graph := as_graph(edges, directed=directed))
        self._source, self._target = graph.numbers([source, target]).tolist()
        if self._source == self._target:
            raise InputError(f"The path starts and ends at {quoted(source)}. Name two different nodes.")
        matrix = graph.matrix(np.ones(graph.tails.size))
        if self._target not in csgraph.breadth_first_order(matrix, self._source, return_predecessors=False):
            raise InputError(
                f"Node {quoted(target)} cannot be reached from {quoted(source)}. Add the edges that join them"
                f"{', or check their directions' * graph.directed}."
            )
        self.radius = math.sqrt(graph.size - 1)
        self.arguments = {"edges": graph, "source": source, "target": target, "directed": directed}

    def _solve(self, weights: Floats) -> Solution:
        _, previous = csgraph.dijkstra(self.graph.matrix(weights), indices=self._source, return_predecessors=True)
        backwards = [self._target]
        while backwards[-1] != self._source:
            backwards.append(int(previous[backwards[-1]]))
        walk = np.array(backwards[::-1])
        return self._using(self.graph.edges_between(walk[:-1], walk[1:], weights), self._nodes(walk))
