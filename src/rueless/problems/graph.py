"""Graphs whose edges are the items, and the compiled routines that graph problems share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csgraph, csr_array

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import name_key
from rueless.core.edge_names import edge_name, split_edge
from rueless.core.errors import InputError
from rueless.core.wording import choices, quoted


class Arcs(NamedTuple):
    """Node n's arcs are those from ``starts[n]`` to ``starts[n + 1]``, sorted by head. Loops are left out."""

    starts: Ints
    heads: Ints
    edges: Ints


@dataclass(frozen=True, eq=False)
class Graph:
    """Edge i joins ``nodes[tails[i]]`` to ``nodes[heads[i]]``. Loops and parallel edges are allowed.

    Attributes:
        weights: The costs that came with the edges, if any did.
        names: The edges as the user spelt them, if they came as names.
        places: Each node's x and y, for drawing, if the file had them.
    """

    nodes: Sequence[Any]
    tails: Ints
    heads: Ints
    directed: bool = False
    weights: Floats | None = None
    names: tuple[str, ...] | None = None
    places: Floats | None = None

    @property
    def size(self) -> int:
        return len(self.nodes)

    @cached_property
    def items(self) -> tuple[str, ...]:
        return self.names or tuple(self.named(np.arange(self.tails.size)))

    def named(self, edges: Ints) -> list[str]:
        """These edges' names. The second of two parallel edges is ``a--b (2)``."""
        if self.names:
            return [self.names[edge] for edge in edges.tolist()]
        nodes, copies = self.nodes, self._copies
        ends = zip(edges.tolist(), self.tails[edges].tolist(), self.heads[edges].tolist(), strict=True)
        return [
            edge_name(nodes[tail], nodes[head], self.directed) + (f" ({copies[edge]})" if edge in copies else "")
            for edge, tail, head in ends
        ]

    def numbers(self, wanted: Sequence[object]) -> Ints:
        """Nodes by name or, failing that, by a name that differs only in case, spacing or a final ``.0``."""
        exact = {str(name): -1 for name in wanted}
        for number, node in enumerate(map(str, self.nodes)):
            if node in exact:
                exact[node] = number
        for name in [name for name, number in exact.items() if number < 0]:
            alike = [number for number, node in enumerate(self.nodes) if name_key(str(node)) == name_key(name)]
            if len(alike) != 1:
                known = [str(node) for node in self.nodes[:10_000]]
                raise InputError(f"The graph has no node {quoted(name)}. {choices(name, known)}")
            exact[name] = alike[0]
        return np.array([exact[str(name)] for name in wanted], dtype=np.intp)

    def stops(self, wanted: Sequence[object]) -> Ints:
        """The distinct nodes among those wanted, in their order."""
        stops = np.array(list(dict.fromkeys(self.numbers(wanted).tolist())), dtype=np.intp)
        if stops.size < 2:
            raise InputError(f"The stops must be a list of at least two different nodes, not {quoted(wanted)}.")
        return stops

    @cached_property
    def arcs(self) -> Arcs:
        """Both ways along each edge, unless the graph is directed."""
        edges = np.flatnonzero(self.tails != self.heads)
        tails, heads = self.tails[edges], self.heads[edges]
        if not self.directed:
            edges, tails, heads = np.tile(edges, 2), np.append(tails, heads), np.append(heads, tails)
        order = np.argsort(tails * self.size + heads, kind="stable")
        return Arcs(np.searchsorted(tails[order], np.arange(self.size + 1)), heads[order], edges[order])

    def matrix(self, weights: Floats) -> csr_array:
        """The weights as a sparse matrix, which keeps a weight of 0 as an edge. Of parallel arcs, the lightest."""
        (starts, heads, edges), (_, firsts) = self.arcs, self._pairs
        values = weights[edges]
        if firsts.size < edges.size:
            values, heads, starts = np.minimum.reduceat(values, firsts), heads[firsts], np.searchsorted(firsts, starts)
        return csr_array((values, heads.astype(np.int32), starts.astype(np.int32)), shape=(self.size, self.size))

    def edges_between(self, tails: Ints, heads: Ints, weights: Floats) -> Ints:
        """The lightest edge for each pair of neighbours."""
        (keys, firsts), edges = self._pairs, self.arcs.edges
        found = np.searchsorted(keys, tails.astype(np.intp) * self.size + heads)
        if firsts.size == edges.size:
            return edges[found]
        ends = np.append(firsts[1:], edges.size)
        parallel = (edges[firsts[pair] : ends[pair]] for pair in found)
        return np.array([each[weights[each].argmin()] for each in parallel], dtype=np.intp)

    def nodes_listed(self, given: list[Any] | dict[Any, Any]) -> Ints | None:
        """The nodes in a list, or None if it lists edges."""
        if not (isinstance(given, list) and given):
            return None
        is_edge = isinstance(first := given[0], tuple | list) or split_edge(str(first)) is not None
        return None if is_edge and str(first) not in map(str, self.nodes) else self.numbers(given)

    def side_listed(self, given: list[Any] | dict[Any, Any]) -> Flags | None:
        """One side of a cut, from a list of its nodes. None if it lists edges."""
        nodes = self.nodes_listed(given)
        return None if nodes is None else np.isin(np.arange(self.size), nodes)

    def edges_along(self, stops: Ints) -> Ints:
        """The edge for each step from one of these nodes to the next."""
        keys, wanted = self.pair_keys(), replace(self, tails=stops[:-1], heads=stops[1:]).pair_keys().tolist()
        edges: dict[int, list[int]] = {key: [] for key in wanted}
        for edge in np.flatnonzero(np.isin(keys, wanted)).tolist():
            edges[keys[edge]].append(edge)
        for step, key in enumerate(wanted):
            if len(edges[key]) != 1:
                ends = " to ".join(quoted(self.nodes[stop]) for stop in stops[step : step + 2].tolist())
                if edges[key]:
                    raise InputError(f"Several edges lead from {ends}. Give the edges by name, in place of the stops.")
                raise InputError(f"No edge leads from {ends}. Give every node that is passed on the way.")
        return np.array([edges[key][0] for key in wanted], dtype=np.intp)

    def side_of(self, is_cut: Flags) -> Flags:
        """The first node's side of the cut that has just these edges."""
        # Each node has a copy on either side. A cut exists unless the edges join some node's two copies.
        size, shift = self.size, self.size * is_cut
        ends = np.append(self.tails, self.tails + size), np.append(self.heads + shift, self.heads + size - shift)
        ones, others = np.split(Graph(range(2 * size), *ends).components(), 2)
        if (ones == others).any():
            raise InputError("No split of the nodes into two sides has just these edges between the sides.")
        return np.asarray((ones < others) == (ones[0] < others[0]))

    def components(self) -> Ints:
        """Each node's component; strongly connected ones if the graph is directed."""
        _, labels = csgraph.connected_components(self.matrix(np.ones(self.tails.size)), connection="strong")
        return labels.astype(np.intp)

    def uncut_groups(self, is_open: Flags) -> Ints:
        """For each node, its group. Closed edges may not be cut, so the nodes that they join stay together."""
        groups = self.among(np.flatnonzero(~is_open)).components()
        if not groups.any():
            raise InputError("A closed edge cannot be cut, and the closed edges join all the nodes. Open some of them.")
        return groups

    def check_connected(self, solution: str, nodes: Ints | None = None) -> None:
        nodes = np.arange(self.size) if nodes is None else nodes
        components = self.components()[nodes]
        if (is_apart := components != components[0]).any():
            stranded = self.nodes[int(nodes[is_apart.argmax()])]
            back = " and back" if self.directed else ""
            raise InputError(
                f"No {solution} exists: no walk leads from {quoted(self.nodes[int(nodes[0])])} to {quoted(stranded)}"
                f"{back}. Add the edges that join them, and check that each node has one spelling."
            )

    def check_size(self, solution: str, most: int) -> None:
        if not 2 <= self.size <= most:
            raise InputError(f"A {solution} takes 2 to {most:,} nodes, and this graph has {self.size:,}.")

    def among(self, edges: Ints) -> Self:
        """With all the nodes, and only these edges."""
        if edges.size == self.tails.size:
            return self
        names = tuple(map(self.items.__getitem__, edges.tolist()))
        return replace(self, tails=self.tails[edges], heads=self.heads[edges], weights=None, names=names)

    def joined(self, more: "Graph") -> Self:
        """With another graph's edges after its own. Nodes are matched by name, and new ones come last."""
        exact, alike = ({key(str(node)): number for number, node in enumerate(self.nodes)} for key in (str, name_key))
        nodes, numbers = list(self.nodes), []
        for node in more.nodes:
            numbers.append(exact.get(node, alike.setdefault(name_key(node), len(nodes))))
            if numbers[-1] == len(nodes):
                nodes.append(node)
        tails = np.append(self.tails, np.take(numbers, more.tails))
        heads = np.append(self.heads, np.take(numbers, more.heads))
        return type(self)(nodes, tails, heads, directed=self.directed, names=(*self.items, *more.items))

    def undirected(self) -> Self | None:
        """The same graph with one edge for each two opposite arcs, if all pair up at equal costs."""
        weights = np.zeros(self.tails.size) if self.weights is None else self.weights
        out, back = np.lexsort((weights, self.heads, self.tails)), np.lexsort((weights, self.tails, self.heads))
        pairs = (self.tails, self.heads), (self.heads, self.tails), (weights, weights)
        if not all(np.array_equal(one[out], other[back]) for one, other in pairs):
            return None
        kept = self.tails <= self.heads
        costs = None if self.weights is None else weights[kept]
        return replace(self, tails=self.tails[kept], heads=self.heads[kept], directed=False, weights=costs, names=None)

    @property
    def has_parallels(self) -> bool:
        return bool(self._copies)

    def pair_keys(self) -> Ints:
        """For each edge, a number that is equal for parallel edges."""
        ends = (self.tails, self.heads) if self.directed else np.sort([self.tails, self.heads], axis=0)
        return np.asarray(ends[0] * self.size + ends[1])

    def spanning_forest(self, edges: Ints, weights: Floats) -> Ints:
        """The lightest forest among ``edges`` that joins all that they join."""
        return edges[lightest_forest(self.size, self.tails[edges], self.heads[edges], weights[edges])]

    def marks_below(self, forest: Ints, marked: Ints) -> Ints:
        """For each edge of a forest, the marked nodes on its far side from a marked root."""
        neighbours: dict[int, list[tuple[int, int]]] = {}
        ends = zip(self.tails[forest].tolist(), self.heads[forest].tolist(), strict=True)
        for position, (tail, head) in enumerate(ends):
            neighbours.setdefault(tail, []).append((head, position))
            neighbours.setdefault(head, []).append((tail, position))
        counts = dict.fromkeys(marked.tolist(), 1)
        below = np.zeros(forest.size, dtype=np.intp)
        for root in marked.tolist():
            visits = [(root, -1, -1)]
            for node, parent, _ in visits:
                visits.extend((near, node, edge) for near, edge in neighbours.pop(node, ()) if near != parent)
            for node, parent, edge in reversed(visits[1:]):
                below[edge] = counts.get(node, 0)
                counts[parent] = counts.get(parent, 0) + counts.get(node, 0)
        return below

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """A sorted key for each pair of neighbours, and the first of its arcs."""
        keys = np.repeat(np.arange(self.size) * self.size, np.diff(self.arcs.starts)) + self.arcs.heads
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        return keys[firsts], firsts

    @cached_property
    def _copies(self) -> dict[int, int]:
        keys, seen, copies = self.pair_keys(), Counter[int](), {}
        order = np.argsort(keys, kind="stable")
        for edge in order[1:][np.diff(keys[order]) == 0].tolist():
            seen[keys[edge]] += 1
            copies[edge] = seen[keys[edge]] + 1
        return copies


def lightest_forest(size: int, tails: Ints, heads: Ints, weights: Floats) -> Ints:
    """The positions of a minimum spanning forest's edges. Parallel edges and zero weights are allowed."""
    by_weight = np.argsort(weights, kind="stable")
    low, high = np.minimum(tails, heads)[by_weight], np.maximum(tails, heads)[by_weight]
    # scipy takes a weight of 0 for no edge, so it is given ranks, which have the same forest.
    keys, ranks = np.unique(low * size + high, return_index=True)
    starts = np.searchsorted(keys, np.arange(size + 1) * size).astype(np.int32)
    matrix = csr_array((ranks + 1.0, (keys % size).astype(np.int32), starts), shape=(size, size))
    return by_weight[csgraph.minimum_spanning_tree(matrix, overwrite=True).data.astype(np.intp) - 1]
