"""Nodes that touch every edge."""

import numpy as np
from scipy.sparse import csr_array

from rueless.problems.graph_input import Edges, as_graph
from rueless.problems.set_cover import SetCover


class VertexCover(SetCover):
    """A cheap choice of nodes that holds an end of every edge. The items are the nodes, and so is the answer.

    It is a `SetCover` in which two sets hold each element, so the ratio is at most 2. The edges' own costs and
    directions play no part, and a node's own weight is 1.

    Example:
        >>> VertexCover(["a--b", "b--c"]).solve({"a": 1, "b": 5, "c": 1}).answer
        ['a', 'c']
    """

    def __init__(self, edges: Edges, *, effort: int = 1, seed: int = 0) -> None:
        graph = as_graph(edges)
        count = graph.tails.size
        entries = np.tile(np.arange(count), 2), np.append(graph.tails, graph.heads)
        super().__init__(csr_array((np.ones(2 * count), entries), shape=(count, graph.size)), effort=effort, seed=seed)
        self._label(graph.nodes)
        self.is_named, self.weights = not isinstance(graph.nodes, range), np.ones(graph.size)
        self.arguments = {"edges": graph, "effort": effort, "seed": seed}
