"""Beam search for the opening of least total variance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.checks import whole_number
from rueless.order.geometry import Geometry, Uncertainty, without_rounding
from rueless.order.planner import Planner


class _Opening(NamedTuple):
    """The first rows of an order, their total variance, and the uncertainty that is left after them."""

    cost: float
    rows: tuple[int, ...]
    left: Uncertainty


@dataclass(frozen=True, kw_only=True)
class Beam(Planner):
    """Keep the ``width`` cheapest openings, and extend each by every row. Rows that remain follow greedily.

    With the model ``noiseless`` an opening's cost is the paper's spanning cost, and the search runs until
    the span is whole. With ``kernel`` it covers the first rows only, at most 32. Time and memory grow in
    proportion to the width. With ``steps``, only so many first rows count: the k-step problem.
    """

    name = "beam"
    width: int = 16
    steps: int | None = None

    def __post_init__(self) -> None:
        whole_number("width", self.width, least=1)
        if self.steps is not None:
            whole_number("steps", self.steps, least=1)

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        beam, finished = self._first_rows(geometry.start(), random), []
        for _ in range(1, min(self.steps or geometry.depth, geometry.depth)):
            finished += [opening for opening in beam if self._is_whole(opening)]
            beam = self._extended([opening for opening in beam if not self._is_whole(opening)])
        if self.steps is not None and np.count_nonzero(geometry.start().variances == 0) >= self.steps:
            return geometry.complete()
        best = min(finished + beam, key=lambda opening: opening.cost, default=None)
        return geometry.complete(best.rows if best else ())

    def _is_whole(self, opening: _Opening) -> bool:
        """Whether it holds enough rows, with those that it makes free."""
        is_settled = np.isinf(opening.left.prices())
        return int(is_settled.sum()) >= min(self.steps or is_settled.size, is_settled.size)

    def _first_rows(self, start: Uncertainty, random: np.random.Generator) -> list[_Opening]:
        """Rows of equal norm all tie here, and only the next step tells them apart: so try more of them."""
        prices = start.prices()
        shuffled = random.permutation(np.flatnonzero(np.isfinite(prices)))
        rows = shuffled[np.argsort(without_rounding(prices[shuffled]), kind="stable")[: 4 * self.width]]
        return [_Opening(prices[row], (row,), start.after(row)) for row in rows.tolist()]

    def _extended(self, beam: list[_Opening]) -> list[_Opening]:
        offers: list[tuple[float, int, int]] = []
        for parent, opening in enumerate(beam):
            prices = opening.left.prices()
            count = min(self.width, prices.size)
            rows = np.argpartition(prices, count - 1)[:count]
            rows = rows[np.isfinite(prices[rows])]
            offers += zip((opening.cost + prices[rows]).tolist(), [parent] * rows.size, rows.tolist(), strict=True)
        # Openings that settle the same rows have the same future, so only the cheapest stays.
        survivors: dict[bytes, _Opening] = {}
        tried: set[frozenset[int]] = set()
        for cost, parent, row in sorted(offers):
            taken = (*beam[parent].rows, row)
            if frozenset(taken) not in tried:
                tried.add(frozenset(taken))
                left = beam[parent].left.after(row)
                settled = np.isinf(left.prices())
                survivors.setdefault(np.packbits(settled).tobytes(), _Opening(cost, taken, left))
                if len(survivors) == self.width or len(tried) == 4 * self.width or settled.all():
                    break
        return list(survivors.values())
