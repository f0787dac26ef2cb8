"""The exact solver of the sequential spanning problem."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import whole_number
from rueless.core.compiled import compiled_sums
from rueless.core.errors import InputError
from rueless.order.geometry import Geometry
from rueless.order.linear.filters import narrowest
from rueless.order.planner import Planner

MAX_ROWS = 22
# Ctrl-C cannot stop compiled code, so one call takes no more subsets than this.
_STRETCH = 65_536


@dataclass(frozen=True, kw_only=True)
class Optimal(Planner):
    """The order of least total variance, for at most 22 rows. Under ``noiseless`` that is the least spanning cost.

    With ``steps``, only so many first rows count: the k-step problem. Rows that remain follow greedily.
    """

    name = "optimal"
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.steps is not None:
            whole_number("steps", self.steps, least=1)

    def order(self, geometry: Geometry, random: np.random.Generator) -> Ints:
        if (size := len(geometry.points)) > MAX_ROWS:
            raise InputError(
                f"The policy 'optimal' takes at most {MAX_ROWS} rows, since each one doubles its time. "
                f"For these {size:,} use 'beam' or 'auto'."
            )
        steps = min(self.steps or size, size)
        costs, lasts = _cheapest(narrowest(geometry.vectors(np.arange(size))), steps)
        subset = int(np.where(np.bitwise_count(np.arange(costs.size)) == steps, costs, np.inf).argmin())
        opening: list[int] = []
        while subset:
            opening.insert(0, int(lasts[subset]))
            subset ^= 1 << opening[0]
        return np.array(list(dict.fromkeys([*opening, *geometry.complete(opening).tolist()])), dtype=np.intp)


def _cheapest(vectors: Floats, steps: int) -> tuple[Floats, Ints]:
    """For each subset, the least cost of taking its rows, and the row to take last.

    A row's cost depends on the set before it, not on its order. Subsets are met in counting order, so each one's
    residuals follow by one Gram-Schmidt step from those of the same set without its lowest row, which are on the stack.
    """
    size, width = vectors.shape
    costs, lasts = np.zeros(1 << size) + np.inf, np.zeros(1 << size, np.int8)
    stack, squares = np.zeros((size + 1, size, width)), np.zeros((size + 1, size))
    stack[0], squares[0], costs[0], level = vectors, np.vecdot(vectors, vectors), 0.0, 0
    for start in range(0, costs.size, _STRETCH):
        level = _extend(costs, lasts, stack, squares, steps, level, start, min(start + _STRETCH, costs.size))
    return costs, lasts


@compiled_sums
def _extend(
    costs: Floats, lasts: Ints, stack: Floats, squares: Floats, steps: int, level: int, start: int, stop: int
) -> int:
    """Add each row to each of these subsets. Returns the level of the stack after the last."""
    size, width = stack.shape[1:]
    for subset in range(start, stop):
        lowest = 0
        while subset and not subset >> lowest & 1:
            lowest += 1
        level += 1 - lowest if subset else 0
        if level >= steps:
            continue
        for row in range(size):
            if subset >> row & 1:
                continue
            if subset:
                product, square, pivot = 0.0, 0.0, squares[level - 1, lowest]
                for column in range(width):
                    product += stack[level - 1, row, column] * stack[level - 1, lowest, column]
                share = product / pivot if pivot else 0.0
                for column in range(width):
                    stack[level, row, column] = stack[level - 1, row, column] - share * stack[level - 1, lowest, column]
                    square += stack[level, row, column] ** 2
                squares[level, row] = square if square > 1e-20 * squares[0, row] else 0.0
            cost = costs[subset] + squares[level, row]
            if cost < costs[subset | 1 << row]:
                costs[subset | 1 << row], lasts[subset | 1 << row] = cost, row
    return level
