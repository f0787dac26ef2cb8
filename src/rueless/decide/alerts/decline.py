"""Signs that a run does worse than it did: its forecasts err more, or it has fallen behind the user's own rule."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_SPELL, _MOST_SPELLS = 32, 32
# The spells just before the latest may be part of the same decline, and the first rounds err for lack of knowledge.
_PASSED_OVER, _FIRST_ROUNDS = 2, 10
# Times the worst earlier spell: from where the errors are called poor, and down to where they stay so.
_POOR, _STILL_POOR = 2.2, 1.3
_LEAST_SAVINGS, _CLEARLY = 15, 3.5


@dataclass(frozen=True)
class ErrorSpells:
    """The size of the forecast's error in each of the latest rounds, and its median in each earlier spell of rounds.

    ``factor`` is how many times the usual the errors now are, while they are far beyond those of any earlier spell.
    """

    latest: tuple[float, ...] = ()
    spells: tuple[float, ...] = ()
    rounds: int = -_FIRST_ROUNDS
    factor: float | None = None

    def plus(self, size: float) -> Self:
        latest, spells, rounds = (*self.latest[1 - _SPELL :], size), self.spells, self.rounds + 1
        now, earlier, factor = statistics.median(latest), spells[:-_PASSED_OVER] or spells[:1], None
        if earlier and statistics.median(earlier) > 0 and now > (_STILL_POOR if self.factor else _POOR) * max(earlier):
            factor = now / statistics.median(earlier)
        if rounds > 0 and rounds % _SPELL == 0:
            spells = (*spells[1 - _MOST_SPELLS :], now)
        return type(self)(latest, spells, rounds, factor)


def is_clear_loss(savings: Sequence[float]) -> bool:
    if len(savings) < _LEAST_SAVINGS or (mean := statistics.fmean(savings)) >= 0:
        return False
    variance = sum((each - mean) ** 2 for each in savings) / (len(savings) - 1)
    return -mean > _CLEARLY * math.sqrt(variance / len(savings))
