"""The sequential spanning problem (SSP) in exact arithmetic, and Lemma 3.9: its k-step form solved through it."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from rueless.core.checks import whole_number
from rueless.core.errors import InputError

Points = list[tuple[Fraction, ...]]
SspSolver = Callable[[Points], Sequence[int]]

MAX_STATES = 20_000


def exact_spanning_cost(points: Iterable[Iterable[Any]]) -> Fraction:
    """The sum of each point's squared distance from the span of those before it, as a fraction.

    Example:
        >>> exact_spanning_cost([(1, -1, 0), (0, 1, -1), (1, 0, -1)])
        Fraction(7, 2)
    """
    rest, cost = _Residuals.of(_exact(points)), Fraction(0)
    for row in list(rest.gram):
        cost, rest = cost + rest.square(row), rest.after(row)
    return cost


def solve_ssp_exactly(points: Iterable[Iterable[Any]], *, k: int | None = None, together: int = 1) -> list[int]:
    """The ``k`` positions, or all, whose spanning cost is least, by a search over subsets.

    With ``together``, each run of so many neighbouring points stays together and in order. That shrinks the search
    enough for the output of `lift`, whose copies of a point are such runs; it is exact among those orders only.
    """
    exact, together = _exact(points), whole_number("together", together, least=1)
    k = len(exact) if k is None else whole_number("k", k, least=1, most=len(exact))
    runs = [range(start, min(start + together, len(exact))) for start in range(0, len(exact), together)]
    depth = min(-(-k // together), len(runs))
    if sum(math.comb(len(runs), size) for size in range(depth + 1)) > MAX_STATES:
        raise InputError(f"An exact search of {len(runs):,} points to depth {depth} has over {MAX_STATES:,} states.")
    level: dict[frozenset[int], tuple[Fraction, tuple[int, ...], _Residuals]]
    level = {frozenset(): (Fraction(0), (), _Residuals.of(exact))}
    for _ in range(depth):
        offers: dict[frozenset[int], tuple[Fraction, tuple[int, ...], _Residuals]] = {}
        for cost, order, rest in level.values():
            for run in (run for run in runs if run[0] not in order):
                *firsts, last = run[: k - len(order)]
                total, before = cost, rest
                for row in firsts:
                    total, before = total + before.square(row), before.after(row)
                total, key = total + before.square(last), frozenset((*order, *firsts, last))
                if key not in offers or total < offers[key][0]:
                    offers[key] = total, (*order, *firsts, last), before
        level = {key: (cost, order, before.after(order[-1])) for key, (cost, order, before) in offers.items()}
    return list(min((state for state in level.values() if len(state[1]) == k), key=lambda state: state[0])[1])


def lift(points: Iterable[Iterable[Any]], k: int) -> Points:
    """The instance of SSP in Lemma 3.9: d + 1 copies of each point, side by side, moved into general position.

    Copy t = 1…N of x becomes (x + ε²(t^h, …, t^(h+d−1)), ε(1, t, …, t^(h−1))), with h = (k−1)(d+1) + 1. Any h + d
    of these span everything, so only the first k originals are paid for. ε is 1/(1000·N^(h+d)), which is tested on
    small cases, not proved.
    """
    exact = _exact(points)
    width, k = len(exact[0]), whole_number("k", k, least=1, most=len(exact))
    copies = [point for point in exact for _ in range(width + 1)]
    height = (k - 1) * (width + 1) + 1
    small = Fraction(1, 1000 * len(copies) ** (height + width))
    return [
        (
            *(entry + small**2 * t ** (height + column) for column, entry in enumerate(point)),
            *(small * t**power for power in range(height)),
        )
        for t, point in enumerate(copies, start=1)
    ]


def k_ssp_through_ssp(points: Iterable[Iterable[Any]], k: int, *, solver: SspSolver | None = None) -> list[int]:
    """Lemma 3.9: order the lifted points, and keep the first ``k`` distinct originals.

    ``solver`` orders a list of points. The default searches the orders that keep a point's copies together.
    """
    exact = _exact(points)
    lifted, copies = lift(exact, k), len(exact[0]) + 1
    order = solve_ssp_exactly(lifted, together=copies) if solver is None else list(solver(lifted))
    if sorted(order) != list(range(len(lifted))):
        raise InputError("The solver must return each point's position once.")
    return list(dict.fromkeys(row // copies for row in order))[:k]


class _Residuals:
    """The inner products of the points' parts outside a span, as whole numbers over one denominator.

    Bareiss's elimination divides exactly, so the numbers grow no faster than determinants and need no reducing.
    """

    def __init__(self, gram: dict[int, dict[int, int]], pivot: int, unit: int) -> None:
        self.gram, self._pivot, self._unit = gram, pivot, unit

    @classmethod
    def of(cls, points: Points) -> "_Residuals":
        unit = math.lcm(*(entry.denominator for point in points for entry in point))
        whole = [[int(entry * unit) for entry in point] for point in points]
        gram = {
            row: {other: sum(map(int.__mul__, whole[row], whole[other])) for other in range(row + 1)}
            for row in range(len(whole))
        }
        return cls(gram, 1, unit**2)

    def square(self, row: int) -> Fraction:
        return Fraction(self.gram[row][row], self._pivot * self._unit)

    def after(self, row: int) -> "_Residuals":
        if not (pivot := self.gram[row][row]):
            return self
        cross = {other: self.gram[max(row, other)][min(row, other)] for other in self.gram if other != row}
        gram = {
            one: {
                other: (pivot * entry - cross[one] * cross[other]) // self._pivot
                for other, entry in self.gram[one].items()
                if other != row
            }
            for one in cross
        }
        return _Residuals(gram, pivot, self._unit)


def _exact(points: Iterable[Iterable[Any]]) -> Points:
    try:
        exact = [tuple(Fraction(each.item() if hasattr(each, "item") else each) for each in point) for point in points]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"points must be rows of finite numbers: {error}.") from error
    if not exact or len(set(map(len, exact))) > 1 or not exact[0]:
        raise InputError("points must be one or more rows, all of one length.")
    return exact
