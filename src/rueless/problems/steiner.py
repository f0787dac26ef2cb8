"""A cheap tree that joins the terminals."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError, UnsolvableError
from rueless.core.notes import Note
from rueless.core.wording import listed, quoted
from rueless.decide.solving.oracle import Solution
from rueless.problems.graph import Graph
from rueless.problems.graph_input import Edges, undirected_graph
from rueless.problems.problem import GraphProblem, Problem, as_list, certified, checked_search, unit_free
from rueless.problems.search.trees import bridged, pruned, rebuild, regions

# Edges passed over by one effort's trials, on a large graph.
_WORK = 20_000_000


class Steiner(GraphProblem):
    """A tree through the terminals and any other nodes that help, by Mehlhorn's algorithm (1988) and local search.

    For t terminals the ratio is 2 − 2/t, and 1 where every node is a terminal. The answer is the list
    of the tree's edges.

    Args:
        terminals: The nodes to join. They may be left out if each round's request gives them.
        nodes: Nodes that have no edge, if there are any.

    Example:
        >>> Steiner(["a--b", "b--c", "a--c"], terminals=["a", "c"]).solve([1, 1, 3]).answer
        ['a--b', 'b--c']
    """

    request_keys: ClassVar[dict[str, str]] = {"terminals": "terminals"}

    def __init__(
        self,
        edges: Edges,
        *,
        terminals: Iterable[object] | None = None,
        nodes: Iterable[object] = (),
        effort: int = 1,
        seed: int = 0,
    ) -> None:
        super().__init__(graph := undirected_graph(edges, "Steiner tree", nodes))
        self._effort, self._seed = checked_search(effort, seed)
        self.ratio: float = 2 - 2 / max(graph.size, 2)
        self.radius, self._terminals = math.sqrt(graph.size - 1), np.empty(0, dtype=np.intp)
        self.arguments = {"edges": graph, "terminals": None, "effort": effort, "seed": seed}
        if terminals is None:
            return
        if isinstance(terminals, str):
            raise InputError(f"terminals must be a list of nodes, not the text {quoted(terminals)}.")
        self._terminals = np.unique(graph.numbers(terminals := list(terminals)))
        if self._terminals.size < 2:
            raise InputError("A Steiner tree needs at least two different terminals.")
        components = graph.components()[self._terminals]
        main = components == np.bincount(components).argmax()
        if not main.all():
            raise InputError(
                f"Terminal {listed(self._nodes(self._terminals[~main]))} cannot be reached "
                f"from {quoted(graph.nodes[self._terminals[main][0]])}. Add an edge, or leave that terminal out."
            )
        self.ratio = 1.0 if self._terminals.size == graph.size else 2 - 2 / self._terminals.size
        self.arguments["terminals"] = terminals

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints] | None:
        return super()._restricted({key: as_list(value) for key, value in changes.items()}, is_open)

    def answer_for(self, vector: Floats) -> list[str]:
        """Spare edges are allowed."""
        self._check_has_terminals()
        graph, edges = self.graph, np.flatnonzero(self._chosen(vector))
        parts = Graph(graph.nodes, graph.tails[edges], graph.heads[edges]).components()[self._terminals]
        if (is_apart := parts != parts[0]).any():
            first, other = self._nodes([self._terminals[0], self._terminals[is_apart][0]])
            raise InputError(f"It does not join the terminals {quoted(first)} and {quoted(other)}.")
        return graph.named(edges)

    def _check_has_terminals(self) -> None:
        if not self._terminals.size:
            lack = "The problem 'steiner' needs the nodes to join"
            raise UnsolvableError(Note(f"{lack}, as --terminals a,b,c, or in each round's request.", plain=f"{lack}."))

    def _solve(self, weights: Floats) -> Solution:
        self._check_has_terminals()
        graph, weights = self.graph, unit_free(weights)
        distance, previous, nearest = regions(graph.arcs, weights, self._terminals)
        bridges = np.flatnonzero(nearest[graph.tails] != nearest[graph.heads])
        tails, heads = graph.tails[bridges], graph.heads[bridges]
        lengths = distance[tails] + weights[bridges] + distance[heads]
        order = lengths.argsort(kind="stable")
        visited, span = bridged(tails, heads, lengths, order=order, previous=previous, nearest=nearest)
        # Spanning those nodes afresh, then cutting bare branches, can only make the tree cheaper.
        used = pruned(graph.arcs, weights, self._terminals, allowed=visited)
        if self._effort and self.ratio > 1:
            size = int(used.sum())
            trials = min(size * min(size // 4 + 1, 20), 1 + _WORK // (weights.size + 10 * graph.size))
            rebuild(graph.arcs, weights, self._terminals, used=used, trials=self._effort * trials, seed=self._seed)
        tree = np.flatnonzero(used)
        return self._using(tree, ratio=certified(float(weights[tree].sum()), span / self.ratio, self.ratio))
