"""Under full feedback, how far to follow the user's own rule. ``docs/bound.md`` proves the limit on what that risks."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class RuleHedge:
    """Follows the regularised leader of two, with a regulariser that adapts as AdaHedge's rate does.

    Unlike exponential weights, it gives a side that has fallen far behind no chance at all.

    Attributes:
        lead: How much less the user's rule has lost than the policy's own decisions.
        gap: The sum of what the mixtures lost beyond the rise of the potential. A side that leads by this much is
            always followed.
    """

    lead: float = 0.0
    gap: float = 0.0

    @property
    def chance(self) -> float:
        """That of following the user's rule in the next round."""
        return self._chance_at(self.lead)

    def after(self, excess: float, chance: float) -> Self:
        """``excess`` is what the policy lost beyond the rule, in a round that gave the rule this ``chance``."""
        rise = self._potential(self.lead + excess) - self._potential(self.lead)
        return type(self)(self.lead + excess, self.gap + max((1 - chance) * excess - rise, 0.0))

    def _chance_at(self, lead: float) -> float:
        if abs(lead) < self.gap:
            return 0.5 + lead / (2 * self.gap)
        return 0.5 if lead == 0 else float(lead > 0)

    def _potential(self, lead: float) -> float:
        chance = self._chance_at(lead)
        return (1 - chance) * lead + self.gap * (chance - 0.5) ** 2
