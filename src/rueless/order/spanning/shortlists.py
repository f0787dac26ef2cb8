"""The best first rows of a huge noiseless pool, which are called its opening, found in a few passes over it.

Rows near the span stay near it for a while. So each pass makes a shortlist, and a beam takes the next steps in that.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints, row_blocks
from rueless.core.threads import cores, in_threads
from rueless.order.spanning.span import CANCELLED, spanned, squared_distances

LISTED = 20_000
# The first steps cost most, and repay a wider search.
_EARLY_WIDTH, _LATE_WIDTH = 12, 2
_OFFERS = 3
# BLAS copies the operands of a large product, which takes longer than these thin ones do. Small ones it does not.
_TILE = 128
# Single precision cannot rank a row whose variance has fallen below this share. It waits for the next pass.
_FAINT = 1e-5
_IN_SPAN = np.iinfo(np.int32).max


class Shortlist(NamedTuple):
    """The rows nearest a span but outside it, with their points: the candidates for the next steps."""

    rows: Ints
    points: Floats


def sieved_opening(nearest: Callable[[Floats], Shortlist], basis: Floats) -> Ints:
    """Rows that span the pool. ``nearest`` lists rows that lie close to the span of a basis, but outside it."""
    opening, dim = list[int](), basis.shape[1]
    while len(basis) < dim and (listed := nearest(basis)).rows.size:
        # A step changes less the more came before it, so the stretches between passes grow.
        steps = min(3 * len(opening) + max(dim // 16, 1), dim - len(basis))
        outside = np.linalg.qr(basis.T, mode="complete")[0][:, len(basis) :]
        found = _searched(listed.points @ outside, steps, _EARLY_WIDTH if 4 * len(opening) < dim else _LATE_WIDTH)
        before, basis = len(basis), spanned(listed.points[found], basis)[0]
        if len(basis) == before:
            break
        opening += listed.rows[found].tolist()
    return np.array(opening, dtype=np.intp)


def _searched(points: Floats, steps: int, width: int) -> list[int]:
    """The cheapest next rows that a beam finds. Its members share one product a step."""
    norms = np.einsum("ij,ij->i", points, points)
    # Rows too long for single precision beside the shortest are cut to 0, and so passed over.
    unit = norms[norms > 0].min(initial=np.inf)
    singles = np.zeros((-(-len(points) // _TILE) * _TILE, points.shape[1]), np.float32)
    np.multiply(points, ((norms < 1e24 * unit) / math.sqrt(unit))[:, None], out=singles[: len(points)])
    variances = np.einsum("ij,ij->i", singles, singles)[None]
    tiles = singles.reshape(-1, _TILE, points.shape[1]).transpose(0, 2, 1).copy()
    floors, costs, paths = _FAINT * variances, np.zeros(1), [list[int]()]
    bases = np.empty((1, 0, points.shape[1]))
    for _ in range(steps):
        np.copyto(variances, np.inf, where=variances <= floors)
        if variances[0].min() == np.inf:
            break
        members, offers, prices = np.arange(len(paths)), list[tuple[float, int, int]](), variances.copy()
        for _ in range(_OFFERS if len(paths) > 1 else width):
            rows = prices.argmin(axis=1)
            offers += zip((costs + prices[members, rows]).tolist(), members.tolist(), rows.tolist(), strict=True)
            prices[members, rows] = np.inf
        # The same rows in another order have the same future.
        cheapest = {frozenset((*paths[offer[1]], offer[2])): offer for offer in sorted(offers, reverse=True)}
        chosen = [offer for offer in sorted(cheapest.values()) if offer[0] < np.inf][:width]
        costs, parents, rows = map(np.array, zip(*chosen, strict=True))
        paths, bases, rests = [[*paths[parent], row] for _, parent, row in chosen], bases[parents], points[rows]
        rests -= np.vecmat(np.matvec(bases, rests), bases)
        rests /= np.linalg.norm(rests, axis=1, keepdims=True)
        bases, variances = np.append(bases, rests[:, None], axis=1), variances[parents]
        along = np.empty_like(variances)
        np.matmul(rests.astype(np.float32), tiles, out=along.reshape(rows.size, -1, _TILE).transpose(1, 0, 2))
        variances -= np.square(along, out=along)
        variances[np.arange(rows.size), rows] = np.inf
    return paths[0]


class SpanDistances:
    """Each row's squared distance from a span. Every basis that it is given must extend the one before."""

    def __init__(self, points: Floats, norms: Floats) -> None:
        """``norms`` are the rows' squared lengths."""
        self._points, self._norms, self._variances, self._done = points, norms, norms.copy(), 0
        self._threads = cores()

    def nearest(self, basis: Floats, count: int = LISTED) -> Shortlist:
        if len(basis) > self._done:
            # Vector instructions take eight columns faster than fewer.
            new = np.pad(basis[self._done :], [(0, (self._done - len(basis)) % 8), (0, 0)]).T.copy()
            list(in_threads(lambda block: self._lower(block, basis, new), row_blocks(self._points), self._threads))
            self._done = len(basis)
        # The upper half of a double sorts as the double does, and in it rows that tie but for rounding do tie.
        keys = np.empty(self._variances.size, np.int32)
        np.right_shift(self._variances.view(np.int64) + 2**31, 32, out=keys)
        keys[keys == 0] = _IN_SPAN
        limit = min(np.partition(keys, count)[count] if count < keys.size else _IN_SPAN, _IN_SPAN - 1)
        rows = np.flatnonzero(keys < limit)
        rows = np.append(rows, np.flatnonzero(keys == limit)[: count - rows.size])
        return Shortlist(rows, np.ascontiguousarray(self._points[rows]))

    def _lower(self, block: slice, basis: Floats, new: Floats) -> None:
        points, variances = self._points[block], self._variances[block]
        along = (points.reshape(-1, math.gcd(len(points), _TILE), len(new)) @ new).reshape(len(points), -1)
        variances -= np.einsum("ij,ij->i", along, along)
        if (doubtful := np.flatnonzero(variances < CANCELLED * self._norms[block])).size:
            variances[doubtful] = squared_distances(basis, points[doubtful])
