"""Pair the nodes up."""

import math

import numpy as np
import rustworkx
import scipy
from scipy.sparse import csgraph, csr_array, hstack

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import one_of
from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.decide.solving.oracle import Solution
from rueless.problems.graph_input import Edges, undirected_graph
from rueless.problems.problem import GraphProblem

MAX_NODES = 20_000
_MOST_TABLE_CELLS = 10_000_000


class Matching(GraphProblem):
    """Edges of which no two share a node. Exact, for weights of any sign. The answer is the list of the edges.

    When minimising, it pairs as many nodes as can be paired, at the least cost. With ``sense="max"`` it takes
    the best paying matching of any size.

    Example:
        >>> Matching(["ann--x", "ann--y", "bob--x", "bob--y"]).solve([1, 2, 2, 9]).answer
        ['ann--y', 'bob--x']
    """

    ratio = 1.0

    def __init__(self, edges: Edges, *, sense: str = "min", domain: str = "any") -> None:
        super().__init__(graph := undirected_graph(edges, "matching"))
        graph.check_size("matching", MAX_NODES)
        self.sense, self.domain = one_of("sense", sense, ("min", "max")), domain
        self.radius = math.sqrt(graph.size // 2)
        self._sides = self._assignment_sides()
        self.arguments = {"edges": graph, "sense": sense, "domain": domain}

    def answer_for(self, vector: Floats) -> list[str]:
        graph, edges = self.graph, np.flatnonzero(self._chosen(vector))
        uses = np.bincount(np.append(graph.tails[edges], graph.heads[edges]), minlength=graph.size)
        if uses.max() > 1:
            raise InputError(f"It pairs {quoted(graph.nodes[int(uses.argmax())])} more than once.")
        could_be_more = self.sense == "min" and edges.size < graph.size // 2
        if could_be_more and edges.size < (most := len(self._solve(np.ones(self.dim)).answer)):
            raise InputError(f"It has {counted(edges.size, 'pair')}, but {most:,} can be made, and so must be.")
        return graph.named(edges)

    def _solve(self, weights: Floats) -> Solution:
        graph, losses = self.graph, weights if self.sense == "min" else -weights
        links = graph.matrix(losses).tocoo()
        if self._sides is None:
            once = links.row < links.col
            tails, heads = links.row[once].astype(np.intp), links.col[once].astype(np.intp)
            tails, heads = best_pairs(tails, heads, links.data[once], largest=self.sense == "min")
        else:
            tails, heads = self._assigned(links.tocsr()[self._sides[0]][:, self._sides[1]], *self._sides)
        return self._using(graph.edges_between(tails, heads, losses))

    def _assigned(self, losses: csr_array, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        if left.size * right.size > _MOST_TABLE_CELLS:
            if self.sense == "max":
                # Each left node may also stay alone, at no loss.
                alone = csr_array((np.zeros(left.size), np.arange(left.size), np.arange(left.size + 1)))
                losses = csr_array(hstack([losses, alone], format="csr"))
            # The routine takes 0 for no edge. Every full matching has as many edges, so a shift changes nothing.
            losses.data = np.rint(losses.data / (np.abs(losses.data).max() or 1.0) * 2.0**38) + 2.0**39
            rows, columns = csgraph.min_weight_full_bipartite_matching(losses)
            kept = columns < right.size
        else:
            table, block = np.full(losses.shape, np.inf if self.sense == "min" else 0.0), losses.tocoo()
            table[block.row, block.col] = block.data if self.sense == "min" else np.minimum(block.data, 0.0)
            rows, columns = scipy.optimize.linear_sum_assignment(table)
            kept = (table[rows, columns] < 0) | (self.sense == "min")
        return left[rows[kept]], right[columns[kept]]

    def _assignment_sides(self) -> tuple[Ints, Ints] | None:
        """The two sides, where it is an assignment problem, which is solved far faster."""
        graph = self.graph
        matrix = graph.matrix(np.ones(graph.tails.size))
        roots = np.unique(graph.components(), return_index=True)[1]
        is_odd = csgraph.dijkstra(matrix, indices=roots, min_only=True) % 2 == 1
        left, right = np.flatnonzero(~is_odd), np.flatnonzero(is_odd)
        if (is_odd[graph.tails] == is_odd[graph.heads]).any():
            return None
        paired = np.count_nonzero(csgraph.maximum_bipartite_matching(matrix[left][:, right]) >= 0)
        return (left, right) if self.sense == "max" or paired == min(left.size, right.size) else None


def best_pairs(tails: Ints, heads: Ints, losses: Floats, *, largest: bool) -> tuple[Ints, Ints]:
    """The matching of least loss, by Edmonds's blossoms; among those with most edges, if ``largest``."""
    # The routine maximises over whole numbers of 128 bits.
    scaled = np.rint(-losses / (np.abs(losses).max(initial=0.0) or 1.0) * 2.0**96)
    bonus = 2**97 if largest else 0
    scores = [int(score) + bonus for score in scaled.tolist()]
    graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list(list(zip(tails.tolist(), heads.tolist(), scores, strict=True)))
    found = rustworkx.max_weight_matching(graph, max_cardinality=largest, weight_fn=int)
    pairs = np.array(sorted(map(sorted, found)), dtype=np.intp).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]
