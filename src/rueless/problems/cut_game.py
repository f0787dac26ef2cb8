"""Online max-cut: predict whether two nodes lie on different sides."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems.graph_input import Edges, undirected_graph
from rueless.problems.max_cut import MAX_NODES, largest_cut
from rueless.problems.problem import Problem, certified, checked_search, unit_free


class CutGame(Problem):
    """Each round names one of the pairs, and pays 1 if the cut played is right about it.

    A pair has two items, ``"a--b apart"`` and ``"a--b together"``. The solver and its ratios are those of `MaxCut`.
    The answer lists the nodes on one side.

    Example:
        >>> game = CutGame(["a--b", "b--c", "a--c"])
        >>> game.solve(game.payoffs("a", "b", apart=True) + game.payoffs("a", "c", apart=False)).answer
        ['a', 'c']
    """

    ratio = 0.5
    sense = "max"

    def __init__(self, pairs: Edges, *, effort: int = 1, seed: int = 0) -> None:
        graph = undirected_graph(pairs, "cut")
        graph.check_size("maximum cut", MAX_NODES)
        firsts = np.sort(np.unique(graph.pair_keys(), return_index=True)[1])
        self._graph = graph = replace(graph, tails=graph.tails[firsts], heads=graph.heads[firsts], names=None)
        self._label(f"{pair} {kind}" for pair in graph.items for kind in ("apart", "together"))
        ends = zip(graph.tails.tolist(), graph.heads.tolist(), strict=True)
        self._pairs = {frozenset(str(graph.nodes[end]) for end in pair): number for number, pair in enumerate(ends)}
        self._search, self.radius = checked_search(effort, seed), math.sqrt(firsts.size)

    def payoffs(self, a: object, b: object, *, apart: bool) -> Floats:
        """What to tell a `Decider` once the truth about a pair is known."""
        pair = self._pairs.get(frozenset((str(a), str(b))))
        if pair is None:
            raise InputError(f"{quoted(a)} and {quoted(b)} are not one of this game's pairs.")
        payoffs = np.zeros(len(self.items))
        payoffs[2 * pair if apart else 2 * pair + 1] = 1.0
        return payoffs

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        graph = self._graph
        if (side := graph.side_listed(given)) is None:
            return None
        items = 2 * np.arange(graph.tails.size) + (side[graph.tails] == side[graph.heads])
        return ReadAnswer(self._labels_at(items), [graph.nodes[node] for node in np.flatnonzero(side).tolist()])

    def answer_for(self, vector: Floats) -> list[Any]:
        apart, together = self._chosen(vector).reshape(-1, 2).T
        if (apart == together).any():
            raise InputError("It must have each pair either apart or together.")
        return [self._graph.nodes[node] for node in np.flatnonzero(self._graph.side_of(apart)).tolist()]

    def _solve(self, weights: Floats) -> Solution:
        graph, weights = self._graph, unit_free(weights)
        side, bound = largest_cut(graph, weights[::2] - weights[1::2], *self._search)
        apart = side[graph.tails] != side[graph.heads]
        vector = np.column_stack([apart, ~apart]).ravel().astype(float)
        ratio = certified(float(weights @ vector), bound + float(weights[1::2].sum()), self.ratio, sense="max")
        return Solution(vector, answer=[graph.nodes[node] for node in np.flatnonzero(side).tolist()], ratio=ratio)
