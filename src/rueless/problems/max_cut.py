"""Split the nodes in two, so that the edges between the sides weigh most."""

import math
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh
from scipy.sparse import csr_array

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.seeds import generator
from rueless.core.threads import one_blas_thread
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems.graph import Graph
from rueless.problems.graph_input import Edges, undirected_graph
from rueless.problems.problem import GraphProblem, Problem, certified, checked_search, unit_free
from rueless.problems.search.cuts import anneal, relax

MAX_NODES = 1_000_000
_MOST_CERTIFIED_NODES = 3_000
_MOST_RANK = 32
_HYPERPLANES = 32
# Arcs passed over by the relaxation, or by one effort's annealing, on a large graph.
_WORK = 200_000_000


class MaxCut(GraphProblem):
    """Goemans and Williamson's rounding (1995), then annealing. The answer lists the nodes on the first node's side.

    The rounding's 0.878 holds only on average, so each answer is certified against the relaxation's dual instead,
    and carries that ratio. It is never below ½. An answer to weights with a negative among them has no ratio.

    Args:
        domain: Pass ``"nonnegative"`` if no payoff is negative. Only then is a bound on regret reported.

    Example:
        >>> MaxCut(["a--b", "b--c", "a--c"]).solve([3, 2, 1]).answer
        ['a', 'c']
    """

    sense = "max"
    _groups: Ints | None = None

    def __init__(self, edges: Edges, *, domain: str = "any", effort: int = 1, seed: int = 0) -> None:
        super().__init__(graph := undirected_graph(edges, "cut"))
        graph.check_size("maximum cut", MAX_NODES)
        self._search, self.domain = checked_search(effort, seed), domain
        self.ratio = 0.5 if domain == "nonnegative" else None
        self.radius = math.sqrt(graph.tails.size if graph.has_parallels else min(graph.tails.size, graph.size**2 // 4))
        self.arguments = {"edges": graph, "domain": domain, "effort": effort, "seed": seed}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        """A closed edge may not be cut, so its two ends become one node."""
        return self._copy(_groups=self.graph.uncut_groups(is_open)), np.arange(self.dim)

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        if (side := self.graph.side_listed(given)) is None:
            return None
        cut = np.flatnonzero(side[self.graph.tails] != side[self.graph.heads])
        return ReadAnswer(list(self.graph.named(cut)), self._nodes(np.flatnonzero(side)))

    def answer_for(self, vector: Floats) -> list[Any]:
        return self._nodes(np.flatnonzero(self.graph.side_of(self._chosen(vector))))

    def _solve(self, weights: Floats) -> Solution:
        graph, weights = self.graph, unit_free(weights)
        if (groups := self._groups) is None:
            side, bound = largest_cut(graph, weights, *self._search)
        else:
            merged = Graph(range(groups.max() + 1), groups[graph.tails], groups[graph.heads])
            side, bound = largest_cut(merged, weights, *self._search)
            side = side[groups] == side[groups[0]]
        cut = np.flatnonzero(side[graph.tails] != side[graph.heads])
        ratio = None if weights.min() < 0 else certified(float(weights[cut].sum()), bound, 0.5, sense="max")
        return self._using(cut, self._nodes(np.flatnonzero(side)), ratio)


def largest_cut(graph: Graph, weights: Floats, effort: int, seed: int) -> tuple[Flags, float]:
    """The first node's side of a cut that no single move improves, and a bound on every cut. Any signs serve."""
    (starts, heads, edges), size, random = graph.arcs, graph.size, generator(seed)
    arcs, work = (starts, heads, weights[edges]), _WORK // (heads.size + 4 * size)
    matrix = csr_array((arcs[2], heads, starts), shape=(size, size))
    vectors = random.normal(size=(size, min(math.isqrt(2 * size) + 1, _MOST_RANK)))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    relax(*arcs, vectors, sweeps=min(10 + work // 10, 500), tolerance=1e-6 * float(np.abs(arcs[2]).sum()))
    rounded = np.where(vectors @ random.normal(size=(vectors.shape[1], _HYPERPLANES)) < 0, -1.0, 1.0)
    found = [rounded[:, _best_column(matrix, rounded)].copy()]
    anneal(*arcs, found[0], heat=0.0, sweeps=0, seed=seed)
    # About where a graph with these weights freezes.
    heat = 0.4 * math.sqrt(arcs[2] @ arcs[2] / size)
    for run in range(2 * effort):
        found.append(found[0].copy())
        anneal(*arcs, found[-1], heat=heat, sweeps=min(3 * size, 1 + work, 5_000), seed=(seed + run) % 2**32)
    sides = found[_best_column(matrix, np.array(found).T)]
    return sides == sides[0], _upper_bound(matrix, vectors)


def _best_column(matrix: csr_array, sides: Floats) -> int:
    """The column of ``sides`` with the heaviest cut. A cut weighs (Σ A − sᵀAs)/4."""
    return int((sides * (matrix @ sides)).sum(axis=0).argmin())


def _upper_bound(matrix: csr_array, vectors: Floats) -> float:
    """A weight that no cut exceeds, from the dual of the relaxation.

    For any diagonal Y, and D of degrees, sᵀAs ≥ λ·ΣD − ΣY, where λ is the least eigenvalue of A + Y against D.
    """
    positive = float(matrix.data[matrix.data > 0].sum()) / 2
    if len(vectors) > _MOST_CERTIFIED_NODES or not positive:
        return positive
    dense, duals = matrix.toarray(), -(vectors * (matrix @ vectors)).sum(axis=1)
    degrees = np.abs(dense).sum(axis=1)
    scales = 1 / np.sqrt(np.where(degrees > 0, degrees, 1.0))
    dense[np.diag_indices_from(dense)] = duals
    with one_blas_thread():
        least = eigvalsh(scales[:, None] * dense * scales, check_finite=False)[0]
    return min(positive, float(matrix.data.sum() + duals.sum() - (least - 1e-12) * degrees.sum()) / 4)
