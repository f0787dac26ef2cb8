"""A graph from whatever the user holds it in."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import rustworkx
from scipy import sparse

from rueless.core.arrays import real_array
from rueless.core.checks import folded
from rueless.core.edge_names import split_edge
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import item_names
from rueless.problems.graph import Graph

# Names, pairs or triples; a networkx or rustworkx graph; or a square matrix.
Edges = Any


def as_graph(edges: Edges, *, nodes: Iterable[object] = (), directed: bool = False) -> Graph:
    """The graph of these edges. Pairs, triples and matrices are directed if told so, or if the two ways differ."""
    if isinstance(edges, Graph):
        graph = edges
    elif sparse.issparse(edges) or _is_square(edges):
        graph = _from_matrix(edges, directed)
    elif isinstance(edges, rustworkx.PyGraph | rustworkx.PyDiGraph):
        graph = _from_rustworkx(edges)
    elif hasattr(edges, "adj") and hasattr(edges, "is_directed"):
        graph = _from_triples(list(edges.edges(data=True)), [*edges.nodes, *nodes], edges.is_directed())
    else:
        graph = _from_list(edges, nodes, directed)
    if not graph.tails.size:
        raise InputError("The graph has no edges.")
    if directed and not graph.directed:
        raise InputError(f"Edge {quoted(graph.items[0])} has no direction. Write directed edges as 'a->b'.")
    return graph


def route_graph(edges: Edges, *, directed: bool) -> Graph:
    """As `as_graph`, for a problem that may be directed.

    Undirected pairs that are all listed both ways are refused, since the two ways may get different costs later.
    """
    graph = as_graph(edges, directed=directed)
    if not (graph.directed or isinstance(edges, Graph)) and graph.weights is None:
        ways = _costs_by_way(graph)
        if len(ways) > 2 and all(way[::-1] in ways for way in ways):
            raise _direction_error(graph, next(iter(ways)), "as between all the other pairs")
    return graph


def undirected_graph(edges: Edges, solution: str, nodes: Iterable[object] = ()) -> Graph:
    graph = as_graph(edges, nodes=nodes)
    if graph.directed:
        raise InputError(
            f"A {solution} needs undirected edges, 'a--b'. Give each pair of nodes one cost, "
            "such as the mean of its two directions."
        )
    return graph


def _is_square(edges: Edges) -> bool:
    """Whether it is a matrix. Two pairs or three triples are square too, but have no diagonal of zeros or gaps."""
    if not (isinstance(edges, np.ndarray) and edges.dtype.kind in "iuf" and edges.ndim == 2):
        return False
    rows, columns = edges.shape
    return bool(rows == columns and (rows > 3 or not np.nan_to_num(np.diagonal(edges), posinf=0.0).any()))


def _from_matrix(matrix: Any, directed: bool) -> Graph:
    """Sparse: the stored entries. Dense: all but those that are infinite or NaN."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A graph's matrix must be square, not of shape {matrix.shape}.")
    if not isinstance(matrix, np.ndarray):
        stored = sparse.coo_array(matrix, copy=True)
        stored.sum_duplicates()
        tails, heads, values = stored.row.astype(np.intp), stored.col.astype(np.intp), stored.data
    else:
        tails, heads = np.nonzero(~np.isnan(matrix) & ~np.isposinf(matrix) & ~np.eye(len(matrix), dtype=bool))
        values = np.asarray(matrix)[tails, heads]
        if not values.all():
            raise InputError(
                "A 0 off the diagonal of a dense matrix may be a free edge or none. If it is none, pass "
                "scipy.sparse.csr_array(matrix); if it is free, list every edge as (a, b, cost)."
            )
    graph = Graph(range(matrix.shape[0]), tails, heads, directed=True, weights=real_array("Costs", values))
    if directed:
        return graph
    # One triangle is the usual short form of a symmetric matrix.
    is_triangle = (tails <= heads).all() or (tails >= heads).all()
    return replace(graph, directed=False) if is_triangle else graph.undirected() or graph


def _from_rustworkx(graph: "rustworkx.PyGraph[Any, Any] | rustworkx.PyDiGraph[Any, Any]") -> Graph:
    """Nodes go by their payloads where those are distinct names or whole numbers, and otherwise by index."""
    labels: dict[int, object] = dict(zip(graph.node_indices(), graph.nodes(), strict=True))
    if not all(isinstance(label, str | int) for label in labels.values()) or len({*labels.values()}) < len(labels):
        labels = {index: index for index in labels}
    triples = [(labels[tail], labels[head], payload) for tail, head, payload in graph.weighted_edge_list()]
    return _from_triples(triples, labels.values(), isinstance(graph, rustworkx.PyDiGraph))


def _from_list(edges: Edges, nodes: Iterable[object], directed: bool) -> Graph:
    if isinstance(edges, str) or not isinstance(edges, Iterable) or hasattr(edges, "columns"):
        raise InputError(
            f"Give a graph or a list of edges, such as ['a--b', 'b--c'], not {quoted(edges)}. "
            "For a file or a table, use rueless.read_instance."
        )
    listed = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    if not listed or not all(isinstance(edge, str) for edge in listed):
        triples = [_triple(edge) for edge in listed]
        # A networkx multigraph's edges end in a key, which is no cost.
        if isinstance(edges, Mapping) and hasattr(edges, "data"):
            triples = list(edges.data())
        elif isinstance(edges, dict):
            triples = [(*triple[:2], cost) for triple, cost in zip(triples, edges.values(), strict=True)]
        graph = _from_triples(triples, nodes, directed)
        return replace(graph, directed=directed or _differs_by_direction(graph))
    sources, targets, arrows = zip(*map(_ends, listed), strict=True)
    if len(set(arrows)) > 1:
        raise InputError(
            f"Edge {quoted(listed[arrows.index(False)])} is undirected and "
            f"{quoted(listed[arrows.index(True)])} is directed. Write all edges in one form."
        )
    costs = edges.values() if isinstance(edges, dict) else [None] * len(listed)
    graph = _from_triples(list(zip(sources, targets, costs, strict=True)), map(str, nodes), arrows[0])
    first: dict[int, str] = {}
    for key, name in zip(graph.pair_keys().tolist(), listed, strict=True):
        if key in first:
            raise InputError(
                f"Edges {quoted(first[key])} and {quoted(name)} join the same nodes. Keep one of them or, "
                "if direction matters, write them as 'a->b' and 'b->a'."
            )
        first[key] = name
    return replace(graph, names=tuple(listed))


def _differs_by_direction(graph: Graph) -> bool:
    """Whether a pair's two ways differ in cost. Taken for parallel edges, the cheaper one would serve for both."""
    ways = _costs_by_way(graph)
    uneven = next((way for way, costs in ways.items() if ways.get(way[::-1], costs) != costs), None)
    if uneven is not None and any(way[::-1] not in ways for way in ways):
        raise _direction_error(graph, uneven, "at different costs, but other edges go only one way")
    return uneven is not None


def _costs_by_way(graph: Graph) -> dict[tuple[int, int], set[float]]:
    costs, ways = np.zeros(graph.tails.size) if graph.weights is None else graph.weights, dict[Any, set[float]]()
    for tail, head, cost in zip(graph.tails.tolist(), graph.heads.tolist(), costs.tolist(), strict=True):
        if tail != head:
            ways.setdefault((tail, head), set()).add(cost)
    return ways


def _direction_error(graph: Graph, way: tuple[int, int], detail: str) -> InputError:
    there, back = (quoted(graph.nodes[node]) for node in way)
    return InputError(
        f"The edges go from {there} to {back} and back, {detail}. If direction matters, pass directed=True to a path, "
        "tour or round trip. If it does not, list the pair once, or write parallel edges the same way round."
    )


def _ends(name: str) -> tuple[str, str, bool]:
    if ends := split_edge(name):
        return ends
    raise InputError(
        f"Item {quoted(name)} is not an edge. Name an edge by its two ends, as 'a--b' or, if directed, 'a->b'."
    )


def _triple(edge: Any) -> tuple[Any, Any, Any]:
    if not isinstance(edge, tuple | list | np.ndarray) or len(edge) not in (2, 3):
        raise InputError(
            f"Give every edge as a name such as 'a--b', or every edge as (a, b) or (a, b, cost); got {quoted(edge)}."
        )
    return edge[0], edge[1], edge[2] if len(edge) == 3 else None


def _from_triples(triples: list[tuple[Any, Any, Any]], nodes: Iterable[object], directed: bool) -> Graph:
    try:
        distinct = {*nodes, *(triple[0] for triple in triples), *(triple[1] for triple in triples)}
    except TypeError as error:
        raise InputError(f"A node must be a name, a number or a tuple: {error}.") from error
    # Ties go to the first node, and must not depend on the order of the edges.
    ordered = sorted(distinct, key=lambda node: (folded(str(node)), str(node)))
    item_names(ordered)
    numbers = {node: number for number, node in enumerate(ordered)}
    tails, heads = (np.array([numbers[triple[end]] for triple in triples], dtype=np.intp) for end in (0, 1))
    costs = [payload.get("weight") if isinstance(payload, Mapping) else payload for _, _, payload in triples]
    try:
        weights = None if any(cost is None for cost in costs) else np.array(costs, dtype=float)
    except (TypeError, ValueError):
        weights = None
    return Graph(ordered, tails, heads, directed=directed, weights=weights)
