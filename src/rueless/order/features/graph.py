"""How alike two rows are by the paths between them in the pool's neighbour graph.

The rows without a label then show where the classes lie: a label spreads along a dense stretch of rows, however it
bends, and hardly crosses a gap (Zhou, Bousquet, Lal, Weston and Schölkopf, 2004).
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from rueless.core.arrays import Floats, Ints, with_room
from rueless.core.cache import NO_CACHE, Cache
from rueless.core.seeds import generator
from rueless.order.features.text import TextKernel

# The graph joins at most so many rows, drawn at random. Any other row is a weighted mean of its nearest among them.
_MOST_NODES = 4_096
_NEIGHBOURS, _REACH, _BLOCK = 5, 0.97, 512


class GraphKernel:
    """(I − 0.97·S)⁻¹, scaled to a unit diagonal, where S is the normalised graph of each row's five nearest.

    With more neighbours or a longer reach, labels leak between classes that touch, as those of printed letters do.
    """

    noise = 0.02

    def __init__(self, points: Floats | None, text: TextKernel | None, basis: int, cache: Cache = NO_CACHE) -> None:
        """The nodes are among the first ``basis`` rows."""
        self._points, self._text, self._cache, size = points, text, cache, basis if points is None else len(points)
        self._nodes = np.sort(generator(0).permutation(basis)[:_MOST_NODES])
        # Each row's nodes and their shares. A row that is no node gets them when it is first wanted.
        self._near, self._shares = np.zeros((size, _NEIGHBOURS), np.intp), np.zeros((size, _NEIGHBOURS), np.float32)
        self._near[self._nodes, 0], self._shares[self._nodes, 0] = np.arange(self._nodes.size), 1.0

    def extend(self, points: Floats) -> None:
        """Go on with these points, which only have more rows."""
        self._points = points
        self._near, self._shares = with_room(self._near, len(points)), with_room(self._shares, len(points))

    def variances(self, rows: Ints) -> Floats:
        return np.ones(rows.size)

    def between(self, rows: Ints, others: Ints) -> Floats:
        if self._nodes.size == len(self._near):
            return self._among_nodes[np.ix_(rows, others)].astype(float)
        if rows.size < others.size:
            return self.between(others, rows).T
        return np.asarray(self._mixtures(rows) @ (self._mixtures(others) @ self._among_nodes).T, dtype=float)

    def _mixtures(self, rows: Ints) -> sparse.csr_array:
        if (new := np.unique(rows[self._shares[rows, 0] == 0])).size:
            self._near[new], weights = self._nearest(new, are_nodes=False)
            self._shares[new] = weights / weights.sum(axis=1, keepdims=True)
        starts = np.arange(rows.size + 1) * _NEIGHBOURS
        parts = self._shares[rows].ravel(), self._near[rows].ravel(), starts
        return sparse.csr_array(parts, shape=(rows.size, self._nodes.size))

    @property
    def _name(self) -> str:
        return "links" if self._text is None else f"links, with pairing {self._text.pairing}"

    @cached_property
    def _among_nodes(self) -> NDArray[np.float32]:
        if (size := self._nodes.size) <= _NEIGHBOURS:
            return np.eye(size, dtype=np.float32)
        near, weights = self._cache.get(self._name, lambda: self._nearest(self._nodes, are_nodes=True))
        links = sparse.csr_array((weights.ravel(), near.ravel(), np.arange(size + 1) * _NEIGHBOURS), shape=(size, size))
        scales = sparse.diags_array((links := links + links.T).sum(axis=1) ** -0.5)
        matrix = (sparse.eye_array(size) - _REACH * (scales @ links @ scales)).astype(np.float32).toarray(order="F")
        # LAPACK works in place, and fills one triangle.
        inverse = lapack.spotri(lapack.spotrf(matrix, overwrite_a=1)[0], overwrite_c=1)[0]
        lengths = np.sqrt(inverse.diagonal())
        for start in range(0, size, _BLOCK):
            stop = start + _BLOCK
            inverse[start:, start:stop] += np.triu(inverse[start:stop, start:], 1).T
        inverse /= lengths
        inverse /= lengths[:, None]
        return np.asarray(inverse.T)

    def _nearest(self, rows: Ints, *, are_nodes: bool) -> tuple[Ints, Floats]:
        """Each row's nearest nodes, nearest first, and their weights."""
        near, squares = np.empty((rows.size, _NEIGHBOURS), np.intp), np.empty((rows.size, _NEIGHBOURS))
        for start in range(0, rows.size, _BLOCK):
            distances = self._squared_distances(rows[block := slice(start, start + _BLOCK)])
            if are_nodes:
                np.fill_diagonal(distances[:, start:], np.inf)
            found = np.argpartition(distances, _NEIGHBOURS - 1)[:, :_NEIGHBOURS]
            near[block] = np.take_along_axis(found, np.take_along_axis(distances, found, 1).argsort(kind="stable"), 1)
            squares[block] = np.take_along_axis(distances, near[block], 1)
        return near, np.exp(-2 * squares / np.maximum(squares[:, -1:], 1e-9))

    @cached_property
    def _node_points(self) -> tuple[Floats, Floats]:
        assert self._points is not None
        return (points := self._points[self._nodes]), (points**2).sum(axis=1)

    def _squared_distances(self, rows: Ints) -> Floats:
        """To every node. They are rounded, so that the last digits choose no neighbour."""
        found = np.zeros((rows.size, self._nodes.size))
        if self._points is not None:
            ours, (theirs, squares) = self._points[rows], self._node_points
            found += (ours**2).sum(axis=1)[:, None] + squares - 2 * ours @ theirs.T
        if self._text is not None:
            found -= np.log(np.maximum(self._text.between(rows, self._nodes), 1e-6))
        return np.maximum(found, 0.0, out=found).round(6, out=found)
