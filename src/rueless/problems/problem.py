"""What a built-in problem provides."""

from abc import ABC, abstractmethod

from rueless.core.arrays import Floats
from rueless.decide.oracle import Oracle, Solution


class Problem(ABC):
    """Named items, a solver for them, and what that solver promises."""

    items: tuple[str, ...]
    ratio: float | None
    radius: float | None
    sense = "min"
    domain = "nonnegative"

    @abstractmethod
    def solve(self, weights: Floats) -> Solution:
        """A good solution for one weight per item."""

    def oracle(self) -> Oracle:
        """The problem as `Decider` and `replay_decisions` take it."""
        return Oracle(
            self.solve,
            items=self.items,
            ratio=self.ratio,
            sense=self.sense,
            domain=self.domain,
            radius=self.radius,
        )
