"""Nodes that touch every edge."""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError
from rueless.problems.graph_input import Edges, as_graph
from rueless.problems.problem import Problem
from rueless.problems.set_cover import SetCover


class VertexCover(SetCover):
    """A cheap choice of nodes that holds an end of every edge. The items are the nodes, and so is the answer.

    It is a `SetCover` in which two sets hold each element, so the ratio is at most 2. The edges' own costs and
    directions play no part, and a node's own weight is 1.

    Example:
        >>> VertexCover(["a--b", "b--c"]).solve({"a": 1, "b": 5, "c": 1}).answer
        ['a', 'c']
    """

    request_keys: ClassVar[dict[str, str]] = {}

    def __init__(self, edges: Edges, *, effort: int = 1, seed: int = 0) -> None:
        graph = as_graph(edges)
        count = graph.tails.size
        entries = np.tile(np.arange(count), 2), np.append(graph.tails, graph.heads)
        super().__init__(csr_array((np.ones(2 * count), entries), shape=(count, graph.size)), effort=effort, seed=seed)
        self._label(graph.nodes)
        self._graph = graph
        self.is_named, self.weights = not isinstance(graph.nodes, range), np.ones(graph.size)
        self.arguments = {"edges": graph, "effort": effort, "seed": seed}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        graph = self._graph
        if (bare := np.flatnonzero(~is_open[graph.tails] & ~is_open[graph.heads])).size:
            raise InputError(f"Both ends of the edge {graph.named(bare[:1])[0]!r} are closed. Open one of them.")
        return super()._restricted(changes, is_open)

    def answer_for(self, vector: Floats) -> list[Any]:
        graph, chosen = self._graph, self._chosen(vector)
        if (bare := np.flatnonzero(~chosen[graph.tails] & ~chosen[graph.heads])).size:
            raise InputError(f"It holds neither end of the edge {graph.named(bare[:1])[0]!r}.")
        return super().answer_for(vector)

    def _extended(self, items: Any) -> Problem:
        raise InputError(
            "A vertex cover cannot take new nodes. Start it with all of them, and close each until it exists."
        )
