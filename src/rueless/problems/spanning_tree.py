"""A tree through every node."""

import math

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import one_of
from rueless.core.errors import InputError
from rueless.decide.solving.oracle import Solution
from rueless.problems.graph_input import Edges, undirected_graph
from rueless.problems.problem import GraphProblem


class SpanningTree(GraphProblem):
    """The cheapest spanning tree or, with ``sense="max"``, the best paying. Exact, for weights of any sign.

    The answer is the list of its edges.

    Example:
        >>> SpanningTree(["a--b", "b--c", "a--c"]).solve([1, 1, 3]).answer
        ['a--b', 'b--c']
    """

    ratio = 1.0

    def __init__(self, edges: Edges, *, sense: str = "min", domain: str = "any") -> None:
        super().__init__(graph := undirected_graph(edges, "spanning tree"))
        graph.check_connected("spanning tree")
        self.sense, self.domain = one_of("sense", sense, ("min", "max")), domain
        self.radius = math.sqrt(max(graph.size - 1, 1))
        self.arguments = {"edges": graph, "sense": sense, "domain": domain}

    def answer_for(self, vector: Floats) -> list[str]:
        graph, edges = self.graph, np.flatnonzero(self._chosen(vector))
        if not edges.size == graph.spanning_forest(edges, vector).size == graph.size - 1:
            raise InputError(f"Its edges must join all {graph.size:,} nodes, and form no cycle.")
        return graph.named(edges)

    def _solve(self, weights: Floats) -> Solution:
        losses = weights if self.sense == "min" else -weights
        return self._using(self.graph.spanning_forest(np.arange(weights.size), losses))
