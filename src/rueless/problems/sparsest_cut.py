"""Split the nodes in two, so that few edges cross for the size of the sides."""

import math
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csgraph, csr_array

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError
from rueless.core.threads import one_blas_thread
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems.graph_input import Edges, undirected_graph
from rueless.problems.problem import GraphProblem, Problem, certified, checked_search, unit_free

MAX_NODES = 4_000


class SparsestCut(GraphProblem):
    """The least weight across a cut for each pair of nodes that it parts. The answer lists the smaller side.

    The vector holds 1/(pairs parted) on each edge of the cut. It sweeps the Laplacian's second eigenvector, as in
    Cheeger's inequality, which gives no fixed ratio: each answer carries its own, from the eigenvalue.

    Example:
        >>> SparsestCut(["a--b", "b--c", "c--d", "d--e"]).solve([5, 1, 5, 5]).answer
        ['a', 'b']
    """

    _is_closed: Flags | None = None

    def __init__(self, edges: Edges, *, effort: int = 1) -> None:
        super().__init__(graph := undirected_graph(edges, "cut"))
        graph.check_size("sparsest cut", MAX_NODES)
        self._effort, _ = checked_search(effort)
        self.radius = math.sqrt(graph.tails.size if graph.has_parallels else graph.size - 1) / (graph.size - 1)
        self.arguments = {"edges": graph, "effort": effort}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        self.graph.uncut_groups(is_open)  # It refuses a round in which no cut is left.
        return self._copy(_is_closed=~is_open), np.arange(self.dim)

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        if (side := self.graph.side_listed(given)) is None:
            return None
        if side.all():
            raise InputError("It puts every node on one side.")
        amounts = dict(zip(self.items, self._vector(side).tolist(), strict=True))
        return ReadAnswer(amounts, self._nodes(np.flatnonzero(side)))

    def answer_for(self, vector: Floats) -> list[Any]:
        """Where the graph falls into parts, the edges do not show which side each part is on, and any is allowed."""
        graph, is_cut = self.graph, vector != 0
        side = graph.side_of(is_cut)
        if not graph.components().any() and (side.all() or not np.allclose(vector, self._vector(side), atol=0)):
            raise InputError("Each edge of a cut counts 1 over the pairs that it parts. Give the nodes of one side.")
        return self._nodes(np.flatnonzero(side))

    def _solve(self, weights: Floats) -> Solution:
        graph, weights, size = self.graph, unit_free(weights), self.graph.size
        if self._is_closed is not None:
            # Any cut of open edges is then sparser than any that takes a closed one.
            weights = np.where(self._is_closed, size * (weights[~self._is_closed].sum() or 1.0), weights)
        side, weakest = self._at_weakest_link(weights)
        sides, bound = [side], weakest / (size**2 // 4)
        if weakest > 0:
            starts, heads, edges = graph.arcs
            links = csr_array((weights[edges], heads, starts), shape=(size, size)).toarray().astype(float, copy=False)
            degrees = links.sum(axis=1)
            values, vectors = _smoothest(np.diag(degrees) - links, min(1 + 3 * self._effort, size - 1))
            sides += [self._swept(vector, weights) for vector in vectors.T]
            sides.append(np.arange(size) == degrees.argmin())
            if self._effort:
                sides += [_descended(links, side) for side in sides]
            bound = max(bound, (values[0] - 1e-14 * size * degrees.max()) / size)
        side = min(sides, key=lambda side: float(weights @ self._vector(side)))
        vector, smaller = self._vector(side), side if (2 * side.sum(), not side[0]) <= (size, False) else ~side
        ratio = certified(float(weights @ vector), bound)
        return Solution(vector, answer=self._nodes(np.flatnonzero(smaller)), ratio=ratio)

    def _vector(self, side: Flags) -> Floats:
        return np.asarray((side[self.graph.tails] != side[self.graph.heads]) / (side.sum() * (~side).sum()))

    def _at_weakest_link(self, weights: Floats) -> tuple[Flags, float]:
        """A cut at the lightest edge of the heaviest spanning tree, and that edge's weight, which every cut has."""
        graph = self.graph
        tree = graph.spanning_forest(np.arange(weights.size), -weights)
        weakest = float(weights[tree].min()) if tree.size == graph.size - 1 else 0.0
        kept = tree[weights[tree] > weakest]
        forest = csr_array((np.ones(kept.size), (graph.tails[kept], graph.heads[kept])), shape=(graph.size, graph.size))
        labels = csgraph.connected_components(forest, directed=False)[1]
        return labels == np.bincount(labels).argmax(), weakest

    def _swept(self, vector: Floats, weights: Floats) -> Flags:
        graph, size = self.graph, self.graph.size
        ranks = np.argsort(np.argsort(vector, kind="stable"))
        ends = ranks[graph.tails], ranks[graph.heads]
        changes = np.bincount(np.minimum(*ends), weights, size) - np.bincount(np.maximum(*ends), weights, size)
        counts = np.arange(1, size)
        return np.asarray(ranks <= (changes.cumsum()[:-1] / (counts * (size - counts))).argmin())


def _smoothest(laplacian: Floats, count: int) -> tuple[Floats, Floats]:
    """The eigenpairs after the constant one."""
    with one_blas_thread():
        values, vectors = eigh(laplacian, subset_by_index=(0, count))
        if values.size <= count:
            # Among repeated eigenvalues, LAPACK may return fewer than it was asked for.
            values, vectors = eigh(laplacian, driver="evd")
    return values[1 : count + 1], vectors[:, 1 : count + 1]


def _descended(links: Floats, side: Flags) -> Flags:
    """Move the best single node across, while that makes the cut sparser."""
    size, signs = side.size, np.where(side, 1.0, -1.0)
    pull, across = links @ signs, float(side @ links @ ~side)
    for _ in range(size):
        count = np.count_nonzero(signs > 0)
        pairs, after = (count - signs) * (size - count + signs), across + signs * pull
        sparsities = np.where(pairs > 0, after / np.maximum(pairs, 1), np.inf)
        node = int(sparsities.argmin())
        if sparsities[node] >= across / (count * (size - count)) * (1 - 1e-10):
            break
        across, signs[node] = float(after[node]), -signs[node]
        pull += 2 * signs[node] * links[node]
    return signs > 0
