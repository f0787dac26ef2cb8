"""The cheapest way from one node to another."""

import math
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csgraph

from rueless.core.arrays import Floats
from rueless.core.errors import InputError, UnsolvableError
from rueless.core.notes import Note
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems.graph import Graph
from rueless.problems.graph_input import Edges, route_graph
from rueless.problems.problem import GraphProblem


class Path(GraphProblem):
    """A shortest path, by Dijkstra's algorithm. Exact. The answer lists the nodes as walked.

    ``source`` and ``target`` may be left out if each round's request gives them, as ``from`` and ``to``.

    Example:
        >>> Path(["a--b", "b--c", "a--c"], source="a", target="c").solve([1, 1, 3]).answer
        ['a', 'b', 'c']
    """

    ratio = 1.0
    request_keys: ClassVar[dict[str, str]] = {"from": "source", "to": "target"}

    def __init__(self, edges: Edges, *, source: object = None, target: object = None, directed: bool = False) -> None:
        super().__init__(graph := route_graph(edges, directed=directed))
        self.radius = math.sqrt(graph.size - 1)
        self.arguments = {"edges": graph, "source": source, "target": target, "directed": directed}
        ends = graph.numbers([end for end in (source, target) if end is not None]).tolist()
        self._lacks = "start" if source is None else "end" if target is None else None
        if self._lacks:
            return
        self._source, self._target = ends
        if self._source == self._target:
            raise InputError(f"The path starts and ends at {quoted(source)}. Name two different nodes.")
        matrix = graph.matrix(np.ones(graph.tails.size))
        if self._target not in csgraph.breadth_first_order(matrix, self._source, return_predecessors=False):
            other = ", or check their directions" if graph.directed else ""
            raise InputError(
                f"Node {quoted(target)} cannot be reached from {quoted(source)}. Add the edges that join them{other}."
            )

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        return self._read_route(given, is_circuit=False)

    def answer_for(self, vector: Floats) -> list[Any]:
        self._check_has_ends()
        graph, edges = self.graph, np.flatnonzero(self._chosen(vector))
        ways = Graph(graph.nodes, graph.tails[edges], graph.heads[edges], graph.directed).matrix(np.ones(edges.size))
        walk, previous = csgraph.breadth_first_order(ways, self._source)
        if walk[-1] != self._target or walk.size != edges.size + 1 or (previous[walk[1:]] != walk[:-1]).any():
            source, target = map(quoted, self._nodes([self._source, self._target]))
            raise InputError(f"It must be one way from {source} to {target}, which passes no node twice.")
        return self._nodes(walk)

    def _check_has_ends(self) -> None:
        if self._lacks:
            lack, flag = (
                f"The problem 'path' needs its {self._lacks}",
                "--from A" if self._lacks == "start" else "--to B",
            )
            raise UnsolvableError(Note(f"{lack}, as {flag}, or in each round's request.", plain=f"{lack}."))

    def _solve(self, weights: Floats) -> Solution:
        self._check_has_ends()
        _, previous = csgraph.dijkstra(self.graph.matrix(weights), indices=self._source, return_predecessors=True)
        backwards = [self._target]
        while backwards[-1] != self._source:
            backwards.append(int(previous[backwards[-1]]))
        walk = np.array(backwards[::-1])
        return self._using(self.graph.edges_between(walk[:-1], walk[1:], weights), self._nodes(walk))
