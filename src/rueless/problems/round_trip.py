"""A closed walk through every node."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csgraph

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems import circuits
from rueless.problems.graph_input import Edges, route_graph
from rueless.problems.problem import GraphProblem, Problem, as_list, certified, checked_search, unit_free

MAX_NODES = 2_000


class RoundTrip(GraphProblem):
    """A cheap closed walk that visits every node, passing nodes and edges again where that pays.

    It works on shortest-path distances, so its ratio holds for all non-negative weights, with or without
    the triangle inequality: 1.5 on undirected edges, and log2 of the number of nodes, rounded down, on
    directed ones. The vector counts each edge's uses. The answer lists the nodes as walked, ending where it starts.

    Args:
        stops: The nodes to visit, if not all of them. The walk starts at the first.

    Example:
        >>> RoundTrip(["a--b", "b--c", "a--c"]).solve([1, 1, 3]).answer
        ['a', 'b', 'c', 'b', 'a']
    """

    request_keys: ClassVar[dict[str, str]] = {"stops": "stops"}

    def __init__(
        self,
        edges: Edges,
        *,
        stops: Iterable[object] | None = None,
        directed: bool = False,
        effort: int = 1,
        seed: int = 0,
    ) -> None:
        super().__init__(graph := route_graph(edges, directed=directed))
        graph.check_size("round trip", MAX_NODES)
        stops = None if stops is None else [stops] if isinstance(stops, str) else list(stops)
        self._visited = np.arange(graph.size) if stops is None else graph.stops(stops)
        graph.check_connected("round trip", self._visited)
        self._effort, self._seed = checked_search(effort, seed)
        self.ratio = circuits.metric_ratio(self._visited.size, graph.directed)
        # The norm of a doubled spanning tree. A directed walk may use one arc many times.
        self.radius = None if graph.directed else 2 * math.sqrt(graph.size - 1)
        self.arguments = {"edges": graph, "directed": directed, "effort": effort, "seed": seed}
        if stops is not None:
            self.arguments["stops"] = stops

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints] | None:
        return super()._restricted({key: as_list(value) for key, value in changes.items()}, is_open)

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        return self._read_route(given, is_circuit=True)

    def answer_for(self, vector: Floats) -> list[Any]:
        if (walk := circuits.walk_with(self.graph, vector, int(self._visited[0]))) is None:
            raise InputError(f"It must be one walk from {quoted(self.graph.nodes[self._visited[0]])} back to there.")
        if (missed := np.setdiff1d(self._visited, walk)).size:
            raise InputError(f"It does not visit {listed(self._nodes(missed))}.")
        return self._nodes(walk)

    def _solve(self, weights: Floats) -> Solution:
        graph, weights = self.graph, unit_free(weights)
        visited = self._visited
        sources = None if visited.size == graph.size and (np.diff(visited) == 1).all() else visited
        distances, previous = csgraph.shortest_path(graph.matrix(weights), indices=sources, return_predecessors=True)
        distances = distances if sources is None else np.ascontiguousarray(distances[:, visited])
        if not graph.directed:
            # Sums taken in opposite directions round differently.
            distances = np.minimum(distances, distances.T)
        stops, bound = self._stops(distances)
        walk = [int(visited[0])]
        for start, end in pairwise([*stops.tolist(), 0]):
            leg = [int(visited[end])]
            while (node := int(previous[start, leg[-1]])) != visited[start]:
                leg.append(node)
            walk.extend(reversed(leg))
        edges = graph.edges_between(np.array(walk[:-1]), np.array(walk[1:]), weights)
        if self.radius is not None and np.linalg.norm(uses := np.bincount(edges)) > self.radius:
            edges = self._without_detours(uses, weights)
            ends = zip(graph.tails[edges].tolist(), graph.heads[edges].tolist(), strict=True)
            walk = circuits.euler_walk(list(ends), directed=False, start=walk[0])
        return self._using(edges, self._nodes(walk), certified(float(weights[edges].sum()), bound, self.ratio))

    def _stops(self, distances: Floats) -> tuple[Ints, float]:
        """The order of the first visits, and a lower bound. The slow, proven pairing waits until the bound needs it."""
        directed = self.graph.directed
        search = partial(circuits.shortened, distances, directed=directed, effort=self._effort, seed=self._seed)
        if not self._effort:
            return search(circuits.first_order(distances, directed)), 0.0
        for is_exact in (False, True):
            stops = search(circuits.first_order(distances, directed, is_exact=is_exact))
            bound = circuits.lower_bound(distances, length := circuits.length(distances, stops), directed)
            if directed or length <= 1.5 * bound:
                break
        return stops, bound

    def _without_detours(self, uses: Ints, weights: Floats) -> Ints:
        """Two forests within a walk that still make a round trip, and so keep it inside the radius."""
        graph = self.graph
        tree = graph.spanning_forest(np.flatnonzero(uses), weights)
        rest = graph.spanning_forest(np.flatnonzero(uses - np.bincount(tree, minlength=uses.size)), weights)
        odd = np.flatnonzero(np.bincount(np.append(graph.tails[tree], graph.heads[tree])) % 2)
        return np.append(tree, rest[graph.marks_below(rest, odd) % 2 == 1])
