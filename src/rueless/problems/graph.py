"""Graphs whose edges are the items, and the compiled routines that graph problems share."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csgraph, csr_array

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.wording import choices, quoted

Edge = str | Sequence[object]


def edge_name(source: str, target: str, directed: bool) -> str:
    return f"{source}->{target}" if directed else f"{source}--{target}"


def split_edge(name: str) -> tuple[str, str, bool] | None:
    """The two ends of ``a--b`` or ``a->b``, and whether it is directed. None for any other name."""
    for mark in ("->", "--"):
        ends = [end.strip() for end in name.split(mark)]
        if len(ends) == 2 and all(ends) and not ends[0].endswith(("-", "<")):
            return ends[0], ends[1], mark == "->"
    return None


def has_directions(items: Iterable[str]) -> bool:
    return any(edge[2] for edge in map(split_edge, items) if edge)


def item_key(name: str) -> str:
    """Equal for two spellings of one item, such as ``A--b`` and ``b -- a``."""
    edge = split_edge(name)
    if edge is None:
        return folded(name)
    ends = [folded(edge[0]), folded(edge[1])]
    source, target = ends if edge[2] else sorted(ends)
    return edge_name(source, target, edge[2])


class Graph:
    """Edge i joins ``nodes[tails[i]]`` to ``nodes[heads[i]]``. Nodes are sorted by name."""

    def __init__(self, edges: Iterable[Edge], *, nodes: Iterable[object] = (), directed: bool = False) -> None:
        if isinstance(edges, str):
            raise InputError(f"Give a list of edges, such as ['a--b', 'b--c'], not the text {quoted(edges)}.")
        parsed = [_parsed(edge, directed) for edge in edges]
        if not parsed:
            raise InputError("The graph has no edges.")
        self.items, sources, targets, arrows = zip(*parsed, strict=True)
        self.directed: bool = arrows[0]
        if len(set(arrows)) > 1:
            raise InputError(
                f"Edge {quoted(self.items[arrows.index(False)])} is undirected and "
                f"{quoted(self.items[arrows.index(True)])} is directed. Write all edges in one form."
            )
        if directed and not self.directed:
            raise InputError(f"Edge {quoted(self.items[0])} has no direction. Write directed edges as 'a->b'.")
        self.nodes = sorted({*sources, *targets, *map(str, nodes)}, key=lambda name: (folded(name), name))
        self.size = len(self.nodes)
        self._numbers = {name: number for number, name in enumerate(self.nodes)}
        self.tails = np.array([self._numbers[name] for name in sources], dtype=np.intp)
        self.heads = np.array([self._numbers[name] for name in targets], dtype=np.intp)
        self._index_arcs()

    def number(self, name: object) -> int:
        if str(name) in self._numbers:
            return self._numbers[str(name)]
        alike = [number for number, node in enumerate(self.nodes) if folded(node) == folded(str(name))]
        if len(alike) != 1:
            raise InputError(f"The graph has no node {quoted(name)}. {choices(name, self.nodes)}")
        return alike[0]

    def matrix(self, weights: Floats) -> csr_array:
        """Every arc, both ways if undirected. Being sparse, it keeps a weight of 0 as an edge."""
        return csr_array((weights[self._arc_edges], self._columns, self._starts), shape=(self.size, self.size))

    def edges_between(self, tails: Ints, heads: Ints) -> Ints:
        return self._arc_edges[np.searchsorted(self._arc_keys, tails.astype(np.intp) * self.size + heads)]

    def components(self) -> Ints:
        """Each node's component; strongly connected ones if the graph is directed."""
        _, labels = csgraph.connected_components(self.matrix(np.ones(len(self.items))), connection="strong")
        return labels.astype(np.intp)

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

    def _index_arcs(self) -> None:
        # A loop is a valid item that no solution needs.
        edges = np.flatnonzero(self.tails != self.heads)
        tails, heads = self.tails[edges], self.heads[edges]
        if not self.directed:
            edges, tails, heads = np.tile(edges, 2), np.append(tails, heads), np.append(heads, tails)
        keys = tails * self.size + heads
        order = np.argsort(keys, kind="stable")
        self._arc_keys, self._arc_edges = keys[order], edges[order]
        self._columns = heads[order].astype(np.int32)
        self._starts = np.searchsorted(tails[order], np.arange(self.size + 1)).astype(np.int32)
        repeats = np.flatnonzero(np.diff(self._arc_keys) == 0)
        if repeats.size:
            first, second = (self.items[edge] for edge in self._arc_edges[repeats[0] : repeats[0] + 2])
            raise InputError(
                f"Edges {quoted(first)} and {quoted(second)} join the same nodes. Keep one of them or, "
                "if direction matters, write them as 'a->b' and 'b->a'."
            )


def lightest_forest(size: int, tails: Ints, heads: Ints, weights: Floats) -> Ints:
    """The positions of a minimum spanning forest's edges. Parallel edges and zero weights are allowed."""
    by_weight = np.argsort(weights, kind="stable")
    low, high = np.minimum(tails, heads)[by_weight], np.maximum(tails, heads)[by_weight]
    # scipy takes a weight of 0 for no edge, so it is given ranks, which have the same forest.
    keys, ranks = np.unique(low * size + high, return_index=True)
    starts = np.searchsorted(keys, np.arange(size + 1) * size).astype(np.int32)
    matrix = csr_array((ranks + 1.0, (keys % size).astype(np.int32), starts), shape=(size, size))
    return by_weight[csgraph.minimum_spanning_tree(matrix, overwrite=True).data.astype(np.intp) - 1]


def _parsed(edge: Edge, directed: bool) -> tuple[str, str, str, bool]:
    if isinstance(edge, str):
        if ends := split_edge(edge):
            return edge, *ends
        raise InputError(
            f"Item {quoted(edge)} is not an edge. Name an edge by its two ends, as 'a--b' or, if directed, 'a->b'."
        )
    if np.ndim(edge) != 1 or len(edge) != 2:  # type: ignore[arg-type]
        raise InputError(f"An edge is a name such as 'a--b', or a pair of nodes; got {quoted(edge)}.")
    source, target = map(str, edge)
    return edge_name(source, target, directed), source, target, directed
