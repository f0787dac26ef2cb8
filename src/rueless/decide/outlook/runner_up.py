"""The best other solution among those that the solver has given lately."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from rueless.core.arrays import Floats
from rueless.decide.fees import fee_between
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.variant import most_variants, remembering

_MOST_KEPT = 24


@dataclass(frozen=True, kw_only=True)
class RunnerUp:
    """The best solution that rueless knows, apart from the decision. It need not be the second best of all.

    Attributes:
        solution: In the form of the decision's.
        items: How much it uses of each item, by name.
        extra: How much worse than the decision it is expected to be, with any fee. It is negative where the decision
            explores, or is your own rule's.
    """

    solution: Any
    items: dict[str, float]
    extra: float


class Alternative(NamedTuple):
    """The same as the engine knows it."""

    point: Point
    extra: float

    def shown(self, names: tuple[str, ...] | None, solution: Any) -> RunnerUp:
        used = [names[item] if names else str(item) for item in self.point.used.tolist()]
        return RunnerUp(
            solution=solution, items=dict(zip(used, self.point.amounts.tolist(), strict=True)), extra=self.extra
        )


@dataclass(frozen=True, eq=False)
class KnownSolutions:
    """For each recent variant, the solver's latest answers, oldest first."""

    by_variant: dict[str, tuple[Point, ...]] = field(default_factory=dict)

    def plus(self, variant: str, points: Iterable[Point], dim: int) -> Self:
        fresh = {point.key: point for point in points}
        kept = (*(each for each in self.by_variant.get(variant, ()) if each.key not in fresh), *fresh.values())
        return type(self)(remembering(self.by_variant, variant, kept[-_MOST_KEPT:], most_variants(dim)))

    def best_other(
        self, variant: str, decision: Point, losses: Floats, held: Point | None, fees: Floats | None
    ) -> Alternative | None:
        def expected(point: Point) -> float:
            return point.dot(losses) + fee_between(held, point, fees).realized

        for point in sorted(self.by_variant.get(variant, ()), key=expected):
            if not point.is_like(decision):
                return Alternative(point, expected(point) - expected(decision))
        return None
