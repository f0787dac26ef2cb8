"""A cycle that visits every node exactly once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems import circuits
from rueless.problems.graph_input import Edges, route_graph
from rueless.problems.problem import GraphProblem, Problem, as_list, certified, checked_search, unit_free

MAX_NODES = 4_000
_MOST_PROVEN_NODES = 1_200
_EFFORT_TO_FIND_ANY = 20


class Tour(GraphProblem):
    """The travelling salesman's tour. The answer lists each node once, as visited.

    No ratio holds for all weights, so each answer carries its own, from a lower bound: at most 1.5 on undirected
    weights that keep the triangle inequality, and None where the bound is 0. If a node may be passed twice, prefer
    `RoundTrip`.

    Args:
        fixed: Pairs of nodes that must follow each other.

    Example:
        >>> Tour(["a--b", "b--c", "a--c"]).solve([1, 1, 3]).vector.tolist()
        [1.0, 1.0, 1.0]
    """

    request_keys: ClassVar[dict[str, str]] = {"stops": "stops"}

    def __init__(
        self,
        edges: Edges,
        *,
        directed: bool = False,
        fixed: Iterable[Sequence[object]] = (),
        effort: int = 1,
        seed: int = 0,
    ) -> None:
        super().__init__(graph := route_graph(edges, directed=directed))
        graph.check_size("tour", MAX_NODES)
        self._effort, self._seed = checked_search(effort, seed)
        self.radius = 2.0 if graph.size == 2 else math.sqrt(graph.size)
        # What each step breaks: 1 for a missing edge, and −1 for a fixed one.
        self._faults = np.ones((graph.size, graph.size), dtype=np.int8)
        self._mark(graph.tails, graph.heads, 0)
        np.fill_diagonal(self._faults, 0)
        self._fixed = fixed = list(map(tuple, fixed))
        tails, heads = graph.numbers([end for pair in fixed for end in pair]).reshape(-1, 2).T
        if (is_absent := (self._faults[tails, heads] > 0) | (tails == heads)).any():
            ends = self._nodes([tails[is_absent][0], heads[is_absent][0]])
            raise InputError(f"There is no edge from {quoted(ends[0])} to {quoted(ends[1])} to fix. Add it.")
        self._mark(tails, heads, -1)
        self._fixed_steps = int(np.count_nonzero(self._faults < 0)) // (1 if graph.directed or graph.size == 2 else 2)
        self._valid_order = self._any_valid_order() if self._faults.any() else None
        self.arguments = {"edges": graph, "directed": directed, "fixed": fixed, "effort": effort, "seed": seed}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        graph = self.graph
        stops = graph.stops(as_list(changes["stops"])) if changes else np.arange(graph.size)
        place = np.full(graph.size, -1)
        place[stops] = np.arange(stops.size)
        edges = np.flatnonzero(is_open & (place[graph.tails] >= 0) & (place[graph.heads] >= 0))
        tails, heads = place[graph.tails[edges]], place[graph.heads[edges]]
        part = replace(graph.among(edges), nodes=self._nodes(stops), places=None, tails=tails, heads=heads)
        fixed = [pair for pair in self._fixed if place[graph.numbers(pair)].min() >= 0]
        return self._remade(edges=part, fixed=fixed), edges

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        read = self._read_route(given, is_circuit=True)
        return read and read._replace(answer=read.answer[:-1])

    def answer_for(self, vector: Floats) -> list[Any]:
        order = (circuits.walk_with(self.graph, vector, 0) or [])[:-1]
        if sorted(order) != list(range(self.graph.size)):
            raise InputError(f"It must be one cycle that visits each of the {self.graph.size:,} stops once.")
        if not self._is_valid(np.array(order)):
            raise InputError("It does not take every fixed edge.")
        return self._nodes(order)

    def _mark(self, tails: Ints, heads: Ints, fault: int) -> None:
        self._faults[tails, heads] = fault
        if not self.graph.directed:
            self._faults[heads, tails] = fault

    def _solve(self, weights: Floats) -> Solution:
        graph, weights = self.graph, unit_free(weights)
        distances = np.full(self._faults.shape, np.inf)
        np.minimum.at(distances, (graph.tails, graph.heads), weights)
        distances = distances if graph.directed else np.minimum(distances, distances.T)
        np.fill_diagonal(distances, 0.0)
        valid, is_exact = self._valid_order, graph.size <= _MOST_PROVEN_NODES
        order, bound = self._searched(distances, valid, is_exact)
        if valid is not None and circuits.length(distances, order) < 1e-3 * circuits.length(distances, valid):
            # The penalties were out of all proportion, and drowned the costs.
            order, bound = self._searched(distances, order, is_exact)
        edges = self._edges_along(order, weights)
        ratio = certified(float(weights[edges].sum()), max(bound, 0.0))
        proven = circuits.metric_ratio(graph.size, graph.directed)
        if (ratio is None or ratio > proven) and is_exact and valid is None and _is_metric(distances):
            ratio = proven
        return self._using(edges, self._nodes(order), ratio)

    def _searched(self, distances: Floats, valid: Ints | None, is_exact: bool) -> tuple[Ints, float]:
        """An order, and a lower bound. Where not every order is valid, one must be given, and none worse comes back."""
        directed, costs, penalty = self.graph.directed, distances, 0.0
        if valid is not None:
            # One fault costs more than a whole valid tour.
            penalty = 2 * circuits.length(distances, valid) or 1.0
            costs = np.where(self._faults > 0, penalty, np.minimum(distances, penalty) + penalty * self._faults)
        search = partial(circuits.shortened, costs, directed=directed, effort=self._effort, seed=self._seed)
        order = search(circuits.first_order(costs, directed, is_exact=is_exact))
        if valid is not None and not (
            self._is_valid(order) and circuits.length(costs, order) <= circuits.length(costs, valid)
        ):
            order = search(valid)
        bound = circuits.lower_bound(costs, circuits.length(costs, order), directed)
        return order, bound + penalty * self._fixed_steps * (1 - 1e-12)

    def _edges_along(self, order: Ints, weights: Floats) -> Ints:
        """The lightest edge for each step, without the memory that an index of a complete graph takes."""
        graph, following = self.graph, np.roll(order, -1)[np.argsort(order)]
        forward = np.flatnonzero(following[graph.tails] == graph.heads)
        backward = np.flatnonzero((following[graph.heads] == graph.tails) & (not graph.directed))
        edges, starts = np.append(forward, backward), np.append(graph.tails[forward], graph.heads[backward])
        ranked = np.argsort(weights[edges], kind="stable")
        return edges[ranked[np.unique(starts[ranked], return_index=True)[1]]]

    def _is_valid(self, order: Ints) -> bool:
        faults = self._faults[order, np.roll(order, -1)]
        return bool(faults.max() <= 0 and faults.sum() <= -self._fixed_steps)

    def _any_valid_order(self) -> Ints:
        graph, faults = self.graph, self._faults.astype(float)
        graph.check_connected("tour")
        ways = np.count_nonzero(faults <= 0, axis=1) - 1
        if not graph.directed and graph.size > 2 and ways.min() < 2:
            raise InputError(
                f"No tour exists: node {quoted(graph.nodes[int(ways.argmin())])} has only one neighbour. "
                "Use the problem 'round-trip', which may pass a node twice."
            )
        order = circuits.first_order(faults, graph.directed, is_exact=False)
        for seed in range(_EFFORT_TO_FIND_ANY):
            order = circuits.shortened(faults, order, directed=graph.directed, effort=1 + 200 // graph.size, seed=seed)
            if self._is_valid(order):
                return order
        fixed = " and takes the fixed ones" if self._fixed_steps else ""
        raise InputError(
            f"No tour was found that keeps to the given edges{fixed}. "
            "Give more pairs of nodes a cost, or use the problem 'round-trip', which may pass a node twice."
        )


def _is_metric(distances: Floats) -> bool:
    shrunk = distances * (1 - 1e-10)
    return all((shrunk <= distances[:, [via]] + distances[via]).all() for via in range(len(distances)))
