"""Lemmas 3.8 and 3.10: edge packing solved through k-SSP, and the densest k-subgraph through edge packing."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.order.hardness.spanning import k_ssp_through_ssp

Edge = tuple[Hashable, Hashable]
KSspSolver = Callable[[list[tuple[int, ...]], int], Sequence[int]]
Packer = Callable[[list[Edge], int], Sequence[Edge]]


def edge_vectors(edges: Iterable[Edge]) -> list[tuple[int, ...]]:
    """Edge uv as e_u − e_v. Any order of them costs from 1 to 2 times the vertices that they touch.

    Joining components of sizes a and b costs 1/a + 1/b, and closing a cycle costs nothing.
    """
    edges = _simple(edges)
    return [tuple((vertex == u) - (vertex == v) for vertex in _vertices(edges)) for u, v in edges]


def pack_edges(edges: Iterable[Edge], k: int, *, solver: KSspSolver = k_ssp_through_ssp) -> list[Edge]:
    """Lemma 3.8: ``k`` edges that touch few vertices, within 2α of the fewest if ``solver(points, k)`` is within α."""
    edges = _simple(edges)
    rows = list(solver(edge_vectors(edges), whole_number("k", k, least=1, most=len(edges))))
    if len(rows) != k or len(set(rows) & set(range(len(edges)))) != k:
        raise InputError(f"The solver must return the positions of {k} different points.")
    return [edges[row] for row in rows]


def densest_subgraph(edges: Iterable[Edge], k: int, *, packer: Packer = pack_edges) -> set[Hashable]:
    """Lemma 3.10: ``k`` vertices with many edges among them.

    It packs j edges for every j, brings each set of vertices to size k, and keeps the densest. If ``packer(edges, j)``
    is within α of the fewest vertices, this has at least (k − 1)/(α(αk − 1)) of the most edges: the paper's 1/α², up
    to a factor that tends to 1 with k.

    Example:
        >>> from functools import partial
        >>> from rueless.research import solve_ssp_exactly
        >>> packer = partial(pack_edges, solver=lambda points, k: solve_ssp_exactly(points, k=k))
        >>> sorted(densest_subgraph(["da", "ab", "bc", "ca"], 3, packer=packer))
        ['a', 'b', 'c']
    """
    edges = _simple(edges)
    vertices = _vertices(edges)
    k = whole_number("k", k, least=2, most=len(vertices))

    def within(chosen: Iterable[Hashable]) -> int:
        return sum({u, v} <= set(chosen) for u, v in edges)

    def resized(chosen: list[Hashable]) -> list[Hashable]:
        while len(chosen) > k:
            chosen = max(([each for each in chosen if each != dropped] for dropped in chosen), key=within)
        while len(chosen) < k:
            chosen = max(([*chosen, added] for added in vertices if added not in chosen), key=within)
        return chosen

    counts = range(1, min(len(edges), k * (k - 1) // 2) + 1)
    return set(max((resized(_vertices(packer(edges, count))) for count in counts), key=within))


def _vertices(edges: Iterable[Edge]) -> list[Hashable]:
    return list(dict.fromkeys(vertex for edge in edges for vertex in edge))


def _simple(given: Iterable[Edge]) -> list[Edge]:
    try:
        edges = [(u, v) for u, v in given]
        ends = [frozenset(edge) for edge in edges]
    except (TypeError, ValueError) as error:
        raise InputError(f"edges must be pairs of vertices: {error}.") from error
    if not edges or len(set(ends)) < len(ends) or min(map(len, ends)) < 2:
        raise InputError("edges must hold at least one edge, no loop, and no edge twice.")
    return edges
